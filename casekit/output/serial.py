"""Results as JSON."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np


def to_dict(result: Any) -> dict[str, Any]:
    """The `result` of a Study's method as plain dicts and lists, with the keys that --json prints.

    Example:
        casekit.to_dict(study.audit())["unsupported"]["rate"]
    """
    return asdict(result, dict_factory=_public)


def to_json(result: Any) -> str:
    # vars() reaches nested results without asdict's copies, which a graph of 1,000 classes would feel.
    return json.dumps(result, default=lambda part: _public(vars(part).items()), allow_nan=False, indent=1)


def _public(fields: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """An array holds casekit's own row numbers, which mean nothing outside it."""
    return {name: value for name, value in fields if not isinstance(value, np.ndarray)}
