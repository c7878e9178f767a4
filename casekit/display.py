"""What the terminal, a notebook and the report all show: tables, actions, numbers and plain text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from casekit.stats.intervals import Rate

NOTHING = "–"
_FEW = 3  # sentences of one kind, so that other kinds have room on the screen

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Cell(str):
    """Numbers as they are shown, with the `values` behind them: the `value` itself, and any `low` and `high`."""

    values: dict[str, float | None]

    def __new__(cls, text: str, **values: float | None) -> "Cell":
        cell = super().__new__(cls, text)
        cell.values = values
        return cell


@dataclass(frozen=True)
class Table:
    """The first `names` columns hold names, the others a `Cell` or a word. `rates` can be drawn beside the rows.

    If it has a `facet`, the columns `confirmed` and `suspected` count the rows whose value of that is in the first.
    The terminal shows as many of its rows as fit the screen, unless the user needs it `whole`.
    """

    title: str
    headers: list[str]
    rows: Sequence[Sequence[str]]
    names: int = 1
    rates: list[Rate] | None = None
    facet: str | None = None
    whole: bool = False


@dataclass(frozen=True)
class Example:
    """One row."""

    text: str
    """The start of its masked text."""
    label: str
    """Its recorded label."""
    suggested: str | None
    """The class that it may belong to instead, if any."""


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


def integer(value: float) -> Cell:
    return Cell(f"{value:,.0f}", value=value)


def percent(value: float | None, digits: int = 1) -> Cell:
    if value is None:
        return Cell(NOTHING, value=None)
    return Cell(f"{value:.{2 if digits and 0 < value < 0.001 else digits}%}", value=value)


def number(value: float | None, digits: int = 3) -> Cell:
    return Cell(NOTHING if value is None else f"{value:.{digits}f}", value=value)


def dollars(value: float | None) -> Cell:
    text = "unknown" if value is None else f"${value:,.4f}" if 0 < value < 0.1 else f"${value:,.2f}"
    return Cell(text, value=value)


def span(rate: Rate) -> Cell:
    text = NOTHING if rate.rate is None else f"{percent(rate.low)} to {percent(rate.high)}"
    return Cell(text, low=rate.low, high=rate.high)


def points(gap: Rate) -> Cell:
    """A difference of two rates, as in `+3.2 points (+1.0 to +5.5)`."""
    value, low, high = (100 * (share or 0) for share in (gap.rate, gap.low, gap.high))
    return with_bounds(f"{value:+.1f} points ({low:+.1f} to {high:+.1f})", gap)


def bounded(rate: Rate) -> Cell:
    """A rate and its interval in little space, as in `12% [8, 17]`."""
    return with_bounds(f"{rate.rate or 0:.0%} [{100 * (rate.low or 0):.0f}, {100 * (rate.high or 0):.0f}]", rate)


def with_bounds(text: str, rate: Rate) -> Cell:
    return Cell(NOTHING if rate.rate is None else text, value=rate.rate, low=rate.low, high=rate.high)


def first_few(sentences: Sequence[str], where: str = "--json") -> list[str]:
    """Of sentences that each say the same of another judge or model. `where` has the facts of the others."""
    if len(sentences) <= _FEW:
        return list(sentences)
    return [*sentences[: _FEW - 1], f"{len(sentences) - _FEW + 1:,} more like these are in {where}."]


def plain(text: str) -> str:
    """Without control characters, or the marks that reverse the direction of text."""
    return _CONTROL.sub(" ", text)


def markdown(text: str) -> str:
    """So that Markdown shows it as it is. An underscore inside a word is no markup."""
    return re.sub(r"[\\`*\[\]<>$&~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", plain(text))
