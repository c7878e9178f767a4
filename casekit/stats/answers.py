"""What every kind of judge gives back: an acceptable set for each row, or the reason there is none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import chain

import numpy as np
from scipy.sparse import csr_array, vstack

from casekit.stats.sets import only_rows, sizes


class State(IntEnum):
    """What became of asking a judge about a text. Everything past ANSWERED is a failure, and never a rejection."""

    NOT_ASKED = 0
    ANSWERED = 1
    ERROR = 2
    REFUSED = 3
    CUT_OFF = 4
    EMPTY = 5
    UNPARSABLE = 6
    OFF_LIST = 7
    BLANK = 8
    EXCEPTION = 9
    OUTDATED = 10  # it answered the text as it was once cleaned or masked, or on a list of classes that no longer holds
    PROMPT_CUT = 11  # the server dropped a part of the prompt, so the reply is to another question


# The states of a row that the next run asks about. Other failures are final, unless --retry-failed.
OPEN = (State.NOT_ASKED, State.ERROR, State.OUTDATED, State.PROMPT_CUT)
DECOY = 2  # in `Answers.shown`, a class that was drawn from other rows' labels


@dataclass(frozen=True)
class Answers:
    """One judge's answers, for each of `corpus.rows` in order.

    Args:
        name: The judge's name.
        kind: A word for its kind, which the floors show.
        state: A `State` for each row.
        accept: The acceptable classes, as `set_matrix` gives them.
        unsure: Classes that it neither accepts nor rejects, in the same form.
        support: Rows by classes, from 0 to 1, for a judge that grades every class.
        cut: Marks the texts that it read only in part.
        role: "voter" or "screen".
        given: Whether they came with the data, so that no run makes them and none is paid for.
        embeddings: The local judge's, for the out-of-sample model. Its answers go on over the excluded texts too.
        reviewed: Marks the rows that it was asked about only because people had answered them.
        shown: For the rows on which it saw only some classes, those: as 1, or as DECOY. Any other is then unknown.
        added: For each row, the classes that have been added to the list since it was asked.

    Example:
        Answers("ours", "keywords", np.array([State.ANSWERED] * 2), set_matrix([[0], [1, 2]], classes=3))
    """

    name: str
    kind: str
    state: np.ndarray
    accept: csr_array
    unsure: csr_array | None = None
    support: np.ndarray | None = None
    cut: np.ndarray | None = None
    role: str = "voter"
    given: bool = False
    embeddings: np.ndarray | None = None
    reviewed: np.ndarray | None = None
    shown: csr_array | None = None
    added: csr_array | None = None

    def take(self, rows: np.ndarray | slice) -> "Answers":
        """The answers on these rows, in this order."""
        by_row = ("state", "accept", "unsure", "support", "cut", "shown")
        taken = {name: values[rows] for name in by_row if (values := getattr(self, name)) is not None}
        return replace(self, **taken, embeddings=None, reviewed=None, added=None)

    def followed_by(self, state: np.ndarray, accept: csr_array, shown: csr_array | None = None) -> "Answers":
        """With further rows, which have only sets. They need `shown` if the others have it."""
        unsure = None if self.unsure is None else vstack([self.unsure, csr_array(accept.shape, dtype=np.int32)], "csr")
        return replace(
            self,
            state=np.concatenate([self.state, state]),
            accept=vstack([self.accept, accept], "csr"),
            unsure=unsure,
            shown=None if self.shown is None else vstack([self.shown, shown], "csr"),
            support=None,
            cut=None if self.cut is None else np.pad(self.cut, (0, len(state))),
        )

    def only_on(self, rows: np.ndarray) -> "Answers":
        """As if it had been asked about no other row."""
        unsure = None if self.unsure is None else only_rows(self.unsure, rows)
        support = None if self.support is None else self.support * rows[:, None]
        accept = only_rows(self.accept, rows)
        shown = None if self.shown is None else only_rows(self.shown, rows)
        return replace(self, state=self.state * rows, accept=accept, unsure=unsure, support=support, shown=shown)

    @property
    def partial(self) -> np.ndarray:
        """Marks the rows on which it saw only some classes."""
        return np.zeros(len(self.state), dtype=bool) if self.shown is None else sizes(self.shown) > 0

    @property
    def is_proxy(self) -> bool:
        return self.role == "screen"

    @property
    def paid(self) -> bool:
        """Whether it is a voter that has to be asked row by row."""
        return not self.is_proxy and not self.given

    @property
    def open(self) -> np.ndarray:
        return np.isin(self.state, OPEN)

    @property
    def answered(self) -> np.ndarray:
        return self.state == State.ANSWERED

    @property
    def asked(self) -> np.ndarray:
        return self.state != State.NOT_ASKED


def set_matrix(sets: Sequence[Sequence[int]], classes: int) -> csr_array:
    """Sets of class positions as a sparse matrix of ones, with a row for each set and a column for each of `classes`.

    Example:
        set_matrix([[0], [], [1, 2]], classes=3)
    """
    distinct = [sorted(set(members)) for members in sets]
    ends = np.cumsum([0, *map(len, distinct)], dtype=np.int32)
    columns = np.fromiter(chain.from_iterable(distinct), dtype=np.int32)
    return csr_array((np.ones(len(columns), dtype=np.int32), columns, ends), shape=(len(sets), classes))
