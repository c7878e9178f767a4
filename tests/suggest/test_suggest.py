"""`suggest` on planted corpora. Most go without the local judge, by spelling alone."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import casekit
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
