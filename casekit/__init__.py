"""Audit administrative labels with blind, certified judges. Start with `load` or `from_frame`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from casekit.errors import CasekitError, IncompleteError, InputError

if TYPE_CHECKING:
    from casekit.api.setup import fetch, init
    from casekit.api.study import Study, from_frame, load
    from casekit.corpus.adapter import Source
    from casekit.corpus.table import read_chunks, read_table
    from casekit.corpus.yamlfile import Settings, validate
    from casekit.output.serial import to_dict
    from casekit.runs.buying import Spending
    from casekit.training.experiment import Experiment

__all__ = [
    "CasekitError",
    "Experiment",
    "IncompleteError",
    "InputError",
    "Settings",
    "Source",
    "Spending",
    "Study",
    "fetch",
    "from_frame",
    "init",
    "load",
    "read_chunks",
    "read_table",
    "to_dict",
    "validate",
]

# Imported on first use, so that `casekit --help` loads nothing heavy.
_HOMES = {
    "api.setup": ("fetch", "init"),
    "api.study": ("Study", "from_frame", "load"),
    "corpus.adapter": ("Source",),
    "corpus.table": ("read_chunks", "read_table"),
    "corpus.yamlfile": ("Settings", "validate"),
    "output.serial": ("to_dict",),
    "runs.buying": ("Spending",),
    "training.experiment": ("Experiment",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"casekit.{module}"), name)
    raise AttributeError(f"module 'casekit' has no attribute {name!r}")
