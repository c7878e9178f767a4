"""Learning from answers: what a few answered labels say about all the others.

First, kernel ridge regression fits how the answers' sets differ from what the witnesses expected, so that similar
texts move together. Then a Gaussian process classifier weighs the witnesses and that correction anew, starting from
their prior weights, and finds the labels and patterns that are rejected more or less often than they say.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.lapack import dpotri
from scipy.sparse import csr_array
from scipy.special import expit

from casekit.corpus.indices import ByVersion
from casekit.quality.kernel_ridge import Kernel, KernelRidge


@dataclass(frozen=True)
class RefitParameters:
    """Chosen on `benchmarks.product.learning` and `calibration`, where the results are flat around them."""

    # In log-odds of a wrong label, for a whole vote more for it on similar texts.
    correction_weight: float = -4.0
    voted_correction_weight: float = -3.0  # the panel has read this very text
    # Prior standard deviations: of the intercept, and of each weight.
    intercept_sd: float = 1.5
    weight_sd: float = 0.5
    # With a panel's votes they are this much smaller: those weights hold from corpus to corpus, and a few rejections
    # of one pattern must not raise the trust in the panel everywhere.
    voted_sd_ratio: float = 0.4
    # Prior variances, in log-odds, of what rows share if they have one label, and if they have one pattern.
    label_variance: float = 0.5
    pattern_variance: float = 0.5
    # What a panel rejects again and again is a convention or a systematic error, and seldom a bit of both.
    rejected_pattern_variance: float = 2.0


REFIT = RefitParameters()
_TEXTS = Kernel(penalty=1.0, shared=0.3)
_NEWTON_STEPS = 8
_MIN_CURVATURE = 0.02  # keeps a Newton step from overshooting


@dataclass(frozen=True)
class Prior:
    """What the witnesses say of each label before any answer is learnt from.

    `values` has a column for each witness whose weight the answers may change. `expected` is the share of answers
    that they expect for each class, and `rival` the class that they would put in the label's place. A pattern is a
    label with a rival, and with whether a panel has `rejected` it.
    """

    label: ByVersion
    log_odds: ByVersion
    values: ByVersion
    expected: csr_array
    rival: ByVersion
    voted: ByVersion
    rejected: ByVersion

    def take(self, versions: np.ndarray) -> "Prior":
        return Prior(**{name: values[versions] for name, values in vars(self).items()})

    @property
    def pattern(self) -> ByVersion:
        return 2 * (self.label.astype(np.int64) * self.expected.shape[1] + self.rival) + self.rejected


@dataclass(frozen=True)
class Refit:
    """`patterns` lists, sorted, those that have an answer. `left_out` is each training label's p_wrong without it."""

    ridge: KernelRidge
    weights: np.ndarray
    by_label: np.ndarray
    patterns: np.ndarray
    by_pattern: np.ndarray
    left_out: np.ndarray

    @classmethod
    def fit(cls, prior: Prior, features: np.ndarray, sets: csr_array, wrong: np.ndarray) -> "Refit":
        """From labels with their texts' `features`, each class's share of the answers, and how far each is wrong."""
        ridge = KernelRidge.fit(_TEXTS, features, (sets - prior.expected).toarray())
        # Each row's correction as if it had not been answered, which is what the other rows' corrections are like.
        design, offset = _design(prior, ridge.left_out[np.arange(len(features)), prior.label])
        variances = np.full(design.shape[1], REFIT.weight_sd**2)
        variances[0] = REFIT.intercept_sd**2
        patterns, pattern = np.unique(prior.pattern, return_inverse=True)
        pattern_variance = np.where(prior.rejected, REFIT.rejected_pattern_variance, REFIT.pattern_variance)

        kernel = (design * variances) @ design.T
        kernel += REFIT.label_variance * (prior.label[:, None] == prior.label)
        kernel += pattern_variance * (pattern[:, None] == pattern)
        dual, left_out = _laplace(kernel, offset, wrong)
        return cls(
            ridge,
            weights=variances * (design.T @ dual),
            by_label=REFIT.label_variance * np.bincount(prior.label, dual, sets.shape[1]),
            patterns=patterns,
            by_pattern=np.bincount(pattern, pattern_variance * dual),
            left_out=expit(offset + left_out),
        )

    def expected(self, prior: Prior, features: np.ndarray) -> np.ndarray:
        """Labels by classes: the share of answers that would accept each."""
        return np.clip(prior.expected.toarray() + self.ridge.predict(features), 0, 1)

    def p_wrong(self, prior: Prior, features: np.ndarray) -> np.ndarray:
        design, offset = _design(prior, self.ridge.predict_one(features, prior.label))
        pattern = prior.pattern
        position = np.searchsorted(self.patterns, pattern).clip(max=len(self.patterns) - 1)
        by_pattern = np.where(self.patterns[position] == pattern, self.by_pattern[position], 0)
        return expit(offset + design @ self.weights + self.by_label[prior.label] + by_pattern)


def _design(prior: Prior, correction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The design matrix, of an intercept, the witnesses and the label's correction; and the log-odds to start from."""
    weight = np.where(prior.voted, REFIT.voted_correction_weight, REFIT.correction_weight)
    design = np.column_stack([np.ones(len(correction)), prior.values, correction])
    design[prior.voted] *= REFIT.voted_sd_ratio
    return design, prior.log_odds + weight * correction


def _laplace(kernel: np.ndarray, offset: np.ndarray, wrong: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The dual coefficients at a Gaussian process classifier's mode (Laplace's approximation), by Newton's method.

    Also each row's shift from its `offset` as it would be without that row.
    """
    dual = np.zeros(len(offset))
    for _ in range(_NEWTON_STEPS):
        shift = kernel @ dual
        chance = expit(offset + shift)
        curvature = np.maximum(chance * (1 - chance), _MIN_CURVATURE)
        factor = cho_factor(kernel + np.diag(1 / curvature), check_finite=False)
        working_response = shift + (wrong - chance) / curvature
        dual = cho_solve(factor, working_response, check_finite=False)
    inverse, _ = dpotri(*factor)
    return dual, working_response - dual / np.diag(inverse)
