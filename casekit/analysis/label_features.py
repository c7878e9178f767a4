"""What the two witnesses that need no key say of each label, and the log-odds that it is wrong by their word.

They are a blind screen and practice, and each is wrong in its own way. The screen misreads bare class names;
practice repeats the institution's habits.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import expit, logit

from casekit.analysis.answers import Answers
from casekit.analysis.practice import Scored
from casekit.analysis.sets import at, sparse_from_arrays, sparse_to_arrays
from casekit.analysis.votes import Verdict

Cells = tuple[np.ndarray, np.ndarray]  # rows and columns


class Feature(IntEnum):
    """The columns of `LabelFeatures.values`."""

    SCREEN_AGAINST = 0  # the screen's log-odds against the label, times how often it accepts that class on its rows
    PRACTICE_FOR = 1  # practice's score for the label
    RIVAL_LEAD = 2  # the lead of practice's best other class, times the crowding
    CROWDING = 3  # log(classes / `few_classes`), the same on every row


@dataclass(frozen=True)
class DoubtParameters:
    """The log-odds that a label is wrong are `intercept`, plus a coefficient times each `Feature`.

    `benchmarks.product.first_run` fits the five coefficients, and checks the ranking with each corpus left out in
    turn. The other parameters are not fitted; they were chosen with its seven corpora in view.
    """

    # These three decide the ranking.
    screen_against: float = 0.9
    practice_for: float = -1.8
    rival_lead: float = 1.35
    # These two, and the scale of the three above, make the mean doubt about the references' rate.
    crowding: float = -1.17
    intercept: float = 1.04

    # With no screen, this line in the balanced lead of practice's best other class stands in for its word. It was
    # fitted once, to the same corpora with and without embeddings.
    alone_intercept: float = -0.57
    alone_lead: float = 1.07

    # A screen counts for nothing up to the first of these AUCs against the recorded labels, and in full from the
    # second. Where it helped the ranking it had 0.77 or more, and where it did harm 0.64 or less.
    unreadable: float = 0.6
    readable: float = 0.75

    # Beyond these log-odds against a label, the screen says nothing more.
    surest_accept: float = -3.6
    surest_reject: float = 3.5
    # A rival's lead counts for more among many classes, where it is less often a near miss: from 5 classes on.
    few_classes: int = 5
    max_crowding: float = 3  # reached at about 100 classes
    # In choosing a class to suggest, a whole share of practice counts as this many of the screen's log-odds.
    practice_in_odds: float = 6.0

    # Practice confirms a label if it gives it this share of similar texts, or more than any other class.
    confirming_share: float = 0.35
    # From this doubt on, about two flags in three are right.
    convincing_doubt: float = 0.55
    # Under this doubt, practice settles a label that the screen is unsure of.
    harmless_doubt: float = 0.1

    @property
    def weights(self) -> np.ndarray:
        """The coefficients, in the order of `Feature`."""
        return np.array([self.screen_against, self.practice_for, self.rival_lead, self.crowding])


DOUBT = DoubtParameters()
PRACTICE_IN_ODDS = DOUBT.practice_in_odds
RIVALS = 5  # enough to fill a line-up
_NEGLIGIBLE_SHARE = 0.06  # leaving out smaller shares keeps the matrix sparse
_LEAST_SCORE = 0.01  # ridge regression's scores may be negative, and a share cannot be
_PAIRS = 50_000  # of rows, which give an AUC to within 0.01 even if few of them differ in their labels


@dataclass(frozen=True)
class LabelFeatures:
    """What the screen and practice say of each row's recorded label.

    `log_odds` are that a careful reader would reject it, and `values` has a column for each `Feature` behind those.
    `confirmed` marks the labels that practice confirms. `usual` is practice's first class, and `rivals` the best other
    classes by both. `expected` is the share of votes that they expect for each class, where that is not negligible.
    """

    log_odds: np.ndarray
    values: np.ndarray
    confirmed: np.ndarray
    usual: np.ndarray
    rivals: np.ndarray
    expected: csr_array

    @property
    def suggested(self) -> np.ndarray:
        return self.rivals[:, 0]

    def to_arrays(self) -> dict[str, np.ndarray]:
        expected = sparse_to_arrays(self.expected)
        return {name: values for name, values in vars(self).items() if name != "expected"} | expected

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "LabelFeatures":
        expected = sparse_from_arrays(arrays)
        return cls(
            arrays["log_odds"], arrays["values"], arrays["confirmed"], arrays["usual"], arrays["rivals"], expected
        )

    def take(self, rows: slice) -> "LabelFeatures":
        return LabelFeatures(**{name: values[rows] for name, values in vars(self).items()})


def graded(screen: Answers, rows: np.ndarray) -> np.ndarray:
    """The screen's log-odds for every class on these rows. One that gives only sets is taken as 90% right."""
    if screen.support is None:
        support = np.where(screen.answered[rows, None], 0.1 + 0.8 * screen.accept[rows].toarray(), 0.5)
        return _clipped_logit(support)
    support = screen.support[rows]
    if support.dtype == np.float16:  # which has few enough values to look them up
        return _LOGIT_OF_FLOAT16[support.view(np.uint16)]
    return _clipped_logit(support.astype(np.float32))


def _clipped_logit(support: np.ndarray) -> np.ndarray:
    return logit(support.clip(1e-4, 1 - 1e-3))


_LOGIT_OF_FLOAT16 = _clipped_logit(np.arange(2**14, dtype=np.uint16).view(np.float16).astype(np.float32))  # 0 to 2


def label_features(
    screen: Answers | None,
    practice: Iterable[Scored],
    labels: np.ndarray,
    all_labels: csr_array,
    training: np.ndarray | None = None,
    most_rivals: int = RIVALS,
) -> LabelFeatures:
    """`practice` must cover every row. Without a screen, it speaks alone.

    `all_labels` has each row's other recorded labels too, which are no rivals of this one. How the screen reads each
    class is learnt from the `training` rows, in an order that is not the file's; by default from all.
    """
    classes = all_labels.shape[1]
    training = np.arange(len(labels)) if training is None else training
    trust = trust_in(screen, labels, training) if screen else 0.0
    class_sizes = 1 + np.bincount(labels[training], minlength=classes)
    odds_against, label_score, rival_lead, balanced_lead = np.zeros((4, len(labels)))
    usual, rivals = np.zeros(len(labels), np.int32), np.zeros((len(labels), min(most_rivals, classes)), np.int32)
    expected_blocks, block_rows = [], []
    for rows, scores in practice:
        recorded = np.arange(len(rows)), labels[rows]
        screen_odds = graded(screen, rows) if screen else np.zeros_like(scores)
        odds_against[rows], label_score[rows] = -screen_odds[recorded], scores[recorded]
        usual[rows] = scores.argmax(axis=1)
        votes = trust / 2 * expit(screen_odds) + (1 - trust / 2) * scores.clip(0, 1)
        expected_blocks.append(csr_array(np.where(votes >= _NEGLIGIBLE_SHARE, votes, 0).astype(np.float32)))
        block_rows.append(rows)

        not_rivals = all_labels[rows].nonzero()
        balanced_lead[rows] = _balanced_lead(scores, class_sizes, recorded, not_rivals)
        scores[not_rivals] = -1  # finite, so that a row that has every class still has a lead
        rival_lead[rows] = scores.max(axis=1) - label_score[rows]
        scores[not_rivals] = -np.inf
        belief = trust * screen_odds + DOUBT.practice_in_odds * scores
        for place in range(rivals.shape[1]):
            rivals[rows, place] = best = belief.argmax(axis=1)
            belief[np.arange(len(rows)), best] = -np.inf

    confirmed = (rival_lead <= 0) | (label_score >= DOUBT.confirming_share)
    row_order = np.argsort(np.concatenate(block_rows))
    by_screen = _weighed_by_class(odds_against, labels, classes, np.bincount(training, minlength=len(labels)))
    alone = DOUBT.alone_intercept + DOUBT.alone_lead * balanced_lead
    screen_against = trust * by_screen + (1 - trust) * alone
    values = _feature_matrix(screen_against, label_score, rival_lead, classes)
    log_odds = DOUBT.intercept + values @ DOUBT.weights
    return LabelFeatures(log_odds, values, confirmed, usual, rivals, vstack(expected_blocks, "csr")[row_order])


def trust_in(screen: Answers, labels: np.ndarray, training: np.ndarray) -> float:
    """From 0 to 1, by the chance that it favours a class more on a row of that class than on a row of another."""
    own, other = np.random.default_rng(0).choice(training, (2, _PAIRS if len(training) else 0))
    differ = labels[own] != labels[other]
    if not differ.any():
        return 1.0
    classes = labels[own[differ]]

    def support(rows: np.ndarray) -> np.ndarray:
        return at(screen.accept[rows], classes) if screen.support is None else screen.support[rows, classes]

    auc = (1 + np.sign(support(own[differ]) - support(other[differ])).mean(dtype=float)) / 2
    return float(np.interp(auc, [DOUBT.unreadable, DOUBT.readable], [0, 1]))


def _balanced_lead(scores: np.ndarray, class_sizes: np.ndarray, recorded: Cells, not_rivals: Cells) -> np.ndarray:
    """The best rival's lead if all classes were as large. Otherwise every row of a rare class would look wrong."""
    balanced = scores.clip(_LEAST_SCORE) / class_sizes
    balanced /= balanced.sum(axis=1, keepdims=True)
    own = balanced[recorded]
    balanced[not_rivals] = 0
    return balanced.max(axis=1) - own


def _weighed_by_class(odds_against: np.ndarray, labels: np.ndarray, classes: int, weight: np.ndarray) -> np.ndarray:
    """A screen that seldom accepts a class on its own rows is more likely misreading it than right every time."""
    accepted = expit(-2 * odds_against) * weight
    class_acceptance = (np.bincount(labels, accepted, classes) + 0.5) / (np.bincount(labels, weight, classes) + 1)
    return odds_against.clip(DOUBT.surest_accept, DOUBT.surest_reject) * class_acceptance[labels]


def _feature_matrix(
    screen_against: np.ndarray, label_score: np.ndarray, rival_lead: np.ndarray, classes: int
) -> np.ndarray:
    crowding = np.clip(np.log(classes / DOUBT.few_classes), 0, DOUBT.max_crowding)
    columns = {
        Feature.SCREEN_AGAINST: screen_against,
        Feature.PRACTICE_FOR: label_score,
        Feature.RIVAL_LEAD: rival_lead * crowding,
        Feature.CROWDING: np.full(len(label_score), crowding),
    }
    return np.column_stack([columns[feature] for feature in Feature])


def weighed_verdicts(blind: np.ndarray, confirmed: np.ndarray, doubt: np.ndarray, taught: bool = False) -> np.ndarray:
    """The screen's verdicts, with practice heard. Neither of the two alone makes a label unsupported.

    Once the doubt has been `taught` by people's answers, it can also clear a label that the screen rejects.
    """
    convincing, accepted = doubt >= DOUBT.convincing_doubt, blind == Verdict.SUPPORTED
    cleared = (taught | (blind == Verdict.UNDECIDED)) & (doubt < DOUBT.harmless_doubt)
    cases = {
        Verdict.UNJUDGED: blind == Verdict.UNJUDGED,
        Verdict.UNSUPPORTED: convincing & ~accepted & ~confirmed,
        Verdict.SUPPORTED: (accepted & ~convincing) | cleared,
    }
    return np.select(list(cases.values()), list(cases), Verdict.UNDECIDED).astype(np.int8)
