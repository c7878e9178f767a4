"""Advice on the class list, in sentences and tables."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from casekit.display import Action, Table, first_few
from casekit.errors import counted
from casekit.evidence.evidence import Evidence
from casekit.evidence.panel import NoVotes
from casekit.evidence.renumbering import Renumbering, renumbering_line
from casekit.shell import argument, hint

if TYPE_CHECKING:
    from casekit.taxonomy.result import DuplicateClasses, Taxonomy, Unclear

# The list of actions must stay short enough to act on.
_MAX_UNCLEAR = 8
_MAX_NEW_CLASSES = 5
_MAX_HOMES = 5
_MIN_SUGGESTED_ROWS = 5  # moving fewer out of the catch-all is not worth an action


def advice_actions(advice: Taxonomy) -> list[Action]:
    urgent = [replace(_renumbered(change), urgent=True) for change in advice.renumbered]
    unclear = map(_unclear, advice.unclear[:_MAX_UNCLEAR])
    return [*urgent, *_new_classes(advice), *_moves(advice), *unclear, *_merges(advice)]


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


def _renumbered(change: Renumbering) -> Action:
    title = f"Recode the rows from before {change.date}"
    return Action(title, len(change.members), change.members, "Their codes seem to have had other meanings then.")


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


def _yaml_line(key: str, value: str) -> str:
    return ": ".join(json.dumps(text, ensure_ascii=False) for text in (key, value))


def advice_tables(advice: Taxonomy) -> list[Table]:
    merges = [[", ".join(merge.classes[1:]), merge.classes[0], f"{merge.rows:,}"] for merge in advice.merges]
    unclear = [[action.title, f"{action.rows:,}"] for action in map(_unclear, advice.unclear)]
    return [
        Table("Classes to merge", ["merge", "into", "rows"], merges, names=2),
        Table("Unclear classes", ["what to do", "rows"], unclear),
    ]


def advice_lines(advice: Taxonomy, merged: Path | None) -> list[str]:
    lines = [
        f"Classes to merge: {len(advice.merges)}. Unclear classes: {len(advice.unclear)}. "
        f"Possible new classes: {len(advice.new_classes)}."
    ]
    lines += map(renumbering_line, advice.renumbered)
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
        lines += first_few([_yaml_line(topic.name, ", ".join(topic.phrases)) for topic in advice.new_classes])
    if renames := [merge.classes for merge in advice.merges if merge.renamed]:
        lines.append(
            "Going by the dates, these classes were renamed. If so, add each line under `mapping` in corpus.yaml, and "
            "take the old name out of `classes`:"
        )
        mapping = [_yaml_line(old, new) for new, *earlier in renames for old in earlier]
        lines += first_few(mapping, "the mapping of the merges")
    if advice.merges:
        lines.append(
            f"Wrote the mapping to {merged / 'mapping.yaml'}. "
            f"To audit the merged classes: casekit judge {argument(merged)}"
            if merged
            else f"To write the merges as a mapping: {hint('taxonomy', '-o merged')}"
        )
    return [*lines, f"Next: {hint('report')} has all this advice, with reasons and examples."]


def advice_notes(evidence: Evidence) -> list[str]:
    panel = evidence.panel
    notes = []
    if panel.problem is NoVotes.NOT_RUN:
        notes.append(f"No row is judged yet, so this goes by names and spelling alone. Run {hint('judge')} for more.")
    elif len(evidence.corpus.needing_a_class) and not evidence.proxy_model.proxy_of_every_text:
        notes.append(
            f"The catch-alls were sorted by spelling alone. With `local` among the judges, run {hint('judge')}."
        )
    return notes
