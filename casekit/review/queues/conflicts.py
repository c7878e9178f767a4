"""Labels on which reviewers disagree. The answer given here is the last word."""

from collections.abc import Collection, Iterator

import numpy as np

from casekit.judges.people import FINAL
from casekit.results.evidence import Evidence
from casekit.review.items import Item
from casekit.review.queues.base import Handout, Queue, without_copies


class Conflicts(Queue):
    name, title, place, key, letter = FINAL, "Conflicts", 5, "x", "c"
    question = "Reviewers disagree on this label. Your answer settles it."

    def __init__(self, evidence: Evidence, handout: Handout) -> None:
        super().__init__(evidence, handout)
        self._labels = without_copies(evidence, np.flatnonzero(evidence.people.conflicts))

    def items(self, skip: Collection[int] = (), reviewer: str | None = None) -> Iterator[Item]:
        names = self.corpus.rubric.names
        for label in (label for label in self._labels if self._text(label) not in skip):
            people = [person for person in self.evidence.people.reviewers if person.answered[label]]
            chosen = {person.name: person.accept[[label]].indices.tolist() for person in people}
            said = [
                f"{name}: {', '.join(names[k] for k in classes) or 'no class'}." for name, classes in chosen.items()
            ]
            others = [k for classes in chosen.values() for k in classes if k != self.corpus.labels.code[label]]
            item = self._of_label(label, others[0] if others else -1)
            choices = dict.fromkeys([*item.labels, *(names[k] for k in others), *item.choices])
            yield item._replace(choices=list(choices), remark=" ".join(said))
