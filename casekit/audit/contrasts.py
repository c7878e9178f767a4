"""Whether some labels are wrong more often than others, beyond chance: by part, or over time.

Answers may be weighted, so each side of a comparison counts as the plain sample that would be as precise.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln, softmax, xlogy

from casekit.stats.intervals import Rate, WeightedCounts, Z, difference, ratio

# Judges err and texts are misrouted, so some of a part's texts seem to be about any topic. In a stratum, a side with
# few right labels has only such strays if it has under this share of what its size would give it; or under half of
# that, and most of them are wrong.
_STRAY_SHARE = 0.1
_FEW_RIGHT = 5
# A step may lie at any cut whose deviance is within this of the best one's: Siegmund's 95% set for a change point.
_LIKELY_ENOUGH = -2 * np.log(1 - np.sqrt(0.95))


def smaller_tail(hits: int, rows: int, other_hits: int, other_rows: int) -> float:
    """Of Fisher's test. scipy.stats has it, but takes longer to import than an audit takes to run."""
    total = hits + other_hits
    here = np.arange(max(0, total - other_rows), min(rows, total) + 1)
    cells = np.array([here, rows - here, total - here, other_rows - total + here])
    chance = softmax(-gammaln(cells + 1).sum(axis=0))
    return float(min(chance[here <= hits].sum(), chance[here >= hits].sum()))


def p_value(rate: Any, size: Any, other_rate: Any, other_size: Any) -> float:
    """Two-sided, for two rates with their effective sizes."""
    if not min(size, other_size) >= 1:
        return 1.0
    counts = rate * size, size, other_rate * other_size, other_size
    return min(1.0, 2 * smaller_tail(*(round(float(count)) for count in counts)))


class Sides(NamedTuple):
    """A survey's estimates for two sets of labels, and the effective number of `rows` that the file has in each."""

    rates: tuple[Rate, ...]
    rows: np.ndarray

    @property
    def gap(self) -> Rate:
        """The second less the first."""
        return difference(self.rates[1], self.rates[0])

    def swapped(self) -> "Sides":
        return Sides(self.rates[::-1], self.rows[::-1])

    def moved(self, steps: np.ndarray) -> "Sides":
        shares = np.array([[rate.rate, rate.low, rate.high] for rate in self.rates], dtype=float)
        return Sides(tuple(Rate.of(*own) for own in (shares + steps[:, None]).clip(0, 1)), self.rows)

    def p_value(self) -> float:
        """Each side counts as the plain sample whose Wilson bound, towards the other side, is the estimator's.

        That bound is for this file, whose own rows are a matter of chance too. So the two variances add.
        """
        if (gap := self.gap.rate) is None:
            return 1.0
        (lower, higher), rows = self if gap > 0 else self.swapped()
        rate = np.array([lower.rate, higher.rate])
        bound = np.array([lower.high, higher.low])
        per_answer = np.where(rate == bound, 0, ratio((rate - bound) ** 2, Z**2 * bound * (1 - bound)))
        size = np.nan_to_num(1 / (per_answer + ratio(1, rows)))
        return p_value(rate[0], size[0], rate[1], size[1])


class Contrast(NamedTuple):
    observed: np.ndarray
    expected: np.ndarray
    worse: np.ndarray


def against_the_others(
    cells: WeightedCounts, part: np.ndarray, parts: int, stratum: np.ndarray, alpha: float
) -> Contrast:
    """Each part's rate against the others' in the same strata, weighted as its own are: direct standardisation.

    Each of `cells` is one `part` in one `stratum`. A stratum that only one side has says nothing of that part, and a
    part that is mostly in such strata can be found worse but is not cleared: its rates are then NaN.
    Bonferroni's correction keeps the chance of any false alarm under `alpha`.
    """
    others = cells.summed(stratum, stratum.max(initial=0) + 1).at(stratum).less(cells)
    size = cells.summed(part, parts).weight
    odds = np.nan_to_num(ratio(size, size.sum() - size))[part]
    shared = (others.weight > 0) & ~_strays(cells, others, odds) & ~_strays(others, cells, ratio(1, odds))
    cells = cells.at(shared)
    others = others.at(shared)
    part = part[shared]
    own = cells.summed(part, parts)

    scale = cells.weight / others.weight
    standardised = WeightedCounts(
        cells.weight, others.hits * scale, others.squares * scale**2, others.hit_squares * scale**2
    )
    expected = standardised.summed(part, parts)

    worse = np.zeros(parts, dtype=bool)
    tested = (own.weight > 0).sum()
    for k in np.flatnonzero(own.rate > expected.rate):
        mine = own.at(k)
        theirs = expected.at(k)
        worse[k] = p_value(mine.rate, mine.size, theirs.rate, theirs.size) < alpha / tested
    compared = worse | (2 * own.weight > size)
    return Contrast(np.where(compared, own.rate, np.nan), np.where(compared, expected.rate, np.nan), worse)


def _strays(side: WeightedCounts, other: WeightedCounts, relative_size: np.ndarray) -> np.ndarray:
    is_rare = side.weight < _STRAY_SHARE * other.weight * np.minimum(relative_size, 1)
    is_misrouted = (2 * side.weight < other.weight * relative_size) & (side.rate > 0.5) & (_right(other) >= _FEW_RIGHT)
    return (is_rare | is_misrouted) & (_right(side) < _FEW_RIGHT)


def _right(counts: WeightedCounts) -> np.ndarray:
    return counts.size * (1 - counts.rate)


class Shifts(NamedTuple):
    """`starts` are the first periods of each level, and `spikes` single periods that stand out of theirs."""

    starts: list[int]
    spikes: list[int]

    def last_step(self, periods: int) -> np.ndarray:
        """Each period's side: 0 in the level before the last step, 1 since it, and otherwise -1."""
        earlier, since = [0, *self.starts][-2:]
        sides = np.searchsorted([earlier, since], np.arange(periods), "right") - 1
        sides[self.spikes] = -1
        return sides


def shifts(series: WeightedCounts, alpha: float, estimated: Callable[[np.ndarray], Sides] | None = None) -> Shifts:
    """Binary segmentation: the likeliest step or spike is tested, and then what is left on each side of it.

    A sample's answers alone know less than its estimator. So a step that they do not show is tested on the `estimated`
    rates, given each period's side: 0 before, 1 after, or -1.
    """
    starts: list[int] = []
    spikes: list[int] = []
    stretches = [np.flatnonzero(series.weight > 0)]
    while stretches:
        periods = stretches.pop()
        if len(periods) < 2:
            continue
        inside, outside = _candidates(series.at(periods))
        steps = len(periods) - 1
        is_a_dip = (np.arange(len(inside.weight)) >= steps) & (inside.rate < outside.rate)
        best = int(np.argmax(_deviance(inside, outside) * ~is_a_dip))
        first = inside.at(best)
        second = outside.at(best)
        level = alpha / len(inside.weight)
        p = p_value(first.rate, first.size, second.rate, second.size)
        if p >= level and estimated and best < steps:
            sides = np.full(len(series.weight), -1)
            sides[periods[0] : periods[-1] + 1] = np.arange(periods[0], periods[-1] + 1) >= periods[best + 1]
            sides[spikes] = -1
            p = estimated(sides).p_value()
        if p >= level:
            continue
        if best < steps:
            starts.append(int(periods[best + 1]))
            stretches += [periods[: best + 1], periods[best + 1 :]]
        else:
            spikes.append(int(periods[best - steps + 1]))
            stretches.append(np.delete(periods, best - steps + 1))
    return Shifts(sorted(starts), sorted(spikes))


def possible_starts(series: WeightedCounts, sides: np.ndarray) -> tuple[int, int]:
    """The first and the last period in which the step from side 0 to side 1 may have come, with 95% confidence.

    A period without answers may be on either side of a cut beside it.
    """
    periods = np.flatnonzero((sides >= 0) & (series.weight > 0))
    start = int(np.argmax(sides == 1))
    if len(periods) < 2:
        return int(np.argmax(sides == 0)) + 1, int(np.flatnonzero(sides == 1)[-1])
    # One design effect for all cuts: with its own for each, their deviances could not be compared.
    total = series.at(periods).total()
    rows, hits = (sums[periods] * total.size / total.weight for sums in (series.weight, series.hits))
    deviance = _deviance(*_candidates(WeightedCounts(rows, hits, rows, hits)))[: len(periods) - 1]
    cuts = np.flatnonzero(deviance >= deviance.max() - _LIKELY_ENOUGH)
    return min(start, int(periods[cuts[0]]) + 1), max(start, int(periods[cuts[-1] + 1]))


def _candidates(series: WeightedCounts) -> tuple[WeightedCounts, WeightedCounts]:
    """Everything up to each period but the last, and then each inner period alone; and the rest beside each."""
    inside = WeightedCounts(*(np.concatenate([values.cumsum()[:-1], values[1:-1]]) for values in series))
    return inside, series.total().less(inside)


def _deviance(first: WeightedCounts, second: WeightedCounts) -> np.ndarray:
    """Of the binomial model with one rate, against that with two."""
    pooled = np.nan_to_num(ratio(first.rate * first.size + second.rate * second.size, first.size + second.size))

    def gain(side: WeightedCounts) -> np.ndarray:
        own = xlogy(side.rate, side.rate) + xlogy(1 - side.rate, 1 - side.rate)
        return side.size * (own - xlogy(side.rate, pooled) - xlogy(1 - side.rate, 1 - pooled))

    return np.nan_to_num(2 * (gain(first) + gain(second)))
