"""What changes of the class list mean for people's earlier answers."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from casekit.corpus.corpus import Status
from casekit.corpus.keys import is_among
from casekit.evidence.evidence import Evidence
from casekit.quality.class_model import graded
from casekit.store.log import Answer
from casekit.tables.names import fold

# Of the rows without a class, so many come back for each new one: a minute's work. The local judge underrates a class
# that has no rows yet, so they go by their rank and not by a threshold. Each that is moved makes room for another.
_BACK_FOR_A_CLASS = 20


@dataclass(frozen=True)
class LostClass:
    """A class that people chose, and that is no longer on the list."""

    name: str
    """The class."""
    texts: int
    """The texts for which they chose it."""
    renamed_to: str | None
    """The class that now has its code, if any."""


class Unplaced(NamedTuple):
    """A row of `corpus.texts` to ask about again, with its `label` and the new class to offer, or -1.

    It had been moved to `chosen`, if anywhere: a catch-all, or a class that is `lost`.
    """

    row: int
    label: str
    suggested: int
    chosen: str | None
    lost: bool


def lost_classes(evidence: Evidence) -> list[LostClass]:
    """The one with the most texts first. Any that `mapping` leads a class to is among them: it may be a slip."""
    rubric = evidence.corpus.rubric
    chosen = (name for answer in _last_answers(evidence).values() for name in _lost_choices(evidence, answer))
    texts = Counter(map(rubric.last_name, chosen))
    dead_ends = [rubric.last_name(name) for name in rubric.mapping.keys() - rubric.aliases if rubric.find(name) >= 0]
    texts.update(dict.fromkeys([*rubric.retitled, *sorted(dead_ends)], 0))
    return [LostClass(name, count, rubric.retitled.get(name)) for name, count in texts.most_common()]


def unplaced_rows(evidence: Evidence) -> list[Unplaced]:
    """Rows that were left without a class, for which one may exist now; and those whose chosen class has gone."""
    corpus = evidence.corpus
    answers = {
        text: answer
        for text, answer in _last_answers(evidence).items()
        if answer.label is not None and not evidence.people.codes_of(answer.accepted or ())
    }
    if not answers:
        return []
    # Gold, and stores up to format 7, do not say what the list was, so the one at the first draw stands in.
    strata = evidence.queue.design.strata
    at_first = tuple(strata[0].classes if strata else corpus.rubric.names)
    class_lists = {text: answer.class_list or at_first for text, answer in answers.items()}
    every_class = set(range(len(corpus.rubric.classes)))
    added = {names: every_class - set(map(corpus.rubric.find, names)) for names in set(class_lists.values())}
    new_classes = sorted({k for classes in added.values() for k in classes}, reverse=True)
    lost = {text: _lost_choices(evidence, answer) for text, answer in answers.items()}
    if not new_classes and not any(lost.values()):
        return []

    left: dict[int, Unplaced] = {}
    for row in np.flatnonzero(is_among(corpus.source_keys, list(answers))).tolist():
        text = int(corpus.source_keys[row])
        if text not in left and (label := _label_as_left(evidence, row, answers[text])):
            left[text] = Unplaced(row, label, -1, next(iter(answers[text].accepted or ()), None), bool(lost[text]))

    texts = list(left)
    back = {text: unplaced for text, unplaced in left.items() if unplaced.lost}
    for place, k in _likely_pairs(evidence, [unplaced.row for unplaced in left.values()], new_classes):
        text = texts[place]
        if k in added[class_lists[text]]:
            back.setdefault(text, left[text]._replace(suggested=k))
    return list(back.values())


def _last_answers(evidence: Evidence) -> dict[int, Answer]:
    """By text, for those that are still in the corpus. "Cannot tell" ends a return, so it counts as the last too."""
    people = evidence.people
    if not people:
        return {}
    last = {answer.text: answer for answer in people.reviews if answer.shown and answer.who not in people.failed}
    texts = np.array(list(last), dtype=np.int64)
    present = texts[is_among(texts, evidence.corpus.source_keys)].tolist()
    return {text: last[text] for text in present if last[text].accepted is not None}


def _lost_choices(evidence: Evidence, answer: Answer) -> list[str]:
    """With one label a row, an answer that also accepts a class of today's has lost nothing."""
    catch_alls = set(map(fold, evidence.corpus.catch_all_names))
    chosen = answer.accepted or ()
    lost = [name for name in chosen if not evidence.people.codes_of([name]) and fold(name) not in catch_alls]
    return lost if evidence.corpus.labels.several_a_row or len(lost) == len(chosen) else []


def _label_as_left(evidence: Evidence, row: int, answer: Answer) -> str | None:
    """The row's label, if it is the one that was decided on or the catch-all that was chosen for it."""
    corpus = evidence.corpus
    if corpus.status[row] != Status.AUDITED:
        label = corpus.texts["label"].iloc[row]
        return label if fold(label) in map(fold, [str(answer.label), *(answer.accepted or ())]) else None
    filed = corpus.labels.code[corpus.labels.of_row(row)]
    return next((corpus.rubric.names[k] for k in evidence.people.codes_of([str(answer.label)]) if k in filed), None)


def _likely_pairs(evidence: Evidence, rows: list[int], classes: list[int]) -> list[tuple[int, int]]:
    """Places among the rows, each with a class that may suit it, the likeliest first. With no local judge, all."""
    proxy_model = evidence.proxy_model
    all_audited = (evidence.corpus.status[rows] == Status.AUDITED).all()
    proxy = proxy_model.proxy if all_audited else proxy_model.proxy_of_every_text
    if not (proxy and rows):
        return [(place, k) for k in classes for place in range(len(rows))]
    log_odds = graded(proxy, np.array(rows))
    pairs = [(place, k) for k in classes for place in np.argsort(-log_odds[:, k])[:_BACK_FOR_A_CLASS].tolist()]
    return sorted(pairs, key=lambda pair: -log_odds[pair])
