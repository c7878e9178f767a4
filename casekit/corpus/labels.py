"""From the label column to classes: one line for each recorded label, under its parent."""

from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from casekit.corpus.classes import Class, qualified
from casekit.corpus.config import Config
from casekit.corpus.rubric import MAX_CLASSES, Rubric, mapping_advice
from casekit.corpus.sets import known_names, recorded_labels
from casekit.corpus.yamlfile import validate
from casekit.errors import InputError, listed
from casekit.tables.names import damaged_forms, fold

# A label under a second parent is a class of its own from this share of its rows. Fewer are slips in that column.
_OWN_CLASS_SHARE = 0.1


class UnknownLabels(InputError):
    """`labels` has, by row, each label that is not in the `rubric`."""

    def __init__(self, message: str, labels: pd.Series, rubric: Rubric) -> None:
        super().__init__(message)
        self.labels = labels
        self.rubric = rubric


def one_line_a_label(rows: pd.DataFrame, config: Config, rubric: Rubric) -> pd.DataFrame:
    return one_line_a_name(rows, "label", config.separator, known_names(rubric, config))


def one_line_a_name(
    rows: pd.DataFrame, column: str, separator: str | None, is_name: Callable[[str], bool]
) -> pd.DataFrame:
    """A row with several names in that column is repeated, and keeps its index. One with none keeps a blank line."""
    codes, cells = pd.factorize(rows[column])
    labels = [recorded_labels(cell, separator, is_name) or [""] for cell in cells]
    if all(names == [cell] for names, cell in zip(labels, cells, strict=True)):
        return rows
    counts = np.array([len(names) for names in labels])
    lines = np.repeat(np.arange(len(rows)), counts[codes])
    nth = np.arange(len(lines)) - np.searchsorted(lines, lines)
    flat = pd.array([label for names in labels for label in names], dtype="str")
    return rows.iloc[lines].assign(**{column: flat.take((np.cumsum(counts) - counts)[codes][lines] + nth)})


def with_levels(rubric: Rubric, rows: pd.DataFrame, where: str) -> Rubric:
    """The rubric as this corpus uses it.

    A class without a parent takes the parent column's. An entry that is only a heading over others is no class.
    """
    if "parent" not in rows and not rubric.has_levels and len(rubric.classes) <= MAX_CLASSES:
        return rubric
    filed = rows.groupby([rows["label"], rows.get("parent", rows["label"].str[:0])]).size()
    parents: dict[int, Counter[str]] = {}
    for (label, parent), count in filed.items():
        parents.setdefault(rubric.find_under(parent, label), Counter())[parent] += count
    in_use = {k: counts.total() for k, counts in parents.items() if k >= 0}
    at_the_level = _entries_at_the_datas_level(rubric, in_use)
    kept = at_the_level | {k for k in in_use if rubric.padded_twins.get(rubric.classes[k].code) not in at_the_level}

    classes: list[Class] = []
    above = list(rubric.above)
    for k, item in enumerate(rubric.classes):
        item = item.model_copy(update={"name": item.short_name}) if rubric.codebook else item  # told apart anew
        seen = {parent: count for parent, count in parents.get(k, {}).items() if parent}
        common = sorted(parent for parent, count in seen.items() if count >= _OWN_CLASS_SHARE * sum(seen.values()))
        if k not in kept:
            above += [item] if k in rubric.headings else []
        elif item.parent or not common:
            classes.append(item)
        else:
            classes += [item.model_copy(update={"parent": parent}) for parent in common]
    if len(classes) > MAX_CLASSES:
        raise InputError(f"{where}: {len(classes):,} classes is over the limit of {MAX_CLASSES:,}.")
    given = rubric.model_dump(include={"domain", "local", "mapping"})
    return validate(Rubric, given | {"codebook": rubric.codebook, "classes": classes, "above": above}, where)


def _entries_at_the_datas_level(rubric: Rubric, rows_by_entry: Mapping[int, int]) -> set[int]:
    """The finest entries or, if most rows have a codebook's headings, those at their commonest depth."""
    depths = [len(path) for path in rubric.ancestors]
    finest = set(range(len(depths))) - rubric.headings
    at_headings: Counter[int] = Counter()
    for k in rows_by_entry.keys() - finest:
        at_headings[depths[k]] += rows_by_entry[k]
    if not rubric.codebook or 2 * at_headings.total() <= sum(rows_by_entry.values()):
        return finest
    [(level, _)] = at_headings.most_common(1)
    return {k for k, depth in enumerate(depths) if depth == level or (depth < level and k in finest)}


def with_two_readings(classes: np.ndarray, rubric: Rubric) -> np.ndarray:
    """Marks the labels that are a heading's code, but could as well be a class's that has lost a zero or a dot.

    Among labels of four digits, `620` may be the heading 620 or the class 0620.
    """
    in_use = pd.Series(classes[classes >= 0]).value_counts().to_dict()
    at_the_level = _entries_at_the_datas_level(rubric, in_use)
    headings = [k for k in in_use.keys() - at_the_level if rubric.classes[k].code not in rubric.mapping]
    damaged = {form for k in (at_the_level if headings else ()) for form in damaged_forms(rubric.classes[k].code)}
    return np.isin(classes, [k for k in headings if fold(rubric.classes[k].code) in damaged])


def find_classes(rows: pd.DataFrame, rubric: Rubric) -> np.ndarray:
    """Each label's position in the rubric, or -1."""
    if "parent" not in rows:
        return rubric.codes(rows["label"])
    codes, pairs = pd.factorize(pd.MultiIndex.from_frame(rows[["parent", "label"]]))
    return np.array([rubric.find_under(parent, label) for parent, label in pairs], dtype=np.int32)[codes]


def label_codes(rows: pd.DataFrame, rubric: Rubric, where: str) -> np.ndarray:
    labels = find_classes(rows, rubric)
    strangers = rows["label"][labels < 0]
    if len(strangers):
        names = strangers.value_counts().index
        class_list = "codebook" if rubric.codebook else "class list"
        raise UnknownLabels(
            f"{where}: {len(strangers):,} rows, from row {strangers.index[0] + 1} on, have a label that is not "
            f"in the {class_list}: {rubric.explain(names)}. {_remedy(names[0], rubric)}",
            strangers,
            rubric,
        )
    if alike := rubric.look_alikes(rows["label"].unique()):
        raise InputError(
            f"{where}: the labels {listed(alike)} may be different codes, and the class list has only one of them. "
            "Add the others to the classes or, if they are the same, to `mapping`."
        )
    return labels


def _remedy(label: str, rubric: Rubric) -> str:
    for mark in "|;#,":
        if mark in label and all(rubric.find(part) >= 0 for part in label.split(mark)):
            return f'If a cell holds several labels, add `separator: "{mark}"`.'
    if any(fold(item.name) == fold(qualified(item.parent, label)) for item in rubric.classes):
        return "Several parents have a class of that name, so name the parent's column under `columns.parent`."
    if rubric.codebook:
        return (
            "That is too many for stray codes. Check that `columns.label` and the codebook's columns are the right "
            "ones, and that it is the edition which the data was coded to. If so, list those labels under `exclude`."
        )
    return (
        "Add each to the classes, to `mapping` or to `exclude`, or run `casekit init --update`. "
        f"If you have renamed a class, {mapping_advice(rubric.last_name(label), None)}"
    )
