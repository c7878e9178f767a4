"""People's answers, laid over the sample that the blind ones come from."""

from collections.abc import Sequence

import numpy as np

from casekit.analysis.votes import count_votes
from casekit.corpus.corpus import Corpus
from casekit.judges.people import People
from casekit.sampling.frame import Frame, merged_classes
from casekit.sampling.selection import Selection, current_frame
from casekit.sampling.survey import Survey
from casekit.store.design import Design
from casekit.store.log import Answer


def read_people(
    corpus: Corpus, answers: Sequence[Answer], design: Design, last: Frame | None = None
) -> tuple[People, Survey]:
    """The `last` frame is used again if it still holds, since matching a large file takes seconds."""
    people = People(answers, corpus, merged_classes(corpus, design.strata))
    frame = current_frame(corpus, design, people.blindly_answered_texts, last)
    classes = len(corpus.rubric.classes)
    voters, votes = people.reviewers, people.votes
    if len(frame.gone):
        voters = people.answers(frame.text, frame.code)
        votes = count_votes(voters, frame.code, classes)

    answered_at, blind = people.first_answers(frame.text, frame.code)
    selection = Selection(design, frame, answered_at >= 0, blind, answered_at)
    blind_votes = None
    if any(answer.label is not None for answer in answers):
        blind_votes = count_votes(people.answers(frame.text, frame.code, only="blind"), frame.code, classes)
    survey = Survey(selection, voters, votes, True, blind_votes=blind_votes, whole_sets=people.gives_whole_sets)
    return people, survey


def rejected_by_search(people: People, review: Survey) -> np.ndarray:
    """The keys of today's texts with a label that was rejected, but perhaps only because nobody thought of it."""
    if not people:
        return np.zeros(0, dtype=np.int64)
    frame = review.frame
    lines = review.votes.unsupported & people.only_searched(frame.text, frame.code)
    texts = np.unique(frame.text[lines & (frame.present | review.selection.drawn)])
    return texts[np.isin(texts, frame.text[frame.today])]
