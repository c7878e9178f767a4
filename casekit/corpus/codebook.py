"""A codebook in CSV or xlsx as a rubric: a row for each class or heading, with any of code, description and parent."""

import re
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from casekit.corpus.code_tree import parents_by_code
from casekit.corpus.rubric import MAX_CLASSES
from casekit.errors import InputError, listed
from casekit.tables.columns import match_columns
from casekit.tables.layout import Layout
from casekit.tables.names import are_codes, fold, fold_codes, fold_header
from casekit.tables.table import read_table

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm")
# What each column may be called, best first. A header that only holds one of these will do too.
_HEADERS = {
    "parent": ("parent", "parentcode", "parentname", "parentid", "parenttitle", "group", "department", "division"),
    "code": ("code", "id", "key", "number", "no", "cd"),
    "description": ("description", "definition", "meaning", "notes", "desc"),
    "name": ("name", "title", "label", "subcategory", "class", "category", "term"),
}
_MOST_ENTRIES = 10 * MAX_CLASSES  # headings, and codes finer than the data's, are no classes
_DESCRIPTION_CHARS = 400  # every call pays for them; an official definition has its gist in a sentence or two
_NAME_CHARS = 300  # a column whose middling cell is longer holds definitions
_DISTINCT_SHARE = 0.5  # of a column of codes or names; a heading often has its child's name


class Codebook(NamedTuple):
    """`columns` has the header of each role, and `entries` the rows by role."""

    columns: dict[str, str]
    entries: list[dict[str, str]]


def read_codebook(path: Path, named: Mapping[str, str]) -> Codebook:
    """`named` has the columns that corpus.yaml gives. With a `name` among them, only the code is guessed."""
    likely = [name for names in _HEADERS.values() for name in names]
    table = read_table(path, layout=Layout(wanted=[*named.values()] or likely))
    if len(table) > _MOST_ENTRIES:
        raise InputError(f"{path} has {len(table):,} rows, over a codebook's limit of {_MOST_ENTRIES:,}.")
    positions = match_columns(list(table.columns), list(named.values()), (), str(path))
    columns = {role: table.columns[positions[name]] for role, name in named.items()}
    if "name" not in columns:
        columns = _guessed_columns(table, columns, path)
    elif code := _guessed_columns(table, columns, path).get("code"):
        columns["code"] = code

    entries = table[list(columns.values())].set_axis(list(columns), axis=1).map(str.strip)
    for role in {"code", "parent"} & set(columns):
        entries[role] = fold_codes(entries[role])
    entries = entries[entries["name"] != ""].drop_duplicates()
    if entries.empty:
        raise InputError(f"{path}: column {columns['name']!r} has no class's name in it. {_how_to_name(path)}")
    if entries["name"].str.len().median() > _NAME_CHARS:
        raise InputError(f"{path}: column {columns['name']!r} is too long for the classes' names. {_how_to_name(path)}")
    if "code" in columns and "parent" not in columns:
        parents = parents_by_code(entries["code"].tolist())
        entries["parent"] = [parents.get(code, "") for code in entries["code"]]
    records = entries.to_dict("records")
    return Codebook(columns, _described(records) if "description" in columns else records)


def _described(entries: list[dict[str, str]]) -> list[dict[str, str]]:
    """Each with a short description: its own, or else that of the nearest heading which has one."""
    by_key = {fold(entry.get(key, "")): entry for key in ("name", "code") for entry in entries}
    by_key.pop("", None)

    def description(entry: dict[str, str]) -> str:
        seen = [entry]
        while not seen[-1]["description"] and (parent := by_key.get(fold(seen[-1].get("parent", "")))):
            if parent in seen:
                break
            seen.append(parent)
        return _shortened(seen[-1]["description"])

    return [entry | {"description": description(entry)} for entry in entries]


def _shortened(description: str) -> str:
    if len(description) <= _DESCRIPTION_CHARS:
        return description
    sentences = re.match(rf"(?s).{{{_DESCRIPTION_CHARS // 4},{_DESCRIPTION_CHARS - 1}}}[.。](?=\s)", description)
    cut_at_a_word = textwrap.shorten(description, _DESCRIPTION_CHARS, placeholder="…")
    return sentences[0] if sentences else max(cut_at_a_word, description[: _DESCRIPTION_CHARS // 2] + "…", key=len)


def _how_to_name(path: Path) -> str:
    return f"In corpus.yaml, name its columns: `rubric: {{file: {path.name}, code: COLUMN, name: COLUMN}}`."


def _guessed_columns(table: pd.DataFrame, named: Mapping[str, str], path: Path) -> dict[str, str]:
    """By their headers or, where those say nothing, by what they hold."""
    columns = dict(named)
    unassigned = [name for name in table.columns if name not in named.values()]

    def take(role: str, candidates: list[str]) -> None:
        if candidates and role not in columns:
            columns[role] = candidates[0]
            unassigned.remove(candidates[0])

    for matches in (_is_called, _ends_with, _holds_the_word):
        for role, words in _HEADERS.items():
            candidates = [name for word in words for name in unassigned if matches(name, word)]
            take(role, [name for name in candidates if _suits(role, table[name])])
    if "name" in columns:  # beside a subcategory or a title, a category is the level above
        take("parent", [name for name in unassigned if fold_header(name) == "category"])

    distinct = [name for name in unassigned if table[name].nunique() > _DISTINCT_SHARE * len(table)]
    if len(table.columns) > 1:
        of_codes = [name for name in distinct if are_codes(table[name])]
        take("code", sorted(of_codes, key=lambda name: _numbers_the_rows(table[name])))
    if "name" not in columns and "description" in columns:  # many codebooks call the title a description
        columns["name"] = columns.pop("description")
    take("name", [name for name in distinct if name in unassigned and not are_codes(table[name])])
    take("name", unassigned if len(unassigned) == 1 else [])
    if "name" not in columns:
        raise InputError(f"{path}: none of {listed(table.columns)} names the classes. {_how_to_name(path)}")
    return {role: columns[role] for role in ("code", "name", "description", "parent") if role in columns}


def _is_called(header: str, word: str) -> bool:
    return fold_header(header) == word


def _ends_with(header: str, word: str) -> bool:
    return len(word) > 2 and fold_header(header).endswith(word)


def _holds_the_word(header: str, word: str) -> bool:
    return len(word) > 2 and word in re.findall(r"[^\W\d_]+", fold(header))


def _suits(role: str, cells: pd.Series) -> bool:
    """A column called `Unit group` that differs on every row holds the codes, and not their parents."""
    return role != "parent" or not (cells.is_unique and (cells != "").all())


def _numbers_the_rows(cells: pd.Series) -> bool:
    return cells.tolist() in ([str(i + start) for i in range(len(cells))] for start in (0, 1))
