"""The rate by period, and what rose or fell in the latest one beyond chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import hypergeom

from casekit.analysis.intervals import Rate
from casekit.corpus.periods import periods
from casekit.errors import InputError
from casekit.results.rates import Rates
from casekit.sampling.survey import Breakdown

_EARLIER = 12  # periods that the latest is compared with
_ALPHA = 0.01


@dataclass(frozen=True)
class RateChange:
    """`name` is a class, or None for all labels. `now` is its rate in `period`, and `before` in those before it."""

    name: str | None
    period: str
    direction: str
    before: Rate
    now: Rate
    rows: int


@dataclass(frozen=True)
class Trend:
    """`problem` says why there is none although the corpus has times, or what it leaves out."""

    by_period: list[Breakdown]
    changes: list[RateChange]
    problem: str | None = None


def trend(rates: Rates) -> Trend:
    corpus = rates.frame.corpus
    try:
        calendar = periods(corpus)
    except InputError as error:
        return Trend([], [], f"There is no rate by period. {error}")
    undated = corpus.labels.count_rows(calendar.of_label < 0) if "time" in corpus.rows else 0
    problem = f"{undated:,} rows have no readable date, and are in no period." if undated else None
    if not calendar.names:
        return Trend([], [], problem)
    period = rates.period_by_line(calendar)
    return Trend(rates.among(period, calendar.names), _changes(rates, period, calendar.names), problem)


def _changes(rates: Rates, period: np.ndarray, names: list[str]) -> list[RateChange]:
    latest, codes, changes = len(names) - 1, rates.frame.code, []
    side = np.select([period == latest, period >= max(0, latest - _EARLIER)], [1, 0], -1)
    side_of_class = np.where((side < 0) | (codes < 0), -1, 2 * codes + side)
    comparisons: list[tuple[Sequence[str | None], np.ndarray]] = [([None], side)]
    for titles, part in [*comparisons, (rates.frame.corpus.rubric.names, side_of_class)] if latest else []:
        parts = rates.among(part, ["before", "now"] * len(titles))
        pairs = zip(titles, parts[::2], parts[1::2], strict=True)
        tested = [(title, before, now) for title, before, now in pairs if before.judged and now.judged]
        for title, before, now in tested:
            if _differ(before, now, _ALPHA / len(tested), rates.survey.sampled):
                direction = "rose" if (now.unsupported.rate or 0) > (before.unsupported.rate or 0) else "fell"
                changes.append(
                    RateChange(title, names[latest], direction, before.unsupported, now.unsupported, now.rows)
                )
    return changes


def _differ(before: Breakdown, now: Breakdown, alpha: float, sampled: bool) -> bool:
    """Fisher's test, two-sided. A sample is not a table of counts, so there the intervals must not meet either."""
    old, new = before.unsupported, now.unsupported
    if old.rate is None or new.rate is None:
        return False
    hits = round(new.rate * now.judged)
    chance = hypergeom(before.judged + now.judged, hits + round(old.rate * before.judged), now.judged)
    apart = (new.low or 0) > (old.high or 0) or (new.high or 0) < (old.low or 0)
    return bool(2 * min(chance.cdf(hits), chance.sf(hits - 1)) < alpha and (apart or not sampled))
