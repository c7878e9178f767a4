"""A copy of the user's own table in which some cells of one column are replaced, and two columns are added."""

import csv
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from casekit.corpus.formats.csvfile import csv_layout
from casekit.corpus.formats.decoding import inner_suffix, open_text, written_encoding
from casekit.corpus.formats.grids import cell_text, is_noise, sheet_layout
from casekit.corpus.formats.table import json_documents, match_columns

PREVIOUS, SOURCE = "casekit_previous_label", "casekit_source"


class Edit(NamedTuple):
    label: str
    source: str


@dataclass(frozen=True)
class Edits:
    """`by_row` is keyed by a row's place as `read_table` counts. `wanted` are the columns that find the header."""

    column: str
    by_row: Mapping[int, Edit]
    wanted: Sequence[str]


def same_format(source: Path, target: Path) -> bool:
    return inner_suffix(source) == target.suffix.lower()


def is_nested(source: Path, column: str) -> bool:
    """Whether the column is no field of the file's records, but lies deeper."""
    if _EDITORS.get(inner_suffix(source)) is not _json:
        return False
    keys = {key: None for _, records in islice(json_documents(source), 1000) for own in records for key in own}
    return not match_columns(list(keys), (), [column], str(source))


def write_edited(source: Path, target: Path, edits: Edits) -> None:
    _EDITORS.get(inner_suffix(source), _csv)(source, target, edits)


def edited_frame(frame: pd.DataFrame, edits: Edits, where: str) -> pd.DataFrame:
    frame = frame.copy()
    [at] = match_columns([str(name) for name in frame.columns], [edits.column], (), where).values()
    labels = frame.iloc[:, at].tolist()
    previous, sources = (frame[name].tolist() if name in frame else [""] * len(frame) for name in (PREVIOUS, SOURCE))
    for row, edit in edits.by_row.items():
        previous[row], sources[row] = cell_text(labels[row]), edit.source
        labels[row] = _like(edit.label, labels[row])
    frame.isetitem(at, pd.Series(labels, index=frame.index))
    return frame.assign(**{PREVIOUS: previous, SOURCE: sources})


def _like(label: str, old: Any) -> Any:
    """The new label as a number, if the old one was."""
    if isinstance(old, int | float) and not isinstance(old, bool):
        for kind in (type(old), float):
            try:
                return kind(label)
            except ValueError:
                continue
    return label


class _Grid:
    """Where the label and the added columns are in a grid. A file that was corrected before has them already."""

    def __init__(self, header: list[str], edits: Edits, where: str) -> None:
        self.header, self._edits = header, edits
        found = match_columns(header, [edits.column], [PREVIOUS, SOURCE], where)
        self.label = found[edits.column]
        self.previous = found.get(PREVIOUS, len(header))
        self.source = found.get(SOURCE, max(len(header), self.previous + 1))

    def with_edits(self, rows: Iterable[list[str]]) -> Iterator[tuple[list[str], Edit | None]]:
        place = -1
        for row in rows:
            counted = not is_noise(row, self.header)
            place += counted
            yield row, self._edits.by_row.get(place) if counted else None


def _csv(source: Path, target: Path, edits: Edits) -> None:
    with open_text(source) as stream:
        layout = csv_layout(stream, edits.wanted)
        with target.open("w", encoding=written_encoding(source), newline="") as file:
            rows, writer = (
                csv.reader(stream, delimiter=layout.delimiter, skipinitialspace=True),
                csv.writer(file, delimiter=layout.delimiter, lineterminator=layout.line_end),
            )
            writer.writerows(islice(rows, layout.header))
            grid = _Grid(next(rows), edits, str(source))
            width = max(len(grid.header), grid.source + 1)

            def padded(row: list[str]) -> list[str]:
                return (row + [""] * width)[:width]

            header = padded(grid.header)
            header[grid.previous], header[grid.source] = PREVIOUS, SOURCE
            writer.writerow(header)
            for row, edit in grid.with_edits(rows):
                cells = header if row == grid.header else padded(row) if row else []
                if edit:
                    cells[grid.previous], cells[grid.source], cells[grid.label] = (
                        row[grid.label],
                        edit.source,
                        edit.label,
                    )
                writer.writerow(cells)


def _workbook(source: Path, target: Path, edits: Edits) -> None:
    """Other sheets, styles and formulas stay."""
    import openpyxl

    values = openpyxl.load_workbook(source, read_only=True, data_only=True)
    try:
        shown, start = sheet_layout(values, edits.wanted)
        rows = [[*map(cell_text, row)] for row in islice(shown.values, start, None)]
    finally:
        values.close()
    book = openpyxl.load_workbook(source, keep_vba=source.suffix.lower() == ".xlsm")
    sheet, grid = book[shown.title], _Grid(rows[0] + [""] * (max(map(len, rows)) - len(rows[0])), edits, str(source))

    def put(row: int, column: int, value: Any) -> Any:
        cell = sheet.cell(start + row + 1, column + 1, value)
        if isinstance(value, str):
            cell.data_type = "s"  # never a formula
        return cell

    for column, name in ((grid.previous, PREVIOUS), (grid.source, SOURCE)):
        put(0, column, name).font = copy(sheet.cell(start + 1, grid.label + 1).font)
    for number, (row, edit) in enumerate(grid.with_edits(rows[1:]), 1):
        if edit:
            old = sheet.cell(start + number + 1, grid.label + 1).value
            put(number, grid.previous, _like(row[grid.label], old))
            put(number, grid.source, edit.source)
            put(number, grid.label, _like(edit.label, old))
    book.save(target)


def _parquet(source: Path, target: Path, edits: Edits) -> None:
    table = pq.read_table(source)
    [at] = match_columns(table.column_names, [edits.column], (), str(source)).values()
    own = [table.column_names[at], *(name for name in (PREVIOUS, SOURCE) if name in table.column_names)]
    frame = edited_frame(pd.DataFrame(table.select(own).to_pydict(), dtype=object), edits, str(source))
    labels = pa.array(frame[own[0]].tolist())
    if pa.types.is_string(labels.type) or pa.types.is_integer(labels.type) or pa.types.is_floating(labels.type):
        labels = labels.cast(table.field(at).type)
    table = table.set_column(at, table.field(at), labels).drop_columns(own[1:])
    for name in (PREVIOUS, SOURCE):
        table = table.append_column(name, pa.array(frame[name].tolist(), pa.string()))
    pq.write_table(table, target)


def _json(source: Path, target: Path, edits: Edits) -> None:
    place = 0
    with target.open("w", encoding="utf-8", errors="backslashreplace") as file:
        for document, records in json_documents(source):
            for record in records:
                record.setdefault(PREVIOUS, None)
                record.setdefault(SOURCE, None)
                if edit := edits.by_row.get(place):
                    key = list(record)[match_columns(list(record), [edits.column], (), str(source))[edits.column]]
                    record |= {PREVIOUS: record[key], SOURCE: edit.source, key: _like(edit.label, record[key])}
                place += 1
            file.write(json.dumps(document, ensure_ascii=False) + "\n")


_EDITORS = (
    dict.fromkeys([".xlsx", ".xlsm"], _workbook)
    | dict.fromkeys([".json", ".jsonl", ".ndjson"], _json)
    | {".parquet": _parquet}
)
