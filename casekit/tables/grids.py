"""What CSV files and workbooks share: a grid of cells with a header, and rows that hold no record."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from casekit.errors import InputError
from casekit.tables.cells import cell_text
from casekit.tables.columns import CHUNK_ROWS, match_columns, unique_names
from casekit.tables.names import fold_header
from casekit.tables.records import Patch, Record

Row = list[str]

HEAD_ROWS = 60


def find_header(rows: list[Row], wanted: Sequence[str], number: int | None = None) -> tuple[tuple[int, int, int], int]:
    """How well the rows fit a table with the wanted columns, and its header's position: `number`, or a guess."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled) or (number or 0) > len(rows):
        return (0, 0, 0), (number or 1) - 1
    names = {fold_header(name) for name in wanted}
    hits = [len(names & {fold_header(cell[:200]) for cell in row}) if names else 0 for row in rows]
    usual = (Counter(count for count in filled if count > 1).most_common(1) or [(1, 0)])[0][0]

    def wide_enough(i: int) -> bool:
        unnamed_index = len(rows[i]) > 1 and not rows[i][0].strip() and bool(rows[i][1].strip())  # as pandas writes it
        return filled[i] + unnamed_index >= usual

    start = (
        number - 1 if number else hits.index(max(hits)) if any(hits) else next(filter(wide_enough, range(len(rows))))
    )
    width = len(rows[start])
    regular = sum(len(row) == width for row in rows[start:]) if width > 1 else 0
    return (hits[start], regular, width), start


class Noise:
    """Tells the rows under a header that hold no record: empty ones, the header again, and a survey's own headers."""

    def __init__(self, header: Row) -> None:
        self._header = [name.strip() for name in header]
        # Qualtrics puts each question's wording, and then its import id, under the column's name.
        self.survey = next((i for i, name in enumerate(self._header) if name in ("ResponseId", "StartDate")), None)

    def __contains__(self, row: Row) -> bool:
        if self.survey is not None and row[self.survey :][:1]:
            cell = row[self.survey]
            if cell in ("Response ID", "Start Date") or cell.startswith('{"ImportId"'):
                return True
        first = row[0].strip() if row else ""
        if first and first != self._header[0]:  # nearly every row
            return False
        cells = [cell.strip() for cell in (row + [""] * len(self._header))[: len(self._header)]]
        return not any(cells) or cells == self._header

    def among(self, table: pa.Table) -> np.ndarray:
        """Marks them in a table of text that is no survey's."""
        marked = np.zeros(len(table), dtype=bool)
        for cells in ([""] * len(self._header), self._header):
            rows = np.arange(len(table))
            for column, cell in zip(table.columns, cells, strict=True):
                if not len(rows):
                    break
                candidates = column if len(rows) == len(table) else column.take(rows)
                rows = rows[pc.equal(pc.utf8_trim_whitespace(candidates), cell).to_numpy()]
            marked[rows] = True
        return marked


def column_positions(header: Row, columns: Sequence[str], optional: Sequence[str], where: str) -> dict[str, int]:
    if not any(header):
        raise InputError(f"{where} is empty.")
    return match_columns([*unique_names(header[:1]), *header[1:]], columns, optional, where)  # pandas' saved index


def filled_rows(rows: Iterator[Row], header: Row) -> Iterator[Row]:
    """Short rows are padded: spreadsheets leave out empty cells at the end."""
    noise = Noise(header)
    width = len(header)
    return (row if len(row) >= width else row + [""] * (width - len(row)) for row in rows if row not in noise)


def row_chunks(rows: Iterator[Row], positions: dict[str, int]) -> Iterator[pd.DataFrame]:
    while chunk := list(islice(rows, CHUNK_ROWS)):
        cells = {name: pa.array([row[i] for row in chunk], pa.large_string()) for name, i in positions.items()}
        yield pd.DataFrame({name: pd.array(values, dtype="str") for name, values in cells.items()})


class GridPatch:
    """A patch by column position. It is given the rows under the header, all of them and in order."""

    def __init__(self, patch: Patch, header: Row) -> None:
        self._patch = patch
        self._noise = Noise(header)
        self._place = -1
        self._header = header
        present = set(map(fold_header, header))
        self.added = [name for name in patch.added if fold_header(name) not in present]
        self.new_header = dict(enumerate(self.added, len(header)))
        self._names = unique_names([*header, *self.added])

    def changes(self, values: Sequence[Any]) -> dict[int, Any]:
        """The next row's new values."""
        row = [*map(cell_text, values)]
        if row in self._noise:
            return self.new_header if row == self._header else {}
        self._place += 1
        if not (rewrite := self._patch.rows.get(self._place)):
            return {}
        old: Record = dict.fromkeys(self._names, "") | dict(zip(self._names, values[: len(self._header)], strict=False))
        new = rewrite(old)
        return {i: new[name] for i, name in enumerate(self._names) if cell_text(new[name]) != cell_text(old[name])}
