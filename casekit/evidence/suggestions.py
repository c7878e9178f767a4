"""A class for each row that needs one: from the class model, the panel's votes, and before both, people's choice."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from casekit.corpus.corpus import Corpus, Status
from casekit.corpus.mapping_file import names_a_table
from casekit.evidence.evidence import Evidence
from casekit.judges.people import UNSORTED
from casekit.quality.class_model import LEAST_CHANCE, ClassModel, likeliest
from casekit.quality.splits import among_candidates
from casekit.stats.answers import Answers
from casekit.stats.ridge import Scored

TOP_CLASSES = 5
# A class that every judge accepts gains these odds over one that none does. A lone judge that accepts 85% of right
# classes and 3% of wrong ones would earn 180, but it shares mistakes with the class model, and with the other judges.
_PANEL_ODDS = 50


@dataclass(frozen=True)
class Suggestions:
    """A line for each of `rows`, which are `corpus.needing_a_class`.

    `classes` has the likeliest few, with the suggestion first, and `p_right` their probabilities. A model has no
    say on the rows that are `sorted_by_people`: if they chose a class, that is first, with a probability of 1.
    `fills` marks the rows that may take the suggestion unseen: blanks, splits, invalid codes, and the catch-all rows
    that `clearly_fit` it. `voted` marks those that the panel has answered.
    """

    rows: np.ndarray
    classes: np.ndarray
    p_right: np.ndarray
    clearly_fit: np.ndarray
    fills: np.ndarray
    voted: np.ndarray
    sorted_by_people: np.ndarray


def suggestions(evidence: Evidence, with_votes: bool = True, model: ClassModel | None = None) -> Suggestions:
    """The `model` is by default the one that has learnt from every answer."""
    corpus = evidence.corpus
    rows = corpus.needing_a_class
    judges = evidence.panel.voters_on_unsorted if with_votes else []
    ranking = _ranking(evidence, model, judges)
    classes = ranking["classes"].copy()
    p_right = ranking["p_right"].copy()

    sorted_into = evidence.people.sorted_into[rows]
    for line in np.flatnonzero((sorted_into >= 0) & (sorted_into < len(corpus.rubric.classes))):
        classes[line] = list(dict.fromkeys([sorted_into[line], *classes[line]]))[: classes.shape[1]]
        p_right[line] = np.arange(classes.shape[1]) == 0

    voted = np.any([np.zeros(len(rows), dtype=bool), *(judge.answered for judge in judges)], axis=0)
    is_catch_all = corpus.status[rows] == Status.CATCH_ALL
    by_model = is_catch_all.any() and evidence.proxy_model.catch_alls.suggested[rows] == classes[:, 0]
    by_panel = ranking["accepted"] & (ranking["no_rival"] | by_model)
    clearly_fit = is_catch_all & np.where(voted, by_panel, by_model)
    is_sorted = (sorted_into != UNSORTED) | corpus.filed_by_people[rows]
    fills = (clearly_fit | ~is_catch_all) & ~is_sorted & ~np.isin(rows, list(evidence.people.disputed))
    if names_a_table(corpus.config.mapping):  # a category that the table lacks needs a line, and no guesses
        fills &= ~is_catch_all | (corpus.texts["rule"].iloc[rows] != "").to_numpy()
    return Suggestions(rows, classes, p_right, clearly_fit, fills, voted, is_sorted)


def _ranking(evidence: Evidence, model: ClassModel | None, judges: Sequence[Answers]) -> Mapping[str, np.ndarray]:
    corpus = evidence.corpus
    if not len(corpus.needing_a_class):
        return _ranked(corpus, [], judges)
    model = model or evidence.class_model
    votes = [(judge.answered, judge.accept) for judge in judges]
    inputs = corpus.content, evidence.proxy_model.content, model.taught, votes
    return corpus.cache.arrays(
        "suggestions", inputs, lambda: _ranked(corpus, model.of_rows(corpus.needing_a_class), judges)
    )


def _ranked(corpus: Corpus, blocks: Iterable[Scored], judges: Sequence[Answers]) -> dict[str, np.ndarray]:
    """With whether most judges have `accepted` a row's first class, and whether they have accepted `no_rival`."""
    count = len(corpus.needing_a_class)
    width = min(TOP_CLASSES, len(corpus.rubric.classes))
    barred = corpus.excluded_classes
    filled = corpus.filled_by_model
    classes = np.zeros((count, width), dtype=int)
    p_right = np.zeros((count, width))
    accepted, no_rival = np.zeros((2, count), dtype=bool)
    for rows, probabilities in blocks:
        lines = rows - len(corpus)
        share = _share_accepting(judges, lines, probabilities.shape)
        odds = probabilities.clip(LEAST_CHANCE) * _PANEL_ODDS**share
        for place in np.flatnonzero(corpus.status[rows] == Status.INVALID_CODE):
            # It is as likely to be a slip, or another edition's code, as to say nothing of the class.
            if len(near := corpus.rubric.near_code(corpus.texts["label"].iloc[rows[place]])):
                odds[place, near] *= 1 + odds.shape[1] / len(near)
        odds[:, barred] = 0
        odds = among_candidates(odds, corpus.candidates[rows])
        odds /= odds.sum(axis=1, keepdims=True)
        # A cell that was filled keeps its class until a person has seen it.
        classes[lines] = top = likeliest(odds + (np.arange(odds.shape[1]) == filled[rows, None]), width)
        p_right[lines] = np.take_along_axis(odds, top, axis=1)
        accepted[lines] = share[np.arange(len(lines)), top[:, 0]] > 0.5
        no_rival[lines] = (share > 0.5).sum(axis=1) == 1
    return {"classes": classes, "p_right": p_right, "accepted": accepted, "no_rival": no_rival}


def _share_accepting(judges: Sequence[Answers], lines: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Lines by classes, among the judges that answered the line."""
    accepting = sum((judge.accept[lines].toarray() for judge in judges), np.zeros(shape))
    answering = sum((judge.answered[lines] for judge in judges), np.zeros(len(lines)))
    return accepting / answering.clip(1)[:, None]
