"""Advice on the class list, and the co-acceptability graph."""

import math
from dataclasses import replace

import numpy as np

from casekit.corpus.titles import with_codes
from casekit.display import Example
from casekit.evidence.evidence import Evidence
from casekit.evidence.examples import quoted_rows
from casekit.report.figures import MOST_CLASSES, Figure, draw
from casekit.report.section import Request, Section, with_public_catch_alls
from casekit.taxonomy.graph import Graph, graph, graph_lines, graph_notes, graph_tables, merge_tables
from casekit.taxonomy.graph_measures import confusions
from casekit.taxonomy.result import Taxonomy, taxonomy
from casekit.taxonomy.sentences import advice_actions

# More than these would not be legible, or not be read.
_MAX_ARCS = 40
_PAIRS_QUOTED = 15

_ABOUT_BOUNDARIES = (
    "Two classes are linked each time one text fits both. If a model’s mistakes fall on the same pairs, the taxonomy "
    "is at fault as much as the model."
)
_ABOUT_MERGES = (
    "This is a measurement, not advice: it goes on merging the classes that are most often acceptable together, to "
    "show how fast ambiguity falls. Random merges of the same sizes show how much any merge would remove."
)


def sections(request: Request) -> list[Section]:
    evidence = request.evidence
    corpus = evidence.corpus
    advice = with_codes(with_public_catch_alls(taxonomy(evidence), corpus, request.texts), corpus.rubric)
    to_do = Section(actions=advice_actions(advice if request.texts else _without_texts(advice)))
    if evidence.panel.problem or not evidence.panel.certification.has_panel:
        return [to_do]  # the proxy's sets only rank, so a graph of them says nothing about the classes
    links = graph(evidence, request.models, request.seed)
    shown = with_codes(links, corpus.rubric)
    boundaries = Section(
        "Boundaries",
        _ABOUT_BOUNDARIES,
        tables=graph_tables(shown),
        figures=_figures(shown, request) if shown.edges else [],
        quotes=_shared_texts(evidence, links) if request.texts else {},
        details=graph_lines(shown),
        notes=graph_notes(evidence, request.models, links),
    )
    return [to_do, boundaries, Section("Merges", _ABOUT_MERGES, for_analyst=True, tables=merge_tables(shown))]


def _without_texts(advice: Taxonomy) -> Taxonomy:
    topics = enumerate(advice.new_classes, 1)
    return replace(
        advice,
        merges=[replace(item, examples=[]) for item in advice.merges],
        unclear=[replace(item, examples=[], phrases=[]) for item in advice.unclear],
        new_classes=[replace(item, name=f"topic {n}", phrases=[], examples=[]) for n, item in topics],
        homes=[replace(item, examples=[]) for item in advice.homes],
    )


def _shared_texts(evidence: Evidence, links: Graph) -> dict[str, list[Example]]:
    """For the heaviest pairs of classes, a few texts that fit both."""
    rubric = evidence.corpus.rubric
    order = evidence.proxy_model.out_of_sample.shuffled_rows
    sets = evidence.sets.consensus[order].tocsc()
    texts = {}
    for edge in links.edges[:_PAIRS_QUOTED]:
        both = order[np.flatnonzero(sets[:, [rubric.find(edge.a), rubric.find(edge.b)]].sum(axis=1) == 2)[:4]]
        a, b, examples = with_codes((edge.a, edge.b, quoted_rows(evidence.corpus, both)), rubric)
        texts[f"Texts that fit both {a} and {b}"] = examples
    return texts


def _figures(graph: Graph, request: Request) -> list[Figure]:
    """Both show the same classes in the same order, so that they can be read against each other."""
    all_names = list(graph.nodes)
    names = _classes_shown(graph)
    row = {name: i for i, name in enumerate(names)}
    edges = [edge for edge in graph.edges if edge.a in row and edge.b in row][:_MAX_ARCS]
    arcs = [(*sorted([row[edge.a], row[edge.b]]), edge.weight / edges[0].weight) for edge in reversed(edges)]
    caption = "What the judges accept together: the thicker the arc, the more texts fit both classes."
    if len(edges) < len(graph.edges):
        caption += f" Shown are {len(edges)} of the {len(graph.edges):,} links."
    if len(names) < len(all_names):
        caption += f" They are the heaviest among {len(names)} of the {len(all_names):,} classes."
    links = draw("The co-acceptability graph", caption, "graph", names=names, arcs=arcs)
    if not graph.confusion:
        return [links]

    model = max(graph.confusion, key=lambda item: item.rho or -1).model
    positions = [all_names.index(name) for name in names]
    confused = confusions(request.evidence.corpus.labels.code, request.models.predicted[model], len(all_names))
    counts = confused[positions][:, positions].toarray() * (1 - np.eye(len(positions), dtype=int))
    cells = [(i, j, int(n), math.sqrt(n / counts.max())) for (i, j), n in np.ndenumerate(counts) if n]
    caption = f"What {model} confuses: recorded class by row, predicted class by column."
    if len(graph.confusion) > 1:
        caption += f" Of the {len(graph.confusion)} models, it follows the graph most closely."
    return [links, draw("The confusion matrix", caption, "confusions", names=names, cells=cells)]


def _classes_shown(graph: Graph) -> list[str]:
    """Every class if there is room, and otherwise those of the heaviest edges."""
    linked = [name for edge in graph.edges[:500] for name in (edge.a, edge.b)]
    others = list(graph.nodes) if len(graph.nodes) <= MOST_CLASSES else []
    names = list(dict.fromkeys(linked + others))[:MOST_CLASSES]
    # Sorting by cluster, finest merge first, puts classes that merge next to each other.
    for merge in graph.merges:
        place = {name: i for i, name in enumerate(names)}
        for group in merge.merged:
            inside = [name for name in group if name in place]
            place |= dict.fromkeys(inside, min(map(place.__getitem__, inside), default=0))
        names = sorted(names, key=place.__getitem__)
    return names
