"""Each row's date, and its period: its month or, without a time column, its file."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.dates import AmbiguousDates, read_days
from casekit.errors import counted

# Months give way to quarters, and those to years, while there are more than this many and both the latest
# and the median of the last twelve have fewer rows than that.
_MOST_PERIODS = 24
_THIN = 50


@dataclass(frozen=True)
class Periods:
    """`of_label` has each label's place among `names`, or -1 without a readable date. `length` is None for files.

    `problem` says why rows have no period. Of those, `unread` counts the ones that may be of a later period.
    """

    of_label: np.ndarray
    names: list[str]
    length: str | None
    problem: str = ""
    unread: int = 0

    def place_of(self, month: str, file: str) -> int:
        """The period of a row that is no longer in the corpus, or -1."""
        name = file
        if self.length:
            name = _name(pd.Period(month, "M").asfreq(self.length)) if month else ""
        return self.names.index(name) if name in self.names else -1


def periods(corpus: Corpus) -> Periods:
    if "time" not in corpus.rows:
        if "file" not in corpus.rows or _files_are_groups(corpus.rows):
            return Periods(np.full(len(corpus.labels), -1), [], None)
        codes, files = pd.factorize(corpus.rows["file"])
        return Periods(corpus.labels.spread(codes), list(files), None)
    try:
        day_of_row, days = pd.factorize(_days(corpus), use_na_sentinel=False)
    except AmbiguousDates as error:
        return Periods(np.full(len(corpus.labels), -1), [], None, f"There is no rate by period. {error}")
    for length in ("M", "Q", "Y"):
        of_day, names = pd.factorize(days.to_period(length), sort=True)
        of_row = of_day[day_of_row]
        rows = np.bincount(of_row[of_row >= 0])
        if len(names) <= _MOST_PERIODS or max(np.median(rows[-12:]), rows[-1]) >= _THIN:
            break

    return Periods(corpus.labels.spread(of_row), [*map(_name, names)], length, *_undated(corpus, of_row < 0))


def _files_are_groups(rows: pd.DataFrame) -> bool:
    """Several institutions' exports do not follow one another in time."""
    return "group" in rows and rows["group"].nunique() > 1 and rows.groupby("file")["group"].nunique().max() == 1


def _undated(corpus: Corpus, undated: np.ndarray) -> tuple[str, int]:
    """Blanks among dated rows are omissions. But those at either end of the file may be a period of their own."""
    if not undated.any():
        return "", 0
    problem = f"{counted(int(undated.sum()), 'row has', 'rows have')} no readable date, and so no period."
    unread = undated & (corpus.rows["time"].str.strip() != "").to_numpy()
    if unread.any():  # the cell is not quoted, since it may hold anything
        row = corpus.position[unread.argmax()] + 1
        problem += f" If row {row:,} has a date, give its format in corpus.yaml, under `format.dates`."
    at_an_end = np.logical_and.accumulate(undated) | np.logical_and.accumulate(undated[::-1])[::-1]
    return problem, int((unread | at_an_end).sum())


def months(corpus: Corpus) -> tuple[np.ndarray, list[str]]:
    """`Corpus.facet` for each label's month, which is "" where it has no readable date."""
    month_of_row, found = pd.factorize(dates(corpus).dt.to_period("M"), use_na_sentinel=False)
    return corpus.labels.spread(month_of_row), ["" if pd.isna(month) else str(month) for month in found]


def dates(corpus: Corpus) -> pd.Series:
    """Each audited row's day; NaT where it has no readable date."""
    with suppress(AmbiguousDates):  # the rate by period says so
        if "time" in corpus.rows:
            return _days(corpus)
    return pd.Series(pd.NaT, index=range(len(corpus)))


def _days(corpus: Corpus) -> pd.Series:
    return read_days(corpus.rows["time"], corpus.config.format.dates, corpus.config.dayfirst)


def _name(period: pd.Period) -> str:
    return str(period).replace("Q", "-Q")
