"""What the two witnesses that need no key say of each label, and the log-odds that it is wrong by their word.

They are a blind proxy and the out-of-sample model, and each is wrong in its own way. The proxy misreads bare class
names; the out-of-sample model repeats the institution's habits. Among many classes the log-odds follow from the class
model's probabilities alone. Among few, that ranks worse: it is fitted to the labels, and so learns the wrong ones too.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import expit, logit

from casekit.quality.class_model import LEAST_CHANCE, USUAL_RATE, Reading, graded, likeliest
from casekit.stats.answers import Answers
from casekit.stats.sets import at, from_marks, sparse_from_arrays, sparse_to_arrays
from casekit.stats.votes import Verdict

Cells = tuple[np.ndarray, np.ndarray]  # rows and columns


class Feature(IntEnum):
    """The columns of `LabelFeatures.values`."""

    PROXY_AGAINST = 0  # the proxy's log-odds against the label, times how often it accepts that class on its rows
    OUT_OF_SAMPLE_FOR = 1  # the out-of-sample model's score for the label
    RIVAL_LEAD = 2  # the lead of the out-of-sample model's best other class, times the crowding
    CROWDING = 3  # log(classes / `few_classes`), the same on every row


@dataclass(frozen=True)
class PWrongParameters:
    """The log-odds that a label is wrong are `intercept`, plus a coefficient times each `Feature`.

    `benchmarks.product.first_run` fits the five coefficients, and checks the ranking with each corpus left out in
    turn. The other parameters are not fitted; they were chosen with its seven corpora in view.
    """

    # These three decide the ranking.
    proxy_against: float = 0.9
    out_of_sample_for: float = -1.8
    rival_lead: float = 1.35
    # These two, and the scale of the three above, make the mean p_wrong about the references' rate.
    crowding: float = -1.17
    intercept: float = 1.04

    # With no proxy, this line in the balanced lead of the out-of-sample model's best other class stands in for its
    # word. It was fitted once, to the same corpora with and without embeddings.
    alone_intercept: float = -0.57
    alone_lead: float = 1.07

    # A proxy counts for nothing up to the first of these AUCs against the recorded labels, and in full from the
    # second. Where it helped the ranking it had 0.77 or more, and where it did harm 0.64 or less.
    unreadable: float = 0.6
    readable: float = 0.75

    # Beyond these log-odds against a label, the proxy says nothing more.
    surest_accept: float = -3.6
    surest_reject: float = 3.5
    # A rival's lead counts for more among many classes, where it is less often a near miss: from 5 classes on.
    few_classes: int = 5
    max_crowding: float = 3  # reached at about 100 classes

    # The out-of-sample model confirms a label if it gives it this share of similar texts, or more than any other class.
    confirming_share: float = 0.35
    # From this p_wrong on, about two flags in three are right.
    convincing_p_wrong: float = 0.55
    # Under this p_wrong, the out-of-sample model settles a label that the proxy is unsure of.
    harmless_p_wrong: float = 0.1

    @property
    def weights(self) -> np.ndarray:
        """The coefficients, in the order of `Feature`."""
        return np.array([self.proxy_against, self.out_of_sample_for, self.rival_lead, self.crowding])


P_WRONG = PWrongParameters()
RIVALS = 5  # enough to fill a line-up
_NEGLIGIBLE_SHARE = 0.06  # leaving out smaller shares keeps the matrix sparse
_LEAST_SCORE = 0.01  # ridge regression's scores may be negative, and a share cannot be
_PAIRS = 50_000  # of rows, which give an AUC to within 0.01 even if few of them differ in their labels


@dataclass(frozen=True)
class LabelFeatures:
    """What the proxy and the out-of-sample model say of each row's recorded label.

    `log_odds` are that a careful reader would reject it, and `values` has a column for each `Feature` behind those.
    `confirmed` marks the labels that the out-of-sample model confirms. `usual` is the out-of-sample model's first
    class, and `rivals` the best other classes by the class model and the proxy. `expected` is the share of votes
    to expect for each class, where that is not negligible.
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

    def take(self, labels: slice) -> "LabelFeatures":
        return LabelFeatures(**{name: values[labels] for name, values in vars(self).items()})


def label_features(
    proxy: Answers | None,
    readings: Iterable[Reading],
    labels: np.ndarray,
    all_labels: csr_array,
    training: np.ndarray | None = None,
    most_rivals: int = RIVALS,
    surprise: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
) -> LabelFeatures:
    """The class model's `readings` must cover every row. Given its `surprise`, p_wrong comes from that alone.

    `all_labels` has each row's other recorded labels too, which are no rivals of this one. How the proxy reads each
    class is learnt from the `training` rows, in an order that is not the file's; by default from all.
    """
    classes = all_labels.shape[1]
    training = np.arange(len(labels)) if training is None else training
    trust = trust_in(proxy, labels, training) if proxy and not surprise else 0.0
    class_sizes = 1 + np.bincount(labels[training], minlength=classes)
    odds_against, label_score, rival_score, balanced_lead = np.zeros((4, len(labels)))
    usual = np.zeros(len(labels), np.int32)
    rivals = np.zeros((len(labels), min(most_rivals, max(1, classes - 1))), np.int32)
    expected = [csr_array((0, classes), dtype=np.float32)]
    block_rows = [np.zeros(0, dtype=int)]
    for rows, shares, probabilities in readings:
        recorded = np.arange(len(rows)), labels[rows]
        not_rivals = all_labels[rows].nonzero()
        usual[rows] = shares.argmax(axis=1)
        if surprise:
            votes = probabilities
            label_score[rows], rival_score[rows] = _chances(probabilities, recorded, not_rivals)
        else:
            proxy_odds = graded(proxy, rows) if proxy else np.zeros_like(shares)
            votes = trust / 2 * expit(proxy_odds) + (1 - trust / 2) * shares.clip(0, 1)
            odds_against[rows] = -proxy_odds[recorded]
            label_score[rows] = shares[recorded]
            balanced_lead[rows] = _balanced_lead(shares, class_sizes, recorded, not_rivals)
            shares[not_rivals] = -1  # finite, so that a row that has every class still has a lead
            rival_score[rows] = shares.max(axis=1)
            # The class model has learnt the office's habits. A rival is what a reader might say instead, so the proxy's
            # odds count once more. Otherwise the rows of a habit that the proxy disputes would get a rival by chance.
            probabilities = probabilities * np.exp(trust * proxy_odds)
        expected.append(csr_array(from_marks(votes >= _NEGLIGIBLE_SHARE).multiply(votes), dtype=np.float32))
        block_rows.append(rows)
        probabilities[not_rivals] = -1
        rivals[rows] = likeliest(probabilities, rivals.shape[1])

    rival_lead = rival_score - label_score
    if surprise:
        values = np.column_stack([surprise(labels, label_score), label_score, rival_lead])
        log_odds = logit(USUAL_RATE) + values[:, 0]
    else:
        by_proxy = _weighed_by_class(odds_against, labels, classes, np.bincount(training, minlength=len(labels)))
        alone = P_WRONG.alone_intercept + P_WRONG.alone_lead * balanced_lead
        values = _feature_matrix(trust * by_proxy + (1 - trust) * alone, label_score, rival_lead, classes)
        log_odds = P_WRONG.intercept + values @ P_WRONG.weights
    confirmed = (rival_lead <= 0) | (label_score >= P_WRONG.confirming_share)
    row_order = np.argsort(np.concatenate(block_rows))
    return LabelFeatures(log_odds, values, confirmed, usual, rivals, vstack(expected, "csr")[row_order])


def _chances(probabilities: np.ndarray, recorded: Cells, not_rivals: Cells) -> tuple[np.ndarray, np.ndarray]:
    """Of each label, and of its best rival. A row's other labels do not compete."""
    others = probabilities.copy()
    others[not_rivals] = 0
    in_play = np.maximum(probabilities[recorded] + others.sum(axis=1), LEAST_CHANCE)
    return probabilities[recorded] / in_play, others.max(axis=1) / in_play


def trust_in(proxy: Answers, labels: np.ndarray, training: np.ndarray) -> float:
    """From 0 to 1, by the chance that it favours a class more on a row of that class than on a row of another."""
    own, other = np.random.default_rng(0).choice(training, (2, _PAIRS if len(training) else 0))
    differ = labels[own] != labels[other]
    if not differ.any():
        return 1.0
    classes = labels[own[differ]]

    def support(rows: np.ndarray) -> np.ndarray:
        return at(proxy.accept[rows], classes) if proxy.support is None else proxy.support[rows, classes]

    auc = (1 + np.sign(support(own[differ]) - support(other[differ])).mean(dtype=float)) / 2
    return float(np.interp(auc, [P_WRONG.unreadable, P_WRONG.readable], [0, 1]))


def _balanced_lead(scores: np.ndarray, class_sizes: np.ndarray, recorded: Cells, not_rivals: Cells) -> np.ndarray:
    """The best rival's lead if all classes were as large. Otherwise every row of a rare class would look wrong."""
    balanced = scores.clip(_LEAST_SCORE) / class_sizes
    balanced /= balanced.sum(axis=1, keepdims=True)
    own = balanced[recorded]
    balanced[not_rivals] = 0
    return balanced.max(axis=1) - own


def _weighed_by_class(odds_against: np.ndarray, labels: np.ndarray, classes: int, weight: np.ndarray) -> np.ndarray:
    """A proxy that seldom accepts a class on its own rows is more likely misreading it than right every time."""
    accepted = expit(-2 * odds_against) * weight
    class_acceptance = (np.bincount(labels, accepted, classes) + 0.5) / (np.bincount(labels, weight, classes) + 1)
    return odds_against.clip(P_WRONG.surest_accept, P_WRONG.surest_reject) * class_acceptance[labels]


def _feature_matrix(
    proxy_against: np.ndarray, label_score: np.ndarray, rival_lead: np.ndarray, classes: int
) -> np.ndarray:
    crowding = np.clip(np.log(classes / P_WRONG.few_classes), 0, P_WRONG.max_crowding)
    columns = {
        Feature.PROXY_AGAINST: proxy_against,
        Feature.OUT_OF_SAMPLE_FOR: label_score,
        Feature.RIVAL_LEAD: rival_lead * crowding,
        Feature.CROWDING: np.full(len(label_score), crowding),
    }
    return np.column_stack([columns[feature] for feature in Feature])


def weighed_verdicts(
    blind: np.ndarray, confirmed: np.ndarray, p_wrong: np.ndarray, trained: bool = False
) -> np.ndarray:
    """The proxy's verdicts, with the out-of-sample model heard. Neither of the two alone makes a label unsupported.

    Once p_wrong has been `trained` by people's answers, it can also clear a label that the proxy rejects.
    """
    convincing = p_wrong >= P_WRONG.convincing_p_wrong
    accepted = blind == Verdict.SUPPORTED
    cleared = (trained | (blind == Verdict.UNDECIDED)) & (p_wrong < P_WRONG.harmless_p_wrong)
    cases = {
        Verdict.UNJUDGED: blind == Verdict.UNJUDGED,
        Verdict.UNSUPPORTED: convincing & ~accepted & ~confirmed,
        Verdict.SUPPORTED: (accepted & ~convincing) | cleared,
    }
    return np.select(list(cases.values()), list(cases), Verdict.UNDECIDED).astype(np.int8)


def verdicts_by_p_wrong(confirmed: np.ndarray, p_wrong: np.ndarray) -> np.ndarray:
    """A label is in doubt once it is likelier to be wrong than labels are in general."""
    cases = [(p_wrong >= P_WRONG.convincing_p_wrong) & ~confirmed, p_wrong < USUAL_RATE]
    return np.select(cases, [Verdict.UNSUPPORTED, Verdict.SUPPORTED], Verdict.UNDECIDED).astype(np.int8)
