"""Practice: how the institution usually files texts like this one.

It is ridge regression from a text's features to its recorded label. It learns the institution's policy, so it
is never a judge. A row that it was fitted on gets its leave-one-out score, which ridge regression has in closed
form: y - (y - fitted) / (1 - leverage). No row ever vouches for its own label.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.sparse import csr_array

Features = Callable[[np.ndarray], np.ndarray]

_BLOCK_CELLS = 8_000_000  # rows scored at once, times features or classes


class Scored(NamedTuple):
    """For each of `rows`, roughly the share of similar texts that is filed under each class."""

    rows: np.ndarray
    scores: np.ndarray


def practice_scores(
    features: Features, recorded: csr_array, pool: np.ndarray, rows: np.ndarray, penalty: float
) -> Iterator[Scored]:
    """Fit to the `recorded` labels of the rows in `pool`, and score `rows` in blocks. Linear in both."""
    x = features(pool)
    centre = x.mean(axis=0)
    x -= centre
    filed, classes = recorded[pool].astype(np.float32), recorded.shape[1]
    usual = filed.sum(axis=0) / np.float32(len(pool))
    if len(pool) > x.shape[1]:
        # With LL' = X'X + penalty, the hat matrix is WW' for W = X L'^-1.
        root = cholesky(x.T @ x + penalty * np.eye(x.shape[1], dtype=np.float32), lower=True, check_finite=False)
        whitened = solve_triangular(root, x.T, lower=True, check_finite=False).T
        weights = solve_triangular(root.T, (filed.T @ whitened).T, check_finite=False)
        leverage = np.einsum("ij,ij->i", whitened, whitened)
    else:  # fewer rows than features: the same model, through the kernel
        inverse = np.linalg.inv(x @ x.T + penalty * np.eye(len(pool), dtype=np.float32))
        weights = x.T @ (inverse @ (filed.toarray() - usual))
        leverage = 1 - penalty * np.diag(inverse)
    leverage = np.minimum(leverage + 1 / len(pool), 1 - 1e-4)  # the mean was fitted too

    step = max(1, _BLOCK_CELLS // max(x.shape[1], classes))
    fitted, others = np.flatnonzero(np.isin(pool, rows)), rows[~np.isin(rows, pool)]
    for start in range(0, len(fitted), step):
        at = fitted[start : start + step]
        own = filed[at].toarray()
        yield Scored(pool[at], own - (own - usual - x[at] @ weights) / (1 - leverage[at, None]))
    for start in range(0, len(others), step):
        block = others[start : start + step]
        yield Scored(block, usual + (features(block) - centre) @ weights)
