"""What a queue is, to the page and to a sheet."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Status
from casekit.errors import counted
from casekit.evidence.class_changes import Unplaced
from casekit.evidence.evidence import Evidence
from casekit.review.items import Item
from casekit.store.log import Answer
from casekit.store.store import Store

OTHER_CLASSES = 4  # that a decision offers
# The likeliest mistakes come first. So once under a tenth of the latest rows need a change, the next will need fewer.
_LATEST_ROWS = 20
_WORTH_GOING_ON = 2


class Handout(NamedTuple):
    """Who a queue is opened for: the page or a sheet (`batch`), and for how many items."""

    batch: str
    size: int
    seed: int
    each_group: bool = False


class Standing(NamedTuple):
    """Whether the work in a queue is `finished`, and how to tell a reviewer where it stands."""

    finished: bool
    said: str = ""


class Queue(ABC):
    """A queue as of some evidence. Opening one may take seconds, while `items` must be quick."""

    name: ClassVar[str]
    title: str
    purpose: str  # a sentence or two for somebody who has never seen it
    left: str = ""  # a sentence on how many rows are left, where that is a fixed number
    place: ClassVar[int]  # among the page's tabs
    key: ClassVar[str]  # that opens it on the page
    in_groups: ClassVar[bool] = False  # whether the page shows its `groups` in the table
    question: ClassVar[str]
    letter: ClassVar[str] = "f"  # that its items start with on a sheet, and that says how they are read back

    def __init__(self, evidence: Evidence, handout: Handout) -> None:
        """This stores nothing. A queue that draws a sample replaces `self.evidence` with one that knows its strata."""
        self.evidence = evidence
        self.corpus = evidence.corpus
        self._answered_here = [answer for answer in evidence.people.reviews if answer.why == self.name]
        self._returned: list[Unplaced] = []

    @abstractmethod
    def items(self, skip: Collection[int] = (), reviewer: str | None = None) -> Iterator[Item]:
        """In the order of asking, without the texts that have these keys."""

    @property
    def applies(self) -> bool:
        """Whether the page has a tab for it. No answer may change that, or tabs would come and go."""
        return bool(len(self.corpus))

    def standing(self, changed_texts: Collection[int]) -> Standing:
        """While it has items. `changed_texts` has the keys of those that `fix` would correct."""
        ours = (None, self.corpus.dataset_id)
        answers = [answer for answer in self._answered_here if answer.dataset_id in ours]
        by_text = {answer.text: answer for answer in answers if answer.accepted is not None}
        latest = list(by_text.values())[-_LATEST_ROWS:]
        if not latest:
            return Standing(False)
        changes = sum(answer.text in changed_texts or self._asks_for_a_change(answer) for answer in latest)
        said = f"{changes} of the last {counted(len(latest), 'row')} here needed a change."
        if len(latest) < _LATEST_ROWS or changes >= _WORTH_GOING_ON or self._returned:
            return Standing(False, said)
        return Standing(True, f"{said} The likeliest came first, so this is a good place to stop.")

    def groups(self, skip: Collection[int] = ()) -> Iterator[Item]:
        """The rows of `items`, gathered into those that one decision may suit."""
        return self.items(skip)

    def choices(self, row: int) -> Sequence[str]:
        """The classes to offer first for a row of a group."""
        return self.item([row]).choices

    def record_assignment(self, items: Sequence[Item], store: Store) -> None:  # noqa: B027
        """Store how these items were chosen, now that they are answered or out on a sheet."""

    def _one_by_one(self, groups: Iterator[Item]) -> Iterator[Item]:
        for group in groups:
            suggested = self.corpus.rubric.find(group.suggested) if group.suggested else -1
            for row in group.rows:
                yield self.item([row], group.label, suggested)._replace(remark=group.remark)

    def item(self, rows: Sequence[int], label: str | None = None, suggested: int = -1) -> Item:
        """About rows that share the `label`, which is by default their first. This is also how one is reopened."""
        corpus = self.corpus
        names = corpus.rubric.names
        labels = [corpus.texts["label"].iloc[rows[0]]]
        others = [suggested]
        if corpus.status[rows[0]] == Status.AUDITED:
            of_row = corpus.labels.of_row(rows[0])
            labels = [names[k] for k in corpus.labels.code[of_row]]
            others += self.evidence.proxy_model.features.rivals[of_row.start].tolist()
        offered = [name for name in dict.fromkeys(names[k] for k in others if k >= 0) if name not in labels]
        label = label if label in labels else labels[0]
        item = self._about(rows, [*labels, *offered[:OTHER_CLASSES]])._replace(label=label, labels=labels)
        if not offered:
            return item
        return item._replace(suggested=offered[0], proposal=[*(name for name in labels if name != label), offered[0]])

    def _asks_for_a_change(self, answer: Answer) -> bool:
        if self.corpus.rubric.find(str(answer.label)) < 0:  # a catch-all, which is kept by accepting nothing
            return bool(answer.accepted)
        return answer.label not in (answer.accepted or ())

    def _returning(self, skip: Collection[int]) -> Iterator[Item]:
        """The rows that are asked about again, since the class list has changed."""
        for row, label, suggested, chosen, lost in self._returned:
            if int(self.corpus.source_keys[row]) in skip:
                continue
            item = self.item([row], label, suggested)
            if lost:
                yield item._replace(
                    remark=f"This row is back: it was moved to “{chosen}”, which is no longer a category."
                )
                continue
            is_new = f"“{self.corpus.rubric.titles[suggested]}” is new"
            if chosen and chosen != label:
                remark = f"This row is back: it was moved to “{chosen}”, but {is_new}."
                yield item._replace(remark=remark, choices=[chosen, *item.choices], moved_to=[chosen])
            else:
                yield item._replace(remark=f"This row is back: no category fitted it, but {is_new}.")

    def _about(self, rows: Sequence[int], choices: Sequence[str]) -> Item:
        texts, shown = (keys[list(rows)].tolist() for keys in (self.corpus.source_keys, self.corpus.text_keys))
        return Item(self.name, [*map(int, rows)], texts, shown, choices)

    def _of_label(self, label: int, suggested: int = -1) -> Item:
        labels = self.corpus.labels
        return self.item([labels.row[label]], self.corpus.rubric.names[labels.code[label]], suggested)

    def _text(self, label: int) -> int:
        return int(self.corpus.source_keys[self.corpus.labels.row[label]])


def without_copies(evidence: Evidence, labels: np.ndarray) -> np.ndarray:
    """One answer settles all copies of a text that share a label."""
    corpus = evidence.corpus
    filed = pd.DataFrame({"text": corpus.source_keys[corpus.labels.row[labels]], "label": corpus.labels.code[labels]})
    return labels[~filed.duplicated().to_numpy()]
