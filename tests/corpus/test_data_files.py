"""Institutions' exports with columns, formats, dates and ids of their own."""

import json
from pathlib import Path

import pandas as pd
import pytest

import casekit
from casekit.suggest.new_rows import read_new_rows
from tests.support import planted

NORTH = planted.corpus(60, seed=1, flips=0.1)
SOUTH = planted.corpus(60, seed=2, flips=0.1)
ENTRIES = [
    {"file": "north.csv", "columns": {"text": "description", "label": "category", "id": "id", "time": "created"}},
    {"file": "south.json", "group": "South", "columns": {"text": "details", "label": "service", "id": "request_id"}},
]


@pytest.fixture(autouse=True)
def exports():
    """Both use the ids r0 to r59. South has no dates, and a column `label` that is not its label."""
    north = NORTH[["id", "text", "label", "truth"]].rename(columns={"text": "description", "label": "category"})
    north.assign(created="25/03/2024", ward="A").to_csv("north.csv", sep=";", index=False)
    south = SOUTH[["id", "text", "label", "truth"]].set_axis(["request_id", "details", "service", "truth"], axis=1)
    south.assign(label="urgent").to_json("south.json", orient="records")


def test_each_file_is_corrected_in_its_own_columns_and_the_audit_goes_on_from_them(cli, write):
    write(data=ENTRIES, **planted.PLAIN)
    rows = casekit.load().corpus.rows
    assert rows["id"].iloc[[0, 60]].tolist() == ["north-r0", "South-r0"]
    assert rows["label"].tolist() == [*NORTH["label"], *SOUTH["label"]]
    assert "(blank)" in cli("audit", "--by", "ward")
    assert "No file under `data`" in cli("audit", "--by", "nowhere", status=2)
    assert "--no-texts" in cli("report", "--bundle", "b", "--no-texts", "--by", "details", status=2)

    assert "column category, service" in cli("fix", "--accept", "panel", "-o", "out")
    north = pd.read_csv("out/north.csv", sep=";")
    south = pd.read_json("out/south.json")
    assert north["category"].equals(NORTH["truth"])
    assert south["service"].equals(SOUTH["truth"])
    assert (set(north["created"]), set(south["label"]), south["request_id"][0]) == ({"25/03/2024"}, {"urgent"}, "r0")

    cli("fix", "--accept", "panel", "-o", "all.csv")
    whole = pd.read_csv("all.csv")
    assert whole["label"].equals(whole["truth"])
    assert set(whole["label (unused)"].dropna()) == {"urgent"}

    write(data=[entry | {"file": f"out/{entry['file']}"} for entry in ENTRIES], **planted.PLAIN)
    after = casekit.load().corpus.rows
    assert after["id"].equals(rows["id"])
    assert after["label"].tolist() == [*NORTH["truth"], *SOUTH["truth"]]


def test_each_file_has_its_own_dates_and_the_top_level_settings_are_defaults(write):
    NORTH.assign(day="03/04/2024").to_csv("a.csv", index=False)
    SOUTH.assign(day="03/04/2024 9:30 PM").to_csv("b.csv", index=False)
    SOUTH.assign(subject="Hello", text=SOUTH["text"] + "!").drop(columns="id").to_csv("c.csv", index=False)
    data = ["a.csv", {"file": "b.csv", "format": {"dates": "%m/%d/%Y"}}]
    data += [{"file": "c.csv", "columns": {"text": ["subject", "text"]}}]
    write(data=data, columns={"id": "id", "time": "day"}, format={"dates": "%d/%m/%Y"}, **planted.PLAIN)

    first = casekit.load().corpus.rows.iloc[[0, 60, 120]]
    assert first["time"].tolist() == ["2024-04-03", "2024-03-04 9:30 PM", ""]
    assert first["id"].tolist() == ["a-r0", "b-r0", "row-121"]
    assert first["text"].iloc[2] == f"subject: Hello\n\ntext: {SOUTH['text'][0]}!"


def test_one_groups_files_overlap_as_plain_ones_do(write):
    NORTH[50:].to_csv("later.csv", index=False)
    write(data=[*ENTRIES, {"file": "later.csv", "group": "north", "columns": {"id": "id"}}], **planted.PLAIN)
    assert casekit.load().corpus.dropped == {"repeated in a later file": 10}


def test_gold_takes_an_institutions_own_ids_where_they_can_mean_one_row(cli, write):
    write(data=ENTRIES, classes=planted.CLASSES, judges=[])
    gold = pd.DataFrame({"id": SOUTH["id"], "gold": SOUTH["truth"]})
    gold.to_csv("gold.csv", index=False)
    assert "'South-r0', 'north-r0'" in cli("review", "--in", "gold.csv", status=2)

    gold.assign(group="south").to_csv("gold.csv", index=False)
    cli("review", "--in", "gold.csv")
    cli("review", "--in", "north.csv", "--gold", "truth")
    assert cli("fix", "-o", "out", "--json")["changed"] == NORTH["flipped"].sum() + SOUTH["flipped"].sum()


def test_new_rows_may_come_in_any_files_columns(write):
    write(data=ENTRIES, **planted.PLAIN)
    Path("today.json").write_text(json.dumps(json.loads(Path("south.json").read_text())[:3]))
    study = casekit.load()
    rows = read_new_rows(Path("today.json"), study.corpus, Path())
    assert (rows.ids.tolist(), rows.labels.tolist()) == (["r0", "r1", "r2"], SOUTH["label"][:3].tolist())
    assert read_new_rows(pd.DataFrame({"text": ["A leak"]}), study.corpus, Path()).texts.tolist() == ["A leak"]


def test_init_guesses_each_files_columns_and_update_takes_another_export(cli):
    for name, frame, columns in [("a", NORTH, ["description", "category"]), ("b", SOUTH, ["comments", "type"])]:
        table = frame[["id", "text", "label"]].assign(label=frame["label"] + f" in {name}")
        table.loc[:4, "label"] = "Graffiti"
        table.set_axis(["id", *columns], axis=1).to_csv(f"{name}.csv", sep=";" if name == "a" else ",", index=False)
    assert "casekit map --to CLASSES -o FOLDER" in cli("init", "a.csv", "b.csv")
    corpus = casekit.load().corpus
    assert (len(corpus), len(corpus.rubric.names), corpus.facet("group")[1]) == (120, 11, ["a", "b"])
    assert cli("audit", "--json", status=1)["by_period"] == []

    cli("init", "a.csv", "--force")  # whose delimiter is then everyone's default
    assert "text is 'comments', label is 'type'" in cli("init", "--update", "b.csv")
    assert casekit.load().corpus.rows.equals(corpus.rows)


def test_a_month_with_one_more_column_is_no_institution(cli):
    planted.month(1, rows=40)[["id", "text", "label"]].to_csv("01.csv", index=False)
    planted.month(2, rows=40)[["id", "text", "label"]].assign(desk="front").to_csv("02.csv", index=False)
    assert "Next: casekit judge" in cli("init", "01.csv", "02.csv")
    assert casekit.load().corpus.config.data == ["01.csv", "02.csv"]
