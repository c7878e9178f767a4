"""Reading the answers in a sheet that has come back."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from casekit.corpus.rubric import Rubric
from casekit.corpus.sets import parse_set
from casekit.errors import InputError, quoted
from casekit.tables.names import fold, means_no_class
from casekit.tables.table import read_table

NO_CLASS, CANNOT_TELL = "(no class fits)", "(cannot tell)"
KEEP, ACCEPT = "keep", "accept"
CHOICES = [f"class {number}" for number in range(1, 6)]
# An item is a text's key, after a letter for its sheet: t for a blind one, f for the fix queue.
_ITEM = re.compile(r"[tf][0-9a-f]{16}")


class SheetAnswer(NamedTuple):
    """`classes` is None for "cannot tell". `label` is the recorded one, if the sheet showed it."""

    reviewer: str
    text: int
    classes: list[str] | None
    label: str | None


class Sheet(NamedTuple):
    """`items` and `classes` are all that the sheet shows."""

    answers: list[SheetAnswer]
    items: list[int]
    classes: list[str]


def item_names(text_keys: np.ndarray, blind: bool = True) -> list[str]:
    """Names that give nothing away, and that no spreadsheet takes for a number."""
    return [f"{'t' if blind else 'f'}{key:016x}" for key in text_keys.view(np.uint64).tolist()]


def read_sheet(path: Path, rubric: Rubric, reviewer: str | None, catch_alls: Iterable[str] = ()) -> Sheet:
    """A fault in any row refuses the sheet."""
    vague = set(map(fold, catch_alls))
    added = [f"class {number}" for number in range(len(CHOICES) + 1, 21)]
    optional = [*CHOICES[1:], *added, "reviewer", "rubric", "label", "suggested"]
    sheet = read_table(path, ["item", CHOICES[0]], optional).map(lambda cell: cell.strip().removeprefix("'"))
    named = {fold(name): name for name in sheet.get("reviewer", []) if name}
    only = next(iter(named.values())) if len(named) == 1 else None  # a name typed once is for the whole sheet
    answers = []
    for row in sheet.to_dict("records"):
        cells = [row[column] for column in CHOICES + added if row.get(column)]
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
        if item.startswith("f"):
            if rubric.find(label := row.get("label", "")) < 0 and fold(label) not in vague:
                raise InputError(f"{where}: its `label` is not a class. Leave that column as it went out.")
            kept = NO_CLASS if fold(label) in vague else label
            short = {KEEP: kept, fold(label): kept, ACCEPT: row.get("suggested") or ACCEPT}
            cells = [cell if rubric.find(cell) >= 0 else short.get(fold(cell), cell) for cell in cells]
        answers.append(SheetAnswer(who, _key(item), _classes(cells, rubric, where), label))
    if not answers:
        raise InputError(f"{path} has no answers in its columns `class 1` to `class {len(CHOICES)}`.")
    items = [_key(item) for item in sheet["item"].str.lower() if _ITEM.fullmatch(item)]
    return Sheet(answers, items, list(sheet.get("rubric", [])))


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
    return [] if none else sorted({rubric.names[rubric.find(name)] for name in names})
