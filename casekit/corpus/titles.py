"""Results as people are shown them: with a codebook, each class has its code before its title.

The results themselves, and so the JSON, have plain names.
"""

from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

import pandas as pd

from casekit.corpus.rubric import Rubric

Result = TypeVar("Result")

# Fields and columns that may happen to read like a class, but hold something else.
_NOT_CLASSES = {
    *("text", "id", "phrases", "notes", "code", "judge", "voters", "verdict", "cause", "source", "frame"),
    *("group", "groups", "by_group", "native", "by_native", "split", "by_split"),
    *("by_period", "by_top_level", "coders", "by_column", "latest", "category", "rule"),
}
_PARENTS = {"parent", "by_parent"}


def with_codes(result: Result, rubric: Rubric) -> Result:
    """A copy of a result, or of a table of rows, for display."""
    if not (rubric.codebook and rubric.class_codes):
        return result
    return renamed(result, rubric.title_of, lambda name: rubric.parent_titles.get(name, name))


def renamed(result: Result, label_title: Callable[[str], str], parent_title: Callable[[str], str] = str) -> Result:
    """A copy in which the labels and their parents have other names."""

    def in_field(name: str, value: Any, title: Callable[[str], str]) -> Any:
        return value if name in _NOT_CLASSES else titled(value, parent_title if name in _PARENTS else title)

    def titled(value: Any, title: Callable[[str], str]) -> Any:
        if isinstance(value, str):
            return title(value)
        if isinstance(value, list | tuple):
            return type(value)(titled(part, title) for part in value)
        if isinstance(value, dict):
            return {titled(key, title): titled(part, title) for key, part in value.items()}
        if isinstance(value, pd.DataFrame):
            return value.assign(**{name: in_field(name, column, title) for name, column in value.items()})
        if isinstance(value, pd.Series) and isinstance(value.dtype, pd.StringDtype):
            return value.map({name: title(name) for name in value.unique()})
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{f.name: in_field(f.name, getattr(value, f.name), title) for f in fields(value)})
        return value

    return titled(result, label_title)
