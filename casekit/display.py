"""What the terminal, a notebook and the report all show: tables, actions, numbers and plain text."""

import re
from dataclasses import dataclass, field

import numpy as np

from casekit.stats.intervals import Rate

NOTHING = "–"

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Table:
    """The first `names` columns hold names, the others numbers. `rates` can be drawn beside the rows.

    If it has a `facet`, the columns `confirmed` and `suspected` count the rows whose value of that is in the first.
    """

    title: str
    headers: list[str]
    rows: list[list[str]]
    names: int = 1
    rates: list[Rate] | None = None
    facet: str | None = None


@dataclass(frozen=True)
class Example:
    """The start of a row's masked text, with its recorded label and the best other class."""

    text: str
    label: str
    suggested: str | None


@dataclass(frozen=True)
class Action:
    """It affects `rows`, of which the `members` are known. `how` is for the analyst, and `parts` are its steps.

    One that is `urgent` comes before the others, however few its rows.
    """

    title: str
    rows: int
    members: np.ndarray
    why: str
    how: str = ""
    examples: list[Example] = field(default_factory=list)
    parts: list["Action"] = field(default_factory=list)
    urgent: bool = False


def percent(value: float | None) -> str:
    if value is None:
        return NOTHING
    return f"{value:.2%}" if 0 < value < 0.001 else f"{value:.1%}"


def number(value: float | None, digits: int = 3) -> str:
    return NOTHING if value is None else f"{value:.{digits}f}"


def dollars(value: float | None) -> str:
    return "unknown" if value is None else f"${value:,.4f}" if 0 < value < 0.1 else f"${value:,.2f}"


def span(rate: Rate) -> str:
    return NOTHING if rate.rate is None else f"{percent(rate.low)} to {percent(rate.high)}"


def points(gap: Rate) -> str:
    """A difference of two rates, as in `+3.2 points (+1.0 to +5.5)`."""
    value, low, high = (100 * (share or 0) for share in (gap.rate, gap.low, gap.high))
    return f"{value:+.1f} points ({low:+.1f} to {high:+.1f})"


def bounded(rate: Rate) -> str:
    """A rate and its interval in little space, as in `12% [8, 17]`."""
    if rate.rate is None:
        return NOTHING
    return f"{rate.rate:.0%} [{100 * (rate.low or 0):.0f}, {100 * (rate.high or 0):.0f}]"


def plain(text: str) -> str:
    """Without control characters, or the marks that reverse the direction of text."""
    return _CONTROL.sub(" ", text)


def markdown(text: str) -> str:
    """So that Markdown shows it as it is. An underscore inside a word is no markup."""
    return re.sub(r"[\\`*\[\]<>$&~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", plain(text))
