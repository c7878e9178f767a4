"""What people's answers make of the panel's findings.

A few answers seldom show a difference by themselves, and that is no sign that there is none. So each finding of the
panel is put to the estimator behind people's intervals. It is confirmed, or refuted, or stays on the panel's word.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from casekit.audit.contrasts import Sides
from casekit.audit.rates import PANEL, PART_ALPHA, PEOPLE, ComparedPart, Rates
from casekit.audit.trend import TREND_ALPHA, RateChange, Trend
from casekit.corpus.periods import periods
from casekit.sampling.frame import Frame
from casekit.stats.intervals import difference


def according_to(panel: Sides, people: Sides, alpha: float) -> str | None:
    """On whose word the gap that the panel sees stands; None if people refute it.

    They do if the gap by their answers may be nothing, and is surely smaller than the panel's.
    """
    if (panel.gap.rate or 0) < 0:
        panel = panel.swapped()
        people = people.swapped()
    gap = people.gap
    if gap.rate is None or gap.low is None:
        return PANEL
    if gap.rate > 0 and people.p_value() < alpha:
        return PEOPLE
    is_smaller = (difference(gap, panel.gap).high or 0) < 0
    return None if is_smaller and gap.low <= 0 else PANEL


def weighed_parts(
    panel: Rates,
    people: Rates,
    found: Sequence[ComparedPart],
    own: Sequence[ComparedPart],
    part_of: Callable[[Frame], np.ndarray],
) -> list[ComparedPart]:
    """People's `own` parts, with those that the panel `found` worse. `part_of` gives each line's part.

    People have read too few texts to know each part's mix of classes, so the allowance for that is the panel's.
    """
    parts = list(own)
    worse = [k for k, theirs in enumerate(found) if theirs.worse]
    for k in (k for k in worse if not own[k].worse):
        by_panel, by_people = (rates.sides(_part_and_others(part_of(rates.frame), k)) for rates in (panel, people))
        if by_panel.gap.rate is not None:
            allowance = np.subtract(
                np.array([found[k].expected, found[k].observed]), np.array([rate.rate for rate in by_panel.rates])
            )
            by_panel = by_panel.moved(allowance)
            by_people = by_people.moved(allowance)
        word = according_to(by_panel, by_people, PART_ALPHA / len(worse))
        if word:
            expected, observed = (rate.rate for rate in by_people.rates)
            if word == PANEL:
                expected, observed = found[k].expected, found[k].observed
            parts[k] = replace(own[k], observed=observed, expected=expected, worse=True, according_to=word)
    return parts


def _part_and_others(part: np.ndarray, k: int) -> np.ndarray:
    return np.where(part < 0, -1, part == k)


def weighed_trend(panel: Rates, people: Rates, found: Trend, own: Trend) -> Trend:
    """People's `own` trend, with what the panel `found`."""
    if not (found.changes or found.spikes):
        return own
    calendar = periods(people.frame.corpus)
    period_of = [(rates, rates.period_by_line(calendar)) for rates in (panel, people)]

    def standing(changes: Sequence[RateChange]) -> Iterator[RateChange]:
        """Those that people do not refute, with people's rates where they confirm them."""
        for change in changes:
            by_panel, by_people = (rates.sides(change.sides[period], change.name) for rates, period in period_of)
            # Changes of all labels share one chance of a false alarm, and those of the classes another.
            rivals = sum((other.name is None) == (change.name is None) for other in changes)
            word = according_to(by_panel, by_people, TREND_ALPHA / rivals)
            if word == PEOPLE:
                before, now = by_people.rates
                yield replace(change, before=before, now=now, according_to=PEOPLE)
            elif word:
                yield change

    changes = _joined([*standing(found.changes)], own.changes, calendar.names)
    spikes = {spike.period: spike for spike in [*standing(found.spikes), *own.spikes]}
    return replace(
        own,
        changes=sorted(changes, key=lambda change: (change.direction != "rose", change.name is not None)),
        spikes=[spikes[name] for name in reversed(calendar.names) if name in spikes],
    )


def _joined(panels: Sequence[RateChange], peoples: Sequence[RateChange], names: list[str]) -> list[RateChange]:
    """One change for each class. Where people confirm the panel's, its many more answers date it better."""
    changes = {change.name: change for change in panels}
    for own in peoples:
        theirs = changes.get(own.name)
        is_confirmed = theirs and theirs.according_to == PEOPLE and theirs.direction == own.direction
        allowed = names[names.index(own.since_from) : names.index(own.since_to) + 1]
        if not (theirs and is_confirmed and theirs.since in allowed):
            changes[own.name] = own
    return [
        replace(change, classes=[name for name in change.classes if name in changes]) for change in changes.values()
    ]
