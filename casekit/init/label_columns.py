"""Guessing that labels lie across columns."""

import os
import re
from collections.abc import Collection, Sequence
from itertools import pairwise

import pandas as pd

from casekit.corpus.label_forms import is_ticked
from casekit.tables.names import fold, means_no_class, whole_number

_TICKED_ROWS = 0.7  # the share of rows that have some tick
_MOST_MARKS = 4  # spellings of a tick and of none
_FIRST_ROWS = 1000  # which rule out most columns, and spare hashing every text
_SAME_LABEL = 0.1  # with the same label in more of their rows, numbered columns are different coders


def tick_columns(table: pd.DataFrame) -> list[str]:
    """The longest run of columns that hold only ticks, if between them they label most rows."""

    def holds_ticks(name: str) -> bool:
        if table[name].head(_FIRST_ROWS).nunique() > _MOST_MARKS:
            return False
        cells = table[name].unique()
        return len(cells) <= _MOST_MARKS and all(is_ticked(cell, name) is not None for cell in cells)

    runs: list[list[str]] = [[]]
    marks: set[str] = set()
    for name in table.columns:
        ours = (
            {whole_number(fold(cell)) for cell in table[name].unique()} - {"", fold(name)}
            if holds_ticks(name)
            else None
        )
        if ours is None or len(marks | ours) > 2:  # a Yes/No beside Checked/Unchecked is another question
            runs = [*runs, []]
            marks = set()
        if ours is not None:
            runs[-1].append(name)
            marks |= ours
    names = max(runs, key=len, default=[])
    ticked = [table[name].isin([cell for cell in table[name].unique() if is_ticked(cell, name)]) for name in names]
    return names if len(names) > 1 and pd.concat(ticked, axis=1).any(axis=1).mean() >= _TICKED_ROWS else []


def tick_names(headers: Sequence[str]) -> dict[str, str]:
    """The class in each header, without the question that they share, as in `Q3_Email` or `Area (choice=Email)`."""
    shared = re.match(r".*[_:=\[(.–-]\s*", os.path.commonprefix(list(headers)))
    start = shared.end() if shared else 0
    names = {header: header[start:].rstrip("])") if start else header for header in headers}
    return (
        names
        if all(re.search(r"[^\W\d_]{2}", name) for name in names.values())
        else dict(zip(headers, headers, strict=True))
    )


def numbered_columns(table: pd.DataFrame, label: str) -> list[str]:
    """The label's column with its fellows, such as `Code 2` beside `Code 1`: other labels from the same list."""

    def stem(name: str) -> str:
        return re.sub(r"[\W_]*(\d+|primary|secondary|first|second|third)[\W_]*", "", fold(name))

    def is_fellow(name: str) -> bool:
        filled = table[table[name].str.strip() != ""]
        if name == label or not len(filled):
            return True
        return filled[name].isin(table[label]).mean() > 0.5 and (filled[name] == filled[label]).mean() < _SAME_LABEL

    return [name for name in table.columns if stem(name) == stem(label) and is_fellow(name)]


def yes_and_no(header: str, labels: Collection[str]) -> dict[str, str]:
    """For a yes/no column, each value's class, named after the header; otherwise nothing."""
    ticks = {label: is_ticked(label, "") for label in labels if not means_no_class(label)}
    topic = re.sub(
        r"^(is|has|was|about|flag)( an?| about)? |( flag| yn| y/n)$|\?",
        "",
        fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)),
    )
    if set(ticks.values()) != {True, False} or len(ticks) != 2 or topic in ("label", "labels", "class", "target", "y"):
        return {}
    return {label: topic if is_yes else f"not {topic}" for label, is_yes in ticks.items()}


def options_with_commas(cells: Collection[str]) -> set[str]:
    """Names such as "Wifi, VPN and network": runs of parts that never come without each other."""
    split = [[part.strip() for part in cell.split(",")] for cell in cells]
    after: dict[str, set[str | None]] = {}
    before: dict[str, set[str | None]] = {}
    for parts in split:
        for previous, part, following in zip([None, *parts], parts, [*parts[1:], None], strict=False):
            before.setdefault(part, set()).add(previous)
            after.setdefault(part, set()).add(following)
    options = set()
    for parts in split:
        runs = [[parts[0]]]
        for previous, part in pairwise(parts):
            if after[previous] == {part} and before[part] == {previous}:
                runs[-1].append(part)
            else:
                runs.append([part])
        options |= {fold(", ".join(run)) for run in runs if len(run) > 1}
    return options
