"""Excel workbooks. openpyxl reads them, but would lose much in saving one, so worksheet_xml.py patches the sheet."""

import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import pandas as pd

from casekit.errors import InputError, listed, quoted
from casekit.tables.cells import PaddedNumber, cell_text
from casekit.tables.columns import OUR_COLUMNS, row_record, unique_names
from casekit.tables.decoding import readable
from casekit.tables.grids import (
    Fit,
    GridPatch,
    Noise,
    Row,
    column_names,
    column_positions,
    filled_rows,
    head_size,
    row_chunks,
    with_header,
)
from casekit.tables.layout import Layout
from casekit.tables.names import fold, fold_header
from casekit.tables.records import Patch, Record

SUFFIXES = (".xlsx", ".xlsm")
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s[^>]*?ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_PADDING = re.compile(r"00+(\.0+)?")  # a number format that shows leading zeros
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")  # Excel's spelling of a control character, and of `_` itself


class _Table(NamedTuple):
    """A sheet as a table. Its `columns` are folded."""

    fit: Fit
    layout: Layout
    columns: set[str]
    sheet: Any


def detect_layout(path: Path, stated: Layout) -> Layout:
    """The first sheet that has the wanted columns, or else the one most like a table; and those with its columns.

    `sheet` stays None in a workbook that has only one, and `header` where the sheets differ in it.
    """
    with _opened(path) as book:
        if stated.sheets:
            tables = [_table(_named(book, name, path), stated) for name in dict.fromkeys(stated.sheets)]
        else:
            tables = [_table(sheet, stated) for sheet in book.worksheets]
            best = max(tables, key=lambda table: table.fit[:1] if stated.wanted else table.fit)
            alike = [table for table in tables if table.columns == best.columns and _is_shown(table.sheet)]
            tables = _without_copies(alike) if len(alike) > 1 else alike
            tables = tables or [best]
        layout = tables[0].layout
        if len(tables) == 1:
            return layout if len(book.worksheets) > 1 else replace(layout, sheet=None)
        same_header = all(table.layout.header == layout.header for table in tables)
        titles = [table.sheet.title for table in tables]
        return replace(layout, sheet=titles, header=layout.header if same_header else None)


def sheet_names(path: Path) -> list[str]:
    """Those of the sheets that hold anything."""
    with _opened(path) as book:
        return [sheet.title for sheet in book.worksheets if any(any(_texts(row)) for row in _values(sheet))]


def _named(book: Any, name: str, path: Path) -> Any:
    sheets = [sheet for sheet in book.worksheets if fold(sheet.title) == fold(name)]
    if not sheets:
        raise InputError(f"{path} has no sheet {quoted(name)}; it has {listed(book.sheetnames)}.")
    return book[name] if name in book.sheetnames else sheets[0]


def _is_shown(sheet: Any) -> bool:
    return bool(sheet.sheet_state == "visible")


def _table(sheet: Any, stated: Layout) -> _Table:
    head = [*map(_texts, islice(_values(sheet), head_size(stated)))]
    fit, layout = with_header(head, replace(stated, sheet=sheet.title))
    names = column_names(head[layout.rows_above :][: len(layout.header_rows)], layout)
    return _Table(fit, layout, {fold_header(name) for name in names if name not in OUR_COLUMNS} - {""}, sheet)


def _without_copies(tables: list[_Table]) -> list[_Table]:
    """A sheet adds nothing if another has all of its rows, as where one has the year and others the months."""

    def rows_of(table: _Table) -> Counter[int]:
        below = islice(_values(table.sheet), max(table.layout.header_rows, default=0), None)
        return Counter(hash(cells) for row in below if (cells := tuple(filter(None, _texts(row)))))

    rows = [*map(rows_of, tables)]
    return [
        table
        for i, table in enumerate(tables)
        if rows[i] and rows[i] not in rows[:i] and not any(rows[i] < other for other in rows)
    ]


def count_rows(path: Path, layout: Layout, most: int) -> int:
    """A sheet cannot reach the limit."""
    return 0


def header(path: Path, layout: Layout) -> Row:
    return _texts(next(_rows(path, layout)))


def records(path: Path, layout: Layout) -> Iterator[Record]:
    rows = _rows(path, layout)
    noise = Noise(top := _texts(next(rows)))
    names = unique_names(top)
    return (row_record(names, row) for row in rows if _texts(row) not in noise)


def chunks(path: Path, layout: Layout, columns: Sequence[str], optional: Sequence[str]) -> Iterator[pd.DataFrame]:
    rows = map(_texts, _rows(path, layout))
    top = next(rows)
    return row_chunks(filled_rows(rows, top), column_positions(top, columns, optional, str(path)))


def write_patched(path: Path, layout: Layout, patch: Patch, out: IO[bytes]) -> None:
    write_sheets(path, [(layout, patch)], out)


def write_sheets(path: Path, patches: Sequence[tuple[Layout, Patch]], out: IO[bytes]) -> None:
    """A copy with a patch for each of several sheets."""
    source: Path | IO[bytes] = path
    for number, (layout, patch) in enumerate(patches, 1):
        copy = out if number == len(patches) else io.BytesIO()
        _patch_sheet(path, source, layout, patch, copy)
        source = copy


def _patch_sheet(path: Path, source: Path | IO[bytes], layout: Layout, patch: Patch, out: IO[bytes]) -> None:
    """`source` is the workbook at `path`, in which other sheets may have been patched."""
    from casekit.tables.workbook_xml import Package

    top, *rows = _rows(path, layout)
    grid = GridPatch(patch, _texts(top))
    changed = {number: grid.new_header for number in layout.header_rows[:1]}
    changed |= enumerate(map(grid.changes, rows), max(layout.header_rows, default=0) + 1)
    with _opened(path) as book, zipfile.ZipFile(source) as archive:
        worksheet = _sheet(book, layout)
        package = Package(archive, worksheet._worksheet_path, book.sheetnames.index(worksheet.title), str(path))
        # The added columns go to the right of everything, such as notes that stand beside the table.
        past_notes = max(map(len, [top, *rows])) - len(top)
        for number, changes in changed.items():
            for i, value in changes.items():
                package.sheet.set(number, 1 + i + past_notes * (i >= len(top)), value)
        if patch.added and layout.header_rows:
            header = _texts(top) + ([""] * past_notes + grid.added if grid.added else [])
            last = max(i for i, name in enumerate(header) if fold_header(name) in map(fold_header, patch.added))
            for number in layout.header_rows:
                package.widen_ranges(number, header[: last + 1])
        package.write(out)


def _rows(path: Path, layout: Layout) -> Iterator[list[Any]]:
    """The columns' names, then the rows below the header. A merged cell is in each filled row that it spans."""
    with _opened(path) as book:
        sheet = _sheet(book, layout)
        merged = _merged_downwards(path, sheet._worksheet_path)
        rows = islice(_values(sheet), layout.rows_above, None)
        yield column_names([*map(_texts, islice(rows, len(layout.header_rows)))], layout)
        spanning: dict[int, tuple[int, Any]] = {}  # by column: the last row, and the value
        for number, row in enumerate(rows, max(layout.header_rows, default=0) + 1):
            for column, (last, value) in spanning.items() if any(value is not None for value in row) else ():
                if number <= last:
                    row += [None] * (column + 1 - len(row))
                    row[column] = value
            spanning |= {column: (last, row[column]) for column, last in merged.get(number, ()) if column < len(row)}
            yield row


def _merged_downwards(path: Path, part: str) -> dict[int, list[tuple[int, int]]]:
    """By its first row, each merged range's column from 0 and last row. openpyxl's quick reader does not give them."""
    from openpyxl.utils import range_boundaries

    merged: dict[int, list[tuple[int, int]]] = {}
    with zipfile.ZipFile(path) as archive:
        for reference in _MERGED.findall(archive.read(part)):
            column, first, _, last = range_boundaries(reference.decode())
            merged.setdefault(first, []).append((column - 1, last))
    return merged


def _sheet(book: Any, layout: Layout) -> Any:
    return book[layout.sheet] if layout.sheet else book.worksheets[0]


def _values(sheet: Any) -> Iterator[list[Any]]:
    sheet.reset_dimensions()  # some writers store a wrong size, which would cut rows off
    if any(map(_PADDING.fullmatch, sheet.parent._number_formats)):  # whole cells are slower to read than values
        return ([*map(_as_shown, row)] for row in sheet.rows)
    return ([*map(_unescaped, row)] for row in sheet.values)


def _as_shown(cell: Any) -> Any:
    if type(cell.value) in (int, float) and _PADDING.fullmatch(cell.number_format):
        shown = PaddedNumber.of(cell.value, cell.number_format)
        if float(shown) == cell.value:  # the format may also round
            return shown
    return _unescaped(cell.value)


def _unescaped(value: Any) -> Any:
    return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), value) if isinstance(value, str) else value


def _texts(values: Sequence[Any]) -> Row:
    return [*map(cell_text, values)]


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import openpyxl

    with readable(path), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # about styles and extensions, which are not read
        try:
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
        except (KeyError, ValueError, SyntaxError):
            raise InputError(f"{path} is not an Excel workbook. Save it again as .xlsx.") from None
        try:
            with closing(book):
                yield book
        except SyntaxError:
            raise InputError(f"{path} is damaged. Open it in a spreadsheet and save it again.") from None
