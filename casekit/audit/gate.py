"""The check of `audit --fail-above`: its exit status, and what to say."""

from casekit.audit.result import Audit
from casekit.display import percent, span
from casekit.errors import counted
from casekit.sampling.selection import ENOUGH_ANSWERS
from casekit.shell import hint
from casekit.stats.intervals import Rate

_PASSED = 0
_NOT_CHECKED = 1
_OVER_THE_LIMIT = 3


def gate(audit: Audit, limit: float) -> tuple[int, str]:
    """For the whole file."""
    human = audit.human
    gap = "" if audit.measured else "the rate is not measured"
    low_if_confirmed = human.low_if_confirmed if human and human.measured else None
    status, verdict = _check(audit, limit, "the rate", audit.leading[0], audit.lowest, low_if_confirmed, gap)
    if status != _OVER_THE_LIMIT and (latest := audit.latest) and (latest.unsupported.low or 0) > limit:
        verdict += (
            f" But the latest period, {latest.period}, is over the limit, at {percent(latest.unsupported.rate)} "
            f"({span(latest.unsupported)}). Add --latest to fail on that."
        )
    return status, verdict


def gate_on_latest(audit: Audit, limit: float) -> tuple[int, str]:
    if not (latest := audit.latest):
        return _not_checked(limit, "--latest needs readable dates under `columns.time`, or a file for each period.")
    subject = f"the rate of {latest.period}"
    gap = ""
    if not latest.measured:
        gap = f"{subject} is not measured"
    elif latest.answers < ENOUGH_ANSWERS and latest.unanswered:
        gap = f"{latest.period} has {counted(latest.answers, 'random answer')}, and needs {ENOUGH_ANSWERS}"
    return _check(audit, limit, subject, latest.unsupported, latest.unsupported.low, latest.low_if_confirmed, gap)


def _check(
    audit: Audit, limit: float, subject: str, rate: Rate, low: float | None, low_if_confirmed: float | None, gap: str
) -> tuple[int, str]:
    """`gap` says what the answers lack, if anything. Such answers can fail the check, but never pass it."""
    if (low or 0) > limit:
        return _OVER_THE_LIMIT, f"{_option(limit)}: the lower bound of {subject} is {percent(low)}, which is over it."
    if not gap and audit.leading[1].spent:
        gap = "too many rows have changed since the sample"
    if gap:
        return _not_checked(limit, f"{gap}. {hint('review')} measures it.")
    if audit.human and (low_if_confirmed or 0) > limit:
        rows = counted(audit.human.second_look, "row that needs", "rows that need")
        return _not_checked(limit, f"it depends on {rows} a second look.")
    figure = f"{subject} is {percent(rate.rate)} ({span(rate)})"
    if (rate.rate or 0) > limit:
        return _not_checked(limit, f"{figure}, which is over the limit, but not surely.")
    return _PASSED, f"{_option(limit)}: {figure}, which is within it."


def _not_checked(limit: float, why: str) -> tuple[int, str]:
    return _NOT_CHECKED, f"{_option(limit)} could not be checked: {why}"


def _option(limit: float) -> str:
    return f"--fail-above {percent(limit)}"
