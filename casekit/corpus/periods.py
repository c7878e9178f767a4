"""Which period each row belongs to: its month or, without a time column, its file."""

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.dates import parse_times

# Without the time of day, there are few distinct values to parse, and a row stays in its local month.
_TIME_OF_DAY = r"[T ,]+\d{1,2}:\d\d(:\d\d([.,]\d+)?)?( ?[AaPp][Mm])?( ?(Z|[A-Z]{3,4}|[+-]\d\d(:?\d\d)?)\b)?"
# Months give way to quarters, and those to years, while there are more than this many and both the latest
# and the median of the last twelve have fewer rows than that.
_MOST_PERIODS, _THIN = 24, 50


def periods(corpus: Corpus) -> tuple[np.ndarray, list[str]]:
    """A code for each label, and the periods' names in order. A row without a readable date has the code -1."""
    if "time" not in corpus.rows:
        if "file" not in corpus.rows:
            return np.full(len(corpus.labels), -1), []
        codes, files = pd.factorize(corpus.rows["file"])
        return corpus.labels.spread(codes), list(files)
    codes, days = pd.factorize(corpus.rows["time"].str.replace(_TIME_OF_DAY, "", regex=True))
    times = parse_times(pd.Series(days), corpus.config.dayfirst, strict=False).dt.tz_localize(None)
    for length in ("M", "Q", "Y"):
        of_day, names = pd.factorize(times.dt.to_period(length), sort=True)
        of_row = of_day[codes]
        rows = np.bincount(of_row[of_row >= 0])
        if len(names) <= _MOST_PERIODS or max(np.median(rows[-12:]), rows[-1]) >= _THIN:
            break
    return corpus.labels.spread(of_row), [str(name).replace("Q", "-Q") for name in names]
