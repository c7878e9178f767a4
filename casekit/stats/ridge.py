"""How an institution usually files texts like this one: ridge regression from a text's features to its recorded label.

It learns the institution's policy, so it is never a judge. No row vouches for itself or for its near-copies: each is
scored as if the fitted row that stands for it had been left out. Ridge regression has that in closed form:
fitted(x) - h(x, i) residual(i) / (1 - h(i, i)), where h is the hat matrix's kernel.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

Features = Callable[[np.ndarray], np.ndarray]

_BLOCK_CELLS = 8_000_000  # rows scored at once, times features or classes
_READERS = 2  # threads. Arrow and scipy do most of their work without Python's lock, and each thread holds a block


class Scored(NamedTuple):
    """For each of `rows`, roughly the share of similar texts that is filed under each class."""

    rows: np.ndarray
    scores: np.ndarray


def read_ahead(features: Features, blocks: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each block of rows with its features, while those of the next few are being worked out.

    The first is read by itself, so that whatever `features` sets up is set up once.
    """
    blocks = iter(blocks)
    for first in islice(blocks, 1):
        yield first, features(first)
    with ThreadPoolExecutor(_READERS) as threads:
        pending: deque[tuple[np.ndarray, Future[np.ndarray]]] = deque()
        for block in blocks:
            pending.append((block, threads.submit(features, block)))
            if len(pending) > _READERS:
                rows, future = pending.popleft()
                yield rows, future.result()
        for rows, future in pending:
            yield rows, future.result()


def out_of_sample_scores(
    features: Features,
    recorded: csr_array,
    pool: np.ndarray,
    rows: np.ndarray,
    penalty: float,
    stand_in: np.ndarray | None = None,
) -> Iterator[Scored]:
    """Fit to the `recorded` labels of the rows in `pool`, and score `rows` in blocks. Linear in both.

    `stand_in` has, by row, the one to leave out when it is scored; by default itself.
    """
    x = features(pool)
    centre = x.mean(axis=0)
    x -= centre
    filed = recorded[pool].astype(np.float32)
    class_shares = filed.sum(axis=0) / np.float32(len(pool))
    weights, influence = _ridge(x, filed, class_shares, penalty)
    place_in_pool = np.full(max(recorded.shape[0], rows.max(initial=0) + 1), -1)
    place_in_pool[pool] = np.arange(len(pool))

    def centred(block: np.ndarray) -> np.ndarray:
        place = place_in_pool[block]
        vectors = x[place]
        if (place < 0).any():
            vectors[place < 0] = features(block[place < 0]) - centre
        return vectors

    def hat(vectors: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->i", vectors, influence()[fitted]) + 1 / len(pool)  # the mean was fitted too

    step = max(1, _BLOCK_CELLS // max(x.shape[1], recorded.shape[1]))
    for block, vectors in read_ahead(centred, (rows[start : start + step] for start in range(0, len(rows), step))):
        scores = class_shares + vectors @ weights
        its_stand_in = place_in_pool[block if stand_in is None else stand_in[block]]
        left_out = np.flatnonzero(its_stand_in >= 0)
        if len(left_out):
            fitted = its_stand_in[left_out]
            fitted_scores = scores[left_out]
            is_another = fitted != place_in_pool[block[left_out]]
            fitted_scores[is_another] = class_shares + x[fitted[is_another]] @ weights
            pull = hat(vectors[left_out], fitted) / np.maximum(1 - hat(x[fitted], fitted), 1e-4)
            scores[left_out] -= pull[:, None] * (filed[fitted].toarray() - fitted_scores)
        yield Scored(block, scores)


def _ridge(
    x: np.ndarray, y: csr_array, y_mean: np.ndarray, penalty: float
) -> tuple[np.ndarray, Callable[[], np.ndarray]]:
    """For a centred `x`: the weights (X'X + penalty)⁻¹ X'y, and each row's influence on them, X (X'X + penalty)⁻¹.

    The influence is most of the work, and only leaving a row out needs it.
    """
    rows, dimensions = x.shape
    if rows <= dimensions:  # the same, through the kernel, which is then the smaller matrix
        influence = np.linalg.inv(x @ x.T + penalty * np.eye(rows, dtype=np.float32)) @ x
        return (y.T @ influence).T - np.outer(influence.sum(axis=0), y_mean), lambda: influence
    inverse = np.linalg.inv(x.T @ x + penalty * np.eye(dimensions, dtype=np.float32))
    return inverse @ ((y.T @ x).T - np.outer(x.sum(axis=0), y_mean)), cache(lambda: x @ inverse)
