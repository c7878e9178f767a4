"""The answers of a judge that is asked text by text, from the log."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.sparse import csr_array

from casekit.corpus.masked_inputs import MaskedInputs
from casekit.corpus.rubric import Rubric
from casekit.stats.answers import OPEN, State
from casekit.store.arrays import answer_arrays
from casekit.store.log import REVIEWED, Answer

Reader = Callable[[str, str], tuple[State, list[int]]]  # from a raw reply and its text


def logged_answers(
    replies: Mapping[str, Answer], masked_inputs: MaskedInputs, rubric: Rubric, read: Reader
) -> tuple[np.ndarray, csr_array]:
    """The state and the accepted classes of each of the `masked_inputs` texts.

    A whole reply that gave no classes is read again, since today's `mapping` may make sense of it.
    """
    answers = [replies.get(key) for key in masked_inputs.keys]
    for i, answer in enumerate(answers):
        if answer and answer.state == State.ANSWERED and answer.accepted is None:
            as_read, classes = read(answer.raw, masked_inputs.texts.iloc[i])
            answers[i] = answer._replace(state=as_read, accepted=tuple(rubric.names[k] for k in classes))
    state, accept = answer_arrays(answers, rubric)

    if masked_inputs.sources is not None and (state == State.NOT_ASKED).any():
        once_answered = [answer.text for answer in replies.values() if answer.state not in OPEN and answer.text]
        had_other_wording = np.bincount(masked_inputs.of_row, np.isin(masked_inputs.sources, once_answered)) > 0
        state[had_other_wording & (state == State.NOT_ASKED)] = State.OUTDATED
    return state, accept


def reviewed_rows(replies: Mapping[str, Answer], masked_inputs: MaskedInputs) -> np.ndarray:
    """Marks the rows whose reply was bought by `judge --reviewed`."""
    return masked_inputs.rows_with({key for key, reply in replies.items() if reply.why == REVIEWED})
