"""Each label's chance of being wrong before any person has answered, from whatever witnesses it has.

Models do not know an institution's conventions, and they err together. So a panel's votes are not counted as they
stand. They go, with the text, to a leave-one-out model of how texts that read like this and get such votes are filed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack
from scipy.special import expit, logit

from casekit.corpus.indices import ByLabel, ByVersion
from casekit.corpus.keys import scramble
from casekit.quality.kernel_ridge import Kernel, KernelRidge
from casekit.quality.label_features import Feature
from casekit.quality.out_of_sample import HABIT_ROWS
from casekit.quality.proxy_model import ProxyModel
from casekit.quality.refit import Prior
from casekit.stats.answers import Answers
from casekit.stats.sets import at, one_hot, only_rows, sizes, sparse_from_arrays, sparse_to_arrays, without
from casekit.stats.votes import Votes, best_other


class Witness(IntEnum):
    """The first columns of a voted label's `Prior.values`. Those of the local witnesses and of each judge follow."""

    VOTED = 0
    LOCAL = 1  # the log-odds by the local judge and the out-of-sample model
    FILING_MARGIN = 2  # the lead of the best other class, among texts that read and were voted on alike
    VOTES_AGAINST = 3  # their share, times the log-odds against the panel rejecting a label that is the usual one


@dataclass(frozen=True)
class WitnessParameters:
    """`benchmarks.product.calibration` fits the `panel_weights`. The others are not fitted."""

    panel_weights: tuple[float, ...] = (-3.0, 0.42, 3.2, 1.05)  # in log-odds of a wrong label, for each Witness

    # The model of how texts that read and are voted on alike are filed.
    filing_kernel: Kernel = Kernel(penalty=2.0, shared=1.0, near=2.0)
    vote_scale: float = 0.5  # of the vote shares, beside text features of length 1
    # Their weight beside the filing, in choosing a replacement: alone, either is right less often.
    votes_in_choice: float = 0.3

    # Before any vote, a panel is taken to reject the usual label of one text in this many.
    imagined_texts: int = 10
    # The share of texts on which the panel accepts the usual class; real panels seldom reach it.
    plainly_separate: float = 0.75

    # Limits on time and memory.
    most_fitted: int = 2000  # fitting is cubic in these, and more add little
    most_read: int = 50_000  # voted labels whose texts are read, the most doubtful first: about five seconds
    vote_columns: int = 256  # with more classes, some share a column
    negligible_share: float = 0.02  # leaving out smaller shares keeps the matrix sparse
    block_cells: int = 5_000_000  # labels times classes held at once


WITNESSES = WitnessParameters()


@dataclass(frozen=True, eq=False)
class Witnesses:
    """`voters` and `votes` are by label, and include the labels that a panel put there, which are `barred`.

    `weight` is how many labels each vote stands for, and 0 where a label was actively selected because it looked wrong.
    Its priors and its `filing` are by version.
    """

    proxy_model: ProxyModel
    voters: Sequence[Answers]
    votes: Votes
    barred: ByLabel
    weight: ByLabel
    panel_weights: Sequence[float] = WITNESSES.panel_weights

    @cached_property
    def local(self) -> Prior:
        """Without the panel."""
        features = self.proxy_model.version_features
        codes = self.proxy_model.versions.code
        nobody = np.zeros(len(codes), dtype=bool)
        return Prior(codes, features.log_odds, features.values, features.expected, features.suggested, nobody, nobody)

    @cached_property
    def prior(self) -> Prior:
        """With the panel, where it has voted."""
        local = self.local
        versions = self.proxy_model.versions
        voted = self._voted
        if not voted.any():
            return local
        against = voted * (1 - at(self._share, versions.code))
        rejected = against > 0.5
        margin = self._margin(self.filing)
        if rejected.any() and self._misses_no_habit(rejected):
            margin[rejected] = margin[rejected].clip(np.median(margin[rejected]))
        columns = {
            Witness.VOTED: voted,
            Witness.LOCAL: voted * local.log_odds,
            Witness.FILING_MARGIN: voted * margin,
            Witness.VOTES_AGAINST: against * -logit(self._usual_labels_rejected(against)),
        }
        panel = np.column_stack([columns[witness] for witness in Witness])
        dissent = [
            voted * judge.answered[versions.label] * (1 - at(judge.accept[versions.label], versions.code) - against)
            for judge in self.voters
        ]
        by_panel = best_other(self.filing + WITNESSES.votes_in_choice * self._share, versions.recorded)
        return replace(
            local,
            log_odds=np.where(voted, panel @ self.panel_weights, local.log_odds),
            values=np.column_stack([panel, local.values * ~voted[:, None], *dissent]).astype(np.float32),
            expected=only_rows(local.expected, ~voted) + self.filing,
            rival=np.where((against > 0) & (by_panel >= 0), by_panel, local.rival),
            voted=voted,
            rejected=rejected,
        )

    @cached_property
    def for_sampling(self) -> ByLabel:
        """The p_wrong of today's labels. With no vote and no model of the texts, it is the same for all."""
        if not self._voted.any():
            return self.proxy_model.p_wrong_for_sampling
        return expit(self.prior.log_odds[: len(self.barred)])

    @cached_property
    def filing(self) -> csr_array:
        """For each voted version, the share of texts like it, and voted on alike, that is filed under each class."""
        proxy_model = self.proxy_model
        inputs = proxy_model.content, self._share, self.weight > 0
        kept = proxy_model.corpus.cache.arrays("filing", inputs, lambda: sparse_to_arrays(self._fit_filing()))
        return sparse_from_arrays(kept)

    def text_features(self, versions: np.ndarray) -> np.ndarray:
        return self.proxy_model.out_of_sample.compact_features(self.proxy_model.versions.row[versions])

    def blocks(self, versions: np.ndarray) -> Iterator[np.ndarray]:
        step = WITNESSES.block_cells // max(WITNESSES.most_fitted, len(self.proxy_model.corpus.rubric.classes))
        return (versions[start : start + step] for start in range(0, len(versions), step))

    @cached_property
    def _voted(self) -> ByVersion:
        """A label that a panel put there has no votes. As it was, it has."""
        judged = self.votes.judged
        return np.concatenate([judged & ~self.barred, judged[self.proxy_model.relabelled.labels]])

    @cached_property
    def _share(self) -> csr_array:
        return only_rows(self.votes.share[self.proxy_model.versions.label], self._voted)

    @cached_property
    def _representative(self) -> np.ndarray:
        """The voted versions to learn from, shuffled.

        Among actively selected ones, errors would pass for the usual filing.
        """
        versions = self.proxy_model.training_versions
        return versions[self._voted[versions] & (self.weight[self.proxy_model.versions.label[versions]] > 0)]

    @cached_property
    def _one_of_several(self) -> ByVersion:
        corpus = self.proxy_model.corpus
        return sizes(corpus.recorded)[self.proxy_model.versions.row] > 1

    def _margin(self, scores: csr_array) -> ByVersion:
        """The lead over the label of the best class that is not recorded or, for one of several, of leaving it out."""
        versions = self.proxy_model.versions
        own = at(scores, versions.code)
        rival = without(scores, versions.recorded).max(axis=1).toarray().ravel()
        return np.maximum(rival, self._one_of_several * (1 - own)) - own

    def _usual_labels_rejected(self, against: ByVersion) -> float:
        """Of the labels that most similar texts have too, the share that the panel rejects."""
        versions = self._representative[self._is_usual[self._representative]]
        weight = self.weight[self.proxy_model.versions.label[versions]]
        rejected = len(versions) * np.average(against[versions] > 0.5, weights=weight) if len(versions) else 0
        return min(0.5, (rejected + 1) / (len(versions) + WITNESSES.imagined_texts))

    def _misses_no_habit(self, rejected: ByVersion) -> bool:
        """Whether the panel and the filing agree but for a stray pair. In a small file, two like slips can meet."""
        versions = self._representative
        accepts_the_usual = at(self._share[versions], self.proxy_model.version_features.usual[versions]) > 0.5
        is_plain = accepts_the_usual.sum() > WITNESSES.plainly_separate * len(versions)
        return bool(is_plain and (self._is_usual & rejected).sum() < HABIT_ROWS)

    @cached_property
    def _is_usual(self) -> ByVersion:
        """Marks the versions whose label most similar texts have."""
        features = self.proxy_model.version_features
        is_first = at(self.proxy_model.versions.recorded, features.usual) > 0
        return np.where(self._one_of_several, features.values[:, Feature.OUT_OF_SAMPLE_FOR] > 0.5, is_first)

    def _fit_filing(self) -> csr_array:
        """It starts halfway between the local witnesses and the votes, and learns how the labels differ from that."""
        versions = self.proxy_model.versions
        share = self._share
        scale = sizes(versions.recorded) / np.maximum(share.sum(axis=1), sizes(versions.recorded))
        start = csr_array(only_rows(self.local.expected, self._voted) + share.multiply(scale[:, None])) / 2

        # A text does not vouch for its near-copies that are filed and voted on alike: those are left out together.
        filed = versions.recorded @ scramble(np.arange(share.shape[1]), 0)
        alike = scramble(scramble(filed, 0), self.votes.best[versions.label])
        group = scramble(self.proxy_model.out_of_sample.stand_in[versions.row], alike)
        pool = self._representative[~pd.Index(group[self._representative]).duplicated()][: WITNESSES.most_fitted]
        if not len(pool):
            return start
        residuals = (versions.recorded[pool] - start[pool]).toarray()
        ridge = KernelRidge.fit(WITNESSES.filing_kernel, self._with_votes(pool), residuals)
        training_row = pd.Index(group[pool]).get_indexer(group)

        voted = np.flatnonzero(self._voted)
        read = voted[np.argsort(-self._margin(start)[voted], kind="stable")[: WITNESSES.most_read]]
        parts = []
        for block in self.blocks(read):
            scores = start[block].toarray() + ridge.predict_without(self._with_votes(block), training_row[block])
            scores = np.where(np.abs(scores) >= WITNESSES.negligible_share, scores, 0)
            parts.append(csr_array(scores.astype(np.float32)))
        is_read = np.bincount(read, minlength=len(versions.code)) > 0
        return csr_array(only_rows(start, ~is_read) + one_hot(read, len(is_read)).T @ vstack(parts, "csr"))

    def _with_votes(self, versions: np.ndarray) -> np.ndarray:
        classes = self._share.shape[1]
        columns = one_hot(np.arange(classes) % WITNESSES.vote_columns, min(classes, WITNESSES.vote_columns))
        votes = WITNESSES.vote_scale * (self._share[versions] @ columns).toarray()
        return np.hstack([self.text_features(versions), votes], dtype=np.float32)
