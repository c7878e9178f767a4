"""Writing a sheet. A blind one has texts with their line-ups; any other has labels and suggestions."""

import codecs
import json
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from casekit.corpus.masking import mask
from casekit.corpus.rubric import Rubric
from casekit.corpus.stray_labels import masked_labels
from casekit.files import whole_stream
from casekit.review.items import Item
from casekit.review.queues.base import Queue
from casekit.review.sheet_reader import (
    ACCEPT,
    ANSWERS,
    CANNOT_TELL,
    KEEP,
    NO_CLASS,
    item_name,
    rule_word,
    takes_numbers,
)
from casekit.store.log import SECOND_LOOK
from casekit.tables.writing import new_sheet, text_cell, write_csv

_HOW = (
    "Under `class 1`, `class 2` and so on, put {} of each choice that you tick, or the name of any other class. If no "
    "choice fits, name the right class. Work from the top and skip no row: you can stop at any point."
)
_HOW_TO_FIX = (
    f"Under `class 1`, put `{KEEP}` if the label fits, {{}}`{ACCEPT}` to take the suggestion, or the right class. "
    "You may skip rows."
)
_HOW_TO_RULE = "`{}` if a stranger would not guess it but you file such texts there, "
_WIDTHS = {"item": 4, "text": 55, "reviewer": 10, "rubric": 24, "meaning": 50} | dict.fromkeys(ANSWERS, 12)
_CLASS_WIDTH = 17
_TALLEST = 409  # points: Excel's limit


def write_sheet(items: Sequence[Item], queue: Queue, path: Path) -> None:
    """The rubric stands to the right of the answers, where it can be read while choosing."""
    corpus = queue.corpus
    rubric = queue.corpus.rubric
    blind = bool(items[0].lineup)
    masked = masked_labels((item.label for item in items if item.label is not None), rubric)
    lines = []
    for item in items:
        asked = {
            "label": None if item.label is None else rubric.title_of(masked[item.label]),
            "suggested": _suggestion(item, rubric),
        } | ({"remark": item.remark} if item.remark else {})
        if blind:
            asked = {f"choice {number}": rubric.title_of(name) for number, name in enumerate(item.choices, 1)}
        lines += [{"item": item_name(text, queue.letter), "text": "", **asked} for text in item.texts]
    texts = mask(corpus.texts["text"].iloc[[row for item in items for row in item.rows]]).array
    to_fill_in = dict.fromkeys([*(ANSWERS if blind else ANSWERS[:1]), "reviewer"], "")
    rows = pd.DataFrame(lines).assign(text=texts, **to_fill_in)

    if blind:
        how = _HOW.format("the number" if takes_numbers(rubric, set(rubric.titles)) else "the name")
        words = []
    elif any(item.label in rubric.names for item in items):
        rule = rule_word(rubric, corpus.catch_all_names)
        how = _HOW_TO_FIX.format(_HOW_TO_RULE.format(rule))
        words = [(KEEP, "It fits the text."), (rule, "We file it there: a house rule."), (ACCEPT, "")]
    else:  # rows that need a class have none to keep by rule
        how = _HOW_TO_FIX.format("")
        words = [(KEEP, ""), (ACCEPT, "")]
    classes = [("", f"{queue.question} {how} Write your name once under `reviewer`. {queue.left}".rstrip())]
    classes += words
    classes += [(title, item.description) for title, item in zip(rubric.titles, rubric.classes, strict=True)]
    classes += [(name, "") for name in [*corpus.catch_all_names, NO_CLASS, CANNOT_TELL]]
    guide = pd.DataFrame(classes, columns=["rubric", "meaning"])
    sheet = pd.concat([rows, guide], axis=1).fillna("")
    with whole_stream(path, corpus.inputs) as file:
        if path.suffix.lower() == ".xlsx":
            with new_sheet("review", file) as worksheet:
                _fill(worksheet, sheet, len(rows), len(guide))
        else:
            file.write(codecs.BOM_UTF8)  # without it, Excel assumes its own encoding
            write_csv(pa.Table.from_pandas(sheet), file)


def _suggestion(item: Item, rubric: Rubric) -> str | None:
    """What `accept` takes. At a second look that is what the reviewer ticked, which may be several classes or none."""
    if item.queue != SECOND_LOOK or item.proposal is None:
        return item.suggested and rubric.title_of(item.suggested)
    titles = [rubric.title_of(name) for name in item.proposal]
    return json.dumps(titles, ensure_ascii=False) if titles[1:] else next(iter(titles), NO_CLASS)


def _fill(sheet: Any, table: pd.DataFrame, items: int, classes: int) -> None:
    widths = [_WIDTHS.get(name, _CLASS_WIDTH) for name in table.columns]
    letters = {name: get_column_letter(number) for number, name in enumerate(table.columns, 1)}
    for letter, width in zip(letters.values(), widths, strict=True):
        sheet.column_dimensions[letter].width = width
    sheet.freeze_panes = "C2"

    for number, values in enumerate([list(table.columns), *table.to_numpy().tolist()], 1):
        row = [text_cell(sheet, value or None) for value in values]
        for place, cell in enumerate(row):
            cell.alignment = Alignment(wrap_text=place > 0, vertical="top")
            cell.number_format = "@"
            if number == 1:
                cell.font = Font(bold=True)
        for cell in row[-2:] if number <= classes + 1 else ():  # set apart, or a class looks like its row's label
            cell.fill = PatternFill("solid", fgColor="E8EEF6")
        # Not every spreadsheet fits a row to its wrapped text.
        lines = max(_lines(value, width) for value, width in zip(values[1:], widths[1:], strict=True))
        sheet.row_dimensions[number].height = min(15 * lines + 4, _TALLEST)
        sheet.append(row)

    answers = [letters[name] for name in ANSWERS if name in letters]
    guide = letters["rubric"]
    choices = DataValidation(
        type="list", formula1=f"${guide}$3:${guide}${classes + 1}", allow_blank=True, showErrorMessage=False
    )
    choices.add(f"{answers[0]}2:{answers[-1]}{items + 1}")
    sheet.data_validations.append(choices)


def _lines(text: str, width: int) -> int:
    return sum(len(textwrap.wrap(line, width)) or 1 for line in text[:3000].split("\n"))
