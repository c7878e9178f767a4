"""When two spellings are one name."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import casekit
from casekit.tables.names import NameIndex, twin_spellings


def found(name, names):
    position = NameIndex((listed, i) for i, listed in enumerate(names)).find(name)
    return names[position] if position >= 0 else None


@pytest.mark.parametrize(
    ("spelt", "listed"),
    [
        ("110", "0110"),
        ("0110", "110"),
        ("110.0", "0110"),
        ("h101", "H10.1"),
        ("1.11", "01.11"),
        ("4-Mar", "3-4"),
        ("04-Mar", "4-3"),
        ("Mar-04", "03-04"),
        ("2027-03-04T00:00:00", "3-4"),
        ("Roofs &amp; gutters", "Roofs and Gutters"),
        ("R&D", "R & D"),
    ],
)
def test_a_spelling_with_one_reading_finds_it(spelt, listed):
    assert found(spelt, ["other", listed]) == listed


@pytest.mark.parametrize(
    ("spelt", "names"),
    [
        ("4-Mar", ["3-4", "4-3"]),
        ("111", ["1.11", "11.1"]),
        ("1.11", ["11.1", "2"]),
        ("11", ["1.1", "1.2"]),
        ("250.0", ["2500", "2"]),
        ("Brand", ["Br&", "2"]),
        ("5", ["-5", "0"]),
    ],
)
def test_a_spelling_with_two_readings_or_none_finds_nothing(spelt, names):
    assert found(spelt, names) is None


CODES = st.lists(
    st.from_regex(r"[AB]?[0-2]{1,3}([.-][0-2]{1,2})?", fullmatch=True), min_size=1, max_size=8, unique=True
)


@given(CODES)
def test_a_listed_code_always_means_itself(codes):
    assert [found(code, codes) for code in codes] == codes


@given(CODES)
def test_a_joined_spelling_leads_to_one_that_stays(codes):
    same = twin_spellings(codes).same
    assert not same.keys() & set(same.values())


def test_twins_are_joined_only_where_the_damaged_shape_is_no_other_codes(cli):
    assert twin_spellings(["0110", "110", "2341"]) == ({"110": "0110"}, [])

    labels = ["0110", "110", "120"] * 8
    pd.DataFrame({"text": [f"a few words {i}" for i in range(24)], "label": labels}).to_csv("rows.csv", index=False)
    assert "one code in two spellings: '110 and 0110'" in cli("init", "rows.csv")
    assert len(casekit.load().corpus.rubric.classes) == 3


def test_a_correction_is_written_in_the_undamaged_spelling():
    labels = ["4-Mar"] * 30 + ["3-4"] * 5 + ["14-20"] * 30
    frame = pd.DataFrame({"id": range(65), "text": [f"a few words {i}" for i in range(65)], "label": labels})
    study = casekit.from_frame(frame, columns={"id": "id"}, judges=[])
    pd.DataFrame({"id": [64], "gold": ["4-Mar"]}).to_csv("gold.csv", index=False)
    study.review_in("gold.csv")
    assert study.fix().frame["label"].tolist() == [*labels[:-1], "3-4"]
