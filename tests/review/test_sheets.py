"""Sheets that go out to reviewers and come back."""

import openpyxl
import pandas as pd
import pytest

import casekit
from tests.support import planted
from tests.support.planted import PLAIN
from tests.support.sheets import answer


@pytest.fixture
def fooled(write):
    """The judge accepts every recorded label, though a fifth are wrong."""
    frame = planted.corpus(400, flips=0.2)
    write(frame.assign(truth=frame["label"]), **planted.GROUPED)
    return frame.set_index("text")


def test_a_sheet_is_blind_and_corrects_the_rate(cli, fooled):
    cli("review", "--out", "sheet.xlsx", "--rows", 150)
    book = openpyxl.load_workbook("sheet.xlsx")
    sheet = book.active
    assert [cell.value for cell in sheet[1]][:8] == ["item", "text", *(f"choice {n}" for n in range(1, 6)), "class 1"]
    assert sheet.data_validations.count == 1
    assert not any(cell.value for row in sheet["H2:M200"] for cell in row)

    for row in range(2, 102):  # it comes back in part
        sheet.cell(row, 8, fooled["truth"][sheet.cell(row, 2).value])
    sheet["M2"] = "First"
    book.save("sheet.xlsx")
    result = cli("review", "--in", "sheet.xlsx", "--json")
    corrected = result["human"]["corrected"]
    assert result["unsupported"]["rate"] == 0 == corrected["low"]
    assert 0 < result["human"]["low_if_confirmed"] < fooled["flipped"].mean() < corrected["high"]
    assert result["human"]["agreement"][0]["exact"] == pytest.approx(1 - corrected["rate"], abs=0.01)

    rows = casekit.load().rows().query("source == 'human'")
    assert (rows["verdict"] == "unsupported").tolist() == fooled["flipped"][rows["text"]].tolist()
    assert len(rows) == 100
    assert cli("review", "--in", "sheet.xlsx", "--reviewer", "Second", "--json")["human"]["alpha"] == 1
    assert "may hold someone's answers" in cli("review", "--out", "sheet.xlsx", status=2)


def test_returned_sheets_are_read_as_people_save_them(cli, fooled, write):
    cli("review", "--out", "sheet.csv", "--rows", 30)
    sheet = pd.read_csv("sheet.csv", dtype=str)

    def send_back(answers, *options, **expect):
        filled = sheet.assign(**{"class 1": pd.Series(answers)})[::-1].rename(columns=str.upper)
        filled.to_csv("back.csv", sep=";", index=False, encoding="cp1252")
        return cli("review", "--in", "back.csv", *options, **expect)

    assert "whose answer" in send_back(["Waste"], status=2)
    assert "nearest class: 'Waste'" in send_back(["Trees", "Wast"], "--reviewer", "a", status=2)

    send_back([" waste ", "Trees, roads", "none"], "--reviewer", "a")
    send_back(["Noise"], "--reviewer", "A")  # a correction; the other two answers stay
    write(fooled.reset_index()[::-1], **planted.GROUPED)
    rows = casekit.load().rows().set_index("text")
    assert rows["acceptable"][sheet["text"][:3]].tolist() == [["Noise"], ["Trees", "Roads"], []]


def test_a_class_added_while_the_sheet_is_out_was_not_turned_down():
    frame = planted.corpus(100)
    casekit.from_frame(frame, **PLAIN).review_out("sheet.csv", rows=100)
    sheet = pd.read_csv("sheet.csv", dtype=str)
    sheet.assign(**{"class 1": sheet["text"].map(frame.set_index("text")["truth"])}).to_csv("sheet.csv", index=False)
    frame.loc[:4, ["label", "truth"]] = "Transit"
    study = casekit.from_frame(frame, **PLAIN | {"classes": [*planted.CLASSES, "Transit"]})
    study.review_in("sheet.csv", reviewer="model")

    assert "unsupported" not in set(study.rows()["verdict"])


def test_another_corpuss_sheet_is_refused_though_it_shares_a_text(tmp_path):
    ours = planted.corpus(50)
    theirs = planted.corpus(50, seed=1)
    theirs.loc[0] = ours.loc[0]
    (tmp_path / "theirs").mkdir()
    answer(casekit.from_frame(theirs, "theirs", **PLAIN), theirs)

    with pytest.raises(casekit.InputError, match="only 1 of its 50 items"):
        casekit.from_frame(ours, **PLAIN).review_in("sheet.csv", reviewer="model")
