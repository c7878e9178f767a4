"""One class, and the forms in which a user may write it."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np
from pydantic import Field, field_validator

from casekit.corpus.yamlfile import Settings
from casekit.tables.names import fold


def qualified(parent: str, name: str) -> str:
    return f"{parent} > {name}"


class NliTest(Settings):
    """What the NLI judge tests for one class. `{text}` is the text, `{name}` one of its parts."""

    premise: str = "{text}"
    hypothesis: str
    outcome: Literal["entailment", "neutral", "contradiction"] = "entailment"


class Class(Settings):
    name: str = Field(max_length=500)
    code: str = ""
    parent: str = ""
    description: str = ""
    examples: list[str] = []
    nli: NliTest | None = None
    parent_code: str = Field(default="", exclude=True)  # a heading often has its child's name, but never its code

    @field_validator("name")
    @classmethod
    def _trimmed(cls, name: str) -> str:
        if not fold(name):
            raise ValueError("a class needs a name")
        return name.strip()

    @property
    def words(self) -> str:
        """The name as it would be spoken."""
        return " ".join(self.short_name.replace("_", " ").split())

    @property
    def short_name(self) -> str:
        """Without the parent or code that tells it from another class of the same name."""
        return self.name.removeprefix(qualified(self.parent, "")).removesuffix(f" ({self.code})")

    @property
    def coded_name(self) -> str:
        """Its code, if it has one, and then its name."""
        if not self.code or self.code == self.name:
            return self.name
        return f"{self.code} {self.short_name}"

    @property
    def bare(self) -> bool:
        """Whether a judge would have only a code, such as 17 or SR-4, to go by."""
        code = not re.search(r"[^\W\d_]{3}|[^\x00-\x7f]", self.name) and bool(re.search(r"\d|^.$", self.name))
        return code and not (self.description or self.examples or self.nli)

    @property
    def gloss(self) -> str:
        """The name, parent and description in one phrase, for a model to read."""
        words = f"{self.words} ({self.parent})" if self.parent and fold(self.parent) != fold(self.words) else self.words
        return f"{words}: {self.description}" if self.description else words


def told_apart(classes: list[Class], longer: Callable[[Class], str]) -> list[Class]:
    """Give the `longer` name to classes that share a name, where that tells some of them apart."""
    names = Counter(fold(item.name) for item in classes)
    renamed = Counter(fold(longer(item)) for item in classes)
    return [
        item.model_copy(update={"name": longer(item)})
        if names[fold(item.name)] > 1 and longer(item) and renamed[fold(longer(item))] < names[fold(item.name)]
        else item
        for item in classes
    ]


def class_settings(item: Any, keyed: bool) -> Any:
    """One class as a name, as `name: description`, as `name: {...}` or as `{name: ..., ...}`."""
    if not isinstance(item, Mapping):
        return item if isinstance(item, Class) else {"name": item}
    if len(item) != 1 or ("name" in item and not keyed):
        return item
    [(name, details)] = item.items()
    if isinstance(details, Mapping):
        return {**details, "name": name}
    if isinstance(details, float) and np.isnan(details):  # an empty cell of a DataFrame
        return {"name": name}
    return {"name": name, "description": ", ".join(map(str, details)) if isinstance(details, list) else details}
