"""Judges whose sets are read from a column."""

from typing import Literal

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.rubric import Rubric
from casekit.corpus.sets import parse_set
from casekit.errors import InputError
from casekit.judges.protocol import Judge
from casekit.stats.answers import Answers, State, set_matrix
from casekit.store.store import Store

# Alone in a cell, these are how R, pandas and SQL write a missing value, and so not an answer that nothing fits.
_MISSING = ("na", "nan", "null")


class Recorded(Judge):
    column: str
    model: str | None = None  # what produced the column, so that `score` can tell a model judging itself
    role: Literal["voter"] = "voter"

    @property
    def columns(self) -> list[str]:
        return [self.column]

    @property
    def aliases(self) -> list[str]:
        return [self.name, self.column, *filter(None, [self.model])]

    def describe(self) -> str:
        return f"recorded in column {self.column}"

    def answers(self, corpus: Corpus, store: Store) -> Answers:
        """A row that is blank in every recorded column was not asked; any other blank is a failure."""
        answers = _read(self, corpus.table[self.column], corpus.rubric)
        never = np.flatnonzero(answers.state == State.BLANK)
        for column in (column for judge in corpus.config.judges for column in judge.columns):
            never = never[(corpus.table[column].iloc[never].str.strip() == "").to_numpy()]
        answers.state[never] = State.NOT_ASKED
        return answers


def _read(judge: Recorded, column: pd.Series, rubric: Rubric) -> Answers:
    codes, cells = pd.factorize(column)
    states = []
    sets = []
    strangers: dict[str, None] = {}
    for cell in cells:
        names = parse_set(cell, rubric)
        classes = rubric.find_set(names or [])
        if names is None or (not classes and cell.strip().lower() in _MISSING):
            states.append(State.BLANK if names is None else State.EMPTY)
        else:
            states.append(State.OFF_LIST if classes is None else State.ANSWERED)
        if classes is None:
            strangers |= {name: None for name in names or [] if rubric.find(name) < 0}
        sets.append(classes or [])
    if strangers and State.ANSWERED not in states:
        raise InputError(
            f"Column {judge.column!r} of judge {judge.name!r} holds no class of the class list: "
            f"{rubric.explain(strangers)}. Write a set as A|B or as a JSON list."
        )
    state = np.array(states, dtype=np.int8)[codes]
    return Answers(judge.name, "recorded", state, set_matrix(sets, len(rubric.classes))[codes], given=True)
