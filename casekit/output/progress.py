"""How far a review has got, as the page shows it."""

import math
from dataclasses import dataclass

from casekit.output.layout import percent, span
from casekit.results.evidence import Evidence
from casekit.sampling.selection import ENOUGH_ANSWERS

_WIDTHS = (20, 15, 10, 8, 6, 5, 4, 3, 2, 1)  # in points


@dataclass(frozen=True)
class Progress:
    """The rate and its bounds are None until there are enough blind answers to show them."""

    measured: int
    settled: int
    rejected: int
    rate: float | None
    low: float | None
    high: float | None
    headline: str
    outlook: str


def progress(evidence: Evidence) -> Progress:
    answers, human = evidence.review.random_answers, evidence.people.votes
    counts = answers, int(human.judged.sum()), int(human.unsupported.sum())
    if not evidence.review.has_rate:
        waiting = f"The rate appears after {ENOUGH_ANSWERS} blind answers: {max(1, ENOUGH_ANSWERS - answers)} to go."
        return Progress(*counts, None, None, None, "Not measured yet", waiting)
    overall = evidence.review.survey.overall
    rate = overall.unsupported
    headline = f"{percent(rate.rate)} of labels are wrong (95% interval {span(rate)})"
    if rest := evidence.review.survey.unmeasured:
        return Progress(
            *counts, None, None, None, "Not measured yet", f"{rest:,} added rows need their share of answers."
        )
    outlook = _outlook(answers, int(evidence.review.survey.inside.sum()), rate.width, overall.undecided or 0)
    return Progress(*counts, rate.rate, rate.low, rate.high, headline, outlook)


def _outlook(answers: int, rows: int, width: float, undecided: float) -> str:
    """Sampling's part of the width falls with the root of the answers. The undecided part stays."""
    sampling = width - undecided
    needs: list[str] = []
    for points in _WIDTHS:
        room = points / 100 - undecided
        if 0 < room < sampling and answers < rows and len(needs) < 2:
            # The squared width goes with 1 / answers - 1 / rows.
            wanted = 1 / ((room / sampling) ** 2 * (1 / answers - 1 / rows) + 1 / rows)
            needs.append(f"{10 * math.ceil((wanted - answers) / 10):,} more answers for {points} points")
    return f"It is {100 * width:.0f} points wide." + (f" About {', or '.join(needs)}." if needs else "")
