"""Audit administrative labels with blind, certified judges. Start with `load` or `from_frame`."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from casekit.errors import CasekitError, IncompleteError, InputError

if TYPE_CHECKING:
    from casekit.corpus.adapter import Source
    from casekit.corpus.config import Names
    from casekit.corpus.yamlfile import Settings, read_yaml, validate
    from casekit.files import whole_file
    from casekit.init.commands import fetch, init, update
    from casekit.judges.protocol import Judge, Spending, Work
    from casekit.progress import bars
    from casekit.result import to_dict
    from casekit.stats.answers import Answers, State, set_matrix
    from casekit.study import Study, from_frame, load
    from casekit.tables.table import collect, read_chunks, read_table
    from casekit.training.transfer.experiment import Experiment
    from casekit.web import download, get, get_json

# Both libraries read these when they are imported, and onnxruntime has made a device id by the time that returns.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

__all__ = [
    "Answers",
    "CasekitError",
    "Experiment",
    "IncompleteError",
    "InputError",
    "Judge",
    "Names",
    "Settings",
    "Source",
    "Spending",
    "State",
    "Study",
    "Work",
    "bars",
    "collect",
    "download",
    "fetch",
    "from_frame",
    "get",
    "get_json",
    "init",
    "load",
    "read_chunks",
    "read_table",
    "read_yaml",
    "set_matrix",
    "to_dict",
    "update",
    "validate",
    "whole_file",
]

# Imported on first use, so that `casekit --help` loads nothing heavy.
_HOMES = {
    "stats.answers": ("Answers", "State", "set_matrix"),
    "corpus.adapter": ("Source",),
    "corpus.config": ("Names",),
    "tables.table": ("collect", "read_chunks", "read_table"),
    "corpus.yamlfile": ("Settings", "read_yaml", "validate"),
    "files": ("whole_file",),
    "judges.protocol": ("Judge", "Spending", "Work"),
    "result": ("to_dict",),
    "progress": ("bars",),
    "init.commands": ("fetch", "init", "update"),
    "study": ("Study", "from_frame", "load"),
    "training.transfer.experiment": ("Experiment",),
    "web": ("download", "get", "get_json"),
}

# `casekit.init` is a function, and also a package. Python binds a package to its parent's attribute when it is first
# imported, so that is done and undone here.
import_module("casekit.init")
globals().pop("init")


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"casekit.{module}"), name)
    raise AttributeError(f"module 'casekit' has no attribute {name!r}")
