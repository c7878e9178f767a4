"""What is shown beside each label: the answer if it has one, and otherwise the model's guess.

These mix answers with guesses, so they are for lists and tables. Rates and corrections never come from them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from casekit.corpus.corpus import Corpus
from casekit.corpus.indices import ByLabel
from casekit.quality.model import AnsweredLabels, LabelModel, VerdictSource
from casekit.stats.sets import only_rows
from casekit.stats.votes import Verdict, best_other

_WORTH_A_LOOK = 0.7  # the support under which a label without a verdict is flagged


@dataclass(frozen=True)
class ShownVerdicts:
    """Until some judge has been run, nothing is `ranked`."""

    corpus: Corpus
    answered: AnsweredLabels
    model: LabelModel
    ranked: bool

    @cached_property
    def verdict(self) -> ByLabel:
        return np.where(self.answered.judged, self.answered.votes.verdict, self.model.flags)

    @cached_property
    def confirmed(self) -> ByLabel:
        """Marks the labels that people have rejected."""
        return (self.verdict == Verdict.UNSUPPORTED) & self.answered.by_people

    @cached_property
    def suspected(self) -> ByLabel:
        """Marks those that only a panel or the local judge has."""
        return (self.verdict == Verdict.UNSUPPORTED) & ~self.answered.by_people

    def count(self, verdict: Verdict) -> int:
        return int((self.verdict == verdict).sum())

    @cached_property
    def source(self) -> ByLabel:
        """The name of each verdict's VerdictSource."""
        by_proxy = ~self.answered.judged & self.model.proxy_model.votes.judged
        names = np.array([source.name.lower() for source in VerdictSource], dtype=object)
        return names[np.where(by_proxy, VerdictSource.LOCAL, self.answered.source)]

    @cached_property
    def acceptable(self) -> csr_array:
        by_proxy = only_rows(self.model.proxy_model.votes.consensus, ~self.answered.judged)
        return self.answered.votes.consensus + by_proxy

    @cached_property
    def support(self) -> ByLabel:
        """The share of votes for each label or, without any, 1 - p_wrong."""
        votes = self.answered.votes
        if votes.judged.all() or not self.ranked:
            return votes.support
        return np.where(votes.judged, votes.support, 1 - self.model.p_wrong)

    @cached_property
    def p_wrong(self) -> ByLabel:
        return self.model.p_wrong if self.ranked else np.full(len(self.verdict), np.nan)

    @cached_property
    def flagged(self) -> ByLabel:
        """Unsupported and undecided labels, and doubtful ones without a verdict."""
        judged = self.verdict != Verdict.UNJUDGED
        return np.where(judged, self.verdict != Verdict.SUPPORTED, self.support < _WORTH_A_LOOK)

    def worst(self, most: int) -> np.ndarray:
        """The flagged labels that are most likely to be wrong."""
        labels = np.flatnonzero(self.flagged)
        if not len(labels):
            return labels
        return labels[np.lexsort((self.corpus.label_keys[labels], -self.p_wrong[labels]))[:most]]

    @cached_property
    def suggested(self) -> ByLabel:
        """The best other class for a flagged label, or -1."""
        suggested = np.full(len(self.verdict), -1)
        labels = np.flatnonzero(self.flagged)
        suggested[labels] = self.suggestions(labels)
        return suggested

    def suggestions(self, labels: np.ndarray) -> np.ndarray:
        """The best other class for each of `labels`. It is the model's, unless people answered or a panel accepts."""
        votes = self.answered.votes.take(labels)
        suggested = best_other(votes.share, self.corpus.recorded[self.corpus.labels.row[labels]])
        by_model = ~votes.judged | (votes.unsupported & (suggested >= 0) & ~self.answered.by_people[labels])
        if self.ranked and by_model.any():
            suggested[by_model] = self.model.suggested(labels[by_model])
        return suggested
