"""The rate by period, and since when it has been higher or lower."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from casekit.audit.contrasts import Shifts, p_value, possible_starts, shifts
from casekit.audit.rates import Rates
from casekit.corpus.periods import periods
from casekit.sampling.survey import Breakdown
from casekit.stats.intervals import Rate, WeightedCounts

_MOST_PERIODS = 36  # an older change is no news
TREND_ALPHA = 0.01  # of a false alarm overall, and again among the classes
_ALPHA_BEHIND = 0.05  # for a class's part in a change that is established
_ENOUGH_ROWS = 30  # a period with fewer may be only a stray date


@dataclass(frozen=True)
class RateChange:
    """A rate that changed. Labels count as they were filed, so one that has since been corrected is still wrong."""

    name: str | None
    """A class, or null for all labels."""
    period: str
    """The last period at the new rate."""
    since: str
    """Its likeliest first period."""
    since_from: str
    """The earliest start that the data allows."""
    since_to: str
    """The latest."""
    direction: str
    """`rose` or `fell`."""
    before: Rate
    """The rate at the level before. For a spike, that of the periods around it."""
    now: Rate
    """The rate from `since` to `period`."""
    rows: int
    """The labels in those periods, of that class if it has a `name`."""
    according_to: str
    """On whose word: `people` or `panel`."""
    sides: np.ndarray = field(repr=False, compare=False)
    """0 for each period before and 1 for each now, else -1, and a last -1 for none."""
    classes: list[str] = field(default_factory=list)
    """For a change in all labels, the classes behind it."""


@dataclass(frozen=True)
class Trend:
    """`spikes` are single bad periods. `problem` says why there is no trend despite times, or what it leaves out.

    `latest` has the lines of the latest period. There is none if dates that cannot be read may be of a later one.
    """

    by_period: list[Breakdown]
    changes: list[RateChange] = field(default_factory=list)
    spikes: list[RateChange] = field(default_factory=list)
    problem: str = ""
    latest: np.ndarray | None = None


def trend(rates: Rates) -> Trend:
    calendar = periods(rates.frame.corpus)
    if not calendar.names:
        return Trend([], problem=calendar.problem)
    period = rates.period_by_line(calendar)
    by_period = rates.among(period, calendar.names)

    end = by_period.index(latest_period(by_period)) + 1
    start = max(0, end - _MOST_PERIODS)
    series = _Series(rates, np.where((period >= start) & (period < end), period, -1), calendar.names, range(start, end))
    latest = period == end - 1 if calendar.unread < _ENOUGH_ROWS else None
    return Trend(by_period, series.changes(), series.spikes(), calendar.problem, latest)


def latest_period(by_period: Sequence[Breakdown]) -> Breakdown:
    return next((period for period in reversed(by_period) if period.rows >= _ENOUGH_ROWS), by_period[-1])


class _Series:
    """`period` has each line's place among `names`, or -1 outside those `searched`. `sides` are as in a RateChange."""

    def __init__(self, rates: Rates, period: np.ndarray, names: list[str], searched: range) -> None:
        self._rates = rates
        self._period = period
        self._names = names
        self._is_searched = np.isin(np.arange(len(names)), searched)
        self._classes = rates.frame.corpus.rubric.names
        filings = rates.filings
        count = len(names)
        self._all = filings.tally(period, count)
        estimated = (lambda sides: rates.sides(np.append(sides, -1)[period])) if rates.survey.sampled else None
        self._overall = shifts(self._all, TREND_ALPHA, estimated)
        cell = np.where((period >= 0) & (filings.code >= 0), filings.code * count + period, -1)
        self._by_class = WeightedCounts(
            *(sums.reshape(-1, count) for sums in filings.tally(cell, len(self._classes) * count))
        )

    def changes(self) -> list[RateChange]:
        """The latest change of level overall, and in each class. Rises come first."""
        changes = self._with_classes(self._last_step(self._overall)) if self._overall.starts else []
        named = {change.name for change in changes}
        with_errors = np.flatnonzero(self._by_class.hits.sum(axis=1) > 0)
        for k in (k for k in with_errors.tolist() if self._classes[k] not in named):
            if (own := shifts(self._by_class.at(k), TREND_ALPHA / len(with_errors))).starts:
                changes += self._described(self._last_step(own), k)
        return sorted(changes, key=lambda change: change.direction != "rose")

    def spikes(self) -> list[RateChange]:
        """Each against the rest of its level, the latest first."""
        level = np.searchsorted(self._overall.starts, np.arange(len(self._names)), "right")
        found = []
        for spike in reversed(self._overall.spikes):
            sides = np.where(self._is_searched & (level == level[spike]), 0, -1)
            sides[self._overall.spikes] = -1
            sides[spike] = 1
            found += [replace(own, since_from=own.since, since_to=own.since) for own in self._with_classes(sides)[:1]]
        return found

    def _last_step(self, found: Shifts) -> np.ndarray:
        return np.where(self._is_searched, found.last_step(len(self._names)), -1)

    def _with_classes(self, sides: np.ndarray) -> list[RateChange]:
        """The change of all labels, and then those of the classes behind it, by the wrong labels that they add."""
        if not (overall := self._described(sides, None)):
            return []
        before, now = (
            WeightedCounts(*(sums[:, sides == side].sum(axis=1) for sums in self._by_class)) for side in (0, 1)
        )
        added = np.nan_to_num(now.weight * (now.rate - before.rate)) * (1 if overall[0].direction == "rose" else -1)
        tested = max(1, ((before.weight > 0) & (now.weight > 0)).sum())
        behind = []
        for k in np.argsort(-added)[: (added > 0).sum()].tolist():
            old = before.at(k)
            new = now.at(k)
            if p_value(old.rate, old.size, new.rate, new.size) < _ALPHA_BEHIND / tested:
                behind += self._described(sides, k)
        return [replace(overall[0], classes=[str(change.name) for change in behind]), *behind]

    def _described(self, sides: np.ndarray, k: int | None) -> list[RateChange]:
        """For class `k`, or all; nothing if a side has too few answers for a rate."""
        rates = self._rates
        name = None if k is None else self._classes[k]
        or_none = np.append(sides, -1)
        side = or_none[self._period]
        before, now = rates.sides(side, name).rates
        if before.rate is None or now.rate is None:
            return []
        since, period = np.flatnonzero(sides == 1)[[0, -1]]
        earliest, latest = possible_starts(self._all if k is None else self._by_class.at(k), sides)
        change = RateChange(
            name=name,
            period=self._names[period],
            since=self._names[since],
            since_from=self._names[earliest],
            since_to=self._names[latest],
            direction="rose" if now.rate > before.rate else "fell",
            before=before,
            now=now,
            rows=int((rates.under(name, side, rates.filings.code)[rates.frame.today] == 1).sum()),
            according_to=rates.whose,
            sides=or_none,
        )
        return [change]
