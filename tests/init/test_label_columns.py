"""Labels across columns and in vectors: `init` finds them, and `fix` writes them back in the same form."""

import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import casekit
from tests.support import planted
from tests.support.sheets import answer

FRAME = planted.several(150)
WITH_COMMAS = {"Waste": "Bins, bags and litter", "Water": "Pipes, drains, floods"}


def ticks(labels, yes=1, no=0, header="{}"):
    return {header.format(name): [yes if name in row else no for row in labels] for name in planted.CLASSES}


FORMS = {
    "0/1": ticks,
    "checked": lambda labels: ticks(labels, "Checked", "Unchecked", "Area (choice={})"),
    "codes": lambda labels: {f"Code {i + 1}": [(sorted(row)[i:] or [""])[0] for row in labels] for i in range(3)},
    "commas": lambda labels: {"Areas": [", ".join(WITH_COMMAS.get(name, name) for name in row) for row in labels]},
    "vector": lambda labels: {"labels": [json.dumps([int(name in row) for name in planted.CLASSES]) for row in labels]},
}


@pytest.mark.parametrize("form", FORMS)
def test_labels_in_any_form_are_read_and_written_back(cli, write, form):
    columns = {"Timestamp": pd.date_range("2026-01-01", periods=150, freq="h"), "text": FRAME["text"]}
    pd.DataFrame(columns | FORMS[form](FRAME["label"])).to_csv("rows.csv", index=False)
    if form == "vector":
        assert "list the names of those 5 classes" in cli("init", "rows.csv", status=2)
        write(data="rows.csv", columns={"label": "labels"}, classes=planted.CLASSES)
    else:
        cli("init", "rows.csv")
    names = WITH_COMMAS if form == "commas" else {}

    def read():
        return [set(labels.split("|")) for labels in casekit.load().corpus.rows["label"]]

    assert read() == [{names.get(name, name) for name in row} for row in FRAME["label"]]

    truth = FRAME["truth"].replace(names, regex=True)
    answer(casekit.load(), FRAME.assign(truth=truth), rows=150)
    cli("fix", "-o", "fixed.csv", "--no-columns")
    Path("fixed.csv").replace("rows.csv")
    assert read() == [set(labels.split("|")) for labels in truth]
    if form not in ("codes", "commas"):  # in which the order may differ
        assert pd.read_csv("rows.csv").iloc[:, 2:].equals(pd.DataFrame(FORMS[form](truth.str.split("|"))))


def test_flags_and_coders_are_not_taken_for_several_labels(cli):
    frame = planted.corpus(150, flips=0.2)
    flags = {"urgent": frame.index % 2, "closed": 1, "public": frame.index // 100}
    frame[["text"]].assign(coder1=frame["label"], coder2=frame["truth"], **flags).to_csv("rows.csv", index=False)
    cli("init", "rows.csv")

    assert not casekit.load().corpus.labels.several_a_row


def test_no_answer_codes_an_entry_of_a_list_and_an_id_by_its_values(cli):
    frame = planted.corpus(100)
    frame.loc[:3, "label"] = ["Refused", "Don’t know", "-99", ".a"]
    records = [
        {"ref": f"A-{i}", "text": row.text, "fields": [{"id": 7, "value": row.city}, {"id": 9, "value": row.label}]}
        for i, row in enumerate(frame.itertuples())
    ]
    Path("rows.json").write_text(json.dumps(records))
    cli("init", "rows.json")

    corpus = casekit.load().corpus
    assert (corpus.config.columns.label, corpus.config.columns.id) == ("fields[id=9].value", "ref")
    assert (corpus.rubric.names, corpus.dropped) == (sorted(planted.CLASSES), {"no label": 4})


def test_a_yes_no_column_takes_its_meaning_from_its_header(cli):
    frame = planted.corpus(100)
    frame[["text"]].assign(is_noise=(frame["label"] == "Noise") * 1).to_csv("rows.csv", index=False)
    cli("init", "rows.csv")

    assert casekit.load().corpus.rows["label"].eq("noise").tolist() == frame["label"].eq("Noise").tolist()


@pytest.mark.parametrize("name", ["unknown", "dont_know", "Refused", "General", "Other party"])
def test_a_name_that_may_be_a_class_stays_one_and_is_pointed_out(name):
    planted.corpus(100)[["text", "label"]].replace("Noise", name).to_csv("rows.csv", index=False)
    assert any("may be none" in note and repr(name) in note for note in casekit.init("rows.csv").notes)
    assert len(casekit.load().corpus) == 100


def test_a_declared_class_is_never_taken_for_no_label():
    names = ["Waste", "Trees", "Roads", "no_answer", "dont_know"]
    frame = planted.corpus(100)
    table = pa.table({"text": frame["text"], "label": frame["label"].map(planted.CLASSES.index)})
    features = {"info": {"features": {"label": {"_type": "ClassLabel", "names": names}}}}
    pq.write_table(table.replace_schema_metadata({"huggingface": json.dumps(features)}), "rows.parquet")
    casekit.init("rows.parquet")
    assert set(casekit.load().corpus.rows["label"]) == set(names)
