"""From native categories to classes: by the lines of a mapping file, and then by rules."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from casekit.corpus.classes import qualified
from casekit.corpus.config import Config
from casekit.corpus.corpus import Corpus
from casekit.corpus.labels import one_line_a_name
from casekit.corpus.mapping_file import Line, names_a_table, read_lines
from casekit.corpus.rubric import Rubric
from casekit.corpus.rules import Rule, first_match, load_rules
from casekit.corpus.selection import BLANK
from casekit.errors import InputError
from casekit.tables.names import NameIndex, fold, fold_ids, unify

_CODE_AND_TITLE = re.compile(r"(\S*\d\S*?):?\s+(?:[-–:]\s+)?(\D.*)")


class Target(NamedTuple):
    """Where a category goes. `source` names the line or the rule that says so, and is "" if none does."""

    classes: tuple[str, ...] = ()
    source: str = ""
    by_rule: bool = False


def recodes(config: Config) -> bool:
    """Whether the source has native categories in place of labels."""
    return bool(config.rules) or names_a_table(config.mapping)


class _GroupLines:
    """The lines of one group. Those of one category are a split."""

    def __init__(self, lines: Sequence[Line], file: str, rubric: Rubric) -> None:
        by_category: dict[str, list[Line]] = {}
        for line in lines:
            by_category.setdefault(fold(line.category), []).append(line)
        self._targets = []
        for own in by_category.values():
            classes = {rubric.find(name): name for line in own for name in line.classes}
            self._targets.append(Target(tuple(classes.values()), f"{file} line {own[0].number}"))
        self._whole = NameIndex((name, i) for i, name in enumerate(by_category))
        parts = pd.Series({i: _code_and_title(name) for i, name in enumerate(by_category)}).explode().dropna()
        self._parts = NameIndex((part, i) for i, part in parts.drop_duplicates(keep=False).items())

    def has(self, category: str) -> bool:
        return self._whole.find(category) >= 0

    def find(self, category: str) -> Target | None:
        """Either side may have a code with its title, where the other has just one of them."""
        found = [self._whole.find(category), self._parts.find(category)]
        found += map(self._whole.find, _code_and_title(category))
        return next((self._targets[i] for i in found if i >= 0), None)


def _code_and_title(name: str) -> list[str]:
    match = _CODE_AND_TITLE.fullmatch(name)
    return list(match.groups()) if match else []


class Recoding:
    """`file` is the name of the mapping file, or "" with rules alone."""

    def __init__(self, rubric: Rubric, rules: Sequence[Rule], lines: Sequence[Line] = (), file: str = "") -> None:
        self.file = file
        self._rules = rules
        by_group: dict[str, list[Line]] = {}
        for line in lines:
            by_group.setdefault(fold(line.group), []).append(line)
        self._lines = {group: _GroupLines(own, file, rubric) for group, own in by_group.items()}

    def target(self, group: str, parent: str, category: str) -> Target:
        """The most specific line comes first: by its group, and then by its parent."""
        names = [qualified(parent, category), category] if parent else [category]
        for lines in filter(None, [self._lines.get(fold(group)), self._lines.get("")]):
            for name in names:
                if target := lines.find(name):
                    return target
        label, rule = first_match(self._rules, category)
        return Target((label,) if label else (), rule, bool(rule))

    def apply(self, rows: pd.DataFrame, config: Config) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A line for each category of each row, by its `native`, `group` and `parent`; and the categories.

        The first gains `category`, its position among the second or -1; `rule`; and `label`, unless it has no class
        or several. The second has `group`, `category` and a `Target`'s fields.
        """
        if self.file:
            rows = self._one_line_a_category(rows, config)
        blank = pd.Series("", rows.index, "str")
        parents = rows.get("parent", blank) if self.file else blank
        codes, keys = pd.MultiIndex.from_arrays([rows.get("group", blank), parents, rows["native"]]).factorize()
        found = pd.DataFrame(list(keys), columns=["group", "parent", "category"], dtype="str")
        found = found.join(pd.DataFrame([Target() if key[-1] == BLANK else self.target(*key) for key in keys]))

        has_namesake = found.duplicated(["group", "category"], keep=False) & (found["category"] != BLANK)
        has_namesake &= found["parent"] != ""
        found.loc[has_namesake, "category"] = [
            qualified(parent, name) for parent, name in found.loc[has_namesake, ["parent", "category"]].to_numpy()
        ]
        is_named = (found["category"] != BLANK).to_numpy()
        labels = [classes[0] if len(classes) == 1 else "" for classes in found["classes"]]
        rows = rows.assign(
            native=found["category"].array.take(codes),
            label=pd.array(labels, dtype="str").take(codes),
            rule=found["source"].astype("str").array.take(codes),
            category=np.where(is_named, np.cumsum(is_named) - 1, -1)[codes],
        )
        if self.file:  # the parents are those of the old list
            rows = rows.drop(columns="parent", errors="ignore")
        return rows, found[is_named].drop(columns="parent").reset_index(drop=True)

    def of_new_rows(self, table: pd.DataFrame, corpus: Corpus) -> tuple[pd.Series, list[tuple[int, ...]]]:
        """For each row of a table with the corpus's columns: its label cell, and the candidates of its split.

        A category without a class stands for itself.
        """
        config = corpus.config
        headers = {role: getattr(config.columns, role) for role in ("group", "parent")}
        rows = pd.DataFrame({"native": unify(table[config.columns.native], BLANK)})
        rows = rows.assign(**{role: unify(fold_ids(table[name])) for role, name in headers.items() if name in table})
        entries, found = self.apply(rows, config)
        classes = [*(_positions(names, corpus.rubric) for names in found["classes"]), ()]
        labels: list[list[str]] = [[] for _ in range(len(table))]
        candidates: list[tuple[int, ...]] = [()] * len(table)
        for row, native, label, category in entries[["native", "label", "category"]].itertuples():
            if len(classes[category]) > 1:
                candidates[row] += tuple(set(classes[category]) - set(candidates[row]))
            elif category >= 0:
                labels[row].append(label or native)
        cells = [json.dumps(own, ensure_ascii=False) if len(own) > 1 else "".join(own) for own in labels]
        return pd.Series(cells, dtype="str"), candidates

    def _one_line_a_category(self, rows: pd.DataFrame, config: Config) -> pd.DataFrame:
        def has_a_line(name: str) -> bool:
            return any(lines.has(name) for lines in self._lines.values())

        entries = one_line_a_name(rows, "native", config.separator, has_a_line)
        return rows if entries is rows else entries.assign(native=unify(entries["native"], BLANK))


def load_recoding(config: Config, rubric: Rubric, folder: Path, where: str) -> tuple[Recoding | None, list[Path]]:
    """None for a source that has its labels already; and the files that were read."""
    if not recodes(config):
        return None, []
    rules, files = load_rules(config.rules, folder, where)
    if strangers := [rule.to for rule in rules if rule.to and rubric.find(rule.to) < 0]:
        raise InputError(f"{where}: rules name classes that are not in the class list: {rubric.explain(strangers)}.")
    if not names_a_table(config.mapping):
        return Recoding(rubric, rules), files
    path = folder / config.mapping
    return Recoding(rubric, rules, read_lines(path, rubric), path.name), [*files, path]


def category_table(found: pd.DataFrame, category_of_entries: np.ndarray, rubric: Rubric) -> pd.DataFrame:
    """`Corpus.categories`, from the categories that `Recoding.apply` has found."""
    return found[["group", "category"]].assign(
        rows=np.bincount(category_of_entries + 1, minlength=len(found) + 1)[1:],
        classes=[_positions(names, rubric) for names in found["classes"]],
        rule=found["source"].where(found["by_rule"], ""),
        matched=found["source"] != "",
    )


def _positions(names: Sequence[str], rubric: Rubric) -> tuple[int, ...]:
    return tuple(dict.fromkeys(k for name in names if (k := rubric.find(name)) >= 0))
