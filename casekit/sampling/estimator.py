"""The one estimator: how many of the labels that nobody has answered are wrong, going by a sample of the others.

It is model-assisted, as the generalised regression estimator is. The proxy's p_wrong is recalibrated on the sample,
and predicts every unanswered label. The sample's weighted mean error then corrects that total, so a poor proxy costs
width and not bias. The bounds invert a score test, and come close to Wilson's when every label is alike.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from casekit.stats.intervals import Z, ratio


@dataclass(frozen=True)
class EstimatorParameters:
    """Chosen so that `benchmarks.product.coverage` holds, at the least width in `benchmarks.product.sampling`."""

    # The prior of the recalibration: p_wrong is about right as it stands, within these standard deviations.
    intercept_sd: float = 1.5
    slope_sd: float = 0.5
    surest: float = 0.002  # no label's chance of being wrong is taken as nearer to 0 or 1 than this
    # Of the errors that a bound allows for, this share lies where the proxy does not expect them. At 0, a useless
    # proxy's intervals miss far too often; at 1, a good proxy gains little.
    blind_share: float = 0.5


ESTIMATOR = EstimatorParameters()
_NEWTON_STEPS = 12
_FITTED = 2  # coefficients without weights, each of which costs the variance a degree of freedom


@dataclass(frozen=True)
class Sample:
    """An entry for each label of a population.

    The labels of one `text` are drawn together, with that `inclusion_probability`.
    `unknown` is how far each is still to be estimated: 1 if it has no answer, 0 if it was `drawn` or counts exactly.
    `coarseness` is the mean number of labels for each answer in its cell. Totals are of the labels' `weight`.
    """

    text: np.ndarray
    p_wrong: np.ndarray
    inclusion_probability: np.ndarray
    drawn: np.ndarray
    unknown: np.ndarray
    coarseness: np.ndarray
    weight: np.ndarray | float = 1.0


class Totals(NamedTuple):
    """A figure for each domain, with its 95% bounds."""

    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray


class _Domains(NamedTuple):
    of_label: np.ndarray
    size: int

    def total(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.of_label, values, self.size)

    def share(self, part: np.ndarray, whole: np.ndarray) -> np.ndarray:
        """For each label, its domain's `part` over its `whole`; 0 where that is 0."""
        return np.nan_to_num(ratio(part, whole))[self.of_label]


def estimate_unknown(sample: Sample, wrong: np.ndarray, domain: np.ndarray, domains: int) -> Totals:
    """The wrong labels among the `unknown` ones of each domain; NaN where no drawn label stands for them.

    That is Σ p over the unknown labels, plus Σ w (wrong - p) over the drawn ones. p is the recalibrated p_wrong. w is
    1 / inclusion probability - 1, scaled so that the drawn labels together stand for the unknown ones (Hájek).
    """
    by = _Domains(domain, domains)
    sample = replace(sample, unknown=sample.unknown * sample.weight)
    unknown = by.total(sample.unknown)
    others = sample.weight * np.divide(
        1 - sample.inclusion_probability, sample.inclusion_probability, out=np.zeros(len(wrong)), where=sample.drawn
    )
    sampling_weight = others * by.share(unknown, by.total(others))
    predicted = recalibrated(sample, wrong)
    estimate = np.clip(by.total(sample.unknown * predicted + sampling_weight * (wrong - predicted)), 0, unknown)

    predicted = _matching(estimate, predicted, sample, by)
    leverage, variance = _variance(sample, sampling_weight, wrong, predicted, by)
    low = np.maximum(estimate - _reach(predicted, sample, leverage, variance, by), 0)
    high = np.minimum(estimate + _reach(1 - predicted, sample, leverage, variance, by), unknown)
    # A sample without one error is no ground for reporting any, whatever the proxy expects.
    # Once it has one, a domain where none was drawn keeps its estimate, or the parts would fall short of the whole.
    errors = by.total(sample.drawn * wrong)
    estimate = estimate * errors.any()
    low = low * (errors > 0)
    represented = (by.total(others) > 0) | (unknown == 0)
    return Totals(*(np.where(represented, values, np.nan) for values in (estimate, low, high)))


def recalibrated(sample: Sample, wrong: np.ndarray) -> np.ndarray:
    """Each label's chance of being wrong: expit(a + b logit(p_wrong) + c log(weight)), at the posterior mode."""
    log_odds = logit(_clipped(sample.p_wrong))
    drawn = np.flatnonzero(sample.drawn)
    predictors = np.column_stack(np.broadcast_arrays(1.0, log_odds, np.log(sample.weight)))
    design = predictors[drawn]
    weight = 1 / np.bincount(sample.text[drawn])[sample.text[drawn]]  # a text's copies are one observation
    prior = np.array([0.0, 1.0, 0.0])
    precision = np.diag(np.array([ESTIMATOR.intercept_sd, ESTIMATOR.slope_sd, ESTIMATOR.slope_sd]) ** -2)
    coefficients = np.zeros(len(prior))  # from here, Newton's method does not overshoot
    for _ in range(_NEWTON_STEPS):
        fitted = expit(design @ coefficients)
        gradient = design.T @ (weight * (wrong[drawn] - fitted)) - precision @ (coefficients - prior)
        curvature = (design.T * weight * fitted * (1 - fitted)) @ design + precision
        coefficients += np.linalg.solve(curvature, gradient)
    return expit(predictors @ coefficients)


def _matching(estimate: np.ndarray, predicted: np.ndarray, sample: Sample, by: _Domains) -> np.ndarray:
    """The predictions, moved evenly towards 1 or 0 until they add up to each domain's estimate."""
    expected = by.total(sample.unknown * predicted)
    unknown = by.total(sample.unknown)
    up = by.share(estimate - expected, unknown - expected)
    down = by.share(expected - estimate, expected)
    return _clipped(predicted + up.clip(0) * (1 - predicted) - down.clip(0) * predicted)


def _variance(
    sample: Sample, sampling_weight: np.ndarray, wrong: np.ndarray, predicted: np.ndarray, by: _Domains
) -> tuple[np.ndarray, np.ndarray]:
    """Each label's leverage, and the estimate's variance: Σ leverage × p (1 - p), or more if the residuals say so.

    The estimate is off by the drawn labels' weighted errors, less the unknown labels' own. A text's copies are taken
    to err together, so a label's leverage is its weight times its text's.
    """
    text = np.unique(sample.text.astype(np.int64) * by.size + by.of_label, return_inverse=True)[1]
    weight = sampling_weight + sample.unknown
    leverage = weight * np.bincount(text, weight)[text]
    residual = sampling_weight * (wrong - predicted)
    by_model = leverage * predicted * (1 - predicted)
    by_residuals = np.where(sample.drawn, residual * np.bincount(text, residual)[text], by_model)
    answers = by.total(sample.drawn / np.bincount(text)[text])
    return leverage, np.maximum(by.total(by_model), by.total(by_residuals)) * answers / np.maximum(answers - _FITTED, 1)


def _reach(room: np.ndarray, sample: Sample, leverage: np.ndarray, variance: np.ndarray, by: _Domains) -> np.ndarray:
    """How far the truth may lie from the estimate, on the side where each prediction has this much `room`.

    A score test takes the variance under its hypothesis. If every prediction moved by t × step, the total would move
    by t × distance, and the variance would be variance + t × growth - t² × curvature. The bound is at the t for which
    that move is Z standard deviations. Steps are largest in the strata with the fewest answers, where errors hide best.
    """
    expected_place = room * (1 - room)
    anywhere = room * by.share(by.total(sample.unknown * expected_place), by.total(sample.unknown * room))
    step = sample.coarseness * ((1 - ESTIMATOR.blind_share) * expected_place + ESTIMATOR.blind_share * anywhere)
    distance = by.total(sample.unknown * step)
    growth = by.total(leverage * step * (2 * room - 1))
    curvature = by.total(leverage * step**2)
    a = distance**2 + Z**2 * curvature
    b = Z**2 * growth
    c = Z**2 * variance
    return distance * np.nan_to_num(ratio(b + np.sqrt(b**2 + 4 * a * c), 2 * a))


def _clipped(chance: np.ndarray) -> np.ndarray:
    return chance.clip(ESTIMATOR.surest, 1 - ESTIMATOR.surest)
