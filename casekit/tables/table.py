"""Any supported table as DataFrames of text: "NA" and "007" stay as typed, and an empty cell is ""."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from casekit.errors import InputError, listed, nearest, quoted
from casekit.tables.csvfile import count_rows, csv_layout, csv_rows
from casekit.tables.decoding import detect_encoding, inner_suffix, readable
from casekit.tables.exports import export_reader
from casekit.tables.grids import Noise, Row, cell_text
from casekit.tables.jsonfile import Record, flattened, json_documents
from casekit.tables.layout import Layout
from casekit.tables.names import fold_header
from casekit.tables.workbook import workbook_layout, workbook_rows

MAX_ROWS = 10_000_000
CSV, WORKBOOK, JSON = (".csv", ".tsv", ".txt", ".tab"), (".xlsx", ".xlsm"), (".json", ".jsonl", ".ndjson")
_CHUNK = 5000  # rows; more would no longer fit the processor's cache while they are turned into columns
_PACK = 20  # chunks are packed as they come: thousands of small buffers would waste half as much again
_UNNAMED = "Unnamed: 0"  # pandas' own name for its index, once saved


def read_table(
    path: Path | str, columns: Sequence[str] = (), optional: Sequence[str] = (), layout: Layout | None = None
) -> pd.DataFrame:
    """Read a table with every cell as text: "NA" and "007" stay as typed, and an empty cell is "".

    Args:
        path: A csv, tsv, xlsx, jsonl, json or parquet file.
        columns: Columns that it must have. The result spells them as they are asked for.
        optional: Columns to read if it has them. With neither list, every column is read.
        layout: The encoding, delimiter, header row or sheet, where they should not be detected.

    Example:
        rows = casekit.read_table("requests.csv", ["text", "label"], optional=["city"])
    """
    path, layout = Path(path), layout or Layout()
    if inner_suffix(path) in CSV:  # counting is several times as quick as reading, so too many rows are refused soon
        layout = detect_layout(path, replace(layout, wanted=[*layout.wanted, *columns, *optional]))
        check_rows(count_rows(path, layout, MAX_ROWS), str(path))
    return collect(read_chunks(path, columns, optional, layout), str(path))


def read_chunks(
    path: Path | str, columns: Sequence[str] = (), optional: Sequence[str] = (), layout: Layout | None = None
) -> Iterator[pd.DataFrame]:
    """`read_table` in pieces, with the same arguments, for a file of which most rows will be thrown away.

    Example:
        for chunk in casekit.read_chunks("requests.csv", ["text", "label"]):
            print(chunk["label"].value_counts())
    """
    path, layout = Path(path), layout or Layout()
    suffix, layout = (
        inner_suffix(path),
        detect_layout(path, replace(layout, wanted=[*layout.wanted, *columns, *optional])),
    )
    if suffix == ".parquet":
        return _parquet(path, columns, optional)
    if suffix in JSON:
        records = (record for document in json_documents(path, layout.encoding) for record in document.records)
        return _records(records, path, columns, optional)
    return _grid(grid_rows(path, layout), path, columns, optional)


def detect_layout(path: Path, stated: Layout) -> Layout:
    suffix = inner_suffix(path)
    if suffix in CSV:
        return csv_layout(path, stated)
    if suffix in WORKBOOK:
        return workbook_layout(path, stated)
    if suffix in JSON:
        return replace(stated, encoding=stated.encoding or detect_encoding(path))
    if suffix == ".parquet":
        return stated
    raise InputError(f"{path}: casekit reads .csv, .tsv, .xlsx, .jsonl, .json and .parquet files.")


def grid_rows(path: Path, layout: Layout) -> Iterator[Row]:
    return workbook_rows(path, layout) if inner_suffix(path) in WORKBOOK else csv_rows(path, layout)


def class_label_names(path: Path) -> dict[str, dict[str, str]]:
    """For each ClassLabel column of a parquet file from Hugging Face Datasets, the name of each number."""
    if inner_suffix(path) != ".parquet":
        return {}
    metadata = json.loads((pq.read_schema(path).metadata or {}).get(b"huggingface", b"{}"))
    names_by_column = {}
    for column, feature in metadata.get("info", {}).get("features", {}).items():
        feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)  # a list of labels
        if feature.get("_type") == "ClassLabel":
            names_by_column[column] = {str(number): name for number, name in enumerate(feature.get("names", []))}
    return names_by_column


def collect(chunks: Iterable[pd.DataFrame], where: str) -> pd.DataFrame:
    """Join chunks into one table, in less memory than `pandas.concat` needs.

    Args:
        chunks: DataFrames of text. A column that one of them lacks is "" in its rows.
        where: What to call the source in the InputError for no rows, or too many.

    Example:
        chunks = casekit.read_chunks("requests.csv", ["text", "label"])
        rows = casekit.collect((chunk[chunk["text"] != ""] for chunk in chunks), "requests.csv")
    """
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
    positions = match_columns([str(name) for name in frame.columns], columns, (), where)
    return pd.DataFrame({name: _text(frame.iloc[:, i]) for name, i in positions.items()})


def match_columns(header: Sequence[str], columns: Sequence[str], optional: Sequence[str], where: str) -> dict[str, int]:
    """The position in `header` of each wanted column."""
    names = [name.strip() for name in header]
    if not columns and not optional:
        return {name: names.index(name) for name in names if name}
    positions = {}
    for want in [*columns, *optional]:
        hits = [i for i, name in enumerate(names) if name == want]
        hits = hits or [i for i, name in enumerate(names) if fold_header(name) == fold_header(want)]
        if len(hits) > 1:
            raise InputError(f"{where} has {len(hits)} columns called {quoted(want)}. Rename all but one.")
        if hits:
            positions[want] = hits[0]
        elif want in columns:
            raise InputError(
                f"{where} has no column {quoted(want)}; the nearest is {quoted(nearest(want, names))}. "
                f"Its columns are {listed(filter(None, names))}."
            )
    return positions


def value_text(value: Any) -> str:
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple | np.ndarray):
        return json.dumps(value.tolist() if isinstance(value, np.ndarray) else value, default=str)
    text = "" if value is pd.NA or value is pd.NaT else cell_text(value)
    return text.encode(errors="replace").decode()  # JSON can hold half of a surrogate pair


def _text(column: pd.Series) -> Any:
    if isinstance(column.dtype, pd.StringDtype):
        return (column.fillna("") if column.hasnans else column).astype("str").array
    return pd.array([value_text(value) for value in column.tolist()], dtype="str")


def _grid(rows: Iterator[Row], path: Path, columns: Sequence[str], optional: Sequence[str]) -> Iterator[pd.DataFrame]:
    header = next(rows)
    if not any(header):
        raise InputError(f"{path} is empty.")
    noise, width = Noise(header), len(header)
    # Short rows are padded: spreadsheets leave out empty cells at the end.
    rows = (row if len(row) >= width else row + [""] * (width - len(row)) for row in rows if row not in noise)
    header = [header[0].strip() or _UNNAMED, *header[1:]]
    if export_reader(header):
        yield from _records((dict(zip(header, row, strict=False)) for row in rows), path, columns, optional)
        return
    positions = match_columns(header, columns, optional, str(path))
    while chunk := list(islice(rows, _CHUNK)):
        cells = {name: pa.array([row[i] for row in chunk], pa.large_string()) for name, i in positions.items()}
        yield pd.DataFrame({name: pd.array(values, dtype="str") for name, values in cells.items()})


def _parquet(path: Path, columns: Sequence[str], optional: Sequence[str]) -> Iterator[pd.DataFrame]:
    try:
        with readable(path), pq.ParquetFile(path) as file:
            check_rows(file.metadata.num_rows, str(path))
            names = file.schema_arrow.names
            positions = match_columns(names, columns, optional, str(path))
            numbered = class_label_names(path)
            for batch in file.iter_batches(20 * _CHUNK, columns=sorted({names[i] for i in positions.values()})):
                frame = batch.to_pandas(integer_object_nulls=True, ignore_metadata=True)
                for name in numbered.keys() & set(frame):  # -1 is how Datasets marks a row without a label
                    frame[name] = pd.Series(_text(frame[name])).replace("-1", "")
                yield pd.DataFrame({name: _text(frame[names[i]]) for name, i in positions.items()})
    except pa.ArrowException as error:
        raise InputError(f"{path} is not a readable parquet file: {error}") from None


def _records(
    records: Iterator[Record], path: Path, columns: Sequence[str], optional: Sequence[str]
) -> Iterator[pd.DataFrame]:
    wanted, seen, reader = {fold_header(name) for name in [*columns, *optional]}, dict[str, None](), None
    while chunk := list(islice(records, _CHUNK)):
        reader = reader if seen else export_reader({key for record in chunk for key in record})
        try:
            chunk = [flattened(reader(record) if reader else record) for record in chunk]
        except (AttributeError, KeyError, TypeError, IndexError) as error:
            raise InputError(
                f"{path} looks like an annotation tool's export, but a record is not one ({error})."
            ) from None
        keys = dict.fromkeys(key for record in chunk for key in record)
        seen |= keys
        # Exports leave out null fields, so a column is missing only if no record has it.
        names = [key for key in keys if not wanted or fold_header(key) in wanted]
        positions = match_columns(names, (), [*columns, *optional], str(path))
        cells = {name: [value_text(record.get(names[i])) for record in chunk] for name, i in positions.items()}
        yield pd.DataFrame({name: [""] * len(chunk) for name in columns} | cells, dtype="str")
    if seen:
        match_columns(list(seen), columns, (), str(path))
