"""Strict and defensible scores of predictions, with bootstrap intervals.

Rows that look the same to every score are counted once and resampled as a multinomial, which is the row
bootstrap at a cost that does not grow with the corpus.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from casekit.analysis.intervals import ratio, wilson
from casekit.analysis.sets import one_hot

RESAMPLES = 1000
METRICS = ("macro_f1", "accuracy", "defensible_accuracy", "rescued")


@dataclass(frozen=True)
class Predictions:
    """`predicted` is a class, a number past the last class for an off-list answer, or -1 for none.

    `weight` counts a row in the defensible scores: 0 if it was never asked, 1 / probability if it was drawn.
    """

    labels: np.ndarray
    predicted: np.ndarray
    defensible: np.ndarray
    weight: np.ndarray
    drawn: bool


@dataclass(frozen=True)
class Tally:
    """Sums behind the scores. The first row is the data itself, the others its resamples."""

    hits: np.ndarray
    recorded: np.ndarray
    predicted: np.ndarray
    weights: np.ndarray  # of the asked rows, the wrong ones among them, and the rescued ones among those
    counts: np.ndarray  # the numbers of asked and of wrong rows, in the data itself
    drawn: bool

    def plus(self, other: "Tally", times: int = 1) -> "Tally":
        names = ("hits", "recorded", "predicted", "weights", "counts")
        hits, recorded, predicted, weights, counts = (getattr(self, n) + times * getattr(other, n) for n in names)
        return Tally(hits, recorded, predicted, weights.round(6), counts, self.drawn)

    @property
    def rows(self) -> int:
        return int(self.recorded[0].sum())

    def f1(self) -> np.ndarray:
        """By class; NaN for a class that is neither recorded nor predicted."""
        return ratio(2 * self.hits, self.recorded + self.predicted)

    def metrics(self) -> dict[str, np.ndarray]:
        f1 = self.f1()
        accuracy = ratio(self.hits.sum(1), self.recorded.sum(1))
        asked, wrong, rescued = self.weights.T
        defensible = 1 - ratio(wrong - rescued, asked)
        if self.drawn:  # accuracy is known on every row, so only the rescued share is estimated
            defensible = np.where(wrong > 0, accuracy + (1 - accuracy) * ratio(rescued, wrong), defensible)
        macro = ratio(np.nansum(f1, axis=1), np.isfinite(f1).sum(1))
        return dict(zip(METRICS, (macro, accuracy, defensible, ratio(rescued, wrong)), strict=True))

    def scores(self, name: str) -> "Scores":
        return summarise(name, self.rows, self.metrics(), [self.rows, self.rows, *self.counts])


def tally(models: Sequence[Predictions], rows: np.ndarray, width: int, seed: int) -> list[Tally]:
    """Each model's sums over `rows` (positions), from the same resamples, so that differences are paired."""
    kind = pd.factorize(models[0].labels[rows])[0]
    for model in models:
        for column in (model.predicted, model.defensible, model.weight):
            codes, values = pd.factorize(column[rows])
            kind = pd.factorize(kind * len(values) + codes)[0]
    counts = np.bincount(kind)
    example = np.empty(len(counts), dtype=np.int64)
    example[kind] = rows
    # Sorted by content, so that the order of rows in the file changes nothing.
    keys = [part[example] for m in models for part in (m.labels, m.predicted, m.defensible, m.weight)]
    order = np.lexsort(keys)
    counts, example = counts[order], example[order]

    rng = np.random.default_rng(seed)
    sums: list[list[tuple[np.ndarray, ...]]] = [[] for _ in models]
    for size in [0, *[RESAMPLES // 10] * 10]:
        times = (rng.multinomial(len(rows), counts / len(rows), size) if size else counts[None]).astype(float)
        for model, found in zip(models, sums, strict=True):
            y, p, w = model.labels[example], model.predicted[example], model.weight[example]
            weights = np.column_stack([w, w * (y != p), w * (y != p) * model.defensible[example]])
            truth = one_hot(y, width)
            hits = times @ truth.multiply((y == p)[:, None])
            found.append((hits, times @ truth, times @ one_hot(p, width), times @ weights))
    tallies = []
    for model, found in zip(models, sums, strict=True):
        hits, recorded, predicted, weights = map(np.vstack, zip(*found, strict=True))
        asked, wrong = model.weight[example] > 0, model.labels[example] != model.predicted[example]
        behind = np.array([counts @ asked, counts @ (asked & wrong)])
        tallies.append(Tally(hits, recorded, predicted, weights, behind, model.drawn))
    return tallies


@dataclass(frozen=True)
class Scores:
    """Values, and under `intervals` their 95% percentile bounds. A score with no rows behind it is None."""

    name: str
    rows: int
    macro_f1: float | None
    accuracy: float | None
    defensible_accuracy: float | None
    rescued: float | None
    intervals: dict[str, tuple[float, float]]


def bounds(values: np.ndarray, rows: float = 0) -> tuple[float, float]:
    """Percentile bounds. A share of 0 or 1 is the same in every resample, so it gets Wilson's on its `rows`."""
    if rows and values[0] in (0, 1):
        low, high = wilson(values[0], np.asarray(rows))
    else:
        low, high = np.nanquantile(values[1:], [0.025, 0.975])
    return float(low), float(high)


def summarise(name: str, rows: int, metrics: dict[str, np.ndarray], behind: Sequence[float] = (0, 0, 0, 0)) -> Scores:
    """`behind` has the number of rows that each of METRICS is a share of, unless they are differences."""
    known = {key: values for key, values in metrics.items() if np.isfinite(values[0])}
    f1, accuracy, defensible, rescued = (float(known[key][0]) if key in known else None for key in METRICS)
    intervals = {key: bounds(known[key], count) for key, count in zip(METRICS, behind, strict=True) if key in known}
    return Scores(name, rows, f1, accuracy, defensible, rescued, intervals)


def mean_of(name: str, tallies: Sequence[Tally]) -> Scores:
    """The unweighted mean of each score over groups, each resampled on its own."""
    each = [tally.metrics() for tally in tallies]
    stacks = {key: np.array([metrics[key] for metrics in each]) for key in METRICS}
    means = {key: ratio(np.nansum(stack, axis=0), np.isfinite(stack).sum(0)) for key, stack in stacks.items()}
    rows = sum(tally.rows for tally in tallies)
    return summarise(name, rows, means, [rows, rows, *np.sum([tally.counts for tally in tallies], axis=0)])


@dataclass(frozen=True)
class Difference:
    """`a` minus `b` on the rows that both predicted. `change` is what the defensible metric does to it."""

    a: str
    b: str
    scores: Scores
    change: str | None


def difference(a: str, b: str, first: Tally, second: Tally, name: str = "all") -> Difference:
    one, other = first.metrics(), second.metrics()
    scores = summarise(name, first.rows, {key: one[key] - other[key] for key in METRICS[:3]})
    if scores.defensible_accuracy is None:
        return Difference(a, b, scores, None)
    strict, lenient = (int(low > 0) - int(high < 0) for low, high in map(scores.intervals.__getitem__, METRICS[1:3]))
    if strict:
        change = "holds" if lenient == strict else "flips" if lenient else "vanishes"
    else:
        change = "appears" if lenient else "none"
    return Difference(a, b, scores, change)
