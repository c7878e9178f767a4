"""A copy of the user's own table in which some cells of one column are replaced, and two columns are added."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from casekit.tables.cells import list_items
from casekit.tables.csvfile import dialect
from casekit.tables.decoding import inner_suffix, open_text
from casekit.tables.exports import export_reader
from casekit.tables.grids import Noise
from casekit.tables.jsonfile import json_documents
from casekit.tables.layout import Layout
from casekit.tables.table import CSV, JSON, WORKBOOK, grid_rows, match_columns, value_text

PREVIOUS, SOURCE = "casekit_previous_label", "casekit_source"


class Edit(NamedTuple):
    """A row's labels from now on, whose decision that is, and the new label's parent if the table has one."""

    labels: list[str]
    source: str
    parent: str | None = None


@dataclass(frozen=True)
class Edits:
    """`by_row` is keyed by a row's place as `read_table` counts. `separator` joins several labels in a cell."""

    column: str
    by_row: Mapping[int, Edit]
    separator: str | None = None
    parent_column: str | None = None

    def cells(self, edit: Edit, old: Callable[[str], Any]) -> dict[str, Any]:
        """The row's new values by column, each in the form of the `old` one."""
        before = old(self.column)
        listed = list_items(before.strip()) if isinstance(before, str) else None
        if isinstance(before, list | tuple | np.ndarray):
            label: Any = [_like(name, before[0] if len(before) else "") for name in edit.labels]
        elif listed is not None and edit.labels != [before]:
            numbers = "'" not in before and '"' not in before
            items = [_like(name, 0 if numbers else "") for name in edit.labels]
            label = repr(items) if before.strip().startswith("['") else json.dumps(items, ensure_ascii=False)
        elif len(edit.labels) == 1:
            label = _like(edit.labels[0], before)
        else:
            label = self.separator.join(edit.labels) if self.separator else json.dumps(edit.labels, ensure_ascii=False)
        cells = {self.column: label, PREVIOUS: before, SOURCE: edit.source}
        if self.parent_column and edit.parent:
            cells[self.parent_column] = _like(edit.parent, old(self.parent_column))
        return cells

    def positions(self, header: Sequence[str], where: str) -> dict[str, int]:
        """Where each column that may change is. The added ones come last, unless an earlier fix added them."""
        positions = match_columns(header, [self.column, *filter(None, [self.parent_column])], [PREVIOUS, SOURCE], where)
        positions.setdefault(PREVIOUS, len(header))
        positions.setdefault(SOURCE, max(len(header), positions[PREVIOUS] + 1))
        return positions


def same_format(source: Path, target: Path) -> bool:
    return inner_suffix(source) == target.suffix.lower()


def has_plain_column(source: Path, layout: Layout, column: str) -> bool:
    """Whether the column is one of the file's own, and not nested or worked out from an annotation tool's fields."""
    if inner_suffix(source) in JSON:
        names = list(
            {
                key: None
                for document in islice(json_documents(source, layout.encoding), 1000)
                for record in document.records
                for key in record
            }
        )
    elif inner_suffix(source) == ".parquet":
        return True
    else:
        names = next(grid_rows(source, layout))
    return not export_reader(names) and bool(match_columns(names, (), [column], str(source)))


def write_edited(source: Path, layout: Layout, target: Path, edits: Edits) -> None:
    editors = {CSV: _csv, WORKBOOK: _workbook, JSON: _json, (".parquet",): _parquet}
    [editor] = [editor for suffixes, editor in editors.items() if inner_suffix(source) in suffixes]
    editor(source, layout, target, edits)


def edited_frame(frame: pd.DataFrame, edits: Edits, where: str) -> pd.DataFrame:
    frame = frame.assign(**{name: "" for name in (PREVIOUS, SOURCE) if name not in frame})
    positions = edits.positions([str(name) for name in frame.columns], where)
    columns = {name: frame.iloc[:, i].tolist() for name, i in positions.items()}
    for row, edit in edits.by_row.items():
        for name, value in edits.cells(edit, {name: cells[row] for name, cells in columns.items()}.get).items():
            columns[name][row] = value_text(value) if name == PREVIOUS else value
    for name, values in columns.items():
        frame.isetitem(positions[name], pd.Series(values, index=frame.index, dtype=object))
    return frame


def _like(label: str, old: Any) -> Any:
    """The new label as a number, if the old one was."""
    if isinstance(old, int | float) and not isinstance(old, bool):
        for kind in (type(old), float):
            try:
                return kind(label)
            except ValueError:
                continue
    return label


def _with_edits(rows: Iterable[list[str]], header: list[str], edits: Edits) -> Iterator[tuple[list[str], Edit | None]]:
    noise, place = Noise(header), -1
    for row in rows:
        counted = row not in noise
        place += counted
        yield row, edits.by_row.get(place) if counted else None


def _csv(source: Path, layout: Layout, target: Path, edits: Edits) -> None:
    with open_text(source, layout.encoding) as stream, target.open("w", encoding=layout.encoding, newline="") as file:
        line_end = "\r\n" if stream.readline().endswith("\r\n") else "\n"
        stream.seek(0)
        rows, writer = (
            csv.reader(stream, **dialect(layout)),
            csv.writer(file, lineterminator=line_end, **dialect(layout)),
        )
        writer.writerows(islice(rows, (layout.header or 1) - 1))
        header = next(rows)
        at = edits.positions(header, str(source))
        width = max(len(header), at[SOURCE] + 1)
        named = (header + ["", ""])[:width]
        named[at[PREVIOUS]], named[at[SOURCE]] = PREVIOUS, SOURCE
        writer.writerow(named)
        for row, edit in _with_edits(rows, header, edits):
            cells = named if row == header else (row + [""] * width)[:width] if row else []
            if edit:
                for name, value in edits.cells(edit, {name: cells[i] for name, i in at.items()}.get).items():
                    cells[at[name]] = value
            writer.writerow(cells)


def _workbook(source: Path, layout: Layout, target: Path, edits: Edits) -> None:
    """Other sheets, styles and formulas stay."""
    import openpyxl

    header, *rows = grid_rows(source, layout)
    book = openpyxl.load_workbook(source, keep_vba=source.suffix.lower() == ".xlsm")
    sheet, top = book[layout.sheet] if layout.sheet else book.worksheets[0], layout.header or 1
    at = edits.positions(header + [""] * (max(map(len, rows)) - len(header)), str(source))
    for name in (PREVIOUS, SOURCE):
        sheet.cell(top, at[name] + 1, name).font = copy(sheet.cell(top, at[edits.column] + 1).font)
    for number, (_, edit) in enumerate(_with_edits(rows, header, edits), top + 1):
        if edit:
            old = {name: sheet.cell(number, i + 1).value for name, i in at.items()}
            for name, value in edits.cells(edit, old.get).items():
                cell = sheet.cell(number, at[name] + 1, value)
                if isinstance(value, str):
                    cell.data_type = "s"  # never a formula
    book.save(target)


def _parquet(source: Path, layout: Layout, target: Path, edits: Edits) -> None:
    table = pq.read_table(source)
    existing = [
        table.column_names[i]
        for i in edits.positions(table.column_names, str(source)).values()
        if i < table.num_columns
    ]
    frame = edited_frame(pd.DataFrame(table.select(existing).to_pydict(), dtype=object), edits, str(source))
    for name, values in frame.items():
        if name in existing:
            field = table.field(name)
            table = table.set_column(table.column_names.index(name), field, pa.array(values.tolist()).cast(field.type))
        else:
            table = table.append_column(name, pa.array(values.tolist(), pa.string()))
    pq.write_table(table, target)


def _json(source: Path, layout: Layout, target: Path, edits: Edits) -> None:
    place = 0
    with target.open("w", encoding="utf-8", errors="backslashreplace") as file:
        for document in json_documents(source, layout.encoding):
            for record in document.records:
                record |= {name: None for name in (PREVIOUS, SOURCE) if name not in record}
                if edit := edits.by_row.get(place):
                    keys = {name: list(record)[i] for name, i in edits.positions(list(record), str(source)).items()}
                    cells = edits.cells(edit, {name: record[key] for name, key in keys.items()}.get)
                    record |= {keys[name]: value for name, value in cells.items()}
                place += 1
            file.write(json.dumps(document.rebuilt(), ensure_ascii=False) + "\n")
