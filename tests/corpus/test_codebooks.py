"""Classifications as they are published, and codes that are not in them."""

import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import casekit
from casekit.corpus.code_tree import parents_by_code
from casekit.errors import InputError
from tests.conftest import SHARED
from tests.support import trades

JUDGE = [{"name": "model", "column": "truth"}]


@pytest.mark.parametrize(
    ("codes", "parents"),
    [
        ("0 01 011 1 11 111 112", "- 0 01 - 1 11 11"),
        ("11 111 31-33 311 3111 321 44-45 441", "- 11 - 31-33 311 31-33 - 44-45"),
        ("A 01 01.1 01.11 B 05 05.1 05.10", "- A 01 01.1 - B 05 05.1"),
        (
            "I A00-B99 A00-A09 A00 A00.0 A00.1 B01 II I10-I15 I10 I11",
            "- I A00-B99 A00-A09 A00 A00 A00-B99 - II I10-I15 I10-I15",
        ),
        ("A A01 A01A B B01", "- A A01 - B"),
        ("1 1-1 1-2 2 2-1", "- 1 1 - 2"),
        ("1 1.1 1.2 1.3 1.4 1.5 1.6 1.7 1.8 1.9 1.10 1.11 2 2.1", "-" + " 1" * 11 + " - 2"),
        ("11-0000 11-1000 11-1010 11-1011 35-0000 35-2000 35-2014", "- 11-0000 11-1000 11-1010 - 35-0000 35-2000"),
        ("100 101 102 200 201 300", "- - - - - -"),
    ],
    ids=["digits", "NAICS", "NACE", "ICD", "ATC", "dashes", "outline", "SOC", "hundreds"],
)
def test_levels_follow_from_the_codes(codes, parents):
    found = parents_by_code(codes.split())
    assert [found.get(code, "-") for code in codes.split()] == parents.split()


@given(st.integers(2, 1500), st.sampled_from(["", "C", "SR-"]), st.integers(0, 1))
def test_a_list_that_counts_has_no_levels(last, stem, first):
    assert not parents_by_code([f"{stem}{number}" for number in range(first, last + 1)])


def study_of(frame, book, **settings):
    book.to_csv("book.csv", index=False)
    return casekit.from_frame(frame, rubric="book.csv", judges=JUDGE, strip=False, **settings)


def test_a_heading_with_its_childs_name_is_no_class_and_lends_its_description():
    long = "Officers lead. " * 10 + "They also sign forms, " * 40
    book = pd.DataFrame(
        [("0", "Army", long), ("01", "Officers", ""), ("011", "Officers", ""), ("012", "Other", "Cadets")]
        + [("1", "Civil", ""), ("11", "Officers", ""), ("111", "Clerks", ""), ("112", "Other", "")],
        columns=["Kod", "Nazwa", "Definition"],
    )
    frame = pd.DataFrame({"text": ["a text", "another"], "label": ["11", "112"], "truth": ["011", "111"]})
    [ambiguous] = study_of(frame, book.rename(columns={"Nazwa": "Title"})).audit().invalid_codes
    assert (ambiguous.code, ambiguous.hint) == ("11", "it could be '11 Officers' or '011 Officers'")

    study = study_of(frame, book.rename(columns={"Nazwa": "Title"}), mapping={"11": "011"})
    rubric = study.corpus.rubric
    assert rubric.titles == ["011 Officers", "012 Other", "111 Clerks", "112 Other"]
    assert [item.description for item in rubric.classes] == [("Officers lead. " * 10).strip(), "Cadets", "", ""]
    audit = study.audit()
    assert [(level.classes, level.unsupported.rate) for level in audit.by_level] == [(2, 0), (2, 0), (4, 0.5)]
    assert [part.name for part in audit.by_parent] == ["Officers (01)", "Officers (11)"]


def test_a_code_that_lost_its_last_zero_is_not_taken_for_its_heading():
    codes = ["01", "01.1", "01.11", "01.13", "01.3", "01.30", "10", "10.1", "10.11", "10.2", "10.20"]
    book = pd.DataFrame({"code": codes, "title": [f"Trade {letter}" for letter in "abcdeefghii"]})
    truth = ["01.11", "01.13", "01.30", "10.11", "10.20"]
    as_numbers = [str(float(code)) for code in truth]
    study = study_of(pd.DataFrame({"text": list("vwxyz"), "label": as_numbers, "truth": truth}), book)

    assert study.corpus.rubric.class_codes == truth
    assert study.audit().unsupported.rate == 0


def test_columns_of_titles_are_neither_the_text_nor_predictions_and_are_corrected_too(cli):
    book, frame = trades.codebook(), trades.ads(200)
    titles = dict(zip(book["code"], book["title"] + " of every kind and in all of their many branches", strict=True))
    book.assign(title=book["code"].map(titles)).to_csv("book.csv", index=False)
    frame = frame.assign(named=frame["label"].map(titles), major=frame["label"].str[0].map(titles))
    frame.rename(columns={"text": "job", "truth": "gold"}).to_csv("ads.csv", index=False)

    said = casekit.init("ads.csv", codebook="book.csv")
    study = casekit.load(said.path)
    assert study.corpus.config.columns.text == ["job"] and not study.corpus.config.predictions
    study.review_in("ads.csv", reviewer="model", random=True)
    cli("fix", "-o", "fixed.csv")
    fixed = pd.read_csv("fixed.csv", dtype=str)
    assert fixed["label"].tolist() == frame["truth"].tolist()
    assert fixed["named"].tolist() == fixed["label"].map(titles).tolist()


def test_data_that_is_coded_to_a_higher_level_has_its_headings_for_classes():
    frame = trades.ads(60)
    frame = frame.assign(label=frame["label"].str[:2], truth=frame["truth"].str[:2])
    frame.loc[0, "label"] = "555"

    codes = [item.code for item in study_of(frame, trades.codebook()).corpus.rubric.classes]
    assert codes == [*sorted({code[:2] for code in trades.TITLES}), "555"]


def test_init_writes_its_guess_where_it_can_be_corrected(cli):
    book = (
        trades.codebook()
        .set_axis(["Trade No.", "Title FR"], axis=1)
        .assign(**{"Title EN": lambda b: "en " + b["Title FR"]})
    )
    book.insert(0, "Level", book["Trade No."].str.len())
    book.to_excel("book.xlsx", index=False, startrow=2)
    frame = trades.ads(100).drop(columns="truth").rename(columns={"label": "trade"})
    frame.assign(major=frame["trade"].str[0], desk=["north", "south"] * 50).to_csv("ads.csv", index=False)

    output = cli("init", "ads.csv", "--codebook", "book.xlsx")
    assert "label is 'trade'" in output
    assert "code is 'Trade No.', name is 'Title FR'. Its levels have 5, 25 and 125 codes" in output

    Path("corpus.yaml").write_text(Path("corpus.yaml").read_text().replace("name: Title FR", "name: Title EN"))
    assert casekit.load().corpus.rubric.names[0] == "en timber barrel polishing"


@pytest.fixture
def with_strays(write):
    frame = trades.ads(120).assign(major=lambda frame: frame["label"].str[0])
    frame.loc[:2, "label"] = ["119", "119", "n.b."]
    trades.codebook().to_csv("book.csv", index=False)
    write(frame, columns={"id": "id"}, rubric="book.csv", judges=JUDGE)
    return frame


def test_an_invalid_code_is_a_finding_that_a_reviewer_can_recode(cli, with_strays):
    frame, audit = with_strays, cli("audit", "--json")
    assert [(item["code"], item["rows"]) for item in audit["invalid_codes"]] == [("119", 2), ("n.b.", 1)]
    assert "under '11 timber barrel'" in audit["invalid_codes"][0]["hint"]
    assert audit["unsupported"]["rate"] == pytest.approx((frame["label"] != frame["truth"])[3:].mean())
    assert cli("taxonomy", "--json")["catch_alls"] == 0
    cli("report")
    assert "Recode 3 rows" in Path("report.html").read_text()

    cli("review", "--out", "sheet.csv", "--catch-alls")
    sheet = pd.read_csv("sheet.csv", dtype=str).dropna(subset="item")
    assert sheet["suggested"].str[:3].tolist() == sheet["text"].map(frame.set_index("text")["truth"]).tolist()
    sheet.assign(**{"class 1": sheet["text"].map(frame.set_index("text")["truth"])}).to_csv("sheet.csv", index=False)
    cli("review", "--in", "sheet.csv", "--reviewer", "model")
    cli("fix", "-o", "fixed.csv")
    fixed = pd.read_csv("fixed.csv", dtype=str)
    assert fixed["label"].tolist() == [*frame["truth"][:3], *frame["label"][3:]]
    assert fixed["major"].equals(fixed["label"].str[0])


def test_too_many_invalid_codes_mean_the_wrong_column_or_codebook():
    frame = trades.ads(100)
    frame.loc[:29, "label"] = "9" + frame["label"]
    with pytest.raises(InputError, match="30 rows.* not in the codebook.*too many for stray codes"):
        study_of(frame, trades.codebook())


def test_codes_are_shown_with_their_titles_everywhere_but_in_json(cli, with_strays):
    row = with_strays[3:].query("label != truth").iloc[0]
    label, truth = (f"{code} {trades.TITLES[code]}" for code in (row["label"], row["truth"]))

    assert label[4:] in [part["name"] for part in cli("audit", "--json", "--rows", "table.csv")["by_class"]]
    table = pd.read_csv("table.csv", dtype=str).set_index("id")
    assert table.loc[row["id"], ["code", "label", "suggested_code", "suggested"]].tolist() == [
        *label.split(" ", 1),
        *truth.split(" ", 1),
    ]
    cli("report")
    assert f"<td>{label} <small>" in Path("report.html").read_text()
    assert f"perhaps {truth}" in Path("report.html").read_text()

    cli("review", "--out", "worst.csv", "--worst", 30)
    sheet = pd.read_csv("worst.csv", dtype=str).dropna(subset="item")
    sheet = sheet[sheet["text"] == row["text"]]
    assert sheet[["label", "suggested"]].values.tolist() == [[label, truth]]
    sheet.assign(**{"class 1": "accept"}).to_csv("worst.csv", index=False)
    cli("review", "--in", "worst.csv", "--reviewer", "model")

    assert label in cli("fix", "-o", "fixed.csv", "--changes", "changes.csv")
    change = pd.read_csv("changes.csv", dtype=str).query("column == 'label'").iloc[0]
    assert change[["from", "to", "from_class", "to_class"]].tolist() == [row["label"], row["truth"], label, truth]


def test_beside_codes_of_one_digit_a_number_on_a_sheet_is_a_code():
    frame = trades.ads(20, wrong=0)
    book = pd.DataFrame({"code": list("54321"), "title": trades.MATERIALS[::-1]})
    study = study_of(frame.assign(label=frame["label"].str[0], truth=frame["truth"].str[0]), book)

    study.review_out("sheet.csv", rows=20)
    sheet = pd.read_csv("sheet.csv", dtype=str)
    sheet.assign(**{"class 1": sheet["text"].map(frame.set_index("text")["truth"].str[0])}).to_csv("sheet.csv")
    study.review_in("sheet.csv", reviewer="model")
    assert study.headline().human.rejected == 0


def test_a_workbooks_padded_numbers_are_read_as_shown_and_written_as_numbers(cli, write):
    book = openpyxl.Workbook()
    for row in [("text", "label", "truth"), *[(f"text {i}", 110, 110) for i in range(20)], ("an odd one", 2341, 310)]:
        book.active.append(row)
    for cell in [*book.active["B"], *book.active["C"]]:
        cell.number_format = "0000"
    book.save("rows.xlsx")
    write(
        data="rows.xlsx", classes={"Officer": {"code": "0110"}, "Soldier": {"code": "0310"}, "Cook": {"code": "2341"}}
    )
    assert casekit.read_table("rows.xlsx")["label"][0] == "0110"

    pd.DataFrame({"id": [21], "gold": ["310"]}).to_csv("gold.csv", index=False)
    cli("review", "--in", "gold.csv", status=1)
    cli("fix", "-o", "fixed.xlsx")
    cell = openpyxl.load_workbook("fixed.xlsx").active["B22"]
    assert (cell.value, cell.number_format) == (310, "0000")


@pytest.mark.shared
def test_the_published_classifications_load(cli):
    folder = SHARED / "classifications"
    output = cli("init", folder / "job-ads.csv", "--codebook", folder / "kzis.tsv")
    assert "10, 43, 134, 445 and 2,905 codes" in output
    assert "'932908' stands twice" in output
    assert "under '2330 Nauczyciele" in casekit.load().corpus.rubric.hint("233008")

    frame = pd.DataFrame({"text": ["a cook", "an officer"], "label": ["5120", "110"]})
    rubric = casekit.from_frame(frame, rubric=folder / "isco08.xlsx").corpus.rubric
    assert [len(set(level)) for level in rubric.levels] + [len(rubric.classes)] == [10, 43, 130, 436]
    assert max(len(item.description) for item in rubric.classes) <= 400


@pytest.mark.shared
@pytest.mark.parametrize("name", ["zeros.csv", "dots.csv", "dates.csv", "ampersand.csv", "shown-codes.xlsx"])
def test_reported_spellings_are_one_class(cli, name):
    expected = json.loads((SHARED / "reported/expected.json").read_text())[name]
    with_codebook = [["--codebook", SHARED / "reported" / expected["codebook"]]] if "codebook" in expected else []
    for options in [[], *with_codebook]:
        cli("init", SHARED / "reported" / name, "--force", *options)
        corpus = casekit.load().corpus
        assert (len(corpus.rubric.classes), corpus.dropped) == (expected["classes"], {})


def test_a_codebook_without_titles_is_refused(cli):
    trades.codebook().iloc[:, :1].assign(title="").to_csv("book.csv", index=False)
    trades.ads(40).to_csv("rows.csv", index=False)
    assert "has no class's name" in cli("init", "rows.csv", "--codebook", "book.csv", status=2)
