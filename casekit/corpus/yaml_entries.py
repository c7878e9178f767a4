"""Changing and removing what a YAML file has, at the very characters, so that its comments and layout stay."""

import json
import re
from collections.abc import Callable, Iterable

from ruamel.yaml import YAML
from ruamel.yaml.nodes import CollectionNode, MappingNode, Node, ScalarNode, SequenceNode

from casekit.errors import InputError


def with_class_renamed(text: str, place: int, name: str) -> str:
    """`place` is its position under `classes`. The classes that it is the parent of follow it."""
    entries = _classes(_section(text, "classes"))
    renamed, own_details = entries[place]
    parents = [parent for _, details in entries if (parent := _value(details, "parent"))]
    children = [parent for parent in parents if parent.value == renamed.value]
    if _value(own_details, "parent") in children:  # it is only named after its parent
        children = []
    return _replaced(text, [(node, name) for node in [renamed, *children]])


def without_class(text: str, place: int) -> str:
    """Comments on its lines stay, each on a line to itself."""
    classes = _section(text, "classes")
    spans = [_span(item) for item in classes.value]
    start, end = spans[place]
    if isinstance(classes, CollectionNode) and classes.flow_style:
        if comma := re.match(r"\s*,[ \t]*", text[end:]):
            return text[:start] + text[end + comma.end() :]
        return re.sub(r",[ \t]*\Z", "", text[:start]) + text[end:]
    first = text.rfind("\n", 0, start) + 1
    last = text.find("\n", end - 1) + 1 or len(text)
    lines = text[first:last]
    between = [text[first:start], *_gaps(text, classes.value[place], last)]
    indent = lines[: len(lines) - len(lines.lstrip(" "))]
    comments = [comment for gap in between for comment in re.findall(r"#.*\n?", gap)]
    return text[:first] + "".join(indent + comment for comment in comments) + text[last:]


def with_data_moved(text: str, moved: Callable[[str], str]) -> str:
    """Each path or pattern under `data` is replaced by what `moved` makes of it."""
    data = _section(text, "data")
    entries = data.value if isinstance(data, SequenceNode) else [data]
    paths = [_value(entry, "file") or entry for entry in entries]
    return _replaced(text, [(path, moved(path.value)) for path in paths])


def _section(text: str, key: str) -> Node:
    if not (section := _value(YAML(typ="base", pure=True).compose(text), key)):
        raise InputError(f"Nothing was changed: casekit cannot find `{key}` as this file writes it.")
    return section


def _value(node: Node | None, key: str) -> Node | None:
    pairs = node.value if isinstance(node, MappingNode) else []
    return next((value for name, value in pairs if name.value == key), None)


def _classes(section: Node) -> list[tuple[Node, Node | None]]:
    """Each one's name and details, in the forms of `class_settings`."""
    if isinstance(section, MappingNode):
        return list(section.value)
    return [
        (item, None)
        if isinstance(item, ScalarNode)
        else (name, item)
        if (name := _value(item, "name"))
        else item.value[0]
        for item in section.value
    ]


def _scalars(item: Node | tuple[Node, Node]) -> list[Node]:
    """Those that are written out, in order."""
    if isinstance(item, ScalarNode):
        return [item] if item.end_mark.index > item.start_mark.index else []
    return [scalar for part in (item if isinstance(item, tuple) else item.value) for scalar in _scalars(part)]


def _span(item: Node | tuple[Node, Node]) -> tuple[int, int]:
    """A block's own end lies after the comments that follow it, so its last value's is taken."""
    if isinstance(item, tuple):
        key, value = item
        is_empty = isinstance(value, ScalarNode) and not _scalars(value)
        return key.start_mark.index, key.end_mark.index + 1 if is_empty else _span(value)[1]
    if not isinstance(item, CollectionNode) or item.flow_style:
        return item.start_mark.index, item.end_mark.index
    return item.start_mark.index, _span(item.value[-1])[1]


def _gaps(text: str, item: Node | tuple[Node, Node], end: int) -> list[str]:
    """What follows each of its scalars, up to the next or to the `end`."""
    scalars = _scalars(item)
    ends = [*(scalar.start_mark.index for scalar in scalars[1:]), end]
    return [text[scalar.end_mark.index : until] for scalar, until in zip(scalars, ends, strict=True)]


def _replaced(text: str, changes: Iterable[tuple[Node, str]]) -> str:
    by_start = {node.start_mark.index: (node.end_mark.index, value) for node, value in changes}
    for start, (end, value) in sorted(by_start.items(), reverse=True):
        text = text[:start] + json.dumps(value, ensure_ascii=False) + text[end:]
    return text
