"""The excluded rows that nobody has sorted: invalid codes, and then those with the surest suggestions."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Status
from casekit.evidence.class_changes import unplaced_rows
from casekit.evidence.evidence import Evidence
from casekit.judges.people import UNSORTED
from casekit.quality.label_features import graded
from casekit.review.items import Item
from casekit.review.queues.base import OTHER_CLASSES, Handout, Queue


class SortCatchAlls(Queue):
    name = "catch-alls"
    place = 4
    key = "o"
    question = "Does it belong in one of the categories?"

    def __init__(self, evidence: Evidence, handout: Handout) -> None:
        super().__init__(evidence, handout)
        corpus = self.corpus
        self._catch_alls = evidence.proxy_model.catch_alls
        invalid = np.array([*self._catch_alls.recodings], dtype=int)
        rows = np.concatenate([invalid, self._catch_alls.surest_first, corpus.needing_a_class])
        rows = rows[evidence.people.sorted_into[rows] == UNSORTED]
        filed = pd.DataFrame({"text": corpus.source_keys[rows], "label": corpus.texts["label"].array[rows]})
        self._rows = rows[~filed.duplicated().to_numpy()]
        self._returned = [
            unplaced for unplaced in unplaced_rows(evidence) if corpus.status[unplaced.row] != Status.AUDITED
        ]

        names = [
            f"“{name}”" for name in corpus.texts["label"][corpus.status == Status.CATCH_ALL].value_counts().index[:3]
        ]
        self.title = f"Sort {names[0]}" if names else "Sort invalid codes"
        kinds = names + ["a code that is not on the list"] if corpus.invalid_codes else names
        self.purpose = f"These rows are filed under {' or '.join(kinds)}. Move each that has a better category."

    @property
    def applies(self) -> bool:
        return bool(len(self.corpus.needing_a_class))

    def items(self, skip: Collection[int] = (), reviewer: str | None = None) -> Iterator[Item]:
        yield from self._returning(skip)
        yield from (self.item([row]) for row in self._rows if int(self.corpus.source_keys[row]) not in skip)

    def item(self, rows: Sequence[int], label: str | None = None, suggested: int = -1) -> Item:
        """Its own label is no choice: another key keeps that."""
        row = rows[0]
        item = super().item(rows, label, suggested if suggested >= 0 else self._catch_alls.suggested[row])
        if self.corpus.status[row] == Status.AUDITED:  # it has been moved since
            return item
        choices = [name for name in item.choices if name != item.label]
        if self.corpus.status[row] == Status.INVALID_CODE:
            return item._replace(choices=choices, remark="This code is not on the list.")
        if proxy := self.evidence.proxy_model.proxy_of_every_text:
            [log_odds] = graded(proxy, np.array([row]))
            choices += [self.corpus.rubric.names[k] for k in np.argsort(-log_odds, kind="stable")[:OTHER_CLASSES]]
        return item._replace(choices=[name for name in dict.fromkeys(choices) if name != item.label][:OTHER_CLASSES])
