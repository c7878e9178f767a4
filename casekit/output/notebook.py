"""Results as a notebook or a Python prompt shows them: their findings, and the first rows of a few tables."""

from collections.abc import Callable
from html import escape
from typing import Any, TypeVar

import pandas as pd

from casekit.output import calibration, findings, origins, tables
from casekit.output.layout import Table
from casekit.output.terminal import plain

Result = TypeVar("Result")
Summary = tuple[list[str], list[Table]]

_MOST_TABLES = 2
_MOST_ROWS = 6
_MOST_NOTES = 3
_CELL_CHARS = 50


def _taxonomy(result: Any) -> Summary:
    from casekit.output import advice

    return advice.summary(result, None), advice.tables(result)


def _targets(result: Any) -> Summary:
    return [f"`frame` has {len(result.frame):,} rows, and the columns {', '.join(result.frame.columns)}."], []


# By name, so that the results which need scikit-learn or networkx are not imported here.
_SUMMARIES: dict[str, Callable[[Any], Summary]] = {
    "Plan": lambda plan: (findings.plan(plan), tables.plan(plan.judges)),
    "Run": lambda run: (findings.bill(run) + findings.rate(run), tables.worst(run.worst)),
    "Floors": lambda floors: (findings.certification(floors), tables.floors(floors)),
    "Calibration": lambda result: (calibration.sentences(result), calibration.tables(result)),
    "Headline": lambda headline: (findings.rate(headline), []),
    "Audit": lambda audit: (
        findings.rate(audit) + origins.parts(audit) + findings.splits_and_copies(audit),
        tables.rates(audit),
    ),
    "Fixed": lambda fixed: (findings.fixed(fixed), tables.changes(fixed)),
    "Graph": lambda graph: (findings.boundaries(graph), tables.graph(graph)),
    "Leaderboard": lambda board: (findings.ranking(board), tables.leaderboard(board)[:1]),
    "Transfer": lambda transfer: (findings.transfer(transfer), tables.transfer(transfer)[:1]),
    "Taxonomy": _taxonomy,
    "Targets": _targets,
}


def displayable(result: Result) -> Result:
    """Give the result's class its two displays. They cannot be defined with it: results/ knows no sentences."""
    kind: Any = type(result)
    kind.__repr__ = _as_text
    kind._repr_html_ = _as_html
    return result


def _parts(result: Any) -> tuple[list[str], dict[str, pd.DataFrame]]:
    lines, all_tables = _SUMMARIES[type(result).__name__](result)
    frames = {}
    for table in [table for table in all_tables if table.rows][:_MOST_TABLES]:
        more = f" ({_MOST_ROWS} of {len(table.rows):,})" if len(table.rows) > _MOST_ROWS else ""
        rows = [[plain(cell)[:_CELL_CHARS] for cell in row] for row in table.rows[:_MOST_ROWS]]
        frames[plain(table.title + more)] = pd.DataFrame(rows, columns=table.headers)
    return [*map(plain, lines + result.notes[:_MOST_NOTES])], frames


def _as_text(result: Any) -> str:
    lines, frames = _parts(result)
    return "\n".join([*lines, *(f"\n{title}\n{frame.to_string(index=False)}" for title, frame in frames.items())])


def _as_html(result: Any) -> str:
    lines, frames = _parts(result)
    shown = [f"<p>{escape(line)}</p>" for line in lines]
    return "".join(
        shown + [f"<p><b>{escape(title)}</b></p>{frame.to_html(index=False)}" for title, frame in frames.items()]
    )
