"""The excluded catch-all rows: a class for those that have one, and candidate new classes among the rest."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
from scipy.sparse import block_diag, csr_array
from scipy.special import softmax

from casekit.analysis.answers import Answers
from casekit.analysis.label_features import PRACTICE_IN_ODDS, graded
from casekit.analysis.new_classes import apartness, closeness, groups
from casekit.analysis.phrases import phrase_counts, typical_phrases
from casekit.analysis.practice import practice_scores
from casekit.corpus.corpus import Corpus
from casekit.corpus.masking import mask
from casekit.quality.practice import Practice, unit_vectors


@dataclass(frozen=True)
class CatchAllParameters:
    """`benchmarks.product.taxonomy` and `benchmarks.product.catch_alls` chose these, on small and large catch-alls."""

    # A class is suggested from these log-odds of the screen and practice together, and this share of their belief.
    least_log_odds: float = 2.3
    least_belief: float = 0.25
    least_practice_alone: float = 0.5  # without the local judge, practice must give it a majority
    # Both always have a best class, even for a thank-you note. So the class must also hold a text as close as this
    # share of filed texts, the loneliest, have in theirs.
    loneliest_share: float = 0.05
    # A large catch-all holds whole topics, so there the catch-all competes as a class of its own. The share of similar
    # texts that the class must have rises from none to `against_catch_all`, between these shares of the file.
    small_catch_all: float = 0.1
    large_catch_all: float = 0.4
    against_catch_all: float = 0.55
    # A class without rows starts from the texts that the screen is surest of, and takes those whose mean cosine
    # to them is this share of their own, and no less than the least.
    seeds: int = 10
    like_the_seeds: float = 0.75
    least_like_the_seeds: float = 0.15
    at_home: float = 0.7  # with this share of similar texts under one class, a text needs no new one
    # The apartness from which a text, and a group on average, has no home.
    text_apartness: float = 0.35
    group_apartness: float = 0.3
    least_texts: int = 6  # in a new class
    # The mean cosine of two texts in a new class. Character n-grams put the same texts further apart.
    likeness: float = 0.42
    likeness_by_spelling: float = 0.2
    # Long texts on one subject are less alike. So that is lowered, to this part of it at most, until the groups hold
    # a share of the texts without a class. A small catch-all may be one broad class, and a large one is many topics.
    loosest: float = 0.25
    held_if_small: float = 0.8
    held_if_large: float = 0.3


CATCH_ALLS = CatchAllParameters()
_MOST_COMPARED = 4000  # catch-alls, and twice as many filed rows: clustering is quadratic
_DIMENSIONS = 1024
_PENALTY = 1.0
_NEAR_CODES = 2  # half of what a reviewer is offered: the code may be a slip of one digit, or another edition's
_BLOCK = 10_000  # rows whose vectors are held at once


class _Filed(NamedTuple):
    """Audited rows to compare with. Their vectors have length 1 once `centre` is taken off."""

    rows: np.ndarray
    codes: np.ndarray
    vectors: np.ndarray
    centre: np.ndarray


@dataclass(frozen=True)
class Candidate:
    """Catch-all `rows` that belong together, the most typical first."""

    rows: np.ndarray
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
        if len(self._compared):
            suggested[self._best.index] = np.where(self._best["sure"], self._best["class"], -1)
        for candidate in self.candidates:
            suggested[candidate.rows] = -1
        suggested[self.corpus.invalid] = -1
        return suggested

    @cached_property
    def recodings(self) -> dict[int, list[int]]:
        """For each row with an invalid code, the likeliest classes: first among the nearest codes, then among all."""
        corpus, recodings = self.corpus, {}
        if not corpus.invalid.any():
            return {}
        for rows, scores in self.practice.scores(np.flatnonzero(corpus.invalid)):
            for row, log_odds in zip(rows.tolist(), self._log_odds(rows, scores), strict=True):
                ranked = np.argsort(-log_odds, kind="stable")
                near = ranked[np.isin(ranked, corpus.rubric.near_code(corpus.texts["label"].iloc[row]))]
                recodings[row] = [*near[:_NEAR_CODES].tolist(), *ranked[: 2 * _NEAR_CODES].tolist()]
        return recodings

    def _log_odds(self, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
        return PRACTICE_IN_ODDS * scores + (graded(self.screen, rows) if self.screen else 0)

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
        corpus, candidates = self.corpus, dict[tuple[str, ...], Candidate]()
        if not len(self._compared) or not (homeless := self._with_the_rest(*self._homeless_groups())):
            return []
        texts = corpus.gists
        elsewhere = phrase_counts(mask(texts.iloc[np.concatenate([self._filed.rows[:1500], self._compared[:1500]])]))
        for rows in homeless:
            phrases = typical_phrases(phrase_counts(mask(texts.iloc[rows[:300]])), elsewhere, 4)
            if namesake := candidates.get(name := tuple(phrases[:3])):  # the same words are the same topic
                rows = np.concatenate([namesake.rows, rows])
            if phrases:
                candidates[name] = Candidate(rows, phrases)
        return list(candidates.values())

    @cached_property
    def _compared(self) -> np.ndarray:
        """Distinct catch-all texts, in key order, which is random."""
        rows = np.flatnonzero(self.corpus.is_catch_all)
        return rows[np.unique(self.corpus.gist_keys[rows], return_index=True)[1]][:_MOST_COMPARED]

    def _homeless_groups(self) -> tuple[list[np.ndarray], float]:
        rows, best = self._compared, self._best.loc[self._compared]
        at_home = (best["practice"] >= CATCH_ALLS.at_home) & best["sure"] | best["without_rows"]
        apart = apartness(self._vectors(rows), self._filed.vectors) * ~at_home.to_numpy()
        left = np.flatnonzero((apart >= CATCH_ALLS.text_apartness) | ~best["sure"].to_numpy())
        tightest = CATCH_ALLS.likeness_by_spelling if self.practice.embeddings is None else CATCH_ALLS.likeness
        steps = tightest * np.linspace(1, CATCH_ALLS.loosest, 7)
        held = self._by_size(CATCH_ALLS.held_if_small, CATCH_ALLS.held_if_large)
        clusters, likeness = groups(self._topics(rows[left]), steps, CATCH_ALLS.least_texts, held)
        return [rows[left[own]] for own in clusters if apart[left[own]].mean() >= CATCH_ALLS.group_apartness], likeness

    def _with_the_rest(self, homeless: list[np.ndarray], least_likeness: float) -> list[np.ndarray]:
        """Each group with its texts' copies, and with the texts that were not compared but are as like it."""
        if not homeless:
            return []
        rows, keys = np.flatnonzero(self.corpus.is_catch_all), self.corpus.gist_keys
        group_of_text = pd.concat([pd.Series(k, keys[members]) for k, members in enumerate(homeless)])
        group = group_of_text.reindex(keys[rows], fill_value=-1).to_numpy().copy()
        means = np.array([self._topics(members).mean(axis=0) for members in homeless])
        rest = np.flatnonzero(~np.isin(keys[rows], keys[self._compared]) & ~self._best["sure"][rows].to_numpy())
        for start in range(0, len(rest), _BLOCK):
            block = rest[start : start + _BLOCK]
            likeness = self._topics(rows[block]) @ means.T
            group[block] = np.where(likeness.max(axis=1) >= least_likeness, likeness.argmax(axis=1), -1)
        return [np.append(members, np.setdiff1d(rows[group == k], members)) for k, members in enumerate(homeless)]

    @cached_property
    def _best(self) -> pd.DataFrame:
        """By row: its best class, how sure that is, and the share of similar texts that practice files there."""
        rubric, filed, blocks = self.corpus.rubric, self._filed, []
        barred = [code for code in map(rubric.find, self.corpus.config.exclude) if code >= 0]
        # The nearest to a filed text is itself, hence the second nearest.
        usual_closeness = closeness(filed.vectors, filed.codes, filed.vectors, filed.codes, rank=2)
        least_closeness = np.quantile(np.nan_to_num(usual_closeness, nan=1), CATCH_ALLS.loneliest_share)
        barred += list(self.practice.renamed)
        for rows, scores in self.practice.scores(self.corpus.catch_alls):
            log_odds = self._log_odds(rows, scores)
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
        best_by_row = pd.concat(blocks).sort_index().assign(without_rows=False)
        best_by_row["sure"] &= self._beats_the_catch_all(best_by_row["class"].to_numpy())
        for k, rows in self._for_classes_without_rows(barred).items():
            best_by_row.loc[rows, ["class", "sure", "without_rows"]] = [k, True, True]
        return best_by_row

    def _by_size(self, if_small: float, if_large: float) -> float:
        """A value between the two, by the catch-all's share of the file."""
        sizes = CATCH_ALLS.small_catch_all, CATCH_ALLS.large_catch_all
        return float(np.interp(self.corpus.excluded.mean(), sizes, (if_small, if_large)))

    def _beats_the_catch_all(self, classes: np.ndarray) -> np.ndarray:
        """For each catch-all row, whether enough similar texts are under that class rather than beside it."""
        corpus, rows = self.corpus, self.corpus.catch_alls
        needed = self._by_size(0, CATCH_ALLS.against_catch_all)
        if not needed:
            return np.ones(len(rows), dtype=bool)
        filed_under = csr_array(block_diag([corpus.recorded, np.ones((len(rows), 1))], "csr"))
        pool = np.unique(corpus.gist_keys, return_index=True)[1][: 2 * _MOST_COMPARED]
        stand_in = pd.Series(np.arange(len(corpus.texts))).groupby(corpus.gist_keys).transform("first").to_numpy()
        share = np.zeros(len(rows))
        for block, scores in practice_scores(self._vectors, filed_under, pool, rows, _PENALTY, stand_in):
            places = np.searchsorted(rows, block)
            share[places] = scores[np.arange(len(block)), classes[places]]
        return share >= needed

    def _for_classes_without_rows(self, barred: list[int]) -> dict[int, np.ndarray]:
        """Practice knows nothing of a class that was just added, so its rows are found by the screen's reading."""
        rubric, rows = self.corpus.rubric, self.corpus.catch_alls
        empty = np.setdiff1d(np.arange(len(rubric.classes)), [*np.unique(self.corpus.labels.code), *barred])
        if not (self.screen and len(empty)):
            return {}
        blocks = (graded(self.screen, block) for block in np.array_split(rows, 1 + len(rows) // _BLOCK))
        first, log_odds = np.hstack([[odds.argmax(axis=1), odds.max(axis=1)] for odds in blocks])
        members = {}
        for k in empty:
            accepted = np.flatnonzero((first == k) & (log_odds > 0))
            accepted = rows[accepted[np.argsort(-log_odds[accepted], kind="stable")]]
            if len(accepted) >= CATCH_ALLS.least_texts:
                seeds = accepted[~pd.Index(self.corpus.gist_keys[accepted]).duplicated()][: CATCH_ALLS.seeds]
                mean = self._topics(seeds).mean(axis=0)
                among_seeds = (len(seeds) * float(mean @ mean) - 1) / max(1, len(seeds) - 1)
                needed = max(CATCH_ALLS.like_the_seeds * among_seeds, CATCH_ALLS.least_like_the_seeds)
                members[int(k)] = accepted[self._topics(accepted) @ mean >= needed]
        return members

    @cached_property
    def _filed(self) -> _Filed:
        rows, labels = self.practice.training_rows[: 2 * _MOST_COMPARED], self.corpus.labels
        features = self.practice.features(rows, _DIMENSIONS)
        centre = features.mean(axis=0)
        codes = self.practice.latest_name[labels.code[labels.first[rows]]]
        return _Filed(rows, codes, unit_vectors(features - centre), centre)

    def _vectors(self, rows: np.ndarray) -> np.ndarray:
        return unit_vectors(self.practice.features(rows, _DIMENSIONS) - self._filed.centre)

    def _topics(self, rows: np.ndarray) -> np.ndarray:
        """Vectors for what the texts are about: their embeddings alone, centred, if there are any."""
        if (embeddings := self.practice.embeddings) is None:
            return self._vectors(rows)
        return unit_vectors(unit_vectors(embeddings[rows]) - self._usual_embedding)

    @cached_property
    def _usual_embedding(self) -> np.ndarray:
        embeddings = cast(np.ndarray, self.practice.embeddings)
        return unit_vectors(embeddings[np.concatenate([self._filed.rows, self._compared])]).mean(axis=0)
