"""What today's labels were before they were corrected, and which of them a panel put there.

A correction is no evidence that the labels were good. Floors and learning look at a label as it was when it was
answered, and no model has a vote on a label that a panel put there: models share their mistakes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import is_among, scramble
from casekit.corpus.sets import known_names, recorded_labels
from casekit.sampling.frame import Frame, pair_up
from casekit.store.log import Answer
from casekit.store.store import Correction
from casekit.tables.columns import PREVIOUS, SOURCE


@dataclass(frozen=True)
class Relabelled:
    """Some of today's `labels`, with the class that each had `before`; -1 for one that was added to its row."""

    labels: np.ndarray
    before: np.ndarray


@dataclass(frozen=True)
class History:
    """`by_fix` has the labels that `fix` changed, and `by_panel` those of them that it took from a panel."""

    by_fix: Relabelled
    by_panel: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus, corrections: Sequence[Correction]) -> "History":
        """From the store's record and from the file's own columns. Either is enough."""
        changes = np.array([*_in_store(corpus, corrections), *_in_file(corpus)], dtype=np.int64).reshape(-1, 3)
        labels, before, by_panel = changes.T
        distinct, first = np.unique(labels, return_index=True)
        return cls(Relabelled(distinct, before[first]), np.unique(labels[by_panel > 0]))

    def relabelled(self, corpus: Corpus, reviews: Sequence[Answer], frames: Sequence[Frame]) -> Relabelled:
        """Every label whose earlier class is known: from `fix`, from a person's decision, or from a sample."""
        decisions = [(review.text, corpus.rubric.find(review.label)) for review in reviews if review.label is not None]
        drawn = [np.column_stack([frame.text, frame.code])[~frame.present] for frame in frames if len(frame.attrition)]
        text, code = np.concatenate([np.array(decisions, dtype=np.int64).reshape(-1, 2), *drawn]).T.copy()
        before = np.full(len(corpus.labels), -1)
        if len(text):
            vanished = (code >= 0) & ~is_among(scramble(text, code), _filed(corpus))
            origin = pair_up([text[vanished]], [corpus.labels.spread(corpus.source_keys)])
            before = np.append(code[vanished], -1)[origin]
        before[self.by_fix.labels] = self.by_fix.before
        return Relabelled(np.flatnonzero(before >= 0), before[before >= 0])


Change = tuple[int, int, bool]  # a label, the class that it replaced or -1, and whether a panel put it there


def _in_store(corpus: Corpus, corrections: Sequence[Correction]) -> list[Change]:
    """A correction is in force once its text no longer has the old label."""
    if not corrections:
        return []
    table = pd.DataFrame(corrections, columns=Correction._fields)
    text = table["text"].to_numpy()
    before = corpus.rubric.codes(table["before"])
    after = corpus.rubric.codes(table["after"])
    today = _filed(corpus)
    in_force = np.flatnonzero(~is_among(scramble(text, before), today) & (after >= 0))
    by_row = np.repeat(in_force, table["rows"].to_numpy()[in_force])
    origin = pair_up([scramble(text, after)[by_row]], [today])
    labels = np.flatnonzero(origin >= 0)
    which = by_row[origin[labels]]
    return list(zip(labels, before[which], table["judges"].iloc[which].map(bool), strict=True))


def _in_file(corpus: Corpus) -> list[Change]:
    """The labels of a corrected row that its previous cell does not have."""
    if SOURCE not in corpus.table:
        return []
    rubric = corpus.rubric
    sources = corpus.table[SOURCE].str.strip().str.lower()
    rows = np.flatnonzero(sources.isin(["human", "panel"]))
    cells = corpus.table[PREVIOUS].iloc[rows] if PREVIOUS in corpus.table else [""] * len(rows)
    is_name = known_names(rubric, corpus.config)
    classes_in = {
        cell: [rubric.find(name) for name in recorded_labels(cell.strip(), corpus.config.separator, is_name)]
        for cell in set(cells)
    }
    changes = []
    for row, source, cell in zip(rows.tolist(), sources.iloc[rows], cells, strict=True):
        of_row = corpus.labels.of_row(row)
        today = corpus.labels.code[of_row].tolist()
        replaced = (code for code in classes_in[cell] if code not in today)
        for label, code in enumerate(today, of_row.start):
            if code not in classes_in[cell]:
                changes.append((label, next(replaced, -1), source == "panel"))
    return changes


def _filed(corpus: Corpus) -> np.ndarray:
    return scramble(corpus.labels.spread(corpus.source_keys), corpus.labels.code)
