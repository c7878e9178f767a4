"""Any supported table as DataFrames of text, and a copy of it in which some cells read otherwise."""

import glob
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain, count, pairwise
from pathlib import Path
from typing import IO, Protocol

import pandas as pd

from casekit.errors import InputError, quoted
from casekit.tables import csvfile, gaps, jsonfile, parquet, workbook
from casekit.tables.columns import FILE, GrowingColumn, match_columns, text_column, unique_names
from casekit.tables.decoding import inner_suffix
from casekit.tables.exports import Export, recognise
from casekit.tables.layout import Layout
from casekit.tables.names import fold_header
from casekit.tables.other_formats import refuse_other_format
from casekit.tables.records import Patch, Record, find_cells, first_cells, record_chunks, with_cells

MAX_ROWS = 10_000_000

# For each row that changes, counted from 0, the text that `read_table` is to give in each of some columns.
Edits = Mapping[int, Mapping[str, str]]


class FileFormat(Protocol):
    """A module for a file format. Its functions count the same rows, and take a detected layout of one sheet."""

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
    refuse_other_format(path)
    for module in _FORMATS:
        if inner_suffix(path) in module.SUFFIXES:
            return module
    raise InputError(f"{path}: casekit reads .csv, .tsv, .xlsx, .jsonl, .json and .parquet files. Save it as one.")


def read_table(
    path: Path | str, columns: Sequence[str] = (), optional: Sequence[str] = (), layout: Layout | None = None
) -> pd.DataFrame:
    """Read a table with every cell as text: "NA" and "007" stay as typed, and an empty cell is "".

    Args:
        path: A csv, tsv, xlsx, jsonl, json or parquet file.
        columns: Columns that it must have. The result spells them as they are asked for.
        optional: Columns to read if it has them. With neither list, every column is read.
        layout: The encoding, delimiter, header row or sheets, where they should not be detected. One sheet
            is read unless it names more.

    Example:
        rows = casekit.read_table("requests.csv", ["text", "label"], optional=["city"])
    """
    path = Path(path)
    layout = _as_typed(layout, [*columns, *optional])
    check_rows(format_of(path).count_rows(path, format_of(path).detect_layout(path, layout), MAX_ROWS), str(path))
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
    stated = _as_typed(layout, [*columns, *optional])
    parts = by_sheet(path, detect_layout(path, stated))
    parts = parts if stated.sheets else parts[:1]  # a codebook may have a sheet for each edition
    return chain.from_iterable([_chunks(path, part, columns, optional) for part in parts])


def _as_typed(layout: Layout | None, wanted: Sequence[str]) -> Layout:
    """No word is taken for an empty cell unless the layout says so: in a file of answers, NULL may be a class."""
    layout = layout or Layout()
    return replace(layout, wanted=[*layout.wanted, *wanted], empty=layout.empty or ())


def _chunks(path: Path, layout: Layout, columns: Sequence[str], optional: Sequence[str]) -> Iterator[pd.DataFrame]:
    if layout.export == "none":
        return gaps.as_meant(format_of(path).chunks(path, layout, columns, optional), layout)
    return record_chunks(plain_records(path, layout), columns, optional, str(path))


def detect_layout(path: Path, stated: Layout) -> Layout:
    module = format_of(path)
    layout = module.detect_layout(path, stated)
    if module is jsonfile and (layout.records is None or not layout.export):  # either may take parsing all of it
        check_rows(jsonfile.count_rows(path, layout, MAX_ROWS), str(path))
        layout = replace(layout, records=layout.records or jsonfile.find_records(path, layout))
    if module not in (csvfile, workbook):  # the others have nulls, and no row above another
        layout = replace(layout, empty=layout.empty or (), fill_down=())
    first = by_sheet(path, layout)[0]
    if not layout.export:
        layout = replace(layout, export=recognise(next(module.records(path, first), {})))
    if layout.fill_down:
        match_columns(unique_names(module.header(path, first)), layout.fill_down, (), str(path))
    if layout.empty is None:
        layout = replace(layout, empty=gaps.empty_words(next(module.chunks(path, first, (), ()), pd.DataFrame())))
    return layout


def by_sheet(path: Path, layout: Layout) -> list[Layout]:
    """A layout for each sheet that is read, or just this one."""
    if format_of(path) is not workbook or len(layout.sheets) < 2:
        return [layout]
    return [workbook.detect_layout(path, replace(layout, sheet=name)) for name in layout.sheets]


def unread_parts(path: Path, layout: Layout) -> list[str]:
    """Phrases for whatever of the file is not read as rows."""
    module = format_of(path)
    parts = []
    if module is workbook and layout.sheets:
        parts += [f"the sheet {quoted(name)}" for name in workbook.sheet_names(path) if name not in layout.sheets]
    if module is jsonfile and layout.records:
        others = [name for name in jsonfile.record_lists(path, layout) if name != layout.records]
        parts += [f"the list under {quoted(name)}" for name in others]
    for part in by_sheet(path, layout) if module in (csvfile, workbook) else []:
        where = f" of {quoted(part.sheet)}" if len(layout.sheets) > 1 else ""
        if above := part.rows_above:
            parts.append(f"{'the row' if above == 1 else f'the {above:,} rows'} above the header{where}")
        parts += [f"row {number}{where}, a second header" for number in part.header_rows[1:]]
    return parts


def plain_records(path: Path, layout: Layout) -> Iterator[Record]:
    """The file's records or, for an annotation tool's export, the rows that it is read as."""
    for part in by_sheet(path, layout):
        yield from format_of(path).records(path, part) if layout.export == "none" else _export(path, part).rows()


def write_patched(path: Path, layout: Layout, edits: Edits, added: Sequence[str], out: IO[bytes]) -> None:
    """Write a copy of the file with these edits, and with the `added` columns."""
    edits = {row: own_cells(cells, layout) for row, cells in edits.items()} if layout.view else edits
    parts = by_sheet(path, layout)
    if len(parts) == 1:
        format_of(path).write_patched(path, layout, _patch(path, layout, edits, added), out)
        return
    sizes = [sum(1 for _ in plain_records(path, part)) for part in parts]
    by_part = zip(parts, split_edits(edits, sizes), strict=True)
    workbook.write_sheets(path, [(part, _patch(path, part, its_edits, added)) for part, its_edits in by_part], out)


def own_cells(cells: Mapping[str, str], layout: Layout) -> dict[str, str]:
    """By the file's own columns, and without those that are only other files'."""
    return {own: cell for name, cell in cells.items() if (own := layout.view.own_name(name) if layout.view else name)}


def split_edits(edits: Edits, sizes: Sequence[int]) -> list[Edits]:
    """Those of each part of a table, with its rows counted from 0."""
    return [
        {row - start: cells for row, cells in edits.items() if start <= row < end}
        for start, end in pairwise(accumulate(sizes, initial=0))
    ]


def _patch(path: Path, layout: Layout, edits: Edits, added: Sequence[str]) -> Patch:
    if layout.fill_down and edits:
        with_gaps = read_table(path, layout.fill_down, layout=replace(layout, fill_down=()))
        edits = gaps.keeping_groups(edits, with_gaps, str(path))
    rewrite: Callable[[Mapping[str, str], Record], Record]
    if layout.export == "none":
        names = {name for cells in edits.values() for name in cells} - set(added)
        rewrite = partial(with_cells, examples=first_cells(names, plain_records(path, layout)))
    else:
        rewrite = _export(path, layout).with_cells
    return Patch({row: partial(rewrite, gaps.as_written(cells, layout)) for row, cells in edits.items()}, added)


def absent_cells(files: Sequence[tuple[Path, Layout]], edits: Edits) -> dict[int, list[str]]:
    """By row, the empty cells that no patch can fill: a missing annotation, or a field that JSON has no place for."""
    if not edits or all(layout.export == "none" and format_of(path) is not jsonfile for path, layout in files):
        return {}
    edited = {name: "" for cells in edits.values() for name in cells}
    absent = {}
    rows = count()
    for path, layout in files:
        export = None if layout.export == "none" else _export(path, layout)
        names = set(own_cells(edited, layout))
        examples = first_cells(names, plain_records(path, layout))
        can_be_added = {name for name, cell in examples.items() if cell.can_be_added}
        for record, row in zip(plain_records(path, layout), rows, strict=False):
            if row in edits:
                left_out = names - find_cells(names, record).keys() - can_be_added
                absent[row] = [
                    name
                    for name in own_cells(edits[row], layout)
                    if name in left_out or (export and export.is_a_question(name))
                ]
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
    columns = defaultdict[str, GrowingColumn](GrowingColumn)
    rows = 0
    for chunk in chunks:
        check_rows(rows + len(chunk), where)
        for name, cells in chunk.items():
            columns[name].extend(cells, start=rows)
        rows += len(chunk)
    if not rows:
        raise InputError(f"{where} has no rows.")
    return pd.DataFrame({name: column.finished(rows) for name, column in columns.items()}, copy=False)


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


def part_names(parts: Sequence[tuple[Path, Layout]]) -> list[str]:
    """Each file's name, with the sheet's where several of one workbook are read."""
    names = file_names([path for path, _ in parts])
    return [
        f"{name} [{layout.sheet}]" if names.count(name) > 1 else name
        for name, (_, layout) in zip(names, parts, strict=True)
    ]


def joined(tables: Sequence[pd.DataFrame], parts: Sequence[tuple[Path, Layout]]) -> list[pd.DataFrame]:
    """Ready to be stacked: columns go by their first spelling, and FILE says where each row is from."""
    spelt: dict[str, str] = {}
    aligned = []
    for table, file in zip(tables, part_names(parts), strict=True):
        names = {name: spelt.get(fold_header(name), name) for name in table.columns}
        spelt.update({fold_header(name): name for name in names.values()})
        table = table.rename(columns=names) if len(set(names.values())) == len(names) else table
        aligned.append(table if FILE in table else table.assign(**{FILE: file}))  # `fix` may have written it
    return aligned


def read_several(
    files: Sequence[tuple[Path, Layout]], columns: Sequence[str] = (), optional: Sequence[str] = ()
) -> tuple[pd.DataFrame, list[int]]:
    """The table, and the number of rows of each file. Of files with a view, one is enough to have each of `columns`."""
    parts = [(path, part) for path, layout in files for part in by_sheet(path, layout)]
    tables = []
    sizes = Counter[Path]()
    for path, layout in parts:
        tables.append(_read_shared(path, columns, optional, layout))
        sizes[path] += len(tables[-1])
        check_rows(sizes.total(), "data")
    table = collect(joined(tables, parts), "data") if len(parts) > 1 else tables[0]
    if lacking := [name for name in columns if name not in table]:
        raise InputError(f"No file under `data` has a column {quoted(lacking[0])}.")
    return table, list(sizes.values())


def _read_shared(path: Path, columns: Sequence[str], optional: Sequence[str], layout: Layout) -> pd.DataFrame:
    if not (view := layout.view):
        return read_table(path, columns, optional, layout)
    if not (wanted := [*columns, *optional]):
        return view.shared(read_table(path, layout=layout))
    others = [name for name in dict.fromkeys(view.sources(wanted)) if name not in view.required]
    table = view.shared(read_table(path, view.required, others, layout), wanted)
    return table[[name for name in table.columns if name in wanted]]
