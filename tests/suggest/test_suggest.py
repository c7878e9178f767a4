"""`suggest` on planted corpora. Most go without the local judge, by spelling alone."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import casekit
from casekit.stats.sets import one_hot
from casekit.suggest.trial import run_trial
from tests.support import planted

COLUMNS = ["id", "text", "suggested", "p_right", "alternatives", "route"]
SETTINGS = {"classes": planted.CLASSES, "judges": [], "strip": False}
FILLERS = [a + b + c for a in ("zu", "ka", "mi", "lo", "fe") for b in "bdgnv" for c in ("ox", "ym", "ij", "ua")]


def rows(count=400, seed=0, flips=0.0):
    """Fillers between the words keep the texts from being near-copies."""
    frame = planted.corpus(count, seed, flips=flips)[["id", "text", "label", "truth"]]
    rng = np.random.default_rng(seed)
    texts = [" ".join(f"{word} {rng.choice(FILLERS)}" for word in text.split()[:4]) for text in frame["text"]]
    return frame.assign(text=texts)


def study_of(frame, **settings):
    return casekit.from_frame(frame, **SETTINGS | settings)


def test_a_new_file_gets_a_line_for_each_row_in_its_order(cli, write):
    write(rows().rename(columns={"text": "Body"}), **SETTINGS, columns={"text": "Body", "id": "id"})
    new = rows(60, seed=1).rename(columns={"text": "body"})
    new.loc[[3, 4], "body"] = ["", "Quantum chromodynamics seminar"]
    new.loc[5, "id"] = new.loc[6, "id"]
    new[["id", "body"]].to_csv("new.csv", sep=";", encoding="utf-16", index=False)

    result = cli("suggest", "--new", "new.csv", "-o", "out.csv", "--json")
    out = casekit.read_table("out.csv")
    assert list(out.columns) == COLUMNS
    assert out["id"].tolist() == new["id"].tolist()
    assert out["suggested"].drop([3, 4]).tolist() == new["truth"].drop([3, 4]).tolist()
    assert out.loc[3, ["suggested", "p_right", "route"]].tolist() == ["", "", "person"]
    assert out.loc[4, "route"] == "person"
    assert result["auto"] == (out["route"] == "auto").sum() > 50
    assert [result[key] for key in ("rows", "max_error", "accuracy", "drifted")] == [60, 0.05, 1, False]
    assert "input" in cli("suggest", "--new", "new.csv", "-o", "new.csv", status=2)
    assert "under 1" in cli("suggest", "-o", "out.csv", "--max-error", "0", status=2)


def test_the_corpus_format_does_not_garble_a_file_that_was_saved_otherwise(write):
    rows().to_csv("rows.csv", sep=";", encoding="cp1252", index=False)
    write(data="rows.csv", format={"encoding": "cp1252", "delimiter": ";"}, **SETTINGS)
    for separator, encoding in [(";", "cp1252"), (";", "utf-8"), (",", "utf-8")]:
        Path("new.csv").write_text(f"n{separator}text\n1{separator}café music\n", encoding)
        assert casekit.load().suggest(Path("new.csv")).frame["text"].tolist() == ["café music"]
    with pytest.raises(casekit.InputError, match="give Path"):
        casekit.load().suggest("new.csv")


def test_labels_get_a_chance_of_being_wrong_and_strangers_stop_nothing():
    new = rows(100, seed=1, flips=0.3).set_axis(range(500, 600))
    new.loc[[500, 501], "label"] = ["Parking", ""]
    result = study_of(rows()).suggest(new)
    frame = result.frame
    assert list(frame.columns) == [*COLUMNS, "label", "p_wrong"]
    assert frame["p_wrong"].isna().tolist() == [True, True] + [False] * 98
    assert (frame["p_wrong"] > 0.5).iloc[2:].equals((new["label"] != new["truth"]).iloc[2:])
    assert "'Parking'" in result.notes[-1]
    assert "surely over 5%" in result.notes[-2]


def test_new_texts_are_cleaned_as_the_corpus_is():
    study = study_of(rows(), strip={"patterns": [r"^\[{label}\] "]}, mask=True)
    frame = study.suggest(["[Noise] oak stump, ask ann@example.com", "<p>sewer</p><p>leak</p>", None]).frame
    assert frame["text"][0].startswith("oak stump, ask") and "ann@" not in frame["text"][0]
    assert frame["text"][1:].tolist() == ["sewer\nleak", ""]
    assert frame["suggested"][:2].tolist() == ["Trees", "Water"]
    assert [study.suggest(texts).rows for texts in ("one text", [], [""])] == [1, 0, 1]


def test_each_message_gets_its_whole_tickets_class():
    new = pd.DataFrame({"id": ["a", "b", "a"], "text": ["oak stump", "sewer leak", "any news?"]})
    frame = study_of(rows(), columns={"ticket": "id"}).suggest(new).frame
    assert frame["suggested"].tolist() == ["Trees", "Water", "Trees"]
    assert frame["text"][2] == "oak stump\n\nany news?"


def test_rows_that_need_a_class_get_one_but_no_promise():
    frame = rows().set_axis(range(1000, 1400))
    frame.loc[[1003, 1010, 1020], "label"] = ["Other", "", "Other"]
    found = study_of(frame, exclude=["Other"]).suggest().frame
    assert list(found.columns) == COLUMNS
    assert found["suggested"].to_dict() == frame["truth"][[1003, 1010, 1020]].to_dict()
    assert found.index.is_monotonic_increasing
    assert set(found["route"]) == {"person"}
    assert study_of(rows()).suggest().rows == 0


def test_noisy_labels_get_no_promise_but_a_looser_limit_does():
    result = study_of(rows(flips=0.12)).suggest(rows(50, seed=1)["text"])
    assert result.auto == 0
    assert "`casekit review` and `casekit fix -o FILE` come first" in result.notes[0]
    assert result.limits[-1].share > 0.9


def test_copies_count_once():
    result = study_of(pd.concat([rows(40)] * 20)).suggest(rows(40)["text"])
    assert (result.tried, result.auto) == (40, 0)


def test_with_dates_the_latest_rows_are_predicted_from_the_earlier():
    frame = rows(600).assign(day=np.repeat(["2026-01-15", "2026-02-15", "2026-03-15"], 200))
    frame["label"] = frame["label"].mask((frame["day"] > "2026-03") & (frame["label"] == "Trees"), "Waste")
    result = study_of(frame, columns={"time": "day"}).suggest(rows(50, seed=1)["text"])
    assert (result.since, result.tried) == ("2026-03-15", 200)
    assert result.accuracy == pytest.approx((frame["truth"][400:] != "Trees").mean())
    assert result.auto == 0


def test_weights_say_what_the_errors_stand_for():
    frame = rows(900)
    frame["weight"] = np.where(frame.index < 90, 9, 1)
    frame.loc[:89, ["label", "text"]] = rows(90, seed=5, flips=0.4)[["label", "text"]]
    assert study_of(frame).suggest([]).accuracy > 0.94
    assert study_of(frame, columns={"weight": "weight"}).suggest([]).accuracy == pytest.approx(0.8, abs=0.07)


def test_with_several_labels_any_of_them_is_right():
    frame = planted.several(300, wrong=0)
    new = pd.DataFrame({"text": ["oak and sewer"] * 2, "label": [["Trees", "Water"], ["Trees", "Noise"]]})
    result = study_of(frame).suggest(new)
    assert result.accuracy > 0.9
    assert (result.frame["p_wrong"] > 0.5).tolist() == [False, True]


def test_a_new_topic_is_drift_and_one_text_sent_often_is_not():
    frame = rows(500)
    study = study_of(frame[frame["label"] != "Noise"])
    new = rows(200, seed=1)
    result = study.suggest(new["text"])
    assert result.drifted
    assert set(result.frame["route"][new["label"] == "Noise"]) == {"person"}
    assert not study.suggest([*new["text"][new["label"] != "Noise"], *["loud party"] * 100]).drifted


def test_the_users_own_model_which_new_texts_lack_is_left_out_of_the_trial():
    frame = rows(flips=0.3)
    leaked = pd.get_dummies(frame["label"])[planted.CLASSES].to_numpy(float)
    result = study_of(frame, embeddings=leaked, pred_probs=leaked).suggest("oak stump")
    assert result.accuracy == study_of(frame).suggest([]).accuracy
    assert result.frame["suggested"].tolist() == ["Trees"]


def test_a_codebook_gives_the_code_too():
    Path("book.csv").write_text("code,title\n" + "".join(f"0{k},{name}\n" for k, name in enumerate(planted.CLASSES)))
    frame = study_of(rows(100), classes=None, rubric="book.csv").suggest("oak stump").frame
    assert frame[["suggested", "suggested_code"]].to_numpy().tolist() == [["Trees", "01"]]


def test_the_local_judge_runs_first_and_keeps_nothing_of_new_texts():
    def stored():
        with closing(sqlite3.connect(".casekit/cache.sqlite")) as cache:
            return cache.execute("SELECT count(*) FROM outputs").fetchone(), Path(".casekit/store.sqlite").read_bytes()

    study = casekit.from_frame(planted.corpus(40).assign(label=""), classes=planted.CLASSES)
    assert study.suggest().rows == 40
    before = stored()
    result = study.suggest(["The neighbour's dog barks all night", "A birch has fallen"])
    assert result.frame["suggested"].tolist() == ["Noise", "Trees"]
    assert (result.auto, result.accuracy, result.drifted) == (0, None, None)
    assert stored() == before


def coded(times, disputed):
    """Each id has so many rows. The last coder files the first `disputed` ids under another class."""
    frame = rows(300)
    other = frame["label"].map(dict(zip(planted.CLASSES, np.roll(planted.CLASSES, 1), strict=True)))
    last = frame.assign(label=other.where(frame.index < disputed, frame["label"]))
    codings = [part.assign(coder=f"c{k}") for k, part in enumerate([*[frame] * (times - 1), last])]
    return pd.concat(codings, ignore_index=True)


@pytest.mark.parametrize("times", [2, 3])
def test_ties_and_majorities_hide_no_disagreement(times):
    new = rows(30, seed=1)["text"]
    result = study_of(coded(times, disputed=90), columns={"id": "id"}).suggest(new)
    assert result.auto == 0
    assert any("columns.coder" in note for note in result.notes)
    assert study_of(coded(times, disputed=2), columns={"id": "id"}).suggest(new).auto > 25


@pytest.mark.parametrize("times", [2, 3])
def test_an_annotation_tools_tied_and_outvoted_answers_count_against_the_promise(write, times):
    def answer(label):
        return {"result": [{"from_name": "topic", "to_name": "text", "type": "choices", "value": {"choices": [label]}}]}

    tasks = [
        {"id": k, "data": {"text": task["text"].iloc[0]}, "annotations": [*map(answer, task["label"])]}
        for k, (_, task) in enumerate(coded(times, disputed=90).groupby("id"))
    ]
    Path("tasks.json").write_text(json.dumps(tasks))
    write(data="tasks.json", **SETTINGS)
    result = casekit.load().suggest(rows(30, seed=1)["text"])
    assert result.auto == 0
    assert any("annotation tool" in note for note in result.notes)


@pytest.mark.parametrize("columns", [{}, {"time": "day"}])
def test_catch_all_rows_count_against_the_promise_and_blanks_do_not(columns):
    frame = rows(600).assign(day=np.repeat(["2026-01-15", "2026-02-15", "2026-03-15"], 200))
    new = rows(30, seed=1)["text"]

    def suggested(label):
        filed = frame.assign(label=frame["label"].mask(frame.index % 4 == 0, label))
        return study_of(filed, exclude=["Other"], columns=columns).suggest(new, max_error=0.1)

    result = suggested("Other")
    assert (result.auto, result.accuracy) == (0, 1)
    assert any("catch-all" in note and "casekit review" in note for note in result.notes)
    assert suggested("").auto > 25


def test_a_catch_all_row_is_right_once_people_have_sorted_it_into_its_suggestion():
    frame = rows(200)
    study = study_of(frame.assign(label=frame["label"].mask(frame.index >= 150, "Other")), exclude=["Other"])
    model = study._workspace.evidence().class_model
    truth = one_hot(frame["truth"].map(planted.CLASSES.index).to_numpy(), len(planted.CLASSES))
    assert run_trial(model).trial.wrong.sum() == 50
    assert run_trial(replace(model, taught=truth)).trial.wrong.sum() == 0


def test_a_text_that_the_filter_keeps_out_of_the_trial_is_for_a_person():
    text = rows(1, seed=1)["text"][0]
    frame = rows().assign(text=lambda frame: frame["text"] + " as seen today")
    result = study_of(frame, filter={"min_words": 10}).suggest([text, text + " as seen today"])
    assert result.frame["route"].tolist() == ["person", "auto"]


@pytest.mark.parametrize(("label", "is_over"), [("Other", True), ("Parking", True), ("", False), ("tbd", False)])
def test_an_auto_row_under_a_label_that_is_no_class_was_filed_otherwise(label, is_over):
    new = rows(60, seed=1)
    new.loc[:19, "label"] = label
    notes = study_of(rows(), exclude=["Other"], missing=["tbd"]).suggest(new).notes
    assert any("surely over" in note for note in notes) == is_over


def test_id_and_label_stand_in_as_text_does():
    names = {"id": "Number", "text": "Body", "label": "Product"}
    study = study_of(rows(100).rename(columns=names), columns=names)
    new = rows(5, seed=1).assign(id=list("abcde"))
    assert study.suggest(new).frame[["id", "label"]].to_dict() == new[["id", "label"]].to_dict()
    frame = study.suggest(new.assign(Number="7", Product="Trees")).frame
    assert (set(frame["id"]), set(frame["label"])) == ({"7"}, {"Trees"})


def test_a_stranger_beside_a_class_is_named():
    new = pd.DataFrame({"text": ["oak stump"], "label": ["Trees;Bogus"]})
    assert study_of(rows(100), separator=";").suggest(new).notes[-1].endswith("no class: 'Bogus'.")


def test_a_drifted_file_gets_the_reservation_beside_the_promise():
    frame = rows(500)
    result = study_of(frame[frame["label"] != "Noise"]).suggest(rows(200, seed=1)["text"])
    assert "drifted" in next(line for line in result.summary().lines if "confidence" in line)


def test_without_auto_rows_the_smallest_limit_that_gives_some_is_named():
    study = study_of(rows(flips=0.12))
    new = rows(30, seed=1)["text"]
    least = next(percent for percent in range(1, 50) if study.suggest(new, max_error=percent / 100).auto)
    assert any(f"--max-error {least}%" in note for note in study.suggest(new).notes)
    with pytest.raises(casekit.InputError, match=r"such as 0\.05\.$"):
        study.suggest(new, max_error="10%")


def test_no_rows_and_no_text_give_empty_cells(cli, write):
    write(rows(100), **SETTINGS)
    Path("new.csv").write_text("id,text\n")
    assert cli("suggest", "--new", "new.csv", "-o", "out.csv", "--json")["rows"] == 0
    assert Path("out.csv").read_text().replace('"', "").split() == [",".join(COLUMNS)]
    assert casekit.load().suggest(pd.DataFrame({"text": []})).rows == 0
    Path("new.csv").write_text("id,text\n1,\n2,oak stump\n")
    cli("suggest", "--new", "new.csv", "-o", "out.csv")
    assert casekit.read_table("out.csv")["alternatives"][0] == ""
