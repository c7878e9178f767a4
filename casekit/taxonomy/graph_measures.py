"""The co-acceptability graph: how it follows a model's confusions, and which merges would shrink it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform
from scipy.stats import rankdata

from casekit.stats.sets import distinct, row_of_entry, sizes

PERMUTATIONS = 1000  # so the smallest p is about 0.001
RANDOM_MERGES = 200
_MOST_SIZES = 100
_SPACED_SIZES = 20  # each size costs RANDOM_MERGES, so of more than 100 only about 20 are tried
MOST_CORRELATED = 1000  # correlations and merges look at every pair of classes, so past this only at the largest


@dataclass(frozen=True)
class Correlation:
    """A classifier's confusions against the graph's edges."""

    model: str
    """The classifier."""
    rho: float | None
    """Spearman's rho over the pairs of classes, with confusions in both directions added."""
    partial_rho: float | None
    """The same, controlled for the product of the two classes' sizes."""
    p: float | None
    """The one-sided p-value of `rho`, from 1,000 permutations of the classes. Null with shortlists."""
    note: str | None = None
    """Why there is no correlation, if there is none."""


@dataclass(frozen=True)
class MergeStep:
    """The class list after some merges."""

    classes: int
    """The number of classes left."""
    merged: list[list[str]]
    """For each merged class, the old classes that it holds."""
    multi_label: float
    """The share of the judged rows that still fit several classes."""
    random_mean: float
    """The mean of that share over 200 random merges of the same sizes."""
    random_low: float
    """Its 2.5th percentile."""
    random_high: float
    """Its 97.5th percentile."""
    random_as_good: int
    """How many of the 200 leave a share as low."""


def confusions(labels: np.ndarray, predicted: np.ndarray, classes: int) -> csr_array:
    """Recorded by predicted counts, over the predictions that are on the list."""
    listed = (predicted >= 0) & (predicted < classes)
    return csr_array((np.ones(listed.sum(), dtype=np.int64), (labels[listed], predicted[listed])), (classes, classes))


def correlate(
    model: str,
    graph: np.ndarray,
    confusion: np.ndarray,
    frequency: np.ndarray,
    seed: int,
    known: np.ndarray | None = None,
) -> Correlation:
    """Spearman's rho over pairs of classes, with a one-sided p from permuting the classes (Mantel's test).

    `known` marks the pairs that count, if not all do.
    """
    pairs = np.nonzero(np.triu(np.ones_like(graph) if known is None else known, 1))
    confusion = confusion + confusion.T
    graph_ranks = rankdata(graph[pairs])
    confusion_ranks = rankdata(confusion[pairs])
    size_ranks = rankdata(np.outer(frequency, frequency)[pairs])
    if len(graph_ranks) < 2:
        return Correlation(model, None, None, None, "two classes make one pair, and one pair has no correlation")
    if np.ptp(graph_ranks) == 0 or np.ptp(confusion_ranks) == 0:
        note = "co-acceptable" if np.ptp(graph_ranks) == 0 else "confused"
        return Correlation(model, None, None, None, f"no pair of classes is more often {note} than another")
    rho = float(np.corrcoef(graph_ranks, confusion_ranks)[0, 1])
    partial = _partial_rho(rho, graph_ranks, confusion_ranks, size_ranks) if np.ptp(size_ranks) else rho
    if known is None:
        return Correlation(model, rho, partial, _mantel_p(graph_ranks, confusion_ranks, len(graph), seed))
    # Permuting classes would move confusions off the known pairs, and so make any correlation look significant.
    return Correlation(model, rho, partial, None)


def _partial_rho(rho: float, x: np.ndarray, y: np.ndarray, control: np.ndarray) -> float | None:
    """The partial correlation, (rho - r_xc r_yc) / √((1 - r_xc²)(1 - r_yc²)); None if `control` explains x or y."""
    r_xc, r_yc = np.corrcoef([x, y, control])[2, :2]
    unexplained = (1 - r_xc**2) * (1 - r_yc**2)
    return float(np.clip((rho - r_xc * r_yc) / unexplained**0.5, -1, 1)) if unexplained > 1e-12 else None


def _mantel_p(graph_ranks: np.ndarray, confusion_ranks: np.ndarray, classes: int, seed: int) -> float:
    """(1 + the permutations that correlate as well) / (1 + all permutations). Ranks are of the upper triangle."""
    # Only the cross-product varies under permutation, and pairs at the lowest rank add nothing to it.
    edges = np.flatnonzero(graph_ranks > graph_ranks.min())
    edge_weight = graph_ranks[edges] - graph_ranks.min()
    first, second = (ends[edges] for ends in np.triu_indices(classes, 1))
    rank_matrix = squareform(confusion_ranks)
    observed = edge_weight @ confusion_ranks[edges]
    rng = np.random.default_rng(seed)
    orders = (rng.permutation(classes) for _ in range(PERMUTATIONS))
    as_high = sum(edge_weight @ rank_matrix[order[first], order[second]] >= observed for order in orders)
    return float(as_high + 1) / (PERMUTATIONS + 1)


def agglomerate(graph: np.ndarray) -> dict[int, np.ndarray]:
    """Each class's cluster, for every size that average linkage reaches by joining co-acceptable classes."""
    classes = len(graph)
    tree = linkage(graph.max() - squareform(graph, checks=False), "average")
    cluster = np.arange(classes)
    by_size = {}
    for step, (a, b, distance, _) in enumerate(tree[:-1]):
        if distance >= graph.max() * (1 - 1e-12):
            break
        cluster = np.where((cluster == a) | (cluster == b), classes + step, cluster)
        by_size[classes - step - 1] = cluster
    return by_size


def members(cluster: np.ndarray) -> list[list[int]]:
    """The classes of each cluster, in rubric order."""
    groups: dict[int, list[int]] = {}
    for position, number in enumerate(cluster.tolist()):
        groups.setdefault(number, []).append(position)
    return list(groups.values())


def merges(
    clusters: dict[int, np.ndarray], consensus: csr_array, weight: np.ndarray, names: Sequence[str], seed: int
) -> list[MergeStep]:
    """The share of rows still multi-acceptable at each size, beside random merges with the same cluster sizes."""
    rows = (sizes(consensus) > 1) & (weight > 0)
    sets, of_row = distinct(consensus[rows])
    mass = np.bincount(of_row, weight[rows]) / weight.sum()
    # A set stays multi-label if any later member lands in another cluster than its first.
    set_of_entry = row_of_entry(sets)
    later_entries = np.flatnonzero(np.diff(set_of_entry, prepend=-1) == 0)
    set_of_member = set_of_entry[later_entries]
    member = sets.indices[later_entries]
    first = sets.indices[sets.indptr[set_of_member]]

    def still_multi(cluster: np.ndarray) -> float:
        split = np.zeros(len(mass), dtype=bool)
        split[set_of_member[cluster[member] != cluster[first]]] = True
        return float(mass @ split)

    rng = np.random.default_rng(seed)
    steps = []
    stride = 1 if len(clusters) <= _MOST_SIZES else -(-len(clusters) // _SPACED_SIZES)
    for size, cluster in list(clusters.items())[::stride]:
        multi_label = still_multi(cluster)
        at_random = np.array([still_multi(rng.permutation(cluster)) for _ in range(RANDOM_MERGES)])
        low, high = np.quantile(at_random, [0.025, 0.975]).tolist()
        merged = [[names[i] for i in group] for group in members(cluster) if len(group) > 1]
        as_good = int((at_random <= multi_label + 1e-12).sum())
        steps.append(MergeStep(size, merged, multi_label, float(at_random.mean()), low, high, as_good))
    return steps
