"""A cell's value as text and back; and a cell that holds a list, as JSON, Python, numpy or Label Studio writes it."""

import ast
import json
import re
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_CHOICES = re.compile(r"""\[?\{["'](?:choices|taxonomy)["']""")


class PaddedNumber(str):
    """A workbook's number as its format shows it: `0110` for 110 under `0000`. To casekit, it is that text."""

    number_format: str

    @classmethod
    def of(cls, number: float, number_format: str) -> "PaddedNumber":
        decimals = len(number_format.partition(".")[2])
        shown = cls(f"{number:0{len(number_format)}.{decimals}f}")
        shown.number_format = number_format
        return shown


def cell_text(value: Any) -> str:
    """A typed cell as the text that a person would see in it. A nested one is JSON."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()  # JSON can hold half a pair
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple | dict | np.ndarray):
        return json.dumps(value, default=lambda item: item.tolist() if hasattr(item, "tolist") else str(item))
    return value.isoformat() if isinstance(value, date) else str(value)


def typed_like(text: str, old: Any) -> Any:
    """The inverse of `cell_text`: a value of the `old` one's type, if there is one that reads as this text."""
    if not text and isinstance(old, int | float | np.number | list):
        return None
    if isinstance(old, dict | list | tuple | np.ndarray) and isinstance(nested := parsed(text), dict | list):
        return nested
    if isinstance(old, PaddedNumber) and re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        shown = PaddedNumber.of(float(text), old.number_format)
        return shown if shown == text else text
    if isinstance(old, bool | np.bool_):
        return {"True": True, "False": False}.get(text, text)
    if isinstance(old, int | float | np.number):
        for kind in (float,) if isinstance(old, float | np.floating) else (int, float):
            with suppress(ValueError):
                if text in (cell_text(kind(text)), str(kind(text))):  # so 007 stays text
                    return kind(text)
    return text


def parsed(value: Any) -> Any:
    """A nested value, which a flat file holds as JSON or as Python writes it. Any other is returned as it is."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(value)
    return value


def written_like(value: Any, old: str) -> str:
    """The inverse of `parsed`, in the notation of the `old` cell."""
    if re.match(r"""[\[{\s]*(np\.str_\()?'""", old):
        return repr(value)
    separators = (",", ":") if re.search(r'["\d],[^ ]|":[^ ]', old) else None
    return json.dumps(value, ensure_ascii=False, separators=separators)


def list_items(cell: str) -> list[str] | None:
    """The items, if the cell is a list of quoted names or of numbers. numpy puts no commas between them."""
    if _CHOICES.match(cell):
        return list(choice_paths(cell)) or None
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    with suppress(ValueError, RecursionError):
        return [str(name) for name in json.loads(cell, parse_float=str)]  # 250.10 is not 250.1
    inner = cell[1:-1].strip()
    if re.fullmatch(rf"(?:(?:np\.str_\()?(?:{_QUOTED})\)?[\s,]*)*", inner):
        with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
            return [ast.literal_eval(item) for item in re.findall(_QUOTED, inner)]
    return inner.split() if re.fullmatch(r"[\d.\s]+", inner) else None


def choice_paths(cell: str) -> dict[str, list[str]]:
    """The choices in a cell of Label Studio's, each with its path. In a taxonomy, the path's end is the choice."""
    values = parsed(cell) if _CHOICES.match(cell) else []
    with suppress(AttributeError, TypeError, IndexError):
        return {
            str(path[-1]): path
            for value in (values if isinstance(values, list) else [values])
            for path in value.get("taxonomy") or [[choice] for choice in value["choices"]]
        }
    return {}


def list_cell(items: Sequence[str], old: str, paths: Mapping[str, list[str]]) -> str:
    """The inverse of `list_items`, in the form of the `old` cell. `paths` are the known ones of a taxonomy."""
    if marker := _CHOICES.match(old):
        if "taxonomy" in marker[0]:
            value: Any = {"taxonomy": [paths.get(item, [item]) for item in items]}
        else:
            value = {"choices": list(items)}
        return written_like([value] if old.startswith("[") else value, old)
    holds_numbers = re.fullmatch(r"\[[-\d.,\s]+\]", old)
    return written_like([typed_like(item, 0.0 if "." in item else 0) if holds_numbers else item for item in items], old)
