"""What several reviewers chose for one row that needs a class."""

from statistics import multimode

from casekit.judges.repeated_sheets import given_on_the_page
from casekit.store.log import GOLD, Answer

TABLE = "table"
IN_BULK = frozenset({TABLE, "patterns", "new-classes"})  # the `why` of a decision on many rows at once


class Ballot:
    """Each reviewer's last choice of classes has a vote.

    The next answer after a tie is the row's second look, and replaces all that came before it, as gold does. To say
    that no class fits is a vote, but a later class replaces it, since that class may be new. "Cannot tell" is none.
    """

    def __init__(self) -> None:
        self._choices: dict[str, tuple[int, ...]] = {}

    def cast(self, answer: Answer, choice: list[int]) -> None:
        if answer.accepted is None:
            self._choices.pop(answer.who, None)
            return
        if self._choices.get(answer.who) == tuple(choice) and answer.why != GOLD and not given_on_the_page(answer):
            return  # a sheet that is read in twice is no second look
        if len(self.leading) > 1 or self.leading == [[]] or answer.why == GOLD:
            self._choices.clear()
        self._choices[answer.who] = tuple(choice)

    @property
    def leading(self) -> list[list[int]]:
        """The choices with the most votes. An empty one leaves the row where it is."""
        return [list(choice) for choice in multimode(self._choices.values())] or [[]]
