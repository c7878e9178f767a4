"""Adding entries to a corpus.yaml with ruamel.yaml, so that whatever the user wrote stays as it is.

ruamel keeps comments, order and quoting, but it gives a file one indentation and joins wrapped lines. So it writes only
what is new, and then reads the result back to check it.
"""

import re
from collections.abc import Mapping, Sequence
from io import StringIO
from textwrap import indent
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import DoubleQuotedScalarString as Quoted

from casekit.errors import InputError, listed

Entries = Mapping[str, str | Mapping[str, str] | None]  # names, each with its value if it has one

_NEVER_WRAP = 10**9
_LONGEST_KEY = 1024  # YAML's limit; ruamel would write a key of over 128 characters on a line to itself
_GAP = r"(?:\s+#.*|\s)*+"  # spaces, line breaks and comments
_IN_QUOTES = r'"(?:\\[\s\S]|[^"\\])*"' + r"|'(?:''|[^'])*'"
_TOKEN = re.compile(rf"{_GAP}({_IN_QUOTES}|[\[\]{{}},]|[^\s\[\]{{}},]+|\Z)")


class _TextResolver(VersionedResolver):
    """Like `read_yaml`, takes `010`, `No` and `1.10` for text. Only an empty value is null."""

    @property
    def versioned_resolver(self) -> Any:
        return {"": [("tag:yaml.org,2002:null", re.compile("^$"))]}


def with_entries(text: str, key: str, entries: Entries) -> str:
    """`text` with `entries` at the end of its top-level `key`, in the form that is there.

    A name that has a text there already gets the new one.
    """
    if not entries:
        return text
    newline = "\r\n" if "\r\n" in text else "\n"
    text = text if text.endswith("\n") else text + newline
    try:
        document = _load(text)
        if not isinstance(document, CommentedMap) or document.fa.flow_style():
            raise InputError("casekit can only edit a corpus.yaml with a line for each key.")
        if key not in document:
            text += f"{newline}{key}:{newline}"
            document = _load(text)
        known = document[key] if isinstance(document[key], CommentedMap) else {}
        if len(entries) == 1 and isinstance(known.get(name := next(iter(entries))), str):
            edited = _replace_value(text, known, name, str(entries[name]))
        else:
            edited = _edit(text, document, key, entries, newline)
        if _load(edited) == document:
            return edited
    except YAMLError:
        pass
    raise InputError(f"casekit cannot edit `{key}` as corpus.yaml writes it. Add there: {listed(entries, 20)}.")


def with_items(text: str, key: str, items: Sequence[str | Mapping[str, Any]]) -> str:
    """`with_entries` for a list, whose items may be settings. Those go by their first value."""
    return with_entries(
        text,
        key,
        {item: None for item in items if isinstance(item, str)}
        | {str(next(iter(item.values()))): _Whole(item) for item in items if not isinstance(item, str)},
    )


class _Whole(dict[str, Any]):
    """An item of a list that holds its own name."""


def _edit(text: str, document: CommentedMap, key: str, entries: Entries, newline: str) -> str:
    """Add the entries to `document`, and return `text` with the same change."""
    before, section, after = _split_at(text, document, key)
    old = document[key]
    is_mapping = isinstance(old, CommentedMap) or (key in ("mapping", "renamed") and not old)
    additions: Any
    if is_mapping:
        additions = CommentedMap({Quoted(name): _quoted(value or "") for name, value in entries.items()})
        document[key] = CommentedMap({**(old or {}), **additions})
    else:
        additions = CommentedSeq(
            _quoted(value if isinstance(value, _Whole) else {name: value} if value else name)
            for name, value in entries.items()
        )
        old_items = [old] if old and isinstance(old, str) else old or []  # one name stands for a list of one
        document[key] = CommentedSeq([*old_items, *additions])

    if isinstance(old, str):
        section = _replace_scalar(section, _in_brackets(document[key]))
    elif old is not None and (old.fa.flow_style() or not old):  # ruamel notes no style for `[]` and `{}`
        section = _before_closing_bracket(section, _in_brackets(additions)[1:-1])
    else:
        section += indent(_dump(additions), _indentation(section)).replace("\n", newline)
    return before + section + after


def _replace_value(text: str, pairs: Any, name: str, value: str) -> str:
    """Set the value in `pairs`, and return `text` with the same change."""
    line, column = pairs.lc.value(name)
    start = sum(map(len, re.findall(r".*\n", text)[:line])) + column
    in_quotes = re.match(_IN_QUOTES, text[start:])
    end = start + len(in_quotes[0] if in_quotes else pairs[name])
    pairs[name] = value
    return text[:start] + _in_brackets(CommentedSeq([Quoted(value)]))[1:-1] + text[end:]


def _quoted(value: Any) -> Any:
    """With every text in quotes, and on one line."""
    if isinstance(value, list):
        return CommentedSeq(map(_quoted, value))
    if not isinstance(value, Mapping):
        return Quoted(str(value))
    pairs = CommentedMap({Quoted(key): _quoted(item) for key, item in value.items()})
    pairs.fa.set_flow_style()
    return pairs


def _split_at(text: str, document: CommentedMap, key: str) -> tuple[str, str, str]:
    """The lines before `key`, its lines, and the rest, which starts with any comments that introduce the next key."""
    lines = re.findall(r".*\n", text)
    start = document.lc.key(key)[0]
    key_lines = [document.lc.key(name)[0] for name in document]
    end = min((line for line in key_lines if line > start), default=len(lines))
    # A comment that is indented further than the entries belongs to the last of them.
    depth = len(_indentation("".join(lines[start:end])))
    while re.fullmatch(rf"(?: {{0,{depth}}}#.*|\.\.\.)?\s*", lines[end - 1]):
        end -= 1
    return "".join(lines[:start]), "".join(lines[start:end]), "".join(lines[end:])


def _indentation(section: str) -> str:
    """That of the first entry under a key, or two spaces if there is none."""
    first_entry = re.search(r"\n( *)[^\s#]", section)
    return first_entry[1] if first_entry else "  "


def _tokens(section: str) -> list[re.Match[str]]:
    """Its brackets, commas, words and quoted texts, without the comments."""
    return [token for token in _TOKEN.finditer(section) if token[1]]


def _replace_scalar(section: str, value: str) -> str:
    tokens = _tokens(section)
    colon = next(i for i, token in enumerate(tokens) if token[1].endswith(":"))
    return section[: tokens[colon + 1].start(1)] + value + section[tokens[-1].end() :]


def _before_closing_bracket(section: str, items: str) -> str:
    last = _tokens(section)[-2]
    separator = {"[": "", "{": "", ",": " "}.get(last[1], ", ")
    if last[1].endswith(":"):  # straight after an empty value, a comma would be read as part of its key
        separator = " , "
    return section[: last.end()] + separator + items + section[last.end() :]


def _in_brackets(collection: CommentedMap | CommentedSeq) -> str:
    collection.fa.set_flow_style()
    return _dump(collection).rstrip()


def _round_trip() -> YAML:
    yaml = YAML()
    yaml.Resolver = _TextResolver
    yaml.preserve_quotes = True
    yaml.width = _NEVER_WRAP
    return yaml


def _load(text: str) -> Any:
    return _round_trip().load(text.replace("\r\n", "\n"))


def _dump(value: Any) -> str:
    yaml = _round_trip()
    stream = StringIO()
    yaml.emitter.MAX_SIMPLE_KEY_LENGTH = _LONGEST_KEY
    yaml.dump(value, stream)
    return stream.getvalue()
