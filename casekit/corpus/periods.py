"""Each row's date, and its period: its month or, without a time column, its file.

Day-first and month-first are never guessed between.
"""

import warnings
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.errors import InputError, quoted

# Without the time of day, there are few distinct values to parse, and a row stays in its local month.
_TIME_OF_DAY = r"[T ,]+\d{1,2}:\d\d(:\d\d([.,]\d+)?)?( ?[AaPp][Mm])?( ?(Z|[A-Z]{3,4}|[+-]\d\d(:?\d\d)?)\b)?"
# Months give way to quarters, and those to years, while there are more than this many and both the latest
# and the median of the last twelve have fewer rows than that.
_MOST_PERIODS = 24
_THIN = 50
_EXCEL_EPOCH = "1899-12-30"


@dataclass(frozen=True)
class Periods:
    """`of_label` has each label's place among `names`, or -1 without a readable date. `length` is None for files."""

    of_label: np.ndarray
    names: list[str]
    length: str | None

    def place_of(self, month: str, file: str) -> int:
        """The period of a row that is no longer in the corpus, or -1."""
        name = file
        if self.length:
            name = _name(pd.Period(month, "M").asfreq(self.length)) if month else ""
        return self.names.index(name) if name in self.names else -1


def periods(corpus: Corpus) -> Periods:
    if "time" not in corpus.rows:
        if "file" not in corpus.rows:
            return Periods(np.full(len(corpus.labels), -1), [], None)
        codes, files = pd.factorize(corpus.rows["file"])
        return Periods(corpus.labels.spread(codes), list(files), None)
    day_of_row, days = _days(corpus)
    for length in ("M", "Q", "Y"):
        of_day, names = pd.factorize(days.dt.to_period(length), sort=True)
        of_row = of_day[day_of_row]
        rows = np.bincount(of_row[of_row >= 0])
        if len(names) <= _MOST_PERIODS or max(np.median(rows[-12:]), rows[-1]) >= _THIN:
            break
    return Periods(corpus.labels.spread(of_row), [*map(_name, names)], length)


def months(corpus: Corpus) -> tuple[np.ndarray, list[str]]:
    """`Corpus.facet` for each label's month, which is "" where it has no readable date."""
    with suppress(InputError):  # the rate by period says why the dates cannot be read
        if "time" in corpus.rows:
            day_of_row, days = _days(corpus)
            of_day, names = pd.factorize(days.dt.strftime("%Y-%m").fillna(""))
            return corpus.labels.spread(of_day[day_of_row]), list(names)
    return np.zeros(len(corpus.labels), dtype=int), [""]


def dates(corpus: Corpus) -> pd.Series:
    """Each audited row's day; NaT where it has no readable date."""
    with suppress(InputError):
        if "time" in corpus.rows:
            day_of_row, days = _days(corpus)
            return days.iloc[day_of_row].reset_index(drop=True)
    return pd.Series(pd.NaT, index=range(len(corpus)))


def _days(corpus: Corpus) -> tuple[np.ndarray, pd.Series]:
    day_of_row, days = pd.factorize(corpus.rows["time"].str.replace(_TIME_OF_DAY, "", regex=True))
    return day_of_row, parse_times(pd.Series(days), corpus.config.dayfirst, strict=False).dt.tz_localize(None)


def _name(period: pd.Period) -> str:
    return str(period).replace("Q", "-Q")


def parse_times(values: pd.Series, dayfirst: bool | None, strict: bool = True) -> pd.Series:
    """Times in UTC; NaT where the cell is blank or, unless `strict`, no date."""
    values = values.str.strip()
    parts = values.str.extract(r"^(\d{1,2})[./-](\d{1,2})[./-]\d{2,4}\b").astype(float)
    is_day_month = parts[0].notna()
    if dayfirst is None and is_day_month.any():
        day_leads = (parts[0] > 12).any()
        month_leads = (parts[1] > 12).any()
        if day_leads == month_leads and (parts[0] != parts[1])[is_day_month].any():
            raise InputError(
                f"columns.time: cannot tell whether dates such as {quoted(values[is_day_month].iloc[0])} start with "
                "the day or the month. Add `dayfirst: true` or `dayfirst: false` to corpus.yaml."
            )
        dayfirst = bool(day_leads)
    is_excel_serial = values.str.fullmatch(r"\d{5}(\.\d+)?")
    is_unix = values.str.fullmatch(r"\d{10}(\d{3})?")
    is_other = ~(is_day_month | is_excel_serial | is_unix)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about time zone names, which do not change the order of rows much
        times = pd.concat(
            [
                pd.to_datetime(
                    values[is_day_month], format="mixed", dayfirst=bool(dayfirst), utc=True, errors="coerce"
                ),
                pd.to_datetime(values[is_excel_serial].astype(float), unit="D", origin=_EXCEL_EPOCH, utc=True),
                pd.to_datetime(values[is_unix].str[:10].astype(float), unit="s", utc=True),
                pd.to_datetime(values[is_other], format="mixed", utc=True, errors="coerce"),
            ]
        ).reindex(values.index)
    unread = values[times.isna() & (values != "")]
    if strict and len(unread):
        raise InputError(f"columns.time: {quoted(unread.iloc[0])} is not a date. Write it as 2024-01-31.")
    return times
