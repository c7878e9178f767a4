"""What to do about the findings, in a manager's words."""

from dataclasses import dataclass, field
from pathlib import Path

from casekit.output.layout import Table, percent
from casekit.results.audit import Audit
from casekit.results.examples import Example
from casekit.results.taxonomy import DuplicateClasses, Taxonomy, Unclear
from casekit.shell import argument

_MOST_UNCLEAR, _MOST_NEW, _MOST_HOMES = 8, 5, 5
_WORTH_A_LINE = 5


@dataclass(frozen=True)
class Action:
    """`rows` is how many it affects. `parts` are its steps, if it has several. `label` leads to flagged rows."""

    title: str
    rows: int
    why: str
    how: str = ""
    examples: list[Example] = field(default_factory=list)
    parts: list["Action"] = field(default_factory=list)
    label: str | None = None


def actions(audit: Audit, advice: Taxonomy) -> list[Action]:
    """In order of the rows affected."""
    found = [*_corrections(audit), *_catch_alls(advice), *map(_unclear, advice.unclear[:_MOST_UNCLEAR])]
    if merges := [*map(_merge, advice.merges)]:
        found.append(
            Action(
                f"Merge {len(merges)} set{'s' * (len(merges) > 1)} of duplicate classes",
                sum(own.rows for own in merges),
                "Each splits one kind of text over several classes, so none of their counts is right.",
                "`casekit taxonomy -o merged` writes the mapping.",
                parts=merges,
            )
        )
    for item in audit.suspect_mappings[:3]:
        why = f"{percent(item.unsupported.rate)} of its answered rows do not fit “{item.label}”."
        why += f" They fit “{item.preferred}” better." if item.preferred else ""
        rows = round(
            next((own.rows for own in audit.by_native if own.name == item.native), item.judged)
            * (item.unsupported.rate or 0)
        )
        found.append(Action(f"Check the class that “{item.native}” is mapped to", rows, why, label=item.label))
    return sorted(found, key=lambda action: -action.rows)


def _corrections(audit: Audit) -> list[Action]:
    rate = audit.human.corrected if audit.human and audit.human.measured else audit.unsupported
    how = "`casekit review` shows the worst first, and `casekit fix` writes the corrected file."
    if audit.measured and rate.rate:
        rows = round(rate.rate * audit.labels)
        least, most = (round((bound or 0) * audit.labels) for bound in (rate.low, rate.high))
        why = "Their texts do not support them."
        if audit.by_people or audit.judged < audit.rows:
            why += f" There may be {least:,} to {most:,}, and {audit.probably_wrong:,} are flagged so far."
        return [Action(f"Correct about {rows:,} labels", rows, why, how, label="")]
    if not (rows := audit.probably_wrong):
        return []
    why = f"They are probably wrong, and {audit.doubtful:,} more are doubtful. Nobody has confirmed that yet."
    return [Action(f"Have someone check {rows:,} labels", rows, why, how, label="")]


def _catch_alls(advice: Taxonomy) -> list[Action]:
    found = [
        Action(
            f"Consider a new class for “{own.name}”",
            own.rows,
            "These catch-all texts are like each other, and unlike those of any class.",
            examples=own.examples,
        )
        for own in advice.new_classes[:_MOST_NEW]
    ]
    if advice.suggested >= _WORTH_A_LINE:
        homes = [Action(f"To “{own.name}”", own.rows, "", examples=own.examples) for own in advice.homes[:_MOST_HOMES]]
        why = f"Of the {advice.catch_alls:,} rows under a catch-all, these read like a class that you already have."
        how = "The suggestions need a person's check: `casekit review`, under “Sort catch-alls”."
        found.append(
            Action(f"Move {advice.suggested:,} rows out of the catch-all", advice.suggested, why, how, parts=homes)
        )
    return found


def _merge(merge: DuplicateClasses) -> Action:
    joining = " and ".join(f"“{name}”" for name in merge.classes[1:])
    why = f"{merge.reason} “{merge.classes[0]}” has {merge.counts[0]:,} rows."
    return Action(f"{joining} into “{merge.classes[0]}”", merge.rows, why, examples=merge.examples)


def _unclear(item: Unclear) -> Action:
    if item.kind == "boundary":
        title = "Write a rule for choosing between “{}” and “{}”".format(*item.classes)
        return Action(title, item.rows, item.reason, examples=item.examples, label=item.classes[0])
    about = f" Typical words: {', '.join(item.phrases)}." if item.phrases else ""
    title = f"Rename or describe “{item.classes[0]}”"
    how = "If it is meant as a catch-all, list it under `exclude` in corpus.yaml, and casekit will sort its rows."
    return Action(title, item.rows, item.reason + about, how, item.examples, label=item.classes[0])


def tables(advice: Taxonomy) -> list[Table]:
    def first(examples: list[Example]) -> str:
        return examples[0].text if examples else ""

    merges = [[", ".join(own.classes[1:]), own.classes[0], f"{own.rows:,}"] for own in advice.merges]
    unclear = [[own.title, own.why, f"{own.rows:,}"] for own in map(_unclear, advice.unclear)]
    homes = [[own.name, first(own.examples), f"{own.rows:,}"] for own in advice.homes[: 2 * _MOST_HOMES]]
    new = [[own.name, first(own.examples), f"{own.rows:,}"] for own in advice.new_classes]
    return [
        Table("Classes to merge", ["merge", "into", "rows"], merges, names=2),
        Table("Unclear classes", ["what to do", "why", "rows"], unclear, names=2),
        Table("The commonest suggestions for catch-all rows", ["class", "for example", "rows"], homes, names=2),
        Table("Candidate new classes", ["phrases", "for example", "rows"], new, names=2),
    ]


def summary(advice: Taxonomy, merged: Path | None) -> list[str]:
    lines = [f"Merges: {len(advice.merges)}. Unclear: {len(advice.unclear)}. New classes: {len(advice.new_classes)}."]
    if advice.catch_alls:
        lines.append(
            f"{advice.suggested:,} of {advice.catch_alls:,} catch-all rows have a suggested class. "
            "`casekit review` lets you decide on them."
        )
    if advice.merges:
        lines.append(
            f"Wrote the mapping to {merged / 'mapping.yaml'}. "
            f"To audit the merged classes: casekit judge {argument(merged)}"
            if merged
            else "To write the merges as a mapping: casekit taxonomy -o merged"
        )
    return [*lines, "Next: `casekit report` has this advice with its examples."]
