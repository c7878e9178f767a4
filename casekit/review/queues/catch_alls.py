"""The excluded rows that nobody has sorted: invalid codes, and then those with the surest suggestions."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from casekit.judges.people import UNSORTED
from casekit.results.evidence import Evidence
from casekit.review.items import Item
from casekit.review.queues.base import Handout, Queue


class SortCatchAlls(Queue):
    name, title, place, key = "catch-alls", "Sort catch-alls", 4, "o"
    question = "Does this belong to one of the classes?"

    def __init__(self, evidence: Evidence, handout: Handout) -> None:
        super().__init__(evidence, handout)
        catch_alls = evidence.screening.catch_alls
        rows = np.concatenate(
            [np.array([*catch_alls.recodings], dtype=int), catch_alls.surest_first, self.corpus.catch_alls]
        )
        rows = rows[evidence.people.sorted_into[rows] == UNSORTED]
        filed = pd.DataFrame({"text": self.corpus.source_keys[rows], "label": self.corpus.texts["label"].array[rows]})
        self._rows, self._suggested = rows[~filed.duplicated().to_numpy()], catch_alls.suggested

    def items(self, skip: Collection[int] = (), reviewer: str | None = None) -> Iterator[Item]:
        return (self.item([row]) for row in self._rows if int(self.corpus.source_keys[row]) not in skip)

    def item(self, rows: Sequence[int], label: str | None = None, suggested: int = -1) -> Item:
        item = super().item(rows, label, self._suggested[rows[0]])
        return item._replace(remark="The codebook does not have this code.") if self.corpus.invalid[rows[0]] else item
