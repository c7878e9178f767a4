"""What is taken for a layout, and what is not."""

import io
import json
import random
from pathlib import Path

import pandas as pd
import pytest

import casekit
from casekit.tables.layout import Layout
from casekit.tables.table import detect_layout, read_several, read_table, unread_parts, write_patched
from tests.conftest import SHARED
from tests.fixing.test_layouts import HEADER, as_csv, as_workbook


def detected(name, data, **stated):
    Path(name).write_bytes(data)
    return Path(name), detect_layout(Path(name), Layout(**stated))


def patched(path, layout, edits):
    write_patched(path, layout, edits, [], out := io.BytesIO())
    return out.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "text,label\na,NULL\nb,NULL\nc,TYPE\nd,TYPE\ne,\n",
        "text,label\nNULL,A\nNULL,B\nc,\n",
        'text,label\n"in C:\\temp\\",A\n"say \\""no\\""",B\n',
        "id,text,label\n,no id,A\n2,b,B\n",
        "id,text,label\n,no id,Response\n2,b,Response\n",
        "id,text,label,,\n,a,A,note,more\n2,b,B,c,d\n3,c,A,e,f\n4,d,A,g,h\n5,e,A,i,j\n",
    ],
)
def test_an_ordinary_table_is_taken_for_no_layout(text):
    assert detected("a.csv", text.encode(), wanted=["text", "label"])[1].unusual == {}


def test_null_stays_a_class_where_it_is_listed_and_a_text_in_read_table(write):
    Path("rows.csv").write_text("text,label,city\na,NULL,NULL\nb,TYPE,Ely\n")
    write(data="rows.csv", classes=["NULL", "TYPE"])
    assert list(casekit.load().corpus.rows["label"]) == ["NULL", "TYPE"]
    assert list(read_table("rows.csv")["label"]) == ["NULL", "TYPE"]
    write(data="rows.csv", classes=["RANGE", "TYPE"])
    assert list(casekit.load().corpus.rows["label"]) == ["TYPE"]


@pytest.mark.parametrize(
    "text", ["text,label,label\na,A,NULL\nb,B,NULL\nc,A,B\n", "text,label,closed\n,NULL,NULL\nb,A,NULL\n"]
)
def test_null_is_empty_in_a_spare_label_column_and_beside_an_empty_cell(text):
    assert detected("a.csv", text.encode())[1].unusual == {"empty": ["NULL"]}


@pytest.mark.parametrize("setting", ["[NULL]", '["NULL"]'])
def test_null_needs_no_quotes_in_the_settings(setting):
    Path("rows.csv").write_text("text,label\na,NULL\nb,A\nc,\n")
    Path("corpus.yaml").write_text(f"data: rows.csv\nclasses: [A, B]\nformat:\n  empty: {setting}\n")
    assert list(casekit.load().corpus.rows["label"]) == ["A"]


def test_an_emptied_cell_gets_the_word_and_an_escaped_one_its_backslashes():
    path, layout = detected("a.csv", b'text,label\n"a \\"b\\" in C:\\dir",A\n\\N,"B"\n')
    assert list(read_table(path, layout=layout)["text"]) == ['a "b" in C:\\dir', ""]
    edits = {0: {"label": ""}, 1: {"label": '5" \\ 6"'}}
    assert patched(path, layout, edits) == b'text,label\n"a \\"b\\" in C:\\dir",\\N\n\\N,"5\\" \\\\ 6\\""\n'


def test_sheets_that_repeat_others_or_have_other_columns_are_named_and_not_read():
    rows = [[str(i), f"text {i}", "A"] for i in range(6)]
    sheets = {"Jan": [HEADER, *rows[:3]], "All": [["Title"], HEADER, *rows], "Key": [["code", "name"], ["A", "Ash"]]}
    path, layout = detected("a.xlsx", as_workbook(sheets))
    assert layout.unusual == {"sheet": "All", "header": 2}
    assert unread_parts(path, layout) == ["the sheet 'Jan'", "the sheet 'Key'", "the row above the header"]


def test_two_lists_with_the_same_fields_need_a_choice():
    data = json.dumps({"ok": True, "sets": {"train": [{"text": "a"}], "test": [{"text": "b"}]}}).encode()
    with pytest.raises(casekit.InputError, match=r"records: sets\.train"):
        detected("a.json", data)
    path, layout = detected("a.json", data, records="sets.test")
    assert list(read_table(path, layout=layout)["text"]) == ["b"]
    assert unread_parts(path, layout) == ["the list under 'sets.train'"]


@pytest.mark.parametrize("orient", ["columns", "index"])
def test_a_list_in_a_cell_is_not_taken_for_the_rows(orient):
    frame = pd.DataFrame({"chat": [[{"role": "user"}]] * 2, "label": ["A", "B"]})
    path, layout = detected("a.json", frame.to_json(orient=orient).encode())
    assert list(read_table(path, layout=layout)["label"]) == ["A", "B"]


@pytest.mark.parametrize("seed", range(20))
def test_under_fill_down_only_the_edited_rows_read_otherwise(seed, monkeypatch):
    monkeypatch.setattr("casekit.tables.grids.CHUNK_ROWS", 3)
    rng = random.Random(seed)
    cells = [rng.choice(["", "", "", "A", "B"]) for _ in range(12)]
    path, layout = detected("a.csv", as_csv([["id", "label"], *enumerate(cells)]), fill_down=["label"], escape="\\")
    before = pd.Series(cells).replace("", None).ffill().fillna("").tolist()
    assert list(read_table(path, layout=layout)["label"]) == before
    edits = {row: {"label": rng.choice("ABC")} for row in rng.sample(range(12), 4) if before[row]}
    path.write_bytes(patched(path, layout, edits))
    after = [edits[row]["label"] if row in edits else label for row, label in enumerate(before)]
    assert list(read_table(path, layout=layout)["label"]) == after


def test_a_cell_that_is_filled_down_cannot_be_emptied():
    path, layout = detected("a.csv", b"id,label\n1,A\n2,B\n", fill_down=["label"])
    with pytest.raises(casekit.InputError, match="would repeat the cell above"):
        patched(path, layout, {1: {"label": ""}})


CHECKBOXES = ["Billing", "Login", "Delivery", "Damaged item", "App crash", "Privacy"]


@pytest.mark.shared
@pytest.mark.parametrize(
    ("name", "text", "labels", "stated"),
    [
        ("null-cells", "Description", ["Category"], {}),
        ("sheet-per-part", "Description", ["Category"], {}),
        ("repeated-label-header", "Summary", ["Component/s", "Component/s.1"], {}),
        ("second-header-row", "What went wrong?", ["Which area was it about?"], {}),
        ("checkbox-under-header", "What went wrong?", CHECKBOXES, {}),
        ("nested-records", "description", ["type"], {}),
        ("backslash-quotes", "description", ["category"], {}),
        ("no-header", "column 2", ["column 1"], {"header": 0}),
        ("label-once-per-group", "Description", ["Case Reason"], {"fill_down": ["Case Reason"]}),
    ],
)
def test_the_reported_layouts(name, text, labels, stated):
    expected = json.loads((SHARED / "layouts/expected.json").read_text())[name]
    path = SHARED / "layouts" / expected["file"]
    layout = detect_layout(path, Layout(wanted=[text, *labels], **stated))
    table, _ = read_several([(path, layout)], [text, *labels])
    rows = [(row[0], set(row[1:]) - {""}) for row in table[[text, *labels]].values if row[0] and any(row[1:])]
    right = expected["right_classes_by_text"]
    assert len(rows) == expected["rows"]
    assert sum(len(found) for _, found in rows) == expected["labels"]
    assert len(set().union(*(found for _, found in rows))) == expected["classes"]
    assert sum(len(found - set(right.get(cell, found))) for cell, found in rows) == expected["wrong_labels"]
