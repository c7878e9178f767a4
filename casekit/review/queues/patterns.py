"""Rows that are filed under one class and read as another, several to a decision: a house rule, or an error."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from casekit.corpus.keys import is_among
from casekit.corpus.masking import mask
from casekit.evidence.categories import Suspect, what_is_wrong, where_to_edit
from casekit.evidence.evidence import Evidence
from casekit.review.items import Item
from casekit.review.queues.base import Handout, Queue, without_copies

_LEAST_IN_PATTERN = 3


class _Pattern(NamedTuple):
    labels: np.ndarray
    suggested: int
    suspect: Suspect | None = None  # the line of the mapping that gave them all


class Patterns(Queue):
    name = "patterns"
    title = "Fix patterns"
    purpose = "These rows are filed alike, but may belong elsewhere. If you file them so on purpose, say that."
    place = 3
    key = "p"
    in_groups = True
    question = "Is the category right for all of these?"

    def __init__(self, evidence: Evidence, handout: Handout) -> None:
        super().__init__(evidence, handout)
        corpus = self.corpus
        shown = evidence.shown
        checked = evidence.checked_mapping
        # The model of the labels has learnt a wrong line as right, so all of its open rows are taken.
        of_suspect = np.isin(checked.of_label, list(checked.suspects))
        is_open = ~evidence.people.votes.judged & ~evidence.panel.votes.supported
        labels = np.flatnonzero(evidence.model.contested | evidence.model.held_back | (of_suspect & is_open))
        labels = labels[~(evidence.model.under_a_rule | evidence.people.in_force.votes.judged)[labels]]
        labels = without_copies(evidence, labels[np.argsort(-shown.p_wrong[labels], kind="stable")])

        self._patterns = []
        for mapping, suspect in checked.suspects.items():
            if len(members := labels[checked.of_label[labels] == mapping]):
                # Those that stand out least come first, since answers on them say most about the line.
                self._patterns.append(_Pattern(members[::-1], int(checked.proposed[mapping]), suspect))
        labels = labels[~of_suspect[labels]]
        alike = pd.Series(labels).groupby([corpus.labels.code[labels], shown.suggested[labels]]).indices
        others = [_Pattern(labels[at], int(other)) for (_, other), at in alike.items() if len(at) >= _LEAST_IN_PATTERN]
        # In order of the wrong labels that each is expected to hold.
        self._patterns += sorted(others, key=lambda pattern: -shown.p_wrong[pattern.labels].sum())

    def items(self, skip: Collection[int] = (), reviewer: str | None = None) -> Iterator[Item]:
        return self._one_by_one(self.groups(skip))

    def groups(self, skip: Collection[int] = ()) -> Iterator[Item]:
        corpus = self.corpus
        for labels, suggested, suspect in self._patterns:
            rows = corpus.labels.row[labels]
            label = corpus.rubric.names[corpus.labels.code[labels[0]]]
            rows = rows[~is_among(corpus.source_keys[rows], list(skip))]
            if len(rows):
                yield self.item(rows.tolist(), label, suggested)._replace(
                    remark=self._fault(suspect) if suspect else ""
                )

    def _fault(self, suspect: Suspect) -> str:
        fault = (
            f"The fault may be one line of the mapping. {what_is_wrong(suspect)} "
            f"To move all of its rows at once, change {where_to_edit(suspect, self.corpus.config)}."
        )
        return mask(pd.Series([fault], dtype="str")).iloc[0]
