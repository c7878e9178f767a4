"""What `suggest` gives back, and its sentences."""

from dataclasses import dataclass, field

import pandas as pd

from casekit.display import Table, percent
from casekit.errors import counted
from casekit.result import Result, Summary
from casekit.suggest.promise import RISK


@dataclass(frozen=True)
class Limit:
    """What one limit on errors would give."""

    max_error: float
    """The limit."""
    share: float
    """The share of the trial's texts that would be `auto`."""


@dataclass(frozen=True, repr=False)
class Suggested(Result):
    """A class for each text, and how far to trust it.

    Columns:
        id: The row's id. Rows are in your file's order.
        text: Its text.
        suggested: The likeliest class. Empty for a new row without a text.
        suggested_code: With a codebook, its code.
        p_right: The probability of that class.
        alternatives: The next two classes.
        route: `auto` if the promise covers the row, or else `person`.
        label: The label, if the file of `--new` has them.
        p_wrong: The chance that this label is wrong; with several, the highest. Sort by it for a daily check.
    """

    frame: pd.DataFrame
    """In Python, the suggestions."""
    rows: int
    """The number of texts."""
    auto: int
    """Those that need no person."""
    max_error: float
    """The limit on errors among those."""
    accuracy: float | None
    """The share of the `tried` texts whose suggestion is their class, `auto` or not."""
    drifted: bool | None
    """Whether the new texts are less familiar or harder to file than the trial's. Null without `--new`, or if either
    has under 20 distinct texts."""
    new: bool
    """Whether the texts are new, or else the corpus's own that need a class."""
    tried: int
    """The distinct labelled texts in the trial, each predicted by a model that had not seen it."""
    since: str | None
    """With dates, the trial's first day."""
    limits: list[Limit]
    """What the usual limits would give. The trial's catch-all rows count here too."""
    path: str | None = None
    """The file written."""
    notes: list[str] = field(default_factory=list)

    def summary(self) -> Summary:
        rows = counted(self.rows, "new row" if self.new else "row")
        lines = [f"Wrote suggestions for {rows} to {self.path}." if self.path else f"`frame` has {rows}."]
        if self.auto:
            lines.append(f"Route `auto`: {self.auto:,} ({percent(self.auto / self.rows)}). {self._promise()}")
        if self.rows > self.auto:
            lines.append(f"Route `person`: {self.rows - self.auto:,}.")
        if self.accuracy is not None:
            latest = f", from {self.since} on," if self.since else ""
            lines.append(
                f"On {counted(self.tried, 'labelled text')}{latest} that the model had not seen, "
                f"{percent(self.accuracy)} of its suggestions were the recorded class."
            )
        if self.new and self.rows > self.auto:
            lines.append("Next: have someone check the rows whose `route` is `person`.")
        shares = [[limit_text(limit.max_error), percent(limit.share)] for limit in self.limits]
        title = "What each limit gives on texts like the corpus's"
        return Summary(lines, [Table(title, ["--max-error", "auto"], shares)] if self.rows else [])

    def _promise(self) -> str:
        promise = f"{1 - RISK:.0%} confidence, at most {limit_text(self.max_error)}"
        if self.drifted:
            return (
                "This file has drifted, so the promise may not hold for them: check them before they are filed. "
                f"It is only for texts like the labelled ones (with {promise} filed otherwise)."
            )
        return f"With {promise} of such rows would be filed otherwise here, in the long run. One batch can do worse."


def limit_text(max_error: float) -> str:
    return f"{100 * max_error:g}%"
