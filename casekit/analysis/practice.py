"""Practice: how the institution usually files texts like this one.

It is ridge regression from a text's features to its recorded label. It learns the institution's policy, so it
is never a judge. No row vouches for itself or for its near-copies: each is scored as if the fitted row that stands for
it had been left out. Ridge regression has that in closed form: fitted(x) - h(x, i) residual(i) / (1 - h(i, i)), where
h is the hat matrix's kernel.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

Features = Callable[[np.ndarray], np.ndarray]

_BLOCK_CELLS = 8_000_000  # rows scored at once, times features or classes


class Scored(NamedTuple):
    """For each of `rows`, roughly the share of similar texts that is filed under each class."""

    rows: np.ndarray
    scores: np.ndarray


def practice_scores(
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
    filed, classes = recorded[pool].astype(np.float32), recorded.shape[1]
    class_shares = filed.sum(axis=0) / np.float32(len(pool))
    weights, influence = _ridge(x, filed, class_shares, penalty)

    def hat(vectors: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->i", vectors, influence[fitted]) + 1 / len(pool)  # the mean was fitted too

    step, in_pool = max(1, _BLOCK_CELLS // max(x.shape[1], classes)), pd.Index(pool)
    for start in range(0, len(rows), step):
        block = rows[start : start + step]
        place = in_pool.get_indexer(block)
        vectors = x[place]
        if (place < 0).any():
            vectors[place < 0] = features(block[place < 0]) - centre
        scores = class_shares + vectors @ weights

        its_stand_in = place if stand_in is None else in_pool.get_indexer(stand_in[block])
        left_out = np.flatnonzero(its_stand_in >= 0)
        fitted = its_stand_in[left_out]
        fitted_scores = scores[left_out]
        is_another = fitted != place[left_out]
        fitted_scores[is_another] = class_shares + x[fitted[is_another]] @ weights
        pull = hat(vectors[left_out], fitted) / np.maximum(1 - hat(x[fitted], fitted), 1e-4)
        scores[left_out] -= pull[:, None] * (filed[fitted].toarray() - fitted_scores)
        yield Scored(block, scores)


def _ridge(x: np.ndarray, y: csr_array, y_mean: np.ndarray, penalty: float) -> tuple[np.ndarray, np.ndarray]:
    """For a centred `x`: the weights (X'X + penalty)⁻¹ X'y, and each row's influence on them, X (X'X + penalty)⁻¹."""
    rows, dimensions = x.shape
    if rows <= dimensions:  # the same, through the kernel, which is then the smaller matrix
        influence = np.linalg.inv(x @ x.T + penalty * np.eye(rows, dtype=np.float32)) @ x
    else:
        influence = x @ np.linalg.inv(x.T @ x + penalty * np.eye(dimensions, dtype=np.float32))
    return (y.T @ influence).T - np.outer(influence.sum(axis=0), y_mean), influence
