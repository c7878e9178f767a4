"""A cell that holds several class names: a list, or names with a mark between."""

from collections.abc import Callable

from casekit.corpus.config import Config
from casekit.corpus.rubric import Rubric
from casekit.tables.cells import list_items
from casekit.tables.names import fold

_MOST_PARTS = 12  # of one name


def recorded_labels(cell: str, separator: str | None, is_name: Callable[[str], bool]) -> list[str]:
    """The labels in a cell of the label column. A whole name is never split, also where it holds the separator."""
    if is_name(cell):
        return [cell]
    if (items := list_items(cell)) is None:
        items = _split(cell, separator, is_name) if separator else [cell]
    return [item.strip() for item in items if item.strip()]


def _split(cell: str, separator: str, is_name: Callable[[str], bool]) -> list[str]:
    parts = cell.split(separator)
    labels = []
    while parts:
        longer = range(min(len(parts), _MOST_PARTS), 1, -1)
        length = next((length for length in longer if is_name(separator.join(parts[:length]))), 1)
        labels.append(separator.join(parts[:length]))
        del parts[:length]
    return labels


def known_names(rubric: Rubric, config: Config) -> Callable[[str], bool]:
    """Tells the labels that corpus.yaml names: as classes, catch-alls or no label."""
    others = set(map(fold, [*config.exclude, *config.missing]))
    return lambda label: rubric.find(label) >= 0 or fold(label) in others


def parse_set(cell: str, rubric: Rubric) -> list[str] | None:
    """The names in a judge's or a reviewer's answer, or None for a blank. They may still be off the list."""
    cell = cell.strip()
    if not cell:
        return None
    if rubric.find(cell) >= 0:
        return [cell]
    if (items := list_items(cell)) is not None:
        return items
    inner = cell[1:-1].strip() if cell.startswith("[") and cell.endswith("]") else cell
    # Class names may hold commas, so another separator counts only if it leaves nothing but classes.
    splits = [[inner], *([name.strip() for name in inner.split(mark) if name.strip()] for mark in "|;,\n#")]
    plain = [name.strip() for name in cell.split("|") if name.strip()]
    return next((names for names in splits if names and rubric.find_set(names) is not None), plain or [cell])
