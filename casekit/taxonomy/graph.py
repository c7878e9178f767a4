"""The co-acceptability graph, the coarser class lists that it suggests, and its sentences."""

from dataclasses import dataclass, field

import networkx as nx
import numpy as np

from casekit.display import Cell, Table, integer, number, percent
from casekit.errors import InputError
from casekit.evidence.evidence import Evidence
from casekit.evidence.notes import about_answers
from casekit.evidence.predictions import Models, skipped_predictions
from casekit.result import Result, Summary, more_in_report
from casekit.shell import hint
from casekit.stats.sets import co_occurrence, heaviest_pairs, sizes
from casekit.taxonomy.graph_measures import (
    MOST_CORRELATED,
    Correlation,
    MergeStep,
    agglomerate,
    confusions,
    correlate,
    members,
    merges,
)


@dataclass(frozen=True)
class Edge:
    """Two classes that fit the same texts."""

    a: str
    """The first class."""
    b: str
    """The second."""
    weight: float
    """The number of rows that most judges accept under both; after a sample, its estimate. With no panel, it goes by
    the local judge."""


@dataclass(frozen=True, repr=False)
class Graph(Result):
    """Which classes fit the same texts."""

    nodes: dict[str, int]
    """Each class's number of recorded rows."""
    edges: list[Edge]
    """The pairs of classes that fit the same texts, the heaviest first."""
    confusion: list[Correlation]
    """How far each classifier's confusions follow the edges."""
    merges: list[MergeStep]
    """What merging classes along the edges does."""
    ok: bool
    """False if a judge failed its floors, rows are left to judge, or the panel's sample needs renewing."""
    notes: list[str] = field(default_factory=list)

    def to_networkx(self) -> nx.Graph:
        graph = nx.Graph()
        graph.add_nodes_from((name, {"rows": rows}) for name, rows in self.nodes.items())
        graph.add_weighted_edges_from((edge.a, edge.b, float(edge.weight)) for edge in self.edges)
        return graph

    def summary(self) -> Summary:
        onward = more_in_report("what merges would gain" + (", and each model's correlation" if self.confusion else ""))
        return Summary([*graph_lines(self), onward], graph_tables(self)[:1])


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
    among = np.sort(np.argsort(-counts, kind="stable")[:MOST_CORRELATED])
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


def graph_notes(evidence: Evidence, models: Models, result: Graph) -> list[str]:
    notes = about_answers(evidence) + skipped_predictions(models)
    if len(result.nodes) > MOST_CORRELATED:
        notes.append(f"Correlations and merges cover the {MOST_CORRELATED:,} largest classes.")
    if evidence.sets.shown.nnz:
        notes.append(
            "Lists were partial, so a weight counts only the texts on which both classes were shown. A pair that "
            "never was is unknown, and has no part in the correlations."
        )
    if not result.edges:
        notes.append("No row has two acceptable classes, so the graph has no edges and there is nothing to merge.")
    return notes


def graph_lines(graph: Graph) -> list[str]:
    lines = []
    if graph.edges:
        edge = graph.edges[0]
        pair = f"{edge.a} and {edge.b}"
        lines.append(f"The most ambiguous boundary is between {pair}: {edge.weight:,.0f} texts fit both.")
    following = [item for item in graph.confusion if item.rho is not None and item.p is not None and item.p < 0.05]
    if following:
        best = max(following, key=lambda item: item.rho or 0)
        line = f"“{best.model}” confuses the classes that judges accept together (Spearman's rho {number(best.rho, 2)})"
        others = len(graph.confusion) - 1
        lines.append(line + (f"; so do {len(following) - 1} of the other {others} models." if others > 1 else "."))
    return lines


def graph_tables(result: Graph) -> list[Table]:
    edges = [[edge.a, edge.b, integer(edge.weight)] for edge in result.edges]
    models = [[c.model, number(c.rho, 2), number(c.partial_rho, 2), c.note or number(c.p)] for c in result.confusion]
    return [
        Table("Classes that are acceptable together", ["class", "with", "texts"], edges, names=2),
        Table("Correlation with each model's confusions", ["model", "rho", "partial rho", "p"], models),
    ]


def merge_tables(result: Graph) -> list[Table]:
    rows: list[list[str]] = []
    before: list[list[str]] = []
    for merge in result.merges:
        new = "; ".join(" + ".join(group) for group in merge.merged if group not in before)
        shown = f"{percent(merge.random_mean)} [{100 * merge.random_low:.0f}, {100 * merge.random_high:.0f}]"
        chance = Cell(shown, value=merge.random_mean, low=merge.random_low, high=merge.random_high)
        rows.append([integer(merge.classes), new, percent(merge.multi_label), chance])
        before = merge.merged
    headers = ["classes", "newly merged", "still multi-label", "200 random merges"]
    return [Table("Merges, step by step", headers, rows, names=2)]
