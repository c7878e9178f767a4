"""Each layout goes from `init` to the file that its program would have saved with the right labels."""

import csv
import io
import json
from pathlib import Path

import openpyxl
import pytest
import yaml

import casekit
from tests.support import planted
from tests.support.sheets import answer


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue().encode()


def as_workbook(sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([cell or None for cell in row])
    book.save(data := io.BytesIO())
    return data.getvalue()


def content(name, data):
    if not name.endswith(".xlsx"):
        return data
    return {sheet.title: [*sheet.values] for sheet in openpyxl.load_workbook(io.BytesIO(data))}


HEADER = ["id", "text", "label"]


def nulls(rows):
    return as_csv([HEADER, ["x1", "NULL", "Waste"], *rows, ["x2", "Nobody has coded this.", "NULL"]])


def database_dump(rows):
    quoted = (",".join(f'"{cell}"'.replace(" ~", r" \"C:\\tmp\", and \"more\"") for cell in row) for row in rows)
    return "\n".join(["id,text,label", r'"x1",\N,"Waste"', *quoted, ""]).encode()


def sheets(rows):
    moved = [["Exported in May"], *([c, a, b] for a, b, c in [HEADER, *rows[25:]])]
    return as_workbook({"Notes": [["See", "the others"]], "April": [HEADER, *rows[:25]], "May": moved})


def repeated_header(rows):
    second = [[*row, "Noise" if i % 3 == 0 and row[2] != "Noise" else ""] for i, row in enumerate(rows)]
    return as_csv([[*HEADER, "label"], *second])


def second_header(rows):
    return as_csv([HEADER, ["", "Open-Ended Response", "Response"], *rows])


def checkbox_rows(rows):
    names = list(planted.CLASSES)
    ticked = [[number, text, *(name * (name == label) for name in names)] for number, text, label in rows]
    return [["id", "text", "Which service?", *[""] * (len(names) - 1)], ["", "", *names], *ticked]


def checkboxes(rows):
    return as_csv(checkbox_rows(rows))


def checkboxes_on_a_sheet(rows):
    return as_workbook({"Survey": checkbox_rows(rows)})


def nested(rows):
    page = {"fields": [{"id": name} for name in HEADER], "hits": [dict(zip(HEADER, row, strict=True)) for row in rows]}
    return json.dumps({"reply": {"page.1": page}}, indent=1).encode()


DETECTED = {
    nulls: ("csv", {"empty": ["NULL"]}),
    database_dump: ("csv", {"empty": ["\\N"], "escape": "\\"}),
    sheets: ("xlsx", {}),
    second_header: ("csv", {"header": [1, 2]}),
    checkboxes: ("csv", {"header": [1, 2]}),
    checkboxes_on_a_sheet: ("xlsx", {"header": [1, 2]}),
    nested: ("json", {"records": "reply.page.1.hits"}),
}


def rows_of(frame, labels):
    return frame[["id", "text", labels]].astype(str).values.tolist()


def labels_in(name):
    """As corpus.yaml reads that file."""
    settings = yaml.safe_load(Path("corpus.yaml").read_text())
    Path("again.yaml").write_text(yaml.safe_dump(settings | {"data": name}))
    return [label.strip('["]') for label in casekit.load("again.yaml").corpus.rows["label"]]


def answered(frame):
    study = casekit.load()
    answer(study, frame.assign(text=list(study.corpus.rows["text"])), rows=len(frame))
    return study


@pytest.mark.parametrize("saved", DETECTED, ids=lambda saved: saved.__name__)
def test_a_detected_layout_is_written_back_with_only_the_labels_changed(saved):
    suffix, expected = DETECTED[saved]
    frame = planted.corpus(60, flips=0.3)
    frame["text"] += " ~"
    Path(name := f"rows.{suffix}").write_bytes(saved(rows_of(frame, "label")))
    casekit.init(name)
    assert yaml.safe_load(Path("corpus.yaml").read_text()).get("format", {}) == expected
    assert labels_in(name) == list(frame["label"])

    study = answered(frame)
    study.fix(f"bare.{suffix}", columns=False)
    assert content(name, Path(f"bare.{suffix}").read_bytes()) == content(name, saved(rows_of(frame, "truth")))
    study.fix(f"fixed.{suffix}")
    assert labels_in(f"fixed.{suffix}") == list(frame["truth"])
    assert len(study.fix().frame) == sum(study.corpus.origin.sizes)


def test_each_sheet_is_like_a_file_and_the_last_of_an_overlap_counts(write):
    rows = rows_of(planted.corpus(30), "label")
    Path("rows.xlsx").write_bytes(as_workbook({"April": [HEADER, *rows[:20]], "May": [HEADER, *rows[15:]]}))
    write(data="rows.xlsx", classes=planted.CLASSES, columns={"id": "id"})
    assert list(casekit.load().corpus.rows["file"]) == ["rows.xlsx [April]"] * 15 + ["rows.xlsx [May]"] * 15
    write(data="rows.xlsx", classes=planted.CLASSES, format={"sheet": "April"})
    assert len(casekit.load().corpus) == 20


def test_a_sheet_that_is_added_after_init_is_read():
    rows = rows_of(planted.corpus(90), "label")
    sheets = {"April": [HEADER, *rows[:30]], "May": [HEADER, *rows[30:60]]}
    Path("rows.xlsx").write_bytes(as_workbook(sheets))
    casekit.init("rows.xlsx")
    Path("rows.xlsx").write_bytes(as_workbook(sheets | {"June": [HEADER, *rows[60:]]}))
    assert len(casekit.load().corpus) == 90


def test_a_repeated_header_holds_several_labels_and_is_kept(write):
    frame = planted.corpus(60, flips=0.3)
    Path("rows.csv").write_bytes(repeated_header(rows_of(frame, "label")))
    write(data="rows.csv", classes=planted.CLASSES)
    with pytest.raises(casekit.InputError, match=r"2 columns called 'label'.*'label\.1'"):
        casekit.load()

    write(data="rows.csv", classes=planted.CLASSES, columns={"label": ["label", "label.1"]})
    study = answered(frame)
    assert len(study.corpus.labels) == 60 + (frame["label"][::3] != "Noise").sum()
    study.fix("fixed.csv", columns=False)
    right = [[*row, ""] for row in rows_of(frame, "truth")]
    assert Path("fixed.csv").read_bytes() == as_csv([[*HEADER, "label"], *right])


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_file_with_no_header_gets_none(write, suffix):
    def saved(labels):
        rows = rows_of(frame, labels)
        return as_csv(rows) if suffix == "csv" else as_workbook({"Rows": rows})

    frame = planted.corpus(40, flips=0.3)
    frame.loc[0, "label"] = next(name for name in planted.CLASSES if name != frame["truth"][0])
    Path(name := f"rows.{suffix}").write_bytes(saved("label"))
    write(data=name, classes=planted.CLASSES, format={"header": 0}, columns={"text": "column 2", "label": "column 3"})
    answered(frame).fix(f"fixed.{suffix}")
    assert content(name, Path(f"fixed.{suffix}").read_bytes()) == content(name, saved("truth"))


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_correcting_rows_of_a_group_leaves_the_others_as_they_read(write, suffix):
    frame = planted.corpus(60, flips=0.3).sort_values("label", ignore_index=True)
    frame.loc[0, "truth"] = frame["label"].iloc[-1]
    rows = [HEADER, *rows_of(frame.assign(once=frame["label"].mask(frame["label"].duplicated(), "")), "once")]
    Path(name := f"rows.{suffix}").write_bytes(as_csv(rows) if suffix == "csv" else as_workbook({"Report": rows}))
    write(data=name, classes=planted.CLASSES, format={"fill_down": "Label"})
    assert labels_in(name) == list(frame["label"])
    study = answered(frame)
    study.fix(f"fixed.{suffix}")
    assert labels_in(f"fixed.{suffix}") == list(frame["truth"])
    assert list(study.fix().frame["label"]) == list(frame["truth"])
