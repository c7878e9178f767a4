"""Whose answers count, where several people have answered one label or sorted one row."""

from collections import Counter
from collections.abc import Collection
from enum import IntEnum
from statistics import multimode
from typing import NamedTuple

from casekit.store.log import GOLD, SECOND_LOOK, Answer

TABLE = "table"
IN_BULK = frozenset({TABLE, "patterns", "new-classes"})  # the `why` of a decision on many rows at once

Choice = tuple[int, ...]  # the classes to move a row to; none if no class fits it
KEEP: Choice = (-1,)


class Look(IntEnum):
    """How closely somebody looked. Their vote is their latest answer of the highest kind."""

    IN_BULK = 0
    BLIND = 1
    IN_VIEW = 2


class Vote(NamedTuple):
    """`order` is its answer's place among all. `offered` has the classes that it turned down, if that is not all."""

    order: int
    answer: Answer
    choice: Choice
    offered: Collection[int] | None = None

    @property
    def look(self) -> Look:
        if self.answer.why in IN_BULK:
            return Look.IN_BULK
        return Look.BLIND if self.answer.label is None else Look.IN_VIEW


class Ballot:
    """Each reviewer has one vote, which they can change. A majority stands until another choice has more votes.

    So nobody breaks a tie that they are part of, except by giving way. Votes in bulk count only if there is no other.
    """

    def __init__(self) -> None:
        self._cast: dict[tuple[str, Look], Vote] = {}
        self._majority: Choice | None = None

    def cast(self, vote: Vote) -> None:
        """In the order of answering. "Cannot tell" withdraws a vote, but at a second look it only passes the row on."""
        answer = vote.answer
        if answer.why == GOLD:
            self._cast.clear()
        elif vote.look == Look.BLIND and any(other.answer.why == GOLD for other in self._cast.values()):
            return
        if answer.accepted is not None:
            self._cast = {key: old for key, old in self._cast.items() if not self._replaces(vote, old)}
            self._cast[answer.who, vote.look] = vote
        elif answer.why != SECOND_LOOK:
            self._cast.pop((answer.who, vote.look), None)

        tally = Counter(vote.choice for vote in self.votes)
        leaders = multimode(tally.elements())
        if not leaders or tally[leaders[0]] < 2:
            self._majority = None
        elif self._majority not in leaders:
            self._majority = leaders[0] if len(leaders) == 1 else None

    def _replaces(self, new: Vote, old: Vote) -> bool:
        """A decision is the second look at a lone blind rejection. Nor can a vote be against a class it never had."""
        if new.look == Look.BLIND or old.choice in (KEEP, new.choice):
            return False
        if new.look == Look.IN_VIEW and old.look == Look.BLIND and self.votes == [old]:
            return True
        is_new = old.offered is not None and new.choice != KEEP and any(k not in old.offered for k in new.choice)
        return is_new and (new.look >= old.look or not old.choice)

    @property
    def votes(self) -> list[Vote]:
        by_look = sorted(self._cast.values(), key=lambda vote: vote.look)
        votes = list({vote.answer.who: vote for vote in by_look}.values())
        return [vote for vote in votes if vote.look != Look.IN_BULK] or votes

    @property
    def leading(self) -> list[Choice]:
        """The choice that stands, or those that are tied."""
        return multimode(vote.choice for vote in self.votes) if self._majority is None else [self._majority]

    @property
    def counted(self) -> list[Vote]:
        """The votes of which over half decide.

        That is a standing majority's own, once it is no longer over half. Where all agree, it is those that were given
        in view, as only they say which other classes a row is to have.
        """
        votes = self.votes
        standing = [vote for vote in votes if vote.choice == self._majority]
        if standing and 2 * len(standing) <= len(votes):
            return standing
        if len({vote.choice for vote in votes}) == 1:
            return [vote for vote in votes if vote.look == Look.IN_VIEW] or votes
        return votes
