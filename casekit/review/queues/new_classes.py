"""The candidate classes that `taxonomy` finds among the catch-alls, each with its rows."""

from collections.abc import Collection, Iterator

import pandas as pd

from casekit.corpus.keys import is_among
from casekit.errors import counted
from casekit.evidence.evidence import Evidence
from casekit.judges.people import UNSORTED
from casekit.quality.catchalls import Candidate
from casekit.review.items import Item
from casekit.review.queues.base import Handout, Queue, Standing


class NewClasses(Queue):
    name = "new-classes"
    title = "Add categories"
    purpose = "These rows are alike, and no category seems to fit them. Give them one, or leave them where they are."
    place = 5
    key = "a"
    in_groups = True
    question = "Do these need a category of their own?"

    def __init__(self, evidence: Evidence, handout: Handout) -> None:
        super().__init__(evidence, handout)
        self._seen = [answer.text for answer in self._answered_here]
        self._turned_down = [answer.text for answer in self._answered_here if answer.shown and not answer.accepted]
        self._candidates = sorted(evidence.proxy_model.catch_alls.candidates, key=lambda group: -len(group.rows))

    @property
    def applies(self) -> bool:
        return bool(len(self.corpus) and self.corpus.catch_all_names)

    def standing(self, changed_texts: Collection[int]) -> Standing:
        groups = sum(1 for _ in self.groups())
        return Standing(False, f"{self.purpose} {counted(groups, 'group is', 'groups are')} left.")

    def items(self, skip: Collection[int] = (), reviewer: str | None = None) -> Iterator[Item]:
        return self._one_by_one(self.groups(skip))

    def groups(self, skip: Collection[int] = ()) -> Iterator[Item]:
        """Once some of a group's rows have been left where they are together, it is not offered again."""
        for candidate in self._candidates:
            keys = self.corpus.source_keys[candidate.rows]
            if is_among(keys, self._turned_down).any():
                continue
            filed = pd.DataFrame({"text": keys, "label": self.corpus.texts["label"].array[candidate.rows]})
            is_open = (self.evidence.people.sorted_into[candidate.rows] < 0) & ~is_among(keys, [*skip, *self._seen])
            if rows := candidate.rows[is_open & ~filed.duplicated().to_numpy()].tolist():
                phrases = candidate.phrases
                yield self.item(rows)._replace(
                    suggested=self._chosen_for(candidate),
                    new_class=phrases[0].capitalize() if phrases else "",
                    remark=f"Typical words: {', '.join(phrases)}." if phrases else "",
                )

    def _chosen_for(self, candidate: Candidate) -> str | None:
        """The class that most of the group's answered rows went to."""
        into = self.evidence.people.sorted_into[candidate.rows]
        commonest = pd.Series(into[into != UNSORTED]).mode().max()
        return self.corpus.destinations[int(commonest)] if commonest >= 0 else None
