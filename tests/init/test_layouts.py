"""Tables as help desks and surveys lay them out, from `init` to a corrected file."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import casekit
from tests.support import planted
from tests.support.sheets import answer

ONE = planted.corpus(90, flips=0.15)
SEVERAL = planted.several(90)
TRUE_SETS = SEVERAL["truth"].str.split("|").map(set).tolist()


def corrected(truth, name="rows.csv", **options):
    """The file's cells, after a reviewer has given the truth for every text."""
    answer(casekit.load(), truth, rows=3 * len(truth))
    casekit.load().fix(f"fixed-{name}", changes="changes.csv")
    return pd.read_csv(f"fixed-{name}", dtype=str, keep_default_na=False, **options)


def test_every_row_sheet_and_column_is_accounted_for(cli):
    frame = ONE[["id", "text", "label"]].assign(clerk="desk")
    frame.loc[:1, "label"] = "Other"
    frame.loc[2, "text"] = ""
    with pd.ExcelWriter("rows.xlsx") as book:
        frame.to_excel(book, sheet_name="Cases", index=False)
        pd.DataFrame({"About": ["Made up"]}).to_excel(book, sheet_name="Notes", index=False)

    written = casekit.init("rows.xlsx")
    assert "Rows: 87 of 90 are audited. The rest: no text (1), excluded (2)." in written.summary
    assert cli("init", "rows.xlsx", "--force", "--json")["read"] == {
        "rows": 90,
        "rows_used": 87,
        "left_out": {"no text": 1, "excluded": 2},
        "sheets": ["Cases"],
        "unread": ["the sheet 'Notes'"],
        "columns": {"text": ["text"], "id": ["id"], "label": ["label"]},
        "unused_columns": ["clerk"],
    }


@pytest.mark.parametrize("ticks", [True, False])
@pytest.mark.parametrize("spelling", [{}, {"Waste": "Bulky waste"}])
def test_labels_joined_by_spaces_agree_with_their_ticks_after_fix(ticks, spelling):
    if spelling and not ticks:
        spelling = {"Waste": "bulky_waste"}
    names = [spelling.get(name, name) for name in planted.CLASSES]
    labels = SEVERAL["label"].map(lambda row: [spelling.get(name, name) for name in row])
    beside = {f"areas/{name}": [int(name in row) for row in labels] for name in names if ticks}
    SEVERAL[["text"]].assign(areas=labels.str.join(" "), **beside).to_csv("rows.csv", index=False)
    casekit.init("rows.csv")
    assert sorted(casekit.load().corpus.rubric.names) == sorted(names)

    truth = SEVERAL["truth"].replace(spelling, regex=True)
    fixed = corrected(SEVERAL.assign(truth=truth))
    for name in names:
        wanted = truth.str.contains(name).tolist()
        assert fixed["areas"].str.contains(name).tolist() == wanted
        assert not ticks or fixed[f"areas/{name}"].eq("1").tolist() == wanted


@pytest.mark.parametrize("coders", [["Rater A", "Rater B", "Rater C"], ["Anna", "Ben", "Cem"]])
def test_each_coders_column_is_audited_and_corrected(coders):
    shifted = ONE["truth"].map(dict(zip(planted.CLASSES, np.roll(planted.CLASSES, 1), strict=True)))
    cells = [ONE["truth"].mask(ONE.index % every == 0, shifted) for every in (10, 6, 1000)]
    cells[2][0] = ""
    frame = ONE[["text"]].assign(**dict(zip(coders, cells, strict=True)))
    frame.to_csv("rows.csv", index=False)
    written = casekit.init("rows.csv")
    if coders[0] == "Anna":
        assert any("--codings" in note for note in written.notes)
        casekit.init("rows.csv", columns={"codings": coders}, force=True)
    assert not casekit.load().corpus.config.predictions

    fixed = corrected(ONE)
    assert [fixed[name].tolist() for name in coders[:2]] == [ONE["truth"].tolist()] * 2
    assert fixed[coders[2]].tolist() == cells[2].tolist()
    assert json.loads(fixed["casekit_previous_label"][0]) == dict.fromkeys(coders[:2], shifted[0])
    assert len(pd.read_csv("changes.csv")) == 9 + 15

    long = frame.reset_index(names="id").melt(["id", "text"], var_name="coder", value_name="label")
    long.to_csv("long.csv", index=False)
    casekit.init("long.csv", "long.yaml", {"coder": "coder"})
    wide = casekit.load().audit()
    assert wide.coder_agreement == casekit.load("long.yaml").audit().coder_agreement
    assert wide.coder_agreement.texts == 90
    assert [coder.unsupported.rate for coder in wide.coders] == pytest.approx([9 / 90, 15 / 90, 0])

    casekit.init("fixed-rows.csv", columns={"codings": coders}, force=True)
    assert casekit.load().audit().coder_agreement.alpha == 1


def test_coders_beside_a_final_label_are_no_classifiers():
    ONE[["text", "label"]].assign(coder1=ONE["truth"], bert=ONE["truth"]).to_csv("rows.csv", index=False)
    notes = casekit.init("rows.csv").notes

    assert casekit.load().corpus.config.predictions == ["bert"]
    assert any("--codings coder1" in note for note in notes)


@pytest.mark.parametrize("key", ["Ticket #", "Customer ID"])
def test_a_ticket_counts_once_and_all_its_rows_are_corrected(key):
    replies = ONE.assign(text="We will come and have a look.")
    rows = pd.concat([ONE, replies[10:]]).rename(columns={"id": key})[[key, "text", "label"]].reset_index(drop=True)
    rows.loc[len(rows) - 1, "label"] = next(name for name in planted.CLASSES if name != ONE["label"].iloc[-1])
    rows.to_csv("rows.csv", index=False)
    written = casekit.init("rows.csv")
    if key == "Customer ID":
        assert len(casekit.load().corpus) == 170
        assert any("--ticket" in note for note in written.notes)
        written = casekit.init("rows.csv", columns={"ticket": key}, force=True)
    assert written.read.left_out == {"read with their ticket": 79, "different labels in one ticket": 2}

    texts = ONE["text"].where(ONE.index < 10, ONE["text"] + "\n\n" + replies["text"])
    fixed = corrected(ONE.assign(text=texts))
    wanted = rows[key].map(ONE.set_index("id")["truth"]).mask(rows[key] == "r89", rows["label"])
    assert fixed["label"].tolist() == wanted.tolist()
    assert fixed["text"].tolist() == rows["text"].tolist()


@pytest.mark.parametrize(("text", "label"), [("Q2 text", "Q2 code"), ("Anything else?", "Follow-up")])
def test_a_second_question_is_no_model_and_can_be_audited(text, label):
    second = planted.corpus(90, seed=1, flips=0.1)
    frame = pd.DataFrame({"Q1 text": ONE["text"] + " last week", "Q1 code": ONE["label"]})
    frame.assign(**{text: second["text"], label: second["label"]}).to_csv("rows.csv", index=False)
    notes = casekit.init("rows.csv").notes

    assert not casekit.load().corpus.config.predictions
    assert any(f"{label!r} has the same classes, but goes with the text in {text!r}" in note for note in notes)
    casekit.init("rows.csv", columns={"text": text, "label": label}, force=True)
    fixed = corrected(second)
    assert (fixed[label].tolist(), fixed["Q1 code"].tolist()) == (second["truth"].tolist(), ONE["label"].tolist())


def test_a_model_with_its_reasons_is_still_a_model():
    reasons = "about " + ONE["truth"] + " matters"
    ONE[["text", "label"]].assign(llm_reason=reasons, llm_label=ONE["truth"]).to_csv("rows.csv", index=False)
    casekit.init("rows.csv")
    assert casekit.load().corpus.config.predictions == ["llm_label"]


def test_a_file_without_a_header_keeps_its_first_row():
    frame = ONE.sort_values("flipped", ascending=False)
    frame[["text", "label"]].to_csv("rows.csv", index=False, header=False)
    assert casekit.init("rows.csv").read.rows_used == 90
    assert casekit.init("rows.csv", columns={"label": "column 2"}, force=True).read.rows_used == 90

    fixed = corrected(frame, header=None)
    assert (fixed[0].tolist(), fixed[1].tolist()) == (frame["text"].tolist(), frame["truth"].tolist())


def test_a_header_that_is_also_a_class_stays_a_header():
    ONE[["text", "label"]].set_axis(["Report text", "Noise"], axis=1).to_csv("rows.csv", index=False)
    assert casekit.init("rows.csv").read.columns == {"text": ["Report text"], "label": ["Noise"]}


@pytest.mark.parametrize("pages", [1, 2])
def test_a_label_written_once_a_group_is_filled_down(pages):
    frame = ONE.assign(page=ONE.index % pages).sort_values(["page", "label"])
    once = frame["label"].mask(frame["label"] == frame["label"].shift(), "")
    frame.assign(label=once)[["label", "text"]].to_csv("rows.csv", index=False)
    notes = casekit.init("rows.csv").notes
    if pages > 1:  # which could as well be a file that is labelled in part
        assert any('`fill_down: ["label"]` under `format`' in note for note in notes)
        Path("corpus.yaml").write_text(Path("corpus.yaml").read_text() + 'format: {fill_down: ["label"]}\n')
    assert casekit.load().corpus.rows["label"].tolist() == frame["label"].tolist()

    assert corrected(frame)["label"].replace("", None).ffill().tolist() == frame["truth"].tolist()


def test_a_file_that_is_labelled_in_part_is_not_filled_down():
    ONE.assign(label=ONE["label"].where(ONE.index % 3 == 0, ""))[["text", "label"]].to_csv("rows.csv", index=False)
    written = casekit.init("rows.csv")
    assert (written.read.rows_used, written.notes) == (30, [])


@pytest.mark.parametrize("named", [{}, {"label": "Area"}])
def test_a_repeated_header_holds_a_rows_labels(named):
    rows = [[row.text, *row.label, "", ""][:4] for row in SEVERAL.itertuples()]
    pd.DataFrame(rows, columns=["Summary", "Area", "Area", "Area"]).to_csv("rows.csv", index=False)
    casekit.init("rows.csv", columns=named)

    fixed = corrected(SEVERAL)
    assert [set(row) - {""} for row in fixed.iloc[:, 1:4].to_numpy()] == TRUE_SETS
    assert Path("fixed-rows.csv").read_text().startswith("Summary,Area,Area,Area,")


def test_checkboxes_under_two_header_rows():
    header = [
        ["Respondent ID", "What happened?", "Which areas?", "", "", "", ""],
        ["", "Open-Ended Response", *planted.CLASSES],
    ]
    rows = [
        [9000 + row.Index, row.text, *(name * (name in row.label) for name in planted.CLASSES)]
        for row in SEVERAL.itertuples()
    ]
    pd.DataFrame(header + rows).to_csv("rows.csv", index=False, header=False)
    casekit.init("rows.csv")

    fixed = corrected(SEVERAL, header=None)
    assert fixed.iloc[:2, :7].to_numpy().tolist() == header
    assert [set(row) - {""} for row in fixed.iloc[2:, 2:7].to_numpy()] == TRUE_SETS
