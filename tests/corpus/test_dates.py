"""Dates as exports spell them."""

import pandas as pd
import pytest

from casekit import InputError
from casekit.corpus.periods import parse_times


@pytest.mark.parametrize(
    "dates",
    [
        ["2024-03-02", "2024-03-15T00:00:00.000"],
        ["03/02/2024", "3/15/24"],
        ["02.03.2024", "15-03-2024 00:00"],
        ["March 2, 2024", "15 Mar 2024"],
        ["45353", "2024/3/15"],
        ["1709337600", "2024-03-15T01:00:00+01:00"],
    ],
)
def test_every_spelling_of_a_date_gives_the_same_day(dates):
    assert parse_times(pd.Series(dates), None).dt.strftime("%F %H").tolist() == ["2024-03-02 00", "2024-03-15 00"]


def test_ambiguous_dates_need_a_setting():
    dates = pd.Series(["01/02/2024", "03/04/2024"])

    with pytest.raises(InputError, match="dayfirst"):
        parse_times(dates, None)
    assert parse_times(dates, True).dt.month.tolist() == [2, 4]
