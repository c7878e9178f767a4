"""Guessing a corpus's settings from its table, for `casekit init`."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from casekit.corpus.adapter import recognising
from casekit.corpus.codebook import read_codebook
from casekit.corpus.codings import previous_by_column
from casekit.corpus.companions import companions
from casekit.corpus.dates import AmbiguousDates, date_formats
from casekit.corpus.label_forms import Vector, vector_length
from casekit.corpus.non_classes import is_catch_all, no_answers
from casekit.corpus.rubric import MAX_CLASSES, Rubric
from casekit.corpus.rules import apply_rules, load_rules
from casekit.corpus.sets import recorded_labels
from casekit.corpus.text import join_parts
from casekit.corpus.yamlfile import built_ins, read_yaml, validate
from casekit.errors import InputError, quoted
from casekit.init.label_columns import options_with_commas, tick_columns, tick_names, with_roles, yes_and_no
from casekit.init.other_columns import ROWS_INSPECTED, OtherAnswers, other_answers
from casekit.init.roles import Roles, is_a_label_header, likeliest_label, looks_like_gold, unlabelled_roles
from casekit.init.shapes import (
    header_is_a_row,
    label_changes_at_each_mention,
    names_a_ticket,
    ticket_column,
    written_once_a_group,
)
from casekit.tables.cells import list_items
from casekit.tables.columns import FILE, OUR_COLUMNS, PREVIOUS, PREVIOUS_CELLS, SOURCE
from casekit.tables.layout import Layout
from casekit.tables.names import NameIndex, fold, fold_codes, fold_header, twin_spellings, unify
from casekit.tables.parquet import class_label_names
from casekit.tables.table import detect_layout, read_chunks, read_several

_BINARY_TASKS = (
    "{path} holds Prodigy's binary tasks on one label, where accept is yes and reject is no. To audit those answers, "
    "write a corpus.yaml with `format: {{export: none}}`, `columns: {{label: answer}}`, `missing: ignore` and "
    "`classes: {{TOPIC: {{code: accept}}, not TOPIC: {{code: reject}}}}`."
)
# The share of a mark's parts that must be labels in their own right. Commas and spaces are common in names.
_MIN_LABEL_SHARE = 0.5
_MIN_LABEL_SHARE_COMMA = 0.9
_FEWEST_SPACED = 3  # different cells; "Bus stop" may well be a class beside "Bus" and "Stop"
_MIN_RULE_COVERAGE = 0.7
_MIN_RULE_CLASSES = 5  # rules are suggested only if they map most rows, to several classes
_LONGEST_LABEL = 500  # characters


Named = Mapping[str, str | Sequence[str]]  # columns by role


class Book(NamedTuple):
    """A codebook's classes, and its columns by role."""

    rubric: Rubric
    columns: dict[str, str]


@dataclass
class Entry:
    """A class as corpus.yaml will have it, with its number of rows."""

    rows: int
    code: str = ""
    description: str = ""


@dataclass
class Proposal:
    """`exclude` and `missing` count rows by label. `fitting_rules` names built-in rules that suit the labels.

    Where the files' columns differ, `exports` has each one's own, and `roles` the names that they share.
    """

    exports: list["Export"] = field(default_factory=list)
    adapter: str | None = None
    format: dict[str, Any] = field(default_factory=dict)
    dates: list[str] = field(default_factory=list)
    roles: Roles = field(default_factory=lambda: Roles([]))
    separator: str | None = None
    rubric: str | None = None
    codebook: dict[str, str] = field(default_factory=dict)  # its columns, by role
    rules: str | None = None
    fitting_rules: str | None = None
    classes: dict[str, Entry] = field(default_factory=dict)
    exclude: dict[str, int] = field(default_factory=dict)
    missing: dict[str, int] = field(default_factory=dict)
    mapping: dict[str, str] = field(default_factory=dict)
    doubtful_twins: list[tuple[str, str]] = field(default_factory=list)
    others: OtherAnswers = field(default_factory=OtherAnswers)
    header: list[str] = field(default_factory=list)
    may_be_grouped: bool = False  # the label may be written once for each group of rows


@dataclass
class Export:
    """One of several files whose columns differ. `entry` is for `data`, without its `file`."""

    path: Path
    entry: dict[str, Any]
    unused_columns: list[str]
    notes: list[str]


def read_book(path: Path) -> Book:
    book = read_codebook(path, {})
    return Book(validate(Rubric, {"codebook": True, "classes": book.entries}, str(path)), book.columns)


def first_header(path: Path, wanted: Sequence[str] = ()) -> list[str]:
    return [*next(read_chunks(path, layout=Layout(wanted=wanted)), pd.DataFrame()).columns]


def propose(paths: Sequence[Path], named_columns: Named, rules: str | None, book: Book | None) -> Proposal:
    """For files with the same columns. `named_columns` has those that the user named, by role."""
    has_choices = named_columns or rules or book
    if len(paths) == 1 and not has_choices and (adapter := recognising(first_header(paths[0]))):
        return Proposal(adapter=adapter)
    proposal, table = guess_columns(paths, named_columns, book)
    if rules:
        use_rules(proposal, rules)
    else:
        guess_classes(proposal, table, book, paths[0])
    return proposal


def guess_columns(
    paths: Sequence[Path], named_columns: Named, book: Book | None, stated: Mapping[str, Any] = {}
) -> tuple[Proposal, pd.DataFrame]:
    """The format and the roles, with the table that they are about. `stated` has the keys of `format` that are known.

    Where the columns show that the file is laid out otherwise, it is read again with that key.
    """
    as_given = partial(guess_columns, paths, named_columns, book)
    wanted = [name for names in named_columns.values() for name in ([names] if isinstance(names, str) else names)]
    parts = [(path, detect_layout(path, Layout(**stated, wanted=wanted))) for path in paths]
    path, layout = parts[0]
    first_chunk = next(read_chunks(path, layout=layout), pd.DataFrame())
    by_number = [name for name in wanted if re.fullmatch(r"column \d+", name)]
    if by_number and not stated and not {*by_number} & {*map(fold, first_chunk.columns)}:
        return as_given({"header": 0})
    table = read_several(parts)[0]
    table = table.drop(columns=FILE).drop_duplicates(ignore_index=True) if FILE in table else table
    ours = table[[name for name in OUR_COLUMNS if name in table]]
    table = table.drop(columns=ours.columns)
    header = list(table.columns)
    shared = {key: value for key, value in layout.unusual.items() if len(parts) == 1 or key == "export"}
    if len(layout.sheets) > 1:  # they are found at each reading, so that next month's sheet is not passed over
        shared.pop("sheet", None)
    same_tool = all(other.export == layout.export for _, other in parts)
    if layout.export == "prodigy" and "label" in table and len(set(table["label"]) - {""}) == 1:
        raise InputError(_BINARY_TASKS.format(path=path))
    if book:
        rubric = book.rubric
        named_columns = _coded_column(table, rubric) | dict(named_columns)
        if not {"label", "codings"} & set(named_columns) and not _has_classes(table, rubric):
            roles = unlabelled_roles(table, named_columns, str(path))
            formats = (shared if same_tool else {}) | dict(stated)
            return Proposal(format=formats, roles=roles, header=header), table
        table = table.drop(columns=_titles_and_headings(table, named_columns, rubric))
    table, roles, separator = with_roles(table, named_columns, str(path))
    label = roles.columns["label"]
    is_a_grid = layout.header is not None and layout.export == "none" and not roles.across
    if is_a_grid and not wanted and not stated and header_is_a_row(table, roles):
        return as_given({"header": 0})
    if is_a_grid and "fill_down" not in stated and (grouped := written_once_a_group(table, roles)):
        return as_given({**stated, "fill_down": grouped})
    if "ticket" not in roles.columns and (ticket := ticket_column(table, roles)):
        (roles.columns if names_a_ticket(ticket) else roles.offered)["ticket"] = ticket
    proposal = Proposal(
        format=(shared if same_tool else {}) | dict(stated), roles=roles, separator=separator, header=header
    )
    proposal.may_be_grouped = (
        is_a_grid and "ticket" not in roles.columns and label_changes_at_each_mention(table[label])
    )
    if path.name.lower().endswith((".tsv", ".tab")) and proposal.format.get("delimiter") == "\t":
        del proposal.format["delimiter"]
    columns = proposal.roles.columns
    if "time" in columns:
        with suppress(AmbiguousDates):  # which a note then says
            proposal.dates = date_formats(table[columns["time"]])
    return proposal, table.join(ours)


def use_rules(proposal: Proposal, rules: str) -> None:
    roles = proposal.roles
    roles.columns["native"] = roles.columns.pop("label")
    proposal.rubric = rules
    proposal.rules = rules
    roles.columns.pop("parent", None)
    roles.twin = None
    roles.ticks_beside = {}


def guess_classes(proposal: Proposal, table: pd.DataFrame, book: Book | None, path: Path) -> None:
    proposal.codebook = book.columns if book else {}
    if proposal.roles.columns.get("label") not in table or (book and not _is_labelled(table, proposal.roles)):
        return
    ours = table[[name for name in OUR_COLUMNS if name in table]]
    table, filled = _as_before_filling(table.drop(columns=ours.columns), ours, proposal.roles)
    if book:
        _fit_to_codebook(proposal, table, book.rubric)
    else:
        _propose_classes(proposal, table, filled, path)


def _is_labelled(table: pd.DataFrame, roles: Roles) -> bool:
    return bool((table[roles.columns["label"]].str.strip() != "").any())


def _as_before_filling(table: pd.DataFrame, ours: pd.DataFrame, roles: Roles) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table as it was before `fix --accept suggested`, and the rows that it filled, as they are now."""
    if SOURCE not in ours or "codings" in roles.across:
        return table, table[:0]
    marks = ours[ours[SOURCE].str.strip().str.lower() == "model"]
    marks = marks.reindex(columns=[PREVIOUS, PREVIOUS_CELLS], fill_value="")
    before = table.copy()
    for name in filter(None, [roles.twin, roles.columns.get("parent")]):
        before.loc[marks.index, name] = [previous_by_column(cell).get(name, "") for cell in marks[PREVIOUS_CELLS]]
    before.loc[marks.index, roles.columns["label"]] = marks[PREVIOUS].tolist()
    return before, table.loc[marks.index]


def _coded_column(table: pd.DataFrame, rubric: Rubric) -> dict[str, str]:
    """The label, if some column holds the codebook's classes: that with most kinds of them, and so the finest."""
    found = {}
    for name in (name for name in table.columns if not looks_like_gold(name)):
        cells = table[name].head(ROWS_INSPECTED).str.strip()
        cells = cells[cells != ""]
        classes = rubric.codes(cells[cells.str.len() <= _LONGEST_LABEL])
        if (classes >= 0).sum() > len(cells) / 2 and not cells.is_unique:
            found[name] = classes[classes >= 0]
    if not found:
        return {}
    most = max(len(set(classes)) for classes in found.values())
    finest = [name for name, classes in found.items() if len(set(classes)) > most / 2]
    return {"label": likeliest_label(table, finest)}


def _has_classes(table: pd.DataFrame, rubric: Rubric) -> bool:
    """Whether some column may hold labels: several in a cell, as ticks, or from another edition."""
    if sum(rubric.find(name) >= 0 for name in tick_names(tick_columns(table)).values()) > 1:
        return True
    for name in table.columns:
        cells = table[name].head(ROWS_INSPECTED).str.strip()
        cells = cells[(cells != "") & (cells.str.len() <= _LONGEST_LABEL)]
        first_parts = cells.str.extract(r"([^|;#,\[\]\"']+)")[0].fillna("").str.strip()
        if len(cells) and (is_a_label_header(name) or (not cells.is_unique and (rubric.codes(first_parts) >= 0).any())):
            return True
    return False


def _titles_and_headings(
    table: pd.DataFrame, named_columns: Mapping[str, str | Sequence[str]], rubric: Rubric
) -> list[str]:
    """The columns that only repeat what the codebook has for the label. They are no text, and no prediction."""
    named = {
        role: {fold_header(name) for name in ([names] if isinstance(names, str) else names)}
        for role, names in named_columns.items()
    }
    labels = [name for name in table.columns if fold_header(name) in named.get("label", ())]
    others = [name for name in table.columns if not any(fold_header(name) in names for names in named.values())]
    if len(labels) != 1 or not rubric.class_codes:
        return []
    return [column.name for column in companions(table[labels], table[others], (), rubric)[0]]


def _fit_to_codebook(proposal: Proposal, table: pd.DataFrame, rubric: Rubric) -> None:
    """The codebook has the classes, so only what is beside them is left to guess."""
    columns = proposal.roles.columns
    if rubric.has_levels and proposal.codebook.get("code"):  # `fix` finds the columns that hold a label's headings
        columns.pop("parent", None)
    table = table[join_parts(table, proposal.roles.text) != ""]
    cells = table[columns["label"]].str.strip()
    proposal.separator = proposal.separator or _separator(
        [cell for cell in cells.unique() if rubric.find(cell) < 0 or cell.isalnum()], ()
    )
    in_cell = {
        cell: recorded_labels(cell, proposal.separator, lambda name: rubric.find(name) >= 0) for cell in cells.unique()
    }
    counts = unify(cells[cells != ""].map(in_cell).explode().dropna().astype("str")).value_counts().to_dict()
    items = {label: rubric.classes[k] if (k := rubric.find(label)) >= 0 else None for label in counts}
    # "Other" under a heading still says which heading it is.
    names = {label: item.name if item else label for label, item in items.items() if not (item and item.parent)}
    missing = no_answers(names.values(), [label for label, item in items.items() if not item])
    proposal.missing = {label: counts[label] for label, name in names.items() if name in missing}
    proposal.exclude = {label: counts[label] for label, name in names.items() if is_catch_all(name)}
    proposal.others = other_answers(table, proposal.roles, rubric.find)


def _propose_classes(proposal: Proposal, table: pd.DataFrame, filled: pd.DataFrame, path: Path) -> None:
    """Fill in what follows from the labels: the separator, classes, catch-alls, built-in rubric and model columns.

    The rows that a model has `filled` show which classes there are, and count for none.
    """
    columns = proposal.roles.columns
    own_rows = len(table)
    table = pd.concat([table, filled], ignore_index=True)
    table = table[(join_parts(table, proposal.roles.text) != "") & (table[columns["label"]].str.strip() != "")]
    cells = table[columns["label"]].str.strip()
    if vector_length(cells):
        Vector(cells.to_frame()).read()  # which refuses, and says how to name the classes
    options = set(map(fold, proposal.roles.ticks_beside.values())) or options_with_commas(cells.unique())
    proposal.separator = proposal.separator or _separator(cells.unique(), options)
    labels = cells.map({cell: _labels(cell, proposal.separator, options) for cell in cells.unique()}).explode().dropna()
    labels = unify(fold_codes(labels.astype("str")))
    counts = pd.Series(labels.index < own_rows).groupby(labels.array).sum().to_dict()
    if not 2 <= len(counts) <= MAX_CLASSES:
        raise InputError(
            f"{path}: column {quoted(columns['label'])} has {len(counts):,} different labels; casekit takes 2 to "
            f"{MAX_CLASSES:,}. Name the right column with --label."
        )
    declared = class_label_names(path).get(columns["label"], {})
    twins = _twins(proposal.roles, table, labels) or declared
    undeclared = {label: twins.get(label) or label for label in counts if label not in declared}
    missing = no_answers(undeclared.values()) | no_answers(undeclared)
    for label in [label for label, name in undeclared.items() if {label, name} & missing]:
        if len(counts) > 2:
            proposal.missing[label] = counts.pop(label)
    if not twins and (meanings := yes_and_no(columns["label"], counts)):
        proposal.missing |= {label: rows for label, rows in counts.items() if label not in meanings}
        proposal.classes = {name: Entry(counts[label], label) for label, name in meanings.items()}
        return
    if "ticks" in proposal.roles.across:
        names = tick_names(proposal.roles.across["ticks"])
        counts = {name: counts.get(header, 0) for header, name in names.items()}
        proposal.mapping = {header: name for header, name in names.items() if header != name and not is_catch_all(name)}
        counts = {header if is_catch_all(name) else name: counts[name] for header, name in names.items()}
    # Beside other classes of its parent, "Other" still says which department it is, so it stays.
    parents = table[columns["parent"]][labels.index] if "parent" in columns else None
    with_siblings = set() if parents is None else set(labels[labels.groupby(parents.array).transform("nunique") > 1])
    _name_classes(proposal, counts, twins, with_siblings)
    _match_built_ins(proposal, labels)
    codes = [entry.code for entry in proposal.classes.values() if entry.code]
    classes = NameIndex((name, 0) for name in [*proposal.classes, *proposal.mapping, *codes])
    proposal.others = other_answers(table, proposal.roles, classes.find)


def _labels(cell: str, separator: str | None, options: Collection[str]) -> list[str]:
    return recorded_labels(cell, separator, lambda name: separator in (",", " ") and fold(name) in options)


def _separator(cells: Collection[str], options: Collection[str]) -> str | None:
    """The mark between several labels in a cell, if there is one. `options` are names with commas of their own.

    The parts of a path such as `Roads|Potholes`, or of a name with a comma, do not also stand alone or change places.
    """
    whole = set(map(fold, cells))
    for mark in "|;#, ":
        joined = [[*map(fold, _labels(cell, mark, options))] for cell in cells if list_items(cell) is None]
        joined = [parts for parts in joined if len(parts) > 1]
        first = {parts[0] for parts in joined}
        later = {part for parts in joined for part in parts[1:]}
        labels = whole | (first & later if mark not in ", " else set())
        all_parts = first | later
        min_share = _MIN_LABEL_SHARE_COMMA if mark in ", " else _MIN_LABEL_SHARE
        if len(joined) >= (_FEWEST_SPACED if mark == " " else 1) and len(all_parts & labels) > min_share * len(
            all_parts
        ):
            return mark
    return None


def _twins(roles: Roles, table: pd.DataFrame, labels: pd.Series) -> dict[str, str]:
    """Each label's value in the column that goes one-to-one with it."""
    return dict(zip(labels, fold_codes(table[roles.twin])[labels.index], strict=True)) if roles.twin else {}


def _name_classes(
    proposal: Proposal, counts: dict[str, int], twins: Mapping[str, str], staying: Collection[str]
) -> None:
    """Of a label and its twin, the wordier is the class's name, and the other its code."""
    label_letters = len(re.findall(r"[^\W\d]", "".join(counts)))
    twin_letters = len(re.findall(r"[^\W\d]", "".join(twins.get(label, "") for label in counts)))
    entries = {}
    for label, rows in counts.items():
        twin = twins.get(label, "")
        name, code = (twin, label) if twin and twin_letters > label_letters else (label, twin)
        entries[name] = Entry(rows, code)
    catch_alls = [
        name for name in entries if is_catch_all(re.sub(r".*[_=\[]", "", name) if proposal.roles.across else name)
    ]
    catch_alls = [name for name in catch_alls if name not in staying and entries[name].code not in staying]
    if len(entries) - len(catch_alls) >= 2:
        proposal.exclude = {
            name if name in counts else entries[name].code: entries.pop(name).rows for name in catch_alls
        }
    spellings = twin_spellings(sorted(entries, key=lambda name: (-entries[name].rows, name)))
    proposal.doubtful_twins = spellings.doubtful
    for name, same in spellings.same.items():
        if not entries[name].code:
            proposal.mapping[name] = same
            entries[same].rows += entries.pop(name).rows
    proposal.classes = dict(sorted(entries.items()))


def _match_built_ins(proposal: Proposal, labels: pd.Series) -> None:
    """Use a built-in rubric that has every label; failing that, suggest built-in rules that suit the labels."""
    for name, file in built_ins("casekit_rubrics").items():
        rubric = validate(Rubric, read_yaml(file), name)
        fits = rubric.local == "local" and len(proposal.classes) > len(rubric.classes) / 2
        if fits and all(rubric.find(label) >= 0 and not entry.code for label, entry in proposal.classes.items()):
            proposal.rubric = name
            return
    for name in built_ins("casekit_rubrics.rules"):
        mapped = apply_rules(load_rules([name], Path(), name)[0], labels)["label"]
        if (mapped != "").mean() > _MIN_RULE_COVERAGE and _MIN_RULE_CLASSES <= mapped.nunique() < len(
            proposal.classes
        ) / 2:
            proposal.fitting_rules = name
