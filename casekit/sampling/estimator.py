"""Drawing a sample with known probabilities, and estimating a whole corpus's rate from it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from casekit.analysis.intervals import design_effects, ratio, score_reach, wilson

# Added to each row's expected variance, so that a row the screen is sure of keeps a third of the top chance
# of being drawn. Lower values are more efficient with a good screen, and let its blind spots go unseen.
_LEAST_VARIANCE = 0.03
# A regression on few rows can find any slope; past this it would amplify the guess's noise.
_STEEPEST = 1.5


def draw_probabilities(guess: np.ndarray, size: float, stands_for: np.ndarray | float = 1.0) -> np.ndarray:
    """Inclusion probabilities that sum to `size`, by Neyman allocation.

    They go with the standard deviation that `guess` expects of each row, times the rows that it `stands_for`.
    """
    if size >= len(guess):
        return np.ones(len(guess))
    spread = np.sqrt(guess * (1 - guess) + _LEAST_VARIANCE) * stands_for
    low, high = 0.0, 1 / spread.min()
    for _ in range(50):  # bisection for the scale, since no probability may pass 1
        middle = (low + high) / 2
        low, high = (middle, high) if np.minimum(middle * spread, 1).sum() < size else (low, middle)
    return np.minimum(low * spread, 1)


@dataclass(frozen=True)
class Sample:
    """For each row of a population: whether it was seen, the chance of that, and a guess at its value.

    `design_effect` multiplies the variance where rows were seen in clusters, as copies of a text are.
    `credit` is for rows that are known without having been drawn: the weight at which they count, at most 1.
    """

    seen: np.ndarray
    probability: np.ndarray
    guess: np.ndarray
    design_effect: float = 1.0
    credit: np.ndarray | float = 0.0


class Estimate(NamedTuple):
    """A value for each domain."""

    share: np.ndarray
    low: np.ndarray
    high: np.ndarray


def predict(value: np.ndarray, sample: Sample) -> np.ndarray:
    """Every row's value, predicted by a weighted regression on the guess.

    A useless guess gets no weight, and the estimate then falls back to a plain weighted mean.
    """
    seen = sample.seen
    if not seen.any():
        return np.zeros(len(value))
    p, y, guess = sample.probability[seen], value[seen], sample.guess[seen]
    weight = (1 - p) / p**2 + 1e-9  # each row's part in the variance
    mean_guess, mean_value = np.average(guess, weights=weight), np.average(y, weights=weight)
    spread = np.average((guess - mean_guess) ** 2, weights=weight)
    slope = np.average((guess - mean_guess) * y, weights=weight) / spread if spread > 1e-9 else 0.0
    return mean_value + np.clip(slope, 0, _STEEPEST) * (sample.guess - mean_guess)


def estimate_shares(
    value: np.ndarray,
    sample: Sample,
    domain: np.ndarray,
    domains: int,
    second: Sample | None = None,
    unit: np.ndarray | None = None,
) -> Estimate:
    """The mean of a 0/1 `value` over all rows of each domain, with its bounds; NaN if none was seen.

    This is the generalised regression estimator (GREG) for Poisson sampling: the mean prediction plus the
    weighted mean error, with variance Σ (1 - p) (error / p)². If `value` is known only on a `second` sample
    taken from the first, that phase's estimate of each row stands in for it. Lines of one `unit` were drawn
    together.
    """

    domains_of = _Domains(domain, domains)
    last = second or sample
    expected = predict(value.astype(float), last)
    stand_in, variance = _second_phase(value, expected, sample, second, domains_of)
    predicted = predict(stand_in, sample) if second else expected
    total, first_variance = _regression_total(stand_in, predicted, sample, domains_of)

    effect: Any = last.design_effect
    if unit is not None:
        drawn = sample.seen / sample.probability * last.seen / (second.probability if second else 1)
        effect = effect * design_effects(value - expected, drawn, domain, domains, unit)
    rows, seen = domains_of.total(np.ones(len(value))), domains_of.total(last.seen)
    # The mean and the slope were fitted on the same rows, which makes their errors look smaller, and the variance
    # is itself estimated. Giving up four rows is about what Student's t would do.
    variance = ratio(variance + first_variance, rows**2) * seen / np.maximum(seen - 4, 1) * effect
    least = ratio(domains_of.total(last.seen * value), rows)
    most = 1 - ratio(domains_of.total(last.seen * (1 - value)), rows)
    share = np.where(seen > 0, np.clip(ratio(total, rows), least, most), np.nan)

    def reach(lean: np.ndarray) -> np.ndarray:
        return score_reach(variance, ratio(_variance_growth(lean, sample, second, domains_of), rows) * effect)

    lean = 2 * np.clip(expected, 0, 1) - 1
    return Estimate(share, np.maximum(share - reach(lean), least), np.minimum(share + reach(-lean), most))


class _Domains(NamedTuple):
    of_row: np.ndarray
    size: int

    def total(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.of_row, values, self.size)

    def mean(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.nan_to_num(ratio(self.total(weights * values), self.total(weights)))


def _second_phase(
    value: np.ndarray, expected: np.ndarray, first: Sample, second: Sample | None, domains: _Domains
) -> tuple[np.ndarray, np.ndarray]:
    """An estimate of each row's value, and the variance that estimating it adds."""
    if not second:
        return value.astype(float), np.zeros(domains.size)
    scaled_error = second.seen * (value - expected) / second.probability
    weight = first.seen / first.probability
    return expected + scaled_error, domains.total(weight * (1 - second.probability) * scaled_error**2)


def _regression_total(
    value: np.ndarray, predicted: np.ndarray, sample: Sample, domains: _Domains
) -> tuple[np.ndarray, np.ndarray]:
    weight, error = sample.seen / sample.probability, sample.seen * (value - predicted)
    # A row that was certain to be seen counts for itself, and says nothing about the errors of the others.
    credit = np.where(sample.seen & (sample.probability == 1), 1.0, sample.credit)
    mean_error = domains.mean(error, weight * (credit == 0))
    errors = domains.total(credit * (value - predicted)) + mean_error * domains.total(1 - credit)
    variance = domains.total((1 - sample.probability) * (weight * (error - mean_error[domains.of_row])) ** 2)
    return domains.total(predicted) + errors, variance


def _variance_growth(lean: np.ndarray, first: Sample, second: Sample | None, domains: _Domains) -> np.ndarray:
    """What an error that the sample missed would have added to its variance: (1/p - 1) times its row's `lean`.

    Missed hits lie among the rows expected to be 0, and false ones among those expected to be 1, so each bound looks
    at its own rows. That holds when all errors go one way.
    """
    odds_against = 1 / (first.probability * (second.probability if second else 1)) - 1
    unseen = odds_against * (first.seen / first.probability if second else 1 - first.credit)
    lean = np.maximum(lean, 0)
    return domains.mean(lean * odds_against, lean * unseen)


def expected_width(rate: float, rows: int, sample: float | None) -> float:
    """The interval's width for a plain sample of this size, which a useful screen then narrows."""
    low, high = wilson(rate, rows if sample is None else sample / max(1 - sample / rows, 1e-9))
    return float(high - low)
