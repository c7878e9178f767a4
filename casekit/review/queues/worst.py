"""The labels that no person has answered and no house rule covers, those that are most likely to be wrong first."""

from collections.abc import Collection, Iterator

import numpy as np

from casekit.corpus.corpus import Status
from casekit.evidence.class_changes import unplaced_rows
from casekit.evidence.evidence import Evidence
from casekit.review.items import Item
from casekit.review.queues.base import Handout, Queue, without_copies


class Worst(Queue):
    name = "fix"
    title = "Fix worst"
    purpose = "These rows are the likeliest to be in the wrong category. Keep each where it is, or move it."
    place = 2
    key = "w"
    question = "Is the category right?"

    def __init__(self, evidence: Evidence, handout: Handout) -> None:
        super().__init__(evidence, handout)
        self._labels = worst_labels(evidence)[: handout.size]
        self._suggested = evidence.shown.suggestions(self._labels)
        self._returned = [
            unplaced for unplaced in unplaced_rows(evidence) if self.corpus.status[unplaced.row] == Status.AUDITED
        ]

    def items(self, skip: Collection[int] = (), reviewer: str | None = None) -> Iterator[Item]:
        yield from self._returning(skip)
        reasons = self.evidence.reasons
        for label, suggested in zip(self._labels, self._suggested, strict=True):
            if self._text(label) not in skip:
                remark = f"A language model says: {reasons[label]}" if reasons is not None and reasons[label] else ""
                yield self._of_label(label, suggested)._replace(remark=remark)


def worst_labels(evidence: Evidence) -> np.ndarray:
    p_wrong = evidence.shown.p_wrong
    labels = np.flatnonzero(~evidence.answered.by_people & ~evidence.model.under_a_rule & np.isfinite(p_wrong))
    order = np.lexsort((evidence.corpus.label_keys[labels], -p_wrong[labels]))
    return without_copies(evidence, labels[order])
