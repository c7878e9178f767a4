"""The class list, and matching a spelt name to one of its classes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field, field_validator

from casekit.corpus.names import NameIndex, fold, means_no_class, whole_number
from casekit.corpus.yamlfile import Settings
from casekit.errors import InputError, listed, nearest, quoted

MAX_CLASSES = 1000


class Inference(Settings):
    """What the NLI judge tests for one class. `{text}` is the text, `{name}` one of its parts."""

    premise: str = "{text}"
    hypothesis: str
    outcome: Literal["entailment", "neutral", "contradiction"] = "entailment"


class Class(Settings):
    name: str = Field(max_length=200)
    description: str = ""
    examples: list[str] = []
    nli: Inference | None = None

    @field_validator("name")
    @classmethod
    def _trimmed(cls, name: str) -> str:
        if not fold(name):
            raise ValueError("a class needs a name")
        return name.strip()

    @property
    def words(self) -> str:
        """The name as it would be spoken."""
        return " ".join(self.name.replace("_", " ").split())

    @property
    def bare(self) -> bool:
        """Whether a judge would have only a code, such as 17 or SR-4, to go by."""
        code = not re.search(r"[^\W\d_]{3}|[^\x00-\x7f]", self.name) and bool(re.search(r"\d|^.$", self.name))
        return code and not (self.description or self.examples or self.nli)

    @property
    def gloss(self) -> str:
        return f"{self.words}: {self.description}" if self.description else self.words


class Rubric(Settings):
    domain: str = ""
    classes: list[Class]
    local: Literal["local", "nli"] = "local"
    mapping: dict[str, str] = {}

    @field_validator("classes", mode="before")
    @classmethod
    def _spelt_out(cls, given: Any) -> Any:
        if not isinstance(given, Mapping | list | tuple):
            raise ValueError("give a list of names, or `name: description` pairs")
        if len(given) > MAX_CLASSES:
            raise ValueError(f"{len(given):,} classes is over the limit of {MAX_CLASSES:,}")
        items = [{name: about} for name, about in given.items()] if isinstance(given, Mapping) else given
        return [_class(item, keyed=isinstance(given, Mapping)) for item in items]

    @field_validator("classes")
    @classmethod
    def _distinct(cls, classes: list[Class]) -> list[Class]:
        if len(classes) < 2:
            raise ValueError("a rubric needs at least two classes")
        seen: dict[str, Class] = {}
        for item in classes:
            if (first := seen.setdefault(fold(item.name), item)) is not item:
                raise ValueError(f"{listed([first.name, item.name])} are the same class; keep one")
        return classes

    @cached_property
    def names(self) -> list[str]:
        return [item.name for item in self.classes]

    @cached_property
    def _index(self) -> NameIndex:
        own = [(name, i) for i, name in enumerate(self.names)]
        classes = NameIndex(own)
        for new in self.mapping.values():
            if classes.find(new) < 0:
                raise InputError(f"mapping: {self.explain([new])} is not a class in the rubric.")
        return NameIndex(own + [(old, classes.find(new)) for old, new in self.mapping.items()])

    def find(self, name: str) -> int:
        """The position of the class with this whole name, or -1."""
        return self._index.find(name)

    def find_set(self, names: Sequence[str]) -> list[int] | None:
        """The classes of an answer; None if one is off the list. "None" or "N/A" alone is the empty set."""
        found = [self.find(name) for name in names]
        if -1 not in found:
            return list(dict.fromkeys(found))
        return [] if set(found) == {-1} and all(map(means_no_class, names)) else None

    def look_alikes(self, labels: Iterable[str]) -> list[str]:
        """Labels such as 250, 250.0 and 250.00 that fall on one class only once their decimals are dropped.

        Among whole-number classes, 7 beside 7.0 is just what joining two exports gives.
        """
        spellings: dict[str, set[str]] = {}
        for label in labels:
            spellings.setdefault(whole_number(fold(label)), set()).add(fold(label))
        most = 1 if any(re.fullmatch(r"\d+\.\d+", name) for name in self.names) else 2
        for own in spellings.values():
            if len(own) > most and not all(map(self._index.has_exactly, own)):
                return sorted(own)
        return []

    def codes(self, values: pd.Series) -> np.ndarray:
        """`find` for a whole column."""
        codes, uniques = pd.factorize(values)
        return np.array([self.find(value) for value in uniques], dtype=np.int32)[codes]

    def merged(self, new_names: Sequence[str]) -> dict[str, Any]:
        """The settings of a coarser rubric, in which each class goes by its entry in `new_names`."""
        parts: dict[str, list[Class]] = {}
        for name, item in zip(new_names, self.classes, strict=True):
            parts.setdefault(name, []).append(item)
        classes: dict[str, Any] = {}
        for name, own in parts.items():
            description = "; ".join(item.description or item.words for item in own)
            whole = Class(name=name, description=description, examples=[e for item in own for e in item.examples])
            about = (own[0] if len(own) == 1 else whole).model_dump(exclude={"name"}, exclude_defaults=True)
            classes[name] = about.get("description", "") if set(about) <= {"description"} else about
        return self.model_dump(include={"domain", "local"}, exclude_defaults=True) | {"classes": classes}

    def explain(self, strangers: Iterable[str]) -> str:
        """Names that are not classes, each with the class it may have meant."""
        names = list(strangers)
        padded = {name.lstrip("0"): name for name in self.names if name.isdigit()}
        shown = [
            f"{quoted(name)} (class {padded[number]!r} without its leading zeros?)"
            if (number := whole_number(fold(name))) in padded
            else f"{quoted(name)} (nearest class: {quoted(nearest(name, self.names))})"
            for name in names[:10]
        ]
        return ", ".join(shown) + (f" and {len(names) - 10:,} more" if len(names) > 10 else "")


def _class(item: Any, keyed: bool) -> Any:
    """One class as a name, as `name: description`, as `name: {...}` or as `{name: ..., ...}`."""
    if not isinstance(item, Mapping):
        return item if isinstance(item, Class) else {"name": item}
    if len(item) != 1 or ("name" in item and not keyed):
        return item
    [(name, about)] = item.items()
    if isinstance(about, Mapping):
        return {**about, "name": name}
    if isinstance(about, float) and np.isnan(about):  # an empty cell of a DataFrame
        return {"name": name}
    return {"name": name, "description": ", ".join(map(str, about)) if isinstance(about, list) else about}
