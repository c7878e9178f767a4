"""Folds, targets and what the comparison of them shows."""

from pathlib import Path

import numpy as np
import pytest

from tests.support import planted
from tests.support.studies import grouped_study


def test_relabelling_hurts_a_stable_policy_and_sets_do_not():
    """A and B file yard waste under Waste, which the judge rejects; C files it under Trees."""
    frame = planted.corpus(900, yard=0.25, trees_in="C").replace({"truth": {"Waste|Trees": "Trees"}})
    frame.loc[frame["city"] == "C", "city"] = np.where(frame.index[frame["city"] == "C"] % 4, "A", "C")
    frame.loc[(frame["city"] == "A") & (frame["native"] == "Yard"), "label"] = "Waste"
    result = grouped_study(frame).transfer(protocols=["cross-group"])
    changes = {arm.targets: {pair.scores.name: pair.scores for pair in arm.against_raw} for arm in result.arms}

    assert changes["relabel"]["B"].intervals["accuracy"][1] < 0
    assert changes["sets"]["all"].defensible_accuracy >= 0 > changes["random"]["all"].defensible_accuracy
    assert "also do the defensible scoring" in result.notes[-1]


def test_repeats_of_a_test_text_are_removed_and_counted(fits):
    frame = planted.corpus(60).assign(split=["train"] * 45 + ["test"] * 15)
    frame.loc[1, "text"] = frame["text"][45].upper() + "!"
    study = grouped_study(frame, columns={"group": "city", "split": "split"})
    folds = study.transfer(protocols=["cross-group"], targets=["raw"]).folds

    assert [(fold.train, fold.duplicates) for fold in folds] == [(29, 1), (30, 0), (30, 0)]
    assert study.transfer(protocols=["cross-group"], targets=["raw"], keep_duplicates=True, cap=10).folds[0].train == 20


def test_folds_are_kept_and_feed_the_other_commands(cli, write, fits):
    frame = planted.corpus(240, yard=0.2, trees_in="C")
    write(frame, **planted.GROUPED)
    first = cli("transfer", "--json")
    trained = len(fits)
    write(frame[::-1], **planted.GROUPED)
    assert cli("transfer", "--json") == first
    assert len(fits) == trained
    assert first["gaps"][0]["scores"]["accuracy"] > 0 == first["gaps"][0]["scores"]["defensible_accuracy"]

    scores = {model["name"]: model["macro_f1"] for model in cli("score", "--json")["models"]}
    assert scores == pytest.approx({arm["name"]: arm["scores"][0]["macro_f1"] for arm in first["arms"]})
    assert len(cli("graph", "--json")["confusion"]) == 8

    cli("report")
    assert 'id="transfer"' in Path("report.html").read_text()


def test_a_split_is_frozen_when_rows_are_added():
    before, after = (grouped_study(planted.corpus(rows), split=True).corpus.rows for rows in (120, 300))

    assert set(before.query("split == 'test'")["id"]) == set(after.query("split == 'test'")["id"])
    assert (before["split"] == "test").sum() == 30


def test_the_matrix_shows_a_gap_that_a_coarser_taxonomy_closes(cli, write):
    write(planted.corpus(240, yard=0.3, trees_in="C"), **planted.GROUPED)
    result = cli("transfer", "--protocol", "matrix", "--protocol", "cross-group", "--seeds", 2, "--cap", 30, "--json")
    cells = result["matrices"][0]["macro_f1"]
    assert cells["A"]["C"] < cells["A"]["B"]
    assert set(result["matrices"][0]["rho"]) == {
        "vocabulary",
        "class mix",
        "length",
    }
    assert set(result["arms"][0]["over_seeds"]) == {"macro_f1", "accuracy", "defensible_accuracy"}

    Path("coarse.yaml").write_text("Waste: Green\nTrees: Green\n")
    assert cli("transfer", "--mapping", "coarse.yaml", "--json")["gaps"][0]["scores"]["accuracy"] == 0
