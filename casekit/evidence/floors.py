"""The checks that a judge discriminates, and agreement between judges."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array

from casekit.stats.answers import DECOY, Answers, State
from casekit.stats.intervals import Z, score_reach
from casekit.stats.sets import at, co_occurrence, jaccard, sizes

# The floors, which docs/method.md defines. Lift and margin are shares of a perfect judge's; see `discrimination`.
MIN_ANSWERED = 0.9
MIN_LIFT = 0.3
MIN_MARGIN = 0.6
# Two judges agree at this mean Jaccard index, over at least this many rows.
MIN_AGREEMENT = 0.6
_AGREEMENT_ROWS = 10


@dataclass(frozen=True)
class JudgeFloors:
    """The checks on one judge.

    Shares are of the labels that it answered, weighted for how they were drawn but not by `columns.weight`. They are
    null if it answered none.
    """

    name: str
    """The judge."""
    kind: str
    """Its kind, such as `hosted`."""
    status: str
    """`certified`, `failed` or `inconclusive`."""
    reason: str
    """Why, unless it is certified."""
    answered: int
    """The labels that it answered."""
    failed: int
    """The labels on which it failed."""
    failures: dict[str, int]
    """Those, by reason."""
    read_in_part: int
    """Those of `answered` whose text it read only in part."""
    recorded_acceptance: float | None = None
    """The share of recorded labels that it accepts."""
    random_acceptance: float | None = None
    """The chance that it accepts a class drawn evenly from those shown."""
    shuffled_acceptance: float | None = None
    """The chance that it accepts a random row's label. On a shortlist, one of its random classes."""
    sibling_acceptance: float | None = None
    """How often it accepts the class that it most often lists together with the recorded one."""
    margin: float | None = None
    """`recorded_acceptance` minus `random_acceptance`. The floor is on this as a share of a perfect judge's."""
    mean_set_size: float | None = None
    """The number of classes that it lists, on average."""
    margin_missed: bool = False
    """Whether it missed the margin and nothing else: either the labels are bad or the judge is."""


@dataclass(frozen=True)
class Agreement:
    """How alike two judges' sets are, or a judge's and the reviewers'. Shares are weighted for how rows were drawn."""

    a: str
    """The first."""
    b: str
    """The second."""
    rows: int
    """The labels that both answered."""
    exact: float
    """The share of sets that are equal."""
    jaccard: float
    """Their mean Jaccard index."""

    @property
    def close(self) -> bool:
        return self.jaccard >= MIN_AGREEMENT and self.rows >= _AGREEMENT_ROWS


@dataclass(frozen=True)
class Bounded:
    value: float
    low: float
    high: float


def agreement(a: Answers, b: Answers, weight: np.ndarray) -> Agreement | None:
    """Over the rows that both answered; None if there are none."""
    weight = weight * a.answered * b.answered
    if not weight.any():
        return None
    overlap = jaccard(a.accept, b.accept)
    exact, mean = (float(np.average(values, weights=weight)) for values in (overlap == 1, overlap))
    return Agreement(a.name, b.name, int(np.count_nonzero(weight)), exact, mean)


def certify(
    judges: Sequence[Answers], labels: np.ndarray, weight: np.ndarray, labels_a_row: float = 1.0
) -> tuple[list[JudgeFloors], list[Agreement]]:
    """Each judge's floors and each pair's agreement. `weight` undoes the draw; proxies read every row.

    With several `labels_a_row`, sets may be that much larger, and a row's labels count as one observation.
    """

    def weights(*among: Answers) -> np.ndarray:
        return np.ones(len(labels)) if all(judge.is_proxy for judge in among) else weight

    pairs = [pair for a, b in combinations(judges, 2) if (pair := agreement(a, b, weights(a, b)))]
    return [_floors(judge, labels, weights(judge), labels_a_row) for judge in judges], pairs


def _floors(judge: Answers, labels: np.ndarray, weight: np.ndarray, labels_a_row: float) -> JudgeFloors:
    weight = weight * (judge.state != State.OUTDATED)  # which is no fault of the judge's
    counts = np.bincount(judge.state[weight > 0], minlength=len(State))
    failures = {state.name.lower(): int(counts[state]) for state in State if state > State.ANSWERED and counts[state]}
    rows = judge.answered & (weight > 0)
    cut = 0 if judge.cut is None else int((judge.cut & rows).sum())
    counted = JudgeFloors(judge.name, judge.kind, "", "", int(rows.sum()), sum(failures.values()), failures, cut)
    if not rows.any():
        status, reason = ("failed", "answered no row") if failures else ("inconclusive", "has judged no row yet")
        return replace(counted, status=status, reason=reason)

    answered_share = weight[rows].sum() / weight[judge.asked].sum()
    accept = judge.accept[rows]
    answered_labels = labels[rows]
    row_share = weight[rows] / weight[rows].sum()
    shown = None if judge.shown is None else judge.shown[rows]
    classes = _classes_shown(accept, shown)
    by_chance = float(row_share @ (sizes(accept) / classes))
    recorded_acceptance = float(row_share @ at(accept, answered_labels))
    mean_size = float(row_share @ sizes(accept))
    shuffled, lift, margin = discrimination(accept, answered_labels, row_share, labels_a_row, shown)
    missed_when_sure = lift.high < MIN_LIFT or margin.high < MIN_MARGIN
    if judge.unsure is not None:  # unsure is not a rejection, so it cannot be what fails a judge
        not_rejected = accept + judge.unsure[rows]
        _, lenient_lift, lenient_margin = discrimination(not_rejected, answered_labels, row_share, labels_a_row)
        lift = replace(lift, high=max(lift.high, lenient_lift.high))
        margin = replace(margin, high=max(margin.high, lenient_margin.high))

    max_size = max(3, float(row_share @ classes**0.5)) + labels_a_row - 1
    checks = {
        f"answered {answered_share:.1%} of its rows, under {MIN_ANSWERED:.0%}": answered_share < MIN_ANSWERED - 1e-9,
        f"accepts {mean_size:.1f} classes a row, over {max_size:.1f}": mean_size > max_size + 1e-9,
        "accepts a shuffled label almost as often as the recorded one": lift.high < MIN_LIFT,
        f"its margin over chance is {margin.value:.0%} of a perfect judge's, under {MIN_MARGIN:.0%}": margin.high
        < MIN_MARGIN,
    }
    misses = [reason for reason, missed in checks.items() if missed]
    margin_missed = len(misses) == 1 and margin.high < MIN_MARGIN and lift.value >= MIN_LIFT
    if margin_missed:
        status = "inconclusive"
        reason = f"{misses[0]}. Either the judge or many labels are wrong"
    elif misses:
        status = "failed"
        reason = "; ".join(misses)
    elif lift.low >= MIN_LIFT and margin.low >= MIN_MARGIN:
        status = "certified"
        reason = ""
    elif (answered_labels == answered_labels[0]).all() and (shown is None or DECOY not in shown.data):
        status = "inconclusive"
        reason = "its rows all have one recorded label, so shuffled labels cannot test it"
    elif missed_when_sure:
        status = "inconclusive"
        reason = "it is often unsure; describe the classes, or merge those that overlap"
    else:
        status = "inconclusive"
        reason = "it has answered too few rows, or is too near the limit"
    return replace(
        counted,
        status=status,
        reason=reason,
        recorded_acceptance=recorded_acceptance,
        random_acceptance=by_chance,
        shuffled_acceptance=shuffled,
        sibling_acceptance=_sibling(accept, answered_labels, row_share),
        margin=recorded_acceptance - by_chance,
        mean_set_size=mean_size,
        margin_missed=bool(margin_missed),
    )


def discrimination(
    accept: csr_array,
    labels: np.ndarray,
    row_share: np.ndarray,
    labels_a_row: float = 1.0,
    shown: csr_array | None = None,
) -> tuple[float, Bounded, Bounded]:
    """Shuffled acceptance; (recorded - shuffled) / (1 - shuffled); and margin / (1 - 1/K).

    Bounds come from each row's influence on the ratio (the delta method) in a score test, so
    that a handful of perfect rows certifies nobody. `row_share` has the rows' weights, which sum to 1.
    K is the number of classes `shown`, and a shortlist's decoys are the shuffled labels.
    """
    classes = _classes_shown(accept, shown)
    decoys = csr_array(accept.shape) if shown is None else csr_array(shown == DECOY, dtype=float)
    has_decoys = sizes(decoys) > 0
    hit = at(accept, labels)
    frequency = np.bincount(labels, row_share, accept.shape[1])
    class_acceptance = accept.T @ (row_share * ~has_decoys)
    of_decoys = accept.multiply(decoys).sum(axis=1) / np.maximum(sizes(decoys), 1)
    shuffled_by_row = np.where(has_decoys, of_decoys, accept @ frequency)
    recorded = float(row_share @ hit)
    shuffled = float(row_share @ shuffled_by_row)
    one_row = 1 / (1 / (row_share @ row_share) + Z**2)  # the weight of an error that the rows happen not to hold

    def bounded(value: float, influence: np.ndarray, room: float) -> Bounded:
        variance = np.sum((row_share * (influence - row_share @ influence)) ** 2)
        half_width = float(score_reach(labels_a_row * variance, labels_a_row * one_row)) / room
        return Bounded(value, value - half_width, value + half_width)

    gain = hit - sizes(accept) / classes
    perfect_gain = float(row_share @ (1 - 1 / classes))
    margin = bounded(float(row_share @ gain) / perfect_gain, gain, perfect_gain)
    if frequency.max() > 1 - 1e-9 and not has_decoys.all():  # with one recorded label, shuffling changes nothing
        return shuffled, Bounded(0, -np.inf, np.inf), margin
    if shuffled > 1 - 1e-9:
        return 1.0, Bounded(0, 0, 0), margin
    lift = (recorded - shuffled) / (1 - shuffled)
    shuffled_influence = shuffled_by_row + class_acceptance[labels]
    return shuffled, bounded(lift, hit - (1 - lift) * shuffled_influence, 1 - shuffled), margin


def _classes_shown(accept: csr_array, shown: csr_array | None) -> np.ndarray:
    """K, for each row."""
    listed = np.zeros(accept.shape[0]) if shown is None else sizes(shown)
    return np.where(listed > 0, listed, accept.shape[1])


def _sibling(accept: csr_array, labels: np.ndarray, row_share: np.ndarray) -> float:
    """How often the judge accepts the class that it most often accepts beside the recorded one."""
    both = co_occurrence(accept, row_share)
    sibling = np.where(sizes(both) > 0, both.argmax(axis=1), -1)
    return float(row_share @ at(accept, sibling[labels]))
