"""What is shown beside each label: the answer if it has one, and otherwise the model's guess.

These mix answers with guesses, so they are for lists and tables. Rates and corrections never come from them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from casekit.corpus.corpus import Corpus
from casekit.corpus.indices import ByLabel
from casekit.quality.label_features import P_WRONG
from casekit.quality.model import AnsweredLabels, LabelModel, VerdictSource
from casekit.sampling.survey import Count, Survey
from casekit.stats.sets import only_rows
from casekit.stats.votes import Verdict, best_other

_WORTH_A_LOOK = 0.7  # the support under which a label without a verdict is flagged


@dataclass(frozen=True)
class ShownVerdicts:
    """Until some judge has been run, nothing is `ranked`.

    Once p_wrong is `calibrated_by` people's survey, it decides which labels are suspected, and the survey how many.
    """

    corpus: Corpus
    answered: AnsweredLabels
    model: LabelModel
    ranked: bool
    calibrated_by: Survey | None

    @cached_property
    def verdict(self) -> ByLabel:
        guess = self.model.flags
        if self.calibrated_by:
            others = np.where(guess == Verdict.UNSUPPORTED, Verdict.UNDECIDED, guess)
            guess = np.where(self.suspected & (guess != Verdict.UNJUDGED), Verdict.UNSUPPORTED, others)
        return np.where(self.answered.judged, self.answered.votes.verdict, guess)

    @property
    def confirmed(self) -> ByLabel:
        """Marks the labels that people have rejected, and that need no second look."""
        return self.answered.rejected & self.answered.by_people & ~self.answered.provisional

    @cached_property
    def suspected(self) -> ByLabel:
        """Marks those that wait for a second look, and the unanswered ones that seem wrong and follow no house rule."""
        waiting = self.answered.rejected & self.answered.provisional
        unanswered = ~self.answered.by_people & ~self.model.under_a_rule
        if self.calibrated_by:
            return waiting | self._likeliest(unanswered, self.calibrated_by.left)
        return waiting | (unanswered & (self.verdict == Verdict.UNSUPPORTED))

    def _likeliest(self, unanswered: ByLabel, left: Count | None) -> ByLabel:
        """As many as are estimated to be wrong.

        The estimate is rough, so it neither cuts off a label that is likelier wrong than right, as long as its
        interval has room, nor is made up with harmless ones.
        """
        expected = round(self.p_wrong[unanswered].sum())
        wrong = left or Count(expected, 0, len(unanswered))  # if the sample leaves rows out
        labels = self._worst_first(np.flatnonzero(unanswered & (self.p_wrong >= P_WRONG.harmless_p_wrong)))
        count = np.clip((self.p_wrong[labels] > 0.5).sum(), wrong.estimate, wrong.high)
        likeliest = np.zeros(len(unanswered), dtype=bool)
        likeliest[labels[:count]] = True
        return likeliest

    @property
    def standing(self) -> ByLabel:
        """The word for each label that is taken to be wrong, and otherwise an empty one."""
        return np.array(["", "confirmed", "suspected"], dtype=object)[self.confirmed + 2 * self.suspected]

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
        """Unsupported, undecided and suspected labels, and doubtful ones without a verdict."""
        judged = self.verdict != Verdict.UNJUDGED
        doubted = np.where(judged, self.verdict != Verdict.SUPPORTED, self.support < _WORTH_A_LOOK)
        return self.suspected | (doubted & ~self.model.under_a_rule)

    def worst(self, most: int) -> np.ndarray:
        """The flagged labels that are most likely to be wrong."""
        return self._worst_first(np.flatnonzero(self.flagged))[:most]

    def _worst_first(self, labels: np.ndarray) -> np.ndarray:
        if not len(labels):
            return labels
        return labels[np.lexsort((self.corpus.label_keys[labels], -self.p_wrong[labels]))]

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
