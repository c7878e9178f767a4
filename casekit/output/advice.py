"""What to do about the findings, in a manager's words."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from casekit.errors import counted
from casekit.output import origins
from casekit.output.layout import Table, percent
from casekit.results.audit import Audit
from casekit.results.examples import Example
from casekit.results.taxonomy import DuplicateClasses, NewClass, Taxonomy, Unclear
from casekit.results.trend import Renumbering
from casekit.shell import argument, hint

# The list of actions must stay short enough to act on.
_MAX_UNCLEAR = 8
_MAX_NEW_CLASSES = 5
_MAX_HOMES = 5
_MAX_MAPPINGS = 3
_MIN_SUGGESTED_ROWS = 5  # moving fewer out of the catch-all is not worth an action


@dataclass(frozen=True)
class Action:
    """It affects `rows`, of which the `members` are known. `how` is for the analyst, and `parts` are its steps."""

    title: str
    rows: int
    members: np.ndarray
    why: str
    how: str = ""
    examples: list[Example] = field(default_factory=list)
    parts: list["Action"] = field(default_factory=list)


def actions(audit: Audit, advice: Taxonomy, flagged: pd.DataFrame, invalid: np.ndarray) -> list[Action]:
    """Measuring comes first, and then what is known to be wrong. The rest is in order of the rows affected.

    `flagged` has the confirmed and suspected labels by their place, and `invalid` has places.
    """
    unclear = map(_unclear, advice.unclear[:_MAX_UNCLEAR])
    about_labels = [*_checks(audit, flagged), *_suspect_mappings(audit, flagged), *_recoding(invalid)]
    to_do = [*about_labels, *_new_classes(advice), *_moves(advice), *unclear, *_merges(advice)]
    first = [*_measuring(audit), *map(_renumbered, advice.renumbered), *_corrections(flagged)]
    return first + sorted(to_do, key=lambda action: -action.rows)


def _whole(title: str, why: str, how: str, parts: list[Action]) -> Action:
    members = np.concatenate([part.members for part in parts])
    return Action(title, len(members), members, why, how, parts=parts)


def _merges(advice: Taxonomy) -> list[Action]:
    merges = [*map(_merge, advice.merges)]
    if not merges:
        return []
    title = f"Merge {counted(len(merges), 'set')} of duplicate classes"
    why = "Each splits one kind of text over several classes, so none of their counts is right."
    return [_whole(title, why, f"{hint('taxonomy', '-o merged')} writes the mapping.", merges)]


def _suspect_mappings(audit: Audit, flagged: pd.DataFrame) -> list[Action]:
    checks = []
    for item in audit.suspect_mappings[:_MAX_MAPPINGS]:
        why = f"{percent(item.unsupported.rate)} of its answered rows do not fit “{item.label}”."
        why += f" They fit “{item.preferred}” better." if item.preferred else ""
        category_rows = next((native.rows for native in audit.by_native if native.name == item.native), item.judged)
        members = flagged.index[(flagged["native"] == item.native) & (flagged["label"] == item.label)].to_numpy()
        rows = round(category_rows * (item.unsupported.rate or 0))
        checks.append(Action(f"Check the class that “{item.native}” is mapped to", rows, members, why))
    return checks


def _measuring(audit: Audit) -> list[Action]:
    if audit.measured:
        return []
    why = "That takes one person about ten minutes. Until then, nothing here says how many labels are wrong."
    return [Action("Measure the rate", 0, np.zeros(0, dtype=int), why, f"{hint('review')} shows random texts.")]


def _renumbered(change: Renumbering) -> Action:
    title = f"Recode the rows from before {change.date}"
    return Action(title, len(change.members), change.members, "Their codes seem to have had other meanings then.")


def _corrections(flagged: pd.DataFrame) -> list[Action]:
    members = flagged.index[flagged["verdict"] == "confirmed"].to_numpy()
    if not (rows := len(members)):
        return []
    title = f"Correct the {rows:,} confirmed labels" if rows > 1 else "Correct the one confirmed label"
    return [
        Action(
            title, rows, members, "People have said that each is wrong.", f"{hint('fix')} writes the corrected file."
        )
    ]


def _checks(audit: Audit, flagged: pd.DataFrame) -> list[Action]:
    members = flagged.index[flagged["verdict"] == "suspected"].to_numpy()
    if not (rows := len(members)):
        return []
    title = (
        f"Have someone check the {rows:,} suspected labels" if rows > 1 else "Have someone check the suspected label"
    )
    why = "A model guesses that they are wrong." if audit.screen_only else "The panel rejects them."
    how = f"{hint('review')} shows the worst first, and {hint('fix')} writes the corrected file."
    return [Action(title, rows, members, f"{why} No person has confirmed that.", how)]


def _recoding(invalid: np.ndarray) -> list[Action]:
    if not (rows := len(invalid)):
        return []
    title = f"Recode {rows:,} rows" if rows > 1 else "Recode one row"
    why = "The codebook does not have their codes, so they have no part in the rate."
    return [Action(title, rows, invalid, why, f"{hint('review')} has them first under Sort.")]


def _new_classes(advice: Taxonomy) -> list[Action]:
    topics = [
        Action(f"“{topic.name}”", topic.rows, topic.members, "", examples=topic.examples)
        for topic in advice.new_classes[:_MAX_NEW_CLASSES]
    ]
    if not topics:
        return []
    title = f"Consider {len(topics)} new classes" if topics[1:] else f"Consider a new class for {topics[0].title}"
    why = "Each is a topic in the catch-all that no class covers."
    if len(advice.new_classes) > len(topics):
        why += f" They are the largest of {len(advice.new_classes)}."
    return [_whole(title, why, f"{hint('review')} has them under Add categories.", topics)]


def _moves(advice: Taxonomy) -> list[Action]:
    if advice.suggested < _MIN_SUGGESTED_ROWS:
        return []
    homes = [
        Action(f"Perhaps “{home.name}”", home.rows, home.members, "", examples=home.examples) for home in advice.homes
    ]
    why = "A model guesses that each belongs to a class that you already have. Some of its guesses are wrong."
    how = f"{hint('review')} has them under Sort."
    moves = _whole(f"Check the class suggested for {advice.suggested:,} rows in the catch-all", why, how, homes)
    return [replace(moves, parts=homes[:_MAX_HOMES])]


def _merge(merge: DuplicateClasses) -> Action:
    joining = " and ".join(f"“{name}”" for name in merge.classes[1:])
    return Action(f"{joining} into “{merge.classes[0]}”", merge.rows, merge.members, merge.reason, "", merge.examples)


def _unclear(item: Unclear) -> Action:
    if item.kind == "boundary":
        title = "Write a rule for choosing between “{}” and “{}”".format(*item.classes)
        return Action(title, item.rows, item.members, item.reason, examples=item.examples)
    about = f" Typical words: {', '.join(item.phrases)}." if item.phrases else ""
    title = f"Rename or describe “{item.classes[0]}”"
    how = "If it is meant as a catch-all, list it under `exclude` in corpus.yaml, and casekit will sort its rows."
    return Action(title, item.rows, item.members, item.reason + about, how, item.examples)


def _line_to_add(topic: NewClass) -> str:
    return ": ".join(json.dumps(text, ensure_ascii=False) for text in (topic.name, ", ".join(topic.phrases)))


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
        Table("Possible new classes", ["phrases", "for example", "rows"], new, names=2),
    ]


def summary(advice: Taxonomy, merged: Path | None) -> list[str]:
    lines = [
        f"Classes to merge: {len(advice.merges)}. Unclear classes: {len(advice.unclear)}. "
        f"Possible new classes: {len(advice.new_classes)}."
    ]
    lines += map(origins.renumbering, advice.renumbered)
    if advice.catch_alls:
        lines.append(
            f"{advice.suggested:,} of {advice.catch_alls:,} catch-all rows have a suggested class. "
            f"{hint('review')} lets you decide on them."
        )
    if advice.new_classes:
        lines.append(
            f"{hint('review')} lets you add a new class and move its rows. Or add its line under `classes`, after a "
            f"dash if the others have one, and run {hint('judge')}:"
        )
        lines += map(_line_to_add, advice.new_classes[:_MAX_NEW_CLASSES])
    if advice.merges:
        lines.append(
            f"Wrote the mapping to {merged / 'mapping.yaml'}. "
            f"To audit the merged classes: casekit judge {argument(merged)}"
            if merged
            else f"To write the merges as a mapping: {hint('taxonomy', '-o merged')}"
        )
    return [*lines, f"Next: {hint('report')} has this advice with its examples."]
