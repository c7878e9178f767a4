"""From the label column to classes: one line for each recorded label, under its parent."""

from typing import Any

import numpy as np
import pandas as pd

from casekit.corpus.config import Config
from casekit.corpus.rubric import Rubric, qualified
from casekit.corpus.sets import known_names, recorded_labels
from casekit.corpus.yamlfile import validate
from casekit.errors import InputError, listed
from casekit.tables.names import fold

# A label under a second parent is a class of its own from this share of its rows. Fewer are slips in that column.
_OWN_CLASS_SHARE = 0.1


class UnknownLabels(InputError):
    """`labels` has a line for each row whose label is not in the `rubric`."""

    def __init__(self, message: str, labels: pd.Series, rubric: Rubric) -> None:
        super().__init__(message)
        self.labels, self.rubric = labels, rubric


def one_line_a_label(rows: pd.DataFrame, config: Config, rubric: Rubric) -> pd.DataFrame:
    """A row with several labels is repeated, and keeps its index. One with none keeps a line with a blank."""
    codes, cells = pd.factorize(rows["label"])
    is_name = known_names(rubric, config)
    labels = [recorded_labels(cell, config.separator, is_name) or [""] for cell in cells]
    if all(names == [cell] for names, cell in zip(labels, cells, strict=True)):
        return rows
    counts = np.array([len(names) for names in labels])
    lines = np.repeat(np.arange(len(rows)), counts[codes])
    nth = np.arange(len(lines)) - np.searchsorted(lines, lines)
    flat = pd.array([label for names in labels for label in names], dtype="str")
    return rows.iloc[lines].assign(label=flat.take((np.cumsum(counts) - counts)[codes][lines] + nth))


def with_levels(rubric: Rubric, rows: pd.DataFrame, where: str) -> Rubric:
    """The rubric as this corpus uses it.

    A class without a parent takes the parent column's. An entry that is only a heading over others is no class.
    """
    if "parent" not in rows and not rubric.has_levels:
        return rubric
    filed = rows.groupby([rows["label"], rows.get("parent", rows["label"].str[:0])]).size()
    parents: dict[int, dict[str, int]] = {}
    for (label, parent), count in filed.items():
        counts = parents.setdefault(rubric.find_under(parent, label), {})
        counts[parent] = counts.get(parent, 0) + count
    headings = rubric.headings - parents.keys()
    classes: list[Any] = []
    for k, item in enumerate(rubric.classes):
        seen = {parent: count for parent, count in parents.get(k, {}).items() if parent}
        common = sorted(parent for parent, count in seen.items() if count >= _OWN_CLASS_SHARE * sum(seen.values()))
        if item.parent or not common:
            classes += [item] * (k not in headings)
        else:
            classes += [item.model_dump(exclude_defaults=True) | {"parent": parent} for parent in common]
    given = rubric.model_dump(include={"domain", "local", "mapping"}) | {"classes": classes}
    return validate(Rubric, given | {"above": rubric.above + [rubric.classes[k] for k in sorted(headings)]}, where)


def label_codes(rows: pd.DataFrame, rubric: Rubric, where: str) -> np.ndarray:
    if "parent" in rows:
        codes, pairs = pd.factorize(pd.MultiIndex.from_frame(rows[["parent", "label"]]))
        labels = np.array([rubric.find_under(parent, label) for parent, label in pairs], dtype=np.int32)[codes]
    else:
        labels = rubric.codes(rows["label"])
    strangers = rows["label"][labels < 0]
    if len(strangers):
        names = strangers.value_counts().index
        raise UnknownLabels(
            f"{where}: {len(strangers):,} rows, from row {strangers.index[0] + 1} on, have a label that is not "
            f"in the rubric: {rubric.explain(names)}. {_remedy(names[0], rubric)}",
            strangers,
            rubric,
        )
    if alike := rubric.look_alikes(rows["label"].unique()):
        raise InputError(
            f"{where}: the labels {listed(alike)} may be different codes, and the rubric has only one of them. "
            "Add the others to the classes or, if they are the same, to `mapping`."
        )
    return labels


def _remedy(label: str, rubric: Rubric) -> str:
    for mark in "|;#,":
        if mark in label and all(rubric.find(part) >= 0 for part in label.split(mark)):
            return f'If a cell holds several labels, add `separator: "{mark}"`.'
    if any(fold(item.name) == fold(qualified(item.parent, label)) for item in rubric.classes):
        return "Several parents have a class of that name, so name the parent's column under `columns.parent`."
    return "Add each to the classes, to `mapping` or to `exclude`, or run `casekit init --update`."
