"""Learning from answers: what a few answered rows say about all the others.

First, kernel ridge regression fits how the answers' sets differ from what the doubt model expected, so that similar
texts move together. Then a Gaussian process classifier weighs the label features and that correction anew, starting
from their prior weights, and finds the labels and patterns that are rejected more or less often than they say.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from casekit.analysis.doubt import DOUBT, LabelFeatures
from casekit.analysis.sets import at


@dataclass(frozen=True)
class FeedbackParameters:
    """All were chosen on the corpora of `benchmarks.product.learning`, where the results are flat around them."""

    ridge_penalty: float = 1.0
    shared_similarity: float = 0.3  # what any two texts share, which lets a whole class move
    correction_weight: float = -4.0  # in log-odds of a wrong label, for a whole vote more for it
    # Prior standard deviations: of the intercept, and of each weight.
    intercept_sd: float = 1.5
    weight_sd: float = 0.5
    # Prior variances, in log-odds, of what rows share if they have one label, and one label and one suggestion.
    label_variance: float = 0.5
    pattern_variance: float = 0.5


FEEDBACK = FeedbackParameters()
_NEWTON_STEPS = 8
_MIN_CURVATURE = 0.02  # keeps a Newton step from overshooting


@dataclass(frozen=True)
class FeedbackModel:
    """`by_text` and `by_class` correct a text's expected votes. The rest give a label's log-odds of being wrong.

    A pattern is a recorded label with a suggested class. `patterns` lists, sorted, those that have an answer.
    """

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
        """The chance that an answer would reject each row's label."""
        recorded = self.labels[rows]
        correction = np.einsum("ij,ij->i", features - self.centre, self.by_text[recorded]) + self.by_class[recorded]
        design = _design(self.label_features.values[rows], correction)
        pattern = _patterns(self.label_features, self.labels, rows)
        position = np.searchsorted(self.patterns, pattern).clip(max=len(self.patterns) - 1)
        pattern_effect = (self.patterns[position] == pattern) * self.by_pattern[position]
        return expit(design @ self.weights + self.by_label[recorded] + pattern_effect)


def fit_feedback(
    label_features: LabelFeatures, labels: np.ndarray, rows: np.ndarray, votes: csr_array, features: np.ndarray
) -> FeedbackModel:
    """From the answered `rows`, with their `features` and their share of `votes` for each class."""
    recorded, classes, centre = labels[rows], votes.shape[1], features.mean(axis=0)
    centred = features - centre
    residuals = (votes - label_features.expected[rows]).toarray().astype(np.float32)
    ridge_dual, left_out = _kernel_ridge(centred, residuals)

    # Each row's correction as if it had not been answered, which is what the other rows' corrections are like.
    design = _design(label_features.values[rows], left_out[np.arange(len(rows)), recorded])
    prior_weights = np.array([DOUBT.intercept, *DOUBT.weights, FEEDBACK.correction_weight])
    prior_variances = np.array([FEEDBACK.intercept_sd, *[FEEDBACK.weight_sd] * (len(prior_weights) - 1)]) ** 2
    patterns, pattern = np.unique(_patterns(label_features, labels, rows), return_inverse=True)
    same_label, same_pattern = recorded[:, None] == recorded, pattern[:, None] == pattern
    kernel = (design * prior_variances) @ design.T
    kernel += FEEDBACK.label_variance * same_label + FEEDBACK.pattern_variance * same_pattern
    dual = _laplace(kernel, design @ prior_weights, rejected=1 - at(votes, recorded))
    return FeedbackModel(
        label_features,
        labels,
        centre,
        by_text=ridge_dual.T @ centred,
        by_class=FEEDBACK.shared_similarity * ridge_dual.sum(axis=0),
        weights=prior_weights + prior_variances * (design.T @ dual),
        by_label=FEEDBACK.label_variance * np.bincount(recorded, dual, classes),
        patterns=patterns,
        by_pattern=FEEDBACK.pattern_variance * np.bincount(pattern, dual),
    )


def _kernel_ridge(features: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The dual coefficients a = Gy, for G = (K + penalty)⁻¹; and the leave-one-out predictions, y - a / diag(G)."""
    kernel = features @ features.T + FEEDBACK.shared_similarity
    inverse = np.linalg.inv(kernel + FEEDBACK.ridge_penalty * np.eye(len(features), dtype=np.float32))
    dual = inverse @ targets
    return dual, targets - dual / np.diag(inverse)[:, None]


def _laplace(kernel: np.ndarray, prior_odds: np.ndarray, rejected: np.ndarray) -> np.ndarray:
    """The dual coefficients at a Gaussian process classifier's mode (Laplace's approximation), by Newton's method."""
    dual = np.zeros(len(prior_odds))
    for _ in range(_NEWTON_STEPS):
        shift = kernel @ dual
        chance = expit(prior_odds + shift)
        curvature = np.maximum(chance * (1 - chance), _MIN_CURVATURE)
        dual = np.linalg.solve(kernel + np.diag(1 / curvature), shift + (rejected - chance) / curvature)
    return dual


def _design(values: np.ndarray, correction: np.ndarray) -> np.ndarray:
    """The design matrix: an intercept, the label features, and the ridge's correction for the recorded label."""
    return np.column_stack([np.ones(len(values)), values, correction])


def _patterns(label_features: LabelFeatures, labels: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each row's recorded label and suggested class, as one number."""
    return labels[rows].astype(np.int64) * label_features.expected.shape[1] + label_features.suggested[rows]
