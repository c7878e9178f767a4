"""A table as CSV: the numbers behind its cells, each in a column of its own."""

import codecs
import io
from collections.abc import Iterator, Sequence

import pyarrow as pa

from casekit.display import NOTHING, Cell, Table
from casekit.tables.writing import guarded, write_csv


def as_csv(table: Table) -> bytes:
    """With a byte-order mark if it has accents, or Excel would assume its own encoding."""
    headers, columns = zip(*_columns(table), strict=True)
    file = io.BytesIO()
    write_csv(pa.table([*columns], names=guarded(pa.array(headers)).to_pylist()), file)
    content = file.getvalue()
    return content if content.isascii() else codecs.BOM_UTF8 + content


def _columns(table: Table) -> Iterator[tuple[str, Sequence[object]]]:
    """A column of intervals alone bounds the one before it, and takes its name. Words among numbers are a `note`."""
    name = ""
    for header, cells in zip(table.headers, zip(*table.rows, strict=True), strict=True):
        values = [cell.values if isinstance(cell, Cell) else {} for cell in cells]
        parts = dict.fromkeys(part for own in values for part in own)
        if "value" in parts or not parts:
            name = header
        for part in parts:
            yield name if part == "value" else f"{name} {part}", [own.get(part) for own in values]
        words = [None if own or cell == NOTHING else cell for cell, own in zip(cells, values, strict=True)]
        if any(words) or not parts:
            yield f"{name} note" if parts else name, pa.array(words, pa.string())
