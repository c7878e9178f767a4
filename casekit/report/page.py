"""The report: one HTML file that needs no network."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

import pandas as pd

from casekit.audit.origins import coder_lines, over_time, part_lines, rise_lines
from casekit.audit.sentences import cause_lines, policy_tables, rate_tables
from casekit.calibration.sentences import calibration_lines, calibration_tables
from casekit.corpus.masking import mask
from casekit.display import Table
from casekit.evidence.floor_sentences import agreement_tables, certification_lines, floor_tables, misread_tables
from casekit.evidence.sentences import human_tables, invalid_code_lines, left_out_lines, rate_lines, unchecked
from casekit.files import whole_file
from casekit.report.contents import Report
from casekit.report.figures import (
    Figure,
    environment,
    graph_figures,
    rates_figure,
    reliability_figure,
    trend_figure,
    worst_classes,
)
from casekit.report.rows import FILTERS
from casekit.taxonomy.graph import graph_lines, graph_tables, merge_tables
from casekit.training.sentences import (
    class_tables,
    group_tables,
    leaderboard_tables,
    ranking_lines,
    transfer_lines,
    transfer_tables,
)

MAX_BYTES = 4_500_000  # the page is promised to stay under 5 MB
_SCRIPT = files("casekit.report").joinpath("report.js").read_text("utf-8")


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
    left_out = left_out_lines(audit.dropped) + invalid_code_lines(audit.invalid_codes)
    opening = [line for line in rate_lines(audit) if line not in left_out] or ["There is no rate yet."]
    rises = rise_lines(audit)
    sentences = over_time(audit) + part_lines(audit) + coder_lines(audit) + cause_lines(audit)
    sentences += left_out
    details = certification_lines(report.floors) if not audit.screen_only else []
    details += graph_lines(graph) if graph else []
    details += calibration_lines(report.calibration) if report.calibration else []
    details += ranking_lines(board) if board else []
    details += transfer_lines(transfer) if transfer else []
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
            unchecked=unchecked(audit),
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
        "Rates": rate_tables(audit),
        "Policy": policy_tables(audit),
        "Boundaries": graph_tables(graph) if graph else [],
        "Judges": floor_tables(report.floors)
        + misread_tables(report.floors)
        + agreement_tables(report.floors.agreement)
        + human_tables(audit),
        "Calibration": calibration_tables(report.calibration) if report.calibration else [],
        "Merges": merge_tables(graph) if graph else [],
        "Leaderboard": leaderboard_tables(board) + group_tables(board) + class_tables(board) if board else [],
        "Transfer": transfer_tables(transfer) if transfer else [],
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
