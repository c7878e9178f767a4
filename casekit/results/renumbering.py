"""Codes that changed their meaning on a date, as when a new edition of a codebook came into use."""

from dataclasses import dataclass, field

import numpy as np

from casekit.corpus.periods import dates
from casekit.results.evidence import Evidence


@dataclass(frozen=True)
class ChangedCode:
    """Before the change, the `rows` under the class `name` had the texts that the class `meant` has today."""

    name: str
    code: str
    meant: str
    rows: int


@dataclass(frozen=True)
class Renumbering:
    """`date` is the first day of the new meanings. `members` are the labels from before it."""

    date: str
    codes: list[ChangedCode]
    members: np.ndarray = field(repr=False, compare=False)


def changed_meanings(evidence: Evidence) -> np.ndarray:
    return evidence.corpus.pinned_or("renumbered", lambda: evidence.screening.practice.renumbered)


def renumberings(evidence: Evidence) -> list[Renumbering]:
    corpus, changes = evidence.corpus, changed_meanings(evidence)
    classes, found = corpus.rubric.classes, []
    for day in np.unique(changes[:, 0]):
        date, own = np.datetime64(int(day), "D"), changes[changes[:, 0] == day, 1:]
        earlier = corpus.labels.spread((dates(corpus) < date).to_numpy())
        rows = np.bincount(corpus.labels.code[earlier], minlength=len(classes))
        codes = [ChangedCode(classes[k].name, classes[k].code, classes[meant].name, int(rows[k])) for k, meant in own]
        found.append(Renumbering(str(date), codes, np.flatnonzero(earlier & np.isin(corpus.labels.code, own[:, 0]))))
    return found
