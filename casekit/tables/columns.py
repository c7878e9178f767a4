"""Finding columns by name, and giving a column as text."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from casekit.errors import InputError, listed, nearest, quoted
from casekit.tables.cells import cell_text
from casekit.tables.names import fold_header

# The columns that casekit adds: to what it has read, and to a corrected file.
LEFT_OUT = "casekit_left_out"
TASK = "casekit_task"
FILE = "casekit_file"
CORRECTED = "casekit_label"
PREVIOUS = "casekit_previous_label"
SOURCE = "casekit_source"
PREVIOUS_CELLS = "casekit_previous_cells"
OUR_COLUMNS = (LEFT_OUT, TASK, FILE, CORRECTED, PREVIOUS, SOURCE, PREVIOUS_CELLS)

CHUNK_ROWS = 5000  # more would no longer fit the processor's cache while they are turned into columns


def match_columns(header: Sequence[str], columns: Sequence[str], optional: Sequence[str], where: str) -> dict[str, int]:
    """The position in `header` of each wanted column."""
    names = [name.strip() for name in header]
    if not columns and not optional:
        return {name: names.index(name) for name in names if name}
    positions = {}
    for want in [*columns, *optional]:
        hits = [i for i, name in enumerate(names) if name == want]
        hits = hits or [i for i, name in enumerate(names) if fold_header(name) == fold_header(want)]
        if len(hits) > 1:
            raise InputError(f"{where} has {len(hits)} columns called {quoted(want)}. Rename all but one.")
        if hits:
            positions[want] = hits[0]
        elif want in columns:
            hint = f"; the nearest is {quoted(near)}" if (near := nearest(want, names)) else ""
            raise InputError(
                f"{where} has no column {quoted(want)}{hint}. Its columns are {listed(filter(None, names))}."
            )
    return positions


def unique_names(header: Sequence[str]) -> list[str]:
    """A name for every column. Blank and repeated ones get what pandas would call them."""
    written = [name.strip() for name in header]
    taken = set(written)
    seen = set()
    names = []
    for i, name in enumerate(written):
        if not name or name in seen:
            stem = name or f"Unnamed: {i}"
            numbered = (f"{stem}.{number}" if number else stem for number in count())
            name = next(candidate for candidate in numbered if candidate not in taken)
            taken.add(name)
        seen.add(name)
        names.append(name)
    return names


def row_record(names: Sequence[str], row: Sequence[Any]) -> dict[str, Any]:
    """A filled cell past the header's end is in a column without a name."""
    past_the_end = {f"Unnamed: {i}": cell for i, cell in enumerate(row[len(names) :], len(names)) if cell is not None}
    return dict(zip(names, row, strict=False)) | past_the_end


def text_column(column: pd.Series) -> Any:
    if isinstance(column.dtype, pd.StringDtype):
        return (column.fillna("") if column.hasnans else column).astype("str").array
    return pd.array([cell_text(value) for value in column.tolist()], dtype="str")


class GrowingColumn:
    """Text cells that end up in one piece, without being held twice on the way.

    One piece matters: Arrow joins all of a column's chunks anew for each selection of rows.
    """

    def __init__(self) -> None:
        self._bytes = bytearray()
        self._lengths: list[tuple[int, np.ndarray]] = []  # in bytes, of the cells from that row on

    def extend(self, cells: pd.Series, start: int) -> None:
        """From row `start` on. Rows that are skipped are empty."""
        for piece in pa.chunked_array(pa.array(text_column(cells), pa.large_string())).chunks:
            if len(piece):
                _, offsets, data = piece.buffers()
                ends = np.frombuffer(offsets, np.int64, len(piece) + 1, 8 * piece.offset)
                self._bytes += memoryview(data)[ends[0] : ends[-1]]
                self._lengths.append((start, np.diff(ends).astype(np.int32)))
                start += len(piece)

    def finished(self, rows: int) -> pd.api.extensions.ExtensionArray:
        ends = np.zeros(rows + 1, np.int64)
        for start, lengths in self._lengths:
            ends[1 + start :][: len(lengths)] = lengths
        buffers = pa.py_buffer(ends.cumsum(out=ends)), pa.py_buffer(self._bytes)
        return pd.array(pa.LargeStringArray.from_buffers(rows, *buffers), dtype="str")
