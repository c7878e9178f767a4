"""Where disagreement comes from: groups that file a boundary differently."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtrc

from casekit.stats.intervals import Rate, weighted_shares, wilson
from casekit.stats.sets import co_occurrence, heaviest_pairs

ALPHA = 0.01  # over all the comparisons made
_MOST_PAIRS = 30  # every pair that is tested raises the bar for the others
_MOST_GROUPS = 50  # listed for a pair, largest first
_MIN_ROWS = 5  # for a group to show a habit
# On a large corpus any difference is significant, so a finding must also be this large.
_MIN_DIFFERENCE = 0.2


@dataclass(frozen=True)
class Filing:
    """How one group files the rows on a boundary."""

    group: str
    """The group."""
    rows: int
    """Its judged labels there."""
    a: Rate
    """The share of them that are the first class."""
    b: Rate
    """The share that are the second. The rest are other classes."""


@dataclass(frozen=True)
class Divergence:
    """How groups file the rows on the boundary between two classes."""

    a: str
    """The first class."""
    b: str
    """The second."""
    rows: int
    """The judged labels whose text fits both. After a sample, it is the number in the sample."""
    p: float
    """The p-value of the group that differs most from the rest, corrected for the number of tests."""
    diverges: bool
    """Whether some group's choice between the two differs from the rest's by 0.2 or more, at a p under 0.01."""
    groups: list[Filing]
    """The 50 groups that have the most of those labels."""

    @property
    def largest(self) -> list[Filing]:
        """The groups with enough rows to show a habit; there are always two."""
        return [group for group in self.groups if group.rows >= _MIN_ROWS]


def divergences(
    consensus: csr_array,
    labels: np.ndarray,
    weight: np.ndarray,
    group: np.ndarray,
    groups: Sequence[str],
    names: Sequence[str],
    heaviest: float,
) -> list[Divergence]:
    """How groups file the rows where both classes of a pair are acceptable, for the heaviest pairs.

    Each group is tested against the rest on its choice between the two classes (chi-squared with Yates's
    correction), and `p` is the smallest, times the number of tests (Bonferroni).
    """
    pairs = heaviest_pairs(co_occurrence(consensus, weight))[:_MOST_PAIRS]
    columns = consensus.tocsc()
    rows_accepting = np.split(columns.indices, columns.indptr[1:-1])
    tables = []
    tests = 0
    for a, b, _ in pairs:
        rows = np.intersect1d(rows_accepting[a], rows_accepting[b], assume_unique=True)
        rows = rows[weight[rows] > 0]
        row_labels = labels[rows]
        row_weights = weight[rows]
        row_groups = group[rows]
        counts = np.bincount(row_groups, minlength=len(groups))
        if (counts >= _MIN_ROWS).sum() < 2:
            continue
        filed = [weighted_shares(row_labels == k, row_weights, row_groups, len(groups), heaviest) for k in (a, b)]
        bounds = [(share, *wilson(share, size)) for share, size in filed]
        filings = [
            Filing(groups[i], int(counts[i]), *(Rate.of(rate[i], low[i], high[i]) for rate, low, high in bounds))
            for i in np.argsort(-counts, kind="stable")[:_MOST_GROUPS]
            if counts[i]
        ]
        under_either = row_weights * np.isin(row_labels, (a, b))
        p, difference = _against_the_rest(*weighted_shares(row_labels == a, under_either, row_groups, len(groups)))
        tests += max(1, len(p) - (len(p) == 2))  # two groups, each against the other, are one test
        p_of_large = p[difference >= _MIN_DIFFERENCE]
        tables.append((names[a], names[b], len(rows), p.min(initial=1), p_of_large.min(initial=1), filings))
    results = [
        Divergence(a, b, rows, float(min(1, p * tests)), bool(p_large * tests < ALPHA), filings)
        for a, b, rows, p, p_large, filings in tables
    ]
    return sorted(results, key=lambda item: (not item.diverges, -item.rows))


def _against_the_rest(share: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each testable group's p against all the others, by chi-squared with Yates's correction, and its difference."""
    share = share[rows > 0]
    rows = rows[rows > 0]
    hits = share * rows
    total = rows.sum()
    pooled = hits.sum() / max(total, 1e-9)
    # The approximation needs a few expected rows of each kind on both sides.
    usable = np.minimum(rows, total - rows) * min(pooled, 1 - pooled) >= 2
    share = share[usable]
    rows = rows[usable]
    hits_rest = hits.sum() - hits[usable]
    difference = np.abs(share - hits_rest / (total - rows))
    scale = 1 / rows + 1 / (total - rows)
    chi_squared = np.maximum(difference - scale / 2, 0) ** 2 / (pooled * (1 - pooled) * scale)
    return chdtrc(1, chi_squared), difference
