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

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(domain, values, domains)

    def mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.nan_to_num(ratio(total(weights * values), total(weights)))

    last = second or sample
    weight = sample.seen / sample.probability
    stand_in, variance = value.astype(float), np.zeros(domains)
    expected = predict(stand_in, last)
    if second:
        scaled_error = second.seen * (stand_in - expected) / second.probability
        stand_in = expected + scaled_error
        variance += total(weight * (1 - second.probability) * scaled_error**2)
    predicted = predict(stand_in, sample) if second else expected
    error = sample.seen * (stand_in - predicted)
    # A row that was certain to be seen counts for itself, and says nothing about the errors of the others.
    credit = np.where(sample.seen & (sample.probability == 1), 1.0, sample.credit)
    mean_error = mean(error, weight * (credit == 0))
    variance += total((1 - sample.probability) * (weight * (error - mean_error[domain])) ** 2)

    effect: Any = last.design_effect
    if unit is not None:
        drawn = weight * last.seen / (second.probability if second else 1)
        effect = effect * design_effects(value - expected, drawn, domain, domains, unit)
    rows, seen = total(np.ones(len(value))), total(last.seen)
    # The mean and the slope were fitted on the same rows, which makes their errors look smaller, and the variance
    # is itself estimated. Giving up four rows is about what Student's t would do.
    variance = ratio(variance, rows**2) * seen / np.maximum(seen - 4, 1) * effect
    least, most = ratio(total(last.seen * value), rows), 1 - ratio(total(last.seen * (1 - value)), rows)
    errors = total(credit * (stand_in - predicted)) + mean_error * total(1 - credit)
    share = np.where(seen > 0, np.clip(ratio(total(predicted) + errors, rows), least, most), np.nan)

    # Errors that the sample missed would have added to its variance: turning a row's 0 into a 1 adds
    # (1/p - 1)(1 - 2 * expected). Missed hits lie among the rows expected to be 0, and false ones among those
    # expected to be 1, so each bound looks at its own rows. That holds when all errors go one way.
    chance = sample.probability * (second.probability if second else 1)
    unseen = (1 / chance - 1) * (weight if second else 1 - sample.credit)
    expected = np.clip(expected, 0, 1)

    def reach(lean: np.ndarray) -> np.ndarray:
        lean = np.maximum(lean, 0)
        growth = ratio(mean(lean * (1 / chance - 1), lean * unseen), rows) * effect
        return score_reach(variance, growth)

    low, high = share - reach(2 * expected - 1), share + reach(1 - 2 * expected)
    return Estimate(share, np.maximum(low, least), np.minimum(high, most))


def expected_width(rate: float, rows: int, sample: float | None) -> float:
    """The interval's width for a plain sample of this size, which a useful screen then narrows."""
    low, high = wilson(rate, rows if sample is None else sample / max(1 - sample / rows, 1e-9))
    return float(high - low)
