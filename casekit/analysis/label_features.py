"""Weighing the two witnesses that need no key: a blind screen, and practice.

Each is wrong in its own way. The screen misreads bare class names; practice repeats the institution's habits.
`benchmarks.product.first_run` fits the weights here, and checks them with each corpus left out in turn.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import expit, logit

from casekit.analysis.answers import Answers
from casekit.analysis.practice import Scored
from casekit.analysis.votes import Verdict

# The log-odds that a label is wrong: BASE, plus these times the columns of `LabelFeatures.values`. The first three
# decide the ranking. The last, BASE and the scale make the mean doubt about the references' rate.
WEIGHTS = np.array([0.9, -1.8, 1.35, -1.17])
BASE = 1.04
# From this doubt on, about two flags in three are right.
_CONVINCING = 0.55
# Under this doubt, practice settles a label that the screen is unsure of.
_HARMLESS = 0.1
# Practice confirms a label if it gives it this share of similar texts, or more than any other class.
_CONFIRMED = 0.35
# Beyond these log-odds the screen's support says nothing more.
_SUREST_ACCEPT, _SUREST_REJECT = -3.6, 3.5
# Practice's lead counts for more among many classes, where a rival is less often a near miss: from 5 classes on.
_FEW_CLASSES = 5
# In choosing a class to suggest, a whole share of practice counts as this many of the screen's log-odds.
PRACTICE_IN_ODDS = 6.0
_NEGLIGIBLE = 0.06  # leaving out smaller shares keeps the matrix sparse


@dataclass(frozen=True)
class LabelFeatures:
    """What the witnesses say of each row's recorded label.

    The columns of `values` are the screen's log-odds against it, times how often the screen accepts that class
    on its own rows; practice's score for it; the lead of practice's best other class, times how crowded the
    rubric is; and that crowding. `usual` is practice's first class, and `suggested` the best other class by both.
    `expected` is the share of votes that they expect for each class, where that is not negligible.
    """

    values: np.ndarray
    confirmed: np.ndarray
    usual: np.ndarray
    suggested: np.ndarray
    expected: csr_array

    @property
    def doubt(self) -> np.ndarray:
        """Roughly the chance that a careful reader would reject the label."""
        return expit(BASE + self.values @ WEIGHTS)


def graded(screen: Answers, rows: np.ndarray) -> np.ndarray:
    """The screen's log-odds for every class on these rows. One that gives only sets is taken as 90% right."""
    if screen.support is None:
        support = np.where(screen.answered[rows, None], 0.1 + 0.8 * screen.accept[rows].toarray(), 0.5)
    else:
        support = screen.support[rows].astype(np.float32)
    return logit(support.clip(1e-4, 1 - 1e-3))


def label_features(
    screen: Answers | None, practice: Iterable[Scored], labels: np.ndarray, all_labels: csr_array
) -> LabelFeatures:
    """`practice` must cover every row. Without a screen, it speaks alone.

    `all_labels` has each row's other recorded labels too, which are no rivals of this one.
    """
    classes = all_labels.shape[1]
    against, own, lead = np.zeros((3, len(labels)))
    usual, suggested = np.zeros((2, len(labels)), dtype=np.int32)
    expected, order = [], []
    for rows, scores in practice:
        recorded = np.arange(len(rows)), labels[rows]
        odds = graded(screen, rows) if screen else np.zeros_like(scores)
        against[rows], own[rows], usual[rows] = -odds[recorded], scores[recorded], scores.argmax(axis=1)
        votes = (expit(odds) + scores.clip(0, 1)) / 2 if screen else scores.clip(0, 1)
        expected.append(csr_array(np.where(votes >= _NEGLIGIBLE, votes, 0).astype(np.float32)))
        order.append(rows)
        scores[all_labels[rows].nonzero()] = -1
        lead[rows] = scores.max(axis=1) - own[rows]
        scores[all_labels[rows].nonzero()] = -np.inf
        suggested[rows] = (odds + PRACTICE_IN_ODDS * scores).argmax(axis=1)

    # A screen that seldom accepts a class on its own rows is more likely misreading it than right every time.
    accepted = expit(-2 * against)
    trust = (np.bincount(labels, accepted, classes) + 0.5) / (np.bincount(labels, minlength=classes) + 1)
    against = against.clip(_SUREST_ACCEPT, _SUREST_REJECT)
    crowding = np.clip(np.log(classes / _FEW_CLASSES), 0, 3)
    values = np.column_stack([against * trust[labels], own, lead * crowding, np.full(len(labels), crowding)])
    return LabelFeatures(
        values,
        (lead <= 0) | (own >= _CONFIRMED),
        usual,
        suggested,
        vstack(expected, "csr")[np.argsort(np.concatenate(order))],
    )


def weighed_verdicts(blind: np.ndarray, confirmed: np.ndarray, doubt: np.ndarray, taught: bool = False) -> np.ndarray:
    """The screen's verdicts, with practice heard. Neither witness alone makes a label unsupported.

    Once the doubt has been `taught` by people's answers, it can also clear a label that the screen rejects.
    """
    convincing, accepted = doubt >= _CONVINCING, blind == Verdict.SUPPORTED
    cases = {
        Verdict.UNJUDGED: blind == Verdict.UNJUDGED,
        Verdict.UNSUPPORTED: convincing & ~accepted & ~confirmed,
        Verdict.SUPPORTED: (accepted & ~convincing) | ((taught | (blind == Verdict.UNDECIDED)) & (doubt < _HARMLESS)),
    }
    return np.select(list(cases.values()), list(cases), Verdict.UNDECIDED).astype(np.int8)
