"""Random texts, blind. These give the rate."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from casekit.corpus.keys import uniform
from casekit.judges.hosted.prompt import WHAT_FITS
from casekit.results.evidence import Evidence
from casekit.results.review import PeoplesReview
from casekit.review.items import Item
from casekit.review.lineups import LineUps
from casekit.review.queues.base import Handout, Queue
from casekit.sampling.design import load_design, save_design
from casekit.sampling.queue import PAGE

_SHARED_ONE_IN = 10  # of a reviewer's texts is one that somebody else has answered, for their agreement


class Measure(Queue):
    name, title, place, key, letter = "measure", "Measure", 1, "m", "t"
    question = f"Tick {WHAT_FITS}"

    def __init__(self, evidence: Evidence, handout: Handout) -> None:
        evidence, drawn = _drawn_further(evidence, handout)
        super().__init__(evidence, handout)
        self._lineups = LineUps(evidence)
        self._texts = evidence.review.frame.text[evidence.review.frame.today]
        again = np.flatnonzero(np.isin(self._texts, evidence.review.rejected_by_search))
        self._labels = np.concatenate([self._shuffled(again), drawn])
        if not len(self._labels) and handout.batch != PAGE:  # all are answered: a second opinion, then
            self._labels = self._shuffled(np.arange(len(self._texts)))

        self._answered_by: dict[str, set[int]] = {}
        for review in (
            review for review in evidence.people.reviews if review.lineup and not evidence.people.is_outdated(review)
        ):
            self._answered_by.setdefault(review.reviewer, set()).add(review.text)
        answered = [text for texts in self._answered_by.values() for text in texts]
        self._for_sharing = self._shuffled(
            np.flatnonzero(np.isin(self._texts, answered) & evidence.people.votes.judged)
        )

    def items(self, skip: Collection[int] = (), reviewer: str | None = None) -> Iterator[Item]:
        mine = self._answered_by.get(reviewer or "", set())
        others = set().union(*(texts for name, texts in self._answered_by.items() if name != reviewer))
        shared = []
        if reviewer and len(mine & others) < len(mine) // _SHARED_ONE_IN:
            shared = [label for label in self._for_sharing if self._texts[label] not in mine][:1]
        for label in [*shared, *self._labels]:
            if (text := int(self._texts[label])) not in skip and text not in mine:
                yield self.item([self.corpus.labels.row[label]])

    def item(self, rows: Sequence[int], label: str | None = None, suggested: int = -1) -> Item:
        if self.corpus.excluded[rows[0]]:  # it has been moved to a catch-all since
            return super().item(rows, label, suggested)
        choices, lineup = self._lineups.of(self.corpus.labels.first[rows[0]])
        return self._about(rows, choices)._replace(lineup=lineup)

    def _shuffled(self, labels: np.ndarray) -> np.ndarray:
        """One label for each text."""
        labels = labels[~pd.Index(self._texts[labels]).duplicated()]
        return labels[np.argsort(uniform(self._texts[labels], "second opinion", 0))]


def _drawn_further(evidence: Evidence, handout: Handout) -> tuple[Evidence, np.ndarray]:
    """Hand out the next texts of people's sample. Returns the evidence under that design, and a label of each."""
    corpus, review, votes, store = evidence.corpus, evidence.review, evidence.panel.votes, handout.store
    with store.drawing():
        design = load_design("review", corpus, store, borrow=bool(review.people), last=review.design)
        if design != review.design:  # a sheet or another page has drawn meanwhile
            review = PeoplesReview.of(corpus, list(review.people.reviews), design, review.frame)
        # The doubt is the judges' alone: what people's answers teach never sets a chance. They disagree even with a
        # unanimous panel, so no vote is taken as certain.
        doubt = np.where(votes.judged, 0.05 + 0.9 * (1 - votes.support), evidence.screening.doubt_for_sampling)
        size = handout.size - (len(review.rejected_by_search) if handout.batch != PAGE else 0)
        review, labels = review.drawn_further(doubt, handout.batch, max(size, 0), handout.seed)
        save_design(review.design, corpus.owner, store)
    return replace(evidence, review=review), labels
