"""Write docs/reference.md from the descriptions beside each result's and setting's fields."""

import ast
import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple, get_args, get_type_hints

import numpy as np

from casekit.asking.result import Plan, Run
from casekit.audit.result import Audit
from casekit.calibration.result import Calibration
from casekit.cli.receipts import Failure, SheetFile, TargetsFile, TeamLink
from casekit.corpus.adapter import AdapterList
from casekit.corpus.config import Config
from casekit.corpus.kinds import JudgeSettings
from casekit.corpus.yamlfile import Settings
from casekit.evidence.certification import Floors
from casekit.evidence.headline import Headline
from casekit.evidence.verdict_table import verdict_table
from casekit.fixing.edits import listing
from casekit.fixing.result import Fixed
from casekit.init.commands import Written
from casekit.judges.hosted.settings import HostedSettings
from casekit.mapping.check import MappingCheck
from casekit.mapping.lines import drafted_lines
from casekit.mapping.result import Drafted
from casekit.suggest.result import Suggested
from casekit.taxonomy.graph import Graph
from casekit.taxonomy.result import Taxonomy, catch_all_rows
from casekit.training.leaderboard import Leaderboard
from casekit.training.targets import Targets
from casekit.training.transfer.run import Transfer

SETTINGS = (Config, HostedSettings)
RESULTS: dict[type, list[str]] = {
    Written: ["init", "fetch"],
    AdapterList: ["adapters"],
    Plan: ["judge --dry-run"],
    Run: ["judge"],
    Floors: ["floors"],
    Headline: ["review", "review --in"],
    SheetFile: ["review --out"],
    TeamLink: ["review --new-link", "review --withdraw"],
    Audit: ["audit", "report"],
    Calibration: ["calibrate"],
    Fixed: ["fix"],
    Suggested: ["suggest"],
    Taxonomy: ["taxonomy"],
    Drafted: ["map --to"],
    MappingCheck: ["map"],
    Graph: ["graph"],
    Leaderboard: ["score"],
    Transfer: ["transfer"],
    TargetsFile: ["export-targets"],
    Targets: ["Study.export_targets"],
    Failure: [],
}
# Each source has a `Columns:` section in its docstring.
TABLES: dict[str, tuple[Callable[..., Any], str]] = {
    "audit --rows": (verdict_table, "A line for each label."),
    "fix --output": (Fixed, "Your own file, with these columns added."),
    "fix --changes": (listing, "A line for each changed cell."),
    "suggest --output": (Suggested, "A line for each text."),
    "export-targets": (Targets, "A line for each row."),
    "taxonomy --rows": (catch_all_rows, "A line for each catch-all row."),
    "mapping.csv": (drafted_lines, "From `map --to`. A line for each category."),
}

_OPENING = """\
# Reference

The keys of [corpus.yaml](#settings), the [columns](#output-columns) that commands write, and their
[JSON keys](#json-keys), which are also the fields of the results in [Python](python.md).

This page is generated: change the description beside the field in `casekit/`, and run `make docs`.
"""


class Key(NamedTuple):
    name: str
    description: str
    annotation: Any
    default: Any = None


def reference_page() -> str:
    nested = [kind for kind in with_nested(*RESULTS) if kind not in RESULTS]
    return "\n".join(
        [
            _OPENING,
            "## Settings\n\n[corpus.yaml](corpus.md) has examples, and [Judges](judges.md) the kinds of judge.\n",
            *map(_settings_section, with_nested(*SETTINGS)),
            "## Output columns\n",
            *(_columns_section(title, *table) for title, table in TABLES.items()),
            "## JSON keys\n\n`key[]` is a list, and `key{}` an object whose keys are names from your data or its "
            "results.\nA key that does not apply is null or empty, and `frame` is always null in JSON. "
            "Shares run from 0 to 1.\nRates of wrong labels go by `columns.weight`, and counts do not.\n",
            *(_result_section(kind, _printed_by(commands)) for kind, commands in RESULTS.items()),
            "## Nested JSON objects\n",
            *map(_result_section, sorted(nested, key=lambda kind: kind.__name__)),
        ]
    )


def with_nested(*roots: type) -> list[type]:
    """The `roots`, and every type that their keys lead to."""
    found = list(roots)
    for kind in found:
        inner = [part for key in keys(kind) for part in _types_in(key.annotation)]
        found += [part for part in dict.fromkeys(inner) if part not in found]
    return found


def keys(kind: type) -> list[Key]:
    """The public keys of a setting or a result, which are those that `to_json` writes."""
    described = {name: text for base in reversed(kind.__mro__) for name, text in _field_docstrings(base).items()}
    if issubclass(kind, Settings):
        settings = kind.model_fields.items()
        return [Key(name, described.get(name, ""), field.annotation, field.default) for name, field in settings]
    hints = get_type_hints(kind)
    names = [field.name for field in fields(kind) if hints[field.name] is not np.ndarray]
    return [Key(name.removesuffix("_"), described.get(name, ""), hints[name]) for name in names]


def columns(source: Callable[..., Any]) -> dict[str, str]:
    """By name. Columns that share a description have their names joined by commas."""
    section = (inspect.getdoc(source) or "").partition("Columns:\n")[2]
    entries = re.findall(r"^ {4}([\w, ]+): (.*(?:\n {8}.*)*)", section, re.M)
    return {names: _one_line(text) for names, text in entries}


@cache
def _field_docstrings(kind: type) -> dict[str, str]:
    """Python does not keep the string under a field, so it is read from the source."""
    if not kind.__module__.startswith("casekit."):
        return {}
    (definition,) = ast.parse(inspect.getsource(kind)).body
    assert isinstance(definition, ast.ClassDef)
    found = {}
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = _one_line(text)
    return found


def _types_in(annotation: Any) -> Iterator[type]:
    if annotation is JudgeSettings:  # its keys depend on the kind of judge
        return
    if isinstance(annotation, type) and (is_dataclass(annotation) or issubclass(annotation, Settings)):
        yield annotation
    for argument in get_args(annotation):
        yield from _types_in(argument)


def _settings_section(kind: type) -> str:
    rows = [[f"`{key.name}`", _default(key), key.description + _links(key)] for key in keys(kind)]
    if any(default for _, default, _ in rows):
        return _section(kind.__name__, _introduction(kind), ["Key", "Default", "Meaning"], rows)
    return _section(kind.__name__, _introduction(kind), ["Key", "Meaning"], [[name, text] for name, _, text in rows])


def _default(key: Key) -> str:
    """A number, or a switch that is on. A description gives any other."""
    if key.annotation is bool:
        return "`true`" if key.default else ""
    return f"{key.default:g}" if key.annotation in (int, float) and isinstance(key.default, int | float) else ""


def _columns_section(title: str, source: Callable[..., Any], introduction: str) -> str:
    rows = [[f"`{names.replace(', ', '`, `')}`", text] for names, text in columns(source).items()]
    return _section(title, introduction, ["Column", "Content"], rows)


def _printed_by(commands: list[str]) -> str:
    return f"From `{'` and `'.join(commands)}`. " if commands else "From any command. "


def _result_section(kind: type, opening: str = "") -> str:
    """Keys that come from a type with its own section are not repeated."""
    bases = [base for base in kind.__bases__ if base in with_nested(*RESULTS)]
    inherited = {key.name for base in bases for key in keys(base)}
    also = f" It has the keys of {' and '.join(map(_link, bases))}, and these." if bases else ""
    own = [key for key in keys(kind) if key.name not in inherited]
    rows = [[f"`{key.name}{_shape(key)}`", key.description + _links(key)] for key in own]
    return _section(kind.__name__, opening + _introduction(kind) + also, ["Key", "Content"], rows)


def _section(title: str, introduction: str, headers: list[str], rows: list[list[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in [headers, *rows]]
    return "\n".join([f"### {title}", "", introduction, "", lines[0], "|---" * len(headers) + "|", *lines[1:], ""])


def _introduction(kind: type) -> str:
    return _one_line((kind.__doc__ or "").partition("Columns:\n")[0])


def _shape(key: Key) -> str:
    return {"list": "[]", "dict": "{}"}.get(getattr(key.annotation, "__name__", ""), "")


def _links(key: Key) -> str:
    return "".join(f" ({_link(kind)})" for kind in _types_in(key.annotation))


def _link(kind: type) -> str:
    return f"[{kind.__name__}](#{kind.__name__.lower()})"


def _one_line(text: str) -> str:
    return " ".join(text.split())
