"""Progress bars and notices, on standard error."""

import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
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
    from tqdm import tqdm

    is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    with ExitStack() as stack:

        def new_bar(title: str, total: int | None) -> Advance:
            return stack.enter_context(tqdm(desc=title, total=total, leave=False, disable=not is_watched)).update

        yield new_bar


def each_of(items: Sequence[Item], title: str) -> Iterator[Item]:
    """The items, under a bar."""
    with bars() as new_bar:
        advance = new_bar(title, len(items))
        for item in items:
            yield item
            advance(1)
