"""A table of correspondences: the classes that each native category goes to."""

from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from casekit.corpus import codebook
from casekit.corpus.rubric import Rubric
from casekit.corpus.sets import recorded_labels
from casekit.errors import InputError, listed, quoted
from casekit.tables.decoding import inner_suffix
from casekit.tables.layout import Layout
from casekit.tables.names import fold_header
from casekit.tables.table import as_text, detect_layout, plain_records
from casekit.tables.writing import without_guards

SPLIT_MARK = "|"
_COLUMNS = ("group", "category", "class")
# JSON is read as YAML. The last two are here so that they are refused as spreadsheets.
_SUFFIXES = (*codebook.SUFFIXES, ".jsonl", ".parquet", ".xls", ".ods")


class Line(NamedTuple):
    """`group` is "" for every group. `classes` are as the file spells them: none, one, or those of a split.

    `number` counts the file's filled rows, the header among them.
    """

    group: str
    category: str
    classes: tuple[str, ...]
    number: int


def names_a_table(mapping: Any) -> bool:
    """Whether corpus.yaml's `mapping` is such a table, and not other spellings of the classes."""
    return isinstance(mapping, str | Path) and inner_suffix(Path(mapping)) in _SUFFIXES


def read_lines(path: Path, rubric: Rubric) -> list[Line]:
    """In the file's order. A category may stand on several."""
    layout = detect_layout(path, Layout(wanted=_COLUMNS[1:], empty=()))
    records = list(plain_records(path, layout))
    if not records:
        return []
    table = as_text(pd.DataFrame(records, dtype=object), str(path))
    table.index += layout.rows_above + 2
    table = _by_role(table, rubric, path).apply(lambda cells: without_guards(cells.astype("str")).str.strip())

    lines = []
    for number, group, category, cell in table.itertuples():
        classes = recorded_labels(cell, SPLIT_MARK, lambda name: rubric.find(name) >= 0) if cell else []
        if classes and not category:
            raise InputError(f"{path}, line {number}: {quoted(cell)} has no category. Fill it in, or delete the line.")
        if strangers := [name for name in classes if rubric.find(name) < 0]:
            raise InputError(
                f"{path}, line {number}: {quoted(category)} goes to {rubric.explain(strangers)}, which is not in the "
                f"class list. Write a class, several as A{SPLIT_MARK}B, or nothing to leave the category out."
            )
        if category:
            lines.append(Line(group, category, tuple(classes), number))
    return lines


def _by_role(table: pd.DataFrame, rubric: Rubric, path: Path) -> pd.DataFrame:
    """With `_COLUMNS`. Of two columns under other headers, the second has the classes, unless only the first can."""
    headers = {fold_header(name): name for name in reversed(table.columns)}
    filled = [name for name in table if not name.startswith("Unnamed: ") or (table[name] != "").any()]
    if "category" in headers and "class" in headers:
        groups = table[headers["group"]] if "group" in headers else ""
        return pd.DataFrame({"group": groups, "category": table[headers["category"]], "class": table[headers["class"]]})
    if len(filled) != 2:
        raise InputError(
            f"{path} has the columns {listed(filled)}, so it is not clear which to read. Head the one that has the "
            "data's labels `category`, and the one that has the new classes `class`."
        )

    def strangers(name: str) -> int:
        return sum(rubric.find(part) < 0 for cell in table[name].unique() if cell for part in cell.split(SPLIT_MARK))

    old, new = filled
    is_named_so = fold_header(old) == "class" or fold_header(new) == "category"
    if is_named_so or (strangers(new) and not strangers(old)):
        old, new = new, old
    pairs = pd.DataFrame({"group": "", "category": table[old], "class": table[new]})
    if rubric.find(new) >= 0:  # the table has no header
        pairs.loc[table.index[0] - 1] = ["", old, new]
    return pairs.sort_index()
