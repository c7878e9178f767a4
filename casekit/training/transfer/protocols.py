"""Which rows each model trains on and is tested on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial.distance import jensenshannon
from scipy.stats import wasserstein_distance

from casekit.corpus.corpus import Corpus
from casekit.corpus.dates import read_times
from casekit.corpus.keys import uniform
from casekit.errors import InputError
from casekit.stats.char_ngrams import spaced
from casekit.training.transfer.experiment import MOST_GROUPS


@dataclass(frozen=True)
class Fold:
    """`group` is the group tested or, in the matrix, the one trained on. `duplicates` left `train`."""

    protocol: str
    group: str
    train: np.ndarray
    test: np.ndarray
    duplicates: int


class Folds:
    def __init__(self, corpus: Corpus, train: np.ndarray, test: np.ndarray, cap: int, keep_duplicates: bool) -> None:
        self.corpus = corpus
        self.train = train
        self.test = test
        self._cap = cap
        self._keep_duplicates = keep_duplicates
        self._group, self._names = corpus.facet("group")
        self._wording = pd.factorize(spaced(corpus.rows["text"].str.lower(), r"[^\pL\pN]+"))[0]

    def of(self, protocol: str, seed: int) -> list[Fold]:
        """The protocol's folds that have rows on both sides."""
        order = uniform(self.corpus.label_keys, "cap", seed)
        folds = [self._fold(protocol, name, train, test, order) for name, train, test in self._sides(protocol)]
        return [fold for fold in folds if len(fold.train) and len(fold.test)]

    def _sides(self, protocol: str) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        if protocol == "all":
            yield "all", self.train, self.test
            return
        times = self._times() if protocol == "temporal" else None
        for g in np.sort(np.argsort(-np.bincount(self._group), kind="stable")[:MOST_GROUPS]):
            name = self._names[g]
            members = self._group == g
            if times is not None:
                # Rows at the same instant stay on one side, so that no training row is later than a test row.
                edge = times[members].quantile(0.8, interpolation="lower")
                yield name, members & (times <= edge).to_numpy(), members & (times > edge).to_numpy()
            elif protocol == "cross-group":
                yield name, self.train & ~members, self.test & members
            else:
                yield name, self.train & members, self.test & (members | (protocol == "matrix"))

    def _times(self) -> pd.Series:
        if "time" not in self.corpus.rows:
            raise InputError("The temporal protocol needs a time column: add `time` under `columns`.")
        return read_times(self.corpus.rows["time"], self.corpus.config.format.dates, self.corpus.config.dayfirst)

    def _fold(self, protocol: str, name: str, train: np.ndarray, test: np.ndarray, order: np.ndarray) -> Fold:
        repeats = train & np.isin(self._wording, self._wording[test]) & (not self._keep_duplicates)
        rows = np.flatnonzero(train & ~repeats)
        rows = rows[np.argsort(order[rows])]
        group = pd.Series(self._group[rows])
        tested = np.flatnonzero(test)
        capped = rows[(group.groupby(group).cumcount() < self._cap).to_numpy()]
        return Fold(protocol, name, capped, tested[np.argsort(order[tested])], int(repeats.sum()))


def distances(texts: Sequence[pd.Series], labels: Sequence[np.ndarray], classes: int) -> dict[str, np.ndarray]:
    """Groups by groups: Jensen-Shannon distance of words and of classes, and Wasserstein's of log length."""
    words = [[text.lower().split() for text in group] for group in texts]
    counts = pd.DataFrame([Counter(word for text in group for word in text) for group in words]).fillna(0).to_numpy()
    mixes = [np.bincount(group, minlength=classes) for group in labels]
    lengths = [np.log1p([len(text) for text in group]) for group in words]
    measures = {
        "vocabulary": (jensenshannon, counts),
        "class mix": (jensenshannon, mixes),
        "length": (wasserstein_distance, lengths),
    }
    return {name: np.array([[f(a, b) for b in each] for a in each]) for name, (f, each) in measures.items()}
