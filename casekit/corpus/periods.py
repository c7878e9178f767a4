"""Which period each row belongs to: its month or, without a time column, its file."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.dates import parse_times
from casekit.errors import InputError

# Without the time of day, there are few distinct values to parse, and a row stays in its local month.
_TIME_OF_DAY = r"[T ,]+\d{1,2}:\d\d(:\d\d([.,]\d+)?)?( ?[AaPp][Mm])?( ?(Z|[A-Z]{3,4}|[+-]\d\d(:?\d\d)?)\b)?"
# Months give way to quarters, and those to years, while there are more than this many and both the latest
# and the median of the last twelve have fewer rows than that.
_MOST_PERIODS, _THIN = 24, 50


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
