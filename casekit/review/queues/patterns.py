"""Rows that are filed under one class and read as another, several to a decision: a convention, or an error."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from casekit.errors import counted
from casekit.evidence.evidence import Evidence
from casekit.review.items import Item
from casekit.review.queues.base import ROWS_AT_A_GLANCE, Handout, Queue, without_copies

_LEAST_IN_PATTERN = 3


class Patterns(Queue):
    name = "patterns"
    title = "Fix patterns"
    purpose = "These rows are filed alike, but may belong elsewhere. If that is how you mean to file them, keep it."
    place = 3
    key = "p"
    in_groups = True
    question = "Is the category right for all of these? Leave out any row that differs."

    def __init__(self, evidence: Evidence, handout: Handout) -> None:
        super().__init__(evidence, handout)
        corpus = self.corpus
        shown = evidence.shown
        left_out = [review.text for review in evidence.people.reviews if not review.shown]
        labels = np.flatnonzero(evidence.model.contested | evidence.model.held_back)
        labels = labels[~np.isin(corpus.source_keys[corpus.labels.row[labels]], left_out)]
        labels = without_copies(evidence, labels[np.argsort(-shown.p_wrong[labels], kind="stable")])
        members = pd.Series(labels).groupby([corpus.labels.code[labels], shown.suggested[labels]]).indices
        patterns = [(labels[at], int(other)) for (_, other), at in members.items() if len(at) >= _LEAST_IN_PATTERN]
        # In order of the wrong labels that each is expected to hold.
        self._patterns = sorted(patterns, key=lambda pattern: -shown.p_wrong[pattern[0]].sum())

    @property
    def applies(self) -> bool:
        return bool(self._patterns or self._answered_here)

    def items(self, skip: Collection[int] = (), reviewer: str | None = None) -> Iterator[Item]:
        corpus = self.corpus
        for labels, suggested in self._patterns:
            rows = corpus.labels.row[labels]
            label = corpus.rubric.names[corpus.labels.code[labels[0]]]
            rows = rows[~np.isin(corpus.source_keys[rows], list(skip))]
            for start in range(0, len(rows), ROWS_AT_A_GLANCE):
                shown = rows[start : start + ROWS_AT_A_GLANCE].tolist()
                item = self.group(shown, label, self.item(shown, label, suggested).suggested)
                yield item._replace(remark=f"This pattern has {counted(len(rows) - start, 'row')} to decide on.")
