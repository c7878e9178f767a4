"""Excel workbooks. openpyxl reads them, but would lose much in saving one, so worksheet_xml.py patches the sheet."""

import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pandas as pd

from casekit.errors import InputError, listed, quoted
from casekit.tables.cells import PaddedNumber, cell_text
from casekit.tables.columns import unique_names
from casekit.tables.decoding import readable
from casekit.tables.grids import (
    HEAD_ROWS,
    GridPatch,
    Noise,
    Row,
    column_positions,
    filled_rows,
    find_header,
    row_chunks,
)
from casekit.tables.layout import Layout
from casekit.tables.names import fold, fold_header
from casekit.tables.records import Patch, Record

SUFFIXES = (".xlsx", ".xlsm")
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s[^>]*?ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_PADDING = re.compile(r"00+(\.0+)?")  # a number format that shows leading zeros
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")  # Excel's spelling of a control character, and of `_` itself


def detect_layout(path: Path, stated: Layout) -> Layout:
    """The first sheet that has the wanted columns; with none wanted, the sheet most like a table.

    `sheet` stays None in a workbook that has only one.
    """
    with _opened(path) as book:
        sheets = [sheet for sheet in book.worksheets if stated.sheet is None or fold(sheet.title) == fold(stated.sheet)]
        if not sheets:
            raise InputError(f"{path} has no sheet {quoted(stated.sheet)}; it has {listed(book.sheetnames)}.")
        candidates = []
        for sheet in sheets:
            head = [*map(_texts, islice(_values(sheet), max(HEAD_ROWS, stated.header or 0)))]
            fit, start = find_header(head, stated.wanted, stated.header)
            title = sheet.title if len(book.worksheets) > 1 else None
            candidates.append((fit[:1] if stated.wanted else fit, replace(stated, sheet=title, header=start + 1)))
    return max(candidates, key=lambda item: item[0])[1]


def count_rows(path: Path, layout: Layout, most: int) -> int:
    """A sheet cannot reach the limit."""
    return 0


def header(path: Path, layout: Layout) -> Row:
    return _texts(next(_rows(path, layout)))


def records(path: Path, layout: Layout) -> Iterator[Record]:
    rows = _rows(path, layout)
    noise = Noise(top := _texts(next(rows)))
    names = unique_names(top)
    return (dict(zip(names, row, strict=False)) for row in rows if _texts(row) not in noise)


def chunks(path: Path, layout: Layout, columns: Sequence[str], optional: Sequence[str]) -> Iterator[pd.DataFrame]:
    rows = map(_texts, _rows(path, layout))
    top = next(rows)
    return row_chunks(filled_rows(rows, top), column_positions(top, columns, optional, str(path)))


def write_patched(path: Path, layout: Layout, patch: Patch, out: IO[bytes]) -> None:
    from casekit.tables.workbook_xml import Package

    top, *rows = _rows(path, layout)
    grid = GridPatch(patch, _texts(top))
    first = layout.header or 1
    with _opened(path) as book, zipfile.ZipFile(path) as archive:
        worksheet = _sheet(book, layout)
        package = Package(archive, worksheet._worksheet_path, book.sheetnames.index(worksheet.title), str(path))
        # The added columns go to the right of everything, such as notes that stand beside the table.
        past_notes = max(map(len, [top, *rows])) - len(top)
        for number, changes in enumerate([grid.new_header, *map(grid.changes, rows)], first):
            for i, value in changes.items():
                package.sheet.set(number, 1 + i + past_notes * (i >= len(top)), value)
        if patch.added:
            header = _texts(top) + ([""] * past_notes + grid.added if grid.added else [])
            last = max(i for i, name in enumerate(header) if fold_header(name) in map(fold_header, patch.added))
            package.widen_ranges(first, header[: last + 1])
        package.write(out)


def _rows(path: Path, layout: Layout) -> Iterator[list[Any]]:
    """The header, then the rows below it. A merged cell's value is in each filled row that it spans."""
    first = layout.header or 1
    with _opened(path) as book:
        sheet = _sheet(book, layout)
        merged = _merged_downwards(path, sheet._worksheet_path)
        rows = islice(_values(sheet), first - 1, None)
        yield next(rows, [])
        spanning: dict[int, tuple[int, Any]] = {}  # by column: the last row, and the value
        for number, row in enumerate(rows, first + 1):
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
