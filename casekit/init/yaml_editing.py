"""Adding entries to a corpus.yaml as text, so that its comments and layout stay."""

import json
from collections.abc import Mapping

import yaml

from casekit.errors import InputError

Entries = Mapping[str, str | None]  # a value of None makes an item of a list


def with_entries(text: str, key: str, entries: Entries) -> str:
    """`text` with `entries` at the end of its top-level `key`, in the form that is there."""
    if not entries:
        return text
    text, newline = text if text.endswith("\n") else text + "\n", "\r\n" if "\r\n" in text else "\n"
    root = yaml.compose(text, Loader=yaml.BaseLoader)
    if not isinstance(root, yaml.MappingNode) or root.flow_style:
        raise InputError("--update needs a corpus.yaml with a line for each key.")
    name, node = next(((own, node) for own, node in root.value if own.value == key), (None, None))
    paired = isinstance(node, yaml.MappingNode) or (not isinstance(node, yaml.SequenceNode) and key == "mapping")
    items = [_quoted(own) + (f": {_quoted(value or '')}" if paired else "") for own, value in entries.items()]
    if isinstance(node, yaml.ScalarNode) and node.value:
        start, end = node.start_mark.index, node.end_mark.index
        return f"{text[:start]}[{', '.join([_quoted(node.value), *items])}]{text[end:]}"
    if isinstance(node, yaml.CollectionNode) and node.flow_style:
        end = _last(node, inside=True).end_mark.index if node.value else node.end_mark.index - 1
        return text[:end] + ", " * bool(node.value) + ", ".join(items) + text[end:]
    indent = " " * (node.start_mark.column if isinstance(node, yaml.CollectionNode) else 2)
    lines = "".join(f"{indent}{'- ' * (not paired)}{item}{newline}" for item in items)
    if node is None or name is None:
        return f"{text}{newline}{key}:{newline}{lines}"
    end = text.index("\n", max(name.end_mark.index, _last(node).end_mark.index - 1)) + 1
    return text[:end] + lines + text[end:]


def _last(node: yaml.Node, inside: bool = False) -> yaml.Node:
    """The node with which this one's text ends. A block's own end lies past the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and node.value and (inside or not node.flow_style):
        node, inside = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1], False
    return node


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
