"""What to do about the findings, in a manager's words."""

from dataclasses import dataclass, field
from pathlib import Path

from casekit.output.layout import Table, percent
from casekit.results.audit import Audit
from casekit.results.examples import Example
from casekit.results.taxonomy import DuplicateClasses, Taxonomy, Unclear
from casekit.shell import argument

# The list of actions must stay short enough to act on.
_MAX_UNCLEAR, _MAX_NEW_CLASSES, _MAX_HOMES, _MAX_MAPPINGS = 8, 5, 5, 3
_MIN_SUGGESTED_ROWS = 5  # moving fewer out of the catch-all is not worth an action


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
    unclear = map(_unclear, advice.unclear[:_MAX_UNCLEAR])
    to_do = [*_corrections(audit), *_catch_alls(advice), *unclear, *_merges(advice), *_suspect_mappings(audit)]
    return sorted(to_do, key=lambda action: -action.rows)


def _merges(advice: Taxonomy) -> list[Action]:
    merges = [*map(_merge, advice.merges)]
    if not merges:
        return []
    title = f"Merge {len(merges)} set{'s' * (len(merges) > 1)} of duplicate classes"
    why = "Each splits one kind of text over several classes, so none of their counts is right."
    how = "`casekit taxonomy -o merged` writes the mapping."
    return [Action(title, sum(merge.rows for merge in merges), why, how, parts=merges)]


def _suspect_mappings(audit: Audit) -> list[Action]:
    checks = []
    for item in audit.suspect_mappings[:_MAX_MAPPINGS]:
        why = f"{percent(item.unsupported.rate)} of its answered rows do not fit “{item.label}”."
        why += f" They fit “{item.preferred}” better." if item.preferred else ""
        category_rows = next((native.rows for native in audit.by_native if native.name == item.native), item.judged)
        rows = round(category_rows * (item.unsupported.rate or 0))
        checks.append(Action(f"Check the class that “{item.native}” is mapped to", rows, why, label=item.label))
    return checks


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
    why = f"They are the ones to check first, and {audit.doubtful:,} more come next. Nobody has confirmed them yet."
    return [Action(f"Have someone check {rows:,} labels", rows, why, how, label="")]


def _catch_alls(advice: Taxonomy) -> list[Action]:
    to_do = [
        Action(
            f"Consider a new class for “{new_class.name}”",
            new_class.rows,
            "These catch-all texts are like each other, and unlike those of any class.",
            examples=new_class.examples,
        )
        for new_class in advice.new_classes[:_MAX_NEW_CLASSES]
    ]
    if advice.suggested >= _MIN_SUGGESTED_ROWS:
        homes = [
            Action(f"To “{home.name}”", home.rows, "", examples=home.examples) for home in advice.homes[:_MAX_HOMES]
        ]
        why = f"Of the {advice.catch_alls:,} rows under a catch-all, these read like a class that you already have."
        how = "The suggestions need a person's check: `casekit review`, under “Sort catch-alls”."
        to_do.append(
            Action(f"Move {advice.suggested:,} rows out of the catch-all", advice.suggested, why, how, parts=homes)
        )
    return to_do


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

    merges = [[", ".join(merge.classes[1:]), merge.classes[0], f"{merge.rows:,}"] for merge in advice.merges]
    unclear = [[action.title, action.why, f"{action.rows:,}"] for action in map(_unclear, advice.unclear)]
    homes = [[home.name, first(home.examples), f"{home.rows:,}"] for home in advice.homes[: 2 * _MAX_HOMES]]
    new = [[new_class.name, first(new_class.examples), f"{new_class.rows:,}"] for new_class in advice.new_classes]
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
