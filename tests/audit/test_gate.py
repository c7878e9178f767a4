"""`audit --fail-above` passes only what it has checked."""

from pathlib import Path

import pandas as pd
import pytest

import casekit
from tests.support import planted, sheets
from tests.support.planted import month

LATEST = "audit", "--latest", "--fail-above"


def three_months(dates, last_wrong=0.4, rows=100):
    flips = 0, 0, last_wrong
    return pd.concat([month(k + 1, flips[k], rows).assign(date=dates[k]) for k in range(3)], ignore_index=True)


@pytest.mark.parametrize("dates", ["Nov-23 Dec-23 Jan-24", "202311 202312 202401", "30/11/2023 31/12/2023 31/01/2024"])
def test_a_bad_january_fails_however_it_is_written(cli, write, dates):
    write(three_months(dates.split()), columns={"time": "date"}, **planted.PLAIN)
    assert cli(*LATEST, "5%", "--json", status=3)["latest"]["period"] == "2024-01"


def test_dates_with_two_readings_pass_nothing_until_their_format_is_given(cli, write):
    frame = three_months(["23-11-15", "23-12-15", "24-01-15"])
    write(frame, columns={"time": "date"}, **planted.PLAIN)
    assert "%y-%m-%d" in cli(*LATEST, "90%", status=1)
    assert "%y-%m-%d" in cli("init", "rows.csv", "--force")

    write(frame, columns={"time": "date"}, format={"dates": "%y-%m-%d"}, **planted.PLAIN)
    cli(*LATEST, "5%", status=3)
    write(frame, columns={"time": "date"}, format={"dates": "yy-mm-dd"}, **planted.PLAIN)
    assert "is no format" in cli("audit", status=2)


@pytest.mark.parametrize("january", ["janvier", ""])
def test_a_month_whose_dates_cannot_be_read_does_not_leave_the_check_to_the_one_before(cli, write, january):
    write(three_months(["2023-11-15", "2023-12-15", january]), columns={"time": "date"}, **planted.PLAIN)
    said = cli(*LATEST, "5%", status=1)
    assert "100 rows have no readable date" in said and "janvier" not in said


def test_init_writes_the_formats(cli):
    three_months(["2023-11-15", "2023-12-15T10:00", "01/15/2024"]).to_csv("rows.csv", index=False)
    cli("init", "rows.csv")
    assert 'dates: ["%Y-%m-%d", "%m/%d/%Y"]' in Path("corpus.yaml").read_text()


def test_an_estimate_over_the_limit_does_not_pass(cli, write):
    write(three_months(["2023-11", "2023-12", "2024-01"], 0.15), columns={"time": "date"}, **planted.PLAIN)
    rate = cli("audit", "--json")["latest"]["unsupported"]
    assert "not surely" in cli(*LATEST, (rate["low"] + rate["rate"]) / 2, status=1)
    cli(*LATEST, rate["rate"] + 0.001)


def test_a_period_with_few_answers_does_not_pass(cli, write):
    frame = three_months(["2023-11", "2023-12", "2024-01"], 0)
    write(frame, columns={"time": "date"}, classes=planted.CLASSES, judges=[])
    sheets.answer(casekit.load(), frame, rows=45)
    assert "and needs 30" in cli(*LATEST, "50%", status=1)
    sheets.answer(casekit.load(), frame, "more.csv", rows=90)
    cli(*LATEST, "50%")


def test_a_small_period_that_is_answered_in_full_passes(cli, write):
    write(three_months(["2023-11", "2023-12", "2024-01"], 0, rows=20), columns={"time": "date"}, **planted.PLAIN)
    cli(*LATEST, "50%")
