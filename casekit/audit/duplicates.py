"""Rows whose texts are copies or near-copies of each other."""

from dataclasses import dataclass

import numpy as np

from casekit.corpus.corpus import Corpus
from casekit.sampling.splits import is_test


@dataclass(frozen=True)
class Duplicates:
    """Copies and near-copies."""

    groups: int
    """The number of groups of them."""
    rows: int
    """The rows in those groups."""
    conflicting: int
    """The groups whose labels differ."""
    across_splits: int
    """The test rows that have a near-copy outside the test split."""


def duplicates(corpus: Corpus) -> Duplicates:
    group = corpus.near_copies
    size = np.bincount(group)
    differs = abs(corpus.recorded - corpus.recorded[group]).sum(axis=1) > 0
    return Duplicates(
        groups=int((size > 1).sum()),
        rows=int(size[size > 1].sum()),
        conflicting=len(np.unique(group[differs])),
        across_splits=int((is_test(corpus) & np.isin(group, group[~is_test(corpus)])).sum()),
    )
