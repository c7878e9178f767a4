"""A guess from the dates and the texts: codes that changed their meaning."""

from dataclasses import dataclass, field

import numpy as np

from casekit.corpus.periods import dates
from casekit.evidence.evidence import Evidence

_MOST_NAMED = 10


@dataclass(frozen=True)
class ChangedCode:
    """A code that changed its meaning."""

    name: str
    """Its class today."""
    code: str
    """The code."""
    meant: str
    """The class that today has the texts that it had before."""
    rows: int
    """Its rows from before."""


@dataclass(frozen=True)
class Renumbering:
    """A day on which codes changed their meaning."""

    date: str
    """The first day of the new meanings."""
    codes: list[ChangedCode]
    """The codes."""
    members: np.ndarray = field(repr=False, compare=False)
    """The labels from before it."""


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
