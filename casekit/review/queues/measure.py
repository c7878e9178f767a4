"""Random texts, blind. These give the rate."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Status
from casekit.corpus.keys import is_among, uniform
from casekit.errors import counted
from casekit.evidence.evidence import Evidence
from casekit.judges.hosted.prompt import WHAT_FITS
from casekit.review.items import Item
from casekit.review.lineups import LineUps
from casekit.review.queues.base import Handout, Queue, Standing
from casekit.sampling import queue as sampling
from casekit.sampling.groups import answers_due
from casekit.store.design import PAGE, load_design, save_design
from casekit.store.store import Store

_SHARED_ONE_IN = 10  # of a reviewer's texts is one that somebody else has answered, for their agreement
# The texts that are kept from view: enough for a rate of 10% to within 3 points, but no more than a fifth of a file.
_MOST_RESERVED = 400
_RESERVED_ONE_IN = 5


class Measure(Queue):
    name = "measure"
    title = "Measure"
    purpose = "These rows are drawn at random, to tell how many in the whole file are in the wrong category."
    place = 1
    key = "m"
    letter = "t"
    question = f"Tick {WHAT_FITS.format(one='category', many='categories')}"

    def __init__(self, evidence: Evidence, handout: Handout) -> None:
        # Nothing that is fitted to people's answers sets an inclusion probability.
        self._queue = sampling.SampleQueue.ahead_of(
            evidence.queue.selection, evidence.witnesses.for_sampling, handout.seed, handout.each_group
        )
        if self._queue.design != evidence.queue.design:
            evidence = evidence.with_people(evidence.people.reviews, self._queue.design, self._queue.frame)
        super().__init__(evidence, handout)
        self._batch = handout.batch
        self._waiting = self._queue.waiting(evidence.people.votes.judged, handout.batch)
        self._drawn = self._waiting[: handout.size]
        self._lineups = LineUps(evidence)
        self._texts = evidence.queue.frame.text[evidence.queue.frame.today]
        self._labels = self._drawn
        if not len(self._labels) and handout.batch != PAGE:  # all are answered: a second opinion, then
            self._labels = self._shuffled(np.arange(len(self._texts)))

        self._answered_by: dict[str, set[int]] = {}
        for review in evidence.people.reviews:
            if review.lineup and not evidence.people.is_outdated(review):
                self._answered_by.setdefault(review.who, set()).add(review.text)
        answered = [text for texts in self._answered_by.values() for text in texts]
        self._for_sharing = self._shuffled(
            np.flatnonzero(is_among(self._texts, answered) & evidence.people.votes.judged)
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

    def reserved(self) -> np.ndarray:
        """The source keys of the sample's next texts, whose labels a reviewer should not be shown.

        They get fewer as the sample is answered, down to a quarter, for whoever goes on.
        """
        most = min(_MOST_RESERVED, len(self._texts) // _RESERVED_ONE_IN)
        count = max(most - self.evidence.queue.random_answers, most // 4)
        return self._texts[self._waiting[:count]]

    def standing(self, changed_texts: Collection[int]) -> Standing:
        review = self.evidence.review
        if self._queue.each_group and (due := answers_due(self.evidence.queue)):
            return Standing(False, f"A rate for each group takes about {counted(due, 'more answer')} here.")
        if review.measured and not review.spent:
            return Standing(True, "That is enough for an estimate. More answers here make it more exact.")
        return Standing(False)

    def record_assignment(self, items: Sequence[Item], store: Store) -> None:
        """If another page has stored other strata meanwhile, these answers count only for their own rows."""
        labels = self._drawn[is_among(self._texts[self._drawn], [item.texts[0] for item in items])]
        if not len(labels):
            return
        with store.drawing():
            ours = self._queue.design
            stored = load_design("review", self.corpus, store, borrow=False, last=ours)
            if ours.continues(stored) or stored.continues(ours):
                save_design(self._queue.assigning(labels, self._batch).design, self.corpus.dataset_id, store)

    def item(self, rows: Sequence[int], label: str | None = None, suggested: int = -1) -> Item:
        if self.corpus.status[rows[0]] != Status.AUDITED:  # it has been moved to a catch-all since
            return super().item(rows, label, suggested)
        choices, lineup = self._lineups.of(self.corpus.labels.first[rows[0]])
        return self._about(rows, choices)._replace(lineup=lineup)

    def _shuffled(self, labels: np.ndarray) -> np.ndarray:
        """One label for each text."""
        labels = labels[~pd.Index(self._texts[labels]).duplicated()]
        return labels[np.argsort(uniform(self._texts[labels], "second opinion", 0))]
