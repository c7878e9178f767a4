"""A cell that holds a list, as JSON, Python or numpy writes it."""

import ast
import json
import re
import warnings
from contextlib import suppress

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""


def list_items(cell: str) -> list[str] | None:
    """The items, if the cell is a list of quoted names or of numbers. numpy puts no commas between them."""
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    with suppress(ValueError, RecursionError):
        return [str(name) for name in json.loads(cell, parse_float=str)]  # 250.10 is not 250.1
    inner = cell[1:-1].strip()
    if re.fullmatch(rf"(?:(?:np\.str_\()?(?:{_QUOTED})\)?[\s,]*)*", inner):
        with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
            return [ast.literal_eval(item) for item in re.findall(_QUOTED, inner)]
    return inner.split() if re.fullmatch(r"[\d.\s]+", inner) else None
