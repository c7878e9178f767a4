"""Writing rows, graphs and settings to files."""

import codecs
import errno
import io
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
import yaml

from casekit.errors import InputError
from casekit.files import whole_file, whole_stream
from casekit.tables.cells import cell_text

TABLES = (".csv", ".tsv", ".xlsx", ".jsonl", ".json", ".parquet")
_XLSX_ROWS = 1_048_575
XLSX_CHARS = 32_767
_BATCH = 20_000
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_table(
    frame: pd.DataFrame, path: Path, inputs: Iterable[Path], classes: Sequence[str] = (), excel: bool = False
) -> None:
    """In the format that the suffix names. Parquet also keeps `classes`, the order of a row's targets.

    For `excel`, a CSV with accents gets a byte-order mark; without one, Excel assumes its own encoding.
    """
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata(
        {"classes": json.dumps(classes)} if classes else None
    )
    write_arrow(table, path, inputs, excel)


def write_arrow(table: pa.Table, path: Path, inputs: Iterable[Path], excel: bool, guard: bool = True) -> None:
    """`write_table` for an Arrow table. `guard` is that of `write_csv`."""
    suffix = path.suffix.lower()
    if suffix not in TABLES:
        raise InputError(f"{path}: the name must end in one of {', '.join(TABLES)}.")
    if suffix == ".xlsx" and len(table) > _XLSX_ROWS:
        raise InputError(f"{path}: a sheet holds {_XLSX_ROWS:,} rows, not {len(table):,}. Write .csv or .parquet.")
    with whole_stream(path, inputs) as file:
        if suffix == ".parquet":
            pyarrow.parquet.write_table(table, file, row_group_size=5 * _BATCH)
        elif suffix == ".jsonl":
            for batch in table.to_batches(_BATCH):
                file.writelines(json.dumps(row, default=str).encode() + b"\n" for row in batch.to_pylist())
        elif suffix == ".json":
            file.write(json.dumps(table.to_pylist(), default=str).encode())
        elif suffix == ".xlsx":
            _write_xlsx(table, file)
        else:
            if excel and not all(map(_is_ascii, table.columns)):
                file.write(codecs.BOM_UTF8)
            write_csv(table, file, "\t" if suffix == ".tsv" else ",", guard)


def write_csv(table: pa.Table, file: Any, separator: str = ",", guard: bool = True) -> None:
    """To `guard` it, text that a spreadsheet would run as a formula gets an apostrophe before it."""
    for number, batch in enumerate(_flat_batches(table)):
        columns = [guarded(column) if guard and _is_text(column) else column for column in batch.columns]
        options = pyarrow.csv.WriteOptions(include_header=number == 0, delimiter=separator)
        pyarrow.csv.write_csv(pa.table(columns, names=table.column_names), file, options)


def without_guards(column: pd.Series) -> pd.Series:
    """The texts as they were before `write_csv`, or a spreadsheet, put an apostrophe before a formula."""
    if not column.str.startswith("'").any():
        return column
    return column.str.replace(r"^'+(\s*[=+\-@])", r"\1", regex=True)


def longest_cell(table: pa.Table) -> int:
    return max((pc.max(pc.utf8_length(column)).as_py() or 0 for column in table.columns if _is_text(column)), default=0)


def text_cell(sheet: Any, value: Any) -> Any:
    """An xlsx cell in which text is never a formula."""
    from openpyxl.cell.cell import WriteOnlyCell

    from casekit.tables.worksheet_xml import escaped

    if isinstance(value, bytes) or getattr(value, "tzinfo", None):  # a sheet has neither
        value = cell_text(value)
    if not isinstance(value, str):
        return WriteOnlyCell(sheet, value)
    cell = WriteOnlyCell(sheet, _NOT_XML.sub(" ", escaped(value))[:XLSX_CHARS])
    cell.data_type = "s"
    return cell


def write_graphml(graph: Any, path: Path, inputs: Iterable[Path]) -> None:
    import networkx

    with whole_file(path, inputs) as scratch:
        networkx.write_graphml(networkx.relabel_nodes(graph, lambda name: _NOT_XML.sub(" ", name)), scratch)


def write_yaml(contents: Mapping[Path, Any]) -> None:
    """New files only: people edit these."""
    for path in contents:
        if path.exists():
            raise InputError(f"{path} exists. Move it away, or write to another folder.")
    for path, content in contents.items():
        with whole_file(path) as scratch:
            scratch.write_text(yaml.safe_dump(content, sort_keys=False, allow_unicode=True), encoding="utf-8")


@contextmanager
def new_sheet(title: str, file: Any) -> Iterator[Any]:
    """A sheet to append rows to, which is then written to `file` as a workbook. A full disk is an OSError."""
    from lxml.etree import SerialisationError
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    sheet = book.create_sheet(title)
    content = io.BytesIO()
    try:
        yield sheet
        book.save(content)
    except SerialisationError as error:  # openpyxl keeps the rows in a temporary file, and lxml writes that
        for stream in (sheet._rows, sheet._writer):  # or each would fail again, aloud, when it is collected
            with suppress(SerialisationError, AttributeError):
                stream.close()
        code = getattr(errno, str(error).removeprefix("IO_"), errno.EIO)
        raise OSError(code, f"{os.strerror(code)} (in the folder for temporary files)") from error
    file.write(content.getbuffer())


def _write_xlsx(table: pa.Table, file: Any) -> None:
    with new_sheet("rows", file) as sheet:
        sheet.freeze_panes = "A2"
        for letter, name in zip("ABCDEFGHIJKLMNOP", table.column_names, strict=False):
            sheet.column_dimensions[letter].width = {"text": 80, "label": 25, "acceptable": 40}.get(name, 14)
        sheet.append([text_cell(sheet, name) for name in table.column_names])
        for batch in _flat_batches(table):
            for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                sheet.append([text_cell(sheet, value) for value in row])


def _is_text(column: Any) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def _is_ascii(column: Any) -> bool:
    column = pc.list_flatten(column) if pa.types.is_list(column.type) else column
    return not _is_text(column) or pc.all(pc.string_is_ascii(column), min_count=0).as_py()


def guarded(column: Any) -> Any:
    formula = pc.and_not(
        pc.match_substring_regex(column, r"^\s*[=+\-@]"), pc.match_substring_regex(column, r"^[+-]?[\d.]+$")
    )
    return pc.if_else(formula, pc.binary_replace_slice(column, 0, 0, "'"), column)


def _flat_batches(table: pa.Table) -> Iterator[pa.Table]:
    """With lists as text: numbers as JSON, and a set as a recorded judge's column would hold it."""
    for start in range(0, max(1, len(table)), _BATCH):
        batch = table.slice(start, _BATCH)
        yield pa.table([_flat(column) for column in batch.columns], names=table.column_names)


def _flat(column: Any) -> Any:
    if pa.types.is_dictionary(column.type):
        return column.cast(column.type.value_type)
    if not pa.types.is_nested(column.type):
        return column
    if not pa.types.is_list(column.type) or pa.types.is_nested(column.type.value_type):
        return pa.array([*map(cell_text, column.to_pylist())], pa.string())
    if not _is_text(pa.array([], column.type.value_type)):
        return pc.binary_join_element_wise("[", pc.binary_join(column.cast(pa.list_(pa.string())), ", "), "]", "")
    cells = [
        names if names is None else "|".join(names) if names and "|" not in "".join(names) else json.dumps(names)
        for names in column.to_pylist()
    ]
    return pa.array(cells, type=pa.string())
