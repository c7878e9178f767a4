"""The sums behind every score, on the data and on its bootstrap resamples.

Rows that look the same to every score are counted once and resampled as a multinomial, which is the row
bootstrap at a cost that does not grow with the corpus.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd

from casekit.stats.intervals import ratio
from casekit.stats.sets import one_hot

RESAMPLES = 1000
METRICS = ("macro_f1", "accuracy", "defensible_accuracy", "rescued")
_MANY_CLASSES = 2000
_FEWER_RESAMPLES = 200  # each resample holds a count for every class
_AT_ONCE = 100  # resamples held in memory together


@dataclass(frozen=True)
class Predictions:
    """`predicted` is a class, a number past the last class for an off-list answer, or -1 for none.

    `weight` counts a row in the defensible scores: 0 if it was never asked, 1 / probability if it was drawn.
    `heaviest` is the most that any row could have had.
    """

    labels: np.ndarray
    predicted: np.ndarray
    defensible: np.ndarray
    weight: np.ndarray
    drawn: bool
    heaviest: float = 1.0

    @property
    def columns(self) -> list[np.ndarray]:
        return [self.labels, self.predicted, self.defensible, self.weight]


@dataclass(frozen=True)
class Tally:
    """In each array, the first row is the data itself and the others are its resamples.

    `hits`, `recorded` and `predicted` count rows by class. The rest are sums of weights: over
    the rows that judges were `asked` about, those of them that the model got `wrong`, and those of these
    that are `rescued` by being defensible.
    """

    drawn: bool
    heaviest: float
    hits: np.ndarray
    recorded: np.ndarray
    predicted: np.ndarray
    asked: np.ndarray
    wrong: np.ndarray
    rescued: np.ndarray

    def plus(self, other: "Tally", times: int = 1) -> "Tally":
        # Rounded, so that taking away all that was added leaves exactly nothing.
        sums = {f.name: (getattr(self, f.name) + times * getattr(other, f.name)).round(6) for f in fields(self)[2:]}
        return replace(self, **sums)

    @property
    def rows(self) -> int:
        return int(self.recorded[0].sum())

    @property
    def effective_asked(self) -> float:
        """The effective number of rows, as `weighted_shares` defines it."""
        return float(self.asked[0] / self.heaviest)

    @property
    def effective_wrong(self) -> float:
        return float(self.wrong[0] / self.heaviest)

    def f1(self) -> np.ndarray:
        """By class, 2 hits / (recorded + predicted); NaN for a class that is neither recorded nor predicted."""
        return ratio(2 * self.hits, self.recorded + self.predicted)

    def metrics(self) -> dict[str, np.ndarray]:
        f1 = self.f1()
        macro_f1 = ratio(np.nansum(f1, axis=1), np.isfinite(f1).sum(1))
        accuracy = ratio(self.hits.sum(1), self.recorded.sum(1))
        rescued = ratio(self.rescued, self.wrong)
        defensible = 1 - ratio(self.wrong - self.rescued, self.asked)
        if self.drawn:  # accuracy is known on every row, so only the rescued share is estimated
            defensible = np.where(self.wrong > 0, accuracy + (1 - accuracy) * rescued, defensible)
        return dict(zip(METRICS, (macro_f1, accuracy, defensible, rescued), strict=True))


def tally(models: Sequence[Predictions], rows: np.ndarray, width: int, seed: int) -> list[Tally]:
    """Each model's sums over `rows` (positions), from the same resamples, so that differences are paired."""
    examples, counts = _kinds_of_row([column for model in models for column in model.columns], rows)
    rng = np.random.default_rng(seed)
    blocks_by_model = [[_sums(model, examples, counts[None], width)] for model in models]
    resamples = RESAMPLES if width <= _MANY_CLASSES else _FEWER_RESAMPLES
    for _ in range(resamples // _AT_ONCE):
        resampled = rng.multinomial(len(rows), counts / len(rows), _AT_ONCE)
        for model, blocks in zip(models, blocks_by_model, strict=True):
            blocks.append(_sums(model, examples, resampled, width))
    return [_joined(model, blocks) for model, blocks in zip(models, blocks_by_model, strict=True)]


def _joined(model: Predictions, blocks: Sequence[dict[str, np.ndarray]]) -> Tally:
    sums = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    return Tally(model.drawn, model.heaviest, **sums)


def _kinds_of_row(columns: Sequence[np.ndarray], rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One example of each distinct row, and how many rows are like it."""
    kind = np.zeros(len(rows), dtype=np.int64)
    for column in columns:
        codes, values = pd.factorize(column[rows])
        kind = pd.factorize(kind * len(values) + codes)[0]
    counts = np.bincount(kind)
    examples = np.empty(len(counts), dtype=np.int64)
    examples[kind] = rows
    # Sorted by content, so that the order of rows in the file changes nothing.
    order = np.lexsort([column[examples] for column in columns])
    return examples[order], counts[order]


def _sums(model: Predictions, examples: np.ndarray, counts: np.ndarray, width: int) -> dict[str, np.ndarray]:
    """A Tally's sums. `counts` has a row for each resample, and a column for each example."""
    labels, predicted, defensible, weight = (column[examples] for column in model.columns)
    counts = counts.astype(float)
    right = labels == predicted
    truth = one_hot(labels, width)
    return {
        "hits": counts @ truth.multiply(right[:, None]),
        "recorded": counts @ truth,
        "predicted": counts @ one_hot(predicted, width),
        "asked": counts @ weight,
        "wrong": counts @ (weight * ~right),
        "rescued": counts @ (weight * ~right * defensible),
    }
