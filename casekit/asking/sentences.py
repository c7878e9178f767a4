"""A plan and a run, in sentences and tables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from casekit.corpus.masking import NOT_MASKED
from casekit.display import NOTHING, Example, Table, dollars
from casekit.errors import counted
from casekit.evidence.floor_sentences import misread_lines, passed_line
from casekit.evidence.sentences import bounded_count, left_out_lines, next_step, rate_lines
from casekit.judges.protocol import JudgePlan, Work
from casekit.result import Summary
from casekit.sampling.survey import Count
from casekit.shell import hint

if TYPE_CHECKING:
    from casekit.asking.result import Plan, Run, Unsorted, WorstFirst


def plan_lines(result: Plan) -> list[str]:
    sample = "" if result.sampled is None else f", {result.sampled:,} of them drawn for the panel"
    sample += "" if result.worst is None else f" at random, and then the {result.worst:,} likeliest mistakes"
    sample += "" if result.reviewed is None else f", of which people have answered {result.reviewed:,}"
    rows = f"{result.rows:,} rows{sample}"
    if not result.rows:
        rows = "No row has a label to judge"
    if result.unsorted is not None:
        rows = f"The {result.unsorted:,} least certain of the rows that need a class"
    lines = [f"{rows}. Hosted calls: {result.calls:,}; estimated cost: {dollars(result.cost)}."]
    if result.most_calls > result.calls:
        lines.append(
            "Each of those goes to the cheapest judge first. If all had to read every one, that would be "
            f"{result.most_calls:,} calls, and at most about {dollars(result.most_cost)}."
        )
    if result.local_texts:
        minutes = max(1, round(result.local_seconds / 60))
        time = f", about {minutes:,} min on two cores" if result.local_seconds else ""
        lines.append(f"Texts to read locally: {result.local_texts:,}{time}.")
    if result.unsorted is not None:
        return lines
    if result.rows and not result.screen_only and result.worst is None and result.reviewed is None:
        width = 100 * result.interval_width
        lines.append(f"At a rate of {result.assumed_rate:.0%}, expect an interval of {width:.1f} points.")
    return lines + left_out_lines(result.dropped)


def run_summary(run: Run) -> Summary:
    if run.unsorted:
        return Summary(_bill(run) + _unsorted(run.unsorted), [])
    if run.reviewed:
        return Summary(_bill(run) + _reviewed(run), [])
    onward = _worst_first(run.worst_first) if run.worst_first else next_step(run)
    checks = [] if run.screen_only else [f"{passed_line(run.floors)} {hint('floors')} has the figures."]
    lines = _bill(run) + checks + misread_lines(run.floors) + rate_lines(run) + left_out_lines(run.dropped)
    return Summary(lines + onward, _worst(run.worst))


def _bill(run: Run) -> list[str]:
    if not (run.calls or run.cost):
        return []
    line = f"This run made {run.calls:,} calls; their cost: {dollars(run.cost)}."
    if run.calls_saved:
        line += f" Asking the cheapest judge first saved {run.calls_saved:,} calls"
        line += "." if run.saved is None else f", or about {dollars(run.saved)}."
    return [line]


def _unsorted(result: Unsorted) -> list[str]:
    line = f"{counted(result.rows, 'row needs', 'rows need')} a class."
    if result.voted:
        line += f" The panel's votes count in the suggestions for {result.voted:,} of them."
    elif result.has_panel:
        line += f" To ask the panel about the least certain: {hint('judge', '--unsorted N')}"
    onward = (
        f"Next: {hint('suggest', '-o FILE')} lists the suggestions, {hint('review')} has people sort the rows, and "
    )
    return [line, f"{onward}{hint('fix', '--accept suggested -o FILE')} fills the rest."]


def _reviewed(run: Run) -> list[str]:
    if not run.ok:
        return []
    return [f"The panel has read the {run.reviewed:,} rows that people have answered. Next: {hint('calibrate')}"]


def _worst_first(result: WorstFirst) -> list[str]:
    lines = [f"In all, {counted(result.found, 'label is', 'labels are')} rejected."]
    if result.passed:
        lines.insert(0, f"The cheapest judge accepted {counted(result.passed, 'text')}, so no other was asked.")
    if result.last_round:
        lines.insert(
            0, f"In the last round, the panel rejected {result.found_last:,} of {result.last_round:,} texts' labels."
        )
    if result.unanswered:
        left = bounded_count(Count(result.left, result.left_low, result.left_high))
        lines[-1] += f" About {left} are left among the {result.unanswered:,} that the panel has not decided."
    if result.to_follow:
        return [
            *lines,
            f"The run was cut short, with {result.to_follow:,} texts in its later rounds. The same N resumes it.",
        ]
    more = f", or {hint('judge', '--worst N')} for more" if result.unanswered > result.passed else ""
    return [
        *lines,
        f"Next: {hint('fix', '--accept panel -o FILE')}{more}. {hint('review')} has the rows that it is unsure of.",
    ]


def plan_notes(works: Sequence[Work], costs: Sequence[JudgePlan], proxy_is_behind: bool) -> list[str]:
    notes = [f"{cost.name}: {cost.problem}" for cost in costs if cost.problem]
    notes += [f"{work.name} is not asked. {work.stopped}" for work in works if work.stopped]
    if proxy_is_behind:
        notes.append("The local judge has not read every row yet, so these figures are for a plain random sample.")
    notes += [note for work in works for note in work.notes]
    if any(cost.calls for cost in costs):
        notes.append(NOT_MASKED)
    return notes


def stop_notes(works: Sequence[Work]) -> list[str]:
    """A sentence for each judge that stopped early, gives unusable replies or has batches pending."""
    notes = [f"{work.name} stopped. {work.stopped}" for work in works if work.stopped]
    notes += [f"{work.name}: {work.advice}" for work in works if work.advice]
    waiting = [receipt for work in works if (receipt := work.receipt()) and receipt.pending]
    return notes + [f"{item.name}: {item.pending:,} texts are in batches at the vendor." for item in waiting]


def refusal_notes(works: Sequence[Work]) -> list[str]:
    return [f"{work.name} {work.refusals}" for work in works if work.refusals]


def plan_tables(judges: Sequence[JudgePlan]) -> list[Table]:
    cascades = any(judge.most_calls > judge.calls for judge in judges)
    saves = any(judge.cache_saving for judge in judges)
    rows = [
        [j.name, j.host, j.key_variable or "none", "batch, half price" if j.batch else "direct"]
        + [f"{j.calls:,}", dollars(j.cost)]
        + ([f"{j.most_calls:,}", dollars(j.most_cost)] if cascades else [])
        + ([dollars(j.cache_saving)] if saves else [])
        for j in judges
    ]
    headers = ["judge", "texts go to", "key", "how", "calls", "estimate"]
    headers += ["calls at most", "cost at most"] if cascades else []
    headers += ["saved by caching"] if saves else []
    title = "Hosted judges"
    if size := max((judge.shortlist or 0 for judge in judges), default=0):
        title += f", each shown a shortlist of {size} classes with a text. Its label is among them, unmarked"
    return [Table(title, headers, rows, names=4, whole=True)]


def _worst(rows: Sequence[Example]) -> list[Table]:
    cells = [[row.text, row.label, row.suggested or NOTHING] for row in rows]
    return [Table("The labels most likely to be wrong", ["text", "filed under", "may belong under"], cells, names=3)]
