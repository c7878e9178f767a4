"""Blocks of cells from a CSV file with any common separator."""

import csv
import io
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from casekit.corpus.formats.decoding import bounded_lines, open_text
from casekit.corpus.formats.grids import HEAD_ROWS, Row, block_of, find_header
from casekit.errors import InputError

MAX_TEXT_BYTES = 1_000_000
_BLOCK_CHARS = 1_000_000
_UNFINISHED = "unexpected end of data"


class Layout(NamedTuple):
    """How a CSV file is written. `header` is the number of rows above its header."""

    delimiter: str
    header: int
    line_end: str


def csv_layout(stream: IO[str], wanted: Sequence[str]) -> Layout:
    csv.field_size_limit(2 * MAX_TEXT_BYTES)
    head = io.StringIO(stream.read(4 * MAX_TEXT_BYTES), newline="").readlines()
    stream.seek(0)
    found = {mark: find_header(_head(head, mark), wanted) for mark in ",;\t|"}
    mark = max(found, key=lambda mark: found[mark][0])
    return Layout(mark, found[mark][1], "\r\n" if head and head[0].endswith("\r\n") else "\n")


def csv_blocks(path: Path, wanted: Sequence[str]) -> Iterator[pa.Table]:
    """The header as a block of one row, then the rest."""
    with open_text(path) as stream:
        mark, above, _ = csv_layout(stream, wanted)
        # Titles hold stray quotes, so this reader is lenient.
        lenient = csv.reader(bounded_lines(stream, path), delimiter=mark, skipinitialspace=True)
        try:
            header = next(islice(lenient, above, None), [])
        except csv.Error as error:
            raise InputError(f"{path}: {_explain(str(error))}.") from None
        yield block_of([header], len(header))
        line, unfinished = lenient.line_num, ""
        for text, block in _parsed_ahead(stream, path, mark, len(header)):
            if block is None or unfinished:
                text = unfinished + text
                block = _checked_block(text, mark, len(header), path, line)
            unfinished = text if block is None else ""
            if block is not None:
                line += text.count("\n") or text.count("\r")
                yield block
        if unfinished:
            _checked_block(unfinished, mark, len(header), path, line, last=True)


def _parsed_ahead(stream: IO[str], path: Path, mark: str, width: int) -> Iterator[tuple[str, pa.Table | None]]:
    """Runs of whole lines, each with its block if it is regular. Other threads parse while this one reads."""
    lines, waiting = bounded_lines(stream, path), deque[tuple[str, Future[pa.Table | None]]]()
    with ThreadPoolExecutor(2) as threads:
        while (text := stream.read(_BLOCK_CHARS) + next(lines, "")) or waiting:
            pieces, quotes = [text], text.count('"')
            while quotes % 2 and len(pieces) < 1000 and (more := next(lines, "")):  # try to end outside quotes
                pieces.append(more)
                quotes += more.count('"')
            if text := "".join(pieces):
                waiting.append((text, threads.submit(_regular_block, text.encode(), mark, width)))
            if len(waiting) > 2 or not text:
                text, parsing = waiting.popleft()
                yield text, parsing.result()


def _regular_block(data: bytes, mark: str, width: int) -> pa.Table | None:
    """Arrow's parser is five times as fast as Python's, but misreads bad quoting, so that is ruled out first."""
    cell = rf'(?:"(?:[^"]|"")*"| *(?:[^ "{mark}\r\n][^{mark}\r\n]*)?)'
    if not pc.match_substring_regex(pa.scalar(data), rf"^{cell}(?:[{mark}\r\n]{cell})*$").as_py():
        return None
    names = list(map(str, range(width)))
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=mark, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:  # rows of other lengths
        return None


def _checked_block(text: str, mark: str, width: int, path: Path, line: int, last: bool = False) -> pa.Table | None:
    """The rows in `text`, which comes after line number `line`; None if it ends inside a cell and more follows."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=mark, strict=True, skipinitialspace=True)
    rows, done = [], 0
    try:
        for row in reader:
            if "".join(row[width:]).strip():
                raise csv.Error(f"{len(row)} cells under a header of {width}. Quote text that holds {mark!r}")
            rows.append(row)
            done = reader.line_num
    except csv.Error as error:
        if _UNFINISHED in str(error) and not last:
            return None
        raise InputError(f"{path}, line {line + done + 1}: {_explain(str(error))}.") from None
    return block_of(rows, width)


def _head(lines: Iterable[str], mark: str) -> list[Row]:
    rows: list[Row] = []
    try:
        rows.extend(islice(csv.reader(lines, delimiter=mark, skipinitialspace=True), HEAD_ROWS))
    except csv.Error:
        return rows  # enough to compare separators by; the real pass reports the fault
    return rows


def _explain(problem: str) -> str:
    if _UNFINISHED in problem:
        return "the file ends inside a quoted cell. It was cut off, or a quote here is never closed"
    if "field limit" in problem:
        return "a cell is over the limit of 1 MB a text, or a quote here is never closed"
    if "expected after" in problem:
        return 'text follows a closing quote. Inside a quoted cell, write a quote twice ("")'
    return problem
