"""YAML files, read with every scalar as text and checked against a pydantic model."""

import os
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from casekit.errors import InputError, did_you_mean, listed, quoted
from casekit.tables.decoding import open_text

# Far more than a real file needs. They stop a hostile one from using up the memory or the stack.
MAX_BYTES = 5_000_000
MAX_DEPTH = 20
# This reads 10,000 classes in 0.1 s. ruamel.yaml takes 1.8 s, so it is only for edits, where comments must stay.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
# After a colon and without quotes, these are no value. As a key or in a list they are names.
_NULLS = ("null", "Null", "NULL", "~")

Model = TypeVar("Model", bound=BaseModel)


class PlainScalar(str):
    """Text that stood without quotes in a YAML file, and so may have been meant as a number."""


yaml.SafeDumper.add_representer(
    PlainScalar,
    lambda dumper, text: dumper.represent_scalar(dumper.resolve(yaml.ScalarNode, text, (True, False)), str(text)),
)


class Settings(BaseModel):
    """A pydantic model in which an unknown key is an error and an empty value means the default.

    Example:
        class Options(casekit.Settings):
            path: str = "data"
    """

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, settings: Any) -> Any:
        if not isinstance(settings, Mapping):
            return settings
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        for key in settings:
            if key not in keys:
                raise ValueError(
                    f"unknown key {quoted(key)}" + (did_you_mean(str(key), keys) or f"; use {listed(keys, 50)}")
                )
        return {key: value for key, value in settings.items() if value is not None and not _is_blank(value)}


def _is_blank(value: Any) -> bool:
    return isinstance(value, str) and not value


def validate(model: type[Model], given: Any, where: str) -> Model:
    """An instance of `model`, or an InputError that names the first bad key.

    Args:
        model: A pydantic model, usually a subclass of `Settings`.
        given: The settings to check.
        where: What the message calls their source.

    Example:
        options = casekit.validate(Options, {"path": "tickets.csv"}, "helpdesk options")
    """
    try:
        return model.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
        message = first["msg"].removeprefix("Value error, ")
        if first["type"] in ("model_type", "dict_type"):
            message = "expected `key: value` pairs"
        elif first["type"] == "missing":
            message = "this key is required"
        raise InputError(": ".join(filter(None, [where, key, message]))) from None


def read_yaml(path: Path) -> Any:
    """The YAML file at `path`, as dicts, lists and text.

    `No`, `On` and `010` stay text; `validate` converts what should be a number.

    Example:
        settings = casekit.read_yaml(Path("corpus.yaml"))
    """
    with open_text(path, max_bytes=MAX_BYTES) as stream:
        text = stream.read()
    try:
        depth = 0
        for event in yaml.parse(text, Loader=_LOADER):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise InputError(f"{path} is nested more than {MAX_DEPTH} levels deep.")
        root = yaml.compose(text, Loader=_LOADER)
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}, line {mark.line + 1}" if mark else str(path)
        raise InputError(
            f"{where}: not valid YAML ({getattr(error, 'problem', None) or error}). "
            "Indent with spaces, and put quotes around a value that holds a colon or a bracket."
        ) from None
    return {} if root is None else _expand(root, path)


def _expand(root: yaml.Node, path: Path) -> Any:
    """Nodes as plain values. The size is counted on the way, since aliases can make a small file huge."""
    size = 0

    @cache  # every alias of a value shares one copy
    def scalar(node: yaml.ScalarNode) -> str:
        if "\0" in node.value:
            raise InputError(f"{path}, line {node.start_mark.line + 1}: a value holds a null character.")
        text = node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return text if node.style else PlainScalar(text)

    def value(node: yaml.Node, depth: int) -> Any:
        nonlocal size
        size += 1 + (len(node.value) if isinstance(node, yaml.ScalarNode) else 1)
        if size > MAX_BYTES or depth > MAX_DEPTH + 1:
            raise InputError(f"{path} is over the limit of 5 MB once its aliases are expanded.")
        if isinstance(node, yaml.ScalarNode):
            return scalar(node)
        if isinstance(node, yaml.SequenceNode):
            return [value(item, depth + 1) for item in node.value]
        pairs: dict[str, Any] = {}
        for key_node, item in node.value:
            key = value(key_node, depth + 1)
            if not isinstance(key, str) or key in pairs:
                problem = "appears twice" if isinstance(key, str) else "must be plain text"
                raise InputError(f"{path}, line {key_node.start_mark.line + 1}: key {quoted(key)} {problem}.")
            empty = isinstance(item, yaml.ScalarNode) and not item.style and item.value in _NULLS
            pairs[key] = "" if empty else value(item, depth + 1)
        if isinstance(pairs.get("<<"), dict):
            return pairs.pop("<<") | pairs
        return pairs

    return value(root, 0)


def built_ins(package: str) -> dict[str, Path]:
    """The YAML files that ship in a package, by name."""
    return {path.stem: path for path in sorted(Path(str(files(package))).glob("*.yaml"))}


def locate(name: str, folder: Path, package: str, what: str) -> Path:
    """The file meant by a built-in name or a path."""
    built_in = built_ins(package)
    path = built_in.get(name.lower(), folder / name)
    if not os.path.isfile(path):
        raise InputError(f"{what}: {quoted(name)} is neither a file in {folder} nor one of {listed(built_in)}.")
    return path
