"""A cell that holds several class names: a list, or names with a mark between."""

from casekit.corpus.rubric import Rubric
from casekit.tables.cells import list_items


def recorded_labels(cell: str, separator: str | None, rubric: Rubric | None = None) -> list[str]:
    """The labels in a cell of the label column. A class's whole name is never split."""
    if rubric and rubric.find(cell) >= 0:
        return [cell]
    items = list_items(cell)
    if items is None:
        items = cell.split(separator) if separator else [cell]
    return [item.strip() for item in items if item.strip()]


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
