"""A guess from the dates and the texts: codes that changed their meaning."""

from dataclasses import dataclass, field

import numpy as np

from casekit.corpus.periods import dates
from casekit.evidence.evidence import Evidence

_MOST_NAMED = 10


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


def renumberings(evidence: Evidence) -> list[Renumbering]:
    corpus = evidence.corpus
    changes = evidence.renumbered
    classes = corpus.rubric.classes
    found = []
    for day in np.unique(changes[:, 0]):
        date = np.datetime64(int(day), "D")
        own = changes[changes[:, 0] == day, 1:]
        earlier = corpus.labels.spread((dates(corpus) < date).to_numpy())
        rows = np.bincount(corpus.labels.code[earlier], minlength=len(classes))
        codes = [ChangedCode(classes[k].name, classes[k].code, classes[meant].name, int(rows[k])) for k, meant in own]
        found.append(Renumbering(str(date), codes, np.flatnonzero(earlier & np.isin(corpus.labels.code, own[:, 0]))))
    return found


def renumbering_line(change: Renumbering) -> str:
    meant = [f"{item.code or f'“{item.name}”'} then meant “{item.meant}”" for item in change.codes[:_MOST_NAMED]]
    others = len(change.codes) - len(meant)
    return (
        f"Some codes seem to have changed their meaning on {change.date}. Going by the texts from before, "
        f"{', '.join(meant)}{f', and {others:,} more differ' if others else ''}. Until those {len(change.members):,} "
        "rows are recoded, they count as wrong."
    )
