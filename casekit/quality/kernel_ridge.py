"""Kernel ridge regression on a few thousand texts, in which any one of them can be left out in closed form."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casekit.stats.ridge import penalised_inverse


@dataclass(frozen=True)
class Kernel:
    """k(x, y) = x · y + shared + near × max(cosine, 0)², on centred features.

    What any two texts have `shared` lets a whole class move, and `near` lets close neighbours count for more.
    """

    penalty: float
    shared: float
    near: float = 0.0

    def __call__(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        products = first @ second.T
        if not self.near:
            return products + self.shared
        lengths = np.outer(np.linalg.norm(first, axis=1), np.linalg.norm(second, axis=1))
        cosine = products / np.maximum(lengths, 1e-9)
        return products + self.shared + self.near * cosine.clip(0) ** 2


class GaussianKernel(Kernel):
    """k(x, y) = shared + exp(-near × |x - y|²)."""

    def __call__(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        exponents = (2 * self.near * first) @ second.T
        exponents -= self.near * np.einsum("ij,ij->i", first, first)[:, None]
        exponents -= self.near * np.einsum("ij,ij->i", second, second)
        return np.exp(exponents, out=exponents) + self.shared


@dataclass(frozen=True)
class KernelRidge:
    """With G = (K + penalty)⁻¹, the `inverse`, the `dual` coefficients are a = Gy."""

    kernel: Kernel
    centre: np.ndarray
    centred: np.ndarray
    inverse: np.ndarray
    dual: np.ndarray
    left_out: np.ndarray  # each training row's prediction without it: y - a / diag(G)

    @classmethod
    def fit(cls, kernel: Kernel, features: np.ndarray, targets: np.ndarray) -> "KernelRidge":
        centre = features.mean(axis=0)
        centred = features - centre
        inverse = penalised_inverse(kernel(centred, centred), kernel.penalty)
        dual = inverse @ targets.astype(np.float32)
        return cls(kernel, centre, centred, inverse, dual, targets - dual / np.diag(inverse)[:, None])

    def predict(self, features: np.ndarray) -> np.ndarray:
        if self.kernel.near:
            return self.kernel(features - self.centre, self.centred) @ self.dual
        weights, intercepts = self._linear
        return (features - self.centre) @ weights + intercepts

    def predict_one(self, features: np.ndarray, column: np.ndarray) -> np.ndarray:
        """For each row, the prediction of one `column` of the targets. The kernel must be linear."""
        weights, intercepts = self._linear
        return np.einsum("ij,ij->i", features - self.centre, weights.T[column]) + intercepts[column]

    @cached_property
    def _linear(self) -> tuple[np.ndarray, np.ndarray]:
        """Weights and intercepts. A linear kernel needs no product of every text with every training row."""
        return (self.dual.T @ self.centred).T, self.kernel.shared * self.dual.sum(axis=0)

    def predict_without(self, features: np.ndarray, training_row: np.ndarray) -> np.ndarray:
        """Each as if one `training_row` j had been left out, unless that is -1: k·a - (k·G[j]) a[j] / G[j, j]."""
        similarity = self.kernel(features - self.centre, self.centred)
        pull = np.einsum("ij,ij->i", similarity, self.inverse[training_row]) / np.diag(self.inverse)[training_row]
        pull[training_row < 0] = 0
        return similarity @ self.dual - pull[:, None] * self.dual[training_row]
