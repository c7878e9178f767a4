"""Drawing a sample with known probabilities, and estimating a whole corpus's rate from it."""

from dataclasses import dataclass

import numpy as np

from casekit.analysis.intervals import Z, ratio, wilson


def draw_probabilities(guess: np.ndarray, size: float) -> np.ndarray:
    """Inclusion probabilities that sum to `size`.

    They go with the standard deviation that `guess` expects of each row, which minimises the variance if
    the guess is calibrated. The constant keeps every row within reach when it is not.
    """
    if size >= len(guess):
        return np.ones(len(guess))
    spread = np.sqrt(guess * (1 - guess) + 0.005)
    low, high = 0.0, 1 / spread.min()
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if np.minimum(middle * spread, 1).sum() < size else (low, middle)
    return np.minimum(low * spread, 1)


@dataclass(frozen=True)
class Sample:
    """For each row of a population: whether it was seen, the chance of that, and a guess at its value."""

    seen: np.ndarray
    probability: np.ndarray
    guess: np.ndarray


def residuals(value: np.ndarray, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """A prediction for every row, and its error on the rows seen.

    The prediction is a weighted regression on the guess, so a useless guess gets no weight and the estimate
    falls back to a plain weighted mean.
    """
    seen = sample.seen
    p, y, guess = sample.probability[seen], value[seen], sample.guess[seen]
    weight = (1 - p) / p**2 + 1e-9
    mean_guess, mean_value = np.average(guess, weights=weight), np.average(y, weights=weight)
    spread = np.average((guess - mean_guess) ** 2, weights=weight)
    slope = np.average((guess - mean_guess) * y, weights=weight) / spread if spread > 1e-9 else 0.0
    predicted = mean_value + np.clip(slope, 0, 1.5) * (sample.guess - mean_guess)
    return predicted, np.where(seen, value - predicted, 0)


def estimate_shares(
    value: np.ndarray, sample: Sample, domain: np.ndarray, domains: int, second: Sample | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean of a 0/1 `value` over all rows of each domain, with its bounds; NaN if none was seen.

    This is the regression estimator for Poisson sampling: the mean prediction plus the weighted mean error.
    If `value` is known only on a `second` sample taken from the first, that phase's predictions and errors
    stand in for it.

    The bounds invert a score test. Were the true rate higher by d, the missed hits would add d * `unseen`
    to the variance; so a sample without a hit still has width, as in Wilson's interval.
    """

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(domain, values, domains)

    known, chance = sample.seen, sample.probability
    weight = sample.seen / sample.probability
    stand_in, variance = value.astype(float), np.zeros(domains)
    if second:
        known, chance = second.seen, chance * second.probability
        predicted, error = residuals(stand_in, second)
        stand_in = predicted + error / second.probability
        variance += total(weight * (1 - second.probability) * (error / second.probability) ** 2)

    rows, seen = total(np.ones(len(value))), total(known)
    predicted, error = residuals(stand_in, sample)
    mean_error = ratio(total(weight * error), total(weight))
    variance += total((1 - sample.probability) * (weight * (error - np.nan_to_num(mean_error)[domain])) ** 2)
    variance = ratio(variance, rows**2) * seen / np.maximum(seen - 2, 1)
    unseen = ratio(total(1 / chance - 1), rows**2)

    least, most = ratio(total(known * value), rows), 1 - ratio(total(known * (1 - value)), rows)
    share = np.where(seen > 0, np.clip(ratio(total(predicted), rows) + mean_error, least, most), np.nan)

    def reach(added: np.ndarray) -> np.ndarray:
        return Z**2 * added / 2 + np.sqrt(Z**4 * added**2 / 4 + Z**2 * variance)

    low, high = share - reach(unseen * share), share + reach(unseen * (1 - share))
    return share, np.maximum(low, least), np.minimum(high, most)


def expected_width(rate: float, rows: int, sample: float | None) -> float:
    """The interval's width for a plain sample of this size, which a useful screen then narrows."""
    low, high = wilson(np.asarray(rate), np.asarray(rows if sample is None else sample / max(1 - sample / rows, 1e-9)))
    return float(high - low)
