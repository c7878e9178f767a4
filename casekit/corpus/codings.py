"""A table with a column for each coder, read as a line for each coding."""

import json
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from casekit.tables.columns import PREVIOUS, SOURCE


def one_line_a_coding(table: pd.DataFrame, coders: Sequence[str]) -> tuple[pd.DataFrame, np.ndarray]:
    """The lines, and each one's row in the table. A line keeps only its own coder's cell and correction."""
    row = np.repeat(np.arange(len(table)), len(coders))
    lines = table.iloc[row].reset_index(drop=True)
    coder = coder_of_lines(len(lines), coders)
    for name in coders:
        lines[name] = lines[name].where(coder == name, "")
    if PREVIOUS in lines and SOURCE in lines:
        previous = [previous_by_column(cell).get(name, "") for cell, name in zip(lines[PREVIOUS], coder, strict=True)]
        lines[PREVIOUS] = pd.array(previous, dtype="str")
        lines[SOURCE] = lines[SOURCE].where(lines[PREVIOUS] != "", "")
    return lines, row


def coder_of_lines(lines: int, coders: Sequence[str]) -> pd.Series:
    return pd.Series(np.tile(coders, lines // len(coders)), dtype="str")


def previous_by_column(cell: str) -> dict[str, str]:
    """What each changed column had, such as a coder's, from the cell that `previous_cell` gave."""
    try:
        by_column = json.loads(cell)
    except ValueError:
        return {}
    return {name: str(old) for name, old in by_column.items()} if isinstance(by_column, dict) else {}


def previous_cell(by_column: Mapping[str, str]) -> str:
    return json.dumps(by_column, ensure_ascii=False)
