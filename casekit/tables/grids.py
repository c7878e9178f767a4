"""What CSV files and workbooks share: a grid of cells with a header, and rows that hold no record."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from casekit.errors import InputError, listed, quoted
from casekit.tables.cells import cell_text
from casekit.tables.columns import CHUNK_ROWS, match_columns, unique_names
from casekit.tables.layout import Layout
from casekit.tables.names import fold_header
from casekit.tables.records import Patch, Record

Row = list[str]

Fit = tuple[int, int, int]  # the wanted columns that a table has, its regular rows, and its width

HEAD_ROWS = 60
_KINDS_OF_ANSWER = {"Response", "Open-Ended Response"}  # what SurveyMonkey writes under a question
_MOST_MARKS = 3  # in a checkbox's column: ticked, unticked and not asked


def head_size(stated: Layout) -> int:
    """The number of rows that `with_header` needs."""
    return max([HEAD_ROWS, *stated.header_rows])


def with_header(rows: list[Row], stated: Layout) -> tuple[Fit, Layout]:
    """How well the first rows fit a table with the wanted columns, and the layout with that table's header."""
    if stated.header == 0:
        widths = [len(row) for row in rows if any(row)] or [0]
        regular = max(Counter(widths).values()) if max(widths) > 1 else 0
        layout = replace(stated, width=max(widths))
        return (_hits(column_names([], layout), stated.wanted), regular, layout.width), layout
    fit, start = _find_header(rows, stated.wanted, None if stated.header is None else stated.header_rows[0])
    if stated.header is None:
        for first in range(max(start - 2, 0), start + 1):  # either of two may have too few names to be found
            if _starts_with_two_headers(rows[first:]):
                two = with_header(rows, replace(stated, header=[first + 1, first + 2]))
                if two[0][0] >= fit[0]:
                    return two
        return fit, replace(stated, header=start + 1)
    names = column_names(rows[start : stated.header_rows[-1]], stated)
    return (_hits(names, stated.wanted), *fit[1:]), stated


def column_names(header_rows: list[Row], layout: Layout) -> Row:
    """Of two rows, the first names a column. Where its name spans several, the second names each."""
    if layout.header == 0:
        return [f"column {number}" for number in range(1, layout.width + 1)]
    if len(header_rows) < 2:
        return header_rows[0] if header_rows else []
    pairs = list(zip_longest(*header_rows, fillvalue=""))
    spanned = _spanned(pairs)
    return [lower if i in spanned else upper for i, (upper, lower) in enumerate(pairs)]


def _spanned(pairs: list[tuple[str, ...]]) -> set[int]:
    """The columns that share their upper name, which stands over the first of them."""
    later = {i for i, (upper, lower) in enumerate(pairs) if lower.strip() and not upper.strip()}
    return later | {i - 1 for i in later if i and pairs[i - 1][1].strip() not in {"", *_KINDS_OF_ANSWER}}


def _starts_with_two_headers(rows: list[Row]) -> bool:
    """The second row lacks what every record has first, and names kinds of answer or checkboxes."""
    filled = [row for row in rows[2:] if any(row)]
    if not filled or sum(map(bool, rows[0])) < 2:
        return False
    columns = list(zip_longest(*rows[:2], *filled, fillvalue=""))
    kinds = {column[1] for column in columns if column[1] in _KINDS_OF_ANSWER and column[1] not in column[2:]}
    if "Open-Ended Response" in kinds:
        return True
    spanned = _spanned([column[:2] for column in columns])
    are_checkboxes = len(spanned) > 2 and all(len(set(columns[i][2:])) <= _MOST_MARKS for i in spanned)
    return not columns[0][1] and all(columns[0][2:]) and (bool(kinds) or are_checkboxes)


def _hits(row: Row, wanted: Sequence[str]) -> int:
    return len({*map(fold_header, wanted)} & {fold_header(cell[:200]) for cell in row}) if wanted else 0


def _find_header(rows: list[Row], wanted: Sequence[str], number: int | None) -> tuple[Fit, int]:
    """The fit, and the header's position: `number`, or a guess."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled) or (number or 0) > len(rows):
        return (0, 0, 0), (number or 1) - 1
    hits = [_hits(row, wanted) for row in rows]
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
    written = [name.strip() for name in header]
    # Of the columns with no name, only the first is read: it is pandas' saved index.
    names = [name if written[i] or not i else "" for i, name in enumerate(unique_names(header))]
    positions = match_columns(names, columns, optional, where)
    taken = set(positions.values())
    for first in (i for i in taken if names[i] == written[i]):
        fellows = [i for i, name in enumerate(written) if name == written[first]]
        if not taken.issuperset(fellows):
            raise InputError(
                f"{where} has {len(fellows)} columns called {quoted(written[first])}. "
                f"List them all, as {listed(names[i] for i in fellows)}, or rename all but one."
            )
    return positions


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

    def may_change(self, is_noise: np.ndarray) -> Iterator[int]:
        """Of the next rows, those for which `changes` must be called, each before the next. It passes over the rest."""
        for i, holds_no_record in enumerate(is_noise.tolist()):
            if holds_no_record or self._place + 1 in self._patch.rows:
                yield i
            else:
                self._place += 1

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
        return {
            i: new[name]
            for i, name in enumerate(self._names)
            if new[name] is not old[name] and cell_text(new[name]) != cell_text(old[name])
        }
