"""A class for each row that needs one: from the class model, the panel's votes, and before both, people's choice."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from casekit.corpus.corpus import Status
from casekit.evidence.evidence import Evidence
from casekit.judges.people import UNSORTED
from casekit.quality.class_model import LEAST_CHANCE, likeliest
from casekit.stats.answers import Answers

TOP_CLASSES = 5
# A class that every judge accepts gains these odds over one that none does. A lone judge that accepts 85% of right
# classes and 3% of wrong ones would earn 180, but it shares mistakes with the class model, and with the other judges.
_PANEL_ODDS = 50


@dataclass(frozen=True)
class Suggestions:
    """A line for each of `rows`, which are `corpus.needing_a_class`.

    `classes` has the likeliest few, with the suggestion first, and `p_right` their probabilities. A model has no
    say on the rows that are `sorted_by_people`: if they chose a class, that is first, with a probability of 1.
    `fills` marks the rows that may take the suggestion unseen: blanks, invalid codes, and the catch-all rows that
    `clearly_fit` it. `voted` marks those that the panel has answered.
    """

    rows: np.ndarray
    classes: np.ndarray
    p_right: np.ndarray
    clearly_fit: np.ndarray
    fills: np.ndarray
    voted: np.ndarray
    sorted_by_people: np.ndarray


def suggestions(evidence: Evidence, with_votes: bool = True) -> Suggestions:
    corpus = evidence.corpus
    rows = corpus.needing_a_class
    judges = evidence.panel.voters_on_unsorted if with_votes else []
    sorted_into = evidence.people.sorted_into[rows]
    chosen = np.where(sorted_into < len(corpus.rubric.classes), sorted_into, -1)
    # A cell that was filled keeps its class until a person has seen it.
    first = np.where(sorted_into == UNSORTED, corpus.filled_by_model[rows], chosen)
    barred = [code for code in map(corpus.rubric.find, corpus.config.exclude) if code >= 0]

    width = min(TOP_CLASSES, len(corpus.rubric.classes))
    classes = np.zeros((len(rows), width), dtype=int)
    p_right = np.zeros((len(rows), width))
    accepted = np.zeros(len(rows), dtype=bool)
    accepted_alone = np.zeros(len(rows), dtype=bool)
    for block, probabilities in evidence.class_model.of_rows(rows) if len(rows) else ():
        lines = block - len(corpus)
        share = _share_accepting(judges, lines, probabilities.shape)
        odds = probabilities.clip(LEAST_CHANCE) * _PANEL_ODDS**share
        for place in np.flatnonzero(corpus.status[block] == Status.INVALID_CODE):
            # It is as likely to be a slip, or another edition's code, as to say nothing of the class.
            if len(near := corpus.rubric.near_code(corpus.texts["label"].iloc[block[place]])):
                odds[place, near] *= 1 + odds.shape[1] / len(near)
        odds[:, barred] = 0
        decided = chosen[lines] >= 0
        odds[decided] = np.arange(odds.shape[1]) == chosen[lines][decided, None]
        odds /= odds.sum(axis=1, keepdims=True)
        rank = odds + (np.arange(odds.shape[1]) == first[lines, None])
        classes[lines] = top = likeliest(rank, width)
        p_right[lines] = np.take_along_axis(odds, top, axis=1)
        accepted[lines] = share[np.arange(len(lines)), top[:, 0]] > 0.5
        accepted_alone[lines] = accepted[lines] & ((share > 0.5).sum(axis=1) == 1)

    voted = np.any([np.zeros(len(rows), dtype=bool), *(judge.answered for judge in judges)], axis=0)
    is_catch_all = corpus.status[rows] == Status.CATCH_ALL
    by_model = is_catch_all.any() and evidence.proxy_model.catch_alls.suggested[rows] == classes[:, 0]
    clearly_fit = is_catch_all & np.where(voted, accepted_alone | (accepted & by_model), by_model)
    is_sorted = (sorted_into != UNSORTED) | corpus.filed_by_people[rows]
    return Suggestions(
        rows, classes, p_right, clearly_fit, (clearly_fit | ~is_catch_all) & ~is_sorted, voted, is_sorted
    )


def _share_accepting(judges: Sequence[Answers], lines: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Lines by classes, among the judges that answered the line."""
    accepting = sum((judge.accept[lines].toarray() for judge in judges), np.zeros(shape))
    answering = sum((judge.answered[lines] for judge in judges), np.zeros(len(lines)))
    return accepting / answering.clip(1)[:, None]
