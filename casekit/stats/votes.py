"""From judges' sets to a consensus set and a verdict for each row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from casekit.stats.answers import Answers
from casekit.stats.sets import at, one_hot, ones, only_rows, row_of_entry, select, sizes, without


class Verdict(IntEnum):
    UNJUDGED = 0
    SUPPORTED = 1
    UNDECIDED = 2
    UNSUPPORTED = 3


@dataclass(frozen=True)
class Votes:
    """Some judges' votes, counted for each label.

    `share` is the vote for each class, `consensus` the classes over half, and `best` the top one of those or -1.
    `support` is the label's own share. Where no judge saw every class, `shown` has those that any did.
    """

    asked: np.ndarray
    share: csr_array
    consensus: csr_array
    verdict: np.ndarray
    support: np.ndarray
    best: np.ndarray
    shown: csr_array

    @property
    def judged(self) -> np.ndarray:
        return self.verdict != Verdict.UNJUDGED

    @property
    def unsupported(self) -> np.ndarray:
        return self.verdict == Verdict.UNSUPPORTED

    @property
    def undecided(self) -> np.ndarray:
        return self.verdict == Verdict.UNDECIDED

    @property
    def supported(self) -> np.ndarray:
        return self.verdict == Verdict.SUPPORTED

    @property
    def decided(self) -> np.ndarray:
        return self.supported | self.unsupported

    @property
    def failed(self) -> np.ndarray:
        """Rows on which every judge that was asked failed."""
        return self.asked & ~self.judged

    @property
    def doubted(self) -> np.ndarray:
        """Rows whose label may be wrong for all that the judges said: unsupported, undecided or failed."""
        return self.asked & ~self.supported

    @property
    def partial(self) -> np.ndarray:
        return sizes(self.shown) > 0

    def take(self, rows: np.ndarray | slice) -> "Votes":
        return Votes(**{name: values[rows] for name, values in vars(self).items()})

    def coarsened(self, coarse: np.ndarray, labels: np.ndarray) -> "Votes":
        """In a taxonomy where class k is `coarse[k]`: a merged class is acceptable if any of its parts is."""
        merge = one_hot(coarse, coarse.max() + 1)
        consensus = ones(self.consensus @ merge)
        verdict = np.where(at(consensus, coarse[labels]) > 0, Verdict.SUPPORTED, self.verdict)
        best = np.where(self.best >= 0, coarse[self.best], -1)
        share = (self.share @ merge).minimum(1)
        shown = ones(self.shown @ merge)
        return Votes(self.asked, share, consensus, verdict, self.support, best, shown)

    def overruled(self, by: "Votes", rows: np.ndarray) -> "Votes":
        """These votes, with those of `by` on the given rows."""
        return Votes(
            np.where(rows, by.asked, self.asked),
            only_rows(self.share, ~rows) + only_rows(by.share, rows),
            only_rows(self.consensus, ~rows) + only_rows(by.consensus, rows),
            np.where(rows, by.verdict, self.verdict),
            np.where(rows, by.support, self.support),
            np.where(rows, by.best, self.best),
            only_rows(self.shown, ~rows) + only_rows(by.shown, rows),
        )


class HeadCount(NamedTuple):
    """For each label: how many judges accept it, reject it, and have yet to answer."""

    accepts: np.ndarray
    rejects: np.ndarray
    open: np.ndarray

    @classmethod
    def of(cls, judges: Sequence[Answers], labels: np.ndarray) -> "HeadCount":
        accepts, answered, still_open = np.zeros((3, len(labels)), dtype=int)
        for judge in judges:
            accepts += at(judge.accept, labels) > 0
            answered += judge.answered
            still_open += judge.open
        return cls(accepts, answered - accepts, still_open)

    def take(self, labels: np.ndarray | slice) -> "HeadCount":
        return HeadCount(*(counts[labels] for counts in self))

    @property
    def certain(self) -> np.ndarray:
        """Marks the labels whose verdict no further answer can change."""
        return (self.open == 0) | (np.abs(self.accepts - self.rejects) > self.open)

    @property
    def fewest_to_settle(self) -> np.ndarray:
        """The further answers that would make it certain, if all of them joined the leading side."""
        return (self.open - np.abs(self.accepts - self.rejects)) // 2 + 1


def count_votes(judges: Sequence[Answers], labels: np.ndarray, classes: int) -> Votes:
    """Majorities are of the judges that answered the row. A failure is no vote, and unsure no rejection.

    On a class that some of them were not shown, it is of the others. All were shown the label.
    """
    rows = len(labels)
    accepts = csr_array((rows, classes), dtype=np.int32)
    answering = np.zeros(rows)
    unsure = np.zeros(rows)
    graded = np.zeros(rows)
    asked = np.zeros(rows, dtype=bool)
    for judge in judges:
        accepts += judge.accept
        answering += judge.answered
        asked |= judge.asked
        is_unsure = 0 if judge.unsure is None else at(judge.unsure, labels)
        unsure += is_unsure
        if judge.support is not None:  # it counts by its grade, in place of its vote
            graded += judge.support[np.arange(rows), labels] - at(judge.accept, labels) - is_unsure / 2
    share = accepts.astype(np.float64)
    seeing_all, shown = _who_saw(judges, rows, classes)
    share.data /= seeing_all[row_of_entry(share)] + _entries_at(shown, share)
    majority = select(share, share.data > 0.5)
    accepted = at(accepts, labels)
    verdict = np.select(
        [answering == 0, 2 * accepted > answering, 2 * (answering - accepted - unsure) > answering],
        [Verdict.UNJUDGED, Verdict.SUPPORTED, Verdict.UNSUPPORTED],
        Verdict.UNDECIDED,
    ).astype(np.int8)
    support = np.where(answering > 0, (accepted + unsure / 2 + graded) / np.maximum(answering, 1), np.nan)
    if len(judges) == 1 and judges[0].support is not None and judges[0].unsure is not None:
        candidates = ones(accepts + judges[0].unsure)
        share = candidates.astype(np.float64)
        share.data = judges[0].support[row_of_entry(share), share.indices].astype(np.float64)
        majority = csr_array(share.multiply(accepts))
    return Votes(
        asked, share, ones(majority), verdict, support, _best(majority), ones(only_rows(shown, seeing_all == 0))
    )


def _who_saw(judges: Sequence[Answers], rows: int, classes: int) -> tuple[np.ndarray, csr_array]:
    """By row: the answering judges that saw every class, and for each class the others that saw it."""
    seeing_all = np.zeros(rows)
    shown = csr_array((rows, classes), dtype=np.int32)
    for judge in judges:
        seeing_all += judge.answered & ~judge.partial
        if judge.shown is not None:
            shown += only_rows(ones(judge.shown), judge.answered)
    return seeing_all, shown


def _entries_at(values: csr_array, where: csr_array) -> np.ndarray | int:
    return values[row_of_entry(where), where.indices] if values.nnz and where.nnz else 0


def best_other(share: csr_array, recorded: csr_array) -> np.ndarray:
    """The class with the most votes besides the recorded ones, or -1."""
    return _best(without(share, recorded))


def _best(majority: csr_array) -> np.ndarray:
    """Each row's class with the most votes, the first of them in a tie; or -1."""
    best = np.full(majority.shape[0], -1, dtype=np.int32)
    filled = np.flatnonzero(sizes(majority))
    if len(filled):
        starts = majority.indptr[filled]
        most = np.repeat(np.maximum.reduceat(majority.data, starts), sizes(majority)[filled])
        best[filled] = np.minimum.reduceat(np.where(majority.data == most, majority.indices, majority.shape[1]), starts)
    return best


def lifted(votes: Votes, judges: Sequence[Answers], labels: np.ndarray, ancestor: np.ndarray) -> Votes:
    """`votes` with each class replaced by its `ancestor`, which a judge accepts if it accepts any class under it.

    The judges are counted again, since two who name different children agree on the parent. A label is never
    worse off than at the level below. A judge for whom nothing on a partial list fits says nothing of the ancestor:
    the right class may be a sibling that it was not shown.
    """
    to_ancestor = one_hot(ancestor, ancestor.max() + 1)
    lifted_judges = []
    for judge in judges:
        accept = ones(judge.accept @ to_ancestor)
        unsure = only_rows(one_hot(ancestor[labels], to_ancestor.shape[1]), _found_nothing(judge))
        if judge.unsure is not None:
            unsure += ones(ones(judge.unsure @ to_ancestor) - accept)
        lifted_judges.append(Answers(judge.name, judge.kind, judge.state, accept, unsure))
    above = count_votes(lifted_judges, ancestor[labels], to_ancestor.shape[1])
    return replace(above, verdict=np.minimum(above.verdict, votes.verdict))


def _found_nothing(judge: Answers) -> np.ndarray:
    return judge.answered & judge.partial & (sizes(judge.accept) == 0)
