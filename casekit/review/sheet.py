"""The review sheets. A blind one has texts and the rubric; the fix queue's also has labels and suggestions."""

import codecs
import textwrap
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
from openpyxl import Workbook
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.worksheet.datavalidation import DataValidation

from casekit.corpus.rubric import Rubric
from casekit.files import whole_file
from casekit.review.sheet_reader import ACCEPT, CANNOT_TELL, CHOICES, KEEP, NO_CLASS
from casekit.tables.writing import text_cell, write_csv

_HOW = (
    "For each text, choose every class under which it could reasonably be filed, one a cell. Work from the "
    "top and skip no row: you can stop at any point. Write your name once under `reviewer`."
)
_HOW_TO_FIX = (
    f"Under `class 1`, put `{KEEP}` if the label is right, `{ACCEPT}` to take the suggestion, or the right class. "
    "You may skip rows. Write your name once under `reviewer`."
)
_WIDTHS = {"item": 4, "text": 60, "reviewer": 10, "rubric": 24, "meaning": 50}
_CLASS_WIDTH = 20
_TALLEST = 409  # points: Excel's limit


def write_sheet(items: pd.DataFrame, rubric: Rubric, path: Path, inputs: Sequence[Path]) -> None:
    """The rubric stands to the right of the answers, where it can be read while choosing."""
    fixing = "label" in items
    rows = items.reset_index(drop=True).assign(**dict.fromkeys([*(CHOICES[:1] if fixing else CHOICES), "reviewer"], ""))
    classes = [("", _HOW_TO_FIX), (KEEP, ""), (ACCEPT, "")] if fixing else [("", _HOW)]
    classes += [*((item.name, item.description) for item in rubric.classes), (NO_CLASS, ""), (CANNOT_TELL, "")]
    guide = pd.DataFrame(classes, columns=["rubric", "meaning"])
    sheet = pd.concat([rows, guide], axis=1).fillna("")
    with whole_file(path, inputs) as scratch:
        if path.suffix.lower() == ".xlsx":
            _workbook(sheet, len(rows), len(guide)).save(scratch)
            return
        with scratch.open("wb") as file:
            file.write(codecs.BOM_UTF8)  # without it, Excel assumes its own encoding
            write_csv(pa.Table.from_pandas(sheet), file)


def _workbook(table: pd.DataFrame, items: int, classes: int) -> Workbook:
    book = Workbook()
    sheet = book.active
    sheet.title = "review"
    sheet.append(list(table.columns))
    widths = [_WIDTHS.get(name, _CLASS_WIDTH) for name in table.columns]
    letters = {cell.value: cell.column_letter for cell in sheet[1]}
    answers, guide = [letters[name] for name in CHOICES if name in letters], letters["rubric"]
    for row in table.itertuples(index=False):
        sheet.append([text_cell(sheet, value or None) for value in row])
    for cell, width in zip(sheet[1], widths, strict=True):
        cell.font = Font(bold=True)
        sheet.column_dimensions[cell.column_letter].width = width
    for number, row in enumerate(sheet.iter_rows(), 1):
        for cell in row:
            cell.alignment, cell.number_format = Alignment(wrap_text=cell.column > 1, vertical="top"), "@"
        for cell in row[-2:] if number <= classes + 1 else ():  # set apart, or a class looks like its row's label
            cell.fill = PatternFill("solid", fgColor="E8EEF6")
        # Not every spreadsheet fits a row to its wrapped text.
        lines = max(_lines(cell.value or "", width) for cell, width in zip(row[1:], widths[1:], strict=True))
        sheet.row_dimensions[number].height = min(15 * lines + 4, _TALLEST)
    sheet.freeze_panes = "C2"
    choices = DataValidation(
        type="list", formula1=f"${guide}$3:${guide}${classes + 1}", allow_blank=True, showErrorMessage=True
    )
    choices.add(f"{answers[0]}2:{answers[-1]}{items + 1}")
    sheet.add_data_validation(choices)
    return book


def _lines(text: str, width: int) -> int:
    return sum(len(textwrap.wrap(line, width)) or 1 for line in text[:3000].split("\n"))
