"""The excluded catch-all rows: a class for those that have one, and candidate new classes among the rest."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from casekit.analysis.answers import Answers
from casekit.analysis.label_features import PRACTICE_IN_ODDS, graded
from casekit.analysis.new_classes import apartness, class_tightness, closeness, groups
from casekit.analysis.phrases import phrase_counts, typical_phrases
from casekit.corpus.corpus import Corpus
from casekit.corpus.masking import mask
from casekit.results.practice import Practice, unit

# A class is suggested from these log-odds of both witnesses, and this share of their belief. Without the local
# judge, practice must give it a majority.
_CONVINCING, _CLEAR, _PRACTICE_ALONE = 2.3, 0.25, 0.5
_LONELIEST = 0.05
_AT_HOME = 0.7  # with this share of similar texts under one class, a text needs no new one
_MOST_COMPARED = 4000  # catch-alls, and twice as many filed rows: clustering is quadratic
_DIMENSIONS = 1024
_LEAST_TEXTS = 6
_APART, _GROUP_APART = 0.35, 0.3  # the apartness from which a text, and a group on average, has no home


class _Filed(NamedTuple):
    """Audited rows to compare with. Their vectors have length 1 once `centre` is taken off."""

    rows: np.ndarray
    labels: np.ndarray
    vectors: np.ndarray
    centre: np.ndarray


@dataclass(frozen=True)
class Candidate:
    """Catch-all `rows` that belong together, the most typical first. `count` allows for rows that were not compared."""

    rows: np.ndarray
    count: int
    phrases: list[str]


@dataclass(frozen=True)
class CatchAlls:
    """`corpus` holds the catch-all rows, and `screen` the local judge's reading of them, if it has one."""

    corpus: Corpus
    practice: Practice
    screen: Answers | None

    @property
    def _embeddings(self) -> np.ndarray | None:
        return self.screen.embeddings if self.screen and self.practice.embeddings is not None else None

    @cached_property
    def _practice(self) -> Practice:
        return self.practice if self._embeddings is not None else Practice(self.practice.corpus, None)

    @cached_property
    def _filed(self) -> _Filed:
        rows = self._practice.pool[: 2 * _MOST_COMPARED]
        features = self._practice.features(rows, _DIMENSIONS)
        centre = features.mean(axis=0)
        return _Filed(rows, self.practice.corpus.labels[rows], unit(features - centre), centre)

    def _vectors(self, rows: np.ndarray) -> np.ndarray:
        embeddings = None if self._embeddings is None else self._embeddings[rows]
        features = self._practice.features_of(self.corpus.rows["text"].iloc[rows], embeddings, _DIMENSIONS)
        return unit(features - self._filed.centre)

    @cached_property
    def _best(self) -> pd.DataFrame:
        """Each row's best class, how sure that is, and the share of similar texts that are filed under it."""
        parts, rubric = [], self.corpus.rubric
        barred = [k for k in map(rubric.find, self.corpus.config.exclude) if k >= 0]
        # Both witnesses always have a best class, even for a thank-you note. So it must also hold a text as close
        # as the loneliest twentieth of filed texts have there; the nearest to those is the text itself.
        filed = self._filed
        usual_closeness = closeness(filed.vectors, filed.labels, filed.vectors, filed.labels, rank=2)
        least = np.quantile(np.nan_to_num(usual_closeness, nan=1), _LONELIEST)
        for rows, scores in self._practice.scores_of_others(self.corpus.rows["text"], self._embeddings):
            odds = PRACTICE_IN_ODDS * scores + (graded(self.screen, rows) if self.screen else 0)
            odds[:, barred] = -np.inf
            best = np.arange(len(rows)), odds.argmax(axis=1)
            belief, usual = softmax(odds, axis=1)[best], scores[best]
            sure = (odds[best] >= _CONVINCING) & (belief >= _CLEAR) if self.screen else usual >= _PRACTICE_ALONE
            sure &= closeness(self._vectors(rows), best[1], filed.vectors, filed.labels) >= least
            parts.append(pd.DataFrame({"class": best[1], "odds": odds[best], "sure": sure, "usual": usual}))
        return pd.concat(parts, ignore_index=True)

    @cached_property
    def suggested(self) -> np.ndarray:
        """A class for each row, or -1. A row of a candidate class gets none."""
        suggested = np.where(self._best["sure"], self._best["class"], -1)
        for candidate in self.candidates:
            suggested[candidate.rows] = -1
        return suggested

    @cached_property
    def surest_first(self) -> np.ndarray:
        """The rows that have a suggestion, one for all copies of a text."""
        rows = np.flatnonzero(self.suggested >= 0)
        rows = rows[np.argsort(-self._best["odds"].to_numpy()[rows], kind="stable")]
        return rows[~pd.Index(self.corpus.source_keys[rows]).duplicated()]

    @cached_property
    def candidates(self) -> list[Candidate]:
        """The one with the most texts that stand apart comes first."""
        keys, practice = self.corpus.text_keys, self._practice
        distinct = np.unique(keys, return_index=True)[1]
        rows, filed = distinct[:_MOST_COMPARED], self._filed  # in key order, which is random
        texts, known, vague = self.corpus.rows["text"].iloc[rows], filed.vectors, self._vectors(rows)
        best = self._best.iloc[rows]
        apart = apartness(vague, known) * (best["usual"] < _AT_HOME).to_numpy()
        left = np.flatnonzero((apart >= _APART) | ~best["sure"].to_numpy())
        found = [left[own] for own in groups(vague[left], class_tightness(known, filed.labels))]
        found = [own for own in found if len(own) >= _LEAST_TEXTS and apart[own].mean() >= _GROUP_APART]
        elsewhere = phrase_counts(mask(practice.corpus.rows["text"].iloc[filed.rows[:2000]])) if found else None
        candidates = []
        for own in sorted(found, key=lambda own: -apart[own].sum()):
            if elsewhere and (phrases := typical_phrases(phrase_counts(mask(texts.iloc[own[:300]])), elsewhere, 4)):
                copies = np.setdiff1d(np.flatnonzero(np.isin(keys, keys[rows[own]])), rows[own])
                members = np.concatenate([rows[own], copies])
                candidates.append(Candidate(members, round(len(members) * len(distinct) / len(rows)), phrases))
        return candidates
