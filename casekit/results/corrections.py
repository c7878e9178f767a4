"""Which labels to change, and to what. Only people's decisions count, unless the panel's are asked for too."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from casekit.analysis.sets import at, row_of_entry, sizes
from casekit.corpus.corpus import Corpus
from casekit.corpus.names import fold
from casekit.results.evidence import Evidence


@dataclass(frozen=True)
class Change:
    before: str
    after: str
    rows: int


@dataclass(frozen=True)
class Fixed:
    """`sources` counts the changed rows by whose decision it was. `column` holds the corrected labels.

    `unresolved` counts labels that are rejected and have no clear replacement; `panel_only` those that only
    `--accept panel` would change.
    """

    path: str
    rows: int
    changed: int
    sources: dict[str, int]
    changes: list[Change]
    column: str
    unresolved: int
    panel_only: int
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Corrections:
    """For each audited row, its new class or -1, and whose decision that is."""

    classes: np.ndarray
    source: np.ndarray
    unresolved: int
    panel_only: int

    def changes(self, corpus: Corpus) -> list[Change]:
        names, changed = corpus.rubric.names, self.classes >= 0
        pairs = pd.DataFrame({"before": corpus.labels[changed], "after": self.classes[changed]}).value_counts()
        return [Change(names[before], names[after], int(rows)) for (before, after), rows in pairs.items()]


def corrections(evidence: Evidence, accept_panel: bool) -> Corrections:
    votes, by_people = evidence.final, evidence.human.judged
    # A reviewer who accepts several classes would be content with any of them, so the suggestion picks among them.
    suggested = evidence.suggested
    theirs = np.where(at(votes.consensus, suggested) > 0, suggested, votes.best)
    # The panel's replacement is clear if a majority accepts it, and no other class has as many votes.
    level = votes.share.data >= at(votes.share, votes.best)[row_of_entry(votes.share)]
    alone = np.bincount(row_of_entry(votes.share), level, len(theirs)) == 1
    clear = evidence.rejected & (sizes(votes.consensus) > 0) & (by_people | alone)
    wanted = evidence.rejected & (by_people | accept_panel)
    classes = np.where(clear & wanted, np.where(by_people, theirs, votes.best), -1)
    return Corrections(classes, evidence.source, int((wanted & ~clear).sum()), int((clear & ~wanted).sum()))


def spellings(corpus: Corpus, column: str) -> list[str]:
    """Each class as the file writes it: its commonest spelling there, so that a code stays a code."""
    written = pd.DataFrame({"class": corpus.labels, "cell": corpus.table[column].str.strip()}).value_counts()
    cells: dict[int, list[str]] = {}
    for k, cell in written.index:
        cells.setdefault(k, []).append(cell)
    aliases = {corpus.rubric.find(alias): alias for alias in corpus.rubric.mapping}
    by_alias = not any(fold(cell) == fold(corpus.rubric.names[k]) for k, own in cells.items() for cell in own)
    found = []
    for k, name in enumerate(corpus.rubric.names):
        own = cells.get(k, [aliases[k]] if by_alias and k in aliases else [name])
        # A class that merges several of the file's labels has no one spelling there.
        found.append(own[0] if len({fold(cell) for cell in own}) == 1 else name)
    return found
