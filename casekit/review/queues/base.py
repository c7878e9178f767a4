"""What a queue is, to the page and to a sheet."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from casekit.results.evidence import Evidence
from casekit.review.items import Item
from casekit.store.store import Store

_OTHER_CLASSES = 4  # that a decision offers


class Handout(NamedTuple):
    """Who a queue is opened for: the page or a sheet (`batch`), and for how many items."""

    batch: str
    size: int
    seed: int


class Queue(ABC):
    """A queue as of some evidence. Opening one may take seconds, while `items` must be quick."""

    name: ClassVar[str]
    title: ClassVar[str]
    place: ClassVar[int]  # among the page's tabs
    key: ClassVar[str]  # that opens it on the page
    question: ClassVar[str]
    letter: ClassVar[str] = "f"  # that its items start with on a sheet, and that says how they are read back

    def __init__(self, evidence: Evidence, handout: Handout) -> None:
        """This stores nothing. A queue that draws a sample replaces `self.evidence` with one that knows its strata."""
        self.evidence, self.corpus = evidence, evidence.corpus

    @abstractmethod
    def items(self, skip: Collection[int] = (), reviewer: str | None = None) -> Iterator[Item]:
        """In the order of asking, without the texts that have these keys."""

    def hand_out(self, items: Sequence[Item], store: Store) -> None:  # noqa: B027
        """Store how these items were chosen, now that they are answered or out on a sheet."""

    def item(self, rows: Sequence[int], label: str | None = None, suggested: int = -1) -> Item:
        """About rows that share the `label`, which is by default their first. This is also how one is reopened."""
        corpus, names = self.corpus, self.corpus.rubric.names
        labels, others = [corpus.texts["label"].iloc[rows[0]]], [suggested]
        if corpus.invalid[rows[0]]:
            others += self.evidence.screening.catch_alls.recodings[int(rows[0])]
        elif not corpus.excluded[rows[0]]:
            of_row = corpus.labels.of_row(rows[0])
            labels = [names[k] for k in corpus.labels.code[of_row]]
            others += self.evidence.screening.features.rivals[of_row.start].tolist()
        offered = [name for name in dict.fromkeys(names[k] for k in others if k >= 0) if name not in labels]
        label = label if label in labels else labels[0]
        item = self._about(rows, [*labels, *offered[:_OTHER_CLASSES]])._replace(label=label, labels=labels)
        if not offered:
            return item
        return item._replace(suggested=offered[0], proposal=[*(name for name in labels if name != label), offered[0]])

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
