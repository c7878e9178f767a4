"""The class list, and matching a spelt name to one of its classes."""

import json
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field, ValidationInfo, field_validator

from casekit.corpus.classes import Class, class_settings, qualified, told_apart
from casekit.corpus.yamlfile import Settings
from casekit.errors import listed, nearest, quoted
from casekit.tables.names import NameIndex, fold, means_no_class, whole_number

MANY_CLASSES = 100  # up to here, `label_features` was fitted on real errors

MAX_CLASSES = 10_000
_LONGEST_CODE = 30  # characters that are compared


def mapping_advice(old: str, new: str | None) -> str:
    line = ": ".join(json.dumps(name, ensure_ascii=False) for name in (old, new or "NEW NAME"))
    place = "under `mapping` in corpus.yaml (under `renamed`, if that names a table)"
    return f"put this {place}, in place of any line for that name: {line}"


class Rubric(Settings):
    """`above` has the entries that are only headings over others. A `codebook` is a table that somebody publishes.

    `retitled` has the earlier titles that are unlike their code's present one, each with that one. They find no class.
    """

    codebook: bool = Field(default=False, exclude=True)
    domain: str = ""
    classes: list[Class]
    above: list[Class] = []
    local: Literal["local", "nli"] = "local"
    mapping: dict[str, str] = {}
    retitled: dict[str, str] = Field(default={}, exclude=True)

    @field_validator("classes", mode="before")
    @classmethod
    def _spelt_out(cls, classes: Any, info: ValidationInfo) -> Any:
        if not isinstance(classes, Mapping | list | tuple):
            raise ValueError("give a list of names, or `name: description` pairs")
        if len(classes) > MAX_CLASSES and not info.data["codebook"]:  # whose headings are not yet told from its classes
            raise ValueError(f"{len(classes):,} classes is over the limit of {MAX_CLASSES:,}")
        items = [{name: about} for name, about in classes.items()] if isinstance(classes, Mapping) else classes
        return [class_settings(item, keyed=isinstance(classes, Mapping)) for item in items]

    @field_validator("classes")
    @classmethod
    def _distinct(cls, classes: list[Class]) -> list[Class]:
        if len(classes) < 2:
            raise ValueError("a class list needs at least two classes")
        # A parent may be given by its code. Classes of one name are told apart by parent, or else by code.
        by_code = {item.code: item.short_name for item in classes if item.code}
        classes = [
            item.model_copy(update={"parent": by_code[item.parent], "parent_code": item.parent})
            if item.parent in by_code and not item.parent_code
            else item
            for item in classes
        ]
        classes = told_apart(classes, lambda item: item.parent and qualified(item.parent, item.name))
        classes = told_apart(classes, lambda item: item.code and f"{item.name} ({item.code})")
        seen: dict[str, Class] = {}
        for item in classes:
            if (first := seen.setdefault(fold(item.name), item)) is not item:
                raise ValueError(f"{listed([first.name, item.name])} are the same class; keep one")
        return classes

    @cached_property
    def names(self) -> list[str]:
        return [item.name for item in self.classes]

    @cached_property
    def titles(self) -> list[str]:
        """The classes as people are shown them. Those who use a codebook know a class by its code."""
        return [item.coded_name for item in self.classes] if self.codebook else self.names

    @cached_property
    def class_codes(self) -> list[str]:
        """Empty if no class has one."""
        codes = [item.code for item in self.classes]
        return codes if any(codes) else []

    def title_of(self, name: str) -> str:
        """Any name that is no class's stays as it is."""
        position = self._without_mapping.find(name)
        return self.titles[position] if position >= 0 and self.names[position] == name else name

    @cached_property
    def repeated_codes(self) -> dict[str, list[str]]:
        """The names under each code that stands more than once, and so finds no class."""
        names: dict[str, list[str]] = {}
        for item in self.classes:
            names.setdefault(item.code, []).append(item.short_name)
        return {code: own for code, own in names.items() if code and len(own) > 1}

    def _spellings(self) -> list[tuple[str, int]]:
        coded = [(item, i) for i, item in enumerate(self.classes) if item.code]
        spellings = [(item.coded_name, i) for item, i in coded]
        spellings += [(f"{item.short_name} ({item.code})", i) for item, i in coded]
        spellings += [(item.code, i) for item, i in coded if item.code not in self.repeated_codes]
        spellings += [
            (qualified(item.parent, item.short_name), i) for i, item in enumerate(self.classes) if item.parent
        ]
        return spellings + [(name, i) for i, name in enumerate(self.names)]

    @cached_property
    def _without_mapping(self) -> NameIndex:
        return NameIndex(self._spellings())

    @cached_property
    def _index(self) -> NameIndex:
        # A heading's code is no damaged code of some other class.
        headings = [(item.code, self.padded_twins.get(item.code, -1)) for item in self.above if item.code]
        return NameIndex([*headings, *self._spellings(), *self.aliases.items()])

    @cached_property
    def _steps(self) -> dict[str, str]:
        return {fold(old): new for old, new in self.mapping.items()}

    def last_name(self, name: str) -> str:
        """Where `mapping` leads: to the first class on the way, or else as far as it goes without coming round."""
        seen = set()
        while fold(name) in self._steps and fold(name) not in seen:
            seen.add(fold(name))
            name = self._steps[fold(name)]
            if self._without_mapping.find(name) >= 0:
                break
        return name

    @property
    def aliases(self) -> dict[str, int]:
        """The names that `mapping` leads to a class, each with its position."""
        return {old: k for old in self.mapping if (k := self._without_mapping.find(self.last_name(old))) >= 0}

    def with_history(self, mapping: dict[str, str], retitled: dict[str, str]) -> "Rubric":
        fields = {name: getattr(self, name) for name in Rubric.model_fields}  # a copy would keep the cached index
        return Rubric.model_construct(None, **fields | {"mapping": mapping, "retitled": retitled})

    def find(self, name: str) -> int:
        """The position of the class that has this whole name or once had it, or -1."""
        return self._index.find(name)

    def present_name(self, name: str) -> str:
        """Any name that finds no class stays as it is."""
        return self.names[k] if (k := self.find(name)) >= 0 else name

    def find_under(self, parent: str, name: str) -> int:
        """`find`, for a name that several parents may have a class of."""
        position = self.find(name)
        if position < 0 and (parent_position := self.find(parent)) >= 0:
            parent = self.classes[parent_position].short_name
        return position if position >= 0 else self.find(qualified(parent, name))

    @property
    def has_levels(self) -> bool:
        return any(item.parent for item in self.classes)

    @cached_property
    def ancestors(self) -> list[list[Class]]:
        """For each class, the headings over it, from the top down."""
        entries = [*self.classes, *self.above]
        by_code = {item.code: item for item in entries}
        # A class may be named after its parent, and is then not that parent.
        by_name = {fold(item.short_name): item for item in entries if fold(item.short_name) != fold(item.parent)}
        only_named = {fold(item.parent): Class.model_construct(name=item.parent) for item in entries if item.parent}
        by_name = only_named | by_name

        def path_to(item: Class) -> list[Class]:
            path = [item]
            while path[-1].parent:
                parent = by_code[path[-1].parent_code] if path[-1].parent_code else by_name[fold(path[-1].parent)]
                if any(parent is entry for entry in path):
                    break
                path.append(parent)
            return path[:0:-1]

        return [path_to(item) for item in self.classes]

    @cached_property
    def headings(self) -> set[int]:
        """The classes that are another's parent."""
        parents = {id(path[-1]) for path in self.ancestors if path}
        return {k for k, item in enumerate(self.classes) if id(item) in parents}

    @cached_property
    def padded_twins(self) -> dict[str, int]:
        """By a heading's code, its only class, where that just adds zeros. A spreadsheet makes 10.2 of 10.20."""
        finest = [k for k in range(len(self.classes)) if k not in self.headings]
        sizes = Counter(heading.code for k in finest for heading in self.ancestors[k])
        return {
            heading.code: k
            for k in finest
            for heading in self.ancestors[k]
            if sizes[heading.code] == 1 and re.fullmatch(re.escape(heading.code) + "0+", self.classes[k].code)
        }

    @cached_property
    def entries_by_level(self) -> list[list[Class]]:
        """From the top down to just above the classes: each class's heading there, or itself if it stands higher."""
        paths = [[*path, item] for path, item in zip(self.ancestors, self.classes, strict=True)]
        depth = max(map(len, self.ancestors))
        return [[path[min(level, len(path) - 1)] for path in paths] for level in range(depth)]

    @cached_property
    def levels(self) -> list[np.ndarray]:
        """`entries_by_level`, with a number for each entry."""
        return [pd.factorize(np.array([*map(id, entries)]))[0] for entries in self.entries_by_level]

    @cached_property
    def parent_names(self) -> list[str]:
        """Each class's parent, or "". Parents of one name are told apart by their codes."""
        names = Counter(name for name, _ in {(item.parent, item.parent_code) for item in self.classes})
        return [
            f"{item.parent} ({item.parent_code})" if item.parent_code and names[item.parent] > 1 else item.parent
            for item in self.classes
        ]

    @cached_property
    def parent_titles(self) -> dict[str, str]:
        """For each of `parent_names`, what people are shown."""
        parents = zip(self.parent_names, self.ancestors, strict=True)
        return {name: path[-1].coded_name if self.codebook else name for name, path in parents if path}

    def find_set(self, names: Sequence[str]) -> list[int] | None:
        """The classes of an answer; None if one is off the list. "None" or "N/A" alone is the empty set."""
        positions = [self.find(name) for name in names]
        if -1 not in positions:
            return list(dict.fromkeys(positions))
        return [] if set(positions) == {-1} and all(map(means_no_class, names)) else None

    def look_alikes(self, labels: Iterable[str]) -> list[str]:
        """Labels such as 250, 250.0 and 250.00 that fall on one class only once their decimals are dropped.

        Among whole-number classes, 7 beside 7.0 is just what joining two exports gives.
        """
        spellings: dict[str, set[str]] = {}
        for label in labels:
            spellings.setdefault(whole_number(fold(label)), set()).add(fold(label))
        max_variants = 1 if any(re.fullmatch(r"\d+\.\d+", name) for name in self.names) else 2
        for variants in spellings.values():
            if len(variants) > max_variants and not all(map(self._index.has_exactly, variants)):
                return sorted(variants)
        return []

    def codes(self, values: pd.Series) -> np.ndarray:
        """`find` for a whole column."""
        codes, uniques = pd.factorize(values)
        return np.array([self.find(value) for value in uniques], dtype=np.int32)[codes]

    def explain(self, strangers: Iterable[str]) -> str:
        """Names that are not classes, each with the class it may have meant."""
        names = list(strangers)
        shown = [quoted(name) + (f" ({hint})" if (hint := self.hint(name)) else "") for name in names[:10]]
        return ", ".join(shown) + (f" and {len(names) - 10:,} more" if len(names) > 10 else "")

    def hint(self, stranger: str) -> str:
        """What a label that is no class may have meant, if anything. A code is placed by its first characters."""
        if (last := self.last_name(stranger)) in self.retitled:
            return f"if it was renamed, {mapping_advice(last, self.retitled[last])}"
        if last != stranger:
            return f"`mapping` leads it to {quoted(last)}, which is no class"
        if names := self.repeated_codes.get(stranger):
            return "the codebook has it for " + " and for ".join(map(quoted, names))
        if readings := self._without_mapping.readings(stranger):
            entries = [*(item for item in self.above if item.code == stranger), *(self.classes[k] for k in readings)]
            return "it could be " + " or ".join(quoted(item.coded_name) for item in entries)
        if not self._by_code or not re.search(r"\d", stranger):
            return f"nearest class: {quoted(name)}" if (name := nearest(stranger, self.names)) else ""
        if not (near := self.near_code(stranger)):
            return "no code starts like it"
        shared = [heading for heading in self.ancestors[near[0]] if heading.code and stranger.startswith(heading.code)]
        if shared:
            return f"it would be under {quoted(shared[-1].coded_name)}"
        item = self.classes[near[0]]
        is_near = fold(item.code)[:-1] == fold(stranger)[:-1] or nearest(stranger, [item.code])
        return f"nearest code: {quoted(item.coded_name)}" if is_near else ""

    def near_code(self, stranger: str) -> list[int]:
        """The classes whose codes have the longest start in common with this one."""
        stranger = fold(stranger)[:_LONGEST_CODE]
        for length in range(len(stranger), 0, -1):
            first, end = (bisect_left(self._by_code, (stranger[:length] + last,)) for last in ("", "\U0010ffff"))
            if first < end:
                return [k for _, k in self._by_code[first:end]]
        return []

    @cached_property
    def _by_code(self) -> list[tuple[str, int]]:
        return sorted((fold(item.code), k) for k, item in enumerate(self.classes) if item.code)
