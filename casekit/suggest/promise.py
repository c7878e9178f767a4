"""Which suggestions need no person, and whether new texts are like those on which that was checked.

The threshold is chosen by Learn-then-Test. Each candidate gets an exact binomial test of "more than the limit of the
suggestions this sure are wrong". The candidates are tested in an order that is fixed before any error is looked at,
and the first failure ends the search, so all the tests together risk no more than one does.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtr, expit

RISK = 0.05  # of a promise that does not hold
FALSE_ALARMS = 0.01  # of the test for drift: a daily job then has one in a quarter of a year
# A text is unlike the corpus's if it is less familiar than all but this share of them, which is what the rule costs.
_STRANGE_SHARE = 0.02
# Where a drifted file has this many times the trial's share of unfamiliar texts, most of them are of another kind.
_CROWDED = 2
_THRESHOLDS = expit(np.arange(12, -8, -0.05))  # from the strictest, and close enough to lose few rows between two


@dataclass(frozen=True)
class Trial:
    """Suggestions for filed texts that the model had not seen, each independent of the others.

    `disputed` more texts cannot be tried. They are taken at their worst: wrong, and covered by any promise.
    """

    p_right: np.ndarray
    familiarity: np.ndarray
    wrong: np.ndarray
    disputed: int = 0

    def __len__(self) -> int:
        return len(self.wrong)

    def only(self, marked: np.ndarray) -> "Trial":
        return Trial(self.p_right[marked], self.familiarity[marked], self.wrong[marked], self.disputed)


@dataclass(frozen=True)
class Promise:
    """It covers the suggestions that are at least this sure, for texts that are at least this familiar."""

    p_right: float = np.inf
    familiarity: float = -np.inf

    def covers(self, p_right: np.ndarray, familiarity: np.ndarray) -> np.ndarray:
        return (p_right >= self.p_right) & (familiarity >= self.familiarity)


def fewest_texts(max_error: float) -> int:
    """With fewer, not even a trial without an error could pass."""
    return int(np.ceil(np.log(RISK) / np.log1p(-max_error)))


def promise_of(trial: Trial, max_error: float) -> Promise:
    """The widest under which, with confidence 1 - RISK, at most `max_error` of the covered suggestions are wrong."""
    if not len(trial):
        return Promise()
    least_familiar = float(np.quantile(trial.familiarity, _STRANGE_SHARE, method="lower"))
    familiar = np.flatnonzero(trial.familiarity >= least_familiar)
    surest_first = familiar[np.argsort(-trial.p_right[familiar])]
    p_right = trial.p_right[surest_first].astype(float)
    counts = np.searchsorted(-p_right, -_THRESHOLDS, side="right")
    can_pass = counts >= fewest_texts(max_error)
    if not can_pass.any():
        return Promise(familiarity=least_familiar)
    thresholds = _THRESHOLDS[can_pass]
    counts = counts[can_pass]

    # The strictest thresholds have so few texts that one slip of a clerk's would end the search. So it starts where
    # the model's own probabilities expect the clearest pass, in standard errors.
    expected_errors = np.cumsum(1 - p_right)[counts - 1] + trial.disputed
    texts = counts + trial.disputed
    start = int(np.argmax((max_error * texts - expected_errors) / np.sqrt(texts)))
    errors = np.cumsum(trial.wrong[surest_first])[counts - 1] + trial.disputed
    passed = int(np.logical_and.accumulate(bdtr(errors, texts, max_error)[start:] <= RISK).sum())
    if not passed:
        return Promise(familiarity=least_familiar)
    widest = counts[start + passed - 1]
    return Promise(float(thresholds[counts == widest][0]), least_familiar)  # of equals, none below what was tried


def share_auto(trial: Trial, max_error: float) -> float:
    covered = promise_of(trial, max_error).covers(trial.p_right, trial.familiarity)
    return int(covered.sum()) / max(1, len(trial))


def has_drifted(trial: Trial, p_right: np.ndarray, familiarity: np.ndarray) -> bool:
    """Whether independent new texts are less usual than the trial's, by a one-sided Mann-Whitney test.

    A text is as usual as the lower of its two ranks among all of them. A new subject lowers its familiarity, and a
    class that the list lacks, beside those that it has, lowers `p_right`.
    """
    from scipy.stats import mannwhitneyu, rankdata

    by_familiarity = rankdata(np.append(familiarity, trial.familiarity))
    by_p_right = rankdata(np.append(p_right, trial.p_right))
    new, tried = np.split(np.minimum(by_familiarity, by_p_right), [len(p_right)])
    return bool(mannwhitneyu(new, tried, alternative="less").pvalue <= FALSE_ALARMS)


def after_drift(promise: Promise, trial: Trial, familiarity: np.ndarray) -> Promise:
    """Narrowed to leave out the unfamiliar end of independent new texts, as far as most of it is of another kind.

    This is Benjamini and Hochberg's procedure on conformal p-values. It never covers more than `promise` does.
    """
    ordered = np.sort(familiarity)
    usual_share = (1 + np.searchsorted(np.sort(trial.familiarity), ordered, side="right")) / (1 + len(trial))
    share = np.arange(1, len(ordered) + 1) / len(ordered)
    strange = ordered[share >= _CROWDED * usual_share]
    if not len(strange):
        return promise
    return replace(promise, familiarity=max(promise.familiarity, float(np.nextafter(strange[-1], np.inf))))


def is_surely_over(errors: int, texts: int, max_error: float) -> bool:
    """Whether so many errors among independent texts are more than chance would make of `max_error`."""
    return bool(errors and 1 - bdtr(errors - 1, texts, max_error) <= FALSE_ALARMS)
