"""A reviewer for simulations, who answers from a reference. It goes through the product's queue, but in memory."""

from collections.abc import Sequence

import numpy as np

from casekit.analysis.intervals import Rate
from casekit.corpus.corpus import Corpus
from casekit.results.review import read_people
from casekit.sampling.queue import Queue
from casekit.store.design import PAGE, Design
from casekit.store.log import Answer

Reference = Sequence[Sequence[str] | None]  # for each label, its text's acceptable classes, if they are known


class StandIn:
    def __init__(self, corpus: Corpus, doubt: np.ndarray, reference: Reference, seed: int) -> None:
        self.reviews: list[Answer] = []
        self._seed = seed
        self._open(corpus, doubt, reference, Design("review"))

    def go_on_with(self, corpus: Corpus, doubt: np.ndarray, reference: Reference) -> None:
        """Open an edited or extended file over the same answers and draws."""
        self._open(corpus, doubt, reference, self.review.design)

    @property
    def rate(self) -> Rate:
        return self.review.overall.unsupported

    def hand_out(self, texts: int, batch: str = PAGE) -> np.ndarray:
        queue = Queue.ahead_of(self.review.selection, self._doubt, self._seed)
        labels = queue.waiting(self.people.votes.judged, batch)[:texts]
        design = queue.handing_out(labels, batch).design
        self.people, self.review = read_people(self._corpus, self.reviews, design, queue.frame)
        return labels

    def measure(self, texts: int) -> None:
        self.answer(self.hand_out(texts))

    def answer(self, labels: np.ndarray, reviewer: str = "reference") -> None:
        """Blind, with every class in view."""
        names = tuple(self._corpus.rubric.names)
        self._add(
            [Answer(reviewer, text, fitting, names, None, "measure", None) for text, _, fitting in self._known(labels)]
        )

    def decide(self, labels: np.ndarray) -> None:
        """As in the fix queue: keep the label, or name one class in its place."""
        chosen = [(text, label, (label,) if label in fits else fits[:1]) for text, label, fits in self._known(labels)]
        self._add([Answer("reference", text, to, (label, *to), label, "fix", None) for text, label, to in chosen])

    def _open(self, corpus: Corpus, doubt: np.ndarray, reference: Reference, design: Design) -> None:
        self._corpus, self._doubt, self._reference = corpus, doubt, reference
        self.people, self.review = read_people(corpus, self.reviews, design)

    def _known(self, labels: np.ndarray) -> list[tuple[int, str, tuple[str, ...]]]:
        """The text key, the class and the reference of each label that has one."""
        corpus = self._corpus
        texts, codes = corpus.source_keys[corpus.labels.row[labels]].tolist(), corpus.labels.code[labels]
        return [
            (text, corpus.rubric.names[code], tuple(self._reference[label]))
            for label, text, code in zip(labels, texts, codes, strict=True)
            if self._reference[label] is not None
        ]

    def _add(self, reviews: list[Answer]) -> None:
        self.reviews = self.reviews + reviews
        self.people, self.review = read_people(self._corpus, self.reviews, self.review.design, self.review.frame)
