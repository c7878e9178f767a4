"""What today's labels were before they were corrected, and who corrected them.

A correction is no evidence that the labels were good. Floors and learning look at a label as it was when it was
answered, and a judge has no vote on a label that it put there.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import scramble
from casekit.sampling.frame import Frame
from casekit.sampling.matching import pair_up
from casekit.store.store import Correction, Review


@dataclass(frozen=True)
class Relabelled:
    """Some of today's `labels`, with the class that each had `before`; -1 for one that was added to its row."""

    labels: np.ndarray
    before: np.ndarray


@dataclass(frozen=True)
class History:
    """`by_fix` has the labels that `fix` changed, and `judges` for each the judges on whose word it did."""

    by_fix: Relabelled
    judges: Sequence[tuple[str, ...]]

    @classmethod
    def of(cls, corpus: Corpus, corrections: Sequence[Correction]) -> "History":
        """A correction is in force once its text no longer has the old label."""
        if not corrections:
            return cls(Relabelled(*np.zeros((2, 0), dtype=int)), [])
        table = pd.DataFrame(corrections, columns=Correction._fields)
        text, before, after = (
            table["text"].to_numpy(),
            *(corpus.rubric.codes(table[key]) for key in ("before", "after")),
        )
        today = _filed(corpus)
        in_force = np.flatnonzero(~np.isin(scramble(text, before), today) & (after >= 0))
        by_row = np.repeat(in_force, table["rows"].to_numpy()[in_force])
        origin = pair_up([scramble(text, after)[by_row]], [today])
        labels = np.flatnonzero(origin >= 0)
        which = by_row[origin[labels]]
        return cls(Relabelled(labels, before[which]), table["judges"].iloc[which].tolist())

    def put_by(self, judge: str) -> np.ndarray:
        return self.by_fix.labels[np.array([judge in judges for judges in self.judges], dtype=bool)]

    def relabelled(self, corpus: Corpus, reviews: Sequence[Review], frames: Sequence[Frame]) -> Relabelled:
        """Every label whose earlier class is known: from `fix`, from a person's decision, or from a sample."""
        decisions = [(review.text, corpus.rubric.find(review.label)) for review in reviews if review.label is not None]
        drawn = [np.column_stack([frame.text, frame.code])[~frame.present] for frame in frames if len(frame.gone)]
        text, code = np.concatenate([np.array(decisions, dtype=np.int64).reshape(-1, 2), *drawn]).T.copy()
        before = np.full(len(corpus.labels), -1)
        if len(text):
            vanished = (code >= 0) & ~np.isin(scramble(text, code), _filed(corpus))
            origin = pair_up([text[vanished]], [corpus.labels.spread(corpus.source_keys)])
            before = np.append(code[vanished], -1)[origin]
        before[self.by_fix.labels] = self.by_fix.before
        return Relabelled(np.flatnonzero(before >= 0), before[before >= 0])


def _filed(corpus: Corpus) -> np.ndarray:
    return scramble(corpus.labels.spread(corpus.source_keys), corpus.labels.code)
