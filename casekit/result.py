"""What every command gives back, and its forms: a summary for people, and JSON."""

import json
from abc import ABC, abstractmethod
from dataclasses import is_dataclass
from html import escape
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from casekit.display import Table, plain
from casekit.errors import InputError
from casekit.shell import hint

# A notebook shows the start of a summary, and the terminal what fits its screen.
_MOST_TABLES = 2
_MOST_ROWS = 6
_MOST_NOTES = 3
_CELL_CHARS = 50


class Summary(NamedTuple):
    lines: list[str]
    tables: list[Table]


def more_in_report(what: str) -> str:
    """The last line of a summary that leaves out tables."""
    return f"Next: {hint('report')} also shows {what}, as does --json."


class Result(ABC):
    """A subclass is a dataclass with `repr=False`. Its fields are the JSON keys."""

    notes: list[str]
    """Warnings and advice, as sentences."""

    @abstractmethod
    def summary(self) -> Summary: ...

    def __repr__(self) -> str:
        lines, frames = self._shortened()
        return "\n".join([*lines, *(f"\n{title}\n{frame.to_string(index=False)}" for title, frame in frames.items())])

    def _repr_html_(self) -> str:
        lines, frames = self._shortened()
        tables = [f"<p><b>{escape(title)}</b></p>{frame.to_html(index=False)}" for title, frame in frames.items()]
        return "".join([*(f"<p>{escape(line)}</p>" for line in lines), *tables])

    def _shortened(self) -> tuple[list[str], dict[str, pd.DataFrame]]:
        lines, tables = self.summary()
        frames = {}
        for table in [table for table in tables if table.rows][:_MOST_TABLES]:
            more = f" ({_MOST_ROWS} of {len(table.rows):,})" if len(table.rows) > _MOST_ROWS else ""
            rows = [[plain(cell)[:_CELL_CHARS] for cell in row] for row in table.rows[:_MOST_ROWS]]
            frames[plain(table.title + more)] = pd.DataFrame(rows, columns=table.headers)
        return [*map(plain, lines + self.notes[:_MOST_NOTES])], frames


def to_dict(result: Any) -> dict[str, Any]:
    """The `result` of a Study's method as plain dicts and lists, just as --json prints it. A `frame` is None.

    Example:
        casekit.to_dict(study.audit())["unsupported"]["rate"]
    """
    if not is_dataclass(result):
        raise InputError(f"to_dict takes a result, such as that of study.audit(), and no {type(result).__name__}.")
    return json.loads(to_json(result))


def to_json(result: Any) -> str:
    return json.dumps(result, default=_public, allow_nan=False, indent=1)


def _public(part: Any) -> dict[str, Any]:
    """An array holds casekit's own row numbers, which mean nothing outside it. A table is data, and no finding.

    The field `class_` is the key `class`, which Python does not allow as a name.
    """
    fields = {name.removesuffix("_"): value for name, value in vars(part).items() if not isinstance(value, np.ndarray)}
    return {name: None if isinstance(value, pd.DataFrame) else value for name, value in fields.items()}
