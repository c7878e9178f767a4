"""Which labels to change, and to what. Only people's decisions count, unless the panel's safe ones are asked for."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from casekit.analysis.sets import at, only_rows, row_of_entry, sizes, without
from casekit.corpus.classes import Class
from casekit.corpus.corpus import Corpus
from casekit.results.class_changes import LostClass
from casekit.results.evidence import Evidence
from casekit.store.store import Correction
from casekit.tables.names import damaged_forms, fold, plain_spelling


@dataclass(frozen=True)
class Relabelling:
    before: str
    after: str
    rows: int


@dataclass(frozen=True)
class Unresolved:
    """A rejected or disputed label that `fix` could not change. `id` is empty if its text is no longer in the file."""

    id: str
    label: str
    why: str


@dataclass(frozen=True)
class Fixed:
    """`sources` counts the changed rows by whose decision it was. `column` holds the corrected labels.

    `companions` are the columns that change with it, and `left_alone` those that only go one-to-one with it.
    `blanks` counts a companion's cells that are left empty, and `blank_for` names the classes that have no value there.
    `files` are those written, and `frame` is the corrected table if none was. `unresolved` counts the labels in
    `unresolved_rows`, `second_look` the rows among them that wait for one, and `panel_only` the rows that only
    `--accept panel` would change. Of the other labels that the panel rejects, `held_back` stay even then.
    Moves into the `lost_classes` were left out.
    """

    path: str | None
    files: list[str]
    rows: int
    changed: int
    sources: dict[str, int]
    changes: list[Relabelling]
    column: str
    companions: list[str]
    left_alone: list[str]
    blanks: dict[str, int]
    blank_for: dict[str, list[str]]
    unresolved: int
    unresolved_rows: list[Unresolved]
    second_look: int
    panel_only: int
    held_back: int
    lost_classes: list[LostClass]
    frame: pd.DataFrame | None = field(default=None, repr=False)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Corrections:
    """For each text that changes: its `classes` from now on, and whose decision that is. `unresolved` are labels.

    The numbers after the rubric's stand for catch-alls; see `Corpus.destinations`.
    """

    classes: dict[int, list[int]]
    source: dict[int, str]
    unresolved: list[int]
    panel_only: int

    def without(self, rows: Collection[int]) -> "Corrections":
        classes = {row: after for row, after in self.classes.items() if row not in rows}
        return replace(self, classes=classes, source={row: self.source[row] for row in classes})

    def changes(self, corpus: Corpus) -> list[Relabelling]:
        names = corpus.destinations

        def named(classes: Iterable[int]) -> str:
            return ", ".join(names[k] for k in sorted(classes)) or "(none)"

        pairs: Counter[tuple[str, str]] = Counter()
        for row, after in self.classes.items():
            if corpus.excluded[row]:
                pairs[corpus.texts["label"].iloc[row], named(after)] += 1
            else:
                before = set(corpus.labels.code[corpus.labels.of_row(row)].tolist())
                pairs[named(before - set(after)), named(set(after) - before)] += 1
        return [Relabelling(*pair, rows) for pair, rows in pairs.most_common()]

    def records(self, corpus: Corpus, panel: Sequence[str]) -> list[Correction]:
        """For the store: each new label, with the one that it replaces and the judges on whose word it does."""
        counts: Counter[tuple[int, str, str, tuple[str, ...]]] = Counter()
        for row, after in self.classes.items():
            before = [] if corpus.excluded[row] else corpus.labels.code[corpus.labels.of_row(row)].tolist()
            removed = [corpus.rubric.names[k] for k in before if k not in after]
            added = [corpus.rubric.names[k] for k in after if k not in before and k < len(corpus.rubric.names)]
            judges = tuple(panel) if self.source[row] == "panel" else ()
            for old, new in zip([*removed, *[""] * len(added)], added, strict=False):
                counts[int(corpus.source_keys[row]), old, new, judges] += 1
        return [Correction(text, old, new, rows, judges) for (text, old, new, judges), rows in counts.items()]


def corrections(evidence: Evidence, accept_panel: bool) -> Corrections:
    of_labels = _of_sets if evidence.corpus.labels.several_a_row else _of_single_labels
    with_panel = of_labels(evidence, True)
    wanted = with_panel if accept_panel else of_labels(evidence, False)
    people = evidence.people
    names = evidence.corpus.destinations
    row_of = evidence.corpus.labels.row
    moved = {row: chosen for row, chosen in people.chosen_destinations.items() if chosen}
    may_change = evidence.corpus.labels.rows_with(_decided(evidence, accept_panel=False))
    for row, name in people.moved_out.items():
        if may_change[row] and row not in wanted.classes:
            moved[row] = [names.index(name)]
    unresolved = {label for label in wanted.unresolved if row_of[label] not in moved}
    return Corrections(
        wanted.classes | moved,
        wanted.source | dict.fromkeys(moved, "human"),
        sorted(unresolved | set(np.flatnonzero(people.need_a_second_look).tolist())),
        panel_only=len(with_panel.classes.keys() - wanted.classes.keys()),
    )


def _decided(evidence: Evidence, accept_panel: bool) -> np.ndarray:
    """Marks the labels whose answer may change their row."""
    answered = evidence.answered
    still_as_answered = evidence.people.given_under_label(evidence.proxy_model.relabelled.labels)
    by_panel = answered.judged & ~evidence.model.held_back if accept_panel else False
    return np.where(answered.by_people, still_as_answered & ~answered.provisional, by_panel)


def _of_single_labels(evidence: Evidence, accept_panel: bool) -> Corrections:
    votes = evidence.answered.votes
    by_people = evidence.answered.by_people
    # A reviewer who accepts several classes would be content with any of them, so the one with most votes will do.
    # The panel's replacement is clear if a majority accepts it, and no other class has as many votes.
    level = votes.share.data >= at(votes.share, votes.best)[row_of_entry(votes.share)]
    alone = np.bincount(row_of_entry(votes.share), level, len(by_people)) == 1
    clear = (votes.best >= 0) & (by_people | alone)
    wanted = evidence.answered.rejected & _decided(evidence, accept_panel)
    rows = np.flatnonzero(clear & wanted).tolist()
    classes = {row: [int(votes.best[row])] for row in rows}
    source = {row: "human" if by_people[row] else "panel" for row in rows}
    unresolved = (wanted | (accept_panel & evidence.model.held_back)) & ~clear
    return Corrections(classes, source, np.flatnonzero(unresolved).tolist(), 0)


def _of_sets(evidence: Evidence, accept_panel: bool) -> Corrections:
    """With several labels a row, rejected ones go, and acceptable classes that are missing are added."""
    labels = evidence.corpus.labels
    answered = evidence.answered
    decided = _decided(evidence, accept_panel)
    removed = answered.rejected & decided
    added = only_rows(without(answered.votes.consensus, labels.spread(evidence.corpus.recorded)), decided)
    if (by_panel := decided & ~answered.by_people).any():  # it may add a usual class, or one in a removed label's place
        may_add_any = ~by_panel | removed
        added = csr_array(only_rows(added, may_add_any) + only_rows(added, ~may_add_any) * evidence.model.safe_to_add())
        added.eliminate_zeros()
    classes = {}
    source = {}
    unresolved = list[int]()
    changes = removed | (sizes(added) > 0)
    for row in np.flatnonzero(labels.rows_with(changes)).tolist():
        of_row = labels.of_row(row)
        after = [*labels.code[of_row][~removed[of_row]].tolist(), *sorted(set(added[of_row].indices.tolist()))]
        if after:
            by_panel = changes[of_row] & ~answered.by_people[of_row]
            classes[row] = after
            source[row] = "panel" if by_panel.any() else "human"
        else:
            unresolved += range(of_row.start, of_row.stop)
    return Corrections(classes, source, unresolved, 0)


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


def spellings(corpus: Corpus) -> list[str]:
    """Each class as the file writes it: its commonest spelling there, so that a code stays a code."""
    rubric = corpus.rubric
    labels = corpus.labels
    cells: dict[int, list[str]] = {}
    for k, cell in pd.DataFrame({"class": labels.code, "cell": np.asarray(labels.written)}).value_counts().index:
        cells.setdefault(k, []).append(cell)
    aliases = {rubric.find(alias): alias for alias in rubric.mapping}
    aliases |= {k: item.code for k, item in enumerate(rubric.classes) if item.code}
    uses_names = any(fold(cell) == fold(rubric.classes[k].short_name) for k in cells for cell in cells[k])

    def spelling(k: int) -> str:
        if k in cells:  # a class that merges several of the file's labels has no one spelling there
            item = rubric.classes[k]
            whole = [cell for cell in cells[k] if not _is_damaged(cell, item)] or [item.code or item.name]
            return whole[0] if len(set(map(plain_spelling, whole))) == 1 else item.name
        if k in aliases and not uses_names:
            return aliases[k]
        return rubric.classes[k].short_name if corpus.config.columns.parent else rubric.names[k]

    return [spelling(k) for k in range(len(rubric.classes))] + corpus.catch_all_names


def _is_damaged(cell: str, item: Class) -> bool:
    """Such as `4-Mar` for the code `3-4`."""
    return fold(cell) != fold(item.code) and plain_spelling(cell) in damaged_forms(item.code or item.name)
