"""Sentences and tables in the terminal. Users' text is never markup or a control sequence."""

from collections.abc import Iterable
from typing import Literal

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from casekit.display import Table, plain

_MAX_ROWS = 20  # so that a table and the findings under it fit a screen; --json has the rest


def show(
    lines: Iterable[str] = (), tables: Iterable[Table] = (), notes: Iterable[str] = (), stderr: bool = False
) -> None:
    """Tables first, so that the findings end up where the eye is."""
    console = Console(stderr=stderr, highlight=False)
    if not console.is_terminal:
        console.width = 200
    for table in tables:
        if table.rows:
            console.print(Text(plain(table.title), "bold"), soft_wrap=True)
            for i, columns in enumerate(_split_to_fit(table, console.width)):
                if i:
                    console.print()
                console.print(_grid(table, columns))
            if len(table.rows) > _MAX_ROWS:
                console.print(f"… and {len(table.rows) - _MAX_ROWS:,} more; --json has them all.")
            console.print()
    for line in lines:
        console.print(Text(plain(line)), soft_wrap=not console.is_terminal)
    for note in notes:
        console.print(Text(plain(note), "yellow"), soft_wrap=not console.is_terminal)


def _split_to_fit(table: Table, width: int) -> list[dict[int, int]]:
    """The width of each column, in as many parts as the terminal needs. Each part repeats the first names."""
    cells = [[header, *(row[i] for row in table.rows[:_MAX_ROWS])] for i, header in enumerate(table.headers)]
    widths = {i: min(max(map(cell_len, column)), width // 3 + 4) for i, column in enumerate(cells)}
    parts = [{i: widths[i] for i in range(min(table.names, 2))}]
    repeated = {i: column_width for i, column_width in parts[0].items() if i == 0 or sum(parts[0].values()) < width / 2}
    for i in range(len(parts[0]), len(widths)):
        if sum(parts[-1].values()) + widths[i] + 2 * len(parts[-1]) > width:
            parts.append(dict(repeated))
        parts[-1][i] = widths[i]
    return parts


def _grid(table: Table, columns: dict[int, int]) -> RichTable:
    grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for i, width in columns.items():
        justify: Literal["left", "right"] = "left" if i < table.names else "right"
        grid.add_column(Text(plain(table.headers[i])), justify=justify, overflow="fold", max_width=width)
    for row in table.rows[:_MAX_ROWS]:
        grid.add_row(*(Text(plain(row[i][:400])) for i in columns))
    return grid
