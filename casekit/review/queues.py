"""What to put before a reviewer next."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from casekit.judges.people import UNSORTED
from casekit.results.catchalls import CatchAlls
from casekit.results.evidence import Evidence

_LEAST_IN_PATTERN = 3


@dataclass(frozen=True)
class Pattern:
    """Contested rows that are filed under one class and read as another, the most doubtful first."""

    label: int
    suggested: int
    rows: np.ndarray


def fix_queue(evidence: Evidence, most: int) -> np.ndarray:
    """The least supported rows that nobody has answered, with one row for all copies that share a label."""
    corpus = evidence.corpus
    rows = np.flatnonzero(~evidence.answered.by_people & np.isfinite(evidence.shown.support))
    rows = rows[np.lexsort((corpus.label_keys[rows], evidence.shown.support[rows]))]
    copies = pd.DataFrame(
        {"text": corpus.source_keys[corpus.labels.row[rows]], "label": corpus.labels.code[rows]}
    ).duplicated()
    return rows[~copies.to_numpy()][:most]


def catch_all_queue(evidence: Evidence, catch_alls: CatchAlls) -> np.ndarray:
    """The catch-all rows with a suggestion that nobody has decided on, the surest first."""
    rows = catch_alls.surest_first
    return rows[evidence.people.sorted_into[rows] == UNSORTED]


def patterns(evidence: Evidence) -> list[Pattern]:
    """In order of the wrong labels that each is expected to hold."""
    rows = np.flatnonzero(evidence.ranking.contested)
    rows = rows[np.argsort(evidence.shown.support[rows], kind="stable")]
    members = pd.Series(rows).groupby([evidence.corpus.labels.code[rows], evidence.shown.suggested[rows]]).indices
    patterns = [Pattern(int(a), int(b), rows[at]) for (a, b), at in members.items() if len(at) >= _LEAST_IN_PATTERN]
    return sorted(patterns, key=lambda pattern: (evidence.shown.support[pattern.rows] - 1).sum())
