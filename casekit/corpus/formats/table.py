"""Any supported table as DataFrames of text: "NA" and "007" stay as typed, and an empty cell is ""."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from casekit.corpus.formats.csvfile import csv_blocks
from casekit.corpus.formats.decoding import bounded_lines, inner_suffix, open_text, readable
from casekit.corpus.formats.grids import cell_text, xlsx_blocks
from casekit.corpus.names import fold_header
from casekit.errors import InputError, listed, nearest, quoted

MAX_ROWS = 10_000_000
_CHUNK = 20_000
_PACK = 20


def read_table(
    path: Path | str, columns: Sequence[str] = (), optional: Sequence[str] = (), header_with: Sequence[str] = ()
) -> pd.DataFrame:
    """Read a csv, tsv, xlsx, jsonl, json or parquet file.

    The result has `columns`, and those of `optional` that exist, spelt as they were asked for. With neither,
    it has every column, under the header that holds the names `header_with`.
    """
    return collect(read_chunks(path, columns, optional, header_with), str(path))


def read_chunks(
    path: Path | str, columns: Sequence[str] = (), optional: Sequence[str] = (), header_with: Sequence[str] = ()
) -> Iterator[pd.DataFrame]:
    """`read_table` in pieces, for a file of which most rows will be thrown away."""
    path = Path(path)
    suffix = inner_suffix(path)
    if suffix == ".parquet":
        return _parquet(path, columns, optional)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return _json(path, columns, optional)
    if suffix in (".xlsx", ".xlsm"):
        return _grid(xlsx_blocks(path, [*columns, *optional, *header_with]), path, columns, optional)
    if suffix in (".csv", ".tsv", ".txt", ".tab"):
        return _grid(csv_blocks(path, [*columns, *optional, *header_with]), path, columns, optional)
    raise InputError(f"{path}: casekit reads .csv, .tsv, .xlsx, .jsonl, .json and .parquet files.")


def collect(chunks: Iterable[pd.DataFrame], where: str) -> pd.DataFrame:
    """Join chunks. They are packed as they come: thousands of small buffers would waste half as much again."""
    packed, loose, rows = [], [], 0
    for chunk in chunks:
        rows += len(chunk)
        check_rows(rows, where)
        loose.append(chunk)
        if len(loose) == _PACK:
            packed.append(pa.Table.from_pandas(pd.concat(loose), preserve_index=False).combine_chunks().to_pandas())
            loose.clear()
            pa.default_memory_pool().release_unused()
    if not rows:
        raise InputError(f"{where} has no rows.")
    frame = pd.concat(packed + loose, ignore_index=True)
    pa.default_memory_pool().release_unused()
    return frame.fillna({name: "" for name in frame.columns if frame[name].hasnans})


def check_rows(rows: int, where: str) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{where} is over the limit of {MAX_ROWS:,} rows. Split it, or audit a sample.")


def as_text(frame: pd.DataFrame, where: str, columns: Sequence[str] = ()) -> pd.DataFrame:
    """A DataFrame of any types as one that `read_table` could have returned."""
    check_rows(len(frame), where)
    found = match_columns([str(name) for name in frame.columns], columns, (), where)
    return pd.DataFrame({name: _text(frame.iloc[:, i]) for name, i in found.items()})


def match_columns(header: Sequence[str], columns: Sequence[str], optional: Sequence[str], where: str) -> dict[str, int]:
    """The position in `header` of each wanted column."""
    names = [name.strip() for name in header]
    if not columns and not optional:
        return {name: names.index(name) for name in names if name}
    found = {}
    for want in [*columns, *optional]:
        hits = [i for i, name in enumerate(names) if name == want]
        hits = hits or [i for i, name in enumerate(names) if fold_header(name) == fold_header(want)]
        if len(hits) > 1:
            raise InputError(f"{where} has {len(hits)} columns called {quoted(want)}. Rename all but one.")
        if hits:
            found[want] = hits[0]
        elif want in columns:
            raise InputError(
                f"{where} has no column {quoted(want)}; the nearest is {quoted(nearest(want, names))}. "
                f"Its columns are {listed(filter(None, names))}."
            )
    return found


def _value_text(value: Any) -> str:
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple | np.ndarray):
        return json.dumps(value.tolist() if isinstance(value, np.ndarray) else value, default=str)
    text = "" if value is pd.NA or value is pd.NaT else cell_text(value)
    return text.encode(errors="replace").decode()  # JSON can hold half of a surrogate pair


def _text(column: pd.Series) -> Any:
    if isinstance(column.dtype, pd.StringDtype):
        return (column.fillna("") if column.hasnans else column).astype("str").array
    return pd.array([_value_text(value) for value in column.tolist()], dtype="str")


def _grid(
    blocks: Iterator[pa.Table], path: Path, columns: Sequence[str], optional: Sequence[str]
) -> Iterator[pd.DataFrame]:
    header = [column[0].as_py() for column in next(blocks).columns]
    if not any(header):
        raise InputError(f"{path} is empty.")
    found = match_columns(header, columns, optional, str(path))
    for block in blocks:
        for noise in ([""] * len(header), header):  # empty rows, and the header again in joined exports
            same = pa.repeat(True, len(block))
            for column, cell in zip(block.columns, noise, strict=True):
                if pc.any(same).as_py():
                    same = pc.and_(same, pc.equal(pc.utf8_trim_whitespace(column), cell.strip()))
            block = block.filter(pc.invert(same)) if pc.any(same).as_py() else block
        yield pd.DataFrame({name: pd.array(block[i], dtype="str") for name, i in found.items()})


def _parquet(path: Path, columns: Sequence[str], optional: Sequence[str]) -> Iterator[pd.DataFrame]:
    try:
        with readable(path), pq.ParquetFile(path) as file:
            check_rows(file.metadata.num_rows, str(path))
            names = file.schema_arrow.names
            found = match_columns(names, columns, optional, str(path))
            for batch in file.iter_batches(5 * _CHUNK, columns=sorted({names[i] for i in found.values()})):
                frame = batch.to_pandas(integer_object_nulls=True, ignore_metadata=True)
                yield pd.DataFrame({name: _text(frame[names[i]]) for name, i in found.items()})
    except pa.ArrowException as error:
        raise InputError(f"{path} is not a readable parquet file: {error}") from None


def _json(path: Path, columns: Sequence[str], optional: Sequence[str]) -> Iterator[pd.DataFrame]:
    wanted = {fold_header(name) for name in [*columns, *optional]}
    records, seen, rows = (_flatten(record) for _, own in json_documents(path) for record in own), dict[str, None](), 0
    while chunk := list(islice(records, _CHUNK)):
        keys = dict.fromkeys(key for record in chunk for key in record)
        seen |= keys
        rows += len(chunk)
        # Exports leave out null fields, so a column is missing only if no record has it.
        names = [key for key in keys if not wanted or fold_header(key) in wanted]
        found = match_columns(names, (), [*columns, *optional], str(path))
        cells = {name: [_value_text(record.get(names[i])) for record in chunk] for name, i in found.items()}
        yield pd.DataFrame({name: [""] * len(chunk) for name in columns} | cells, dtype="str")
    if rows:
        match_columns(list(seen), columns, (), str(path))


def json_documents(path: Path) -> Iterator[tuple[Any, list[dict[str, Any]]]]:
    """Each JSON document in the file, with the records in it."""
    suffix = inner_suffix(path)
    with open_text(path) as stream:
        for line, text in enumerate([stream.read()] if suffix == ".json" else bounded_lines(stream, path), 1):
            try:
                document = parsed = json.loads(text) if text.strip() else []
            except (ValueError, RecursionError) as error:
                at = getattr(error, "lineno", 1) if suffix == ".json" else line
                raise InputError(
                    f"{path}, line {at}: not valid JSON ({getattr(error, 'msg', error)}). "
                    "A .json file holds one list of objects, a .jsonl file one object a line."
                ) from None
            if suffix == ".json" and isinstance(parsed, dict):
                lists = [value for value in parsed.values() if isinstance(value, list)]
                parsed = lists[0] if len(lists) == 1 else None  # as in {"rows": [...]}
            records = parsed if isinstance(parsed, list) else [parsed]
            if not all(isinstance(record, dict) for record in records):
                raise InputError(f"{path}: expected one JSON object for each row.")
            if records:
                yield document, records


def _flatten(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        flat |= _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat
