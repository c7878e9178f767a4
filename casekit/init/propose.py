"""Guessing a corpus's settings from its table, for `casekit init`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from casekit.corpus.adapter import recognising
from casekit.corpus.rubric import MAX_CLASSES, Rubric
from casekit.corpus.rules import apply_rules, load_rules
from casekit.corpus.sets import recorded_labels
from casekit.corpus.text import join_parts
from casekit.corpus.yamlfile import built_ins, read_yaml, validate
from casekit.errors import InputError, quoted
from casekit.init.roles import Roles, guess_roles
from casekit.tables.cells import list_items
from casekit.tables.columns import FILE, OUR_COLUMNS
from casekit.tables.layout import Layout
from casekit.tables.names import NameIndex, fold, fold_codes, unify
from casekit.tables.parquet import class_label_names
from casekit.tables.several import read_several
from casekit.tables.table import detect_layout, read_chunks

_CATCH_ALL = re.compile(
    r"(general|unknown|uncategori[sz]ed|unclassified|unspecified|not specified|none of the above)"
    r"( (issue|request|inquiry|enquiry)s?)?|(others?|misc|miscellaneous)( \w+)?|(\w+ ){1,2}other"
    r"|sonstige[sr]?|andere|allgemein(es)?|autres?|divers|otr[oa]s?|outr[oa]s?|altro|overig(e)?|прочее|другое|其他|その他"
)
# The share of a mark's parts that must be labels in their own right. Commas are common inside names, so need more.
_MIN_LABEL_SHARE, _MIN_LABEL_SHARE_COMMA = 0.5, 0.9
_MIN_RULE_COVERAGE, _MIN_RULE_CLASSES = 0.7, 5  # rules are suggested only if they map most rows, to several classes
_ROWS_INSPECTED = 2000  # enough to tell what a column holds
_MIN_CLASS_NAME_SHARE = 0.8  # a model's column may hold some answers that are off the list


@dataclass
class Entry:
    """A class as corpus.yaml will have it, with its number of rows."""

    rows: int
    code: str = ""
    description: str = ""


@dataclass
class Proposal:
    """`exclude` counts rows by label. `fitting_rules` names built-in rules that suit the labels."""

    adapter: str | None = None
    format: dict[str, Any] = field(default_factory=dict)
    roles: Roles = field(default_factory=lambda: Roles([]))
    separator: str | None = None
    rubric: str | None = None
    rules: str | None = None
    fitting_rules: str | None = None
    classes: dict[str, Entry] = field(default_factory=dict)
    exclude: dict[str, int] = field(default_factory=dict)
    mapping: dict[str, str] = field(default_factory=dict)
    recorded: list[str] = field(default_factory=list)
    predictions: list[str] = field(default_factory=list)


def is_catch_all(name: str) -> bool:
    return bool(_CATCH_ALL.fullmatch(" ".join(re.findall(r"\w+", fold(name)))))


def unspaced(name: str) -> str:
    """The same for "A / B" and "A/B"."""
    return re.sub(r" ?(\W) ?", r"\1", fold(name))


def propose(
    paths: Sequence[Path], named_columns: Mapping[str, str | Sequence[str]], rules: str | None = None
) -> Proposal:
    """`named_columns` has the columns that the user named, by role."""
    wanted = [name for names in named_columns.values() for name in ([names] if isinstance(names, str) else names)]
    parts = [(path, detect_layout(path, Layout(wanted=wanted))) for path in paths]
    path, layout = parts[0]
    first_chunk = next(read_chunks(path, layout=layout), pd.DataFrame())
    if len(parts) == 1 and not named_columns and not rules and (adapter := recognising(list(first_chunk.columns))):
        return Proposal(adapter=adapter)
    table = read_several(parts)[0]
    table = table.drop(columns=FILE).drop_duplicates(ignore_index=True) if FILE in table else table
    table = table.drop(columns=[name for name in OUR_COLUMNS if name in table])
    shared = {key: value for key, value in layout.unusual.items() if len(parts) == 1 or key == "export"}
    same_tool = all(other.export == layout.export for _, other in parts)
    proposal = Proposal(format=shared if same_tool else {}, roles=guess_roles(table, named_columns, str(path)))
    if path.name.lower().endswith((".tsv", ".tab")) and proposal.format.get("delimiter") == "\t":
        del proposal.format["delimiter"]
    columns = proposal.roles.columns
    if rules:
        columns["native"], proposal.rubric, proposal.rules = columns.pop("label"), rules, rules
        columns.pop("parent", None)
        return proposal

    _propose_classes(proposal, table, path)
    return proposal


def _propose_classes(proposal: Proposal, table: pd.DataFrame, path: Path) -> None:
    """Fill in what follows from the labels: the separator, classes, catch-alls, built-in rubric and model columns."""
    columns = proposal.roles.columns
    table = table[(join_parts(table, proposal.roles.text) != "") & (table[columns["label"]].str.strip() != "")]
    cells = table[columns["label"]].str.strip()
    proposal.separator = _separator(cells.value_counts())
    labels = cells.map({cell: recorded_labels(cell, proposal.separator) for cell in cells.unique()}).explode().dropna()
    labels = unify(fold_codes(labels.astype("str")))
    counts = labels.value_counts().sort_index().to_dict()
    if not 2 <= len(counts) <= MAX_CLASSES:
        raise InputError(
            f"{path}: column {quoted(columns['label'])} has {len(counts):,} different labels; casekit takes 2 to "
            f"{MAX_CLASSES:,}. Name the right column with --label."
        )
    twins = _twins(proposal.roles, table, labels) or class_label_names(path).get(columns["label"], {})
    _name_classes(proposal, counts, twins)
    _match_built_ins(proposal, labels)
    _find_model_columns(proposal, table)


def _separator(cells: pd.Series) -> str | None:
    """The mark between several labels in a cell, if there is one. `cells` counts the rows with each.

    The parts of a path such as `Roads|Potholes`, or of a name with a comma, do not also stand alone or change places.
    """
    whole = set(map(fold, cells.index))
    for mark in "|;#,":
        joined = [[*filter(None, map(fold, cell.split(mark)))] for cell in cells.index if list_items(cell) is None]
        joined = [parts for parts in joined if len(parts) > 1]
        first, later = {parts[0] for parts in joined}, {part for parts in joined for part in parts[1:]}
        labels = whole | (first & later if mark != "," else set())
        all_parts = first | later
        min_share = _MIN_LABEL_SHARE_COMMA if mark == "," else _MIN_LABEL_SHARE
        if joined and len(all_parts & labels) > min_share * len(all_parts):
            return mark
    return None


def _twins(roles: Roles, table: pd.DataFrame, labels: pd.Series) -> dict[str, str]:
    """Each label's value in the column that goes one-to-one with it."""
    return dict(zip(labels, fold_codes(table[roles.twin])[labels.index], strict=True)) if roles.twin else {}


def _name_classes(proposal: Proposal, counts: dict[str, int], twins: Mapping[str, str]) -> None:
    """Of a label and its twin, the wordier is the class's name, and the other its code."""
    label_letters = len(re.findall(r"[^\W\d]", "".join(counts)))
    twin_letters = len(re.findall(r"[^\W\d]", "".join(twins.get(label, "") for label in counts)))
    entries = {}
    for label, rows in counts.items():
        twin = twins.get(label, "")
        name, code = (twin, label) if twin and twin_letters > label_letters else (label, twin)
        entries[name] = Entry(rows, code)
    catch_alls = [name for name in entries if is_catch_all(name)]
    # Under a parent, "Other" still says which department it is, so it stays.
    if len(entries) - len(catch_alls) >= 2 and "parent" not in proposal.roles.columns:
        proposal.exclude = {
            name if name in counts else entries[name].code: entries.pop(name).rows for name in catch_alls
        }
    commonest_spelling: dict[str, str] = {}
    for name in sorted(entries, key=lambda name: (-entries[name].rows, name)):
        same = commonest_spelling.setdefault(unspaced(name), name)
        if same != name and not entries[name].code:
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


def _find_model_columns(proposal: Proposal, table: pd.DataFrame) -> None:
    """Columns of class names are predictions; columns of sets of them are recorded judges."""
    roles = proposal.roles
    codes = [entry.code for entry in proposal.classes.values() if entry.code]
    classes = NameIndex((name, 0) for name in [*proposal.classes, *proposal.mapping, *codes])
    label = table[roles.columns["label"]].head(_ROWS_INSPECTED).map(fold)
    taken = [*roles.text, *roles.columns.values(), *filter(None, [roles.twin])]
    for name in table.columns.difference(taken, sort=False):
        column = table[name].head(_ROWS_INSPECTED)
        cells = [cell for cell in column if cell.strip() and cell != "[]"]
        if not cells or (column.map(fold) == label).all():  # a copy of the label would score a perfect 1
            continue
        first_names = [
            cell if classes.find(cell) == 0 else (recorded_labels(cell.strip(), "|") or [""])[0] for cell in cells
        ]
        if sum(classes.find(first) == 0 for first in first_names) > _MIN_CLASS_NAME_SHARE * len(first_names):
            holds_sets = any(classes.find(cell) < 0 and ("|" in cell or cell.startswith("[")) for cell in cells)
            # Any column of small numbers, such as a priority, would pass for predictions of numbered classes.
            if (
                holds_sets
                or not all(first.isdigit() for first in first_names)
                or (column.map(fold) == label).mean() > 0.5
            ):
                (proposal.recorded if holds_sets else proposal.predictions).append(name)
    roles.runners_up = [name for name in roles.runners_up if name not in proposal.recorded + proposal.predictions]
