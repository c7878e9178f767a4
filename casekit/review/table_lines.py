"""The lines of the review page's table, what has become of each, and which of them a search finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, cast

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.masking import mask
from casekit.corpus.stray_labels import masked_labels
from casekit.judges.people import STAYS, UNSORTED
from casekit.review.items import Item
from casekit.review.queues.catch_alls import SortCatchAlls
from casekit.review.snapshot import Snapshot
from casekit.store.log import RULE, Answer

State = Literal["open", "kept", "rule", "rejected", "unsettled"]
Order = Literal["worst", "best", "file"]


@dataclass(frozen=True)
class Query:
    """`label` is as the page shows it, masked. An empty field narrows nothing."""

    search: str = ""
    label: str = ""
    suggested: str = ""
    state: State | Literal[""] = ""
    order: Order = "worst"


class Lines:
    """A line for each label, and for each row that needs a class. One answer settles all `copies`, so they share one.

    `row` is the first of those in `corpus.texts`, and `text` its source key. `position` counts through the corpus's
    labels, and on through the rows that need a class.
    """

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        rows = np.concatenate([corpus.labels.row, corpus.needing_a_class])
        classes = np.array(corpus.rubric.names, dtype=object)[corpus.labels.code]
        labels = np.concatenate([classes, corpus.texts["label"].iloc[len(corpus) :].to_numpy(object)])
        numbers, self._index = pd.MultiIndex.from_arrays([corpus.source_keys[rows], labels]).factorize()
        _, self.position, self.copies = np.unique(numbers, return_index=True, return_counts=True)
        self.row = rows[self.position]
        self.text = corpus.source_keys[self.row]
        self.label = labels[self.position]
        self.shown_label = pd.Series(self.label).map(masked_labels(self.label, corpus.rubric)).to_numpy(object)
        self.is_audited = self.row < len(corpus)

    def of_answers(self, answers: Sequence[Answer]) -> np.ndarray:
        """The line that each decision is about, or -1."""
        today = {name: name and self.corpus.rubric.present_name(name) for name in {own.label for own in answers}}
        return self._find([own.text for own in answers], [today[own.label] for own in answers])

    def of_group(self, item: Item) -> np.ndarray:
        """Rows that need a class may be under different catch-alls."""
        own = self.corpus.texts["label"].iloc[list(item.rows)]
        return self._find(item.texts, np.where(np.array(item.rows) < len(self.corpus), str(item.label), own).tolist())

    def with_words(self, search: str) -> np.ndarray:
        """Marks those whose masked text has every word. A search of the text itself would tell what was masked."""
        found = np.ones(len(self.row), dtype=bool)
        for word in pd.Series(search.split(), dtype="str").str.lower():
            found &= self._masked.str.contains(word, regex=False).to_numpy(bool)[self.row]
        return found

    @cached_property
    def _masked(self) -> pd.Series:
        return mask(self.corpus.texts["text"]).str.lower()

    def _find(self, texts: Sequence[int], labels: Sequence[str | None]) -> np.ndarray:
        keys = np.array(texts, dtype=self.text.dtype)
        return self._index.get_indexer(pd.MultiIndex.from_arrays([keys, np.array(labels, dtype=object)]))


class Findings:
    """For each line as of a snapshot: its `p_wrong`, its `state`, and the class that is `suggested`, or "".

    A label that is `considered` was answered on its own, which a decision on many rows does not overrule.
    """

    def __init__(self, lines: Lines, snapshot: Snapshot) -> None:
        self.lines = lines
        self.snapshot = snapshot
        evidence = snapshot.evidence
        people = evidence.people
        unsorted = lines.corpus.needing_a_class

        def by_line(of_labels: np.ndarray, of_unsorted: np.ndarray | float) -> np.ndarray:
            return np.concatenate([of_labels, np.broadcast_to(of_unsorted, len(unsorted))])[lines.position]

        self.p_wrong = by_line(evidence.shown.p_wrong, np.nan)
        proposed = cast(SortCatchAlls, snapshot.queues[SortCatchAlls.name]).proposed
        names = np.array([*lines.corpus.rubric.names, ""], dtype=object)
        self.suggested = names[by_line(evidence.shown.suggested, proposed)]
        self.considered = by_line(people.votes.supported | people.votes.unsupported | people.conflicts, False)

        votes = people.in_force.votes
        marks = [people.need_a_second_look, people.in_force.by_rule, votes.supported, votes.unsupported, votes.judged]
        of_labels = np.select(marks, ["unsettled", "rule", "kept", "rejected", "unsettled"], "open")
        into = people.sorted_into[unsorted]
        self.state = by_line(of_labels, np.select([into == UNSORTED, into == STAYS], ["open", "kept"], "rejected"))

    def states(self, recent: Sequence[Answer]) -> np.ndarray:
        """With the `recent` answers, which the snapshot is too early for."""
        states = self.state.copy()
        for line, answer in zip(self.lines.of_answers(recent), recent, strict=True):
            if line >= 0:
                states[line] = _state_after(answer, self.lines.is_audited[line])
        return states

    def moved_to(self, recent: Sequence[Answer]) -> dict[str, list[int]]:
        """For each category, the lines that the last decision on them has moved to it. The file has none yet."""
        lines = self.lines
        answers = [*self.snapshot.evidence.people.reviews, *recent]
        decisions = [own for own in answers if own.label is not None and own.accepted is not None]
        is_moved = self.states(recent) == "rejected"
        moved: dict[str, list[int]] = {}
        for line, answer in dict(zip(lines.of_answers(decisions).tolist(), decisions, strict=True)).items():
            if line >= 0 and is_moved[line]:
                for name in answer.accepted or ():
                    moved.setdefault(lines.corpus.rubric.present_name(name), []).append(line)
        return moved

    def matching(self, query: Query, recent: Sequence[Answer]) -> np.ndarray:
        """The lines, in the query's order. Those with no p_wrong come last."""
        found = self.lines.with_words(query.search)
        if query.label:
            is_under = self.lines.shown_label == query.label
            is_under[self.moved_to(recent).get(query.label, [])] = True
            found &= is_under
        for wanted, values in [(query.suggested, self.suggested), (query.state, self.states(recent))]:
            if wanted:
                found &= values == wanted
        matches = np.flatnonzero(found)
        in_the_file = self.lines.corpus.position[self.lines.row]
        first_by = {"worst": -self.p_wrong, "best": self.p_wrong, "file": in_the_file}[query.order]
        return matches[np.lexsort((in_the_file[matches], first_by[matches]))]


def _state_after(answer: Answer, is_audited: bool) -> State:
    if answer.accepted is None:
        return "unsettled"
    if answer.label in answer.accepted:
        return "rule" if answer.reason == RULE else "kept"
    return "rejected" if answer.accepted or is_audited else "kept"
