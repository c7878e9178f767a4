"""The one model of the labels' quality: the chance that this institution's own reviewers would change each.

It starts from the witnesses, and people's answers teach it how far each of those is to be believed. What it then
makes of the labels that a panel has voted on teaches it about the others.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import expit, logit

from casekit.corpus.indices import ByLabel
from casekit.quality.label_features import verdicts_by_p_wrong, weighed_verdicts
from casekit.quality.proxy_model import ProxyModel
from casekit.quality.refit import Prior, Refit
from casekit.quality.witnesses import WITNESSES, Witnesses
from casekit.stats.answers import Answers, State
from casekit.stats.ridge import read_ahead
from casekit.stats.sets import at, only_rows
from casekit.stats.votes import Verdict, Votes

_SLIPS = 0.05  # of a person's keystrokes, for a rejection that has had no second look
MISTAKEN_FOR_A_RULE = 0.05  # the share of wrong labels that may pass for like those that people keep by rule
_MENDS_PER_BREAK = 2  # a panel's change is taken at these odds
# How often the panel's choice for a wrong label is right, on the corpora of `benchmarks.panels`: where the usual filing
# points to a class that the panel accepts, and where it does not.
_RIGHT_IF_AGREED = 0.9
_RIGHT_OTHERWISE = 0.4
_RIGHT_IS_SHOWN = 0.8  # on a shortlist, as on the job advertisements of `benchmarks.product.classifications`
_NEAR_TIE = 0.05  # of the votes; within it, the choice of the proxy and the out-of-sample model stands
# The student accepts a class that it expects a majority for, and rejects one under this. That is low, because a
# regression on few rows expects too few votes for every class.
_ACCEPT = 0.5
_REJECT = 0.15
_WORTH_CACHING = 200_000  # labels, whose texts take seconds to read. Fewer would only hold up the review page


class VerdictSource(IntEnum):
    """Whose word stands on a label. The names in lower case are what users see."""

    RECORDED = 0  # nobody's but the file's
    LOCAL = 1
    PANEL = 2
    HUMAN = 3


@dataclass(frozen=True)
class AnsweredLabels:
    """For each label: the `votes` of people if any answered it and otherwise of the panel, and which that was.

    Where people have answered, it is `provisional` until a second look or a second person has confirmed it.
    """

    votes: Votes
    source: ByLabel
    provisional: ByLabel

    @classmethod
    def of(cls, panel: Votes, people: Votes, confirmed: ByLabel) -> "AnsweredLabels":
        source = np.select(
            [people.judged, panel.judged], [VerdictSource.HUMAN, VerdictSource.PANEL], VerdictSource.RECORDED
        )
        votes = panel.overruled(people, people.judged) if people.judged.any() else panel
        return cls(votes, source.astype(np.int8), people.judged & ~confirmed)

    @property
    def judged(self) -> ByLabel:
        return self.votes.judged

    @property
    def rejected(self) -> ByLabel:
        return self.votes.unsupported

    @property
    def by_people(self) -> ByLabel:
        return self.source == VerdictSource.HUMAN

    @property
    def rejected_by_panel(self) -> ByLabel:
        return self.rejected & ~self.by_people


@dataclass(frozen=True)
class LabelModel:
    """`under_a_rule` marks the labels that people keep as a house rule, and the unanswered ones that are like those."""

    witnesses: Witnesses
    answered: AnsweredLabels
    people: Votes
    under_a_rule: ByLabel

    @property
    def proxy_model(self) -> ProxyModel:
        return self.witnesses.proxy_model

    @cached_property
    def p_wrong(self) -> ByLabel:
        """Where people have decided, it is their word."""
        prior = self.witnesses.prior
        decided = self.people.decided
        voted = np.flatnonzero(prior.voted[: len(decided)])
        unvoted = np.flatnonzero(~prior.voted[: len(decided)] & ~decided)
        p_wrong = expit(prior.log_odds)
        p_wrong[voted] = self._of_voted(voted)
        versions, left_out = self.left_out()
        p_wrong[versions] = left_out
        p_wrong = p_wrong[: len(decided)]
        if len(unvoted) and self._for_unvoted:
            p_wrong[unvoted] = self._predict(self._for_unvoted, self.witnesses.local, unvoted)
        p_wrong[self.under_a_rule] *= MISTAKEN_FOR_A_RULE

        pending = self.people.unsupported & self.answered.provisional
        after_one_rejection = expit(logit(p_wrong[pending]) - logit(_SLIPS))
        p_wrong[decided] = self.people.unsupported[decided]
        p_wrong[pending] = after_one_rejection
        return p_wrong

    @cached_property
    def p_wrong_of_rejected(self) -> np.ndarray:
        """For the labels that only the panel has rejected, without reading every other text."""
        labels = np.flatnonzero(self.answered.rejected_by_panel)
        return self._of_voted(labels) * np.where(self.under_a_rule[labels], MISTAKEN_FOR_A_RULE, 1)

    @cached_property
    def safe_to_change(self) -> ByLabel:
        """Marks the labels that only the panel has rejected, and that its change is likely enough to mend."""
        rejected = self.answered.rejected_by_panel
        if not rejected.any():
            return rejected
        agreed = at(self.witnesses.votes.consensus, self.witnesses.prior.rival[: len(rejected)]) > 0
        if self.proxy_model.corpus.labels.several_a_row:  # where one that goes needs no replacement
            agreed[:] = True
        labels = np.flatnonzero(rejected)
        p_wrong = self.p_wrong_of_rejected
        mends = p_wrong * np.where(agreed[labels], _RIGHT_IF_AGREED, _RIGHT_OTHERWISE)
        on_shortlists = bool(self.proxy_model.corpus.shortlist)
        mends *= np.where(self.witnesses.votes.partial[labels] & on_shortlists, _RIGHT_IS_SHOWN, 1)
        safe = rejected.copy()
        safe[labels] = mends >= _MENDS_PER_BREAK * (1 - p_wrong)
        return safe

    @property
    def held_back(self) -> ByLabel:
        """Marks the other labels that only the panel has rejected."""
        return self.answered.rejected_by_panel & ~self.safe_to_change

    def safe_to_add(self) -> csr_array:
        """For each voted label, the classes that most texts like its own are filed under."""
        return self.witnesses.filing[: len(self.people.decided)] >= _MENDS_PER_BREAK / (1 + _MENDS_PER_BREAK)

    def panel_would_reject(self, labels: np.ndarray) -> np.ndarray:
        """The chance of that for each of `labels`, which have no vote. It takes the panel's votes at their word."""
        panel = self.witnesses.votes
        local = self.witnesses.local
        versions = self._training(panel.judged)
        if not len(versions):
            return self.p_wrong[labels]
        prior = local.take(versions)
        sets = panel.share[self.proxy_model.versions.label[versions]]
        refit = Refit.fit(prior, self.witnesses.text_features(versions), sets, 1.0 * (at(sets, prior.label) < 0.5))
        return self._predict(refit, local, labels)

    def left_out(self) -> tuple[np.ndarray, np.ndarray]:
        """The versions that people's answers teach on, and the p_wrong that each would have had without its answer."""
        return self._peoples_versions, self._from_people.left_out if self._from_people else np.zeros(0)

    @cached_property
    def flags(self) -> ByLabel:
        """With no panel, a Verdict for each label: the proxy's, as the out-of-sample model and the answers weigh it."""
        by_proxy = self.proxy_model.votes
        if not by_proxy.judged.any():
            return by_proxy.verdict
        confirmed = self.proxy_model.features.confirmed
        trained = bool(self.answered.judged.any())
        if self.proxy_model.has_many_classes:  # where the proxy rejects most right labels too
            flags = verdicts_by_p_wrong(confirmed, self.p_wrong) * by_proxy.judged
        else:
            flags = weighed_verdicts(by_proxy.verdict, confirmed, self.p_wrong, trained)
        return np.where(self.under_a_rule & by_proxy.judged, Verdict.SUPPORTED, flags).astype(flags.dtype)

    @cached_property
    def contested(self) -> ByLabel:
        """The unanswered labels that the proxy alone rejects, and the out-of-sample model confirms."""
        contested = self.proxy_model.votes.unsupported & (self.flags == Verdict.UNDECIDED) & ~self.answered.judged
        return contested & self.proxy_model.features.confirmed if contested.any() else contested

    def suggested(self, labels: np.ndarray) -> np.ndarray:
        """The best other class for each of `labels`, which no person has answered."""
        prior = self.witnesses.prior
        corpus = self.proxy_model.corpus
        suggested = prior.rival.copy()
        unvoted = labels[~prior.voted[labels]]
        if len(unvoted) and self._for_unvoted:
            for block in self.witnesses.blocks(unvoted):
                votes = self._expected(self._for_unvoted, block)
                votes[np.arange(len(block)), suggested[block]] += _NEAR_TIE
                votes[corpus.recorded[corpus.labels.row[block]].nonzero()] = -1
                suggested[block] = votes.argmax(axis=1)
        return suggested[labels]

    def student(self) -> Answers | None:
        """The sets that the answers would give every label's text; None if there are none to learn from."""
        if not self._for_unvoted:
            return None
        accept = []
        unsure = []
        count = len(self.answered.source)
        for block in self.witnesses.blocks(np.arange(count)):
            votes = self._expected(self._for_unvoted, block)
            accept.append(csr_array(votes >= _ACCEPT, dtype=np.int32))
            unsure.append(csr_array((votes >= _REJECT) & (votes < _ACCEPT), dtype=np.int32))
        state = np.full(count, State.ANSWERED, dtype=np.int8)
        return Answers("student", "student", state, vstack(accept, "csr"), vstack(unsure, "csr"))

    @cached_property
    def _peoples_versions(self) -> np.ndarray:
        return self._training(self.people.decided)

    @cached_property
    def _from_people(self) -> Refit | None:
        versions = self._peoples_versions
        if not len(versions):
            return None
        prior = self.witnesses.prior.take(versions)
        sets = self.people.share[self.proxy_model.versions.label[versions]]
        return Refit.fit(prior, self.witnesses.text_features(versions), sets, 1 - at(sets, prior.label))

    def _of_voted(self, versions: np.ndarray) -> np.ndarray:
        """The p_wrong of versions that a panel has voted on, by the witnesses as people's answers weigh them."""
        prior = self.witnesses.prior
        refit = self._from_people
        return self._predict(refit, prior, versions) if refit else expit(prior.log_odds[versions])

    @cached_property
    def _for_unvoted(self) -> Refit | None:
        """It has only the local witnesses, and learns from people and from the voted labels."""
        panel = self.witnesses.votes
        if not panel.judged.any():
            return self._from_people
        by_panel = self._training(panel.judged & ~self.people.decided)
        versions = np.concatenate([self._peoples_versions, by_panel])[: WITNESSES.most_fitted]
        if not len(versions):
            return None
        prior = self.witnesses.local.take(versions)
        labels = self.proxy_model.versions.label[versions]
        by_people = self.people.decided[labels]
        sets = only_rows(self.people.share[labels], by_people) + only_rows(panel.share[labels], ~by_people)
        wrong = 1.0 - at(sets, prior.label)
        wrong[~by_people] = expit(self.witnesses.prior.log_odds[versions[~by_people]])
        voted = ~by_people & self.witnesses.prior.voted[versions]
        wrong[voted] = self._of_voted(versions[voted])
        return Refit.fit(prior, self.witnesses.text_features(versions), sets, wrong)

    def _training(self, marked: ByLabel) -> np.ndarray:
        versions = self.proxy_model.training_versions
        return versions[marked[self.proxy_model.versions.label[versions]]][: WITNESSES.most_fitted]

    def _predict(self, refit: Refit, prior: Prior, versions: np.ndarray) -> np.ndarray:
        def compute() -> np.ndarray:
            blocks = read_ahead(self.witnesses.text_features, self.witnesses.blocks(versions))
            return np.concatenate([[], *(refit.p_wrong(prior.take(block), features) for block, features in blocks)])

        if len(versions) < _WORTH_CACHING:
            return compute()
        fitted = refit.weights, refit.by_label, refit.patterns, refit.by_pattern, refit.ridge.centre, refit.ridge.dual
        witnessed = prior.label, prior.log_odds, prior.values, prior.voted, prior.pattern
        inputs = self.proxy_model.content, versions, fitted, refit.ridge.centred, witnessed
        return self.proxy_model.corpus.cache.array("p_wrong", inputs, compute)

    def _expected(self, refit: Refit, labels: np.ndarray) -> np.ndarray:
        return refit.expected(self.witnesses.local.take(labels), self.witnesses.text_features(labels))
