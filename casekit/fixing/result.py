"""What `fix` did, and its sentences."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus, Status
from casekit.corpus.keys import is_among
from casekit.corpus.mapping_file import names_a_table
from casekit.corpus.stray_labels import NO_LABEL
from casekit.display import Table
from casekit.errors import counted, listed
from casekit.evidence.class_changes import LostClass
from casekit.evidence.corrections import Corrections
from casekit.evidence.evidence import Evidence
from casekit.evidence.notes import (
    about_answers,
)
from casekit.evidence.sentences import (
    held_back_line,
    second_look_line,
)
from casekit.result import Result, Summary
from casekit.shell import hint
from casekit.stats.sets import sizes
from casekit.store.store import CLASS_MODEL, Correction
from casekit.tables.columns import CORRECTED, PREVIOUS


@dataclass(frozen=True)
class Relabelling:
    """One kind of change."""

    before: str
    """The old label."""
    after: str
    """The new label."""
    rows: int
    """The rows that changed so."""


@dataclass(frozen=True)
class Unresolved:
    """A rejected or disputed label that `fix` could not change."""

    id: str
    """The row's id. Empty if its text is no longer in the file."""
    label: str
    """Its label."""
    why: str
    """The reason."""


@dataclass(frozen=True, repr=False)
class Fixed(Result):
    """What was changed, and what was left.

    Columns:
        casekit_label: The row's class, where labels come from a mapping table or rules.
        casekit_previous_label: What a changed row's label was.
        casekit_source: Whose decision the change was: `human`, `panel` or `model`.
        casekit_previous_cells: Any title or parent that a `model` overwrote.
    """

    path: str | None
    """The file or folder that was asked for."""
    files: list[str]
    """The files written."""
    rows: int
    """All rows of the data, audited or not."""
    changed: int
    """The rows that changed. Rows that are read as one, such as a ticket's messages, count once."""
    sources: dict[str, int]
    """Those, by whose decision it was: `human`, `panel` or `model`."""
    changes: list[Relabelling]
    """The changes, by old and new label."""
    column: str
    """The column that holds the corrected labels. Several are joined by commas."""
    companions: list[str]
    """The columns that change with it."""
    left_alone: list[str]
    """The columns that only go one-to-one with it, and so were not changed."""
    blanks: dict[str, int]
    """For each companion, the changed rows in which it is now empty."""
    blank_for: dict[str, list[str]]
    """For each companion, the classes that have no value there."""
    unresolved: int
    """The number of `unresolved_rows`."""
    unresolved_rows: list[Unresolved]
    """The labels that could not be changed."""
    second_look: int
    """The rows among them that wait for a second look."""
    panel_only: int
    """The further rows that `--accept panel` would change."""
    held_back: int
    """The labels that the panel rejects and that stay even then."""
    lost_classes: list[LostClass]
    """Moves into these classes were left out."""
    needing_a_class: int = 0
    """The rows that need a class, and that nobody has sorted or filled."""
    frame: pd.DataFrame | None = field(default=None, repr=False)
    """In Python, the corrected table if no file was written."""
    notes: list[str] = field(default_factory=list)

    def summary(self) -> Summary:
        return Summary(_lines(self), _tables(self))


def filed_under(corpus: Corpus, row: int) -> str:
    """Its label or, in a split, its old category."""
    return corpus.texts["native" if corpus.status[row] == Status.SPLIT else "label"].iloc[row]


def relabellings(corrected: Corrections, corpus: Corpus) -> list[Relabelling]:
    names = corpus.destinations

    def named(classes: Iterable[int]) -> str:
        return ", ".join(names[k] for k in sorted(classes)) or "(none)"

    filled = corpus.filled_by_model
    audited = _audited_classes(corpus, corrected.classes)
    pairs: Counter[tuple[str, str]] = Counter()
    for row, after in corrected.classes.items():
        if row not in audited:
            label = filed_under(corpus, row) or NO_LABEL
            pairs[(label, named(after)) if after else (names[filled[row]], label)] += 1
        else:
            before = set(audited[row])
            pairs[named(before - set(after)), named(set(after) - before)] += 1
    return [Relabelling(*pair, rows) for pair, rows in pairs.most_common()]


def _audited_classes(corpus: Corpus, rows: Iterable[int]) -> dict[int, list[int]]:
    """The recorded classes of those of the `rows` that are audited."""
    labels = corpus.labels
    wanted = np.isin(labels.row, list(rows)) & (corpus.status[labels.row] == Status.AUDITED)
    classes: dict[int, list[int]] = {}
    for row, k in zip(labels.row[wanted].tolist(), labels.code[wanted].tolist(), strict=True):
        classes.setdefault(row, []).append(k)
    return classes


def records(
    corrected: Corrections, corpus: Corpus, panel: Sequence[str], edits: Mapping[int, Mapping[str, str]]
) -> list[Correction]:
    """For the store: each new label, with the one that it replaces and the judges on whose word it does."""
    counts: Counter[tuple[int, str, str, tuple[str, ...]]] = Counter()
    audited = _audited_classes(corpus, corrected.classes)
    for row, after in corrected.classes.items():
        before = audited.get(row, [])
        removed = [corpus.rubric.names[k] for k in before if k not in after]
        added = [corpus.rubric.names[k] for k in after if k not in before and k < len(corpus.rubric.names)]
        judges = tuple(panel) if corrected.source[row] == "panel" else ()
        if corrected.source[row] == "model":
            removed = [edits[int(corpus.position[row])][PREVIOUS]]
            judges = CLASS_MODEL
        for old, new in zip([*removed, *[""] * len(added)], added, strict=False):
            counts[int(corpus.source_keys[row]), old, new, judges] += 1
    return [Correction(text, old, new, rows, judges) for (text, old, new, judges), rows in counts.items()]


def unresolved_rows(evidence: Evidence, labels: Sequence[int]) -> list[Unresolved]:
    corpus = evidence.corpus
    fitting = sizes(evidence.answered.votes.share)

    def why(label: int) -> str:
        if evidence.people.conflicts[label]:
            decided = [p.name for p in evidence.people.reviewers if p.answered[label]]
            return " and ".join(decided) + " disagree"
        if evidence.answered.provisional[label]:
            return "it needs a second look"
        return "several replacements are tied or lack a majority" if fitting[label] else "no replacement was chosen"

    ids = corpus.texts["id"].iloc[corpus.labels.row[list(labels)]].tolist()
    names = [corpus.rubric.names[k] for k in corpus.labels.code[list(labels)]]
    return [*map(Unresolved, ids, names, map(why, labels))]


def _lines(result: Fixed) -> list[str]:
    whose = {"human": "by people", "panel": "by the panel", "model": "as suggested"}
    sources = ", ".join(f"{rows:,} {whose[source]}" for source, rows in result.sources.items())
    column = result.column + (f", with {listed(result.companions)} beside it" if result.companions else "")
    done = "written" if "model" in result.sources else "corrected"
    changed = (
        f"{counted(result.changed, 'label is', 'labels are')} {done} in column {column}: {sources}"
        if sources
        else "No label changed"
    )
    where = (
        f"Wrote all {result.rows:,} rows to {result.path}" if result.path else f"`frame` has all {result.rows:,} rows"
    )
    if result.column == CORRECTED and not sources:
        changed = f"Column {CORRECTED} has the class that each row's category goes to"
    lines = [f"{where}. {changed}."]
    lines += [
        f"In {rows:,} of them {name!r} is now blank, since no row shows the new class's. Give that class a `code` "
        "in corpus.yaml, and run this again."
        for name, rows in result.blanks.items()
    ]
    if result.left_alone:
        lines.append(
            f"These columns go one-to-one with the label, and are left as they were: {listed(result.left_alone)}. "
            "If one should change with it, name it under `columns.follows` in corpus.yaml, and run this again."
        )
    if unclear := result.unresolved - result.second_look:
        lines.append(f"{counted(unclear, 'change')} could not be made. The table says why.")
    if result.second_look:
        lines.append(second_look_line(result.second_look))
    if result.panel_only:
        lines.append(f"--accept panel would correct {result.panel_only:,} more.")
    if result.held_back:
        lines.append(held_back_line(result.held_back))
    if "model" in result.sources:
        lines.append("A suggestion counts in no rate until a person has seen it, under Sort.")
    if result.needing_a_class:
        lines.append(f"{counted(result.needing_a_class, 'row still needs', 'rows still need')} a class.")
    if not result.path:
        return lines
    if not result.changed and result.second_look:
        return lines
    if not result.changed and result.needing_a_class and result.column == CORRECTED:
        return [
            *lines,
            f"Next: sort them in {hint('review')}, or fill them with {hint('fix', '--accept suggested -o FILE')}.",
        ]
    if not result.changed:
        return [*lines, f"Next: {hint('review')}, to decide on the worst rows."]
    onward = hint("review" if "model" in result.sources else "audit")
    return [
        *lines,
        f"Next: name {', '.join(result.files)} under `data` in corpus.yaml, and run {onward}. "
        "Every answer still counts.",
    ]


def fixed_notes(evidence: Evidence, result: Fixed, columns: bool) -> list[str]:
    notes = about_answers(evidence)
    if rows := evidence.corpus.open_splits:
        notes.append(
            f"{counted(rows, 'row has', 'rows have')} a split beside another category, and may lack a class for it. "
            f"Only a row's first split is sorted, and only if it has no class yet. Add the others in {hint('review')}."
        )
    if rows := _sorted_before_their_line_changed(evidence):
        notes.append(
            f"People had sorted {counted(rows, 'row')} into another class than the one that the mapping now gives. "
            "To keep their choices, make those lines splits again, and go on from the file that this then writes."
        )
    if "panel" in result.sources and not columns:
        notes.append(
            "Without `casekit_source`, only this folder knows which labels are the panel's. Anywhere else, have "
            "people measure the corrected file: models would confirm their own corrections."
        )
    if "model" in result.sources and not columns:
        notes.append("Without `casekit_source`, only this folder knows which cells a model has filled.")
    return notes


def _sorted_before_their_line_changed(evidence: Evidence) -> int:
    corpus = evidence.corpus
    if not names_a_table(corpus.config.mapping):
        return 0
    latest = {answer.text: answer for answer in evidence.people.reviews if answer.label is not None}
    chosen = {text: answer.accepted for text, answer in latest.items() if answer.label == "" and answer.accepted}
    keys = corpus.source_keys[: len(corpus)]
    rows = np.flatnonzero(is_among(keys, list(chosen)) & ~corpus.filed_by_people[: len(corpus)])
    return sum(
        corpus.labels.code[corpus.labels.first[row]] not in map(corpus.rubric.find, chosen[keys[row]]) for row in rows
    )


def _tables(result: Fixed) -> list[Table]:
    rows = [[change.before, change.after, f"{change.rows:,}"] for change in result.changes]
    unresolved = [[row.id, row.label, row.why] for row in result.unresolved_rows]
    return [
        Table("Corrected labels", ["from", "to", "rows"], rows, names=2),
        Table("Suspected labels and mistakes that were not changed", ["id", "label", "why"], unresolved, names=3),
    ]
