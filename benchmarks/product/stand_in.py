"""A reviewer for simulations, who answers from a reference. It goes through the product's queue, but in memory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from casekit.corpus.corpus import Corpus
from casekit.evidence.surveys import blind_survey, queue_survey
from casekit.judges.people import People
from casekit.sampling.frame import Frame
from casekit.sampling.queue import SampleQueue
from casekit.stats.intervals import Rate
from casekit.store.design import PAGE, Design
from casekit.store.log import SECOND_LOOK, Answer

Reference = Sequence[Sequence[str] | None]  # for each label, its text's acceptable classes, if they are known


@dataclass(frozen=True)
class Habits:
    """A `slip` gives the opposite verdict, at either look. `defers` is the chance that a label is waved through."""

    slips: float = 0.0
    defers: float = 0.0
    ticks_only_the_best: bool = False


class StandIn:
    def __init__(
        self, corpus: Corpus, p_wrong: np.ndarray, reference: Reference, seed: int, habits: Habits | None = None
    ) -> None:
        self.reviews: list[Answer] = []
        self.habits = habits or Habits()
        self._seed = seed
        self._rng = np.random.default_rng(seed)
        self._open(corpus, p_wrong, reference, Design("review"))

    def go_on_with(self, corpus: Corpus, p_wrong: np.ndarray, reference: Reference) -> None:
        """Open an edited or extended file over the same answers and draws."""
        self._open(corpus, p_wrong, reference, self.review.design)

    @property
    def rate(self) -> Rate:
        return self.review.overall.unsupported

    @property
    def blind_rate(self) -> Rate:
        return blind_survey(self.people, self.review).overall.unsupported

    @property
    def blind_answers(self) -> int:
        return sum(answer.label is None for answer in self.reviews)

    def record_assignment(self, texts: int, batch: str = PAGE) -> np.ndarray:
        queue = SampleQueue.ahead_of(self.review.selection, self._doubt, self._seed)
        labels = queue.waiting(self.people.votes.judged, batch)[:texts]
        self._read(queue.assigning(labels, batch).design, queue.frame)
        return labels

    def measure(self, texts: int) -> None:
        self.answer(self.record_assignment(texts))

    def answer(self, labels: np.ndarray, reviewer: str = "reference") -> None:
        """Blind, with every class in view; and then a second look, if that leaves out the label."""
        names = tuple(self._corpus.rubric.names)
        answers = []
        for text, label, fitting in self._known(labels):
            ticks = fitting[:1] if self.habits.ticks_only_the_best else fitting
            if self._slips():
                ticks = self._in_place_of(label, fitting) if label in ticks else (label,)
            answers.append(Answer(reviewer, text, ticks, names, None, "measure", None))
            if label not in ticks:
                keeps = ((label in fitting) != self._slips()) or self._rng.random() < self.habits.defers
                chosen = (label,) if keeps else ticks[:1]
                answers.append(Answer(reviewer, text, chosen, (label, *chosen), label, SECOND_LOOK, None))
        self._add(answers)

    def decide(self, labels: np.ndarray) -> None:
        """As in the fix queue: keep the label, or name one class in its place."""
        chosen = [(text, label, (label,) if label in fits else fits[:1]) for text, label, fits in self._known(labels)]
        self._add([Answer("reference", text, to, (label, *to), label, "fix", None) for text, label, to in chosen])

    def _slips(self) -> bool:
        return self._rng.random() < self.habits.slips

    def _in_place_of(self, label: str, fitting: Sequence[str]) -> tuple[str, ...]:
        return tuple(name for name in self._corpus.rubric.names if name != label and name not in fitting)[:1]

    def _open(self, corpus: Corpus, p_wrong: np.ndarray, reference: Reference, design: Design) -> None:
        self._corpus = corpus
        self._doubt = p_wrong
        self._reference = reference
        self._read(design, None)

    def _known(self, labels: np.ndarray) -> list[tuple[int, str, tuple[str, ...]]]:
        """The text key, the class and the reference of each label that has one."""
        corpus = self._corpus
        texts = corpus.source_keys[corpus.labels.row[labels]].tolist()
        codes = corpus.labels.code[labels]
        return [
            (text, corpus.rubric.names[code], tuple(self._reference[label]))
            for label, text, code in zip(labels, texts, codes, strict=True)
            if self._reference[label] is not None
        ]

    def _add(self, reviews: list[Answer]) -> None:
        self.reviews = self.reviews + reviews
        self._read(self.review.design, self.review.frame)

    def _read(self, design: Design, last: Frame | None) -> None:
        self.people = People(self.reviews, self._corpus)
        self.review = queue_survey(self.people, design, last)
