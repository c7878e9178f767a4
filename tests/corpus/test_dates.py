"""Dates as exports spell them."""

from contextlib import suppress
from datetime import date

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from casekit import InputError
from casekit.corpus.dates import AmbiguousDates, date_formats, day_format, read_days, read_times


def days(cells, *settings):
    return read_days(pd.Series(cells.split("|")), *settings).dt.strftime("%F").fillna("").tolist()


@pytest.mark.parametrize(
    "dates",
    [
        ["2024-03-02", "2024-03-15T00:00:00.000"],
        ["03/02/2024", "3/15/24"],
        ["02.03.2024", "15-03-2024 00:00"],
        ["March 2, 2024", "15 Mar 2024"],
        ["45353", "2024/3/15"],
        ["1709337600", "2024-03-15T01:00:00+01:00"],
        ["Sat, 02 Mar 2024 00:00:00 +0000", "Friday, March 15th, 2024"],
        ["02/Mar/24 12:00 AM", "20240315"],
        ["2024年3月2日", "20240315000000"],
    ],
)
def test_every_spelling_of_a_date_gives_the_same_day(dates):
    assert read_times(pd.Series(dates)).dt.strftime("%F %H").tolist() == ["2024-03-02 00", "2024-03-15 00"]


@pytest.mark.parametrize("cells", ["Nov-23|Jan-24", "202311|202401", "11/2023|1/2024", "November 2023|2024Q1"])
def test_months_have_their_year(cells):
    assert days(cells) == ["2023-11-01", "2024-01-01"]


def test_a_year_that_has_not_come_is_no_second_reading():
    late = date.today().year % 100 + 1
    cells = f"24-01-05|24-01-{late}" if late <= 31 else "24-01-05|99-01-31"
    assert days(cells)[0] == "2024-01-05"


@pytest.mark.parametrize("cells", ["01/02/2024|03/04/2024", "23-11-15|24-01-15", "201101|201102"])
def test_two_readings_are_named(cells):
    with pytest.raises(AmbiguousDates, match=r"`dates: \['%.*` or `dates: \['%"):
        days(cells)


def test_a_column_in_two_orders_is_refused():
    with pytest.raises(AmbiguousDates, match="not all in one order"):
        days("13/1/2024|1/13/2024|1/2/2024")


def test_a_setting_settles_them():
    assert days("01/02/2024|03/04/2024", (), True) == ["2024-02-01", "2024-04-03"]
    assert days("201101|201102", ["%Y%m"]) == ["2011-01-01", "2011-02-01"]
    assert days("01/02/2024 10:00|2024-03-05", [day_format("%m/%d/%Y %H:%M")]) == ["2024-01-02", "2024-03-05"]


def test_a_cell_that_contradicts_the_stated_format_is_not_read_another_way():
    assert days("01/02/2024|13/2/2024", ["%m/%d/%Y"]) == ["2024-01-02", ""]


@pytest.mark.parametrize(
    "cells", ["Nov-05|Nov-12|Nov-19|Dec-03", "23-Nov|24-Jan", "9999-12-31|0001-01-01", "soon|50%|"]
)
def test_what_has_no_sure_year_has_no_day(cells):
    assert not any(days(cells))
    with pytest.raises(InputError, match="format.dates"):
        read_times(pd.Series(cells.split("|")))


def test_a_format_is_proposed_only_if_the_cells_show_it():
    assert date_formats(pd.Series(["2024-01-31T10:00", "1/31/2024", ""])) == ["%Y-%m-%d", "%m/%d/%Y"]
    assert date_formats(pd.Series(["01/01/2024", "02/02/2024"])) == []


@given(
    st.lists(st.dates(date(1990, 1, 1), date(2026, 12, 31)), min_size=1, max_size=6),
    st.sampled_from(["%y-%m-%d", "%d/%m/%y", "%m/%d/%y", "%d.%m.%Y", "%m/%d/%Y", "%y%m%d", "%Y%m%d", "%d-%b-%y"]),
)
def test_a_column_is_read_rightly_or_not_at_all(truth, form):
    cells = "|".join(day.strftime(form) for day in truth)
    right = [day.isoformat() for day in truth]
    assert days(cells, [form]) == right
    with suppress(AmbiguousDates):
        assert days(cells) == right
