"""The adapter interface and its registry.

An adapter is a module with `load(options, folder) -> Source`. It may also have `fetch(options, folder)`,
which downloads its data and returns the options under which `load` finds it, and `recognises(columns)`, by
which `casekit init` picks it for a file.
"""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd

from casekit.errors import CasekitError, InputError, listed, quoted

GROUP = "casekit.adapters"


@dataclass(frozen=True)
class Source:
    """What an adapter read.

    Args:
        rows: The columns text and label, and any of id, group, native, split and time. None if `settings`
            has `data`, for casekit to read.
        settings: Keys of corpus.yaml, which the user's own file overrides.
        dropped: How many rows were left out, by reason.
        inputs: The files read, which casekit then never writes over.

    Example:
        def load(options, folder):
            path = folder / options["path"]
            return casekit.Source(casekit.read_table(path, ["text", "label"]), {"rubric": "mc311"}, inputs=[path])
    """

    rows: pd.DataFrame | None
    settings: Mapping[str, Any] = field(default_factory=dict)
    dropped: Mapping[str, int] = field(default_factory=dict)
    inputs: list[Path] = field(default_factory=list)


@dataclass(frozen=True)
class Installed:
    """One adapter."""

    name: str
    """Its name, for `adapter` in corpus.yaml."""
    summary: str
    """What it reads."""
    fetches: bool
    """Whether `fetch` can download its data."""
    problem: str | None
    """Why it cannot be loaded, if so."""


@dataclass(frozen=True)
class AdapterList:
    """The installed adapters."""

    adapters: list[Installed]
    """In order of name."""
    notes: list[str]
    """The `problem` of each broken one."""


@contextmanager
def guarded(name: str, what: str = "Adapter") -> Iterator[None]:
    """Report a fault in a plug-in's code as that plug-in's."""
    try:
        yield
    except CasekitError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{what} {quoted(name)} failed: {type(error).__name__}: {error}") from error


def import_file(path: Path) -> ModuleType:
    """Run a file as it is now. Python's cached bytecode can miss an edit made within the same second."""
    module = sys.modules[f"casekit_plugin_{path.stem}"] = ModuleType(f"casekit_plugin_{path.stem}")
    module.__file__ = str(path.resolve())
    exec(compile(path.read_bytes(), module.__file__, "exec"), vars(module))
    return module


def find_adapter(name: str, folder: Path) -> ModuleType:
    """An installed adapter by name, or a Python file by its path from `folder`."""
    points = entry_points(group=GROUP)
    with guarded(name):
        if name.lower() in points.names:
            module = points[name.lower()].load()
        elif name.endswith(".py"):
            module = import_file(folder / name)
        else:
            raise InputError(f"No adapter {quoted(name)}. Use a .py file or one of {listed(sorted(points.names))}.")
    if not callable(getattr(module, "load", None)):
        raise InputError(f"Adapter {quoted(name)} has no function load(options, folder).")
    return module


def installed_adapters() -> list[Installed]:
    adapters = []
    for name in sorted(entry_points(group=GROUP).names):
        try:
            module = find_adapter(name, Path())
            summary = (module.__doc__ or "").strip().partition("\n")[0]
            adapters.append(Installed(name, summary, hasattr(module, "fetch"), None))
        except InputError as error:
            adapters.append(Installed(name, "", False, str(error)))
    return adapters


def recognising(columns: list[str]) -> str | None:
    """The installed adapter that knows a file with these columns, if one does."""
    for name in sorted(entry_points(group=GROUP).names):
        with suppress(InputError), guarded(name):  # `casekit adapters` is where a broken one is reported
            adapter = find_adapter(name, Path())
            if hasattr(adapter, "recognises") and adapter.recognises(columns):
                return name
    return None
