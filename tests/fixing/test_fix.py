"""`fix` hands back the user's own table, with nothing changed but the labels that were decided on."""

import csv
import io
from functools import partial
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import casekit
from tests.support import planted
from tests.support.planted import CATCH_ALL, with_catch_all
from tests.support.sheets import answer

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
    frame.loc[3, "code"] = 99
    frame.loc[5, "text"] = ""
    return frame


def expected(frame):
    """The codes after the panel's corrections, and which rows they change."""
    changed = frame["flipped"] & (frame["code"] != 99) & (frame["text"] != "")
    return frame["code"].mask(changed, frame["truth"].map(CODES)), changed


# How to save a table in each format, and how to read it back.
FORMATS = {
    "csv": (partial(pd.DataFrame.to_csv, index=False), pd.read_csv),
    "tsv": (partial(pd.DataFrame.to_csv, index=False, sep="\t"), partial(pd.read_csv, sep="\t")),
    "xlsx": (lambda table, path: table.assign(note="é").to_excel(path, index=False), pd.read_excel),
    "jsonl": (partial(pd.DataFrame.to_json, orient="records", lines=True), partial(pd.read_json, lines=True)),
    "json": (partial(pd.DataFrame.to_json, orient="records"), pd.read_json),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
}


@pytest.fixture(params=FORMATS)
def suffix(request, write, table):
    """The table is the corpus's data, saved in each format in turn."""
    save, _ = FORMATS[request.param]
    save(table, f"in.{request.param}")
    write(data=f"in.{request.param}", **SETTINGS)
    return request.param


def read(name):
    _, reader = FORMATS[Path(name).suffix[1:]]
    return reader(name)


def test_the_panel_changes_nothing_unless_it_is_accepted(cli, table, suffix):
    _, changed = expected(table)

    result = cli("fix", "-o", f"out.{suffix}", "--json")

    assert (result["changed"], result["panel_only"]) == (0, changed.sum())


def test_every_row_and_column_comes_back_with_codes_as_codes(cli, table, suffix):
    codes, changed = expected(table)

    result = cli("fix", "-o", f"out.{suffix}", "--accept", "panel", "--json")

    after = read(f"out.{suffix}")
    assert result["sources"] == {"panel": changed.sum()}
    pd.testing.assert_frame_equal(after.iloc[:, :-2], read(f"in.{suffix}").assign(code=codes))
    assert after["casekit_previous_label"][changed].astype(int).equals(table["code"][changed])
    assert (after["casekit_source"] == "panel").equals(changed)


def test_a_second_round_adds_no_column_and_forgets_nothing(cli, write, suffix):
    cli("fix", "-o", f"out.{suffix}", "--accept", "panel")
    write(data=f"out.{suffix}", **SETTINGS)
    assert cli("audit", "--json")["unsupported"]["rate"] == 0

    cli("fix", "-o", f"again.{suffix}", "--accept", "panel")
    pd.testing.assert_frame_equal(read(f"again.{suffix}"), read(f"out.{suffix}"))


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
    frame.loc[:3, "text"] = [f"{word} oak stump at number 7" for word in ("maple", "willow", "trunk", "pruning")]
    frame.loc[:3, ["label", "truth"]] = [
        ["Waste", "Trees"],
        ["Waste", "Trees|Roads"],
        ["Waste", "[]"],
        ["Waste", "Trees"],
    ]
    study = casekit.from_frame(frame, classes=planted.CLASSES, judges=planted.JUDGE)
    answer(study, frame[3:4].assign(truth="keep"), worst=4)
    fixed = study.fix("out.csv", accept="panel")

    assert pd.read_csv("out.csv")["label"][:4].tolist() == ["Trees", "Waste", "Waste", "Waste"]
    assert [(row.id, row.why) for row in fixed.unresolved_rows] == [
        ("2", "several replacements are tied or lack a majority"),
        ("3", "no replacement was chosen"),
    ]


@pytest.mark.parametrize("source", ["rules", "adapter"])
def test_the_next_audit_reads_corrections_that_no_cell_of_the_source_could_hold(cli, write, source):
    frame = planted.corpus(80, flips=0.2)
    settings = {"columns": {"native": "native"}, "rules": [{"class": name, "any": name} for name in planted.CLASSES]}
    settings |= planted.PLAIN
    write(frame.drop(columns="label"), **settings)
    if source == "adapter":
        load = f"lambda options, folder: casekit.Source(casekit.read_table(folder / 'rows.csv'), {settings!r})"
        Path("ours.py").write_text(f"import casekit\nload = {load}")
        write(**(settings := {"adapter": "ours.py"}))

    assert "Leave out --no-columns" in cli("fix", "-o", "out.csv", "--accept", "panel", "--no-columns", status=2)
    assert cli("fix", "-o", "out.csv", "--accept", "panel", "--json")["column"] == "casekit_label"

    write(data="out.csv", **settings)
    assert casekit.load().corpus.rows["label"].tolist() == frame["truth"].tolist()


def test_leading_spaces_survive_a_stray_quote(write):
    Path("in.csv").write_text('text,label,note\n  oak,A,  lead\n5" pipe,B, x\n "a, b",B, "c"\n')
    write(data="in.csv", classes=["A", "B"], judges=[])
    rows = [["  oak", "A", "  lead"], ['5" pipe', "B", " x"], ["a, b", "B", "c"]]
    assert casekit.load().fix(columns=False).frame.to_numpy().tolist() == rows
    assert casekit.read_table("in.csv").to_numpy().tolist() == rows


@pytest.mark.parametrize("sample", [None, 100])
def test_no_model_confirms_a_panels_corrections_under_another_name_or_in_another_folder(sample):
    frame = planted.corpus(400, flips=0.08)
    fixed = casekit.from_frame(frame, **planted.PLAIN).fix(accept="panel").frame
    Path("elsewhere").mkdir()
    renamed = {"classes": planted.CLASSES, "judges": [{"name": "other", "column": "truth"}]}
    for rows, folder in [(fixed.iloc[:, :-2], "."), (fixed, "elsewhere")]:
        result = casekit.from_frame(rows, folder, **renamed).judge(sample=sample)
        assert result.self_corrected == result.unknown == frame["flipped"].sum()
        assert result.unsupported.high >= frame["flipped"].mean()


def test_a_folder_gets_each_file_in_its_format_with_every_copy_corrected(cli, write):
    frame = planted.corpus(90, flips=0.3)
    frame[:60].to_csv("a.csv.gz", index=False)
    frame[40:].to_parquet("b.parquet", index=False)
    Path("b.parquet").chmod(0o600)
    write(data=["a.csv.gz", "b.parquet"], columns={"id": "id"}, **planted.PLAIN)

    cli("fix", "-o", "fixed", "--accept", "panel", "--changes", "changes.csv")

    assert pd.read_csv("fixed/a.csv.gz")["label"].tolist() == frame["truth"][:60].tolist()
    assert pd.read_parquet("fixed/b.parquet")["label"].tolist() == frame["truth"][40:].tolist()
    assert [path.stat().st_mode & 0o077 for path in Path("fixed").iterdir()] == [0, 0]
    flipped = pd.concat([frame[:60], frame[40:]]).query("flipped").assign(source="panel", column="label")
    assert (
        pd.read_csv("changes.csv").values.tolist()
        == flipped[["id", "label", "truth", "source", "column"]].values.tolist()
    )
    assert "inputs" in cli("fix", "-o", ".", status=2)


def test_several_files_as_one_keep_their_cells_names_and_types(cli, write):
    frame = planted.corpus(60).assign(text=lambda rows: "@desk " + rows["text"], number=range(60))
    for name, part in [("a", frame[:30]), ("b", frame[30:])]:
        part.to_parquet(f"{name}.parquet", index=False)
        part.rename(columns={"city": "", "native": "number"}).to_csv(f"{name}.csv", index=False)

    write(data="?.csv", **planted.PLAIN)
    cli("fix", "-o", "one.csv", "--no-columns")
    header, first, *_ = csv.reader(Path("one.csv").read_text().splitlines())
    assert header == ["id", "", "text", "label", "number", "truth", "flipped", "number", "casekit_file"]
    assert first[2] == frame["text"][0]

    write(data="?.parquet", **planted.PLAIN)
    cli("fix", "-o", "one.parquet")
    assert pd.read_parquet("one.parquet")[frame.columns].equals(frame)


def test_answers_follow_a_text_that_a_conversion_must_guard(cli, write):
    frame = planted.corpus(60, flips=0.2).assign(text=lambda rows: "=" + rows["text"])
    frame.to_parquet("in.parquet")
    write(data="in.parquet", **planted.PLAIN)
    answer(casekit.load(), frame, rows=40)

    cli("fix", "-o", "out.csv")
    write(data="out.csv", **planted.PLAIN)

    assert pd.read_csv("out.csv")["text"].str.startswith("'=").all()
    human = cli("audit", "--json")["human"]
    assert (human["reviewed"], human["rejected"], human["set_aside"]) == (40, 0, {})


def test_with_no_path_a_dataframe_comes_back_with_its_index_and_types():
    frame = planted.corpus(60, flips=0.2).set_index("id")
    kinds = pd.CategoricalDtype(planted.CLASSES[::-1], ordered=True)
    study = casekit.from_frame(frame.astype({"label": kinds}), **planted.PLAIN)

    fixed = study.fix(accept="panel", columns=False).frame

    pd.testing.assert_frame_equal(fixed, frame.assign(label=frame["truth"].astype(kinds)))


def test_it_never_writes_over_the_input(cli, write, table):
    write(table, **SETTINGS | {"judges": ["local"]})
    assert "inputs" in cli("fix", "-o", "rows.csv", status=2)


def test_it_changes_no_label_on_the_screens_word(cli, write, table):
    write(table, **SETTINGS | {"judges": ["local"]})
    assert "needs a panel" in cli("fix", "-o", "out.csv", "--accept", "panel", status=1)


def test_catch_alls_go_through_a_sheet_into_the_corrected_file(cli, write):
    frame = with_catch_all()
    write(frame, classes=planted.CLASSES, **CATCH_ALL)

    cli("review", "--out", "sheet.csv", "--catch-alls")
    sheet = pd.read_csv("sheet.csv", dtype=str)
    sheet.loc[:4, "class 1"] = ["accept", "accept", "accept", "keep", "?"]
    sheet.to_csv("sheet.csv", index=False)
    assert "set aside" not in cli("review", "--in", "sheet.csv", "--reviewer", "model")

    assert cli("fix", "-o", "fixed.csv", "--json")["changed"] == 3
    fixed = pd.read_csv("fixed.csv")
    moved = fixed[fixed["label"] != frame["label"]]
    assert set(moved["text"]) == set(sheet["text"][:3])
    assert moved["label"].equals(moved["truth"])

    write(data="fixed.csv", classes=planted.CLASSES, **CATCH_ALL)
    assert cli("audit", "--json")["dropped"] == {"excluded": 47}


def test_a_decision_on_an_audited_copy_moves_no_catch_all(cli, write):
    frame = planted.corpus(100, flips=0.1)
    write(pd.concat([frame, frame.assign(id="x" + frame["id"], label="Other")]), classes=planted.CLASSES, **CATCH_ALL)
    cli("review", "--out", "sheet.csv", "--worst", 3)
    pd.read_csv("sheet.csv", dtype=str).assign(**{"class 1": pd.Series(["accept"] * 3)}).to_csv("sheet.csv")
    cli("review", "--in", "sheet.csv", "--reviewer", "model")

    assert cli("fix", "-o", "fixed.csv", "--json")["changed"] == 3
