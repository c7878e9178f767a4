"""Rows of cells from CSV files and spreadsheets, starting at the header wherever it is."""

import csv
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np

from casekit.corpus.decoding import open_text, readable
from casekit.corpus.names import fold_header
from casekit.errors import InputError

Row = list[str]

MAX_TEXT_BYTES = 1_000_000
_MAX_LINE = 16_000_000
_HEAD_ROWS = 60


def cell_text(value: object) -> str:
    """A typed cell as the text that a person would see in it."""
    if value is None:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return value.isoformat() if isinstance(value, date) else str(value)


def csv_rows(path: Path, wanted: Sequence[str]) -> Iterator[Row]:
    csv.field_size_limit(2 * MAX_TEXT_BYTES)
    with open_text(path) as stream:
        head = stream.read(4 * MAX_TEXT_BYTES).splitlines(keepends=True)
        stream.seek(0)
        found = {mark: _find_header(_head(head, mark), wanted) for mark in ",;\t|"}
        mark = max(found, key=lambda mark: found[mark][0])
        for _ in range(found[mark][1]):  # a title may hold stray quotes, so it is skipped leniently
            next(csv.reader(_lines(stream, path), delimiter=mark))
        reader = csv.reader(_lines(stream, path), delimiter=mark, strict=True, skipinitialspace=True)
        line, width = 0, 0
        try:
            for row in reader:
                width = width or len(row)
                if len(row) > width and "".join(row[width:]).strip():
                    raise csv.Error(
                        f"{len(row)} cells under a header of {width}. Put quotes around text that holds {mark!r}"
                    )
                line = reader.line_num
                yield row
        except csv.Error as error:
            raise InputError(f"{path}, line {found[mark][1] + line + 1}: {_explain(str(error))}.") from None


def xlsx_rows(path: Path, wanted: Sequence[str]) -> Iterator[Row]:
    """The first sheet that has the wanted columns; with none wanted, the sheet most like a table."""
    import openpyxl

    with readable(path), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # about styles and extensions, which are not read
        try:
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
        except (KeyError, ValueError, SyntaxError):
            raise InputError(f"{path} is not an Excel workbook. Save it again as .xlsx.") from None
        try:
            sheets = []
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some writers store a wrong size, which would cut rows off
                head = [list(map(cell_text, row)) for row in islice(sheet.values, _HEAD_ROWS)]
                fit, start = _find_header(head, wanted)
                sheets.append((fit[:1] if wanted else fit, start, sheet))
            _, start, sheet = max(sheets, key=lambda found: found[0])
            for row in islice(sheet.values, start, None):
                yield list(map(cell_text, row))
        finally:
            book.close()


def _lines(stream: IO[str], path: Path) -> Iterator[str]:
    while line := stream.readline(_MAX_LINE):
        if len(line) == _MAX_LINE:
            raise InputError(f"{path} has a line of over 16 MB; the limit is 1 MB a text.")
        yield line


def _head(lines: Iterable[str], mark: str) -> list[Row]:
    rows: list[Row] = []
    try:
        rows.extend(islice(csv.reader(lines, delimiter=mark, skipinitialspace=True), _HEAD_ROWS))
    except csv.Error:
        return rows  # enough to compare separators by; the real pass reports the fault
    return rows


def _find_header(rows: list[Row], wanted: Sequence[str]) -> tuple[tuple[int, int, int], int]:
    """How well the rows fit a table with the wanted columns, and the position of its header."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        return (0, 0, 0), 0
    names = {fold_header(name) for name in wanted}
    hits = [len(names & {fold_header(cell[:200]) for cell in row}) for row in rows]
    usual = Counter(count for count in filled if count > 1).most_common(1) or [(1, 0)]
    widest = next(i for i, count in enumerate(filled) if count >= usual[0][0])
    start = hits.index(max(hits)) if any(hits) else widest
    width = len(rows[start])
    regular = sum(len(row) == width for row in rows[start:]) if width > 1 else 0
    return (max(hits), regular, width), start


def _explain(problem: str) -> str:
    if "unexpected end of data" in problem:
        return "the file ends inside a quoted cell. It was cut off, or a quote here is never closed"
    if "field limit" in problem:
        return "a cell is over the limit of 1 MB a text, or a quote here is never closed"
    if "expected after" in problem:
        return 'text follows a closing quote. Inside a quoted cell, write a quote twice ("")'
    return problem
