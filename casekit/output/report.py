"""The report: one HTML file that needs no network."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from casekit.corpus.masking import mask
from casekit.files import whole_file
from casekit.output import findings, tables
from casekit.output.contents import Report
from casekit.output.figures import pictures
from casekit.output.layout import Table

MAX_BYTES = 4_500_000
_SEARCH = """
const rows = [...document.querySelectorAll("#flagged tbody tr")].map(row => [row, row.textContent.toLowerCase()]);
const box = document.getElementById("search");
box?.addEventListener("input", () => {
  const words = box.value.toLowerCase().split(/\\s+/);
  for (const [row, text] of rows) row.hidden = !words.every(word => text.includes(word));
  document.getElementById("count").textContent = rows.filter(([row]) => !row.hidden).length;
});
"""


def write_report(report: Report, path: Path, inputs: Sequence[Path]) -> None:
    share = 1.0
    while len(page := _render(report, share).encode()) > MAX_BYTES and share > 0.001:
        share /= 2
    with whole_file(path, inputs) as scratch:
        scratch.write_bytes(page)


def _render(report: Report, share: float) -> str:
    """The page, with long tables cut to `share` of their usual length."""
    audit, graph, board, transfer = report.audit, report.graph, report.leaderboard, report.transfer
    sentences = findings.rate(audit) + findings.certification(report.floors) + findings.causes(audit)
    sentences += findings.misread(report.floors)
    sentences += findings.boundaries(graph) if graph else []
    sentences += findings.ranking(board) if board else []
    sentences += findings.transfer(transfer) if transfer else []
    classes = [[item.name, item.description] for item in report.rubric.classes]
    sections: dict[str, list[Table]] = {
        "Judges": tables.floors(report.floors)
        + tables.misread(report.floors)
        + tables.agreement(report.floors.agreement)
        + tables.human(audit),
        "Rates": tables.rates(audit),
        "Boundaries": tables.graph(graph) if graph else [],
        "Merges": tables.merges(graph) if graph else [],
        "Policy": tables.policy(audit),
        "Leaderboard": tables.leaderboard(board) + tables.by_group(board) + tables.by_class(board) if board else [],
        "Transfer": tables.transfer(transfer) if transfer else [],
    }
    most = max(3, int(400 * share))
    shown = {
        title: [(replace(table, rows=table.rows[:most]), len(table.rows)) for table in own if table.rows]
        for title, own in sections.items()
    }
    notes = [*dict.fromkeys(note for part in (audit, graph, board, transfer) if part for note in part.notes)]
    if report.private_names:
        sentences, notes = _masked(sentences), _masked(notes)
        shown = {title: [(_masked_table(table), rows) for table, rows in own] for title, own in shown.items()}
    environment = Environment(
        loader=PackageLoader("casekit.output", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html.jinja").render(
        sentences=sentences,
        notes=notes,
        sections={title: own for title, own in shown.items() if own},
        pictures=graph and pictures(graph, report.confusions),
        flagged=report.flagged.head(int(len(report.flagged) * share)).to_dict("records"),
        report=report,
        rubric=Table("The rubric", ["class", "description"], classes[: int(1000 * share)], names=2),
        script=_SEARCH,
        script_hash=b64encode(sha256(_SEARCH.encode()).digest()).decode(),
    )


def _masked(texts: list[str]) -> list[str]:
    return mask(pd.Series(texts, dtype="str")).tolist()


def _masked_table(table: Table) -> Table:
    names = iter(_masked([name for row in table.rows for name in row[: table.names]]))
    rows = [[next(names) for _ in row[: table.names]] + row[table.names :] for row in table.rows]
    return replace(table, headers=_masked(table.headers), rows=rows)
