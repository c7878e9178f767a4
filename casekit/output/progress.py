"""How far a review has got, as the page shows it."""

import math
from dataclasses import dataclass

from casekit.output.layout import percent, span
from casekit.output.notes import NO_VOTES, about_reviewers
from casekit.results.evidence import Evidence
from casekit.results.panel import NoVotes
from casekit.results.people import reviewed
from casekit.sampling.selection import ENOUGH_ANSWERS

_WIDTHS = (20, 15, 10, 8, 6, 5, 4, 3, 2, 1)  # in points


@dataclass(frozen=True)
class Progress:
    """The rate and its bounds are None until there are `enough` random `answers` to show them."""

    answers: int
    enough: int
    settled: int
    rate: float | None
    low: float | None
    high: float | None
    headline: str
    outlook: str
    notes: list[str]


def progress(evidence: Evidence) -> Progress:
    review, human = evidence.review, reviewed(evidence)
    answers, notes = review.random_answers, about_reviewers(human) if human else []
    notes += [NO_VOTES[NoVotes.NOT_RUN]] * (evidence.panel.problem is NoVotes.NOT_RUN)
    counts = answers, ENOUGH_ANSWERS, evidence.corpus.labels.count_rows(evidence.people.votes.judged)
    if not review.measured:
        waiting = (
            f"The rate appears after {ENOUGH_ANSWERS} answers under Measure: {max(1, ENOUGH_ANSWERS - answers)} to go."
        )
        if review.has_rate:
            waiting = "Added or changed rows need their share of answers. Measure shows them first."
        return Progress(*counts, None, None, None, "Not measured yet", waiting, notes)
    overall = review.overall
    rate = overall.unsupported
    headline = f"{percent(rate.rate)} of labels are wrong (95% interval {span(rate)})"
    outlook = _outlook(answers, int(review.inside.sum()), rate.width, overall.undecided or 0)
    return Progress(*counts, rate.rate, rate.low, rate.high, headline, outlook, notes)


def _outlook(answers: int, rows: int, width: float, undecided: float) -> str:
    """Sampling's part of the width falls with the root of the answers. The undecided part stays."""
    sampling = width - undecided
    needs: list[str] = []
    for points in _WIDTHS:
        room = points / 100 - undecided
        if room > 0 and points < round(100 * width) and 0 < answers < rows and len(needs) < 2:
            # The squared width goes with 1 / answers - 1 / rows.
            wanted = 1 / ((room / sampling) ** 2 * (1 / answers - 1 / rows) + 1 / rows)
            needs.append(f"{10 * math.ceil((wanted - answers) / 10):,} more answers for {points} points")
    return f"It is {100 * width:.0f} points wide." + (f" About {', or '.join(needs)}." if needs else "")
