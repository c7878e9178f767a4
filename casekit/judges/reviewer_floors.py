"""People's floors. They test the reviewer, and never the labels: bad labels cannot make a careful reviewer fail."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from casekit.stats.intervals import wilson
from casekit.store.log import Answer, LineUp

# A careful reviewer ticks the judge's best class, or else the recorded one, over 0.5 more often than a decoy. Answers
# fail if both leads are under the first of these, and surely under the second. Ticking at random then fails about
# nine times in ten at 30 answers, and nearly always at 60.
_NO_LEAD = 0.2
_CAREFUL_LEAD = 0.4
_ONE_SIDED_Z = 1.645
_NEARLY_EVERYTHING = 0.7  # of the classes shown, at the lower bound


@dataclass(frozen=True)
class ReviewerFloors:
    """The checks on one reviewer."""

    name: str
    """The reviewer."""
    answers: int
    """The texts that they decided blind."""
    ticked: float
    """The share of the classes shown that they ticked."""
    several: float
    """The share of answers with several ticks."""
    likeliest: float | None
    """The share of answers in which they ticked the class that was likeliest beforehand."""
    decoys: float | None
    """The share of the unrelated classes shown that they ticked."""
    failure: str | None
    """Why their answers measure nothing, if so."""


def reviewer_floors(reviews: Sequence[Answer]) -> list[ReviewerFloors]:
    latest: dict[str, dict[int, Answer]] = {}
    for review in reviews:
        if review.lineup and review.label is None and review.accepted is not None:
            latest.setdefault(review.who, {})[review.text] = review
    return [_floors(name, list(answers.values())) for name, answers in latest.items()]


def _floors(name: str, reviews: list[Answer]) -> ReviewerFloors:
    ticks = np.array([len(review.accepted or ()) for review in reviews])
    ticked = float(np.mean(np.minimum(ticks / [len(review.shown) for review in reviews], 1)))
    testable = [(review, review.lineup) for review in reviews if review.lineup and review.lineup.likeliest]
    by_judge = np.array([_contrast(review, lineup, [str(lineup.likeliest)]) for review, lineup in testable])
    by_label = np.array([_contrast(review, lineup, lineup.recorded) for review, lineup in testable])

    failure = None
    if wilson(np.float64(ticked), len(reviews))[0] > _NEARLY_EVERYTHING:
        failure = f"ticked {ticked:.0%} of the classes shown"
    elif testable and _surely_no_lead(by_judge) and _surely_no_lead(by_label):
        failure = "ticked unrelated classes about as often as the likeliest class"
    likeliest, decoys = by_judge.mean(axis=0).tolist() if testable else (None, None)
    return ReviewerFloors(name, len(reviews), ticked, float((ticks > 1).mean()), likeliest, decoys, failure)


def _contrast(review: Answer, lineup: LineUp, favoured: Sequence[str]) -> tuple[float, float]:
    """The ticked shares of the `favoured` classes and of the decoys. If all were shown, the rest are decoys."""

    def share(names: Sequence[str]) -> float:
        return sum(name in (review.accepted or ()) for name in names) / max(1, len(names))

    return share(favoured), share(lineup.decoys or [k for k in review.shown if k not in favoured])


def _surely_no_lead(contrasts: np.ndarray) -> bool:
    lead = contrasts[:, 0] - contrasts[:, 1]
    count = len(contrasts)
    variance = (lead.var() * count + 2) / count  # with one imagined answer each way, so that a few prove nothing
    return bool(lead.mean() < _NO_LEAD and lead.mean() + _ONE_SIDED_Z * np.sqrt(variance / count) < _CAREFUL_LEAD)
