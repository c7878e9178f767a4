"""Guessing a corpus's settings from its table, for `casekit init`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from casekit.corpus.adapter import recognising
from casekit.corpus.formats.editing import PREVIOUS, SOURCE
from casekit.corpus.formats.table import collect, match_columns, read_chunks
from casekit.corpus.names import NameIndex, fold, fold_codes, fold_header, fold_ids, unify
from casekit.corpus.rubric import MAX_CLASSES, Rubric
from casekit.corpus.rules import apply_rules, load_rules
from casekit.corpus.text import word_counts
from casekit.corpus.yamlfile import built_ins, read_yaml, validate
from casekit.errors import InputError, listed, quoted

# Likely header names for each role, best first.
_HEADERS = {
    "text": "text description narrative comments comment body message content details",
    "label": "label category class product requesttype servicename intent topic code type",
    "id": "id uid",
    "group": "group city company jurisdiction municipality",
    "split": "split",
    "time": "time created createdat datereceived requesteddatetime timestamp date",
}
_CATCH_ALL = re.compile(
    r"(general|unknown|uncategori[sz]ed|unclassified|unspecified|not specified|none of the above)"
    r"( (issue|request|inquiry|enquiry)s?)?|(others?|misc|miscellaneous)( \w+)?|(\w+ ){1,2}other"
)


@dataclass
class Proposal:
    """`classes` and `exclude` count rows by label. `fitting_rules` names built-in rules that suit the labels."""

    adapter: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    rubric: str | None = None
    rules: str | None = None
    fitting_rules: str | None = None
    classes: dict[str, int] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)
    exclude: dict[str, int] = field(default_factory=dict)
    mapping: dict[str, str] = field(default_factory=dict)
    recorded: list[str] = field(default_factory=list)
    predictions: list[str] = field(default_factory=list)


def propose(path: Path, given: Mapping[str, str], rules: str | None = None) -> Proposal:
    """`given` has the columns that the user named, by role."""
    first = next(read_chunks(path), pd.DataFrame())
    if not given and not rules and (adapter := recognising(list(first.columns))):
        return Proposal(adapter=adapter)
    table = collect(read_chunks(path), str(path))
    table = table.drop(columns=[name for name in (PREVIOUS, SOURCE) if name in table])  # of a corrected file
    columns = _columns(table, given, path)
    if rules:
        columns["native"] = columns.pop("label")
        return Proposal(columns=columns, rubric=rules, rules=rules)
    table = table[(table[columns["text"]].str.strip() != "") & (table[columns["label"]].str.strip() != "")]
    labels = unify(fold_codes(table[columns["label"]]))
    if labels.str.fullmatch(r"""\[(?:["'\d].*)?\]""").mean() > 0.5:
        raise InputError(
            f"{path}: column {quoted(columns['label'])} holds lists of labels, and casekit audits one recorded "
            "label a row. Name such a column with --label; a column of lists can be a recorded judge."
        )
    counts = labels.value_counts().sort_index().to_dict()
    if not 2 <= len(counts) <= MAX_CLASSES:
        raise InputError(
            f"{path}: column {quoted(columns['label'])} has {len(counts):,} different labels; casekit takes 2 to "
            f"{MAX_CLASSES:,}. Name the right column with --label."
        )
    found = Proposal(columns=columns)
    vague = {
        name: rows for name, rows in counts.items() if _CATCH_ALL.fullmatch(" ".join(re.findall(r"\w+", fold(name))))
    }
    found.exclude = vague if len(counts) - len(vague) >= 2 else {}
    commonest: dict[str, str] = {}
    for name in sorted(counts.keys() - found.exclude.keys(), key=lambda name: (-counts[name], name)):
        same = commonest.setdefault(re.sub(r" ?(\W) ?", r"\1", fold(name)), name)  # as "A / B" and "A/B"
        found.classes[same] = found.classes.get(same, 0) + counts[name]
        found.mapping |= {name: same} if same != name else {}
    found.classes = dict(sorted(found.classes.items()))
    _match_built_ins(found, labels)
    _sort_other_columns(found, table)
    return found


def _columns(table: pd.DataFrame, given: Mapping[str, str], path: Path) -> dict[str, str]:
    header = list(table.columns)
    named = match_columns(header, list(given.values()), (), str(path)) if given else {}
    columns = {role: header[named[name]] for role, name in given.items()}
    head = table.head(5000)
    words = {name: word_counts(head[name][head[name] != ""]).mean() for name in header if (head[name] != "").any()}
    kinds = {name: table[name][table[name] != ""].nunique() for name in words}
    suits = {
        "text": lambda name: kinds[name] > 1,
        "label": lambda name: 2 <= kinds[name] <= MAX_CLASSES,
        "id": lambda name: fold_ids(table[name]).is_unique,
        "split": lambda name: table[name].str.lower().str.strip().eq("test").any(),
    }
    for role, hints in _HEADERS.items():
        free = [name for name in words if name not in columns.values() and suits.get(role, bool)(name)]
        exact = [name for hint in hints.split() for name in free if fold_header(name) == hint]
        partial = [name for hint in hints.split() for name in free if hint in re.findall(r"\w+", fold(name))]
        if role == "text":  # by content first: a "description" may be a drop-down value
            varied = [name for name in free if kinds[name] > 0.3 * (table[name] != "").sum() and words[name] >= 2.5]
            best = (
                [name for name in exact + partial if name in varied]
                + sorted(varied, key=lambda name: -words[name])
                + exact
            )
        elif role == "label":
            best = (
                exact
                + partial
                + sorted((name for name in free if kinds[name] <= len(table) / 2), key=lambda name: -kinds[name])
            )
        else:
            best = exact + partial * (role in ("id", "time"))
        if best:
            columns.setdefault(role, best[0])
        if role in ("text", "label") and role not in columns:
            raise InputError(f"{path}: none of {listed(header)} looks like the {role}. Name it with --{role}.")
    return columns


def _match_built_ins(found: Proposal, labels: pd.Series) -> None:
    for name, file in built_ins("casekit_rubrics").items():
        rubric = validate(Rubric, read_yaml(file), name)
        fits = rubric.local == "local" and len(found.classes) > len(rubric.classes) / 2
        if fits and all(rubric.find(label) >= 0 for label in found.classes):
            found.rubric = name
            return
    for name in built_ins("casekit_rubrics.rules"):
        mapped = apply_rules(load_rules([name], Path(), name)[0], labels)["label"]
        if (mapped != "").mean() > 0.7 and 5 <= mapped.nunique() < len(found.classes) / 2:
            found.fitting_rules = name


def _sort_other_columns(found: Proposal, table: pd.DataFrame) -> None:
    """Columns of class names are predictions; columns of sets of them are recorded judges."""
    known = NameIndex((name, 0) for name in [*found.classes, *found.mapping])
    for name in table.columns.difference(list(found.columns.values()), sort=False):
        cells = [cell for cell in table[name].head(2000) if cell.strip()]
        firsts = [fold(re.split(r"\||['\"][, ]", cell)[0].strip("[]'\"")) for cell in cells if cell != "[]"]
        if firsts and sum(known.find(first) == 0 for first in firsts) > 0.8 * len(firsts):
            sets = any(known.find(cell) < 0 and ("|" in cell or cell.startswith("[")) for cell in cells)
            (found.recorded if sets else found.predictions).append(name)
