"""Cells that do not mean what they hold: a word that stands for none, and a gap that repeats the cell above it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from casekit.errors import InputError, quoted
from casekit.tables.cells import cell_text
from casekit.tables.columns import OUR_COLUMNS
from casekit.tables.layout import EMPTY_WORDS, Layout
from casekit.tables.names import fold_header


def empty_words(head: pd.DataFrame) -> list[str]:
    """The words that stand for an empty cell in a table that starts so.

    NULL may also be a class or a text, if it is in one column of a table that has empty cells too.
    """
    null, backslash_n = EMPTY_WORDS
    head = head.drop(columns=list(OUR_COLUMNS), errors="ignore")
    if head.eq(backslash_n).any(axis=None):
        return [backslash_n]
    with_null = head.eq(null).any().sum()
    return [null] if with_null > 1 or (with_null and not head.eq("").any(axis=None)) else []


def as_meant(chunks: Iterable[pd.DataFrame], layout: Layout) -> Iterator[pd.DataFrame]:
    """The chunks of one file or sheet, with `empty` and `fill_down` applied."""
    grouped = set(map(fold_header, layout.fill_down))
    above: dict[str, Any] = {}
    for chunk in chunks:
        if layout.empty:
            chunk = chunk.mask(chunk.isin(layout.empty), "")
        for name in [name for name in chunk.columns if grouped and fold_header(name) in grouped]:
            chunk[name] = _filled_down(chunk[name], above.get(name, ""))
            above[name] = chunk[name].iloc[-1]
        yield chunk


def as_written(cells: Mapping[str, str], layout: Layout) -> Mapping[str, str]:
    """With the file's word for each of its own cells that is to be empty."""
    if not layout.empty:
        return cells
    return {name: text if text or name in OUR_COLUMNS else layout.empty[0] for name, text in cells.items()}


def keeping_groups(
    edits: Mapping[int, Mapping[str, str]], with_gaps: pd.DataFrame, where: str
) -> dict[int, dict[str, str]]:
    """The edits to write where the columns `with_gaps` are filled down: the row below an edit keeps what it had."""
    written = {row: dict(cells) for row, cells in edits.items()}
    for name, column in with_gaps.items():
        before = _filled_down(column, "").tolist()
        after = before.copy()
        for row, cells in written.items():
            for spelt in [spelt for spelt in cells if fold_header(spelt) == fold_header(name)]:
                after[row] = cells.pop(spelt)
        for row, (cell, above, new) in enumerate(zip(column, ["", *after], after, strict=False)):
            if above and not new:
                raise InputError(
                    f"{where}: a correction leaves {quoted(name)} empty, which under `format.fill_down` would repeat "
                    "the cell above. Write the table in another format, where every row has its own cell."
                )
            if new != (cell if cell.strip() else above):
                written.setdefault(row, {})[name] = new
    return {row: cells for row, cells in written.items() if cells}


def _filled_down(column: pd.Series, above: Any) -> pd.Series:
    is_a_gap = column.map(cell_text).str.strip() == ""
    return column.mask(is_a_gap).ffill().fillna(above)
