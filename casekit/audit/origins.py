"""Where wrong labels come from, and since when, in sentences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from casekit.audit.rates import PANEL, PEOPLE, ComparedPart
from casekit.audit.trend import RateChange, latest_period
from casekit.display import number, percent
from casekit.errors import counted, listed
from casekit.evidence.renumbering import renumbering_line

if TYPE_CHECKING:
    from casekit.audit.result import Audit

_FEW_ROWS = 30
_MOST_NAMED = 5


def rise_lines(audit: Audit) -> list[str]:
    """The news that belongs beside the rate."""
    return [*map(renumbering_line, audit.renumbered), *_changes(audit, "rose")]


def over_time(audit: Audit) -> list[str]:
    """Whatever else there is to say of the periods."""
    periods = (audit.by_people or audit).by_period
    if len(periods) < 2 or audit.only_ranked:
        return []
    lines = _changes(audit, "fell") + [_spike(spike) + _basis(audit, spike) for spike in audit.spikes[:_MOST_NAMED]]
    if audit.changes:
        return lines
    if (latest := latest_period(periods)).judged < _FEW_ROWS:
        how = "reviewed" if audit.by_people else "judged"
        return [*lines, f"{latest.name} has {counted(latest.judged, f'{how} row')}, too few to show a change."]
    return [*lines, f"Up to {latest.name}, no rate has changed its level by more than chance."]


def finding_word(according_to: str | None) -> str:
    """People's rates count mistakes alone, so the paper's word, which takes in house rules, is for the panel's."""
    return "wrong" if according_to == PEOPLE else "unsupported"


def rate_word(audit: Audit) -> str:
    return finding_word(PEOPLE if audit.by_people else PANEL)


def _changes(audit: Audit, direction: str) -> list[str]:
    named = {name for change in audit.changes for name in change.classes}
    changes = [change for change in audit.changes if change.direction == direction and change.name not in named]
    return [_change(change) + _basis(audit, change) for change in changes[:_MOST_NAMED]]


def _change(change: RateChange) -> str:
    is_dated = change.since_from == change.since_to
    is_one_period = is_dated and change.since == change.period
    when = f"In {change.since}" if is_one_period else f"Since {change.since}"
    if not is_dated:
        when = f"Since some time from {change.since_from} to {change.since_to}, most likely {change.since}"
    which = f" under “{change.name}”" if change.name else ""
    perfect = "has risen" if change.direction == "rose" else "has fallen"
    moved = change.direction if is_one_period else perfect
    return (
        f"{when}, the share of {finding_word(change.according_to)} labels{which} {moved} to "
        f"{percent(change.now.rate)}, from {percent(change.before.rate)} before. That is more than chance."
        f"{_behind(change)}"
    )


def _spike(spike: RateChange) -> str:
    return (
        f"{spike.period} alone was worse, by more than chance: {percent(spike.now.rate)} of its labels are "
        f"{finding_word(spike.according_to)}, against {percent(spike.before.rate)} around it.{_behind(spike)}"
    )


def _basis(audit: Audit, finding: RateChange | ComparedPart) -> str:
    basis = ""
    if audit.by_people and finding.according_to == PANEL:
        basis += (
            " This is the panel's finding, with its figures: people's answers so far neither confirm nor refute it."
        )
    if audit.relabelled:
        basis += f" That is as they were filed, before {counted(audit.relabelled, 'correction')}."
    return basis


def _behind(change: RateChange) -> str:
    return f" The classes behind it: {listed(change.classes, _MOST_NAMED)}." if change.classes else ""


def part_lines(audit: Audit) -> list[str]:
    """The groups, coders and values of a column that are worse than the others."""
    if audit.only_ranked:
        return []
    by = audit.by_people or audit
    lines = _worse(audit, "group", by.by_group)
    for name, parts in {**({"coder": audit.coders} if audit.coders else {}), **by.by_column}.items():
        lines += _worse(audit, name, parts) or _none_worse(name, parts)
        lines += _not_compared(name, parts)
    return lines


def _worse(audit: Audit, column: str, parts: Sequence[ComparedPart]) -> list[str]:
    worse = sorted((part for part in parts if part.worse), key=lambda part: -part.rows)
    return [
        f"By {column}, “{part.name}” is worse than the others, by more than chance: in the classes that they share, "
        f"{percent(part.observed)} of its labels are {finding_word(part.according_to)}. "
        f"With its mix of those, they would have {percent(part.expected)}.{_basis(audit, part)}"
        for part in worse[:_MOST_NAMED]
    ]


def _none_worse(column: str, parts: Sequence[ComparedPart]) -> list[str]:
    compared = [part for part in parts if part.expected is not None]
    if not compared:
        return []
    names = [part.name for part in compared]
    among = "" if len(compared) == len(parts) else f" among {listed(names, _MOST_NAMED)},"
    rated = [part for part in compared if part.unsupported.rate is not None]
    highest = max(rated, key=lambda part: part.unsupported.low or 0, default=None)
    lowest = min(rated, key=lambda part: part.unsupported.high or 0, default=None)
    if highest and lowest and (highest.unsupported.low or 0) > (lowest.unsupported.high or 0):
        return [
            f"By {column}, “{highest.name}” has a higher rate than “{lowest.name}”: "
            f"{percent(highest.unsupported.rate)} against {percent(lowest.unsupported.rate)}. Neither is shown to be "
            "worse than the others, once their mixes of classes and chance are allowed for."
        ]
    return [f"By {column},{among} no part differs from the others by more than chance and its mix of classes explain."]


def _not_compared(column: str, parts: Sequence[ComparedPart]) -> list[str]:
    alone = sorted((part for part in parts if part.expected is None), key=lambda part: -(part.unsupported.low or 0))
    if not alone:
        return []
    return [
        f"By {column}, {listed([part.name for part in alone], _MOST_NAMED)} cannot be compared: the others have too "
        "few answers on the same topics. Go by each one's own rate."
    ]


def coder_lines(audit: Audit) -> list[str]:
    if not (agreement := audit.coder_agreement) or agreement.alpha is None:
        return []
    line = f"On the {agreement.texts:,} texts that several coded, Krippendorff's alpha is {number(agreement.alpha, 2)}"
    if agreement.by_level:
        line += f", and at the top level {number(agreement.by_level[0].alpha, 2)}"
    line += ": 1 is full agreement, and 0 chance."
    for dispute in agreement.disputes[:1]:
        line += f" They part most often over “{dispute.a}” and “{dispute.b}”."
    return [line]
