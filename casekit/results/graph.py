"""The co-acceptability graph, and the coarser taxonomies that it suggests."""

from dataclasses import dataclass, field

import networkx as nx
import numpy as np

from casekit.analysis.graph import (
    MOST_CORRELATED,
    Correlation,
    MergeStep,
    agglomerate,
    confusions,
    correlate,
    members,
    merges,
)
from casekit.analysis.sets import co_occurrence, heaviest_pairs, sizes
from casekit.corpus.corpus import Corpus
from casekit.errors import InputError
from casekit.results.evidence import Evidence
from casekit.results.predictions import Models
from casekit.shell import hint


@dataclass(frozen=True)
class Edge:
    """`weight` is the number of rows whose consensus set holds both; after a sample, its estimate."""

    a: str
    b: str
    weight: float


@dataclass(frozen=True)
class Graph:
    """`nodes` has each class's number of recorded rows."""

    nodes: dict[str, int]
    edges: list[Edge]
    confusion: list[Correlation]
    merges: list[MergeStep]
    ok: bool
    notes: list[str] = field(default_factory=list)

    def to_networkx(self) -> nx.Graph:
        graph = nx.Graph()
        graph.add_nodes_from((name, {"rows": rows}) for name, rows in self.nodes.items())
        graph.add_weighted_edges_from((edge.a, edge.b, float(edge.weight)) for edge in self.edges)
        return graph


def graph(evidence: Evidence, models: Models, seed: int) -> Graph:
    corpus = evidence.corpus
    consensus = evidence.sets.consensus
    weight = evidence.sets.weight
    labels = corpus.labels.code
    names = corpus.rubric.names
    both = co_occurrence(consensus, weight)
    sampled = evidence.sets.sampled
    edges = [Edge(names[a], names[b], round(rows, 1) if sampled else int(rows)) for a, b, rows in heaviest_pairs(both)]
    counts = np.bincount(labels, minlength=len(names))
    among = largest_classes(corpus)
    weights = both[among][:, among].toarray()
    shown = evidence.sets.shown
    known = None
    if shown.nnz and not weight[sizes(shown) == 0].any():
        known = co_occurrence(shown[:, among], weight).toarray() > 0
    correlations = [
        correlate(
            name,
            weights,
            confusions(labels, predicted, len(names))[among][:, among].toarray(),
            np.bincount(labels[predicted >= 0], minlength=len(names))[among],
            seed,
            known,
        )
        for name, predicted in models.predicted.items()
    ]
    proposed = merges(agglomerate(weights), consensus[:, among], weight, [names[k] for k in among], seed)
    return Graph(dict(zip(names, counts.tolist(), strict=True)), edges, correlations, proposed, evidence.panel.ok)


def largest_classes(corpus: Corpus) -> np.ndarray:
    counts = np.bincount(corpus.labels.code, minlength=len(corpus.rubric.classes))
    return np.sort(np.argsort(-counts, kind="stable")[:MOST_CORRELATED])


def agglomerated(evidence: Evidence, size: int) -> dict[str, str]:
    """Each class's new name, once the graph has been merged to `size` classes."""
    rubric = evidence.corpus.rubric
    if len(rubric.classes) > MOST_CORRELATED:
        raise InputError(f"--merge-to takes up to {MOST_CORRELATED:,} classes. For more, use {hint('taxonomy')}.")
    clusters = agglomerate(co_occurrence(evidence.sets.consensus, evidence.sets.weight).toarray())
    if size not in clusters:
        reach = f"to between {min(clusters)} and {max(clusters)} classes" if clusters else "none of these classes"
        raise InputError(f"--merge-to {size}: the graph's edges can merge {reach}.")
    mapping: dict[str, str] = {}
    for group in members(clusters[size]):
        old = [rubric.names[k] for k in group]
        name = " + ".join(old)
        mapping |= dict.fromkeys(old, name if len(name) <= 200 else f"{old[0][:150]} + {len(old) - 1} more")
    return mapping
