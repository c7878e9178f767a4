"""The candidate classes that `taxonomy` finds among the catch-alls, each with its rows."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from casekit.errors import counted
from casekit.evidence.evidence import Evidence
from casekit.judges.people import UNSORTED
from casekit.quality.catchalls import Candidate
from casekit.review.items import Item
from casekit.review.queues.base import ROWS_AT_A_GLANCE, Handout, Queue, Standing


class NewClasses(Queue):
    name = "new-classes"
    title = "Add categories"
    purpose = "These rows are alike, and no category seems to fit them. Give them one, or leave them where they are."
    place = 5
    key = "a"
    in_groups = True
    question = "Leave out any row that differs."

    def __init__(self, evidence: Evidence, handout: Handout) -> None:
        super().__init__(evidence, handout)
        self._seen = [answer.text for answer in self._answered_here]
        self._turned_down = [answer.text for answer in self._answered_here if answer.shown and not answer.accepted]
        self._candidates = sorted(evidence.proxy_model.catch_alls.candidates, key=lambda group: -len(group.rows))

    @property
    def applies(self) -> bool:
        return bool(self._candidates or self._seen)

    def standing(self, changed_texts: Collection[int]) -> Standing:
        groups = sum(1 for _ in self.items())
        return Standing(False, f"{self.purpose} {counted(groups, 'group is', 'groups are')} left.")

    def items(self, skip: Collection[int] = (), reviewer: str | None = None) -> Iterator[Item]:
        """The first rows of each group. Once some have been left where they are, their group is not offered again."""
        for candidate in self._candidates:
            keys = self.corpus.source_keys[candidate.rows]
            if np.isin(keys, [*skip, *self._turned_down]).any():
                continue
            sorted_into = self.evidence.people.sorted_into[candidate.rows]
            rows = candidate.rows[(sorted_into < 0) & ~np.isin(keys, self._seen) & ~pd.Index(keys).duplicated()]
            if len(rows):
                yield self._first_of(rows.tolist(), self._chosen_for(candidate), candidate.phrases)

    def after(self, item: Item, chosen: Sequence[str]) -> Item | None:
        """The groups are found anew for a new class, so the rest of this one follows from the item itself."""
        was_placed = item.suggested if item.new_class is None else None
        target = next(iter(chosen), was_placed)
        return self._first_of(item.rest, target, []) if item.rest and target else None

    def _chosen_for(self, candidate: Candidate) -> str | None:
        """The class that most of the group's answered rows went to."""
        into = self.evidence.people.sorted_into[candidate.rows]
        commonest = pd.Series(into[into != UNSORTED]).mode().max()
        return self.corpus.destinations[int(commonest)] if commonest >= 0 else None

    def _first_of(self, rows: Sequence[int], target: str | None, phrases: list[str]) -> Item:
        labels = self.corpus.texts["label"].iloc[list(rows)].tolist()
        shown = [row for row, label in zip(rows, labels, strict=True) if label == labels[0]][:ROWS_AT_A_GLANCE]
        remark = f"This group has {counted(len(rows), 'row')} to decide on."
        if phrases:
            remark += f" Typical words: {', '.join(phrases)}."
        return self.group(shown, labels[0], target)._replace(
            rest=[row for row in rows if row not in shown],
            new_class=phrases[0].capitalize() if phrases else None,
            remark=remark,
        )
