"""Learning from answers: what a few answered rows say about all the others.

First, kernel ridge regression fits how the answers' sets differ from what the witnesses expected, so that similar
texts move together. Then a Gaussian process classifier weighs the witnesses and that correction anew, starting
from their usual weights, and finds the labels and patterns that are rejected more or less often than they say.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve
from scipy.sparse import csr_array
from scipy.special import expit

from casekit.analysis.label_features import BASE, WEIGHTS, LabelFeatures
from casekit.analysis.sets import at

# All of these were chosen on the corpora of `benchmarks.product.learning`, where the results are flat around them.
_PENALTY = 1.0
_ANY_TEXT = 0.3  # the similarity that any two texts share, which lets a whole class move
_CORRECTION_WEIGHT = -4.0  # in log-odds of a wrong label, for a whole vote more for it
# Prior standard deviations: of the intercept, and of each weight.
_INTERCEPT_SPREAD, _WEIGHT_SPREAD = 1.5, 0.5
# Prior variances, in log-odds, of what rows share if they have one label, and one label and one suggestion.
_SAME_LABEL, _SAME_PATTERN = 0.5, 0.5
_NEWTON_STEPS = 8


@dataclass(frozen=True)
class FeedbackModel:
    """`by_text` and `by_class` correct a text's expected votes. The rest give a label's log-odds of being wrong."""

    label_features: LabelFeatures
    labels: np.ndarray
    centre: np.ndarray
    by_text: np.ndarray
    by_class: np.ndarray
    weights: np.ndarray
    by_label: np.ndarray
    patterns: np.ndarray
    by_pattern: np.ndarray

    def expected_votes(self, rows: np.ndarray, features: np.ndarray) -> np.ndarray:
        """Rows by classes: the share of answers that would accept each."""
        correction = (features - self.centre) @ self.by_text.T + self.by_class
        return np.clip(self.label_features.expected[rows].toarray() + correction, 0, 1)

    def doubt(self, rows: np.ndarray, features: np.ndarray) -> np.ndarray:
        own = self.labels[rows]
        correction = np.einsum("ij,ij->i", features - self.centre, self.by_text[own]) + self.by_class[own]
        pattern = _patterns(self.label_features, self.labels, rows)
        nearest = np.searchsorted(self.patterns, pattern).clip(max=len(self.patterns) - 1)
        odds = _design(self.label_features.values[rows], correction) @ self.weights + self.by_label[own]
        return expit(odds + (self.patterns[nearest] == pattern) * self.by_pattern[nearest])


def fit_feedback(
    label_features: LabelFeatures, labels: np.ndarray, rows: np.ndarray, votes: csr_array, features: np.ndarray
) -> FeedbackModel:
    """From the answered `rows`, with their `features` and their share of `votes` for each class."""
    own, classes, centre = labels[rows], votes.shape[1], features.mean(axis=0)
    centred = features - centre
    surprise = (votes - label_features.expected[rows]).toarray().astype(np.float32)
    inverse = np.linalg.inv(centred @ centred.T + _ANY_TEXT + _PENALTY * np.eye(len(rows), dtype=np.float32))
    dual = inverse @ surprise
    # Each row's correction as if it had not been answered, which is what the other rows' corrections are like.
    left_out = (surprise - dual / np.diag(inverse)[:, None])[np.arange(len(rows)), own]

    design = _design(label_features.values[rows], left_out)
    usual = np.array([BASE, *WEIGHTS, _CORRECTION_WEIGHT])
    variances = np.array([_INTERCEPT_SPREAD, *[_WEIGHT_SPREAD] * (len(usual) - 1)]) ** 2
    patterns, pattern = np.unique(_patterns(label_features, labels, rows), return_inverse=True)
    kernel = (design * variances) @ design.T
    kernel += _SAME_LABEL * (own[:, None] == own) + _SAME_PATTERN * (pattern[:, None] == pattern)
    pull = _laplace(kernel, design @ usual, rejected=1 - at(votes, own))
    return FeedbackModel(
        label_features,
        labels,
        centre,
        by_text=dual.T @ centred,
        by_class=_ANY_TEXT * dual.sum(axis=0),
        weights=usual + variances * (design.T @ pull),
        by_label=_SAME_LABEL * np.bincount(own, pull, classes),
        patterns=patterns,
        by_pattern=_SAME_PATTERN * np.bincount(pattern, pull),
    )


def _laplace(kernel: np.ndarray, prior: np.ndarray, rejected: np.ndarray) -> np.ndarray:
    """The dual coefficients at a Gaussian process classifier's mode, by Newton's method."""
    pull = np.zeros(len(prior))
    for _ in range(_NEWTON_STEPS):
        shift = kernel @ pull
        chance = expit(prior + shift)
        curvature = np.maximum(chance * (1 - chance), 0.02)  # the floor keeps a step from overshooting
        pull = solve(kernel + np.diag(1 / curvature), shift + (rejected - chance) / curvature, assume_a="pos")
    return pull


def _design(values: np.ndarray, correction: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(values)), values, correction])


def _patterns(label_features: LabelFeatures, labels: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return labels[rows].astype(np.int64) * label_features.expected.shape[1] + label_features.suggested[rows]
