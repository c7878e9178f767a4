"""Finding the header in a grid of cells, and telling its rows from what else stands there."""

from collections import Counter
from collections.abc import Sequence
from datetime import date

import numpy as np

from casekit.tables.names import fold_header

Row = list[str]

HEAD_ROWS = 60


def cell_text(value: object) -> str:
    """A typed cell as the text that a person would see in it."""
    if value is None:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return value.isoformat() if isinstance(value, date) else str(value)


def find_header(rows: list[Row], wanted: Sequence[str], number: int | None = None) -> tuple[tuple[int, int, int], int]:
    """How well the rows fit a table with the wanted columns, and its header's position: `number`, or a guess."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled) or (number or 0) > len(rows):
        return (0, 0, 0), (number or 1) - 1
    names = {fold_header(name) for name in wanted}
    hits = [len(names & {fold_header(cell[:200]) for cell in row}) for row in rows]
    usual = (Counter(count for count in filled if count > 1).most_common(1) or [(1, 0)])[0][0]

    def wide_enough(i: int) -> bool:
        unnamed_index = len(rows[i]) > 1 and not rows[i][0].strip() and bool(rows[i][1].strip())  # as pandas writes it
        return filled[i] + unnamed_index >= usual

    start = (
        number - 1 if number else hits.index(max(hits)) if any(hits) else next(filter(wide_enough, range(len(rows))))
    )
    width = len(rows[start])
    regular = sum(len(row) == width for row in rows[start:]) if width > 1 else 0
    return (hits[start], regular, width), start


class Noise:
    """Tells the rows under a header that hold no record: empty ones, the header again, and a survey's own headers."""

    def __init__(self, header: Row) -> None:
        self._header = [name.strip() for name in header]
        # Qualtrics puts each question's wording, and then its import id, under the column's name.
        self._survey = next((i for i, name in enumerate(self._header) if name in ("ResponseId", "StartDate")), None)

    def __contains__(self, row: Row) -> bool:
        if self._survey is not None and row[self._survey :][:1]:
            cell = row[self._survey]
            if cell in ("Response ID", "Start Date") or cell.startswith('{"ImportId"'):
                return True
        first = row[0].strip() if row else ""
        if first and first != self._header[0]:  # nearly every row
            return False
        cells = [cell.strip() for cell in (row + [""] * len(self._header))[: len(self._header)]]
        return not any(cells) or cells == self._header
