"""JSON and JSON Lines, in the shapes that pandas and web services write."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd

from casekit.errors import InputError, listed, quoted
from casekit.tables.decoding import (
    bounded_lines,
    byte_blocks,
    copy_text,
    count_lines,
    detect_encoding,
    inner_suffix,
    open_text,
)
from casekit.tables.layout import Layout
from casekit.tables.names import fold_header
from casekit.tables.records import Patch, Place, Record, flattened, record_chunks, with_value

SUFFIXES = (".json", ".jsonl", ".ndjson")
_LONGEST_FIRST_LINE = 16_000_000
_LONGEST_INDENT = 1000  # white space before the first value
_BETWEEN_VALUES = re.compile(r"[ \t\r\n,:]*")
_decode = json.JSONDecoder().raw_decode


class _Document(NamedTuple):
    """A line or a whole file: its text, its value and its records. `rebuilt` gives its value with other records."""

    text: str
    value: Any
    records: list[Record]
    rebuilt: Callable[[list[Record]], Any]


def detect_layout(path: Path, stated: Layout) -> Layout:
    return replace(stated, encoding=stated.encoding or detect_encoding(path))


def record_lists(path: Path, layout: Layout) -> dict[str, list[Record]]:
    """By their dotted paths, the lists of records in a file that is one object."""
    if _holds_lines(path, layout):
        return {}
    with open_text(path, layout.encoding) as stream, suppress(ValueError, RecursionError):  # reading it says why
        start = stream.read(_LONGEST_INDENT)
        value = json.loads(start + stream.read()) if start.lstrip().startswith("{") else {}
        if not _is_by_key(value):
            return {name: rows for name, (_, rows) in _lists(value).items() if rows and isinstance(rows[0], dict)}
    return {}


def find_records(path: Path, layout: Layout) -> str:
    """The path of the list that has the wanted columns, or else the most cells. It is "" if there is no list."""
    lists = record_lists(path, layout)
    columns = {name: {*map(fold_header, flattened(rows[0]))} for name, rows in lists.items()}
    wanted = {*map(fold_header, layout.wanted)}
    best = max(lists, key=lambda name: (len(wanted & columns[name]), len(lists[name]) * len(columns[name])), default="")
    if len(alike := [name for name in lists if columns[name] == columns[best]]) > 1:
        raise InputError(
            f"{path} has rows under each of {listed(alike)}. Save one list to a file, or name it in corpus.yaml "
            f"with `format: {{records: {best}}}`."
        )
    return best


def count_rows(path: Path, layout: Layout, most: int) -> int:
    """Found without parsing, which would take ten times the file's size in memory."""
    if _holds_lines(path, layout):
        return count_lines(path, most)
    has_enough_commas = sum(block.count(b",") for block in byte_blocks(path)) >= most
    return _longest_outer_container(path, most) if has_enough_commas else 0


def header(path: Path, layout: Layout) -> list[str]:
    """JSON has none."""
    return []


def records(path: Path, layout: Layout) -> Iterator[Record]:
    return (record for document in _documents(path, layout) for record in document.records)


def chunks(path: Path, layout: Layout, columns: Sequence[str], optional: Sequence[str]) -> Iterator[pd.DataFrame]:
    return record_chunks(records(path, layout), columns, optional, str(path))


def write_patched(path: Path, layout: Layout, patch: Patch, out: IO[bytes]) -> None:
    rows = count()

    def patched(record: Record) -> Record:
        record = record | {name: None for name in patch.added if name not in record}
        return rewrite(record) if (rewrite := patch.rows.get(next(rows))) else record

    def pieces() -> Iterator[tuple[str, str]]:
        for text, value, old_records, rebuilt in _documents(path, layout):
            new_value = rebuilt([*map(patched, old_records)])
            done = 0
            escape = text.isascii() or not str(layout.encoding).lower().startswith("utf")
            for start, end, new in _differences(text, _past_gap(text, 0), value, new_value, escape):
                yield from [(text[done:start], text[done:start]), (text[start:end], new)]
                done = end
            yield text[done:], text[done:]

    copy_text(path, str(layout.encoding), pieces(), out)


def _holds_lines(path: Path, layout: Layout) -> bool:
    """A file that is called .json may hold JSON Lines too."""
    if inner_suffix(path) != ".json":
        return True
    with open_text(path, layout.encoding) as stream, suppress(json.JSONDecodeError, RecursionError):
        first, _, rest = stream.read(_LONGEST_FIRST_LINE).lstrip().partition("\n")
        return bool(rest.strip()) and isinstance(json.loads(first), dict)
    return False


def _documents(path: Path, layout: Layout) -> Iterator[_Document]:
    by_line = _holds_lines(path, layout)
    with open_text(path, layout.encoding) as stream:
        for number, text in enumerate(bounded_lines(stream, path) if by_line else [stream.read()]):
            try:
                value = json.loads(text) if text.strip() else []
            except (ValueError, RecursionError) as error:
                line = number + 1 if by_line else getattr(error, "lineno", 1)
                cause = getattr(error, "msg", error)
                raise InputError(f"{path}, line {line}: not valid JSON ({cause}).") from None
            if by_line or not isinstance(value, dict):
                in_rows, rebuilt = _as_listed(value)
            else:
                in_rows, rebuilt = _under(layout.records, value, path) if layout.records else _shape(value)
            if not all(isinstance(record, dict) for record in in_rows):
                raise InputError(f"{path}: expected one JSON object for each row.")
            yield _Document(text, value, in_rows, rebuilt)


def _as_listed(value: Any) -> tuple[list[Any], Callable[[list[Record]], Any]]:
    return (value, list) if isinstance(value, list) else ([value], lambda new: new[0])


def _lists(value: dict[str, Any], above: Place = ()) -> dict[str, tuple[Place, list[Any]]]:
    """The lists in an object at any depth, by their dotted paths."""
    found = {}
    for key, member in value.items():
        place = (*above, key)
        if isinstance(member, list):
            found[".".join(map(str, place))] = place, member
        elif isinstance(member, dict):
            found |= _lists(member, place)
    return found


def _under(name: str, value: dict[str, Any], path: Path) -> tuple[list[Any], Callable[[list[Record]], Any]]:
    lists = _lists(value)
    if name not in lists:
        raise InputError(f"{path} has no list under {quoted(name)}; it has {listed(lists) or 'none'}.")
    place, rows = lists[name]
    return rows, partial(with_value, value, place)


def _is_by_key(value: dict[str, Any]) -> bool:
    """Whether the members are a table's rows or columns, whose cells may hold lists of their own."""
    members = list(value.values())
    if not all(isinstance(member, dict) for member in members):
        return False
    share_keys = len(members) > 1 and bool(members[0].keys() & members[1].keys())
    return share_keys or all(key.isdigit() for key in value) or all(key.isdigit() for key in _keys(members))


def _shape(value: dict[str, Any]) -> tuple[list[Any], Callable[[list[Record]], Any]]:
    """The records of an object, and the way back. The names in the comments are pandas' `orient`s."""
    members = list(value.values())
    if {"columns", "data"} <= set(value) and all(isinstance(row, list) for row in value["data"]):  # split
        rows = [dict(zip(value["columns"], row, strict=False)) for row in value["data"]]
        return rows, lambda new: value | {"columns": _keys(new), "data": [[*record.values()] for record in new]}
    if members and all(isinstance(member, dict) for member in members):
        if all(key.isdigit() for key in value) or len(members) > max(len(members[0]), 50):  # index
            return members, lambda new: dict(zip(value, new, strict=True))
        index = _keys(members)  # columns
        rows = [{name: column[row] for name, column in value.items() if row in column} for row in index]
        return rows, lambda new: {
            key: {row: record[key] for row, record in zip(index, new, strict=True) if key in record}
            for key in _keys([value, *new])
        }
    lists = {key: member for key, member in value.items() if isinstance(member, list)}
    if len(lists) == len(members) > 1 and len(set(map(len, members))) == 1:  # a list for each column
        rows = [dict(zip(value, row, strict=True)) for row in zip(*members, strict=True)]
        return rows, lambda new: {key: [record[key] for record in new] for key in _keys(new)}
    return _as_listed([] if members == [[]] else value if members else None)


def _keys(objects: list[Record]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(objects)))


def _differences(text: str, start: int, old: Any, new: Any, escape: bool) -> Iterator[tuple[int, int, str]]:
    """The spans to replace, in order, so that the `old` value at `start` reads as the `new` one."""
    if old is new or old == new:
        return
    if not (isinstance(old, dict | list) and type(old) is type(new) and 0 < len(old) <= len(new)):
        yield start, _decode(text, start)[1], json.dumps(new, ensure_ascii=escape)
        return
    starts, end = _members(text, start)
    for key in sorted(starts, key=starts.__getitem__):
        yield from _differences(text, starts[key], old[key], new[key], escape)
    if more := ({key: new[key] for key in new if key not in old} if isinstance(new, dict) else new[len(old) :]):
        yield end, end, ", " + json.dumps(more, ensure_ascii=escape)[1:-1]


def _members(text: str, start: int) -> tuple[dict[Any, int], int]:
    """Where each value of the object or array at `start` begins, by key or position; and where the last one ends."""
    starts: dict[Any, int] = {}
    end = start + 1
    while text[at := _past_gap(text, end)] not in "]}":
        key = len(starts)
        if text[start] == "{":
            key, at = _decode(text, at)
        starts[key] = _past_gap(text, at)
        end = _decode(text, starts[key])[1]
    return starts, end


def _past_gap(text: str, at: int) -> int:
    return gap.end() if (gap := _BETWEEN_VALUES.match(text, at)) else at


def _longest_outer_container(path: Path, most: int) -> int:
    """The most members of the outermost container or of one right inside it, as far as to pass `most`."""
    in_string = False
    depth = 0
    outer = 0
    inner = 0
    longest = 0
    rest = b""
    for block in byte_blocks(path):
        block = (rest + block).replace(b"\\\\", b"").replace(b'\\"', b"")
        rest = b"\\" * block.endswith(b"\\")
        data = np.frombuffer(block, np.uint8)
        quoted = np.logical_xor.accumulate(np.append(in_string, data == ord('"')))
        marks = data[~quoted[1:] & np.isin(data, [*b"[]{},"])]
        depths = np.cumsum(np.append(depth, np.isin(marks, [*b"[{"]) * 1 - np.isin(marks, [*b"]}"])))
        comma_depth = depths[1:][marks == ord(",")]
        inner_commas = np.bincount(np.append(0, np.cumsum(comma_depth == 1)), np.append(inner, comma_depth == 2))
        in_string = quoted[-1]
        depth = depths[-1]
        inner = inner_commas[-1]
        outer += int((comma_depth == 1).sum())
        if (longest := max(longest, 1 + outer, 1 + int(inner_commas.max()))) > most:
            break
    return longest
