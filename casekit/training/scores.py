"""Strict and defensible scores of predictions, with their intervals.

Intervals start from the percentile bootstrap. That is too narrow where few rows differ from the rest, since no
resample holds an error that the data lacks, so each is widened to a score interval where that reaches further.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from casekit.stats.intervals import ratio, score_reach, wilson
from casekit.training.tallies import METRICS, Tally

Bounds = tuple[float, float]


@dataclass(frozen=True)
class Scores:
    """Scores on some rows, without `columns.weight`. One with no rows behind it is null."""

    name: str
    """The model or the group."""
    rows: int
    """The rows scored."""
    macro_f1: float | None
    """The mean F1 of the classes that are recorded or predicted in those rows. Each prediction that is off the list is
    a class with an F1 of 0."""
    accuracy: float | None
    """The share of predictions that equal the recorded label."""
    defensible_accuracy: float | None
    """The share that equal it or are acceptable for the text; after a sample, its estimate. It takes a panel, or people
    who saw every class."""
    rescued: float | None
    """The share of its errors that are acceptable. Null in a difference."""
    intervals: dict[str, Bounds]
    """Each score's 95% bounds, as `[low, high]`."""


@dataclass(frozen=True)
class Difference:
    """Two models, on the rows that both predicted."""

    a: str
    """The first model."""
    b: str
    """The second."""
    scores: Scores
    """`a` minus `b`."""
    change: str | None
    """By which 95% intervals leave out 0. `holds`: those of accuracy and of defensible accuracy, on one side. `flips`:
    both, on opposite sides. `vanishes`: only the first. `appears`: only the second. Otherwise `none`."""


def scores_of(name: str, tally: Tally) -> Scores:
    return _summary(name, tally.rows, tally.metrics(), _score_bounds(tally), _macro_f1_ceiling(tally))


def mean_of(name: str, tallies: Sequence[Tally]) -> Scores:
    """The unweighted mean of each score over groups, each resampled on its own."""
    group_metrics = [tally.metrics() for tally in tallies]
    bounds = [_score_bounds(tally) for tally in tallies]
    means = {}
    mean_bounds = {}
    for key in METRICS:
        by_group = np.array([metrics[key] for metrics in group_metrics])
        means[key] = ratio(np.nansum(by_group, axis=0), np.isfinite(by_group).sum(0))
        low, high = np.array([group_bounds[key] for group_bounds in bounds]).T
        mean_bounds[key] = _bounds_of_mean(by_group[:, 0], low, high)
    ceiling = float(np.mean([_macro_f1_ceiling(tally) for tally in tallies]))
    return _summary(name, sum(tally.rows for tally in tallies), means, mean_bounds, ceiling)


def difference(a: str, b: str, first: Tally, second: Tally, name: str = "all") -> Difference:
    """The paired difference. The tallies must come from one call of `tally`, so that they share resamples."""
    metrics_a = first.metrics()
    metrics_b = second.metrics()
    gaps = {key: metrics_a[key] - metrics_b[key] for key in METRICS[:3]}
    bounds = {}
    for key, values in gaps.items():
        if np.isfinite(values[0]):
            one_row = 1 / (first.effective_asked if key == "defensible_accuracy" else first.rows)
            reach = float(score_reach(np.nanvar(values[1:]), one_row))
            bounds[key] = max(values[0] - reach, -1), min(values[0] + reach, 1)
    scores = _summary(name, first.rows, gaps, bounds)
    if scores.defensible_accuracy is None:
        return Difference(a, b, scores, None)
    strict = _sign(scores.intervals["accuracy"])
    lenient = _sign(scores.intervals["defensible_accuracy"])
    if strict:
        change = "holds" if lenient == strict else "flips" if lenient else "vanishes"
    else:
        change = "appears" if lenient else "none"
    return Difference(a, b, scores, change)


def f1_bounds(tally: Tally) -> tuple[np.ndarray, np.ndarray]:
    """By class. F1 is 2J / (1 + J), and J is a plain share: the hits among rows recorded or predicted as it."""
    involved = (tally.recorded + tally.predicted - tally.hits)[0]
    low, high = wilson(ratio(tally.hits[0], involved), involved)
    return 2 * low / (1 + low), 2 * high / (1 + high)


def _macro_f1_ceiling(tally: Tally) -> float:
    """A class that a model never names has an F1 of 0, so macro-F1 cannot pass the share of classes that it does name.

    The chance that a further row gets a class not yet named is that of the classes named just once (Good and Turing).
    While there are any, the rows have not shown all that the model can name.
    """
    predicted = tally.predicted[0]
    if (predicted == 1).any() or not predicted.any():
        return 1.0
    return float((predicted > 0).sum() / np.isfinite(tally.f1()[0]).sum())


def _score_bounds(tally: Tally) -> dict[str, Bounds]:
    """Each metric's score interval, which is the least that its bootstrap interval is widened to."""
    metrics = tally.metrics()
    accuracy, defensible, rescued = (metrics[key][0] for key in METRICS[1:])
    strict = wilson(accuracy, tally.rows)
    among_errors = wilson(rescued, tally.effective_wrong)
    lenient: tuple[Any, Any] = wilson(defensible, tally.effective_asked)
    if tally.drawn and accuracy < 1:
        # Indefensible = wrong * not rescued, and only the second factor comes from the sample.
        unrescued = [
            1 - bound if np.isfinite(rescued) else end for bound, end in zip(among_errors, (1, 0), strict=True)
        ]
        from_sample = [1 - (1 - accuracy) * share - defensible for share in unrescued]
        from_rows = [bound - defensible for bound in wilson(defensible, tally.rows)]
        down, up = np.hypot(from_sample, from_rows)
        lenient = np.maximum(defensible - down, 0), np.minimum(defensible + up, 1)
    macro = _bounds_of_mean(tally.f1()[0], *f1_bounds(tally))
    by_metric: list[tuple[Any, Any]] = [macro, strict, lenient, among_errors]
    return {key: (float(low), float(high)) for key, (low, high) in zip(METRICS, by_metric, strict=True)}


def _bounds_of_mean(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> Bounds:
    """Bounds on a mean of estimates from their own: the method of variance estimates recovery (MOVER).

    On each side, the distance from the mean is √Σ (bound - value)² / n.
    """
    defined = np.isfinite(values)
    if not defined.any():
        return np.nan, np.nan
    down, up = (np.linalg.norm((bound - values)[defined]) / defined.sum() for bound in (low, high))
    return float(values[defined].mean() - down), float(values[defined].mean() + up)


def _summary(
    name: str, rows: int, metrics: dict[str, np.ndarray], at_least: dict[str, Bounds], macro_f1_ceiling: float = 1.0
) -> Scores:
    values = dict.fromkeys(METRICS)
    intervals = {}
    for key, resampled in metrics.items():
        if np.isfinite(resampled[0]):
            low, high = np.nanquantile(resampled[1:], [0.025, 0.975])
            values[key] = float(resampled[0])
            ceiling = macro_f1_ceiling if key == "macro_f1" else 1.0
            intervals[key] = float(min(low, at_least[key][0])), float(min(max(high, at_least[key][1]), ceiling))
    return Scores(name, rows, intervals=intervals, **values)


def _sign(bounds: Bounds) -> int:
    """1 or -1 if the interval lies on one side of zero, and otherwise 0."""
    return int(bounds[0] > 0) - int(bounds[1] < 0)
