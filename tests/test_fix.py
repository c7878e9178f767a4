"""`fix` hands back the user's own table, with nothing changed but the labels that were decided on."""

import csv
import io
import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import casekit
from tests import planted
from tests.test_edits import answer

CODES = dict(zip(planted.CLASSES, [10, 20, 30, 40, 50], strict=True))
SETTINGS = {
    "classes": planted.CLASSES,
    "mapping": {code: name for name, code in CODES.items()},
    "exclude": [99],
    "columns": {"label": "code"},
    "judges": planted.JUDGE,
}


@pytest.fixture
def table():
    frame = planted.corpus(80, flips=0.2)
    frame = frame.assign(code=frame["label"].map(CODES), note='=1+1; "é"\n007').drop(columns="label")
    frame.loc[3, "code"], frame.loc[5, "text"] = 99, ""
    return frame


def expected(frame):
    changed = frame["flipped"] & (frame["code"] != 99) & (frame["text"] != "")
    return frame["code"].mask(changed, frame["truth"].map(CODES)), changed


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl", "json", "parquet"])
def test_every_row_and_column_comes_back_with_codes_as_codes(cli, write, table, suffix):
    ways = {
        "csv": (lambda path: table.to_csv(path, index=False), pd.read_csv),
        "tsv": (lambda path: table.to_csv(path, index=False, sep="\t"), lambda path: pd.read_csv(path, sep="\t")),
        "xlsx": (lambda path: table.assign(note="é").to_excel(path, index=False), pd.read_excel),
        "jsonl": (
            lambda path: table.to_json(path, orient="records", lines=True),
            lambda path: pd.read_json(path, lines=True),
        ),
        "json": (lambda path: table.to_json(path, orient="records"), pd.read_json),
        "parquet": (table.to_parquet, pd.read_parquet),
    }
    save, read = ways[suffix]
    save(f"in.{suffix}")
    write(data=f"in.{suffix}", **SETTINGS)
    (codes, changed), before = expected(table), read(f"in.{suffix}")
    untouched = cli("fix", "-o", f"out.{suffix}", "--json")
    assert (untouched["changed"], untouched["panel_only"]) == (0, changed.sum())
    assert cli("fix", "-o", f"out.{suffix}", "--accept", "panel", "--json")["sources"] == {"panel": changed.sum()}
    after = read(f"out.{suffix}")
    pd.testing.assert_frame_equal(after.iloc[:, :-2], before.assign(code=codes))
    assert after["casekit_previous_label"][changed].astype(int).equals(table["code"][changed])
    assert (after["casekit_source"] == "panel").equals(changed)

    write(data=f"out.{suffix}", **SETTINGS)  # a second round adds no columns, and forgets nothing
    assert cli("audit", "--json")["unsupported"]["rate"] == 0
    cli("fix", "-o", f"again.{suffix}", "--accept", "panel")
    pd.testing.assert_frame_equal(read(f"again.{suffix}"), after)


def test_a_csv_keeps_its_title_empty_rows_separator_and_encoding(cli, write, table):
    rows = [["Requêtes"], [], list(table.columns), *table.astype(str).values.tolist()]
    rows[10:10] = [[], [""] * 8, rows[2]]
    text = io.StringIO()
    csv.writer(text, delimiter=";").writerows(rows)
    Path("in.csv").write_bytes(text.getvalue().encode("cp1252"))
    write(data="in.csv", **SETTINGS)
    cli("fix", "-o", "out.csv", "--accept", "panel")
    assert Path("out.csv").read_bytes().startswith(b"Requ\xeates\r\n\r\nid;")
    after = list(csv.reader(io.StringIO(Path("out.csv").read_bytes().decode("cp1252"), newline=""), delimiter=";"))
    assert [row[:6] + row[7:8] for row in after] == [row[:6] + row[7:8] for row in rows]
    assert [int(row[6]) for row in after if row and row[0].startswith("r")] == expected(table)[0].tolist()


def test_a_workbook_keeps_its_other_sheets_and_formulas(cli, write, table):
    with pd.ExcelWriter("in.xlsx") as book:
        pd.DataFrame({"total": ["=1+1"]}).to_excel(book, sheet_name="notes", index=False)
        table.assign(note="x").to_excel(book, sheet_name="cases", index=False, startrow=2)
    write(data="in.xlsx", **SETTINGS)
    cli("fix", "-o", "out.xlsx", "--accept", "panel")
    assert openpyxl.load_workbook("out.xlsx")["notes"]["A2"].value == "=1+1"
    assert pd.read_excel("out.xlsx", "cases", skiprows=2)["code"].equals(expected(table)[0])


def test_people_overrule_the_panel_and_an_unclear_replacement_is_left():
    frame = planted.corpus(100)
    frame.loc[:3, ["label", "truth"]] = [
        ["Waste", "Trees"],
        ["Waste", "Trees|Roads"],
        ["Waste", "[]"],
        ["Waste", "Trees"],
    ]
    study = casekit.from_frame(frame, classes=planted.CLASSES, judges=planted.JUDGE)
    answer(study, frame[3:4].assign(truth="keep"), worst=4)
    fixed = study.fix("out.csv", accept="panel")
    assert (
        pd.read_csv("out.csv")["label"][:4].tolist() == ["Trees", "Waste", "Waste", "Waste"] and fixed.unresolved == 2
    )


@pytest.mark.parametrize("source", ["rules", "nested"])
def test_labels_that_no_cell_holds_get_a_column_of_their_own(cli, write, source):
    frame = planted.corpus(80, flips=0.2)
    settings = {"classes": planted.CLASSES, "judges": planted.JUDGE}
    if source == "rules":
        rules = [{"class": name, "any": name} for name in planted.CLASSES]
        write(frame.drop(columns="label"), columns={"native": "native"}, rules=rules, **settings)
    else:
        records = [{"text": row.text, "truth": row.truth, "meta": {"label": row.label}} for row in frame.itertuples()]
        Path("in.json").write_text(json.dumps(records))
        write(data="in.json", columns={"label": "meta.label"}, **settings)
    assert cli("fix", "-o", "out.csv", "--accept", "panel", "--json")["column"] == "casekit_label"
    assert pd.read_csv("out.csv")["casekit_label"].equals(frame["truth"])


def test_never_over_the_input_or_on_the_screens_word(cli, write, table):
    write(table, **SETTINGS | {"judges": ["local"]})
    assert "inputs" in cli("fix", "-o", "rows.csv", status=2)
    assert "needs a panel" in cli("fix", "-o", "out.csv", "--accept", "panel", status=1)
