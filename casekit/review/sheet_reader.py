"""Reading the answers in a sheet that has come back."""

import re
from collections.abc import Sequence, Set
from pathlib import Path
from typing import NamedTuple

import numpy as np

from casekit.corpus.rubric import Rubric
from casekit.corpus.sets import parse_set
from casekit.errors import InputError, quoted
from casekit.tables.names import fold, means_no_class, whole_number
from casekit.tables.table import read_table

NO_CLASS = "(no class fits)"
CANNOT_TELL = "(cannot tell)"
KEEP = "keep"
ACCEPT = "accept"
_RULE = "rule"
_HOUSE_RULE = "(house rule)"  # the same, where a class is called Rule
ANSWERS = [f"class {number}" for number in range(1, 6)]
_MOST_COLUMNS = 40  # of choices, and of answers where a reviewer has added some
_ITEM = re.compile(r"[a-z][0-9a-f]{16}")  # its queue's letter, and its text's key
_BLIND = "t"


class SheetAnswer(NamedTuple):
    """`classes` is None for "cannot tell". `label` is the row's own, if the sheet had it beside the text `shown`."""

    reviewer: str
    letter: str
    text: int
    choices: list[str]
    classes: list[str] | None
    label: str | None
    shown: str
    remark: str
    by_rule: bool


class Sheet(NamedTuple):
    """`items` and `classes` are all that the sheet shows."""

    answers: list[SheetAnswer]
    items: list[int]
    classes: list[str]


def item_name(text: int, letter: str) -> str:
    """A name that gives nothing away, and that no spreadsheet takes for a number."""
    return f"{letter}{text % 2**64:016x}"


def takes_numbers(rubric: Rubric, shown: Set[str]) -> bool:
    """Whether a choice can be given by its number. Beside a class that is shown as 1 or 1.2, a number is a class."""
    codes = [item.code for item in rubric.classes if item.coded_name in shown]
    return not any(re.fullmatch(r"[1-9]([.,][1-9])?", name) for name in [*rubric.names, *codes])


def rule_word(rubric: Rubric, catch_alls: Sequence[str]) -> str:
    """What keeps a label as a house rule."""
    return _HOUSE_RULE if rubric.find(_RULE) >= 0 or _RULE in map(fold, catch_alls) else _RULE


def read_sheet(
    path: Path, rubric: Rubric, reviewer: str | None, excluded: Sequence[str], catch_alls: Sequence[str]
) -> Sheet:
    """`excluded` has the labels of the excluded rows. A fault in any row refuses the sheet."""
    vague = set(map(fold, excluded))
    numbers = range(1, _MOST_COLUMNS + 1)
    answer_columns, choice_columns = ([f"{word} {number}" for number in numbers] for word in ("class", "choice"))
    optional = [*answer_columns[1:], *choice_columns, "reviewer", "rubric", "label", "suggested", "text", "remark"]
    sheet = read_table(path, ["item", ANSWERS[0]], optional).map(lambda cell: cell.strip().removeprefix("'"))
    named = {fold(name): name for name in sheet.get("reviewer", []) if name}
    only = next(iter(named.values())) if len(named) == 1 else None  # a name typed once is for the whole sheet
    by_number = takes_numbers(rubric, set(sheet[sheet.columns.intersection(["rubric", *choice_columns])].stack()))
    rule_words = {rule_word(rubric, catch_alls), _HOUSE_RULE}
    spellings = {*rubric.names, *rubric.titles, *(item.code for item in rubric.classes), *catch_alls}
    answers = []
    for row in sheet.to_dict("records"):
        cells = [row[column] for column in answer_columns if row.get(column)]
        if not cells:
            continue
        item = row["item"].lower()
        where = f"{path}, item {quoted(item)}"
        if not _ITEM.fullmatch(item):
            raise InputError(f"{where}: the item column was changed. Copy it back from the sheet that went out.")
        who = reviewer or row.get("reviewer") or only
        if not who:
            raise InputError(f"{where}: whose answer is this? Add --reviewer NAME, or fill in the reviewer column.")
        label = None
        by_rule = False
        choices = [row.get(column, "") for column in choice_columns]
        if item[0] != _BLIND:
            if rubric.find(label := row.get("label", "")) < 0 and fold(label) not in vague:
                raise InputError(f"{where}: its `label` is not a class. Leave that column as it went out.")
            if _RULE not in rule_words and any(fold(cell) == _RULE and cell not in spellings for cell in cells):
                raise InputError(
                    f"{where}: `{_RULE}` may mean the class of that name or a house rule. Spell the class as the "
                    f"`rubric` column does, or write `{_HOUSE_RULE}`; nothing was stored."
                )
            by_rule = any(fold(cell) in rule_words for cell in cells)
            kept = NO_CLASS if fold(label) in vague else label
            short = {KEEP: kept, fold(label): kept, ACCEPT: row.get("suggested") or ACCEPT}
            short |= dict.fromkeys(rule_words, kept)
            cells = [cell if rubric.find(cell) >= 0 else short.get(fold(cell), cell) for cell in cells]
            label = rubric.present_name(label) if fold(label) not in vague else label
        elif any(choices) and by_number:
            cells = [name for cell in cells for name in _by_number(cell, choices, rubric, where)]
        moved_to = [name for name in catch_alls if [fold(name)] == [*map(fold, cells)]]
        shown = [rubric.present_name(name) for name in choices if name]
        answers.append(
            SheetAnswer(
                who,
                item[0],
                _key(item),
                shown,
                moved_to or _classes(cells, rubric, where),
                label,
                row.get("text", ""),
                row.get("remark", ""),
                by_rule,
            )
        )
    if not answers:
        raise InputError(f"{path} has no answers in its columns `class 1` to `class {len(ANSWERS)}`.")
    items = [_key(item) for item in sheet["item"].str.lower() if _ITEM.fullmatch(item)]
    return Sheet(answers, items, list(sheet.get("rubric", [])))


def _by_number(cell: str, choices: list[str], rubric: Rubric, where: str) -> list[str]:
    """The choices that a cell such as `2` or `1, 3` numbers. A spreadsheet may have made `1.3` or `2.0` of it."""
    if not re.fullmatch(r"\d+([\s,.;|+&/]+\d+)*", cell := whole_number(cell)):
        return [cell]
    numbers = [*map(int, re.findall(r"\d+", cell))]
    if all(0 < number <= len(choices) and choices[number - 1] for number in numbers):
        return [choices[number - 1] for number in numbers]
    if rubric.find_set(parse_set(cell, rubric) or []) is None:
        raise InputError(f"{where}: {quoted(cell)} is not the number of one of its choices; nothing was stored.")
    return [cell]


def _key(item: str) -> int:
    return int(np.uint64(int(item[1:], 16)).view(np.int64))


def _classes(cells: list[str], rubric: Rubric, where: str) -> list[str] | None:
    if (
        len(cells) == 1
        and rubric.find(cells[0]) < 0
        and fold(cells[0]).strip("()") in ("cannot tell", "can't tell", "?")
    ):
        return None
    names = [name for cell in cells for name in parse_set(cell, rubric) or []]
    none = [name for name in names if rubric.find(name) < 0 and means_no_class(name)]
    if strangers := [name for name in names if rubric.find(name) < 0 and name not in none]:
        raise InputError(f"{where}: {rubric.explain(strangers)} is not a class. Correct it; nothing was stored.")
    if none and len(none) < len(names):
        raise InputError(f"{where} has both a class and {NO_CLASS!r}. Keep one; nothing was stored.")
    return [] if none else sorted(set(map(rubric.present_name, names)))
