"""Advice on the class list."""

import pandas as pd
import pytest

import casekit
from tests.support import planted
from tests.support.planted import CATCH_ALL, with_catch_all


def test_duplicates_are_merged_and_the_mapping_runs(cli, write):
    frame = planted.corpus(900, yard=0.15, trees_in="C", flips=0.03)
    frame = frame.replace({"Water": "Water & Sewer"}, regex=True)
    frame.loc[frame.index[frame["label"] == "Water & Sewer"][:2], "label"] = "Sewers/Water"
    frame.loc[frame.index[frame["label"] == "Roads"][::2], "label"] = "Highways"
    frame["truth"] = frame["truth"].replace({"Roads": "Roads|Highways"})
    write(frame, classes=sorted(set(frame["label"])), judges=planted.JUDGE)
    advice = cli("taxonomy", "--json", "-o", "merged")

    assert [set(pair["classes"]) for pair in advice["merges"]] == [
        {"Roads", "Highways"},
        {"Water & Sewer", "Sewers/Water"},
    ]
    assert all(pair["examples"] and pair["reason"] for pair in advice["merges"] + advice["unclear"])
    assert [set(pair["classes"]) for pair in advice["unclear"]] == [{"Waste", "Trees"}]
    assert cli("taxonomy", "merged", "--json")["merges"] == []
    assert len(cli("audit", "merged", "--json")["by_class"]) == 5


@pytest.mark.parametrize("rows", [12, 400])
def test_no_advice_without_evidence(rows):
    advice = casekit.from_frame(planted.corpus(rows, flips=0.05), **planted.GROUPED).taxonomy()
    assert (advice.merges, advice.unclear, advice.new_classes) == ([], [], [])


def test_a_hidden_class_is_proposed_first_and_other_catch_alls_get_their_true_class(cli, write):
    frame = with_catch_all(hidden="Noise")
    write(frame, classes=planted.CLASSES[:4], **CATCH_ALL | {"judges": ["local"]})

    cli("judge")
    proposal = cli("taxonomy", "--json", "--rows", "vague.csv")["new_classes"][0]
    assert set(proposal["name"].replace(",", "").split()) & set(planted.TOPICS["Noise"])

    rows = pd.read_csv("vague.csv").merge(frame[["id", "truth"]])
    noise = rows["truth"] == "Noise"
    assert len(rows) == (frame["label"] == "Other").sum()
    assert set(rows["label"]) == {"Other"}
    assert rows["suggested"][noise].isna().all()
    assert rows["suggested"][~noise].notna().mean() > 0.8
    assert rows.dropna(subset="suggested").eval("suggested == truth").all()


def test_a_topic_goes_to_the_empty_class_that_its_words_name():
    frame = with_catch_all(hidden="Noise")
    is_noise = frame["truth"] == "Noise"
    frame.loc[is_noise, "text"] = "noise " + frame["text"]
    advice = casekit.from_frame(frame, classes=[*planted.CLASSES, "Parking"], **CATCH_ALL).taxonomy()
    assert not advice.new_classes
    assert (advice.homes[0].name, advice.homes[0].rows) == ("Noise", is_noise.sum())
    assert casekit.from_frame(frame, classes=[*planted.CLASSES[:4], "Parking"], **CATCH_ALL).taxonomy().new_classes


def test_a_topic_goes_to_the_empty_class_that_the_panel_gives_it(vendor):
    frame = with_catch_all(hidden="Noise")[:150]
    study = casekit.from_frame(frame, classes=planted.CLASSES, **CATCH_ALL | {"judges": [vendor.judge()]})
    assert study.taxonomy().new_classes
    study.judge(unsorted=100, yes=True)
    advice = study.taxonomy()
    assert not advice.new_classes and advice.homes[0].name == "Noise" and advice.homes[0].examples
