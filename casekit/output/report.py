"""The report: one HTML file that needs no network."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

import pandas as pd

from casekit.corpus.masking import mask
from casekit.files import whole_file
from casekit.output import calibration, findings, origins, tables
from casekit.output.figures import (
    Figure,
    environment,
    graph_figures,
    rates_figure,
    reliability_figure,
    trend_figure,
    worst_classes,
)
from casekit.output.layout import Table
from casekit.output.report_data import Report
from casekit.output.report_rows import FILTERS

MAX_BYTES = 4_500_000  # the page is promised to stay under 5 MB
_SCRIPT = files("casekit.output").joinpath("report.js").read_text("utf-8")


def write_report(report: Report, path: Path, inputs: Sequence[Path]) -> None:
    share = 1.0
    while len(page := _render(report, share).encode()) > MAX_BYTES and share > 0.001:
        share /= 2
    with whole_file(path, inputs) as scratch:
        scratch.write_bytes(page)


def _render(report: Report, share: float) -> str:
    """The page, with long tables cut to `share` of their usual length."""
    audit = report.audit
    graph = report.graph
    board = report.leaderboard
    transfer = report.transfer
    left_out = findings.left_out(audit.dropped) + findings.invalid_codes(audit.invalid_codes)
    opening = [line for line in findings.rate(audit) if line not in left_out] or ["There is no rate yet."]
    rises = origins.rises(audit)
    sentences = origins.over_time(audit) + origins.parts(audit) + origins.coders(audit) + findings.causes(audit)
    sentences += left_out
    details = findings.certification(report.floors) if not audit.screen_only else []
    details += findings.boundaries(graph) if graph else []
    details += calibration.sentences(report.calibration) if report.calibration else []
    details += findings.ranking(board) if board else []
    details += findings.transfer(transfer) if transfer else []
    actions = report.actions
    notes = report.notes
    titles = report.rubric.titles
    descriptions = _masked([item.description if report.texts else "" for item in report.rubric.classes])
    classes = [[title, description] for title, description in zip(titles, descriptions, strict=True)]
    max_rows = max(3, int(400 * share))
    shown = {
        title: [(replace(table, rows=table.rows[:max_rows]), len(table.rows), rates_figure(table)) for table in section]
        for title, section in sections(report).items()
    }
    if report.private_names:
        sentences = _masked(sentences)
        details = _masked(details)
        notes = _masked(notes)
        actions = [replace(action, title=_masked([action.title])[0]) for action in actions]
    pictures = figures(report)
    return (
        environment()
        .get_template("report.html.jinja")
        .render(
            sentences=sentences,
            opening=opening,
            unchecked=findings.unchecked(audit),
            rises=rises,
            rate=audit.measured_rate,
            worst=worst_classes(audit, report.rows.flagged),
            details=details,
            actions=[replace(action, parts=action.parts[: max_rows // 4]) for action in actions],
            chart=next(iter(pictures["Over time"]), None),
            notes=notes,
            sections=shown,
            pictures=pictures,
            rows=report.rows.shortened(share),
            filters=FILTERS,
            report=report,
            rubric=Table("The class list", ["class", "description"], classes[: int(1000 * share)], names=2),
            script=_SCRIPT,
            script_hash=b64encode(sha256(_SCRIPT.encode()).digest()).decode(),
        )
    )


def figures(report: Report) -> dict[str, list[Figure]]:
    """Under each heading, those that go with no table."""
    audit = report.audit
    graph = report.graph
    return {
        "Over time": [*filter(None, [trend_figure((audit.by_people or audit).by_period, audit.measured)])],
        "Boundaries": graph_figures(graph, report.confusions) if graph else [],
        "Calibration": [*filter(None, [reliability_figure(report.calibration)])],
    }


def sections(report: Report) -> dict[str, list[Table]]:
    """The tables under each heading, at full length."""
    audit = report.audit
    graph = report.graph
    board = report.leaderboard
    transfer = report.transfer
    by_heading = {
        "Rates": tables.rates(audit),
        "Policy": tables.policy(audit),
        "Boundaries": tables.graph(graph) if graph else [],
        "Judges": tables.floors(report.floors)
        + tables.misread(report.floors)
        + tables.agreement(report.floors.agreement)
        + tables.human(audit),
        "Calibration": calibration.tables(report.calibration) if report.calibration else [],
        "Merges": tables.merges(graph) if graph else [],
        "Leaderboard": tables.leaderboard(board) + tables.by_group(board) + tables.by_class(board) if board else [],
        "Transfer": tables.transfer(transfer) if transfer else [],
    }
    return {
        heading: [_masked_table(table) if report.private_names else table for table in filled]
        for heading, own in by_heading.items()
        if (filled := [table for table in own if table.rows])
    }


def _masked(texts: list[str]) -> list[str]:
    return mask(pd.Series(texts, dtype="str")).tolist()


def _masked_table(table: Table) -> Table:
    names = iter(_masked([name for row in table.rows for name in row[: table.names]]))
    rows = [[next(names) for _ in row[: table.names]] + row[table.names :] for row in table.rows]
    return replace(table, title=_masked([table.title])[0], headers=_masked(table.headers), rows=rows)
