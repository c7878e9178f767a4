import json
from pathlib import Path

import pandas as pd
import pytest
import yaml

import casekit
from casekit.corpus.corpus import Status
from casekit.corpus.merging import merged_files
from tests.support import page, planted
from tests.support.sheets import give_gold

# The old `Roads` has the name of one of its new classes.
OLD = {"Waste": "Green", "Trees": "Green", "Roads": "Roads", "Water": "Roads", "Noise": "Police"}
LINES = "category,class\nGreen,Waste|Trees\nRoads,Roads|Water\nPolice,Noise\n"
CLASSES = {name: " ".join(words) for name, words in planted.TOPICS.items()}
SETTINGS = {"classes": CLASSES, "mapping": "mapping.csv", "columns": {"id": "id", "label": "old"}, "judges": []}


def old_file(rows=100, seed=0, lines=LINES):
    Path("mapping.csv").write_text(lines)
    frame = planted.corpus(rows, seed)
    return frame.assign(old=frame["truth"].map(OLD))[["id", "text", "old", "truth"]]


def study_of(frame, **settings):
    return casekit.from_frame(frame, **SETTINGS | settings)


@pytest.mark.parametrize("all_in_splits", [False, True])
def test_every_row_gets_its_new_class_and_the_old_column_stays(all_in_splits):
    frame = old_file(lines=LINES.replace("Noise", "Noise|Waste") if all_in_splits else LINES)
    fixed = study_of(frame).fix(accept="suggested").frame
    assert fixed["casekit_label"].tolist() == frame["truth"].tolist()
    assert fixed["old"].tolist() == frame["old"].tolist()

    again = study_of(fixed)
    assert (again.corpus.filled_by_model[again.corpus.needing_a_class] >= 0).all()
    assert again.fix().frame["casekit_label"].tolist() == frame["truth"].tolist()


def test_no_suggestion_is_outside_the_split():
    frame = old_file().assign(old="Green")
    study = study_of(frame)
    for found in (study.suggest().frame, study.suggest(frame[["text", "old"]]).frame):
        assert set(found["suggested"]) == {"Waste", "Trees"}
        assert {name for names in found["alternatives"] for name in names} == {"Waste", "Trees"}


def test_the_promise_does_not_rest_on_the_rows_outside_splits():
    frame = old_file(300)
    result = study_of(frame).suggest(old_file(50, seed=1)["text"], max_error=0.1)
    assert result.auto == 0
    assert "in a split" in str(result)


def test_sort_offers_the_candidates_and_its_answers_outlast_an_edited_line():
    frame = old_file().query("old == 'Roads'")
    study = study_of(frame)
    with page.opened(study) as session:
        page.answer_on(session, page.truthful(frame), 10, "catch-alls")
    study.review_out("sheet.csv", catch_alls=True)
    assert "“Roads”, which is now “Roads” or “Water”" in Path("sheet.csv").read_text()

    Path("mapping.csv").write_text(LINES.replace("Roads|Water", "Noise"))
    assert "People had sorted 10 rows" in str(study_of(frame).fix())

    Path("mapping.csv").write_text(LINES.replace("Roads|Water", "Roads|Water|Noise"))
    fixed = study_of(frame).fix().frame
    by_people = fixed[fixed["casekit_source"] == "human"]
    assert by_people["casekit_label"].tolist() == by_people["truth"].tolist()
    assert (len(by_people), len(study_of(fixed).corpus)) == (10, 10)


def test_decisions_on_a_wrong_line_sort_their_rows_once_it_is_a_split():
    frame = old_file(lines=LINES.replace("Roads|Water", "Roads"))
    with page.opened(study_of(frame)) as session:
        page.answer_on(session, page.truthful(frame), 5, "fix")
    corrected = study_of(frame).fix().frame.query("casekit_source == 'human'")

    Path("mapping.csv").write_text(LINES)
    assert len(corrected)
    assert study_of(frame).fix().frame["casekit_label"][corrected.index].tolist() == corrected["truth"].tolist()


def test_merged_classes_keep_the_table():
    old_file().to_csv("rows.csv", index=False)
    study = casekit.Study(SETTINGS | {"data": "rows.csv"}, Path())
    for name, content in merged_files(
        study.corpus, {"Trees": "Waste"}, SETTINGS | {"data": "rows.csv"}, Path(), Path()
    ).items():
        Path(name).write_text(yaml.safe_dump(content))
    assert set(casekit.load().corpus.rows["label"]) == {"Waste", "Noise"}


def test_a_class_that_a_line_no_longer_gives_goes_from_the_corrected_file():
    frame = old_file()
    frame.loc[frame["old"].eq("Police").idxmax(), "text"] = ""
    fixed = study_of(frame).fix(accept="suggested").frame
    assert set(fixed["casekit_label"][frame["old"] == "Police"]) == {"Noise"}

    Path("mapping.csv").write_text("category,class\nGreen,Waste|Noise\nRoads,Roads|Water\nPolice,\n")
    labels = study_of(fixed).fix().frame["casekit_label"].fillna("")
    assert labels.tolist() == frame["truth"].replace(["Trees", "Noise"], "").tolist()


def test_the_panel_decides_among_the_candidates(vendor):
    vendor.answer = lambda text: json.dumps({"labels": ["Noise", "Water"]})
    frame = old_file(4).assign(old="Roads", text=[f"please see to number {i}" for i in range(4)])
    study = study_of(frame, judges=[vendor.judge()])
    assert study.judge(unsorted=4, yes=True).calls == 4
    assert set(study.suggest().frame["suggested"]) == {"Water"}


def test_a_row_of_several_categories_keeps_them_through_a_correction():
    frame = old_file(3, lines=LINES + "Bins,Waste\nOther,\n").assign(old=["Police;Bins", "Other;Green", "Police;Green"])
    study = study_of(frame, separator=";")
    assert study.corpus.status.tolist() == [Status.AUDITED, Status.AUDITED, Status.SPLIT]
    assert study.corpus.label_table["native"].tolist() == ["Police", "Bins", "Police"]
    give_gold(study, pd.DataFrame({"id": ["r1"], "truth": "Waste|Trees"}))
    fixed = study.fix()
    assert fixed.frame["casekit_label"].tolist() == ["Noise;Waste", "Waste;Trees", "Noise"]
    assert "1 row has a split beside" in str(fixed)
    assert study_of(fixed.frame, separator=";").corpus.rows["label"].tolist() == ["Noise|Waste", "Waste|Trees", "Noise"]


def test_a_file_is_recoded_to_a_codebooks_codes():
    codes = {"Waste": "011", "Trees": "012", "Noise": "021"}
    entries = "".join(f"{code},{CLASSES[name]}\n" for name, code in codes.items())
    Path("codes.csv").write_text(f"code,title\n01,Green\n02,Police\n{entries}")
    frame = old_file(lines="old,new\nGreen,11\nGreen,12\nPolice,21\n").query("old != 'Roads'")
    settings = {key: value for key, value in SETTINGS.items() if key != "classes"}
    fixed = casekit.from_frame(frame, rubric="codes.csv", **settings).fix(accept="suggested").frame
    assert fixed["casekit_label"].tolist() == frame["truth"].map(codes).tolist()
