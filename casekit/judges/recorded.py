"""Judges whose sets are read from a column."""

import ast
import json
from collections.abc import Sequence

import numpy as np
import pandas as pd

from casekit.corpus.config import Recorded
from casekit.corpus.rubric import Rubric
from casekit.errors import InputError
from casekit.judges.answers import Answers, State, set_matrix


def parse_set(cell: str, rubric: Rubric) -> list[str] | None:
    """The names in `A|B` or in a list, or None for a blank. They may still be off the list."""
    cell = cell.strip()
    if not cell:
        return None
    if rubric.find(cell) >= 0:
        return [cell]
    if cell.startswith("["):
        for parse in (json.loads, ast.literal_eval):  # pandas writes a list to CSV as Python does
            try:
                if isinstance(names := parse(cell), list):
                    return [str(name) for name in names]
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    # Class names may hold commas, so another separator counts only if it leaves nothing but classes.
    splits = [[name.strip() for name in cell.split(mark) if name.strip()] for mark in "|;,\n"]
    return next((names for names in splits if names and -1 not in map(rubric.find, names)), splits[0] or [cell])


def recorded_answers(specs: Sequence[Recorded], table: pd.DataFrame, rubric: Rubric) -> list[Answers]:
    """A row that is blank in every recorded column was not asked; any other blank is a failure."""
    judges = [_read(spec, table[spec.column], rubric) for spec in specs]
    never = np.logical_and.reduce([judge.state == State.BLANK for judge in judges])
    for judge in judges:
        judge.state[never] = State.NOT_ASKED
    return judges


def _read(spec: Recorded, column: pd.Series, rubric: Rubric) -> Answers:
    codes, cells = pd.factorize(column)
    states, sets = [], []
    strangers: dict[str, None] = {}
    for cell in cells:
        names = parse_set(cell, rubric)
        found = [rubric.find(name) for name in names or []]
        strangers |= {name: None for name, at in zip(names or [], found, strict=True) if at < 0}
        states.append(State.BLANK if names is None else State.OFF_LIST if -1 in found else State.ANSWERED)
        sets.append([] if -1 in found else found)
    if strangers and State.ANSWERED not in states:
        raise InputError(
            f"Column {spec.column!r} of judge {spec.name!r} holds no class of the rubric: "
            f"{rubric.explain(strangers)}. Write a set as A|B or as a JSON list."
        )
    state = np.array(states, dtype=np.int8)[codes]
    return Answers(spec.name, "recorded", state, set_matrix(sets, len(rubric.classes))[codes])
