"""Wrong mappings, policies and slips, on corpora in which they are planted."""

from pathlib import Path

import numpy as np
import pytest

from tests.support import planted
from tests.support.studies import grouped_study


def test_a_wrong_mapping_ranks_first():
    frame = planted.corpus(600, flips=0.05)
    frame.loc[frame["native"] == "Water 1", "label"] = "Noise"
    [suspect] = grouped_study(frame).audit().suspect_mappings

    assert (suspect.native, suspect.label, suspect.preferred) == ("Water 1", "Noise", "Water")


def test_a_policy_difference_is_found():
    [pair] = grouped_study(planted.corpus(600, yard=0.2, trees_in="C")).audit().divergence

    assert (pair.a, pair.b, pair.diverges) == ("Waste", "Trees", True)
    assert {group.group: group.b.rate for group in pair.groups} == {"A": 0, "B": 0, "C": 1}


def test_policy_is_told_from_slips():
    frame = planted.corpus(900, yard=0.15, trees_in="BC", flips=0.06).replace({"truth": {"Waste|Trees": "Trees"}})
    rows = grouped_study(frame).rows()
    policy = (frame["native"] == "Yard") & (frame["city"] == "A")

    assert (rows["cause"][policy] == "policy").mean() > 0.95
    assert (rows["cause"][frame["flipped"]] == "slip").mean() > 0.95
    assert set(rows["cause"][~policy & ~frame["flipped"]]) == {""}


def test_a_policy_need_not_cover_most_of_the_texts_that_share_its_words():
    frame = planted.corpus(1500)
    policy = (frame["label"] == "Water") & (np.random.default_rng(0).random(len(frame)) < 0.45)
    frame.loc[policy, "label"] = "Transit"
    rows = grouped_study(frame, classes=[*planted.CLASSES, "Transit"]).rows()

    assert (rows["cause"][policy] == "policy").mean() > 0.8


@pytest.mark.parametrize("seed", range(8))
def test_chance_yields_no_finding(seed):
    frame = planted.corpus(600, seed, yard=0.2, flips=0.1)
    yard = frame["native"] == "Yard"
    frame.loc[yard, "label"] = np.random.default_rng(seed).choice(["Waste", "Trees"], yard.sum())
    audit = grouped_study(frame).audit()

    assert not audit.suspect_mappings
    assert [pair.diverges for pair in audit.divergence] == [False]


def test_a_failed_panel_still_leaves_ranked_rows_and_loads_no_model():
    frame = planted.corpus(400, flips=0.05)
    rows = grouped_study(frame.assign(truth="Waste")).rows()
    assert set(rows["verdict"]) == {"unjudged"}
    assert not Path(".casekit").exists()

    worst = rows.nsmallest(frame["flipped"].sum(), "support")
    assert (worst["suggested"] == frame["truth"][worst.index]).mean() > 0.9
