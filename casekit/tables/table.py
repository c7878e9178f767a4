"""Any supported table as DataFrames of text, and a copy of it in which some cells read otherwise."""

import glob
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Protocol

import pandas as pd
import pyarrow as pa

from casekit.errors import InputError, quoted
from casekit.tables import csvfile, jsonfile, parquet, workbook
from casekit.tables.columns import CHUNK_ROWS, FILE, match_columns, text_column
from casekit.tables.decoding import inner_suffix
from casekit.tables.exports import Export, recognise
from casekit.tables.layout import Layout
from casekit.tables.names import fold_header
from casekit.tables.records import Patch, Record, flattened, record_chunks, with_cells

MAX_ROWS = 10_000_000
_PACK = 20  # small chunks are packed as they come: thousands of small buffers would waste half as much again

# For each row that changes, counted from 0, the text that `read_table` is to give in each of some columns.
Edits = Mapping[int, Mapping[str, str]]


class FileFormat(Protocol):
    """A module for a file format. All of its functions count the same rows, and take what `detect_layout` gave."""

    @property
    def SUFFIXES(self) -> Sequence[str]: ...

    def detect_layout(self, path: Path, stated: Layout) -> Layout: ...

    def count_rows(self, path: Path, layout: Layout, most: int) -> int:
        """Quickly. It need be right only about whether they are over `most`."""

    def header(self, path: Path, layout: Layout) -> list[str]: ...

    def records(self, path: Path, layout: Layout) -> Iterator[Record]:
        """With the types that the file has."""

    def chunks(
        self, path: Path, layout: Layout, columns: Sequence[str], optional: Sequence[str]
    ) -> Iterator[pd.DataFrame]:
        """As text."""

    def write_patched(self, path: Path, layout: Layout, patch: Patch, out: IO[bytes]) -> None:
        """A copy in which nothing else differs."""


_FORMATS: list[FileFormat] = [csvfile, workbook, jsonfile, parquet]


def format_of(path: Path) -> FileFormat:
    for module in _FORMATS:
        if inner_suffix(path) in module.SUFFIXES:
            return module
    raise InputError(f"{path}: casekit reads .csv, .tsv, .xlsx, .jsonl, .json and .parquet files.")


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
    path = Path(path)
    layout = layout or Layout()
    layout = format_of(path).detect_layout(path, replace(layout, wanted=[*layout.wanted, *columns, *optional]))
    check_rows(format_of(path).count_rows(path, layout, MAX_ROWS), str(path))
    return collect(read_chunks(path, columns, optional, layout), str(path))


def read_chunks(
    path: Path | str, columns: Sequence[str] = (), optional: Sequence[str] = (), layout: Layout | None = None
) -> Iterator[pd.DataFrame]:
    """`read_table` in pieces, with the same arguments, for a file of which most rows will be thrown away.

    Example:
        for chunk in casekit.read_chunks("requests.csv", ["text", "label"]):
            print(chunk["label"].value_counts())
    """
    path = Path(path)
    layout = layout or Layout()
    layout = detect_layout(path, replace(layout, wanted=[*layout.wanted, *columns, *optional]))
    if layout.export == "none":
        return format_of(path).chunks(path, layout, columns, optional)
    return record_chunks(plain_records(path, layout), columns, optional, str(path))


def detect_layout(path: Path, stated: Layout) -> Layout:
    layout = format_of(path).detect_layout(path, stated)
    if layout.export:
        return layout
    if format_of(path) is jsonfile:  # its first record may take parsing all of it
        check_rows(jsonfile.count_rows(path, layout, MAX_ROWS), str(path))
    return replace(layout, export=recognise(next(format_of(path).records(path, layout), {})))


def plain_records(path: Path, layout: Layout) -> Iterator[Record]:
    """The file's records or, for an annotation tool's export, the rows that it is read as."""
    return format_of(path).records(path, layout) if layout.export == "none" else iter(_export(path, layout).rows())


def write_patched(path: Path, layout: Layout, edits: Edits, added: Sequence[str], out: IO[bytes]) -> None:
    """Write a copy of the file with these edits, and with the `added` columns."""
    rewrite = with_cells if layout.export == "none" else _export(path, layout).with_cells
    patch = Patch({row: partial(rewrite, cells) for row, cells in edits.items()}, added)
    format_of(path).write_patched(path, layout, patch, out)


def absent_cells(files: Sequence[tuple[Path, Layout]], edits: Edits) -> dict[int, list[str]]:
    """By row, the edited fields that its JSON record leaves out. They read as empty, and no patch fills them."""
    if not any(format_of(path) is jsonfile for path, _ in files):
        return {}
    records = (record for path, layout in files for record in plain_records(path, layout))
    absent = {}
    for row, record in zip(range(max(edits, default=-1) + 1), records, strict=False):
        if row in edits:
            present = set(map(fold_header, flattened(record)))
            absent[row] = [name for name in edits[row] if fold_header(name) not in present]
    return absent


def _export(path: Path, layout: Layout) -> Export:
    return Export(str(layout.export), format_of(path).records(path, layout), layout.wanted, str(path))


def collect(chunks: Iterable[pd.DataFrame], where: str) -> pd.DataFrame:
    """Join chunks into one table, in less memory than `pandas.concat` needs.

    Args:
        chunks: DataFrames of text. A column that one of them lacks is "" in its rows.
        where: What to call the source in the InputError for no rows, or too many.

    Example:
        chunks = casekit.read_chunks("requests.csv", ["text", "label"])
        rows = casekit.collect((chunk[chunk["text"] != ""] for chunk in chunks), "requests.csv")
    """
    packed = []
    loose = []
    rows = 0
    for chunk in chunks:
        rows += len(chunk)
        check_rows(rows, where)
        loose.append(chunk)
        if len(loose) == _PACK and len(chunk) <= CHUNK_ROWS:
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
    return pd.DataFrame({name: text_column(frame.iloc[:, i]) for name, i in positions.items()})


def data_files(names: Iterable[str], folder: Path) -> list[Path]:
    """In the order given, a pattern's matches by name, and each once."""
    files: dict[Path, Path] = {}
    for name in map(os.path.expanduser, names):
        paths = [folder / name]
        if glob.escape(name) != name and not paths[0].exists():
            paths = [folder / match for match in sorted(glob.glob(name, root_dir=folder, recursive=True))]
            paths = [path for path in paths if path.is_file() and not path.name.startswith("~$")]  # Excel's lock file
            if not paths:
                raise InputError(f"data: no file in {folder} matches {quoted(name)}.")
        for path in paths:
            files.setdefault(path.resolve(), path)
    return list(files.values())


def file_names(paths: Sequence[Path]) -> list[str]:
    """Each path from the folder that they share."""
    shared = os.path.commonpath([os.path.abspath(path.parent) for path in paths])
    return [Path(os.path.abspath(path)).relative_to(shared).as_posix() for path in paths]


def joined(tables: Sequence[pd.DataFrame], paths: Sequence[Path]) -> list[pd.DataFrame]:
    """Ready to be stacked: columns go by their first spelling, and FILE says where each row is from."""
    spelt: dict[str, str] = {}
    aligned = []
    for table, file in zip(tables, file_names(paths), strict=True):
        names = {name: spelt.get(fold_header(name), name) for name in table.columns}
        spelt.update({fold_header(name): name for name in names.values()})
        table = table.rename(columns=names) if len(set(names.values())) == len(names) else table
        aligned.append(table if FILE in table else table.assign(**{FILE: file}))  # `fix` may have written it
    return aligned


def read_several(
    files: Sequence[tuple[Path, Layout]], columns: Sequence[str] = (), optional: Sequence[str] = ()
) -> tuple[pd.DataFrame, list[int]]:
    """The table, and the number of rows of each file."""
    tables = []
    rows = 0
    for path, layout in files:
        tables.append(read_table(path, columns, optional, layout))
        check_rows(rows := rows + len(tables[-1]), "data")
    table = collect(joined(tables, [path for path, _ in files]), "data") if len(files) > 1 else tables[0]
    return table, [*map(len, tables)]
