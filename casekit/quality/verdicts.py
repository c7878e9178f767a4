"""What was answered: by the panel, or by people. Nothing here is the screen's word, or an estimate."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from casekit.analysis.votes import Votes


class Source(IntEnum):
    """Whose word stands on a label. The names in lower case are what users see."""

    RECORDED = 0  # nobody's but the file's
    LOCAL = 1
    PANEL = 2
    HUMAN = 3


@dataclass(frozen=True)
class AnsweredLabels:
    """For each label: the `votes` of people if any answered it and otherwise of the panel, and which that was.

    Where people have answered, it is `provisional` until a second look or a second person has confirmed it.
    """

    votes: Votes
    source: np.ndarray
    provisional: np.ndarray

    @classmethod
    def of(cls, panel: Votes, people: Votes, confirmed: np.ndarray) -> "AnsweredLabels":
        source = np.select([people.judged, panel.judged], [Source.HUMAN, Source.PANEL], Source.RECORDED)
        votes = panel.overruled(people, people.judged) if people.judged.any() else panel
        return cls(votes, source.astype(np.int8), people.judged & ~confirmed)

    @property
    def judged(self) -> np.ndarray:
        return self.votes.judged

    @property
    def rejected(self) -> np.ndarray:
        return self.votes.unsupported

    @property
    def by_people(self) -> np.ndarray:
        return self.source == Source.HUMAN
