"""The rate by period, and what rose or fell in the latest one beyond chance."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import hypergeom

from casekit.analysis.intervals import Rate
from casekit.corpus.periods import periods
from casekit.errors import InputError
from casekit.results.rates import RateEstimator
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


def trend(estimator: RateEstimator) -> Trend:
    try:
        period, names = periods(estimator.corpus)
    except InputError as error:
        return Trend([], [], f"There is no rate by period. {error}")
    undated = estimator.corpus.labels.count_rows(period < 0) if "time" in estimator.corpus.rows else 0
    problem = f"{undated:,} rows have no readable date, and are in no period." if undated else None
    if not names:
        return Trend([], [], problem)
    if estimator.lost_drawn_rows:
        return Trend(
            [], [], "There is no rate by period, since sampled rows were deleted. Draw again with a new --seed."
        )
    changes = _changes(estimator, period, names) if len(names) > 1 else []
    return Trend(estimator.among(period, names), changes, problem)


def _changes(estimator: RateEstimator, period: np.ndarray, names: list[str]) -> list[RateChange]:
    latest, classes = len(names) - 1, estimator.corpus.rubric.names
    side = np.select([period == latest, period >= max(0, latest - _EARLIER)], [1, 0], -1)
    changes: list[RateChange] = []
    for by_class in (False, True):
        titles: list[str | None] = [*classes] if by_class else [None]
        parts = estimator.among(side, ["before", "now"], by_class)
        pairs = zip(titles, parts[::2], parts[1::2], strict=True)
        tested = [(title, before, now) for title, before, now in pairs if before.judged and now.judged]
        for title, before, now in tested:
            if _differ(before, now, _ALPHA / len(tested), sampled=estimator.survey is not None):
                rose = (now.unsupported.rate or 0) > (before.unsupported.rate or 0)
                direction = "rose" if rose else "fell"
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
