"""People's side of the evidence: their answers, and the sample that the blind ones come from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casekit.analysis.answers import Answers
from casekit.analysis.votes import count_votes
from casekit.corpus.corpus import Corpus
from casekit.judges.people import People
from casekit.sampling.design import Design
from casekit.sampling.frame import Frame, merged_classes
from casekit.sampling.queue import Queue, up_to_date
from casekit.sampling.selection import ENOUGH_ANSWERS, Selection, current_frame
from casekit.sampling.survey import Survey
from casekit.store.store import Review


@dataclass(frozen=True)
class PeoplesReview:
    people: People
    design: Design
    frame: Frame

    @classmethod
    def of(cls, corpus: Corpus, reviews: list[Review], design: Design, last: Frame | None = None) -> "PeoplesReview":
        """The `last` frame is used again if it still holds, since matching a large file takes seconds."""
        people = People(reviews, corpus, merged_classes(corpus, design.strata))
        return cls(people, design, current_frame(corpus, design, people.blindly_answered_texts, last))

    def with_answers(self, reviews: list[Review]) -> "PeoplesReview":
        """The same design, with these in place of the answers so far."""
        return PeoplesReview.of(self.frame.corpus, reviews, self.design, self.frame)

    def drawn_further(self, doubt: np.ndarray, batch: str, texts: int, seed: int) -> tuple["PeoplesReview", np.ndarray]:
        """With the next `texts` of the queue handed out; and a label of each. `doubt` sets new labels' chances."""
        corpus, every_label = self.frame.corpus, np.ones(len(doubt), dtype=bool)
        queue = Queue.of(up_to_date(self.survey.selection, every_label, doubt, seed), self.frame)
        labels = queue.waiting(self.people.votes.judged, batch)[:texts]
        design = queue.handing_out(labels, batch).design
        frame = current_frame(corpus, design, self.people.blindly_answered_texts, queue.frame)
        return PeoplesReview(self.people, design, frame), labels

    @cached_property
    def reviewers(self) -> list[Answers]:
        """By line of the frame."""
        return self.people.answers(self.frame.text, self.frame.code) if len(self.frame.gone) else self.people.reviewers

    @cached_property
    def survey(self) -> Survey:
        frame, votes = self.frame, self.people.votes
        if len(frame.gone):
            votes = count_votes(self.reviewers, frame.code, len(frame.corpus.rubric.classes))
        answered_at, blind = self.people.first_answers(frame.text, frame.code)
        selection, blind_votes = Selection(self.design, frame, answered_at >= 0, blind, answered_at), None
        if any(review.label is not None for review in self.people.reviews):
            blind_answers = self.people.answers(frame.text, frame.code, only="blind")
            blind_votes = count_votes(blind_answers, frame.code, len(frame.corpus.rubric.classes))
        return Survey(selection, votes, True, blind_votes, self.people.gives_whole_sets)

    @cached_property
    def rejected_by_search(self) -> np.ndarray:
        """The keys of today's texts with a label that was rejected, but perhaps only because nobody thought of it."""
        if not self.people:
            return np.zeros(0, dtype=np.int64)
        frame = self.frame
        lines = self.survey.votes.unsupported & self.people.only_searched(frame.text, frame.code)
        texts = np.unique(frame.text[lines & (frame.present | self.survey.selection.drawn)])
        return texts[np.isin(texts, frame.text[frame.today])]

    @cached_property
    def random_answers(self) -> int:
        """The texts of the random sample on which people could tell."""
        return len(
            np.unique(
                self.frame.text[
                    self.survey.selection.drawn & (self.survey.votes.supported | self.survey.votes.unsupported)
                ]
            )
        )

    @cached_property
    def has_rate(self) -> bool:
        """Whether there are enough answers for a headline, though it may stand for only some of the rows."""
        if not self.people or self.survey.overall.unsupported.rate is None:
            return False
        return self.random_answers >= ENOUGH_ANSWERS or bool(self.people.votes.judged.all())

    @property
    def measured(self) -> bool:
        """Whether people's rate stands for every row. It is then the only one shown."""
        return self.has_rate and self.survey.stands_for_every_row

    @cached_property
    def weight(self) -> np.ndarray:
        """For each of today's labels, how many people's answer on it stands for."""
        if not (self.people and self.design):
            return np.zeros(len(self.frame.corpus.labels))
        return self.people.votes.judged * self.survey.selection.stands_for[self.frame.today]

    @cached_property
    def set_aside(self) -> dict[str, int]:
        """People's answers that count nowhere, by reason. One on a drawn label that has gone still counts."""
        if not self.people:
            return {}
        counting = self.frame.present | self.survey.selection.drawn | self.survey.selection.picked
        return self.people.set_aside(self.frame.text[counting], self.frame.code[counting])
