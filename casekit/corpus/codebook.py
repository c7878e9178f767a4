"""A codebook in CSV or xlsx as a rubric: a row for each class, with any of code, description and parent."""

from pathlib import Path
from typing import Any

from casekit.errors import InputError, listed
from casekit.tables.layout import Layout
from casekit.tables.names import fold_codes, fold_header
from casekit.tables.table import read_table

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm")
# What each column may be called, best first. A header that only ends with one of these will do too.
_HEADERS = {
    "parent": ("parent", "parentcode", "parentname", "parentid", "parenttitle", "group", "department", "division"),
    "code": ("code", "id", "key", "number", "no", "cd"),
    "description": ("description", "definition", "meaning", "notes", "desc"),
    "name": ("name", "title", "label", "subcategory", "class", "category", "term"),
}


def read_codebook(path: Path) -> list[dict[str, Any]]:
    table = read_table(path, layout=Layout(wanted=[name for names in _HEADERS.values() for name in names]))
    columns = _columns_by_role(list(table.columns), path)
    entries = table[list(columns.values())].set_axis(list(columns), axis=1).map(str.strip)
    for role in {"code", "parent"} & set(columns):
        entries[role] = fold_codes(entries[role])
    return entries[entries["name"] != ""].drop_duplicates().to_dict("records")


def _columns_by_role(header: list[str], path: Path) -> dict[str, str]:
    unassigned = {fold_header(name): name for name in header}
    columns: dict[str, str] = {}
    for exactly in (True, False):
        for role, names in _HEADERS.items():
            matches = [
                key
                for name in names
                for key in unassigned
                if key == name or (not exactly and len(name) > 2 and key.endswith(name))
            ]
            if matches and role not in columns:
                columns[role] = unassigned.pop(matches[0])
    if "category" in unassigned and "name" in columns:  # beside a subcategory or a title, it is the level above
        columns.setdefault("parent", unassigned.pop("category"))
    if "name" not in columns:  # many codebooks call the title a description
        if "description" not in columns and len(unassigned) != 1:
            raise InputError(
                f"{path}: none of its columns, {listed(header)}, names the classes. Call that one `name`; "
                "the others may be `code`, `description` and `parent`."
            )
        columns["name"] = columns.pop("description", "") or unassigned.popitem()[1]
    return columns
