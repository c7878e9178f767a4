"""Sentences and tables in the terminal. Users' text is never markup or a control sequence."""

import re
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from casekit.output.layout import Table

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MOST_ROWS = 40


def plain(text: str) -> str:
    return _CONTROL.sub(" ", text)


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
            console.print(_grid(table, console.width))
            if len(table.rows) > _MOST_ROWS:
                console.print(f"… and {len(table.rows) - _MOST_ROWS:,} more; --json has them all.")
            console.print()
    for line in lines:
        console.print(Text(plain(line)), soft_wrap=not console.is_terminal)
    for note in notes:
        console.print(Text(plain(note), "yellow"), soft_wrap=not console.is_terminal)


def _grid(table: Table, width: int) -> RichTable:
    grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1 if width > 100 else 0, 0, 0))
    for i, header in enumerate(table.headers):
        grid.add_column(Text(plain(header)), justify="left" if i < table.names else "right", overflow="fold")
    for row in table.rows[:_MOST_ROWS]:
        grid.add_row(*(Text(plain(cell[:200])) for cell in row))
    return grid
