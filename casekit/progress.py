"""Progress bars and notices, on standard error."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from rich import progress
from rich.console import Console

log = logging.getLogger("casekit")

Advance = Callable[[int], None]
NewBar = Callable[[str, int | None], Advance]


@contextmanager
def bars() -> Iterator[NewBar]:
    """Yield `new_bar(title, total)`, which returns the function that advances that bar.

    `total` is None if it is unknown. Bars show only in a terminal or a notebook, and go when the block ends.

    Example:
        with casekit.bars() as new_bar:
            advance = new_bar("pages", len(pages))
            for page in pages:
                advance(1)
    """
    console = Console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    shown = console.is_terminal or console.is_jupyter
    with progress.Progress(*columns, console=console, transient=True, disable=not shown) as display:
        yield lambda title, total: partial(display.advance, display.add_task(title, total=total))
