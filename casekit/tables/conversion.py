"""Files as one typed table, for writing in another format; and edits of a DataFrame."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from casekit.tables import gaps, parquet
from casekit.tables.cells import cell_text, typed_like
from casekit.tables.columns import LEFT_OUT, TASK, match_columns, unique_names
from casekit.tables.layout import Layout
from casekit.tables.records import flattened
from casekit.tables.table import Edits, by_sheet, format_of, joined, plain_records


def whole_frame(files: Sequence[tuple[Path, Layout]]) -> pd.DataFrame:
    """Every row and column, with its type. Nested fields become columns."""
    parts = [(path, part) for path, layout in files for part in by_sheet(path, layout)]
    tables = [next(gaps.as_meant([_typed(path, layout)], layout)) for path, layout in parts]
    tables = [part.view.shared(table) if part.view else table for table, (_, part) in zip(tables, parts, strict=True)]
    return tables[0] if len(parts) == 1 else pd.concat(joined(tables, parts), ignore_index=True)


def written_names(files: Sequence[tuple[Path, Layout]]) -> dict[str, str]:
    """For the columns of `whole_frame`, what the files call them. That differs for blank and repeated names."""
    headers = [format_of(path).header(path, by_sheet(path, layout)[0]) for path, layout in reversed(files)]
    return {ours: theirs for header in headers for ours, theirs in zip(unique_names(header), header, strict=True)}


def edited_frame(frame: pd.DataFrame, edits: Edits, added: Sequence[str]) -> pd.DataFrame:
    """A copy. Columns keep their types where the new values allow it."""
    frame = frame.assign(**{name: "" for name in added if name not in frame})
    names = list({name: None for cells in edits.values() for name in cells})
    positions = match_columns([*map(str, frame.columns)], (), names, "The table") if names else {}
    for name, i in positions.items():
        column = frame.iloc[:, i]
        values = column.tolist()
        example = next(filter(cell_text, values), "")
        for row in (row for row, cells in edits.items() if name in cells):
            like = values[row] if cell_text(values[row]) else example
            values[row] = typed_like(edits[row][name], "" if name in added else like)
        frame.isetitem(i, _series_like(values, column))
    return frame


def to_arrow(frame: pd.DataFrame) -> pa.Table:
    """A column of mixed types becomes text."""

    def array(column: pd.Series) -> pa.Array:
        try:
            return pa.array(column, from_pandas=True)
        except (pa.ArrowException, OverflowError, UnicodeError):
            return pa.array([*map(cell_text, column)])

    return pa.table([array(column) for _, column in frame.items()], names=[*map(str, frame.columns)])


def _typed(path: Path, layout: Layout) -> pd.DataFrame:
    if format_of(path) is parquet and layout.export == "none":
        return parquet.typed_frame(path)
    frame = pd.DataFrame(map(flattened, plain_records(path, layout)), dtype=object)
    return frame.drop(columns=[LEFT_OUT, TASK], errors="ignore") if layout.export != "none" else frame


def _series_like(values: list[object], column: pd.Series) -> pd.Series:
    new = pd.Series(values, index=column.index, dtype=object)
    if isinstance(column.dtype, pd.CategoricalDtype):
        more = new[new.notna() & ~new.isin(column.cat.categories)].unique().tolist()
        return new.astype(column.cat.add_categories(more).dtype)
    try:
        typed = new.astype(column.dtype)
    except (ValueError, TypeError):
        return new
    return typed if [*map(cell_text, typed)] == [*map(cell_text, new)] else new
