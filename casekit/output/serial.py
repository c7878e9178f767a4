"""Results as JSON."""

import json
from dataclasses import is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from casekit.errors import InputError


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
    """An array holds casekit's own row numbers, which mean nothing outside it. A table is data, and no finding."""
    fields = {name: value for name, value in vars(part).items() if not isinstance(value, np.ndarray)}
    return {name: None if isinstance(value, pd.DataFrame) else value for name, value in fields.items()}
