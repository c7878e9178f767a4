"""Parquet files."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from casekit.errors import InputError, listed, quoted
from casekit.tables.cells import cell_text
from casekit.tables.columns import CHUNK_ROWS, match_columns, text_column
from casekit.tables.decoding import readable
from casekit.tables.layout import Layout
from casekit.tables.records import Patch, Record

SUFFIXES = (".parquet",)


def detect_layout(path: Path, stated: Layout) -> Layout:
    return stated


def count_rows(path: Path, layout: Layout, most: int) -> int:
    with _opened(path) as file:
        return file.metadata.num_rows


def header(path: Path, layout: Layout) -> list[str]:
    with _opened(path) as file:
        return file.schema_arrow.names


def records(path: Path, layout: Layout) -> Iterator[Record]:
    with _opened(path) as file:
        for batch in file.iter_batches(CHUNK_ROWS // 10):  # few, since often only the first is wanted
            yield from batch.to_pylist()


def chunks(path: Path, layout: Layout, columns: Sequence[str], optional: Sequence[str]) -> Iterator[pd.DataFrame]:
    numbered = class_label_names(path)
    with _opened(path) as file:
        schema = file.schema_arrow
        fields = {name: field.name for field in schema for name in flat(pa.schema([field]).empty_table()).schema.names}
        names = list(fields)
        positions = match_columns(names, columns, optional, str(path))
        for batch in file.iter_batches(20 * CHUNK_ROWS, columns=sorted({fields[names[i]] for i in positions.values()})):
            frame = flat(pa.Table.from_batches([batch])).to_pandas(integer_object_nulls=True, ignore_metadata=True)
            for name in numbered.keys() & set(frame):  # -1 is how Datasets marks a row without a label
                frame[name] = pd.Series(text_column(frame[name])).replace("-1", "")
            yield pd.DataFrame({name: text_column(frame[names[i]]) for name, i in positions.items()})


def write_patched(path: Path, layout: Layout, patch: Patch, out: IO[bytes]) -> None:
    """The schema and its metadata stay, and so does the compression."""
    with _opened(path) as file:
        table = file.read()
        first_group = file.metadata.row_group(0)
    for name in (name for name in patch.added if name not in table.column_names):
        table = table.append_column(name, pa.repeat("", len(table)))
    rows = np.array(sorted(patch.rows), dtype=int)
    old = table.take(rows).to_pylist()
    new = [patch.rows[row](record) for row, record in zip(rows.tolist(), old, strict=True)]
    for i, field in enumerate(table.schema):
        values = [record[field.name] for record in new]
        if values != [record[field.name] for record in old]:
            if table[i].null_count == len(table) and (pa.types.is_null(field.type) or pa.types.is_floating(field.type)):
                field = field.with_type(pa.string())  # an empty column got its type by default
                table = table.set_column(i, field, pa.nulls(len(table), field.type))
            table = table.set_column(
                i, field, _replaced(table[i], rows, values, f"{path}: column {quoted(field.name)}")
            )
    compression = first_group.column(0).compression.replace("UNCOMPRESSED", "NONE")
    pq.write_table(table, out, compression=compression, row_group_size=first_group.num_rows or None)


def typed_frame(path: Path) -> pd.DataFrame:
    def dtype(kind: pa.DataType) -> pd.ArrowDtype | None:
        return None if pa.types.is_dictionary(kind) else pd.ArrowDtype(kind)

    with _opened(path) as file:
        return flat(file.read()).to_pandas(types_mapper=dtype, ignore_metadata=True)


def class_label_names(path: Path) -> dict[str, dict[str, str]]:
    """For each ClassLabel column of a file from Hugging Face Datasets, the name of each number."""
    if path.suffix.lower() not in SUFFIXES:
        return {}
    with _opened(path) as file:
        return names_in_schema(file.schema_arrow)


def names_in_schema(schema: pa.Schema) -> dict[str, dict[str, str]]:
    metadata = json.loads((schema.metadata or {}).get(b"huggingface", b"{}"))
    names_by_column = {}
    for column, feature in metadata.get("info", {}).get("features", {}).items():
        feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)  # a list of labels
        if feature.get("_type") == "ClassLabel":
            names_by_column[column] = {str(number): name for number, name in enumerate(feature.get("names", []))}
    return names_by_column


def flat(table: pa.Table) -> pa.Table:
    return flat(table.flatten()) if any(map(pa.types.is_struct, table.schema.types)) else table


def _replaced(column: pa.ChunkedArray, rows: np.ndarray, values: list[Any], where: str) -> pa.ChunkedArray:
    """A new category comes after the others, which keep their order."""
    is_categorical = pa.types.is_dictionary(column.type)
    try:
        new = pa.array(values, column.type.value_type if is_categorical else column.type)
    except (pa.ArrowException, OverflowError):
        examples = listed(dict.fromkeys(map(cell_text, values)), 5)
        raise InputError(f"{where} is of type {column.type}, which cannot hold all of {examples}.") from None
    if is_categorical:
        new = new.dictionary_encode().cast(column.type)
    order = np.arange(len(column))
    order[rows] = len(column) + np.arange(len(rows))
    return pa.chunked_array([*column.chunks, new]).unify_dictionaries().take(order)


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with readable(path), pq.ParquetFile(path) as file:
            yield file
    except pa.ArrowException as error:
        raise InputError(f"{path} is not a readable parquet file: {error}") from None
