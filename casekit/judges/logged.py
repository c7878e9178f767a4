"""The answers of a judge that is asked text by text, from the log, and the one rule for which of them hold.

A reply is about the classes that were shown, be that a shortlist or the whole list of its day. It holds while each of
them is still a class of its own, under any name and with the same description, and its text's labels are among them.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import is_among
from casekit.corpus.masked_inputs import MaskedInputs
from casekit.corpus.rubric import Rubric
from casekit.stats.answers import OPEN, Answers, State
from casekit.stats.sets import one_hot
from casekit.store.arrays import answer_arrays, class_matrix, shown_matrix
from casekit.store.log import REVIEWED, UNSORTED_ROW, Answer
from casekit.store.store import Store
from casekit.store.upgrade.guessed_names import left_out_of, under_own_names

Reader = Callable[[str, str], tuple[State, list[int]]]  # from a raw reply and its text


class Listed(NamedTuple):
    """A question in the store, and the names that it listed. One on shortlists has none of its own."""

    asked: str
    names: tuple[str, ...]


class TextLabels:
    """The labels that the rows of each distinct text have."""

    def __init__(self, corpus: Corpus, masked_inputs: MaskedInputs) -> None:
        self._matrix = (one_hot(masked_inputs.of_row, len(masked_inputs.keys)).T @ corpus.recorded).tocsr()

    def __getitem__(self, place: int) -> set[int]:
        start, end = self._matrix.indptr[place : place + 2]
        return set(self._matrix.indices[start:end].tolist())


def holding(
    questions: Iterable[Listed], masked_inputs: MaskedInputs, corpus: Corpus, store: Store
) -> dict[str, Answer]:
    """The best reply to these `questions` by its text's key, marked as outdated if a label was not on its list."""
    rubric = corpus.rubric
    best: dict[str, Answer] = {}
    for asked, names in questions:
        replies = store.log.replies(asked)
        if len(names) < len(rubric.names):
            labels = TextLabels(corpus, masked_inputs)
            left_out = left_out_of(names, rubric, store)
            classes = {*map(rubric.find, names), *left_out}
            shown = tuple(rubric.names[k] for k in sorted(classes))
            replies = {key: reply._replace(shown=shown) for key, reply in replies.items()}
            for place, key in enumerate(masked_inputs.keys):
                if key in replies and not labels[place] <= classes:
                    replies[key] = replies[key]._replace(state=State.OUTDATED, accepted=None)
                elif key in replies and left_out:
                    replies[key] = under_own_names(replies[key], labels[place], left_out, rubric)
        best = with_better(best, replies)
    return best


def with_better(replies: Mapping[str, Answer], later: Mapping[str, Answer]) -> dict[str, Answer]:
    """For each text, a reply that gave a set comes first, and then the one from the longer class list."""

    def merit(reply: Answer) -> tuple[bool, bool, int]:
        return reply.state not in OPEN, reply.accepted is not None, len(_class_list(reply))

    return {**replies, **later} | {
        key: reply for key, reply in replies.items() if key in later and merit(reply) > merit(later[key])
    }


def _class_list(reply: Answer) -> tuple[str, ...]:
    """The whole list of its day; empty if that is not known."""
    return reply.class_list or (() if reply.lineup else reply.shown)


def added_since(replies: Sequence[Answer | None], rubric: Rubric) -> csr_array:
    """For each reply, the classes that have been added since it was asked for."""
    lists = [_class_list(reply) if reply else () for reply in replies]
    added = {}
    for names in {id(names): names for names in lists}.values():  # hashing thousands of names a reply would be slow
        known = set(map(rubric.find, names))
        added[id(names)] = tuple(name for k, name in enumerate(rubric.names) if names and k not in known)
    return class_matrix([added[id(names)] for names in lists], rubric)


def to_ask(state: np.ndarray, added: csr_array | None, retry_failed: bool) -> np.ndarray:
    """Marks the texts that a run asks about. `added` is given for `--afresh`, which asks about no others."""
    if added is not None:
        return added.sum(axis=1) > 0
    return state != State.ANSWERED if retry_failed else np.isin(state, OPEN)


def logged_answers(
    replies: Mapping[str, Answer], masked_inputs: MaskedInputs, rubric: Rubric, read: Reader
) -> tuple[np.ndarray, csr_array]:
    """The state and the accepted classes of each distinct text.

    A whole reply that gave no classes is read again, since today's `mapping` may make sense of it.
    """
    answers = [replies.get(key) for key in masked_inputs.keys]
    for i, answer in enumerate(answers):
        if answer and answer.state == State.ANSWERED and answer.accepted is None:
            as_read, classes = read(answer.raw, masked_inputs.texts.iloc[i])
            if answer.shown and not set(classes) <= set(map(rubric.find, answer.shown)):
                as_read, classes = State.OFF_LIST, []
            answers[i] = answer._replace(state=as_read, accepted=tuple(rubric.names[k] for k in classes))
    state, accept = answer_arrays(answers, rubric)

    if masked_inputs.sources is not None and (state == State.NOT_ASKED).any():
        once_answered = [answer.text for answer in replies.values() if answer.state not in OPEN and answer.text]
        had_other_wording = np.bincount(masked_inputs.of_row, is_among(masked_inputs.sources, once_answered)) > 0
        state[had_other_wording & (state == State.NOT_ASKED)] = State.OUTDATED
    return state, accept


def answers_by_row(
    name: str, kind: str, replies: Mapping[str, Answer], masked_inputs: MaskedInputs, rubric: Rubric, read: Reader
) -> Answers:
    state, accept = logged_answers(replies, masked_inputs, rubric, read)
    by_text = [replies.get(key) for key in masked_inputs.keys]
    rows = masked_inputs.of_row
    shown = shown_matrix(by_text, rubric)
    no_sample = {key for key, reply in replies.items() if reply.why in (REVIEWED, UNSORTED_ROW)}
    return Answers(
        name,
        kind,
        state[rows],
        accept[rows],
        reviewed=masked_inputs.rows_with(no_sample),
        shown=shown[rows] if shown.nnz else None,
        added=added_since(by_text, rubric)[rows],
    )
