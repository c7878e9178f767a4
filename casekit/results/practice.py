"""The practice model over a corpus: for all groups together, or within each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from casekit.analysis.practice import Scored, practice_scores
from casekit.analysis.spelling import Spelling
from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import uniform

# Past this many rows, the model is fitted to a seeded sample: more barely changes it.
_MOST_FITTED = 20_000
_LEAST_IN_GROUP = 400  # however many groups share that sample
_IDF_TEXTS = 5000
_SPELLING_DIMENSIONS = 2048  # 4,096 rank no better
_PENALTY = 2.0
_COMPACT_DIMENSIONS, _MOST_KEPT = 512, 200_000  # at most 700 MB
# Telling policy from a slip is one coarse question about each rejected row, so it takes half the dimensions.
_CAUSE_DIMENSIONS = 1024
# A label is policy if similar texts have it this much of the way from its usual share to always. A majority would
# ask too much: a policy often covers only some of the texts that share its words.
_LIFT = 0.15


@dataclass(frozen=True)
class Practice:
    """`meanings` are the local judge's embeddings. Without them, practice goes by spelling alone."""

    corpus: Corpus
    meanings: np.ndarray | None

    @cached_property
    def shuffled(self) -> np.ndarray:
        return np.argsort(uniform(self.corpus.row_keys, "practice", 0))

    @cached_property
    def spelling(self) -> Spelling:
        return Spelling.fit(self.corpus.rows["text"].iloc[self.shuffled[:_IDF_TEXTS]])

    def features(self, rows: np.ndarray, dimensions: int = _SPELLING_DIMENSIONS) -> np.ndarray:
        spelt = self.spelling.vectors(self.corpus.rows["text"].iloc[rows], dimensions)
        if self.meanings is None:
            return spelt
        meant = self.meanings[rows].astype(np.float32)
        return np.hstack([spelt, meant / np.maximum(np.linalg.norm(meant, axis=1, keepdims=True), 1e-9)])

    def compact(self, rows: np.ndarray) -> np.ndarray:
        """Smaller features, for learning from answers. They are kept, so that each new answer is quick."""
        if len(self.corpus) > _MOST_KEPT:
            return self.features(rows, _COMPACT_DIMENSIONS)
        return self._compact[rows]

    @cached_property
    def _compact(self) -> np.ndarray:
        blocks = np.array_split(np.arange(len(self.corpus)), 1 + len(self.corpus) // 10_000)
        return np.vstack([self.features(rows, _COMPACT_DIMENSIONS) for rows in blocks])

    def scores(self) -> Iterator[Scored]:
        """For every row."""
        corpus, pool = self.corpus, self.shuffled[:_MOST_FITTED]
        return practice_scores(self.features, corpus.labels, len(corpus.rubric.classes), pool, self.shuffled, _PENALTY)

    def is_policy(self, rows: np.ndarray) -> np.ndarray:
        """For each of `rows`, whether its own group files similar texts under its label too."""
        labels, group = self.corpus.labels, self.corpus.levels("group")[0]
        policy = np.zeros(len(labels), dtype=bool)
        if not len(rows):
            return policy[rows]
        asking = pd.Series(rows).groupby(group[rows]).indices
        members = pd.Series(self.shuffled).groupby(group[self.shuffled]).indices
        most = max(_MOST_FITTED // len(asking), _LEAST_IN_GROUP)
        for own, positions in asking.items():
            pool = self.shuffled[members[own][:most]]
            if len(pool) < 3:  # a habit takes two other rows
                continue
            counts = np.bincount(labels[pool], minlength=labels[rows[positions]].max() + 1)
            usual = counts / len(pool)
            needed = np.where(counts >= 3, np.minimum(usual + _LIFT * (1 - usual), 2 / 3), np.inf)
            scored = practice_scores(
                lambda block: self.features(block, _CAUSE_DIMENSIONS),
                labels,
                len(usual),
                pool,
                rows[positions],
                _PENALTY,
            )
            for block, scores in scored:
                policy[block] = scores[np.arange(len(block)), labels[block]] >= needed[labels[block]]
        return policy[rows]
