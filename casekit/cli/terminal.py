"""Sentences and tables on one screen of the terminal. Users' text is never markup or a control sequence."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.table import Table as RichTable
from rich.text import Text

from casekit.display import NOTHING, Table, plain

_SCREEN_LINES = 24
_SCREEN_COLUMNS = 100  # sentences are counted as if no screen were wider
_FEWEST_ROWS = 4  # fewer would not be worth a title and headers
_COLUMN_WIDTHS = range(70, 23, -1)  # the least still holds a score with its interval
_CELL_LINES = 1.8  # folded between words, that much text takes two lines
_MOST_CHARACTERS = 400  # of any cell: a column's value can be a whole text


def show(
    lines: Iterable[str] = (), tables: Iterable[Table] = (), notes: Iterable[str] = (), stderr: bool = False
) -> None:
    """Tables first, so that the findings end up where the eye is. They get the room that the sentences leave."""
    console = Console(stderr=stderr, highlight=False)
    if not console.is_terminal:
        console.width = 200
    sentences = [*(Text(plain(line)) for line in lines), *(Text(plain(note), "yellow") for note in notes)]
    room = _SCREEN_LINES - sum(len(text.wrap(console, min(console.width, _SCREEN_COLUMNS))) for text in sentences)
    tables = [table for table in tables if table.rows]

    def height(rows: int) -> int:
        parts = [part for table in tables if not table.whole for part in _drawn(table, rows, console.width)]
        return len(console.render_lines(Group(*parts)))

    rows = max(_FEWEST_ROWS, bisect(range(1, _SCREEN_LINES), room, key=height))
    for table in tables:
        console.print(Group(*_drawn(table, rows, console.width)))
    for text in sentences:
        console.print(text, soft_wrap=not console.is_terminal)


def _drawn(table: Table, most_rows: int, width: int) -> Iterator[RenderableType]:
    rows = table.rows if table.whole else table.rows[:most_rows]
    cut = f" ({len(rows)} of {len(table.rows):,}; --json has all)" if len(rows) < len(table.rows) else ""
    yield Text(plain(table.title) + cut, "bold")
    for columns in _split_to_fit(_widths(table, rows, width), table.names, width):
        yield _grid(table, rows, columns)
        yield Text()


def _widths(table: Table, rows: Sequence[Sequence[str]], width: int) -> dict[int, int]:
    """Of each column that holds anything. The widest give way first."""
    wanted = {
        i: max(map(cell_len, [header, *(row[i] for row in rows)]))
        for i, header in enumerate(table.headers)
        if i == 0 or any(row[i] not in ("", NOTHING) for row in rows)
    }
    for most in _COLUMN_WIDTHS:
        widths = {i: min(own, most) for i, own in wanted.items()}
        if _total(widths) <= width:
            break
    return widths


def _total(widths: dict[int, int]) -> int:
    return sum(widths.values()) + 2 * (len(widths) - 1)


def _split_to_fit(widths: dict[int, int], names: int, width: int) -> list[dict[int, int]]:
    """In as many parts as the terminal needs. Each part repeats the first names."""
    first = {i: own for i, own in widths.items() if i < min(names, 2)}
    repeated = first if _total(first) < width / 2 else {0: widths[0]}
    parts = [dict(first)]
    for i in sorted(widths.keys() - first.keys()):
        if _total(parts[-1] | {i: widths[i]}) > width:
            parts.append(dict(repeated))
        parts[-1][i] = widths[i]
    return parts


def _grid(table: Table, rows: Sequence[Sequence[str]], columns: dict[int, int]) -> RichTable:
    grid = RichTable(box=None, pad_edge=False, padding=(0, 2, 0, 0), header_style="underline")
    for i, width in columns.items():
        justify: Literal["left", "right"] = "left" if i < table.names else "right"
        grid.add_column(Text(plain(table.headers[i])), justify=justify, overflow="fold", width=width)
    for row in rows:
        cells = {i: Text(plain(row[i][:_MOST_CHARACTERS])) for i in columns}
        if not table.whole:
            for i, cell in cells.items():
                cell.truncate(int(_CELL_LINES * columns[i]), overflow="ellipsis")
        grid.add_row(*cells.values())
    return grid
