"""What is only ranked: how doubtful each unanswered label is, by the screen, practice and all that answers teach."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, vstack

from casekit.analysis.answers import Answers, State
from casekit.analysis.doubt import weighed_verdicts
from casekit.analysis.feedback import FeedbackModel, fit_feedback
from casekit.analysis.votes import Verdict, Votes
from casekit.quality.screening import Screening
from casekit.quality.verdicts import AnsweredLabels

_MOST_TAUGHT = 2000  # fitting is cubic in these, and more add little
_BLOCK_CELLS = 5_000_000  # labels times classes held at once
_NEAR_TIE = 0.05  # of the votes; within it, the choice of the screen and practice stands
# The student accepts a class that it expects a majority for, and rejects one under this. That is low, because a
# regression on few rows expects too few votes for every class.
_ACCEPT, _REJECT = 0.5, 0.15


@dataclass(frozen=True)
class Ranking:
    """Arrays and positions are by label."""

    screening: Screening
    answered: AnsweredLabels
    teaching: Votes  # the answers, with the panel's on its own corrections too

    @cached_property
    def feedback(self) -> FeedbackModel | None:
        votes, order = self.teaching, self.screening.practice.shuffled_labels
        may_teach = self.screening.corpus.labels.spread(self.screening.practice.teaching)
        taught = order[((votes.supported | votes.unsupported) & may_teach)[order]][:_MOST_TAUGHT]
        if not len(taught):
            return None
        # A corrected label teaches as it was. As it is now, it would teach that doubtful labels are right.
        features, codes = self.screening.with_history
        as_answered, relabelled = np.arange(len(order)), self.screening.relabelled.labels
        as_answered[relabelled] = len(order) + np.arange(len(relabelled))
        return fit_feedback(features, codes, as_answered[taught], votes.share[taught], self._text_features(taught))

    @cached_property
    def doubt(self) -> np.ndarray:
        """Roughly the chance that a careful reader would reject each unanswered label."""
        doubt = self.screening.features.doubt
        if self.feedback:
            for block in self._blocks(np.flatnonzero(~self.answered.judged)):
                doubt[block] = self.feedback.doubt(block, self._text_features(block))
        return doubt

    @cached_property
    def flags(self) -> np.ndarray:
        """With no panel, a Verdict for each label: the screen's, as practice and the answers weigh it."""
        by_screen = self.screening.votes
        if not by_screen.judged.any():
            return by_screen.verdict
        confirmed, taught = self.screening.features.confirmed, bool(self.answered.judged.any())
        return weighed_verdicts(by_screen.verdict, confirmed, self.doubt, taught)

    @cached_property
    def contested(self) -> np.ndarray:
        """The unanswered labels that the screen alone rejects, and practice confirms."""
        contested = self.screening.votes.unsupported & (self.flags == Verdict.UNDECIDED) & ~self.answered.judged
        return contested & self.screening.features.confirmed if contested.any() else contested

    def suggested(self, labels: np.ndarray) -> np.ndarray:
        """The best other class for each of `labels`."""
        suggested, corpus = self.screening.features.suggested.copy(), self.screening.corpus
        if self.feedback:
            for block in self._blocks(labels):
                votes = self.feedback.expected_votes(block, self._text_features(block))
                votes[np.arange(len(block)), suggested[block]] += _NEAR_TIE
                votes[corpus.recorded[corpus.labels.row[block]].nonzero()] = -1
                suggested[block] = votes.argmax(axis=1)
        return suggested[labels]

    def student(self) -> Answers | None:
        """The sets that the answers would give every label's text; None if there are none to learn from."""
        if not self.feedback:
            return None
        accept, unsure, count = [], [], len(self.answered.source)
        for block in self._blocks(np.arange(count)):
            votes = self.feedback.expected_votes(block, self._text_features(block))
            accept.append(csr_array(votes >= _ACCEPT, dtype=np.int32))
            unsure.append(csr_array((votes >= _REJECT) & (votes < _ACCEPT), dtype=np.int32))
        state = np.full(count, State.ANSWERED, dtype=np.int8)
        return Answers("student", "student", state, vstack(accept, "csr"), vstack(unsure, "csr"))

    def _text_features(self, labels: np.ndarray) -> np.ndarray:
        return self.screening.practice.compact_features(self.screening.corpus.labels.row[labels])

    def _blocks(self, labels: np.ndarray) -> Iterator[np.ndarray]:
        step = _BLOCK_CELLS // max(1000, len(self.screening.corpus.rubric.classes))
        return (labels[start : start + step] for start in range(0, len(labels), step))
