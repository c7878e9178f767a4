"""What every kind of judge gives back: an acceptable set for each row, or the reason there is none."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain

import numpy as np
from scipy.sparse import csr_array


class State(IntEnum):
    """Everything past ANSWERED is a failure, which is never a rejection."""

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


# The states of a row that the next run asks about. Other failures are final, unless --retry-failed.
OPEN = (State.NOT_ASKED, State.ERROR)


@dataclass(frozen=True)
class Answers:
    """One judge's answers, a row for each row of the corpus.

    `accept` and `unsure` are rows-by-classes matrices of ones. Only a local judge has
    `support`, its graded view of every class. `cut` marks the texts that it read only in part. `given`
    answers came with the data: no run makes them, and none is paid for. The local judge also hands on its
    embeddings, as `embeddings`, and the `language` that it found if that is not English.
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
    language: str | None = None

    @property
    def screens(self) -> bool:
        return self.role == "screen"

    @property
    def paid(self) -> bool:
        """Whether it is a voter that has to be asked row by row."""
        return not self.screens and not self.given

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
    """Sets of class positions as a sparse matrix of ones."""
    distinct = [sorted(set(members)) for members in sets]
    ends = np.cumsum([0, *map(len, distinct)], dtype=np.int32)
    columns = np.fromiter(chain.from_iterable(distinct), dtype=np.int32)
    return csr_array((np.ones(len(columns), dtype=np.int32), columns, ends), shape=(len(sets), classes))
