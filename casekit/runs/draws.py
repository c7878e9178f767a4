"""Samples and splits that are stored when they are drawn, and found again by row key."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from casekit.analysis.estimate import Sample, draw_probabilities
from casekit.corpus.config import Split
from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import uniform
from casekit.judges.answers import Answers
from casekit.runs.store import Store


@dataclass(frozen=True)
class Draw:
    """A Poisson sample. A row's random number never changes, so raising probabilities only adds rows.

    `probability` is 0 for a row that was not there to be drawn.
    """

    purpose: str
    seed: int
    keys: np.ndarray
    probability: np.ndarray
    guess: np.ndarray

    @classmethod
    def load(cls, purpose: str, corpus: Corpus, store: Store) -> "Draw | None":
        stored = store.get(f"draw/{purpose}")
        if stored is None:
            return None
        at = pd.Index(stored["keys"]).get_indexer(corpus.row_keys)
        probability, guess = (np.where(at >= 0, stored[name][at], 0) for name in ("probability", "guess"))
        return cls(purpose, int(stored["seed"]), corpus.row_keys, probability, guess)

    @classmethod
    def grow(cls, purpose: str, corpus: Corpus, store: Store, size: int, guess: np.ndarray, seed: int | None) -> "Draw":
        """About `size` of the rows whose `guess` is not NaN, and all of an earlier draw with the same seed."""
        earlier = cls.load(purpose, corpus, store)
        seed = (earlier.seed if earlier else 0) if seed is None else seed
        eligible = np.isfinite(guess)
        probability = np.zeros(len(corpus))
        probability[eligible] = draw_probabilities(guess[eligible], size)
        if earlier and earlier.seed == seed:
            probability = np.maximum(probability, earlier.probability)
        return cls(purpose, seed, corpus.row_keys, probability, np.nan_to_num(guess))

    def save(self, store: Store) -> None:
        arrays = {"keys": self.keys, "probability": self.probability, "guess": self.guess, "seed": self.seed}
        store.put(f"draw/{self.purpose}", arrays)

    @property
    def drawn(self) -> np.ndarray:
        return uniform(self.keys, self.purpose, self.seed) < self.probability

    @property
    def weight(self) -> np.ndarray:
        return self.drawn / np.where(self.probability > 0, self.probability, 1)

    def sample(self, answered: np.ndarray) -> Sample:
        """The drawn rows that got an answer. They are asked in random order, so these are a thinner draw.

        Rows that were certain to be drawn are thinned apart: they may have been answered beforehand.
        """
        drawn, certain = self.drawn, (self.probability == 1).astype(int)
        seen = drawn & answered
        got, wanted = (np.bincount(certain, rows, 2).clip(1) for rows in (seen, drawn))
        thinned = self.probability * (got / wanted)[certain]
        return Sample(seen, np.where(thinned > 0, thinned, 1), self.guess)


def screen_doubt(screen: Answers | None, labels: np.ndarray) -> np.ndarray:
    """The screen's guess that each label is unsupported; the same for all rows unless it has read them all."""
    if screen is None or screen.support is None or not screen.asked.all():
        return np.full(len(labels), 0.5)
    return 1 - screen.support[np.arange(len(labels)), labels].astype(float)


def frozen_split(corpus: Corpus, store: Store, split: Split) -> np.ndarray:
    """Which rows are test rows: about `test_rows` a group, at most a quarter of it, stratified by class.

    Once a group has test rows they stay as they are, and rows added to it later are for training.
    """
    name = f"split/{split.test_rows}/{split.seed}"
    stored = (store.get(name) or {"keys": np.zeros(0, dtype=np.int64)})["keys"]
    test = np.isin(corpus.row_keys, stored)
    group = corpus.levels("group")[0]
    rows = np.bincount(group)
    quota = np.where(np.bincount(group, test) > 0, 0, np.minimum(split.test_rows, rows // 4))
    # Evenly spaced picks from each group's rows, in order of class and then at random.
    order = np.lexsort((uniform(corpus.row_keys, "split", split.seed), corpus.labels, group))
    own = group[order]
    rank = np.arange(len(order)) - (np.cumsum(rows) - rows)[own]
    picked = order[(rank * quota[own] + rows[own] // 2) % rows[own] + quota[own] >= rows[own]]
    if len(picked):
        test[picked] = True
        store.put(name, {"keys": np.union1d(stored, corpus.row_keys[picked])})
    return test
