"""Files as people save them give the clean file's rows, or a message that names the cause."""

import csv
import gzip
import io
import json
import zipfile
from pathlib import Path
from unittest import mock

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import casekit
from casekit import InputError, read_table
from casekit.tables import csvfile, decoding, table
from casekit.tables.layout import Layout

ROWS = [["007", "Café noise; “loud”, again", "NA"], ["2", 'Two\nlines and a "quote"', "None"], ["3", "null", "007"]]
HEADER = ["id", "text", "label"]


def saved(rows=ROWS, header=HEADER, above="", **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows([header, *rows])
    return above + out.getvalue()


FORMS = {
    "plain": saved().encode(),
    "semicolons": saved(delimiter=";").encode(),
    "tabs": saved(delimiter="\t").encode(),
    "bom": saved().encode("utf-8-sig"),
    "cp1252": saved().encode("cp1252"),
    "utf-16": saved(delimiter="\t").encode("utf-16"),
    "old mac": saved(lineterminator="\r", quoting=csv.QUOTE_ALL).encode(),
    "title": saved(above='"Requests" report, 2024\n\n').encode(),
    "padded title": saved(above="Requests;;\n;;\n", delimiter=";").encode(),
    "sep line": saved(above="sep=;\n", delimiter=";").encode(),
    "empty rows": saved([[], ROWS[0], ["", " ", ""], *ROWS[1:], []]).encode(),
    "repeated header": saved([ROWS[0], HEADER, *ROWS[1:]]).encode(),
    "header spelling": saved(header=[" ID", "Text ", "LABEL"]).encode(),
    "trailing separators": saved([[*row, ""] for row in ROWS]).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_saved_form_of_a_csv_gives_the_same_rows(form):
    Path("a.csv").write_bytes(FORMS[form])

    assert read_table("a.csv", HEADER).values.tolist() == ROWS
    assert read_table("a.csv").values.tolist() == ROWS  # as `init` reads it, not knowing the columns


def test_json_parquet_excel_and_archives_give_the_same_rows():
    records = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    Path("a.json").write_text(json.dumps({"rows": records}))
    Path("a.jsonl").write_text("\n\n".join(map(json.dumps, records)))
    Path("a.csv.gz").write_bytes(gzip.compress(FORMS["plain"]))
    pd.DataFrame(records).to_parquet("a.parquet")
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("inner.csv", FORMS["cp1252"])
    book = openpyxl.Workbook()
    book.active.append(["Notes on this export"])
    sheet = book.create_sheet("data")
    for row in [["Title"], [], HEADER, ROWS[0], [2.0, *ROWS[1][1:]], [], [3, *ROWS[2][1:]]]:
        sheet.append(row)
    book.save("a.xlsx")
    for suffix in ("json", "jsonl", "csv.gz", "parquet", "zip", "xlsx"):
        assert read_table(f"a.{suffix}", HEADER).values.tolist() == ROWS, suffix


CELLS = st.text(st.characters(codec="utf-8", exclude_characters="\x00"), max_size=30).map(lambda cell: f"x{cell}")


@given(st.lists(st.lists(CELLS, min_size=3, max_size=3), min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_any_cells_come_back_as_written(tmp_path_factory, rows, mark):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(saved(rows, delimiter=mark).encode())

    assert read_table(path, HEADER).values.tolist() == rows


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b'id,text,label\n1,ok,A\n2,"cut off', "line 3: the file ends inside a quoted cell"),
        ("a.csv", b"id,text,label\n1,one, two,A\n", "line 2: 4 cells under a header of 3"),
        ("a.csv", b"id,txt,label\n1,a,A\n", "no column 'text'; the nearest is 'txt'"),
        ("a.csv", b"id,text,text,label\n1,a,b,A\n", "2 columns called 'text'"),
        ("a.csv", b"", "is empty"),
        ("a.csv", b"id,text,label\n", "has no rows"),
        ("a.csv", b"id,text,label\n1," + b"x" * 20_000_000 + b",A\n", "limit of 1 MB"),
        ("a.jsonl", b'{"id": 1}\n{"id": ', "line 2: not valid JSON"),
        ("a.json", b"[" * 100_000, "not valid JSON"),
        ("a.xlsx", b"id,text,label", "not the kind of file"),
        ("a.parquet", b"id,text,label", "not a readable parquet"),
        ("a.pdf", b"", "casekit reads"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(name, content, cause):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_table(name, HEADER)


@pytest.mark.parametrize("form", ["csv", "lines", "records", "columns", "index", "split", "table"])
def test_too_many_rows_are_refused_before_they_are_parsed(monkeypatch, form):
    frame, name = pd.DataFrame({"text": ['a,[{\\"', "\\"] * 5}), "a.csv" if form == "csv" else "a.json"
    if form == "csv":
        frame.to_csv(name)
    else:
        frame.to_json(name, orient=form.replace("lines", "records"), lines=form == "lines")
    monkeypatch.setattr(decoding, "_BLOCK_BYTES", 7)
    monkeypatch.setattr(table, "MAX_ROWS", 10)
    assert len(read_table(name)) == 10

    monkeypatch.setattr(table, "MAX_ROWS", 9)
    monkeypatch.setattr(table, "read_chunks", None)
    with pytest.raises(InputError, match="over the limit of 9 rows"):
        read_table(name)


@given(st.text('ab,,"\r\n\n', max_size=60), st.integers(5, 40))
def test_arrow_and_python_read_any_csv_alike(tmp_path_factory, body, block):
    path = tmp_path_factory.getbasetemp() / "either.csv"
    path.write_bytes(f"a,b\nfirst,row\n{body}".encode())

    def read(module, **patched):
        with mock.patch.multiple(module, **patched):
            try:
                return read_table(path, layout=Layout(delimiter=",", header=1)).values.tolist()
            except InputError as error:
                return str(error)

    assert read(decoding, _BLOCK_BYTES=block) == read(csvfile, _end_of_regular_rows=lambda *_: 0)


@given(
    st.lists(st.sampled_from(["a,b", "é, c", '"x\r\n""y",', ",", "", '"",z', "short", 'a"b,c']), max_size=12),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sets(st.integers(0, 8)),
    st.sampled_from([[], ["new"]]),
    st.integers(12, 60),
)
def test_arrow_and_python_patch_any_csv_alike(tmp_path_factory, rows, line_end, encoding, changed, added, block):
    path = tmp_path_factory.getbasetemp() / "patched.csv"
    path.write_bytes(line_end.join(["a title", "a,b", "first,row", *rows]).encode(encoding))
    layout = table.detect_layout(path, Layout(delimiter=",", header=2, encoding=encoding))

    def patch(module, **patched):
        out = io.BytesIO()
        with mock.patch.multiple(module, **patched):
            table.write_patched(path, layout, {row: {"b": "c", "new": "d,e"} for row in changed}, added, out)
        return out.getvalue()

    assert patch(decoding, _BLOCK_BYTES=block) == patch(csvfile, _end_of_regular_rows=lambda *_: 0)


def test_a_merged_cell_labels_every_row_that_it_spans_and_x000d_is_a_line_end():
    book = openpyxl.Workbook()
    for row in [["text", "label"], ["one_x000D_\ntwo", "A"], ["three"], [], ["four"], ["five"]]:
        book.active.append(row)
    book.active.merge_cells("B2:B5")
    book.save("a.xlsx")

    assert read_table("a.xlsx").values.tolist() == [["one\r\ntwo", "A"], ["three", "A"], ["four", "A"], ["five", ""]]


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records"])
def test_files_that_pandas_writes_give_the_same_rows(orient):
    frame = pd.DataFrame(ROWS, columns=HEADER)
    frame.to_json("a.json", orient=orient)
    frame.to_csv("a.csv")
    frame.to_excel("a.xlsx")
    frame.to_json("lines.json", orient="records", lines=True)
    for name in ("a.json", "a.csv", "a.xlsx", "lines.json"):
        assert read_table(name)[HEADER].values.tolist() == ROWS, name


@given(st.lists(st.text('ab" ', max_size=6).map(lambda cell: f"{cell}x"), min_size=1, max_size=8), st.booleans())
def test_an_unquoted_tsv_keeps_its_lines_and_quotes(tmp_path_factory, texts, trailing):
    path = tmp_path_factory.getbasetemp() / "bare.tsv"
    end = "\t\n" if trailing else "\n"
    path.write_text(f"text\tlabel{end}" + "".join(f"{text}\tA{end}" for text in texts))

    assert read_table(path).map(str.strip).values.tolist() == [[text.strip(), "A"] for text in texts]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gbk", "垃圾桶已经两个星期没有人来清理了"),
        ("cp1251", "Мусор не вывезли вчера"),
        ("cp932", "ゴミが回収されていません"),
        ("cp1252", "Müll"),
    ],
)
def test_legacy_encodings_are_detected(encoding, text):
    Path("a.csv").write_bytes(saved([["1", text, "A"]]).encode(encoding))
    assert read_table("a.csv")["text"].tolist() == [text]


def test_format_overrides_what_is_detected(write):
    Path("a.csv").write_bytes("text,label\ntext;label\nnaïve, no?;A\n".encode("mac_roman"))
    write(data="a.csv", classes=["A", "B"], format={"encoding": "mac_roman", "delimiter": ";", "header": 2})
    assert casekit.load().corpus.rows["text"].tolist() == ["naïve, no?"]

    with pd.ExcelWriter("a.xlsx") as book:
        for sheet in ("old", "Cases"):
            pd.DataFrame({"text": [sheet], "label": "A"}).to_excel(book, sheet_name=sheet)
    write(data="a.xlsx", classes=["A", "B"], format={"sheet": "cases"})
    assert casekit.load().corpus.rows["text"].tolist() == ["Cases"]


@given(st.lists(st.lists(st.dictionaries(st.sampled_from("abc"), st.text(), min_size=1), min_size=2), min_size=1))
def test_collected_chunks_are_what_pandas_would_join(chunks):
    frames = [pd.DataFrame(records, dtype="str").iloc[1:] for records in chunks]  # a slice has an offset in Arrow
    frames += [frames[0].iloc[:0], pd.concat(frames)]

    collected = casekit.collect(frames, "chunks")

    pd.testing.assert_frame_equal(collected, pd.concat(frames, ignore_index=True).fillna(""))


def test_a_patch_keeps_the_spelling_of_a_character_that_has_two():
    rarer = b"\x87\x90"  # ≒, which Python writes as 81 E0
    Path("rows.csv").write_bytes(b"text,label\n" + rarer + b",old\n" + rarer + b",old\n")
    layout = table.detect_layout(Path("rows.csv"), Layout(encoding="cp932"))

    table.write_patched(Path("rows.csv"), layout, {1: {"label": "new"}}, [], out := io.BytesIO())

    assert out.getvalue() == b"text,label\n" + rarer + b",old\n" + rarer + b",new\n"
