"""Which labels to change, and to what. Only people's decisions count, unless the panel's are asked for too."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from casekit.analysis.sets import at, only_rows, row_of_entry, sizes, without
from casekit.corpus.corpus import Corpus
from casekit.results.evidence import Evidence
from casekit.tables.names import fold


@dataclass(frozen=True)
class Relabelling:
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
    changes: list[Relabelling]
    column: str
    unresolved: int
    panel_only: int
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Corrections:
    """For each row that changes, by its first line: its classes from now on, and whose decision that is.

    `sorted_into` has the class that a person gave each catch-all row.
    """

    classes: dict[int, list[int]]
    source: dict[int, str]
    unresolved: int
    panel_only: int
    sorted_into: dict[int, int] = field(default_factory=dict)

    def moved(self, corpus: Corpus) -> list[tuple[int, int, str]]:
        """Each sorted catch-all row's place in the source, its new class and its old label."""
        if not (aside := corpus.catch_alls):
            return []
        return [(int(aside.position[row]), k, aside.rows["label"].iloc[row]) for row, k in self.sorted_into.items()]

    def changes(self, corpus: Corpus) -> list[Relabelling]:
        def named(classes: Iterable[int]) -> str:
            return ", ".join(corpus.rubric.names[k] for k in sorted(classes)) or "(none)"

        pairs: Counter[tuple[str, str]] = Counter()
        for line, after in self.classes.items():
            before = set(labels_of(corpus, line))
            pairs[named(before - set(after)), named(set(after) - before)] += 1
        pairs.update((catch_all, named([k])) for _, k, catch_all in self.moved(corpus))
        return [Relabelling(*pair, rows) for pair, rows in pairs.most_common()]


def labels_of(corpus: Corpus, line: int) -> list[int]:
    """The labels of the row that starts at this line, in their order."""
    return corpus.labels[line : np.searchsorted(corpus.unit, corpus.unit[line], "right")].tolist()


def corrections(evidence: Evidence, accept_panel: bool) -> Corrections:
    if evidence.corpus.several_labels:
        found, every = _of_sets(evidence, accept_panel), _of_sets(evidence, True)
        return replace(found, panel_only=len(every.classes.keys() - found.classes.keys()))
    votes, by_people = evidence.final, evidence.human.judged
    # A reviewer who accepts several classes would be content with any of them, so the one with most votes will do.
    # The panel's replacement is clear if a majority accepts it, and no other class has as many votes.
    level = votes.share.data >= at(votes.share, votes.best)[row_of_entry(votes.share)]
    alone = np.bincount(row_of_entry(votes.share), level, len(by_people)) == 1
    clear = evidence.rejected & (votes.best >= 0) & (by_people | alone)
    wanted = evidence.rejected & (by_people | accept_panel)
    lines = np.flatnonzero(clear & wanted).tolist()
    classes, source = {i: [int(votes.best[i])] for i in lines}, {i: evidence.source[i] for i in lines}
    return Corrections(classes, source, int((wanted & ~clear).sum()), int((clear & ~wanted).sum()))


def _of_sets(evidence: Evidence, accept_panel: bool) -> Corrections:
    """With several labels a row, rejected ones go, and acceptable classes that are missing are added."""
    corpus, votes, by_people = evidence.corpus, evidence.final, evidence.human.judged
    decided = by_people | (accept_panel & evidence.answered.judged)
    removed, added = evidence.rejected & decided, only_rows(without(votes.consensus, corpus.recorded), decided)
    classes, source, unresolved = {}, {}, 0
    for line in np.flatnonzero(corpus.first & corpus.whole_rows(removed | (sizes(added) > 0))).tolist():
        own = slice(line, line + len(labels_of(corpus, line)))
        after = [*corpus.labels[own][~removed[own]].tolist(), *sorted(set(added[own].indices.tolist()))]
        if after:
            classes[line], source[line] = after, "human" if by_people[own].any() else "panel"
        else:
            unresolved += int(removed[own].sum())
    return Corrections(classes, source, unresolved, 0)


def spellings(corpus: Corpus) -> list[str]:
    """Each class as the file writes it: its commonest spelling there, so that a code stays a code."""
    written = pd.DataFrame({"class": corpus.labels, "cell": np.asarray(corpus.written)}).value_counts()
    cells: dict[int, list[str]] = {}
    for k, cell in written.index:
        cells.setdefault(k, []).append(cell)
    aliases = {corpus.rubric.find(alias): alias for alias in corpus.rubric.mapping}
    aliases |= {k: item.code for k, item in enumerate(corpus.rubric.classes) if item.code}
    by_alias = not any(
        fold(cell) == fold(corpus.rubric.classes[k].short_name) for k, own in cells.items() for cell in own
    )
    found = []
    for k, name in enumerate(corpus.rubric.names):
        own = cells.get(
            k,
            [aliases[k]]
            if by_alias and k in aliases
            else [corpus.rubric.classes[k].short_name if corpus.config.columns.parent else name],
        )
        # A class that merges several of the file's labels has no one spelling there.
        found.append(own[0] if len({fold(cell) for cell in own}) == 1 else name)
    return found
