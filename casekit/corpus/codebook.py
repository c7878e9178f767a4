"""A codebook in CSV or xlsx as a rubric: a row for each class or heading, with any of code, description and parent."""

import re
import textwrap
from collections import Counter
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from casekit.corpus.code_tree import parents_by_code
from casekit.corpus.outline import code_columns, codes_and_parents, parents_by_level
from casekit.corpus.rubric import MAX_CLASSES
from casekit.errors import InputError, listed, quoted
from casekit.tables.columns import match_columns
from casekit.tables.layout import Layout
from casekit.tables.names import are_codes, fold, fold_codes, fold_header
from casekit.tables.table import as_text, detect_layout, plain_records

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
# NAICS prints a raised T after many titles, which a cell's text has as "Soybean FarmingT". IT and IoT end otherwise.
_FOOTNOTE_MARK = r"(?:(?<=[a-z]{2})|(?<=[a-z.][).]))T$"
_MARKED_SHARE = 0.05  # of the titles: fewer are names that are spelt so


class Codebook(NamedTuple):
    """`columns` has the header of each role, and `entries` the rows by role."""

    columns: dict[str, str]
    entries: list[dict[str, str]]


def read_codebook(path: Path, named: Mapping[str, str]) -> Codebook:
    """`named` has the columns that corpus.yaml gives. With a `name` among them, only the code is guessed."""
    table = _read(path, named)
    positions = match_columns(list(table.columns), list(named.values()), (), str(path))
    given = {role: table.columns[positions[name]] for role, name in named.items()}
    levels = code_columns(table)
    if any(role in given and given[role] not in levels for role in ("code", "parent")):
        levels = []
    if levels:
        codes, parents = codes_and_parents(table[levels])
        table = table.drop(columns=levels[:-1]).assign(**{levels[-1]: codes})
        given = {role: name for role, name in given.items() if role != "parent"} | {"code": levels[-1]}
    guessed = _guessed_columns(table, given, path)
    columns = {role: name for role, name in guessed.items() if "name" not in given or role in (*given, "code")}

    entries = table[list(columns.values())].set_axis(list(columns), axis=1)
    if levels:
        columns.pop("parent", None)
        entries["parent"] = parents
    for role in {"code", "parent"} & set(entries):
        entries[role] = fold_codes(entries[role])
    entries = entries[entries["name"] != ""].drop_duplicates()
    if entries.empty:
        raise InputError(f"{path}: column {columns['name']!r} has no class's name in it. {_how_to_name(path)}")
    if entries["name"].str.len().median() > _NAME_CHARS:
        raise InputError(f"{path}: column {columns['name']!r} is too long for the classes' names. {_how_to_name(path)}")
    entries = _without_footnote_marks(entries)

    if "code" in columns and not levels:
        by_code = parents_by_code(entries["code"].tolist())
        if "parent" in columns and (fault := _fault_of_parents(entries, by_code)):
            if "parent" in given:
                raise InputError(
                    f"{path}: column {quoted(columns['parent'])} cannot be the parent: {fault}. "
                    "Remove `parent` under `rubric` in corpus.yaml, and the levels follow from the codes."
                )
            del columns["parent"]
        if "parent" not in columns:
            entries["parent"] = _implied_parents(entries["code"].tolist(), table.loc[entries.index], by_code)
    records = entries.to_dict("records")
    return Codebook(columns, _described(records) if "description" in columns else records)


def _read(path: Path, named: Mapping[str, str]) -> pd.DataFrame:
    """As text. A column without a header is kept if it is mostly filled: the titles may stand in one."""
    likely = [name for names in _HEADERS.values() for name in names]
    layout = detect_layout(path, Layout(wanted=[*named.values()] or likely))
    records = list(islice(plain_records(path, layout), _MOST_ENTRIES + 1))
    if len(records) > _MOST_ENTRIES:
        raise InputError(f"{path} has more rows than a codebook's limit of {_MOST_ENTRIES:,}.")
    if not records:
        raise InputError(f"{path} has no rows.")
    table = as_text(pd.DataFrame(records, dtype=object), str(path)).map(str.strip)
    return table[[name for name in table if not name.startswith("Unnamed: ") or (table[name] != "").mean() > 0.5]]


def _without_footnote_marks(entries: pd.DataFrame) -> pd.DataFrame:
    marked = entries["name"].str.contains(_FOOTNOTE_MARK)
    if marked.sum() < max(2, _MARKED_SHARE * len(entries)):
        return entries
    titles = [role for role in ("name", "parent") if role in entries]
    return entries.assign(**{role: entries[role].str.replace(_FOOTNOTE_MARK, "", regex=True) for role in titles})


def _fault_of_parents(entries: pd.DataFrame, by_code: Mapping[str, str]) -> str:
    """Why the column holds no parents, if so. They are entries, or names that each go with one branch of the codes."""
    cells = entries["parent"][entries["parent"] != ""]
    cell_of = dict(zip(entries["code"], map(fold, entries["parent"]), strict=True))
    name_of = dict(zip(entries["code"], map(fold, entries["name"]), strict=True))
    if by_code and all(cell_of[code] in (fold(heading), name_of[heading]) for code, heading in by_code.items()):
        return ""
    if parents_by_level(entries["code"].tolist(), entries["parent"].tolist(), by_code):
        return f"{listed(cells.unique())} are the levels that the entries are at"
    known = {*map(fold, entries["code"]), *map(fold, entries["name"])}
    if 2 * sum(fold(cell) in known for cell in cells) >= len(cells):
        return ""
    headings = Counter(cell for cell, _ in {(cell_of[code], heading) for code, heading in by_code.items()})
    at_odds = [
        code
        for code, heading in by_code.items()
        if cell_of[heading] not in ("", cell_of[code]) and headings[cell_of[code]] > 1
    ]
    if 2 * len(at_odds) <= len(by_code):
        return ""
    return f"{listed(cells.unique(), 5)} are not entries of the codebook, and do not agree with its codes"


def _implied_parents(codes: list[str], table: pd.DataFrame, by_code: Mapping[str, str]) -> list[str]:
    """From the codes, and from a column that names each entry's level if there is one."""
    by_level = (parents_by_level(codes, cells.tolist(), by_code) for _, cells in table.items())
    parents = next(filter(None, by_level), by_code)
    return [parents.get(code, "") for code in codes]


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
