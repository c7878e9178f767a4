"""Coordinates for the report's pictures, which its template draws."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from casekit.output.tables import says_something
from casekit.results.audit import Audit
from casekit.results.graph import Graph
from casekit.sampling.survey import Breakdown

# More than these would not be legible at the page's width.
MOST_CLASSES, _MAX_ARCS, _MAX_PERIODS = 20, 40, 48
_WORST_CLASSES, _DESTINATIONS = 5, 2
_MIN_JUDGED = 10  # judged rows; with fewer, a period is in the table only


@dataclass(frozen=True)
class Pictures:
    """Both pictures show the same classes in the same order, so that they can be read against each other.

    `arcs` are (row, row, rows that fit both, thickness); `cells` are (row, column, confusions, shade).
    """

    names: list[str]
    arcs: list[tuple[int, int, float, float]]
    model: str | None
    cells: list[tuple[int, int, int, float]]


def pictures(graph: Graph, confusions: dict[str, csr_array]) -> Pictures | None:
    if not graph.edges:
        return None
    all_names, names = list(graph.nodes), _classes_shown(graph)
    row = {name: i for i, name in enumerate(names)}
    edges = [edge for edge in graph.edges if edge.a in row and edge.b in row][:_MAX_ARCS]
    arcs = [
        (min(row[edge.a], row[edge.b]), max(row[edge.a], row[edge.b]), edge.weight, edge.weight / edges[0].weight)
        for edge in reversed(edges)
    ]
    if not confusions:
        return Pictures(names, arcs, None, [])
    model = max(graph.confusion, key=lambda item: item.rho or -1).model
    positions = [all_names.index(name) for name in names]
    counts = confusions[model][positions][:, positions].toarray() * (1 - np.eye(len(positions), dtype=int))
    cells = [(i, j, int(n), math.sqrt(n / counts.max())) for (i, j), n in np.ndenumerate(counts) if n]
    return Pictures(names, arcs, model, cells)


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


@dataclass(frozen=True)
class TrendChart:
    """`periods` are those with a rate, each with its place among all `slots`. The axis runs from 0 to `top`."""

    periods: list[tuple[int, Breakdown]]
    slots: int
    top: float
    left_out: int


def trend_chart(by_period: list[Breakdown]) -> TrendChart | None:
    shown = by_period[-_MAX_PERIODS:]
    periods = [(i, period) for i, period in enumerate(shown) if says_something(period) and period.judged >= _MIN_JUDGED]
    periods = [(i - periods[0][0], period) for i, period in periods]
    if len(periods) < 2:
        return None
    # One thin period must not flatten the others, so its range may run off the top.
    usual_high = float(np.quantile([period.unsupported.high or 0 for _, period in periods], 0.8))
    highest = max(usual_high, *(period.unsupported.rate or 0 for _, period in periods))
    top = next(top for top in (0.04, 0.1, 0.2, 0.4, 0.6, 1.0) if top >= highest)
    return TrendChart(periods, periods[-1][0] + 1, top, len(by_period) - len(periods))


@dataclass(frozen=True)
class WorstClass:
    """Of its `rows`, so many are `flagged`. `belong` has the classes that most of those read as, with their counts."""

    name: str
    rows: int
    flagged: int
    belong: list[tuple[str, int]]


def worst_classes(audit: Audit, flagged: pd.DataFrame) -> list[WorstClass]:
    """Those with the most flagged rows."""
    worst = []
    for part in sorted(audit.by_class, key=lambda part: -part.flagged)[:_WORST_CLASSES]:
        suggested = flagged["suggested"][(flagged["label"] == part.name) & (flagged["suggested"] != "")]
        belong = [(str(name), int(rows)) for name, rows in suggested.value_counts().head(_DESTINATIONS).items()]
        worst += [WorstClass(part.name, part.rows, part.flagged, belong)] * (part.flagged > 0)
    return worst
