"""The rate overall, by the values of a column, and at each level of the taxonomy: the panel's, or people's."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from casekit.analysis.intervals import Rate
from casekit.analysis.levels import lifted
from casekit.corpus.periods import Periods
from casekit.sampling.frame import Frame
from casekit.sampling.survey import Breakdown, Survey


@dataclass(frozen=True)
class Level:
    """`level` is 1 at the top. A label is unsupported there if no class under the same heading is acceptable."""

    level: int
    classes: int
    unsupported: Rate
    name: str


@dataclass(frozen=True)
class Rates:
    """The panel's or people's. `flagged` marks today's labels that are shown as unsupported."""

    survey: Survey
    flagged: np.ndarray

    @property
    def frame(self) -> Frame:
        return self.survey.selection.frame

    def by(self, column: str) -> list[Breakdown]:
        return self.among(*self.frame.facet(column)) if column in self.frame.corpus.rows else []

    def among(self, part: np.ndarray, names: list[str]) -> list[Breakdown]:
        """For each of `names`. `part` has each line's place among them, or -1."""
        flagged = np.bincount(part[self.frame.today] + 1, self.flagged, len(names) + 1)[1:]
        return [
            replace(rate, flagged=int(count))
            for rate, count in zip(self.survey.rates(part, names), flagged, strict=True)
        ]

    def period_by_line(self, periods: Periods) -> np.ndarray:
        gone = self.frame.gone.groupby(["month", "file"], observed=True)
        places = np.array([periods.place_of(month, file) for month, file in gone.size().index], dtype=int)
        return np.concatenate([periods.of_label, places[gone.ngroup().to_numpy(dtype=int)]])

    def by_parent(self) -> list[Breakdown]:
        """For the labels of the classes right under each parent."""
        parent, names = pd.factorize(pd.Series([name or None for name in self.frame.corpus.rubric.parent_names]))
        return self.among(np.append(parent, -1)[self.frame.code], list(names)) if len(names) else []

    def by_level(self) -> list[Level]:
        """Ending with the classes themselves; empty if they have no parents."""
        rubric, levels = self.frame.corpus.rubric, []
        for number, ancestor in enumerate(rubric.levels, 1):
            votes = lifted(self.survey.votes, self.survey.voters, self.frame.code, ancestor)
            above = replace(self.survey, votes=votes)
            name = f"level {number}" + (", the top" if number == 1 else "")
            levels.append(Level(number, int(ancestor.max()) + 1, above.overall.unsupported, name))
        last = len(levels) + 1
        classes = Level(last, len(rubric.classes), self.survey.overall.unsupported, f"level {last}, the classes")
        return levels and [*levels, classes]
