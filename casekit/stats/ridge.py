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


class Ridge:
    """Fitted to the `recorded` labels of the rows in `pool`, in time linear in those. With none, every score is 0."""

    def __init__(self, features: Features, recorded: csr_array, pool: np.ndarray, penalty: float) -> None:
        self.pool = pool
        self._features = features
        self._filed = recorded[pool].astype(np.float32)
        self._x = features(pool)
        count = np.float32(max(1, len(pool)))
        self._centre = self._x.sum(axis=0) / count
        self._x -= self._centre
        self._class_shares = self._filed.sum(axis=0) / count
        self._weights, self._influence = _ridge(self._x, self._filed, self._class_shares, penalty)
        self._intercept = self._class_shares - self._centre @ self._weights
        self._places = np.full(pool.max(initial=0) + 2, -1)  # the last stands for every later row
        self._places[pool] = np.arange(len(pool))

    @property
    def rows_at_once(self) -> int:
        return max(1, _BLOCK_CELLS // max(self._weights.shape))

    def place_in_pool(self, rows: np.ndarray) -> np.ndarray:
        """-1 for a row that it was not fitted to."""
        return self._places.take(rows, mode="clip")

    def blocks(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Some of the `rows` at a time, with their features."""
        step = self.rows_at_once
        return read_ahead(self._vectors, (rows[start : start + step] for start in range(0, len(rows), step)))

    def predict(self, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self._weights + self._intercept

    def predict_without(self, vectors: np.ndarray, stand_ins: np.ndarray) -> np.ndarray:
        """For each of `vectors`, as if its row among `stand_ins` had not been in the pool."""
        scores = self.predict(vectors)
        places = self.place_in_pool(stand_ins)
        left_out = np.flatnonzero(places >= 0)
        if len(left_out):
            fitted = places[left_out]
            pull = self._hat(vectors[left_out] - self._centre, fitted)
            pull /= np.maximum(1 - self._hat(self._x[fitted], fitted), 1e-4)
            fitted_scores = scores[left_out]
            is_another = (vectors[left_out] != self._x[fitted] + self._centre).any(axis=1)
            fitted_scores[is_another] = self._class_shares + self._x[fitted[is_another]] @ self._weights
            scores[left_out] -= pull[:, None] * (self._filed[fitted].toarray() - fitted_scores)
        return scores

    def _vectors(self, rows: np.ndarray) -> np.ndarray:
        places = self.place_in_pool(rows)
        if (places < 0).all():
            return self._features(rows)
        vectors = self._x[places] + self._centre
        if (places < 0).any():
            vectors[places < 0] = self._features(rows[places < 0])
        return vectors

    def _hat(self, centred: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->i", centred, self._influence()[fitted]) + 1 / len(self.pool)  # the mean was fitted too


def out_of_sample_scores(
    features: Features,
    recorded: csr_array,
    pool: np.ndarray,
    rows: np.ndarray,
    penalty: float,
    stand_in: np.ndarray | None = None,
) -> Iterator[Scored]:
    """Fit a `Ridge`, and score `rows` in blocks.

    `stand_in` has, by row, the one to leave out when it is scored; by default itself.
    """
    ridge = Ridge(features, recorded, pool, penalty)
    for block, vectors in ridge.blocks(rows):
        yield Scored(block, ridge.predict_without(vectors, block if stand_in is None else stand_in[block]))


def penalised_inverse(gram: np.ndarray, penalty: float) -> np.ndarray:
    """(gram + penalty × I)⁻¹. numpy would work it out in double precision, which takes several times as long."""
    from scipy.linalg import inv

    return inv(gram + penalty * np.eye(len(gram), dtype=gram.dtype), overwrite_a=True, check_finite=False)


def _ridge(
    x: np.ndarray, y: csr_array, y_mean: np.ndarray, penalty: float
) -> tuple[np.ndarray, Callable[[], np.ndarray]]:
    """For a centred `x`: the weights (X'X + penalty)⁻¹ X'y, and each row's influence on them, X (X'X + penalty)⁻¹.

    The influence is most of the work, and only leaving a row out needs it.
    """
    rows, dimensions = x.shape
    if rows <= dimensions:  # the same, through the kernel, which is then the smaller matrix
        influence = penalised_inverse(x @ x.T, penalty) @ x
        return (y.T @ influence).T - np.outer(influence.sum(axis=0), y_mean), lambda: influence
    inverse = penalised_inverse(x.T @ x, penalty)
    return inverse @ ((y.T @ x).T - np.outer(x.sum(axis=0), y_mean)), cache(lambda: x @ inverse)
