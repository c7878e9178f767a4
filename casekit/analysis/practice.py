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
    class_shares = filed.sum(axis=0) / np.float32(len(pool))
    weights, leverage = _ridge(x, filed, class_shares, penalty)
    leverage = np.minimum(leverage + 1 / len(pool), 1 - 1e-4)  # the mean was fitted too

    step = max(1, _BLOCK_CELLS // max(x.shape[1], classes))
    fitted, others = np.flatnonzero(np.isin(pool, rows)), rows[~np.isin(rows, pool)]
    for start in range(0, len(fitted), step):
        positions = fitted[start : start + step]
        targets = filed[positions].toarray()
        residuals = targets - class_shares - x[positions] @ weights
        yield Scored(pool[positions], targets - residuals / (1 - leverage[positions, None]))
    for start in range(0, len(others), step):
        block = others[start : start + step]
        yield Scored(block, class_shares + (features(block) - centre) @ weights)


def _ridge(x: np.ndarray, y: csr_array, y_mean: np.ndarray, penalty: float) -> tuple[np.ndarray, np.ndarray]:
    """The weights (X'X + penalty)⁻¹ X'y for a centred `x`, and each row's leverage: the hat matrix's diagonal."""
    rows, dimensions = x.shape
    if rows <= dimensions:  # the same model, through the kernel, which is then the smaller matrix
        inverse = np.linalg.inv(x @ x.T + penalty * np.eye(rows, dtype=np.float32))
        return x.T @ (inverse @ (y.toarray() - y_mean)), 1 - penalty * np.diag(inverse)
    # With LL' = X'X + penalty, the hat matrix is WW' for W = X L'^-1.
    root = cholesky(x.T @ x + penalty * np.eye(dimensions, dtype=np.float32), lower=True, check_finite=False)
    whitened = solve_triangular(root, x.T, lower=True, check_finite=False).T
    weights = solve_triangular(root.T, (y.T @ whitened).T, check_finite=False)
    return weights, np.einsum("ij,ij->i", whitened, whitened)
