"""How doubtful each label is that no panel or person has answered, with all that their answers teach."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, vstack

from casekit.analysis.answers import Answers, State
from casekit.analysis.feedback import FeedbackModel, fit_feedback
from casekit.analysis.label_features import LabelFeatures
from casekit.analysis.votes import Votes
from casekit.results.practice import Practice

_MOST_TAUGHT = 2000  # fitting is cubic in these, and more add little
_BLOCK_CELLS = 5_000_000
# The student accepts a class that it expects a majority for, and rejects one under this. That is low, because a
# regression on few rows expects too few votes for every class.
_ACCEPT, _REJECT = 0.5, 0.15


@dataclass(frozen=True)
class Ranking:
    """`answered` has the votes of people and of a panel, never the screen's."""

    practice: Practice
    label_features: LabelFeatures
    answered: Votes

    @cached_property
    def feedback(self) -> FeedbackModel | None:
        order = self.practice.shuffled
        rows = order[(self.answered.supported | self.answered.unsupported)[order]][:_MOST_TAUGHT]
        if not len(rows):
            return None
        labels = self.practice.corpus.labels
        return fit_feedback(self.label_features, labels, rows, self.answered.share[rows], self.practice.compact(rows))

    @cached_property
    def doubt(self) -> np.ndarray:
        doubt = self.label_features.doubt
        if self.feedback:
            for rows in self._blocks(np.flatnonzero(~self.answered.judged)):
                doubt[rows] = self.feedback.doubt(rows, self.practice.compact(rows))
        return doubt

    def suggested(self, rows: np.ndarray) -> np.ndarray:
        """The best other class for each of `rows`."""
        suggested = self.label_features.suggested.copy()
        if self.feedback:
            for block in self._blocks(rows):
                votes = self.feedback.expected_votes(block, self.practice.compact(block))
                votes[np.arange(len(block)), suggested[block]] += 0.05  # the witnesses' choice wins a near tie
                votes[self.practice.corpus.recorded[block].nonzero()] = -1
                suggested[block] = votes.argmax(axis=1)
        return suggested[rows]

    def student(self) -> Answers | None:
        """The sets that the answers would give every row; None if there are none to fit_feedback from."""
        if not self.feedback:
            return None
        accept, open_ = [], []
        for rows in self._blocks(np.arange(len(self.answered.verdict))):
            votes = self.feedback.expected_votes(rows, self.practice.compact(rows))
            accept.append(csr_array(votes >= _ACCEPT, dtype=np.int32))
            open_.append(csr_array((votes >= _REJECT) & (votes < _ACCEPT), dtype=np.int32))
        state = np.full(len(self.answered.verdict), State.ANSWERED, dtype=np.int8)
        return Answers("student", "student", state, vstack(accept, "csr"), vstack(open_, "csr"))

    def _blocks(self, rows: np.ndarray) -> Iterator[np.ndarray]:
        step = _BLOCK_CELLS // max(1000, self.answered.share.shape[1])
        return (rows[start : start + step] for start in range(0, len(rows), step))
