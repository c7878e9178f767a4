"""Finding the header in a grid of cells, and reading a spreadsheet from there."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from casekit.corpus.formats.decoding import readable
from casekit.corpus.names import fold_header
from casekit.errors import InputError

Row = list[str]

HEAD_ROWS = 60


def cell_text(value: object) -> str:
    """A typed cell as the text that a person would see in it."""
    if value is None:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return value.isoformat() if isinstance(value, date) else str(value)


def block_of(rows: list[Row], width: int) -> pa.Table:
    """Short rows are padded: spreadsheets leave out empty cells at the end."""
    columns = islice(zip_longest(*rows, [""] * width, fillvalue=""), width)
    return pa.table({str(i): pa.array(cells[:-1], pa.large_string()) for i, cells in enumerate(columns)})


def xlsx_blocks(path: Path, wanted: Sequence[str]) -> Iterator[pa.Table]:
    """The first sheet that has the wanted columns; with none wanted, the sheet most like a table."""
    import openpyxl

    with readable(path), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # about styles and extensions, which are not read
        try:
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
        except (KeyError, ValueError, SyntaxError):
            raise InputError(f"{path} is not an Excel workbook. Save it again as .xlsx.") from None
        try:
            sheet, start = sheet_layout(book, wanted)
            rows = (list(map(cell_text, row)) for row in islice(sheet.values, start, None))
            header = next(rows, [])
            yield block_of([header], len(header))
            while block := list(islice(rows, 20_000)):
                yield block_of(block, len(header))
        except SyntaxError:
            raise InputError(f"{path} is damaged. Open it in a spreadsheet and save it again.") from None
        finally:
            book.close()


def sheet_layout(book: Any, wanted: Sequence[str]) -> tuple[Any, int]:
    """The sheet to read, and the number of rows above its header."""
    sheets = []
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some writers store a wrong size, which would cut rows off
        head = [list(map(cell_text, row)) for row in islice(sheet.values, HEAD_ROWS)]
        fit, start = find_header(head, wanted)
        sheets.append((fit[:1] if wanted else fit, sheet, start))
    return max(sheets, key=lambda found: found[0])[1:]


def is_noise(row: Row, header: Row) -> bool:
    """An empty row, or the header again in a joined export."""
    cells = [cell.strip() for cell in (row + [""] * len(header))[: len(header)]]
    return not any(cells) or cells == [name.strip() for name in header]


def find_header(rows: list[Row], wanted: Sequence[str]) -> tuple[tuple[int, int, int], int]:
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
