"""Progress bars and notices, on standard error."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TypeVar

log = logging.getLogger("casekit")

Item = TypeVar("Item")
Advance = Callable[[int], object]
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
    from rich import progress
    from rich.console import Console
    from tqdm import tqdm

    console = Console(stderr=True)
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    if console.is_jupyter:  # where rich would show nothing without ipywidgets
        with ExitStack() as stack:
            yield lambda title, total: stack.enter_context(tqdm(desc=title, total=total, leave=False)).update
        return
    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as display:
        yield lambda title, total: partial(display.advance, display.add_task(title, total=total))


def each_of(items: Sequence[Item], title: str) -> Iterator[Item]:
    """The items, under a bar."""
    with bars() as new_bar:
        advance = new_bar(title, len(items))
        for item in items:
            yield item
            advance(1)
