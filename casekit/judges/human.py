"""Reading the answers that a person gave in a review sheet."""

import re
from pathlib import Path

import numpy as np

from casekit.corpus.names import fold
from casekit.corpus.rubric import Rubric
from casekit.corpus.table import read_table
from casekit.errors import InputError, quoted
from casekit.judges.recorded import parse_set

NO_CLASS = "(no class fits)"
CHOICES = [f"class {number}" for number in range(1, 6)]


def item_names(text_keys: np.ndarray) -> list[str]:
    """Names that give nothing away, and that no spreadsheet takes for a number."""
    return [f"t{key:016x}" for key in text_keys.view(np.uint64).tolist()]


def read_sheet(path: Path, rubric: Rubric, reviewer: str | None) -> list[tuple[str, int, list[str]]]:
    """(reviewer, text key, class names) for each answered row. A fault in any row refuses the sheet."""
    added = [f"class {number}" for number in range(len(CHOICES) + 1, 21)]
    sheet = read_table(path, ["item", CHOICES[0]], [*CHOICES[1:], *added, "reviewer"])
    named = {fold(name): name.strip() for name in sheet.get("reviewer", []) if name.strip()}
    only = next(iter(named.values())) if len(named) == 1 else None  # a name typed once is for the whole sheet
    answers = []
    for row in sheet.to_dict("records"):
        cells = [row[column].strip().removeprefix("'") for column in CHOICES + added if row.get(column, "").strip()]
        if not cells:
            continue
        item = row["item"].strip().lower()
        where = f"{path}, item {quoted(item)}"
        if not re.fullmatch(r"t[0-9a-f]{16}", item):
            raise InputError(f"{where}: the item column was changed. Copy it back from the sheet that went out.")
        who = reviewer or row.get("reviewer", "").strip() or only
        if not who:
            raise InputError(f"{where}: whose answer is this? Add --reviewer NAME, or fill in the reviewer column.")
        key = int(np.uint64(int(item[1:], 16)).view(np.int64))
        answers.append((who, key, _classes(cells, rubric, where)))
    if not answers:
        raise InputError(f"{path} has no answers in its columns `class 1` to `class {len(CHOICES)}`.")
    return answers


def _classes(cells: list[str], rubric: Rubric, where: str) -> list[str]:
    names = [name for cell in cells for name in parse_set(cell, rubric) or []]
    none = [name for name in names if rubric.find(name) < 0 and fold(name).strip("()") in ("none", "no class fits")]
    if strangers := [name for name in names if rubric.find(name) < 0 and name not in none]:
        raise InputError(f"{where}: {rubric.explain(strangers)} is not a class. Correct it; nothing was stored.")
    if none and len(none) < len(names):
        raise InputError(f"{where} has both a class and {NO_CLASS!r}. Keep one; nothing was stored.")
    return [] if none else sorted({rubric.names[rubric.find(name)] for name in names})
