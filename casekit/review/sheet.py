"""The review sheet: texts and the rubric, with no recorded label and no judge's answer."""

import codecs
import textwrap
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
from openpyxl import Workbook
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.worksheet.datavalidation import DataValidation

from casekit.corpus.formats.writing import text_cell, write_csv
from casekit.corpus.rubric import Rubric
from casekit.files import whole_file
from casekit.judges.human import CHOICES, NO_CLASS

_HOW = (
    "For each text, choose every class under which it could reasonably be filed, one a cell. Work from the "
    "top and skip no row: you can stop at any point. Write your name once under `reviewer`."
)
_WIDTHS = [4, 60, *[20] * len(CHOICES), 10, 24, 50]
_TALLEST = 409  # points: Excel's limit


def write_sheet(items: pd.DataFrame, rubric: Rubric, path: Path, inputs: Sequence[Path]) -> None:
    """The rubric stands to the right of the answers, where it can be read while choosing."""
    rows = items.reset_index(drop=True).assign(**dict.fromkeys([*CHOICES, "reviewer"], ""))
    classes = [("", _HOW), *((item.name, item.description) for item in rubric.classes), (NO_CLASS, "")]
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
    for row in table.itertuples(index=False):
        sheet.append([text_cell(sheet, value or None) for value in row])
    for cell, width in zip(sheet[1], _WIDTHS, strict=True):
        cell.font = Font(bold=True)
        sheet.column_dimensions[cell.column_letter].width = width
    for number, row in enumerate(sheet.iter_rows(), 1):
        for cell in row:
            cell.alignment, cell.number_format = Alignment(wrap_text=cell.column > 1, vertical="top"), "@"
        for cell in row[-2:] if number <= classes + 1 else ():  # set apart, or a class looks like its row's label
            cell.fill = PatternFill("solid", fgColor="E8EEF6")
        # Not every spreadsheet fits a row to its wrapped text.
        lines = max(_lines(cell.value or "", width) for cell, width in zip(row[1:], _WIDTHS[1:], strict=True))
        sheet.row_dimensions[number].height = min(15 * lines + 4, _TALLEST)
    sheet.freeze_panes = "C2"
    choices = DataValidation(type="list", formula1=f"$I$3:$I${classes + 1}", allow_blank=True, showErrorMessage=True)
    choices.add(f"C2:G{items + 1}")
    sheet.add_data_validation(choices)
    return book


def _lines(text: str, width: int) -> int:
    return sum(len(textwrap.wrap(line, width)) or 1 for line in text[:3000].split("\n"))
