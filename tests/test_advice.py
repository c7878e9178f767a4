"""Advice on the class list, and catch-alls from suggestion to corrected file."""

from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import casekit
from casekit.analysis.overlap import name_words
from casekit.review.session import ReviewSession
from tests import planted

SETTINGS = {"columns": {"id": "id"}, "exclude": ["Other"], "judges": planted.JUDGE}


def with_catch_all(hidden=None):
    """Every tenth row is filed under Other, and so is all of the `hidden` class."""
    frame = planted.corpus(500)
    return frame.assign(label=frame["label"].mask((frame.index % 10 == 0) | (frame["label"] == hidden), "Other"))


def test_duplicates_are_merged_and_the_mapping_runs(cli, write):
    frame = planted.corpus(900, yard=0.15, trees_in="C", flips=0.03)
    frame = frame.replace({"Water": "Water & Sewer"}, regex=True)
    frame.loc[frame.index[frame["label"] == "Water & Sewer"][:2], "label"] = "Sewers/Water"
    frame.loc[frame.index[frame["label"] == "Roads"][::2], "label"] = "Highways"
    frame["truth"] = frame["truth"].replace({"Roads": "Roads|Highways"})
    write(frame, classes=sorted(set(frame["label"])), judges=planted.JUDGE)
    advice = cli("taxonomy", "--json", "-o", "merged")
    assert [set(own["classes"]) for own in advice["merges"]] == [
        {"Roads", "Highways"},
        {"Water & Sewer", "Sewers/Water"},
    ]
    assert all(own["examples"] and own["reason"] for own in advice["merges"] + advice["unclear"])
    assert [set(own["classes"]) for own in advice["unclear"]] == [{"Waste", "Trees"}]
    assert cli("taxonomy", "merged", "--json")["merges"] == []
    assert len(cli("audit", "merged", "--json")["by_class"]) == 5


@pytest.mark.parametrize("rows", [12, 400])
def test_no_advice_without_evidence(rows):
    advice = casekit.from_frame(planted.corpus(rows, flips=0.05), **planted.GROUPED).taxonomy()
    assert (advice.merges, advice.unclear, advice.new_classes) == ([], [], [])


@pytest.mark.parametrize(
    ("a", "b"), [("Wrist", "Hand (not wrist)"), ("Ward 1", "Ward 2"), ("Hazardous waste", "Non-hazardous waste")]
)
def test_a_negation_or_a_number_makes_another_name(a, b):
    assert not name_words(a) <= name_words(b)


def test_a_hidden_class_comes_back_first_and_the_rest_go_home(cli, write):
    write(frame := with_catch_all("Noise"), classes=planted.CLASSES[:4], **SETTINGS | {"judges": ["local"]})
    cli("judge")
    first = cli("taxonomy", "--json", "--rows", "vague.csv")["new_classes"][0]
    assert set(first["name"].replace(",", "").split()) & set(planted.TOPICS["Noise"])
    rows = pd.read_csv("vague.csv").merge(frame[["id", "truth"]])
    noise = rows["truth"] == "Noise"
    assert len(rows) == (frame["label"] == "Other").sum() and set(rows["label"]) == {"Other"}
    assert rows["suggested"][noise].isna().all() and rows["suggested"][~noise].notna().mean() > 0.8
    assert rows.dropna(subset="suggested").eval("suggested == truth").all()


def test_catch_alls_go_through_a_sheet_into_the_corrected_file(cli, write):
    write(frame := with_catch_all(), classes=planted.CLASSES, **SETTINGS)
    cli("review", "--out", "sheet.csv", "--catch-alls")
    sheet = pd.read_csv("sheet.csv", dtype=str)
    sheet.loc[:4, "class 1"] = ["accept", "accept", "accept", "keep", "?"]
    sheet.to_csv("sheet.csv", index=False)
    assert cli("review", "--in", "sheet.csv", "--reviewer", "model", "--json")["notes"] == []
    assert cli("fix", "-o", "fixed.csv", "--json")["changed"] == 3
    fixed = pd.read_csv("fixed.csv")
    moved = fixed[fixed["label"] != frame["label"]]
    assert set(moved["text"]) == set(sheet["text"][:3]) and moved["label"].equals(moved["truth"])
    write(data="fixed.csv", classes=planted.CLASSES, **SETTINGS)
    assert cli("audit", "--json")["dropped"] == {"excluded": 47}


def test_a_decision_on_an_audited_copy_moves_no_catch_all(cli, write):
    frame = planted.corpus(100, flips=0.1)
    write(pd.concat([frame, frame.assign(id="x" + frame["id"], label="Other")]), classes=planted.CLASSES, **SETTINGS)
    cli("review", "--out", "sheet.csv", "--worst", 3)
    pd.read_csv("sheet.csv", dtype=str).assign(**{"class 1": ["accept"] * 3 + [""] * 7}).to_csv("sheet.csv")
    cli("review", "--in", "sheet.csv", "--reviewer", "model")
    assert cli("fix", "-o", "fixed.csv", "--json")["changed"] == 3


def test_the_catch_all_queue_moves_on_and_undoes(write):
    write(with_catch_all(), classes=planted.CLASSES, **SETTINGS)
    study = casekit.load()
    known = study._evidence(())
    with closing(ReviewSession(known, study._store, aside=study._catch_alls(known))) as session:
        first = session.state("catch-alls")["item"]
        session.answer("model", "catch-alls", first["rows"], [first["suggested"]])
        second = session.state("catch-alls")["item"]
        session.answer("model", "catch-alls", second["rows"], [second["suggested"]])
        assert session.state(session.undo("model"))["item"] == second != first
    [change] = casekit.load().fix("fixed.csv").changes
    assert (change.before, change.after, change.rows) == ("Other", planted.CLASSES[first["suggested"]], 1)


def test_a_report_without_texts_holds_no_word_of_them(cli, write):
    frame = with_catch_all("Noise")
    frame.loc[np.flatnonzero(frame["label"] == "Roads")[:20], "label"] = "Water"
    write(frame.assign(id="secret" + frame["id"]), classes=planted.CLASSES, **SETTINGS)
    cli("report")
    cli("report", "--no-texts", "-o", "bare.html")
    words = ["secretr", "pothole", "asphalt", "shouting", "drums", "at number"]
    full, bare = (Path(name).read_text(encoding="utf-8") for name in ("report.html", "bare.html"))
    assert all(word in full for word in words) and not [word for word in words if word in bare]
    assert bare.index("What to do</h2>") < bare.index("Correct about 20 labels") < bare.index("<h2>Judges")
