"""Policy, mappings, the graph and scores, on corpora with planted causes."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score

import casekit
from casekit.analysis.graph import correlate
from casekit.analysis.practice import practice_scores
from casekit.analysis.scores import scores_of
from casekit.analysis.sets import one_hot
from casekit.analysis.tallies import Predictions, tally
from tests import planted


def study(frame, **settings):
    return casekit.from_frame(frame, **planted.GROUPED | settings)


def test_a_wrong_mapping_ranks_first():
    frame = planted.corpus(600, flips=0.05)
    frame.loc[frame["native"] == "Water 1", "label"] = "Noise"
    [suspect] = study(frame).audit().suspect_mappings
    assert (suspect.native, suspect.label, suspect.preferred) == ("Water 1", "Noise", "Water")


def test_a_policy_difference_is_found():
    [pair] = study(planted.corpus(600, yard=0.2, trees_in="C")).audit().divergence
    assert (pair.a, pair.b, pair.diverges) == ("Waste", "Trees", True)
    assert {group.group: group.b.rate for group in pair.groups} == {"A": 0, "B": 0, "C": 1}


def test_policy_is_told_from_slips():
    frame = planted.corpus(900, yard=0.15, trees_in="BC", flips=0.06).replace({"truth": {"Waste|Trees": "Trees"}})
    rows = study(frame).rows()
    policy = (frame["native"] == "Yard") & (frame["city"] == "A")
    assert (rows["cause"][policy] == "policy").mean() > 0.95
    assert (rows["cause"][frame["flipped"]] == "slip").mean() > 0.95
    assert set(rows["cause"][~policy & ~frame["flipped"]]) == {""}


def test_a_policy_need_not_cover_most_of_the_texts_that_share_its_words():
    frame = planted.corpus(1500)
    policy = (frame["label"] == "Water") & (np.random.default_rng(0).random(len(frame)) < 0.45)
    frame.loc[policy, "label"] = "Transit"
    rows = study(frame, classes=[*planted.CLASSES, "Transit"]).rows()
    assert (rows["cause"][policy] == "policy").mean() > 0.8


@pytest.mark.parametrize("seed", range(8))
def test_chance_yields_no_finding(seed):
    frame = planted.corpus(600, seed, yard=0.2, flips=0.1)
    yard = frame["native"] == "Yard"
    frame.loc[yard, "label"] = np.random.default_rng(seed).choice(["Waste", "Trees"], yard.sum())
    audit = study(frame).audit()
    assert not audit.suspect_mappings and [pair.diverges for pair in audit.divergence] == [False]


def test_the_graph_and_a_merge_that_runs(cli, write):
    frame = planted.corpus(300, yard=0.2)
    write(frame.assign(model=frame["label"]), **planted.GROUPED, predictions=["model"])
    graph = cli("graph", "--json", "--graphml", "g.graphml", "--merge-to", 4)
    yard = int((frame["native"] == "Yard").sum())
    assert graph["edges"] == [{"a": "Waste", "b": "Trees", "weight": yard}]
    assert nx.read_graphml("g.graphml")["Waste"]["Trees"]["weight"] == yard
    [merge] = graph["merges"]
    assert merge["merged"] == [["Waste", "Trees"]] and merge["multi_label"] == 0 < merge["random_mean"]
    merged = cli("audit", "merged-4/corpus.yaml", "--json")
    assert (len(merged["by_class"]), merged["multi_label"], merged["judged"]) == (4, 0, 300)
    assert cli("score", "merged-4", "--json")["models"][0]["accuracy"] == 1
    assert "between 4 and 4" in cli("graph", "--merge-to", 2, status=2)


def test_correlation_matches_scipy_and_its_p_is_calibrated():
    rng, pairs, found = np.random.default_rng(0), np.triu_indices(7, 1), []
    for seed in range(60):
        graph, confusion = rng.poisson(1, (2, 7, 7))
        graph = graph + graph.T
        found.append(correlate("m", graph, confusion, rng.integers(1, 50, 7), seed))
        assert found[-1].rho == pytest.approx(spearmanr(graph[pairs], (confusion + confusion.T)[pairs]).statistic)
    assert np.mean([item.p < 0.05 for item in found]) <= 0.12 and 0.35 < np.mean([item.p for item in found]) < 0.65
    assert correlate("m", graph, graph, np.ones(7), 0).p < 0.01


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 5)), min_size=1, max_size=30))
def test_macro_f1_matches_scikit_learn(pairs):
    labels, predicted = np.array(pairs).T
    model = Predictions(labels, predicted, labels == predicted, np.ones(len(labels)), False)
    [found] = tally([model], np.arange(len(labels)), 6, 0)
    assert found.metrics()["macro_f1"][0] == pytest.approx(f1_score(labels, predicted, average="macro"))


def test_bootstrap_intervals_cover():
    rng, covered = np.random.default_rng(0), []
    for seed in range(100):
        labels = rng.integers(2, size=300)
        predicted = np.where(rng.random(300) < 0.2, 1 - labels, labels)
        [found] = tally(
            [Predictions(labels, predicted, labels == predicted, np.ones(300), False)], np.arange(300), 2, seed
        )
        intervals = scores_of("m", found).intervals
        covered.append([low <= 0.8 <= high for low, high in (intervals["accuracy"], intervals["macro_f1"])])
    assert np.mean(covered, axis=0).min() >= 0.9


def test_a_perfect_score_on_few_rows_keeps_its_width():
    frame = planted.corpus(9)
    [model] = study(frame.assign(model=frame["label"]), predictions=["model"]).score().models
    assert model.intervals["accuracy"] == pytest.approx((0.70, 1), abs=0.01)
    assert all(low < 0.5 for group in model.groups for low, _ in group.intervals.values())
    assert model.group_mean.intervals["accuracy"][0] < 0.8 and all(item.f1.low < 0.8 for item in model.classes)


def test_gaps_that_vanish_or_flip():
    frame = planted.corpus(600, yard=0.3)
    other = frame["label"].mask(frame["native"] == "Yard", "Trees")
    sloppy = frame["label"].mask(frame.index % 10 == 0, "banana")
    board = study(
        frame.assign(exact=frame["label"], other=other, sloppy=sloppy), predictions=["exact", "other", "sloppy"]
    ).score()
    changes = {frozenset((item.a, item.b)): item.change for item in board.differences}
    assert [changes[frozenset(pair)] for pair in [("exact", "other"), ("other", "sloppy"), ("exact", "sloppy")]] == [
        "vanishes",
        "flips",
        "holds",
    ]
    models = {model.name: model for model in board.models}
    assert (models["other"].rescued, models["other"].multi_label_accuracy.rate, models["sloppy"].off_list) == (1, 0, 60)
    assert models["other"].group_mean.accuracy == pytest.approx(np.mean([g.accuracy for g in models["other"].groups]))
    assert models["other"].without[0].accuracy == pytest.approx((other == frame["label"])[frame["city"] != "A"].mean())
    assert board.majority.accuracy == (frame["label"] == "Waste").mean()


def test_predictions_from_a_file(cli, write):
    frame = planted.corpus(100)
    frame.loc[:9, "truth"] = ""
    write(frame, **planted.GROUPED)
    given = frame.assign(ID=frame["id"] + " ", Truth=frame["label"].str.upper(), confidence=0.5)[
        ["ID", "Truth", "confidence"]
    ]
    Path("p.csv").write_text("Model run\n" + given[:80][::-1].to_csv(sep=";", index=False), encoding="utf-16")
    [model] = cli("score", "--predictions", "p.csv", "--json")["models"]
    assert (model["accuracy"], model["rows"], model["missing"], model["never_asked"]) == (1, 80, 20, 10)
    assert model["also_judge"] == "truth"
    pd.concat([given, given]).to_csv("p.csv", index=False)
    assert "appears twice" in cli("score", "--predictions", "p.csv", status=2)


@pytest.mark.parametrize("classes", [["Waste", "Trees"], ["Waste", "Trees", "Unused"]])
@pytest.mark.parametrize("yard", [0, 0.08])
def test_degenerate_corpora_give_answers_or_reasons(cli, write, classes, yard):
    frame = planted.corpus(200, yard=yard).query("label in @classes").assign(city="A", model="Waste")
    write(frame, **planted.GROUPED | {"classes": classes, "predictions": ["model"]})
    graph = cli("graph", "--json")
    assert bool(graph["edges"]) == bool(yard) and (graph["edges"] or "no edges" in graph["notes"][-1])
    assert (graph["confusion"][0]["rho"] is None) == bool(graph["confusion"][0]["note"])
    audit = cli("audit", "--json")
    assert [part["unsupported"]["rate"] for part in audit["by_class"]] == [0, 0, None][: len(classes)]
    assert cli("score", "--json")["models"][0]["group_mean"] is None
    assert "Wrote" in cli("report")


@pytest.mark.parametrize("rows", [12, 60])
def test_practice_scores_a_row_as_a_model_that_never_saw_it(rows):
    rng = np.random.default_rng(0)
    x, labels, every = (
        rng.normal(size=(rows + 1, 20)).astype(np.float32),
        rng.integers(3, size=rows + 1),
        np.arange(rows + 1),
    )
    scored = list(practice_scores(lambda at: x[at], one_hot(labels, 3), every[:-1], every, 2.0))
    for row, scores in (pair for block in scored for pair in zip(*block, strict=True)):
        others = np.setdiff1d(every[:-1], [row])
        expected = Ridge(alpha=2.0).fit(x[others], np.eye(3)[labels[others]]).predict(x[[row]])[0]
        assert scores == pytest.approx(expected, abs=2e-3)
    assert sum(len(block.rows) for block in scored) == rows + 1


def test_a_failed_panel_still_leaves_ranked_rows_and_loads_no_model():
    frame = planted.corpus(400, flips=0.05)
    rows = study(frame.assign(truth="Waste")).rows()
    assert set(rows["verdict"]) == {"unjudged"} and not Path(".casekit").exists()
    worst = rows.nsmallest(frame["flipped"].sum(), "support")
    assert (worst["suggested"] == frame["truth"][worst.index]).mean() > 0.9
