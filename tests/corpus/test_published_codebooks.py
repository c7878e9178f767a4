"""Codebooks in the layouts of statistics offices, with model-written entries, and hints at a class."""

from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import casekit
from casekit.corpus.codebook import read_codebook
from casekit.corpus.rubric import Rubric
from casekit.errors import InputError
from tests.conftest import SHARED

LEVELS = ["Major", "Minor", "Broad", "Detailed"]


def occupations():
    """Level, code and parent. One group runs on past its digit."""
    rows = []
    for major in ("11", "29", "35"):
        rows += [(0, f"{major}-0000", ""), (1, f"{major}-1000", f"{major}-0000")]
        for broad in ("101", "121"):
            rows += [(2, f"{major}-{broad}0", f"{major}-1000")]
            rows += [(3, f"{major}-{broad}{last}", f"{major}-{broad}0") for last in "12"]
        rows += [(3, "29-1221", "29-1210")] * (major == "29")
    return rows


def saved(rows, name="book.xlsx"):
    rows = [["Office of Statistics"], [], *rows]
    if name.endswith(".csv"):
        pd.DataFrame(dict(enumerate(row)) for row in rows).to_csv(name, header=False, index=False)
    else:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(name)
    return Path(name)


def with_a_level_column(entries):
    return [["Job Group", "Job Code", "Job Title"], *([LEVELS[i], code, f"Trade {code}"] for i, code, _ in entries)]


def with_a_column_a_level(entries):
    rows = ([code if level == i else None for i in range(4)] + [f"Trade {code}"] for level, code, _ in entries)
    return [[f"{level} Group" for level in LEVELS], *rows]


def parents_in(path, **named):
    return {entry["code"]: entry["parent"] for entry in read_codebook(path, named).entries}


@pytest.mark.parametrize("name", ["book.xlsx", "book.csv"])
@pytest.mark.parametrize("layout", [with_a_level_column, with_a_column_a_level])
def test_printed_levels_give_each_code_its_heading(layout, name):
    path = saved(layout(occupations()), name)
    expected = {code: parent for _, code, parent in occupations()}
    assert parents_in(path) == expected
    assert parents_in(path, **read_codebook(path, {}).columns) == expected


def test_an_entry_added_at_the_end_stays_under_its_own_heading():
    path = saved(with_a_level_column([*occupations(), (3, "11-1013", "")]))
    assert parents_in(path)["11-1013"] == "11-1010"


def test_a_named_parent_that_is_none_is_refused():
    with pytest.raises(InputError, match="'Job Group' cannot be the parent: 'Major', .* are the levels"):
        parents_in(saved(with_a_level_column(occupations())), parent="Job Group")
    path = saved(with_a_level_column(sorted(occupations())))
    assert parents_in(path)["11-1011"] == "11-1010"
    with pytest.raises(InputError, match="not entries of the codebook, and do not agree with its codes"):
        parents_in(path, parent="Job Group")


@pytest.mark.parametrize("codes", ["1 11 12 2 21 22", "7 3 9 4 8 5", "100 110 120 200 210 220"])
def test_parents_that_are_only_names_are_kept(codes):
    departments = ["Parks"] * 3 + ["Roads"] * 3
    rows = [[code, f"Task {code}", name] for code, name in zip(codes.split(), departments, strict=True)]
    assert list(parents_in(saved([["Code", "Title", "Department"], *rows])).values()) == departments


@pytest.mark.parametrize("cells", ["0 1 1 0 2 2", "All Parks Parks All Roads Roads", "- 1 1"])
def test_parents_with_a_filler_at_the_top_are_not_taken_for_levels(cells):
    codes = ["1", "11", "12", "2", "21", "22"]
    rows = [[code, f"Task {code}", cell] for code, cell in zip(codes, cells.split(), strict=False)]
    assert list(parents_in(saved([["Code", "Title", "Parent"], *rows]), parent="Parent").values()) == cells.split()


def test_titles_lose_a_footnote_mark_and_no_letter_of_their_own():
    entries = [
        ("11", "FarmingT ", "Farming", ""),
        ("111", "Crops (except Hay)T", "Crops (except Hay)", "11"),
        ("31-33", "MakingT", "Making", ""),
        ("311", "Devices for IoT", "Devices for IoT", "31-33"),
        ("321", "Scanners, CT", "Scanners, CT", "31-33"),
        ("331", "CEMENT", "CEMENT", "31-33"),
        ("332", "Model T", "Model T", "31-33"),
    ]
    rows = [["*" if code == "311" else None, code, printed] for code, printed, _, _ in entries]
    book = read_codebook(saved([["Change Indicator", "2022 NAICS Code", "2022 NAICS Title"], *rows]), {})
    assert book.entries == [{"code": code, "name": name, "parent": parent} for code, _, name, parent in entries]


@pytest.mark.parametrize("name", ["definitions", "structure"])
def test_soc_has_its_four_levels(name, cli):
    path = SHARED / "classifications" / f"soc-2018-{name}.xlsx"
    if not path.exists():
        pytest.skip("needs the published file")
    labels = ["11-1011", "29-1221", "15-1252", "35-2014"] * 10
    frame = pd.DataFrame({"text": [f"An advertisement for job {i}" for i in range(40)], "label": labels})
    frame.to_csv("ads.csv", index=False)
    assert "23, 98, 459 and 867 codes" in " ".join(cli("init", "ads.csv", "--codebook", str(path)).split())
    rubric = casekit.from_frame(frame, "other", rubric=str(path)).corpus.rubric
    assert [level.max() + 1 for level in rubric.levels] + [len(rubric.classes)] == [23, 98, 459, 867]
    assert {len(headings) for headings in rubric.ancestors} == {3}


@pytest.mark.parametrize(
    ("label", "hint"),
    [
        ("Pothole", ""),
        ("Street light", ""),
        ("Liesure", "nearest class: 'Leisure'"),
        ("Graffiti", "nearest class: 'Graffiti removal'"),
        ("4999", ""),
        ("4119", "nearest code: '4110 Leisure'"),
    ],
)
def test_a_hint_is_given_only_when_it_is_near(label, hint):
    codes = {"Leisure": "4110", "Street sign": "5220", "Graffiti removal": "6330"}
    rubric = Rubric(classes=[{"name": name, "code": code} for name, code in codes.items()])
    assert rubric.explain([label]) == (f"'{label}' ({hint})" if hint else f"'{label}'")
