"""Results as JSON."""

import json
from dataclasses import asdict
from typing import Any


def to_dict(result: Any) -> dict[str, Any]:
    """The `result` of a Study's method as plain dicts and lists, with the keys that --json prints.

    Example:
        casekit.to_dict(study.audit())["unsupported"]["rate"]
    """
    return asdict(result)


def to_json(result: Any) -> str:
    # vars() reaches nested results without asdict's copies, which a graph of 1,000 classes would feel.
    return json.dumps(result, default=vars, allow_nan=False, indent=1)
