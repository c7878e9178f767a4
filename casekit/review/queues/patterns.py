"""Rows that are filed under one class and read as another, several to a decision: a convention, or an error."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from casekit.results.evidence import Evidence
from casekit.review.items import Item
from casekit.review.queues.base import Handout, Queue, without_copies

_LEAST_IN_PATTERN = 3
_SHOWN = 6  # as many as can be read at a glance


class Patterns(Queue):
    name, title, place, key = "patterns", "Fix patterns", 3, "p"
    question = "Is the label right for all of these? Leave out any row that differs."

    def __init__(self, evidence: Evidence, handout: Handout) -> None:
        super().__init__(evidence, handout)
        corpus, shown = self.corpus, evidence.shown
        left_out = [review.text for review in evidence.people.reviews if not review.shown]
        labels = np.flatnonzero(evidence.model.contested | evidence.model.held_back)
        labels = labels[~np.isin(corpus.source_keys[corpus.labels.row[labels]], left_out)]
        labels = without_copies(evidence, labels[np.argsort(-shown.p_wrong[labels], kind="stable")])
        members = pd.Series(labels).groupby([corpus.labels.code[labels], shown.suggested[labels]]).indices
        patterns = [(labels[at], int(other)) for (_, other), at in members.items() if len(at) >= _LEAST_IN_PATTERN]
        # In order of the wrong labels that each is expected to hold.
        self._patterns = sorted(patterns, key=lambda pattern: -shown.p_wrong[pattern[0]].sum())

    def items(self, skip: Collection[int] = (), reviewer: str | None = None) -> Iterator[Item]:
        corpus = self.corpus
        for labels, suggested in self._patterns:
            rows, label = corpus.labels.row[labels], corpus.rubric.names[corpus.labels.code[labels[0]]]
            rows = rows[~np.isin(corpus.source_keys[rows], list(skip))]
            for start in range(0, len(rows), _SHOWN):
                item = self.item(rows[start : start + _SHOWN].tolist(), label, suggested)
                yield item._replace(
                    labels=[label],
                    proposal=item.proposal and item.proposal[-1:],
                    remark=f"{len(rows) - start:,} texts are filed and read alike.",
                )
