"""The graph of classes that fit the same texts."""

import networkx as nx
import pytest

from tests.support import planted


def test_the_heaviest_edge_becomes_a_merged_corpus_that_runs(cli, write):
    frame = planted.corpus(300, yard=0.2)
    write(frame.assign(model=frame["label"]), **planted.GROUPED, predictions=["model"])
    graph = cli("graph", "--json", "--graphml", "g.graphml", "--merge-to", 4)
    yard = int((frame["native"] == "Yard").sum())
    assert graph["edges"] == [{"a": "Waste", "b": "Trees", "weight": yard}]
    assert nx.read_graphml("g.graphml")["Waste"]["Trees"]["weight"] == yard

    [merge] = graph["merges"]
    assert merge["merged"] == [["Waste", "Trees"]]
    assert merge["multi_label"] == 0 < merge["random_mean"]

    merged = cli("audit", "merged-4/corpus.yaml", "--json")
    assert (len(merged["by_class"]), merged["multi_label"], merged["judged"]) == (4, 0, 300)
    assert cli("score", "merged-4", "--json")["models"][0]["accuracy"] == 1
    assert "between 4 and 4" in cli("graph", "--merge-to", 2, status=2)


@pytest.mark.parametrize("classes", [["Waste", "Trees"], ["Waste", "Trees", "Unused"]])
@pytest.mark.parametrize("yard", [0, 0.08])
def test_degenerate_corpora_give_answers_or_reasons(cli, write, classes, yard):
    frame = planted.corpus(200, yard=yard).query("label in @classes").assign(city="A", model="Waste")
    write(frame, **planted.GROUPED | {"classes": classes, "predictions": ["model"]})
    graph = cli("graph", "--json")
    assert bool(graph["edges"]) == bool(yard)
    assert graph["edges"] or "no edges" in graph["notes"][-1]
    assert (graph["confusion"][0]["rho"] is None) == bool(graph["confusion"][0]["note"])

    audit = cli("audit", "--json")
    assert [part["unsupported"]["rate"] for part in audit["by_class"]] == [0, 0, None][: len(classes)]
    assert cli("score", "--json")["models"][0]["group_mean"] is None
    assert "Wrote" in cli("report")
