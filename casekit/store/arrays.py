"""Between arrays and what the store holds: answers in the log, and named arrays in a blob."""

import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from casekit.corpus.corpus import Corpus
from casekit.corpus.rubric import Rubric
from casekit.stats.answers import DECOY, Answers, State, set_matrix
from casekit.store.log import Answer, LineUp, Log

Arrays = dict[str, np.ndarray]


def class_matrix(
    lists: Sequence[tuple[str, ...] | None], rubric: Rubric, merged: Mapping[str, int] | None = None
) -> csr_array:
    """A row of ones for each list of names, under today's rubric and the classes that were `merged` into others."""
    place, distinct = pd.factorize(pd.Series(lists, dtype=object))  # -1 for None, which takes the empty last row
    codes = [[(merged or {}).get(name, rubric.find(name)) for name in names] for names in [*distinct, ()]]
    return set_matrix([[code for code in own if code >= 0] for own in codes], len(rubric.classes))[place]


def classes_today(shown: Iterable[str], rubric: Rubric) -> list[int] | None:
    """What the names on an earlier list are now; None if one of them has gone, or two have been merged."""
    classes = [rubric.find(name) for name in shown]
    return None if -1 in classes or len(set(classes)) < len(classes) else classes


def answer_arrays(answers: Sequence[Answer | None], rubric: Rubric) -> tuple[np.ndarray, csr_array]:
    """The state and the accepted classes of each of a model's answers. None is one that was not asked for."""
    state = np.array([_state(answer) for answer in answers], dtype=np.int8)
    return state, class_matrix([answer and answer.accepted for answer in answers], rubric)


def shown_matrix(answers: Sequence[Answer | None], rubric: Rubric) -> csr_array:
    """As `Answers.shown`."""
    partial = [answer if answer and len(answer.shown) < len(rubric.names) else None for answer in answers]
    decoys = [tuple(answer.lineup.decoys) if answer and answer.lineup else None for answer in partial]
    shown = class_matrix([answer and answer.shown for answer in partial], rubric)
    return shown + (DECOY - 1) * class_matrix(decoys, rubric)


def _state(answer: Answer | None) -> State:
    if answer is None:
        return State.NOT_ASKED
    return State.UNPARSABLE if answer.state == State.ANSWERED and answer.accepted is None else answer.state


def note_answers(judges: Iterable[Answers], rows: np.ndarray, why: str, corpus: Corpus, log: Log) -> None:
    """Append the voters' answers on the marked `rows` that the log does not have under their name and text.

    Those are a recorded judge's, or a reply that was bought for an equal text. A drawn row that is later deleted
    still stands for others, and only the log then knows its answer.
    """
    names = tuple(corpus.rubric.names)
    notes = []
    for judge in (judge for judge in judges if not judge.is_proxy):
        logged = log.of_judge(judge.name)
        for row in np.flatnonzero(rows & ~judge.open[: len(rows)]).tolist():
            text = int(corpus.source_keys[row])
            state = State(judge.state[row])
            classes = judge.accept.indices[judge.accept.indptr[row] : judge.accept.indptr[row + 1]]
            accepted = tuple(names[k] for k in classes) if state == State.ANSWERED else None
            earlier = logged.get(text)
            if not earlier or _state(earlier) != state or set(earlier.accepted or ()) != set(accepted or ()):
                note = Answer(
                    judge.name, text, accepted, names, None, why, corpus.dataset_id, by_model=True, state=state
                )
                notes.append(_as_shown(note, judge.shown[[row]]) if judge.shown is not None else note)
    if notes:
        log.append(notes)


def _as_shown(note: Answer, shown: csr_array) -> Answer:
    if not shown.nnz:
        return note
    decoys = tuple(note.shown[k] for k in shown.indices[shown.data == DECOY])
    return note._replace(shown=tuple(note.shown[k] for k in shown.indices), lineup=LineUp((), None, decoys))


def pack(arrays: Mapping[str, Any]) -> memoryview:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getbuffer()


def unpack(blob: bytes) -> Arrays:
    return dict(np.load(io.BytesIO(blob)))
