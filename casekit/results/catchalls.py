"""The excluded catch-all rows: a class for those that have one, and candidate new classes among the rest."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from casekit.analysis.answers import Answers
from casekit.analysis.doubt import PRACTICE_IN_ODDS, graded
from casekit.analysis.new_classes import apartness, class_tightness, closeness, groups
from casekit.analysis.phrases import phrase_counts, typical_phrases
from casekit.corpus.corpus import Corpus
from casekit.corpus.masking import mask
from casekit.results.practice import Practice, unit_vectors


@dataclass(frozen=True)
class CatchAllParameters:
    """`benchmarks.product.taxonomy` chose these, on Gainesville's `Other` and on classes hidden in a catch-all."""

    # A class is suggested from these log-odds of the screen and practice together, and this share of their belief.
    least_log_odds: float = 2.3
    least_belief: float = 0.25
    least_practice_alone: float = 0.5  # without the local judge, practice must give it a majority
    # Both always have a best class, even for a thank-you note. So the class must also hold a text as close as this
    # share of filed texts, the loneliest, have in theirs.
    loneliest_share: float = 0.05
    at_home: float = 0.7  # with this share of similar texts under one class, a text needs no new one
    # The apartness from which a text, and a group on average, has no home.
    text_apartness: float = 0.35
    group_apartness: float = 0.3
    least_texts: int = 6  # in a new class


CATCH_ALLS = CatchAllParameters()
_MOST_COMPARED = 4000  # catch-alls, and twice as many filed rows: clustering is quadratic
_DIMENSIONS = 1024


class _Filed(NamedTuple):
    """Audited rows to compare with. Their vectors have length 1 once `centre` is taken off."""

    rows: np.ndarray
    codes: np.ndarray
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
    """Rows go by their number in `corpus.texts`. `screen` is the local judge's reading, if it has read them all."""

    corpus: Corpus
    practice: Practice
    screen: Answers | None

    @cached_property
    def suggested(self) -> np.ndarray:
        """A class for each text, or -1. Audited rows get none, nor do the rows of a candidate class."""
        suggested = np.full(len(self.corpus.texts), -1)
        if self.corpus.excluded.any():
            suggested[self._best.index] = np.where(self._best["sure"], self._best["class"], -1)
        for candidate in self.candidates:
            suggested[candidate.rows] = -1
        return suggested

    @cached_property
    def surest_first(self) -> np.ndarray:
        """The rows that have a suggestion, one for all copies of a text."""
        rows = np.flatnonzero(self.suggested >= 0)
        if not len(rows):
            return rows
        rows = rows[np.argsort(-self._best["log_odds"][rows].to_numpy(), kind="stable")]
        return rows[~pd.Index(self.corpus.source_keys[rows]).duplicated()]

    @cached_property
    def candidates(self) -> list[Candidate]:
        """The one with the most texts that stand apart comes first."""
        corpus, catch_alls = self.corpus, self.corpus.catch_alls
        if not len(catch_alls):
            return []
        keys = corpus.text_keys[catch_alls]
        distinct = catch_alls[np.unique(keys, return_index=True)[1]]
        compared = distinct[:_MOST_COMPARED]  # in key order, which is random
        homeless = self._homeless_groups(compared)
        if not homeless:
            return []
        elsewhere, candidates = phrase_counts(mask(corpus.texts["text"].iloc[self._filed.rows[:2000]])), []
        for rows in homeless:
            if phrases := typical_phrases(phrase_counts(mask(corpus.texts["text"].iloc[rows[:300]])), elsewhere, 4):
                copies = np.setdiff1d(catch_alls[np.isin(keys, corpus.text_keys[rows])], rows)
                members = np.concatenate([rows, copies])
                candidates.append(Candidate(members, round(len(members) * len(distinct) / len(compared)), phrases))
        return candidates

    def _homeless_groups(self, rows: np.ndarray) -> list[np.ndarray]:
        filed, vectors, best = self._filed, self._vectors(rows), self._best.loc[rows]
        apart = apartness(vectors, filed.vectors) * (best["practice"] < CATCH_ALLS.at_home).to_numpy()
        left = np.flatnonzero((apart >= CATCH_ALLS.text_apartness) | ~best["sure"].to_numpy())
        clusters = [left[members] for members in groups(vectors[left], class_tightness(filed.vectors, filed.codes))]
        homeless = [
            cluster
            for cluster in clusters
            if len(cluster) >= CATCH_ALLS.least_texts and apart[cluster].mean() >= CATCH_ALLS.group_apartness
        ]
        return [rows[cluster] for cluster in sorted(homeless, key=lambda cluster: -apart[cluster].sum())]

    @cached_property
    def _best(self) -> pd.DataFrame:
        """By row: its best class, how sure that is, and the share of similar texts that practice files there."""
        rubric, filed, blocks = self.corpus.rubric, self._filed, []
        barred = [code for code in map(rubric.find, self.corpus.config.exclude) if code >= 0]
        # The nearest to a filed text is itself, hence the second nearest.
        usual_closeness = closeness(filed.vectors, filed.codes, filed.vectors, filed.codes, rank=2)
        least_closeness = np.quantile(np.nan_to_num(usual_closeness, nan=1), CATCH_ALLS.loneliest_share)
        for rows, scores in self.practice.scores(self.corpus.catch_alls):
            log_odds = PRACTICE_IN_ODDS * scores + (graded(self.screen, rows) if self.screen else 0)
            log_odds[:, barred] = -np.inf
            classes = log_odds.argmax(axis=1)
            best = np.arange(len(rows)), classes
            if self.screen:
                belief = softmax(log_odds, axis=1)[best]
                sure = (log_odds[best] >= CATCH_ALLS.least_log_odds) & (belief >= CATCH_ALLS.least_belief)
            else:
                sure = scores[best] >= CATCH_ALLS.least_practice_alone
            sure &= closeness(self._vectors(rows), classes, filed.vectors, filed.codes) >= least_closeness
            columns = {"class": classes, "log_odds": log_odds[best], "sure": sure, "practice": scores[best]}
            blocks.append(pd.DataFrame(columns, index=rows))
        return pd.concat(blocks)

    @cached_property
    def _filed(self) -> _Filed:
        rows, labels = self.practice.training_rows[: 2 * _MOST_COMPARED], self.corpus.labels
        features = self.practice.features(rows, _DIMENSIONS)
        centre = features.mean(axis=0)
        return _Filed(rows, labels.code[labels.first[rows]], unit_vectors(features - centre), centre)

    def _vectors(self, rows: np.ndarray) -> np.ndarray:
        return unit_vectors(self.practice.features(rows, _DIMENSIONS) - self._filed.centre)
