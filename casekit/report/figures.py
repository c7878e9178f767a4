"""The figures, as SVG that stands alone: the report shows them, and a bundle has each as a file."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from scipy.sparse import csr_array

from casekit.audit.result import Audit
from casekit.audit.sentences import says_something
from casekit.calibration.result import Calibration
from casekit.display import Table, plain
from casekit.sampling.survey import Breakdown
from casekit.taxonomy.graph import Graph

# More than these would not be legible at the page's width.
MOST_CLASSES = 20
_MAX_ARCS = 40
_MAX_PERIODS = 48
_WORST_CLASSES = 5
_DESTINATIONS = 2
_PERIODS_NAMED = 4  # on the axis, so that their names never meet


_AXIS_ENDS = (0.04, 0.1, 0.2, 0.4, 0.6, 1.0)


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    svg: str


def _drawn(title: str, caption: str, kind: str, **values: Any) -> Figure:
    svg = environment().get_template("figures.svg.jinja").render(kind=kind, title=title, **values)
    return Figure(title, caption, svg)


def rates_figure(table: Table) -> Figure | None:
    """For a table that has `rates`."""
    if not table.rates or len(table.rates) < 2:
        return None
    rates = table.rates[:MOST_CLASSES]
    caption = "Dots are the shares of labels that are unsupported, and bars their 95% intervals."
    if len(rates) < len(table.rates):
        caption += f" Shown are the first {len(rates)} of {len(table.rates):,}."
    top = _axis_end(max(rate.high or 0 for rate in rates))
    return _drawn(
        table.title, caption, "rates", names=[row[0] for row in table.rows[: len(rates)]], rates=rates, top=top
    )


def graph_figures(graph: Graph, confusions: dict[str, csr_array]) -> list[Figure]:
    """Both show the same classes in the same order, so that they can be read against each other."""
    if not graph.edges:
        return []
    all_names = list(graph.nodes)
    names = _classes_shown(graph)
    row = {name: i for i, name in enumerate(names)}
    edges = [edge for edge in graph.edges if edge.a in row and edge.b in row][:_MAX_ARCS]
    arcs = [(*sorted([row[edge.a], row[edge.b]]), edge.weight / edges[0].weight) for edge in reversed(edges)]
    caption = "What the judges accept together: the thicker the arc, the more texts fit both classes."
    if len(edges) < len(graph.edges):
        caption += f" Shown are {len(edges)} of the {len(graph.edges):,} links."
    if len(names) < len(all_names):
        caption += f" They are the heaviest among {len(names)} of the {len(all_names):,} classes."
    links = _drawn("The co-acceptability graph", caption, "graph", names=names, arcs=arcs)
    if not confusions:
        return [links]

    model = max(graph.confusion, key=lambda item: item.rho or -1).model
    positions = [all_names.index(name) for name in names]
    counts = confusions[model][positions][:, positions].toarray() * (1 - np.eye(len(positions), dtype=int))
    cells = [(i, j, int(n), math.sqrt(n / counts.max())) for (i, j), n in np.ndenumerate(counts) if n]
    caption = f"What {model} confuses: recorded class by row, predicted class by column."
    if len(confusions) > 1:
        caption += f" Of the {len(confusions)} models, it follows the graph most closely."
    return [links, _drawn("The confusion matrix", caption, "confusions", names=names, cells=cells)]


def reliability_figure(calibration: Calibration | None) -> Figure | None:
    if not calibration or not calibration.reliability:
        return None
    caption = "The nearer the dots are to the diagonal, the better the chances hold. Bars are 95% intervals."
    return _drawn("The reliability plot", caption, "reliability", bins=calibration.reliability)


def _classes_shown(graph: Graph) -> list[str]:
    """Every class if there is room, and otherwise those of the heaviest edges."""
    linked = [name for edge in graph.edges[:500] for name in (edge.a, edge.b)]
    others = list(graph.nodes) if len(graph.nodes) <= MOST_CLASSES else []
    names = list(dict.fromkeys(linked + others))[:MOST_CLASSES]
    # Sorting by cluster, finest merge first, puts classes that merge next to each other.
    for merge in graph.merges:
        place = {name: i for i, name in enumerate(names)}
        for group in merge.merged:
            inside = [name for name in group if name in place]
            place |= dict.fromkeys(inside, min(map(place.__getitem__, inside), default=0))
        names = sorted(names, key=place.__getitem__)
    return names


def trend_figure(by_period: list[Breakdown], measured: bool) -> Figure | None:
    shown = by_period[-_MAX_PERIODS:]
    periods = [(i, period) for i, period in enumerate(shown) if says_something(period)]
    periods = [(i - periods[0][0], period) for i, period in periods]
    if len(periods) < 2:
        return None
    # One thin period must not flatten the others, so its range may run off the top.
    usual_high = float(np.quantile([period.unsupported.high or 0 for _, period in periods], 0.8))
    top = _axis_end(max(usual_high, *(period.unsupported.rate or 0 for _, period in periods)))
    caption = (
        f"The share of {'labels' if measured else 'the judged labels'} that are unsupported. Bars are 95% intervals."
    )
    if left_out := len(by_period) - len(periods):
        caption += f" Periods that are left out, as older or for too few answers: {left_out:,}."
    slots = periods[-1][0] + 1
    named = [slots - 1]
    for slot, _ in reversed(periods):
        if named[-1] - slot >= slots / _PERIODS_NAMED:
            named.append(slot)
    return _drawn("The rate by period", caption, "trend", periods=periods, slots=slots, named=named, top=top)


def _axis_end(highest: float) -> float:
    return next((end for end in _AXIS_ENDS if end >= highest), 1.0)


@dataclass(frozen=True)
class WorstClass:
    """`belong` has the classes that most of its flagged rows read as, with their counts."""

    part: Breakdown
    belong: list[tuple[str, int]]

    @property
    def share(self) -> float:
        return self.part.flagged / self.part.rows


def worst_classes(audit: Audit, flagged: pd.DataFrame) -> list[WorstClass]:
    """Those with the most flagged rows, in the order of their shares."""
    worst = []
    for part in sorted(audit.by_class, key=lambda part: -part.flagged)[:_WORST_CLASSES]:
        suggested = flagged["suggested"][(flagged["label"] == part.name) & (flagged["suggested"] != "")]
        belong = [(str(name), int(rows)) for name, rows in suggested.value_counts().head(_DESTINATIONS).items()]
        if part.flagged:
            worst.append(WorstClass(part, belong))
    return sorted(worst, key=lambda item: -item.share)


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
    return templates
