"""The rate by period, and what rose or fell in the latest one beyond chance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammaln, softmax

from casekit.analysis.intervals import Rate
from casekit.corpus.periods import periods
from casekit.errors import InputError
from casekit.quality.history import Relabelled
from casekit.results.rates import Rates
from casekit.sampling.survey import Breakdown

_EARLIER = 12  # periods that the latest is compared with
_ALPHA = 0.01
_ENOUGH_ROWS = 30  # a period with fewer may be only a stray date


@dataclass(frozen=True)
class RateChange:
    """`name` is a class, or None for all labels. `now` is its rate in `period`, and `before` in those before it.

    Both are of the labels as they were filed: one that has since been corrected counts as unsupported.
    """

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


def trend(rates: Rates, corrected: Relabelled) -> Trend:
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
    by_period = rates.among(period, calendar.names)
    latest = by_period.index(latest_period(by_period))
    return Trend(
        by_period, _changes(rates, corrected, period, latest, calendar.names[latest]) if latest else [], problem
    )


def latest_period(by_period: Sequence[Breakdown]) -> Breakdown:
    """The one that is compared with those before it."""
    return next((period for period in reversed(by_period) if period.rows >= _ENOUGH_ROWS), by_period[-1])


def _changes(rates: Rates, corrected: Relabelled, period: np.ndarray, latest: int, name: str) -> list[RateChange]:
    side = np.select([period > latest, period == latest, period >= max(0, latest - _EARLIER)], [-1, 1, 0], -1)
    codes, filed_as, changes = rates.frame.code, rates.frame.code.copy(), []
    filed_as[corrected.labels] = corrected.before
    by_class = [np.where((side < 0) | (classes < 0), -1, 2 * classes + side) for classes in (codes, filed_as)]
    comparisons: list[tuple[Sequence[str | None], np.ndarray, np.ndarray]] = [([None], side, side)]
    for titles, part, part_as_filed in [*comparisons, (rates.frame.corpus.rubric.names, by_class[0], by_class[1])]:
        came, went = (
            np.bincount(p[corrected.labels] + 1, None, 2 * len(titles) + 1)[1:] for p in (part, part_as_filed)
        )
        parts = [*map(_as_filed, rates.among(part, ["before", "now"] * len(titles)), came.tolist(), went.tolist())]
        pairs = zip(titles, parts[::2], parts[1::2], strict=True)
        tested = [(title, before, now) for title, before, now in pairs if before.judged and now.judged]
        for title, before, now in tested:
            if _differ(before, now, _ALPHA / len(tested), rates.survey.sampled):
                direction = "rose" if (now.unsupported.rate or 0) > (before.unsupported.rate or 0) else "fell"
                changes.append(RateChange(title, name, direction, before.unsupported, now.unsupported, now.rows))
    return sorted(changes, key=lambda change: change.direction != "rose")


def _as_filed(part: Breakdown, came: int, went: int) -> Breakdown:
    """The part before corrections, by which some labels `came` into it and some wrong ones `went`.

    Otherwise the months that were corrected would make any new one look like a rise.
    """
    rate, rows = part.unsupported, part.rows - came + went
    if rate.rate is None or not rows or not (came or went):
        return part
    shares = [min(1, ((share or 0) * part.rows + went) / rows) for share in (rate.rate, rate.low, rate.high)]
    return replace(part, rows=rows, unsupported=Rate.of(*shares))


def _differ(before: Breakdown, now: Breakdown, alpha: float, sampled: bool) -> bool:
    """Fisher's test, two-sided. A sample is not a table of counts, so there the intervals must not meet either."""
    old, new = before.unsupported, now.unsupported
    if old.rate is None or new.rate is None:
        return False
    hits = round(new.rate * now.judged)
    tail = _smaller_tail(hits, now.judged, round(old.rate * before.judged), before.judged)
    apart = (new.low or 0) > (old.high or 0) or (new.high or 0) < (old.low or 0)
    return bool(2 * tail < alpha and (apart or not sampled))


def _smaller_tail(hits: int, rows: int, other_hits: int, other_rows: int) -> float:
    """Of the hypergeometric distribution. scipy.stats has it, but takes longer to import than an audit takes to run."""
    total = hits + other_hits
    here = np.arange(max(0, total - other_rows), min(rows, total) + 1)
    cells = np.array([here, rows - here, total - here, other_rows - total + here])
    chance = softmax(-gammaln(cells + 1).sum(axis=0))
    return float(min(chance[here <= hits].sum(), chance[here >= hits].sum()))
