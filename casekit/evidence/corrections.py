"""Which labels to change, and to what. Only people's decisions count, unless a panel's or a model's are asked for."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import is_among
from casekit.evidence.added_classes import held_back, read_like_an_unseen_class
from casekit.evidence.evidence import Evidence
from casekit.evidence.suggestions import suggestions
from casekit.stats.sets import at, only_rows, row_of_entry, sizes, without


@dataclass(frozen=True)
class Corrections:
    """For each text that changes: its `classes` from now on, and whose decision that is. `unresolved` are labels.

    The numbers after the rubric's stand for catch-alls; see `Corpus.destinations`. A row with no classes had been
    filled by a model, and gets back what it had before.
    """

    classes: dict[int, list[int]]
    source: dict[int, str]
    unresolved: list[int]
    panel_only: int = 0

    def without(self, rows: Collection[int]) -> "Corrections":
        classes = {row: after for row, after in self.classes.items() if row not in rows}
        return replace(self, classes=classes, source={row: self.source[row] for row in classes})


def corrections(evidence: Evidence, accept_panel: bool) -> Corrections:
    of_labels = _of_sets if evidence.corpus.labels.several_a_row else _of_single_labels
    with_panel = of_labels(evidence, True)
    wanted = with_panel if accept_panel else of_labels(evidence, False)
    people = evidence.people
    names = evidence.corpus.destinations
    row_of = evidence.corpus.labels.row
    is_filled = evidence.corpus.filled_by_model >= 0
    moved = {row: chosen for row, chosen in people.chosen_destinations.items() if chosen or is_filled[row]}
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


def with_suggestions(corrected: Corrections, evidence: Evidence) -> Corrections:
    suggested = suggestions(evidence)
    fills = suggested.fills & (evidence.corpus.filled_by_model[suggested.rows] < 0)
    classes = dict(zip(suggested.rows[fills].tolist(), suggested.classes[fills, :1].tolist(), strict=True))
    source = dict.fromkeys(classes, "model")
    return replace(corrected, classes=classes | corrected.classes, source=source | corrected.source)


def indistinct_fills(corrected: Corrections, corpus: Corpus) -> set[int]:
    """The rows to which a model gives a class that another row of their text has, from people or for another label.

    The store knows a fill only by its text and class, so it would take one of those rows for the other.
    """
    fills = [row for row, whose in corrected.source.items() if whose == "model"]
    keys = corpus.source_keys
    labels = corpus.labels
    near = is_among(keys[labels.row], keys[fills])
    filed = set(zip(keys[labels.row[near]].tolist(), labels.code[near].tolist(), strict=True))
    filed |= {(int(keys[row]), k) for row, after in corrected.without(set(fills)).classes.items() for k in after}
    replaced: dict[tuple[int, int], str] = {}
    indistinct = set()
    for row, label in zip(fills, corpus.texts["label"].iloc[fills], strict=True):
        fill = int(keys[row]), corrected.classes[row][0]
        if fill in filed or replaced.setdefault(fill, label) != label:
            indistinct.add(row)
    return indistinct


def _decided(evidence: Evidence, accept_panel: bool) -> np.ndarray:
    """Marks the labels whose answer may change their row."""
    answered = evidence.answered
    still_as_answered = evidence.people.given_under_label(evidence.proxy_model.relabelled.labels)
    by_panel = np.zeros(len(answered.judged), dtype=bool)
    if accept_panel:
        by_panel = answered.judged & ~evidence.model.held_back & ~read_like_an_unseen_class(evidence)
        by_panel &= ~evidence.people.in_bulk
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
    unresolved = (wanted | (accept_panel and held_back(evidence))) & ~clear
    return Corrections(classes, source, np.flatnonzero(unresolved).tolist())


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
    return Corrections(classes, source, unresolved)
