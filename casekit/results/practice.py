"""The practice model over a corpus: for all groups together, or within each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from casekit.analysis.char_ngrams import CharNgramTfidf
from casekit.analysis.practice import Scored, practice_scores
from casekit.analysis.sets import sizes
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


def unit(embeddings: np.ndarray) -> np.ndarray:
    meant = embeddings.astype(np.float32)
    return meant / np.maximum(np.linalg.norm(meant, axis=1, keepdims=True), 1e-9)


@dataclass(frozen=True)
class Practice:
    """`embeddings` are the local judge's embeddings. Without them, practice goes by spelling alone."""

    corpus: Corpus
    embeddings: np.ndarray | None

    @cached_property
    def shuffled(self) -> np.ndarray:
        return np.argsort(uniform(self.corpus.row_keys, "practice", 0))

    @cached_property
    def spelling(self) -> CharNgramTfidf:
        return CharNgramTfidf.fit(self.corpus.rows["text"].iloc[self.shuffled[:_IDF_TEXTS]])

    def features(self, rows: np.ndarray, dimensions: int = _SPELLING_DIMENSIONS) -> np.ndarray:
        embeddings = None if self.embeddings is None else self.embeddings[rows]
        return self.features_of(self.corpus.rows["text"].iloc[rows], embeddings, dimensions)

    def features_of(self, texts: pd.Series, embeddings: np.ndarray | None, dimensions: int) -> np.ndarray:
        spelt = self.spelling.vectors(texts, dimensions)
        return spelt if embeddings is None else np.hstack([spelt, unit(embeddings)])

    @property
    def pool(self) -> np.ndarray:
        """The rows that the model is fitted to."""
        return self.shuffled[self.corpus.first[self.shuffled]][:_MOST_FITTED]

    def scores_of_pool(self) -> Iterator[Scored]:
        return practice_scores(self.features, self.corpus.recorded, self.pool, self.pool, _PENALTY)

    def scores_of_others(self, texts: pd.Series, embeddings: np.ndarray | None) -> Iterator[Scored]:
        """For texts from outside the corpus, by their positions. They need `embeddings` if its own rows have them."""
        after = len(self.corpus)

        def features(rows: np.ndarray) -> np.ndarray:
            if rows[0] < after:
                return self.features(rows)
            meant = None if embeddings is None else embeddings[rows - after]
            return self.features_of(texts.iloc[rows - after], meant, _SPELLING_DIMENSIONS)

        scored = practice_scores(features, self.corpus.recorded, self.pool, after + np.arange(len(texts)), _PENALTY)
        return (Scored(rows - after, scores) for rows, scores in scored)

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
        """For every line. A row's other labels are left out with it."""
        corpus, rows = self.corpus, self.shuffled[self.corpus.first[self.shuffled]]
        scored = practice_scores(self.features, corpus.recorded, rows[:_MOST_FITTED], rows, _PENALTY)
        return map(self._by_line, scored)

    def _by_line(self, block: Scored) -> Scored:
        if not self.corpus.several_labels:
            return block
        of_row = np.repeat(np.arange(len(block.rows)), sizes(self.corpus.recorded)[block.rows])
        nth = np.arange(len(of_row)) - np.searchsorted(of_row, of_row)
        return Scored(block.rows[of_row] + nth, block.scores[of_row])

    def is_policy(self, lines: np.ndarray) -> np.ndarray:
        """For each of `lines`, whether its own group files similar texts under its label too."""
        corpus, policy = self.corpus, np.zeros(len(self.corpus), dtype=bool)
        if not len(lines):
            return policy[lines]
        labels, group = corpus.labels, corpus.levels("group")[0]
        rows, order = (
            np.unique(np.flatnonzero(corpus.first)[corpus.unit[lines]]),
            self.shuffled[corpus.first[self.shuffled]],
        )
        asking, members = pd.Series(rows).groupby(group[rows]).indices, pd.Series(order).groupby(group[order]).indices
        most = max(_MOST_FITTED // len(asking), _LEAST_IN_GROUP)
        for own, positions in asking.items():
            pool = order[members[own][:most]]
            if len(pool) < 3:  # a habit takes two other rows
                continue
            counts = corpus.recorded[pool].sum(axis=0)
            usual = counts / len(pool)
            needed = np.where(counts >= 3, np.minimum(usual + _LIFT * (1 - usual), 2 / 3), np.inf)
            features = partial(self.features, dimensions=_CAUSE_DIMENSIONS)
            for block, scores in map(
                self._by_line, practice_scores(features, corpus.recorded, pool, rows[positions], _PENALTY)
            ):
                policy[block] = scores[np.arange(len(block)), labels[block]] >= needed[labels[block]]
        return policy[lines]
