"""The judges' floors, in sentences and tables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from casekit.display import NOTHING, Table, first_few, integer, number, percent
from casekit.errors import counted, listed
from casekit.evidence.floors import Agreement
from casekit.shell import hint

if TYPE_CHECKING:
    from casekit.evidence.certification import Floors


def certification_lines(floors: Floors) -> list[str]:
    if {(judge.kind, judge.status) for judge in floors.judges} == {("local", "inconclusive")}:
        return ["The local judge has not clearly passed these checks. That is usual, and its ranking is still of use."]
    reasons = [f"{j.name} is inconclusive: {j.reason}." for j in floors.judges if j.status == "inconclusive"]
    return [passed_line(floors), *first_few(reasons, hint("floors", "--json"))]


def passed_line(floors: Floors) -> str:
    passed = sum(judge.status == "certified" for judge in floors.judges)
    line = f"{passed} of {counted(len(floors.judges), 'judge')} passed the checks for telling right labels from wrong."
    if failures := sum((Counter(judge.failures) for judge in floors.judges), Counter[str]()):
        line += f" Left without an answer: {', '.join(f'{count:,} {kind}' for kind, count in failures.items())}."
    return line


def misread_lines(floors: Floors) -> list[str]:
    """Not by a judge that failed beside one that did not: a new description buys every reply again."""
    heard = {judge.name for judge in floors.judges if judge.status != "failed"} or {j.name for j in floors.judges}
    names = list(dict.fromkeys(item.name for item in floors.classes if item.misread and item.judge in heard))
    if not names:
        return []
    return [
        f"Classes that a judge seems to misread: {listed(names, 5)}. Describe them in your class list, starting from "
        f"the typical phrases that {hint('floors')} lists, and run {hint('judge')} again."
    ]


def _failures(result: Floors) -> Table:
    rows = [[j.name, ", ".join(f"{n:,} {kind}" for kind, n in j.failures.items())] for j in result.judges if j.failed]
    return Table("Failures, which are not rejections", ["judge", "failures"], rows, names=2)


def floor_tables(result: Floors) -> list[Table]:
    measures = {
        "recorded": "recorded_acceptance",
        "random": "random_acceptance",
        "shuffled": "shuffled_acceptance",
        "sibling": "sibling_acceptance",
        "margin": "margin",
        "set size": "mean_set_size",
    }
    rows = [
        [
            j.name,
            j.status,
            integer(j.answered),
            integer(j.failed),
            *(number(getattr(j, key), 2) for key in measures.values()),
        ]
        for j in result.judges
    ]
    headers = ["judge", "status", "answered", "failed", *measures]
    return [
        Table("Floors: how often each judge accepts a label of each kind", headers, rows, names=2),
        _failures(result),
    ]


def misread_tables(result: Floors) -> list[Table]:
    rows = [
        [
            item.name,
            item.judge,
            item.instead or NOTHING,
            ", ".join(item.phrases),
            integer(item.rows),
            percent(item.accepted, 0),
        ]
        for item in result.classes
        if item.misread
    ]
    headers = ["class", "judge", "taken for", "typical phrases", "rows", "accepted"]
    return [Table("Classes that a judge seems to misread", headers, rows, names=4)]


def agreement_tables(pairs: Sequence[Agreement], title: str = "Agreement between judges") -> list[Table]:
    rows = [[p.a, p.b, integer(p.rows), number(p.exact, 2), number(p.jaccard, 2)] for p in pairs]
    return [Table(title, ["judge", "with", "rows", "same set", "Jaccard"], rows, names=2)]
