"""Rows whose texts are copies or near-copies of each other."""

from dataclasses import dataclass

import numpy as np

from casekit.corpus.corpus import Corpus
from casekit.sampling.splits import is_test


@dataclass(frozen=True)
class Duplicates:
    """Counts of `groups`, of their `rows`, and of the groups whose labels are `conflicting`.

    `across_splits` counts the test rows that have a near-copy among the others.
    """

    groups: int
    rows: int
    conflicting: int
    across_splits: int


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
