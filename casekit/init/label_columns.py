"""Guessing that labels lie across columns."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, product

import pandas as pd

from casekit.corpus.label_forms import SeveralColumns, Ticks, is_ticked
from casekit.corpus.sets import recorded_labels
from casekit.init.other_columns import coders_columns, other_questions, sharing_the_labels
from casekit.init.roles import Roles, guess_roles
from casekit.tables.names import fold, means_no_class, whole_number

_ACROSS = "ticks or codes"
_TICKED_ROWS = 0.7  # the share of rows that have some tick
_MOST_MARKS = 4  # spellings of a tick and of none
_FIRST_ROWS = 1000  # which rule out most columns, and spare hashing every text
_SAME_TICKS = 0.9  # the share of rows on which two forms of one question agree; the others were edited by hand
_LONGEST_CELL = 1000  # characters of joined labels
_SAME_LABEL = 0.1  # with the same label in more of their rows, numbered columns are different coders


def tick_columns(table: pd.DataFrame) -> list[str]:
    """The longest run of columns that hold only ticks, if between them they label most rows."""

    def holds_ticks(name: str) -> bool:
        if table[name].head(_FIRST_ROWS).nunique() > _MOST_MARKS:
            return False
        cells = table[name].unique()
        return len(cells) <= _MOST_MARKS and all(is_ticked(cell, name) is not None for cell in cells)

    runs: list[list[str]] = [[]]
    marks: set[str] = set()
    for name in table.columns:
        ours = (
            {whole_number(fold(cell)) for cell in table[name].unique()} - {"", fold(name)}
            if holds_ticks(name)
            else None
        )
        if ours is None or len(marks | ours) > 2:  # a Yes/No beside Checked/Unchecked is another question
            runs = [*runs, []]
            marks = set()
        if ours is not None:
            runs[-1].append(name)
            marks |= ours
    names = max(runs, key=len, default=[])
    ticked = [table[name].isin([cell for cell in table[name].unique() if is_ticked(cell, name)]) for name in names]
    return names if len(names) > 1 and pd.concat(ticked, axis=1).any(axis=1).mean() >= _TICKED_ROWS else []


def tick_names(headers: Sequence[str]) -> dict[str, str]:
    """The class in each header, without the question that they share, as in `Q3_Email` or `Area (choice=Email)`."""
    shared = re.match(r".*[_:=\[(.–-]\s*", os.path.commonprefix(list(headers)))
    start = shared.end() if shared else 0
    names = {header: header[start:].rstrip("])") if start else header for header in headers}
    return (
        names
        if all(re.search(r"[^\W\d_]{2}", name) for name in names.values())
        else dict(zip(headers, headers, strict=True))
    )


def joined_beside_ticks(table: pd.DataFrame, ticks: Sequence[str]) -> tuple[str, str, dict[str, str]] | None:
    """The column that names each row's ticked options again, the mark between them, and each tick's option."""
    rows = table.head(_FIRST_ROWS)
    shared = re.match(r".*[\W_]", os.path.commonprefix(list(ticks)))
    options = {header: header[shared.end() :].rstrip("])") if shared else header for header in ticks}
    known = set(map(fold, options.values()))
    ticked = [
        {fold(options[name]) for name, cell in zip(ticks, cells, strict=True) if is_ticked(cell, name)}
        for cells in rows[list(ticks)].to_numpy()
    ]
    for name, mark in product(rows.columns.difference(ticks, sort=False), "|;, "):
        cells = rows[name].str.strip().str[:_LONGEST_CELL]
        named = {
            cell: set(map(fold, recorded_labels(cell, mark, lambda part: fold(part) in known)))
            for cell in cells.unique()
        }
        agree = [named[cell] == own for cell, own in zip(cells, ticked, strict=True) if own]
        if sum(agree) > _SAME_TICKS * len(agree):
            return name, mark, options
    return None


def repeats_of(table: pd.DataFrame, label: str) -> list[str]:
    """The columns under the label's header, which the reader calls `Component`, `Component.1` and so on."""
    first = re.sub(r"\.\d+$", "", label)
    repeats = [name for name in table.columns if re.fullmatch(rf"{re.escape(first)}(\.\d+)?", name)]
    if first not in repeats:
        return [label]
    is_filled = table[repeats].ne("").to_numpy()
    fills_from_the_left = (is_filled[:, :-1] >= is_filled[:, 1:]).all()
    # Two questions may have one header too, but then a row often has the same answer to both.
    same = (table[repeats[-1]].eq(table[first]) & table[first].ne("")).any()
    return repeats if fills_from_the_left and not same else [label]


def numbered_columns(table: pd.DataFrame, label: str) -> list[str]:
    """The label's column with its fellows, such as `Code 2` beside `Code 1`: other labels from the same list."""

    def stem(name: str) -> str:
        return re.sub(r"[\W_]*(\d+|primary|secondary|first|second|third)[\W_]*", "", fold(name))

    def is_fellow(name: str) -> bool:
        filled = table[table[name].str.strip() != ""]
        if name == label or not len(filled):
            return True
        return filled[name].isin(table[label]).mean() > 0.5 and (filled[name] == filled[label]).mean() < _SAME_LABEL

    return [name for name in table.columns if stem(name) == stem(label) and is_fellow(name)]


def yes_and_no(header: str, labels: Collection[str]) -> dict[str, str]:
    """For a yes/no column, each value's class, named after the header; otherwise nothing."""
    ticks = {label: is_ticked(label, "") for label in labels if not means_no_class(label)}
    topic = re.sub(
        r"^(is|has|was|about|flag)( an?| about)? |( flag| yn| y/n)$|\?",
        "",
        fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)),
    )
    if set(ticks.values()) != {True, False} or len(ticks) != 2 or topic in ("label", "labels", "class", "target", "y"):
        return {}
    return {label: topic if is_yes else f"not {topic}" for label, is_yes in ticks.items()}


def options_with_commas(cells: Collection[str]) -> set[str]:
    """Names such as "Wifi, VPN and network": runs of parts that never come without each other."""
    split = [[part.strip() for part in cell.split(",")] for cell in cells]
    after: dict[str, set[str | None]] = {}
    before: dict[str, set[str | None]] = {}
    for parts in split:
        for previous, part, following in zip([None, *parts], parts, [*parts[1:], None], strict=False):
            before.setdefault(part, set()).add(previous)
            after.setdefault(part, set()).add(following)
    options = set()
    for parts in split:
        runs = [[parts[0]]]
        for previous, part in pairwise(parts):
            if after[previous] == {part} and before[part] == {previous}:
                runs[-1].append(part)
            else:
                runs.append([part])
        options |= {fold(", ".join(run)) for run in runs if len(run) > 1}
    return options


def with_roles(
    table: pd.DataFrame, named_columns: Mapping[str, str | Sequence[str]], where: str
) -> tuple[pd.DataFrame, Roles, str | None]:
    """The table, its roles, and the mark between labels if their ticks show it.

    Labels that lie across columns are joined into one, which then stands for them in the table.
    """
    is_named = bool({"label", "codings"} & set(named_columns))
    ticks = tick_columns(table)
    if ticks and (joined := joined_beside_ticks(table, ticks)):
        name, mark, options = joined
        roles = guess_roles(table, named_columns if is_named else {"label": name, **named_columns}, where)
        if roles.columns["label"] == name and not roles.across:
            used = {
                header: option
                for header, option in options.items()
                if any(is_ticked(cell, header) for cell in table[header].unique())
            }
            return table.drop(columns=ticks), replace(roles, ticks_beside=used), mark
    if ticks and not is_named:
        table = table.assign(**{_ACROSS: Ticks(table[ticks]).read()})
    roles = guess_roles(table, named_columns, where)
    label = roles.columns["label"]
    if not is_named and label in (_ACROSS, *ticks) and (len(ticks) > 2 or label == _ACROSS):
        roles.across = {"ticks": ticks}
    elif not roles.across:
        sharing = sharing_the_labels(table, label)
        roles.other_questions = other_questions(table, roles, sharing)
        own = table.drop(columns=list(roles.other_questions))
        forms = [("label", repeats_of(own, label))]
        if not is_named:
            forms += [("codings", coders_columns([name for name in sharing if name in own], label))]
            forms += [("label", numbered_columns(own, label))]
        roles.across = next(({key: names} for key, names in forms if len(names) > 1), {})
    names = [name for names in roles.across.values() for name in names]
    roles.runners_up = [name for name in roles.runners_up if name not in (_ACROSS, *names, *roles.other_questions)]
    if not roles.across:
        return table.drop(columns=_ACROSS, errors="ignore"), roles, None
    if "codings" in roles.across:
        table = pd.concat([table.assign(**{_ACROSS: table[name]}) for name in names], ignore_index=True)
    elif "label" in roles.across:
        table = table.assign(**{_ACROSS: SeveralColumns(table[names]).read()})
    gone = ("parent", "coder") if "codings" in roles.across else ("parent",)
    columns = {role: name for role, name in roles.columns.items() if role not in gone} | {"label": _ACROSS}
    return table.drop(columns=names), replace(roles, columns=columns, twin=None), None
