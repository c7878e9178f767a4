"""The figures, as SVG that stands alone: the report shows them, and a bundle has each as a file."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from casekit.display import Table, plain
from casekit.report.lettering import ems, two_lines

MOST_CLASSES = 20  # more would not be legible at the page's width
_AXIS_ENDS = (0.04, 0.1, 0.2, 0.4, 0.6, 1.0)


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    svg: str


def draw(title: str, caption: str, kind: str, **values: Any) -> Figure:
    svg = environment().get_template("figures.svg.jinja").render(kind=kind, title=title, **values)
    return Figure(title, caption, svg)


def rates_figure(table: Table) -> Figure | None:
    """For a table that has `rates`. A line without one is named too, since it may be the one with the errors."""
    rates = (table.rates or [])[:MOST_CLASSES]
    if len(rates) < 2 or all(rate.rate is None for rate in rates):
        return None
    word = "wrong" if "wrong" in table.headers else "unsupported"
    caption = f"Dots are the shares of labels that are {word}, and bars their 95% intervals."
    if len(rates) < len(table.rows):
        caption += f" Shown are the first {len(rates)} of {len(table.rows):,}."
    top = axis_end(max(rate.high or 0 for rate in rates))
    names = [row[0] for row in table.rows[: len(rates)]]
    return draw(table.title, caption, "rates", names=names, rates=rates, top=top, word=word)


def axis_end(highest: float) -> float:
    return next((end for end in _AXIS_ENDS if end >= highest), 1.0)


@cache
def environment() -> Environment:
    templates = Environment(
        loader=PackageLoader("casekit.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["plain"] = plain  # XML allows no control characters
    templates.filters |= {"ems": ems, "two_lines": two_lines}
    return templates
