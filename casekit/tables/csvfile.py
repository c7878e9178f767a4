"""Rows of cells from a CSV file with any common separator."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, Any

from casekit.errors import InputError
from casekit.tables.decoding import bounded_lines, detect_encoding, open_text
from casekit.tables.grids import HEAD_ROWS, Row, find_header
from casekit.tables.layout import Layout

MAX_TEXT_BYTES = 1_000_000
_HEAD_CHARS = 4 * MAX_TEXT_BYTES


def csv_layout(path: Path, stated: Layout) -> Layout:
    """The `stated` layout, with whatever it leaves open detected from the start of the file."""
    csv.field_size_limit(2 * MAX_TEXT_BYTES)
    encoding = stated.encoding or detect_encoding(path)
    with open_text(path, encoding) as stream:
        text = stream.read(_HEAD_CHARS)
    lines = io.StringIO(text, newline="").readlines()
    lines = lines[:-1] if len(text) == _HEAD_CHARS and len(lines) > 1 else lines
    candidates = []
    for mark in stated.delimiter or ",;\t|":
        quoted = stated.quoted if stated.quoted is not None else mark != "\t" or not _quotes_are_text(lines)
        layout, head = replace(stated, encoding=encoding, delimiter=mark, quoted=quoted), list[Row]()
        with suppress(csv.Error):  # enough to compare separators by; the real pass reports the fault
            head.extend(islice(csv.reader(lines, **dialect(layout)), max(HEAD_ROWS, stated.header or 0)))
        fit, start = find_header(head, stated.wanted, stated.header)
        candidates.append((fit, replace(layout, header=start + 1)))
    return max(candidates, key=lambda candidate: candidate[0])[1]


def dialect(layout: Layout) -> dict[str, Any]:
    if layout.quoted:
        return {"delimiter": layout.delimiter, "skipinitialspace": True}
    return {"delimiter": layout.delimiter, "quoting": csv.QUOTE_NONE, "quotechar": None}


def csv_rows(path: Path, layout: Layout) -> Iterator[Row]:
    """The header, then the rows below it."""
    with open_text(path, layout.encoding) as stream:
        yield from _rows(stream, path, layout)


def count_rows(path: Path, layout: Layout, most: int) -> int:
    """The filled rows under the header, as far as to pass `most`; or just its lines, if those are no more."""
    with open_text(path, layout.encoding) as stream:
        lines = 0
        while lines <= most and (block := stream.read(_HEAD_CHARS)):
            lines += block.count("\n")
        if lines <= most:
            return lines
        stream.seek(0)
        rows = islice(csv.reader(bounded_lines(stream, path), **dialect(layout)), layout.header or 1, None)
        try:
            return sum(1 for _ in islice(filter(any, rows), most + 1))
        except csv.Error:  # reading it names the place
            return 0


def _rows(stream: IO[str], path: Path, layout: Layout) -> Iterator[Row]:
    lines = bounded_lines(stream, path)
    above = csv.reader(lines, **dialect(layout))  # titles hold stray quotes, so only the rest is read strictly
    below, done = csv.reader(lines, strict=True, **dialect(layout)), 0
    try:
        yield (header := next(islice(above, (layout.header or 1) - 1, None), []))
        width = len(header)
        for row in below:
            if len(row) > width and "".join(row[width:]).strip():
                raise csv.Error(
                    f"{len(row)} cells under a header of {width}. Quote text that holds {layout.delimiter!r}"
                )
            done = below.line_num
            yield row
    except csv.Error as error:
        raise InputError(f"{path}, line {above.line_num + done + 1}: {_explain(str(error))}.") from None


def _quotes_are_text(lines: list[str]) -> bool:
    """Many programs write tab-separated text with no quoting at all.

    That is so if every line is a whole row, and reading quotes as quoting would fail or join lines.
    """
    rows = [line for line in lines if "\t" in line]
    body = lines[lines.index(rows[0]) :] if rows else []
    if len({line.count("\t") for line in body if line.strip()}) != 1:
        return False
    try:
        return len(list(csv.reader(body, delimiter="\t", strict=True, skipinitialspace=True))) < len(body)
    except csv.Error:
        return True


def _explain(problem: str) -> str:
    unquoted = ". If quotes are just text in this file, add `format: {quoted: false}`"
    if "unexpected end of data" in problem:
        return "the file ends inside a quoted cell. It was cut off, or a quote here is never closed"
    if "field limit" in problem:
        return "a cell is over the limit of 1 MB a text, or a quote here is never closed"
    if "expected after" in problem:
        return 'text follows a closing quote. Inside a quoted cell, write a quote twice ("")' + unquoted
    return problem
