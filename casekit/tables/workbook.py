"""Rows of cells from an Excel workbook."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from casekit.errors import InputError, listed, quoted
from casekit.tables.decoding import readable
from casekit.tables.grids import HEAD_ROWS, Row, cell_text, find_header
from casekit.tables.layout import Layout
from casekit.tables.names import fold


def workbook_layout(path: Path, stated: Layout) -> Layout:
    """The first sheet that has the wanted columns; with none wanted, the sheet most like a table.

    `sheet` stays None in a workbook that has only one.
    """
    with _opened(path) as book:
        sheets = [sheet for sheet in book.worksheets if stated.sheet is None or fold(sheet.title) == fold(stated.sheet)]
        if not sheets:
            raise InputError(f"{path} has no sheet {quoted(stated.sheet)}; it has {listed(book.sheetnames)}.")
        candidates = []
        for sheet in sheets:
            head = list(islice(_cells(sheet), max(HEAD_ROWS, stated.header or 0)))
            fit, start = find_header(head, stated.wanted, stated.header)
            title = sheet.title if len(book.worksheets) > 1 else None
            candidates.append((fit[:1] if stated.wanted else fit, replace(stated, sheet=title, header=start + 1)))
    return max(candidates, key=lambda item: item[0])[1]


def workbook_rows(path: Path, layout: Layout) -> Iterator[Row]:
    """The header, then the rows below it."""
    with _opened(path) as book:
        rows = islice(
            _cells(book[layout.sheet] if layout.sheet else book.worksheets[0]), (layout.header or 1) - 1, None
        )
        yield next(rows, [])
        yield from rows


def _cells(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some writers store a wrong size, which would cut rows off
    return (list(map(cell_text, row)) for row in sheet.values)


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
