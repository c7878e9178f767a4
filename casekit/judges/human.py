"""People as judges: reading a returned sheet, and laying stored answers over rows."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from casekit.analysis.answers import Answers, State, set_matrix
from casekit.corpus.formats.table import read_table
from casekit.corpus.names import fold, means_no_class
from casekit.corpus.rubric import Rubric
from casekit.errors import InputError, quoted
from casekit.judges.recorded import parse_set
from casekit.store.store import Review

NO_CLASS = "(no class fits)"
CHOICES = [f"class {number}" for number in range(1, 6)]
_ITEM = re.compile(r"t[0-9a-f]{16}")


class Sheet(NamedTuple):
    """`answers` are (reviewer, text key, class names). `items` and `classes` are all that the sheet shows."""

    answers: list[tuple[str, int, list[str]]]
    items: list[int]
    classes: list[str]


class People:
    """Stored answers, read under today's rubric.

    An answer settles a row if the row's label was among the classes that the reviewer chose from. So a new class
    leaves the answers on all other rows in force.
    """

    def __init__(self, reviews: Sequence[Review], rubric: Rubric) -> None:
        def classes(cell: str) -> list[int]:
            return [k for k in map(rubric.find, json.loads(cell)) if k >= 0]

        table = pd.DataFrame(reviews, columns=Review._fields).astype({"text": np.int64})
        table["choice"], choices = pd.factorize(table["labels"])
        table["offer"], offers = pd.factorize(table["offered"])
        self._table = table.rename_axis("order").reset_index()
        self._chosen = set_matrix([*map(classes, choices), []], len(rubric.classes))
        self._offered = set_matrix([*map(classes, offers)], len(rubric.classes)).toarray() > 0
        self.has_format_1 = bool(table["owner"].isna().any())

    def __len__(self) -> int:
        return len(self._table)

    def answers(self, keys: Sequence[np.ndarray], labels: np.ndarray) -> list[Answers]:
        """Each reviewer's latest answer that settles each row. `keys` has every key that a row's text may have."""
        people = []
        for reviewer, own in self._matches(keys, labels).groupby("reviewer", sort=False):
            latest = own.sort_values(["settles", "order"]).drop_duplicates("row", keep="last")
            state, choice = np.zeros(len(labels), dtype=np.int8), np.full(len(labels), self._chosen.shape[0] - 1)
            state[latest["row"]] = np.where(latest["settles"], State.ANSWERED, State.OFF_LIST)
            choice[latest["row"][latest["settles"]]] = latest["choice"][latest["settles"]]
            people.append(Answers(str(reviewer), "human", state, self._chosen[choice]))
        return people

    def set_aside(self, keys: Sequence[np.ndarray], labels: np.ndarray, owner: str) -> dict[str, int]:
        """How many of the answers given for `owner` settle none of these rows, by reason."""
        own = self._table[self._table["owner"].isna() | (self._table["owner"] == owner)]
        matches = self._matches(keys, labels)
        used = pd.MultiIndex.from_frame(matches.loc[matches["settles"], ["reviewer", "text"]])
        given = pd.MultiIndex.from_frame(own[["reviewer", "text"]]).unique()
        present = np.isin(given[~given.isin(used)].get_level_values("text"), keys)
        counts = {"label_not_offered": int(present.sum()), "text_gone": int((~present).sum())}
        return {reason: count for reason, count in counts.items() if count}

    def _matches(self, keys: Sequence[np.ndarray], labels: np.ndarray) -> pd.DataFrame:
        """A line for each answer and each row that has its text. Answers on another rubric altogether have none."""
        table = self._table[self._offered.any(axis=1)[self._table["offer"]]]
        rows = pd.concat(pd.DataFrame({"text": own})[np.isin(own, table["text"])] for own in keys)
        matches = table.merge(rows.rename_axis("row").reset_index(), on="text")
        label = labels[matches["row"]]
        return matches.assign(settles=(label >= 0) & self._offered[matches["offer"], label])


def item_names(text_keys: np.ndarray) -> list[str]:
    """Names that give nothing away, and that no spreadsheet takes for a number."""
    return [f"t{key:016x}" for key in text_keys.view(np.uint64).tolist()]


def read_sheet(path: Path, rubric: Rubric, reviewer: str | None) -> Sheet:
    """A fault in any row refuses the sheet."""
    added = [f"class {number}" for number in range(len(CHOICES) + 1, 21)]
    sheet = read_table(path, ["item", CHOICES[0]], [*CHOICES[1:], *added, "reviewer", "rubric"])
    named = {fold(name): name.strip() for name in sheet.get("reviewer", []) if name.strip()}
    only = next(iter(named.values())) if len(named) == 1 else None  # a name typed once is for the whole sheet
    answers = []
    for row in sheet.to_dict("records"):
        cells = [row[column].strip().removeprefix("'") for column in CHOICES + added if row.get(column, "").strip()]
        if not cells:
            continue
        item = row["item"].strip().lower()
        where = f"{path}, item {quoted(item)}"
        if not _ITEM.fullmatch(item):
            raise InputError(f"{where}: the item column was changed. Copy it back from the sheet that went out.")
        who = reviewer or row.get("reviewer", "").strip() or only
        if not who:
            raise InputError(f"{where}: whose answer is this? Add --reviewer NAME, or fill in the reviewer column.")
        answers.append((who, _key(item), _classes(cells, rubric, where)))
    if not answers:
        raise InputError(f"{path} has no answers in its columns `class 1` to `class {len(CHOICES)}`.")
    items = [_key(item) for item in sheet["item"].str.strip().str.lower() if _ITEM.fullmatch(item)]
    return Sheet(answers, items, [name.removeprefix("'") for name in sheet.get("rubric", [])])


def _key(item: str) -> int:
    return int(np.uint64(int(item[1:], 16)).view(np.int64))


def _classes(cells: list[str], rubric: Rubric, where: str) -> list[str]:
    names = [name for cell in cells for name in parse_set(cell, rubric) or []]
    none = [name for name in names if rubric.find(name) < 0 and means_no_class(name)]
    if strangers := [name for name in names if rubric.find(name) < 0 and name not in none]:
        raise InputError(f"{where}: {rubric.explain(strangers)} is not a class. Correct it; nothing was stored.")
    if none and len(none) < len(names):
        raise InputError(f"{where} has both a class and {NO_CLASS!r}. Keep one; nothing was stored.")
    return [] if none else sorted({rubric.names[rubric.find(name)] for name in names})
