"""CSV files, with any common separator."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from casekit.errors import InputError
from casekit.tables.cells import cell_text
from casekit.tables.columns import unique_names
from casekit.tables.decoding import (
    bounded_lines,
    copy_text,
    count_lines,
    detect_encoding,
    has_one_spelling,
    open_text,
    utf8_blocks,
)
from casekit.tables.grids import (
    GridPatch,
    Noise,
    Row,
    column_names,
    column_positions,
    filled_rows,
    head_size,
    row_chunks,
    with_header,
)
from casekit.tables.layout import Layout
from casekit.tables.records import Patch, Record

SUFFIXES = (".csv", ".tsv", ".txt", ".tab")
MAX_TEXT_BYTES = 1_000_000
_HEAD_CHARS = 4 * MAX_TEXT_BYTES


def detect_layout(path: Path, stated: Layout) -> Layout:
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
        layout = replace(stated, encoding=encoding, delimiter=mark, quoted=quoted)
        if stated.escape is None:
            layout = replace(layout, escape=_escape(lines, layout) if quoted and '\\"' in text else "")
        head = list[Row]()
        with suppress(csv.Error):  # enough to compare separators by; the real pass reports the fault
            head.extend(islice(_reader(lines, layout), head_size(stated)))
        candidates.append(with_header(head, layout))
    return max(candidates, key=lambda candidate: candidate[0])[1]


def count_rows(path: Path, layout: Layout, most: int) -> int:
    """The filled rows under the header, as far as to pass `most`; or just its lines, if those are no more."""
    if (lines := count_lines(path, most)) <= most:
        return lines
    with open_text(path, layout.encoding) as stream:
        rows = islice(_reader(bounded_lines(stream, path), layout), max(layout.header_rows, default=0), None)
        try:
            return sum(1 for _ in islice(filter(any, rows), most + 1))
        except csv.Error:  # reading it names the place
            return 0


def header(path: Path, layout: Layout) -> Row:
    with open_text(path, layout.encoding) as stream:
        return next(_rows(bounded_lines(stream, path), path, layout))


def records(path: Path, layout: Layout) -> Iterator[Record]:
    with open_text(path, layout.encoding) as stream:
        rows = _whole_rows(bounded_lines(stream, path), path, layout)
        names = unique_names(top := next(rows))
        yield from (dict(zip(names, row, strict=False)) for row in filled_rows(rows, top))


def chunks(path: Path, layout: Layout, columns: Sequence[str], optional: Sequence[str]) -> Iterator[pd.DataFrame]:
    """Arrow reads as far as the file is regular. Python's reader takes over from there, and can name a bad line."""
    with open_text(path, layout.encoding) as stream:
        lines = _Lines(bounded_lines(stream, path))
        top = next(_rows(lines, path, layout))
        positions = column_positions(top, columns, optional, str(path))
        body = utf8_blocks(path, str(layout.encoding), after=lines.taken())
        done = 0
        try:
            for _, table, is_noise in _regular_blocks(chain(body, [b"\n"]), layout, top):  # the last row may lack it
                filled = table.filter(~is_noise) if is_noise.any() else table
                done += len(filled)
                if len(filled):
                    yield pd.DataFrame({name: pd.array(filled[i], "str") for name, i in positions.items()})
        except _IrregularError:
            stream.seek(0)
            rows = islice(_whole_rows(bounded_lines(stream, path), path, layout), 1, None)
            yield from row_chunks(islice(filled_rows(rows, top), done, None), positions)


def write_patched(path: Path, layout: Layout, patch: Patch, out: IO[bytes]) -> None:
    with open_text(path, layout.encoding) as stream:
        copy_text(path, str(layout.encoding), _pieces(stream, path, layout, patch), out)


class _IrregularError(Exception):
    """The rest of the file is for Python's reader."""


class _Lines(Iterator[str]):
    """Lines for a CSV reader, which can tell how the cells that it gave were written."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self._taken = list[str]()

    def __next__(self) -> str:
        self._taken.append(next(self._lines))
        return self._taken[-1]

    def taken(self) -> str:
        """Since the last call."""
        text = "".join(self._taken)
        self._taken = []
        return text


def _reader(lines: Iterable[str], layout: Layout, strict: bool = False) -> Any:
    options: dict[str, Any] = {"delimiter": layout.delimiter, "strict": strict}
    if layout.escape:
        # A backslash before anything else is text, as in C:\Users or \N. Python's reader would drop it.
        backslash = re.compile(rf'(\\["\\\r\n{re.escape(str(layout.delimiter))}])|\\')
        lines = (backslash.sub(lambda match: match[1] or "\\\\", line) if "\\" in line else line for line in lines)
        options["escapechar"] = layout.escape
    if layout.quoted:
        return csv.reader(lines, skipinitialspace=True, **options)
    return csv.reader(lines, quoting=csv.QUOTE_NONE, quotechar=None, **options)


def _escape(lines: list[str], layout: Layout) -> str:
    """A backslash, if more of the lines are rows of a table with it than without."""

    def regular_lines(escape: str) -> int:
        rows = _reader(lines, replace(layout, escape=escape), strict=True)
        by_width = Counter[int]()
        with suppress(csv.Error):
            for row in rows:
                by_width[len(row)] += rows.line_num - by_width.total()
        return max(by_width.values(), default=0)

    return "\\" if regular_lines("\\") > regular_lines("") else ""


def _rows(lines: Iterator[str], path: Path, layout: Layout) -> Iterator[Row]:
    """The columns' names, then the rows below the header."""
    above = _reader(lines, layout)  # titles hold stray quotes, so only the rest is read strictly
    below = _reader(lines, layout, strict=True)
    done = 0
    try:
        header_rows = islice(above, layout.rows_above, max(layout.header_rows, default=0))
        yield (top := column_names(list(header_rows), layout))
        width = len(top)
        for row in below:
            if len(row) > width and "".join(row[width:]).strip():
                raise csv.Error(
                    f"{len(row)} cells under a header of {width}. Quote text that holds {layout.delimiter!r}"
                )
            done = below.line_num
            yield row
    except csv.Error as error:
        raise InputError(f"{path}, line {above.line_num + done + 1}: {_explain(str(error))}.") from None


def _whole_rows(lines: Iterator[str], path: Path, layout: Layout) -> Iterator[Row]:
    """`_rows`, with the spaces that unquoted cells start with. Python's reader skips them to look for a quote."""
    source = _Lines(lines)
    rows = _rows(source, path, layout)
    yield next(rows)
    source.taken()
    cell = _cell_pattern(str(layout.delimiter), layout.escape, layout.quoted)
    for row in rows:
        text = source.taken().rstrip("\r\n")
        if text.startswith(" ") or f"{layout.delimiter} " in text:
            start = 0
            for i, value in enumerate(row):
                written = match[0] if (match := cell.match(text, start)) else value
                if written.lstrip(" ") == value:
                    row[i] = written
                start += len(written) + 1
        yield row


@cache
def _cell_pattern(delimiter: str, escape: str | None, quoted: bool | None) -> re.Pattern[str]:
    """Matches one cell as the file has it."""
    unquoted = f"[^{re.escape(delimiter)}]*"
    in_quotes = '[^"]++|""'
    if escape:
        unquoted = rf"(?:\\.|{unquoted[:-1]})*"
        in_quotes = r'[^"\\]++|\\.|""'
    return re.compile(f' *"(?:{in_quotes})*+"|{unquoted}' if quoted else unquoted, re.DOTALL)


def _regular_blocks(
    blocks: Iterable[bytes], layout: Layout, top: Row
) -> Iterator[tuple[memoryview, pa.Table, np.ndarray]]:
    """Runs of whole rows: as written, as Arrow reads them, and with those marked that hold no record."""
    noise = Noise(top)
    names = [str(i) for i in range(len(top))]
    rest = b""
    reading = pyarrow.csv.ReadOptions(column_names=names, block_size=2 * MAX_TEXT_BYTES)
    parsing = pyarrow.csv.ParseOptions(
        delimiter=layout.delimiter, quote_char=layout.quoted and '"', newlines_in_values=True
    )
    as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()))
    for new in blocks:
        block = rest + new
        if noise.survey is not None or layout.escape or not (end := _end_of_regular_rows(block, layout)):
            raise _IrregularError
        whole_rows = memoryview(block)[:end]
        rest = block[end:]
        try:
            table = pyarrow.csv.read_csv(pa.BufferReader(whole_rows), reading, parsing, as_text)
        except pa.ArrowInvalid:  # such as a row of another width
            raise _IrregularError from None
        yield whole_rows, table, noise.among(table)
    if rest:
        raise _IrregularError


def _quotes(data: np.ndarray, layout: Layout) -> np.ndarray:
    return np.flatnonzero(data == ord('"')) if layout.quoted else np.zeros(0, dtype=int)


def _end_of_regular_rows(block: bytes, layout: Layout) -> int:
    """Where the block's last whole row ends; 0 if it has none, or a quote in it neither opens nor closes a cell."""
    data = np.frombuffer(block, np.uint8)
    quotes = _quotes(data, layout)
    end = block.rfind(b"\n") + 1
    while (quotes_before := np.searchsorted(quotes, end)) % 2:  # that line end is inside a cell
        end = block.rfind(b"\n", 0, quotes[quotes_before - 1]) + 1
    quotes = quotes[quotes < end]
    opening = quotes[::2]
    closing = quotes[1::2]
    neighbours = np.concatenate([data[opening[opening > 0] - 1], data[closing + 1]])
    delimiter = str(layout.delimiter)
    return end if delimiter.isascii() and np.isin(neighbours, [*f'\r\n"{delimiter}'.encode()]).all() else 0


def _row_ends(block: bytes, layout: Layout) -> list[int]:
    """Where each row of a regular block stops, before its line end. An empty line is no row."""
    data = np.frombuffer(block, np.uint8)
    breaks = np.flatnonzero((data == ord("\n")) | (data == ord("\r")))
    breaks = breaks[np.diff(breaks, prepend=-1) > 1]
    return breaks[np.searchsorted(_quotes(data, layout), breaks) % 2 == 0].tolist()


def _pieces(stream: IO[str], path: Path, layout: Layout, patch: Patch) -> Iterator[tuple[str, str]]:
    """The file's text in pieces, with what each becomes. It is read as by `chunks`."""
    lines = _Lines(bounded_lines(stream, path))
    titles = [lines.taken() for _ in islice(_reader(lines, layout), layout.rows_above)]
    yield from zip(titles, titles, strict=True)
    headers = [(row, lines.taken()) for row in islice(_reader(lines, layout), len(layout.header_rows))]
    grid = GridPatch(patch, top := column_names([row for row, _ in headers], layout))
    for (row, text), changes in zip(headers, [grid.new_header, {}], strict=False):
        yield from _patched_row(text, row, changes, len(top), len(grid.added), layout)
    body = utf8_blocks(path, str(layout.encoding), after="".join([*titles, *(text for _, text in headers)]))
    blocks = _regular_blocks(body, layout, top) if has_one_spelling(str(layout.encoding)) else ()
    with suppress(_IrregularError):
        for block, _, is_noise in blocks:
            patched = _patched_block(bytes(block), is_noise, grid, len(top), layout)
            yield (text := str(block, "utf-8")), patched.decode()
            stream.read(len(text))
    rows = islice(_rows(lines, path, replace(layout, header=0, width=len(top))), 1, None)
    for row in rows:
        yield from _patched_row(lines.taken(), row, grid.changes(row), len(top), len(grid.added), layout)


def _patched_block(block: bytes, is_noise: np.ndarray, grid: GridPatch, width: int, layout: Layout) -> bytes:
    """Only the rows that may change are parsed. The others just get the added columns' separators."""
    ends = _row_ends(block, layout)
    if len(ends) != len(is_noise):  # Arrow takes a line with nothing but a byte-order mark for empty
        raise _IrregularError
    rows = [block[start:end] for start, end in pairwise([0, *ends, len(block)])]  # with the line ends before each
    added = [(str(layout.delimiter) * len(grid.added)).encode()] * len(ends) + [b""]
    for i in grid.may_change(is_noise):
        text = rows[i].decode()
        body = text.lstrip("\r\n")
        row = next(_reader([body], layout))
        pieces = _patched_row(body, row, grid.changes(row), width, len(grid.added), layout)
        rows[i] = "".join([text[: -len(body)], *[new for _, new in pieces]]).encode()
        added[i] = b""
    return b"".join(chain.from_iterable(zip(rows, added, strict=True)))


def _patched_row(
    text: str, row: Row, changes: dict[int, Any], width: int, added: int, layout: Layout
) -> Iterable[tuple[str, str]]:
    """The `added` cells go after the header's `width`, also in a row that is shorter or has separators to spare."""
    delimiter = str(layout.delimiter)
    body = text.rstrip("\r\n")
    line_end = text[len(body) :]
    if not changes and (not added or not row):
        return [(text, text)]
    if not changes and len(row) <= width:
        return [(body, body), ("", delimiter * (width - len(row) + added)), (line_end, line_end)]

    cell = _cell_pattern(delimiter, layout.escape, layout.quoted)
    in_file = min(len(row), width)
    cells = max(width + added if added else 0, max(changes, default=0) + 1)
    pieces = []
    copied = end = 0
    for i in range(min(in_file, cells)):
        start = end + bool(i)
        end = match.end() if (match := cell.match(body, start)) else start
        if i in changes:
            kept, old = text[copied:start], text[start:end]
            pieces += [(kept, kept), (old, _cell(cell_text(changes[i]), old, layout))]
            copied = end
    pieces.append((text[copied:end], text[copied:end]))
    for i in range(in_file, cells):
        pieces += [("", delimiter if i else ""), ("", _cell(cell_text(changes[i]), "", layout) if i in changes else "")]
    return [*pieces, (text[end:], text[end:])]


def _cell(text: str, old: str, layout: Layout) -> str:
    """Indented like the `old` cell, and quoted if that was or if it must be."""
    indent = old[: len(old) - len(old.lstrip(" "))]
    needs_quotes = any(mark in text for mark in f'"\r\n{layout.delimiter}') or old.startswith(f'{indent}"')
    if layout.escape and text not in (layout.empty or ()):
        special = '"' if layout.quoted else f"\r\n{layout.delimiter}"
        text = re.sub(rf"[\\{re.escape(special)}]", r"\\\g<0>", text)
    elif layout.quoted:
        text = text.replace('"', '""')
    return indent + (f'"{text}"' if layout.quoted and needs_quotes else text)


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
    escaped = ". If a backslash stands before it, add `format: {escape: '\\'}`"
    if "unexpected end of data" in problem:
        return "the file ends inside a quoted cell. It was cut off, or a quote here is never closed"
    if "field limit" in problem:
        return "a cell is over the limit of 1 MB a text, or a quote here is never closed"
    if "expected after" in problem:
        return 'text follows a closing quote. Inside a quoted cell, write a quote twice ("")' + escaped + unquoted
    return problem
