"""What to put before a reviewer next."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from casekit.corpus.keys import uniform
from casekit.judges.people import UNSORTED
from casekit.results.catchalls import CatchAlls
from casekit.results.evidence import Evidence
from casekit.sampling.aligned import AlignedSample

_LEAST_IN_PATTERN = 3


@dataclass(frozen=True)
class Pattern:
    """Contested rows that are filed under one class and read as another, the most doubtful first."""

    label: int
    suggested: int
    rows: np.ndarray


def in_sheet_order(review: AlignedSample, rows: np.ndarray) -> np.ndarray:
    """Wave by wave, and at random within each: wherever a reviewer stops, the rows so far are a fair sample."""
    order = uniform(review.corpus.source_keys[review.corpus.labels.row[rows]], "sheet", review.draw.spec.seed)
    return rows[np.lexsort((order, review.today(review.draw.wave)[rows]))]


def measure_queue(evidence: Evidence) -> np.ndarray:
    """The drawn rows that nobody has answered."""
    if not evidence.review_draw:
        return np.zeros(0, dtype=int)
    return in_sheet_order(
        evidence.review_draw, np.flatnonzero(evidence.review_draw.drawn & ~evidence.answered.by_people)
    )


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
