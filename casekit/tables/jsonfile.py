"""Records from JSON and JSON Lines, in the shapes that pandas and web services write."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from casekit.errors import InputError
from casekit.tables.decoding import bounded_lines, inner_suffix, open_text

Record = dict[str, Any]


class Document(NamedTuple):
    """A JSON document's records, and a function that gives the document again with any changes to them."""

    records: list[Record]
    rebuilt: Callable[[], Any]


def json_documents(path: Path, encoding: str | None) -> Iterator[Document]:
    """One for a .json file, or one for each line. A .json file may hold JSON Lines too."""
    with open_text(path, encoding) as stream:
        if inner_suffix(path) == ".json":
            text = stream.read()
            try:
                parsed = json.loads(text)
            except (ValueError, RecursionError) as error:
                if not _starts_with_a_record(text):
                    raise _invalid(path, getattr(error, "lineno", 1), error) from None
                stream.seek(0)
            else:
                yield _checked(_table(parsed), path)
                return
        for number, line in enumerate(bounded_lines(stream, path), 1):
            if line.strip():
                try:
                    parsed = json.loads(line)
                except (ValueError, RecursionError) as error:
                    raise _invalid(path, number, error) from None
                yield _checked(_as_it_is(parsed, parsed if isinstance(parsed, list) else [parsed]), path)


def flattened(record: Record, prefix: str = "") -> Record:
    flat: Record = {}
    for key, value in record.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def _table(parsed: Any) -> Document:
    """The names in the comments are pandas' `orient`s."""
    if not isinstance(parsed, dict) or not parsed:
        return _as_it_is(parsed, parsed if isinstance(parsed, list) else [None])
    values = list(parsed.values())
    if {"columns", "data"} <= set(parsed) and all(isinstance(row, list) for row in parsed["data"]):  # split
        records = [dict(zip(parsed["columns"], row, strict=False)) for row in parsed["data"]]
        return Document(
            records, lambda: parsed | {"columns": _keys(records), "data": [[*record.values()] for record in records]}
        )
    if all(isinstance(value, dict) for value in values):
        if all(key.isdigit() for key in parsed) or len(values) > len(values[0]) and len(values) > 50:  # index
            return _as_it_is(parsed, values)
        index = _keys(values)  # columns
        records = [{name: column.get(row) for name, column in parsed.items()} for row in index]
        return Document(
            records, lambda: {key: dict(zip(index, _column(records, key), strict=True)) for key in _keys(records)}
        )
    lists = [value for value in values if isinstance(value, list)]
    of_records = [value for value in lists if value and isinstance(value[0], dict)]
    if len(of_records) == 1:  # as in {"rows": [...]}
        return _as_it_is(parsed, of_records[0])
    if len(lists) == len(values) > 1 and len(set(map(len, lists))) == 1:  # a list for each column
        records = [dict(zip(parsed, row, strict=True)) for row in zip(*lists, strict=True)]
        return Document(records, lambda: {key: _column(records, key) for key in _keys(records)})
    return _as_it_is(parsed, [] if values == [[]] else [parsed] if len(of_records) == 0 else [None])


def _as_it_is(parsed: Any, records: list[Any]) -> Document:
    return Document(records, lambda: parsed)


def _keys(records: list[Record]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(records)))


def _column(records: list[Record], key: str) -> list[Any]:
    return [record.get(key) for record in records]


def _checked(document: Document, path: Path) -> Document:
    if not all(isinstance(record, dict) for record in document.records):
        raise InputError(f"{path}: expected one JSON object for each row.")
    return document


def _starts_with_a_record(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(text.lstrip().partition("\n")[0]), dict)
    return False


def _invalid(path: Path, line: int, error: Exception) -> InputError:
    return InputError(f"{path}, line {line}: not valid JSON ({getattr(error, 'msg', error)}).")
