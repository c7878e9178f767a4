"""Tables that other libraries hold in memory, as pandas DataFrames, through Arrow's stream protocol."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import pyarrow as pa

from casekit.errors import InputError, listed, quoted
from casekit.tables.names import fold_header
from casekit.tables.parquet import flat, names_in_schema

_CLASS_LABELS = "casekit_class_labels"  # in a frame's `attrs`


def is_a_table(value: Any) -> bool:
    """A column offers a stream too, but has no columns."""
    return hasattr(value, "__arrow_c_stream__") and hasattr(value, "columns")


def as_pandas(data: Any) -> pd.DataFrame:
    """A ClassLabel column has its names in place of numbers. A struct's fields become columns."""
    if isinstance(data, pd.DataFrame):
        return data
    table = _as_arrow(data)
    class_labels = names_in_schema(table.schema)
    table = flat(table)
    table = table.cast(pa.schema([field.with_type(_plain(field.type)) for field in table.schema]))
    frame = table.to_pandas(integer_object_nulls=True, ignore_metadata=True)
    class_labels = {column: names for column, names in class_labels.items() if column in frame}
    for column, names in class_labels.items():
        frame[column] = [_named(cell, names, column) for cell in table[column].to_pylist()]
    if class_labels:
        frame.attrs[_CLASS_LABELS] = {fold_header(column): [*names.values()] for column, names in class_labels.items()}
    return frame


def declared_classes(frame: pd.DataFrame, column: str) -> list[str]:
    """The names of a column that was a ClassLabel, in the order of their numbers."""
    return frame.attrs.get(_CLASS_LABELS, {}).get(fold_header(column), [])


def _as_arrow(data: Any) -> pa.Table:
    if isinstance(data, Mapping) and hasattr(data, "with_format"):
        raise InputError(f"The data set has the splits {listed(data)}. Give one of them, as in data['train'].")
    if hasattr(data, "with_format") and hasattr(data, "__len__"):
        # A Hugging Face data set offers no stream. Its own table would lack the effect of `select` and `shuffle`.
        return data.with_format("arrow")[:].replace_schema_metadata(data.features.arrow_schema.metadata)
    if hasattr(data, "__arrow_c_stream__"):
        try:
            return pa.RecordBatchReader.from_stream(data).read_all()
        except pa.ArrowException as error:
            raise InputError(f"This {type(data).__name__} cannot be read as a table: {error}") from None
    raise InputError(
        f"from_frame takes a pandas or polars DataFrame, an Arrow table or a Hugging Face Dataset, and not "
        f"{quoted(type(data).__name__)}. Collect a lazy or streamed table first. For a file, run `casekit init`."
    )


def _plain(kind: pa.DataType) -> pa.DataType:
    """Without the string views and dictionaries that polars hands over, not all of which pandas takes."""
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), _plain(kind.value_type), kind.ordered)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.large_list(_plain(kind.value_type))
    return pa.large_string() if pa.types.is_string_view(kind) else kind


def _named(cell: Any, names: Mapping[str, str], column: str) -> Any:
    if isinstance(cell, list):
        return [name for item in cell if (name := _named(item, names, column)) is not None]
    if cell is None or cell == -1:  # how Datasets marks a row without a label
        return None
    if str(cell) not in names:
        raise InputError(f"Column {quoted(column)} holds {quoted(cell)}, for which its ClassLabel has no name.")
    return names[str(cell)]
