"""A row that a model has filled is read as it was before, and can be put back whole."""

import json
from pathlib import Path

import pandas as pd
import pytest
import yaml

import casekit
from tests.support import planted
from tests.support.sheets import answer_once

FRAME = planted.corpus(100)[["id", "text", "label", "truth"]]
CODES = {name: f"A{k}" for k, name in enumerate(planted.CLASSES)}
SETTINGS = {"rubric": "book.csv", "exclude": ["Other"], "columns": {"id": "id"}, "judges": []}


@pytest.fixture(autouse=True)
def codebook(write):
    pd.DataFrame({"code": CODES.values(), "title": CODES.keys()}).to_csv("book.csv", index=False)


def read(name):
    return pd.read_csv(name, dtype=str, keep_default_na=False)


def sort(answers):
    """`answers` are by row of FRAME."""
    answer_once(casekit.load(), FRAME.assign(truth=pd.Series(answers)), catch_alls=True)


@pytest.mark.parametrize("columns", [True, False])
@pytest.mark.parametrize("chosen", ["Noise", "Other"])
def test_another_coders_label_is_not_taken_for_the_models(write, columns, chosen):
    row = int(FRAME.index[FRAME["truth"] != "Noise"][0])
    frame = pd.concat([FRAME.assign(coder="B"), FRAME[row : row + 1].assign(coder="A", label="Z9")])
    settings = SETTINGS | {"columns": {"id": "id", "coder": "coder"}}
    write(frame, **settings)
    assert casekit.load().fix(accept="suggested").frame["label"].iloc[-1] == FRAME["label"][row]
    sort({row: chosen})
    casekit.load().fix("once.csv", columns=columns)

    write(data="once.csv", **settings)

    assert len(casekit.load().corpus) == 100 + (chosen != "Other")
    assert casekit.load().fix("twice.csv", columns=columns).changed == 0
    assert read("twice.csv")["label"].tolist() == [*FRAME["label"], chosen]


def test_nor_is_a_copy_that_is_filed_after_the_row_was_sorted(write):
    row = int(FRAME.index[FRAME["truth"] != "Noise"][0])
    write(FRAME.assign(label=FRAME["label"].mask(FRAME.index == row, "")), **SETTINGS)
    casekit.load().fix(accept="suggested")
    sort({row: "Noise"})

    write(pd.concat([casekit.load().fix().frame, FRAME[row : row + 1].assign(id="copy")]), **SETTINGS)

    assert len(casekit.load().corpus) == 101


@pytest.mark.parametrize("columns", [True, False])
def test_several_labels_are_kept_and_put_back(write, columns):
    before = [["Z9", "Other"], ["Z8", "Z9"], ["Z9"]]
    labels = before + [[label] for label in FRAME["label"][3:]]
    FRAME.assign(label=labels).to_json("in.jsonl", orient="records", lines=True)
    write(data="in.jsonl", **SETTINGS)
    casekit.load().fix("filled.jsonl", accept="suggested", columns=columns)
    write(data="filled.jsonl", **SETTINGS)
    sort({0: "keep", 1: "Noise", 2: "keep"})

    casekit.load().fix("seen.jsonl")

    seen = [*map(json.loads, Path("seen.jsonl").read_text().splitlines())][:3]
    assert [row["label"] for row in seen] == [before[0], ["Noise"], before[2]]
    assert [json.loads(row["casekit_previous_label"]) for row in seen] == before


def coded():
    frame = FRAME[["id", "text"]].assign(label=FRAME["label"].map(CODES), title=FRAME["label"])
    frame.loc[[0, 1, 2], ["label", "title"]] = [["99", "Misc old"], ["98", ""], ["", ""]]
    return frame


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_the_title_and_the_parent_are_put_back_with_the_code(write, suffix):
    frame = coded().assign(parent=FRAME["label"].map(planted.PARENTS))
    frame.loc[[0, 1, 2], "parent"] = ["Old", "", ""]
    (frame.to_csv if suffix == ".csv" else frame.to_excel)(f"in{suffix}", index=False)
    settings = SETTINGS | {"columns": {"id": "id", "parent": "parent"}}
    write(data=f"in{suffix}", **settings)
    casekit.load().fix(f"filled{suffix}", accept="suggested")
    assert casekit.read_table(f"filled{suffix}")["title"].tolist() == FRAME["truth"].tolist()
    write(data=f"filled{suffix}", **settings)
    sort(dict.fromkeys([0, 1, 2], "keep"))

    fixed = casekit.load().fix(f"seen{suffix}")

    assert casekit.read_table(f"seen{suffix}")[frame.columns].to_csv() == frame.to_csv()
    assert (fixed.changed, fixed.blanks) == (3, {})


@pytest.mark.parametrize("book", [None, "book.csv"])
def test_init_sees_a_filled_row_as_it_was(book):
    frame = FRAME[["id", "text", "label"]].assign(casekit_previous_label="", casekit_source="")
    is_filled = (frame["label"] == "Noise") | (frame.index < 6)
    frame.loc[is_filled, "casekit_source"] = "model"
    frame.loc[:3, "casekit_previous_label"] = "Other"
    frame.to_csv("filled.csv", index=False)

    casekit.init("filled.csv", codebook=book)

    text = Path("corpus.yaml").read_text()
    corpus = casekit.load().corpus
    assert "- Other  # 4 rows" in text
    assert corpus.dropped == {"excluded": 4, "no label": is_filled.sum() - 4}
    assert (corpus.filled_by_model >= 0).sum() == is_filled.sum()
    assert book or f"Trees: ''  # {(frame['label'][~is_filled] == 'Trees').sum()} rows" in text


@pytest.mark.parametrize("cell", [str, lambda label: [label]], ids=["one", "list"])
def test_with_a_codebook_init_finds_catch_alls_and_refusals(cell):
    labels = ["Other", "Refused", *FRAME["label"][2:]]
    FRAME[["id", "text"]].assign(label=[*map(cell, labels)]).to_json("in.jsonl", orient="records", lines=True)

    casekit.init("in.jsonl", codebook="book.csv")

    settings = yaml.safe_load(Path("corpus.yaml").read_text())
    assert (settings.get("exclude"), settings.get("missing")) == (["Other"], ["Refused"])


@pytest.mark.parametrize("labelled", [0, 90])
def test_a_sort_sheet_has_the_rows_asked_for_and_its_return_is_counted(cli, write, labelled):
    write(FRAME.assign(label=FRAME["label"].where(FRAME.index < labelled, "")), **SETTINGS)

    assert "Wrote 4 texts" in cli("review", "--out", "sheet.csv", "--catch-alls", "--rows", 4)
    sheet = read("sheet.csv")
    sheet.loc[:2, "class 1"] = "Noise"
    sheet.to_csv("sheet.csv", index=False)
    said = " ".join(cli("review", "--in", "sheet.csv", "--reviewer", "model").split())

    assert f"3 rows are sorted, and {97 - labelled} left." in said
    assert "No row has a class yet" not in said
