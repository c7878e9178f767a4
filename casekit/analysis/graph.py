"""The co-acceptability graph: how it follows a model's confusions, and which merges would shrink it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform
from scipy.stats import rankdata

from casekit.analysis.sets import distinct, row_of_entry, sizes

PERMUTATIONS = 1000
RANDOM_MERGES = 200
_MOST_SIZES = 100
MOST_CORRELATED = 1000  # correlations and merges look at every pair of classes, so past this only at the largest


@dataclass(frozen=True)
class Correlation:
    model: str
    rho: float | None
    partial_rho: float | None
    p: float | None
    note: str | None = None


@dataclass(frozen=True)
class MergeStep:
    """A taxonomy of `classes` classes. `merged` lists its classes that hold more than one of the old ones."""

    classes: int
    merged: list[list[str]]
    multi_label: float
    random_mean: float
    random_low: float
    random_high: float
    random_as_good: int


def confusions(labels: np.ndarray, predicted: np.ndarray, classes: int) -> csr_array:
    """Recorded by predicted counts, over the predictions that are on the list."""
    listed = (predicted >= 0) & (predicted < classes)
    return csr_array((np.ones(listed.sum(), dtype=np.int64), (labels[listed], predicted[listed])), (classes, classes))


def correlate(model: str, graph: np.ndarray, confusion: np.ndarray, frequency: np.ndarray, seed: int) -> Correlation:
    """Spearman's rho over all pairs of classes, with a one-sided p from permuting the classes (Mantel's test)."""
    pairs = np.triu_indices(len(graph), 1)
    both, mixed, size = (rankdata(m[pairs]) for m in (graph, confusion + confusion.T, np.outer(frequency, frequency)))
    if len(graph) < 3:
        return Correlation(model, None, None, None, "two classes make one pair, and one pair has no correlation")
    if np.ptp(both) == 0 or np.ptp(mixed) == 0:
        note = "co-acceptable" if np.ptp(both) == 0 else "confused"
        return Correlation(model, None, None, None, f"no pair of classes is more often {note} than another")
    rho = float(np.corrcoef(both, mixed)[0, 1])
    partial: float | None = rho
    if np.ptp(size):
        a, b = np.corrcoef([both, mixed, size])[2, :2]
        rest = (1 - a**2) * (1 - b**2)
        partial = float(np.clip((rho - a * b) / rest**0.5, -1, 1)) if rest > 1e-12 else None

    # Only the cross-product varies under permutation, and pairs at the lowest rank add nothing to it.
    edges = np.flatnonzero(both > both.min())
    lift, first, second = both[edges] - both.min(), pairs[0][edges], pairs[1][edges]
    ranks, observed = squareform(mixed), lift @ mixed[edges]
    rng = np.random.default_rng(seed)
    orders = (rng.permutation(len(graph)) for _ in range(PERMUTATIONS))
    as_high = sum(lift @ ranks[order[first], order[second]] >= observed for order in orders)
    return Correlation(model, rho, partial, float(as_high + 1) / (PERMUTATIONS + 1))


def agglomerate(graph: np.ndarray) -> dict[int, np.ndarray]:
    """Each class's cluster, for every size that average linkage reaches by joining co-acceptable classes."""
    classes = len(graph)
    tree = linkage(graph.max() - squareform(graph, checks=False), "average")
    cluster, found = np.arange(classes), {}
    for step, (a, b, distance, _) in enumerate(tree[:-1]):
        if distance >= graph.max() * (1 - 1e-12):
            break
        cluster = np.where((cluster == a) | (cluster == b), classes + step, cluster)
        found[classes - step - 1] = cluster
    return found


def members(cluster: np.ndarray) -> list[list[int]]:
    """The classes of each cluster, in rubric order."""
    groups: dict[int, list[int]] = {}
    for position, label in enumerate(cluster.tolist()):
        groups.setdefault(label, []).append(position)
    return list(groups.values())


def merges(
    clusters: dict[int, np.ndarray], consensus: csr_array, weight: np.ndarray, names: Sequence[str], seed: int
) -> list[MergeStep]:
    """The share of rows still multi-acceptable at each size, beside random merges with the same cluster sizes."""
    rows = (sizes(consensus) > 1) & (weight > 0)
    sets, of_row = distinct(consensus[rows])
    mass = np.bincount(of_row, weight[rows]) / weight.sum()
    owner = row_of_entry(sets)
    rest = np.flatnonzero(np.diff(owner, prepend=-1) == 0)
    owner, member, first = owner[rest], sets.indices[rest], sets.indices[sets.indptr[owner[rest]]]

    def still_multi(cluster: np.ndarray) -> float:
        split = np.zeros(len(mass), dtype=bool)
        split[owner[cluster[member] != cluster[first]]] = True
        return float(mass @ split)

    rng = np.random.default_rng(seed)
    results = []
    step = 1 if len(clusters) <= _MOST_SIZES else -(-len(clusters) // 20)
    for size, cluster in list(clusters.items())[::step]:
        own = still_multi(cluster)
        chance = np.array([still_multi(rng.permutation(cluster)) for _ in range(RANDOM_MERGES)])
        low, high = np.quantile(chance, [0.025, 0.975]).tolist()
        merged = [[names[i] for i in group] for group in members(cluster) if len(group) > 1]
        results.append(
            MergeStep(size, merged, own, float(chance.mean()), low, high, int((chance <= own + 1e-12).sum()))
        )
    return results
