"""The proxy and the out-of-sample model, among hundreds or thousands of classes.

There, neither finds the very class of most texts, and most classes have a row or none. So one model of the recorded
labels joins them, a conditional logit:

    log P(class | text) = a × the proxy's log-odds + b × log(the class's share of similar texts)
                          + Σ c(level) × log(that share for the class's heading at that level) - constant

A rare class thus borrows from its headings, and a label far from the text's branch of the tree has little chance.
The few weights are fitted to each corpus, so a witness that tells nothing there gets none.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import logit, logsumexp

from casekit.quality.label_features import P_WRONG, LabelFeatures
from casekit.stats.ridge import Scored
from casekit.stats.sets import from_marks, one_hot
from casekit.stats.votes import Verdict

_LEAST_SHARE = 0.01  # added to the out-of-sample model's shares, which are noise below that
_LEAST_CHANCE = 1e-9
_NEGLIGIBLE_CHANCE = 0.06  # leaving out smaller ones keeps the matrix sparse
_FITTED_CELLS = 2_000_000  # rows times classes: a few hundred rows are enough for so few weights
_WRONG_SHARE = 0.15  # of labels, before anything is known of them
# The weights are held towards those of the proxy, the out-of-sample model and all levels together on Polish job
# advertisements, as firmly as by this many rows. That matters only in a very small file.
_USUAL_WEIGHTS = (0.4, 1.0, 1.2)
_IMAGINED_ROWS = 10

Proxy = Callable[[np.ndarray], np.ndarray]  # from rows to their log-odds for each class


@dataclass(frozen=True)
class ClassModel:
    """`levels` has each class's heading at each level."""

    proxy: Proxy
    levels: Sequence[np.ndarray]
    weights: np.ndarray

    @classmethod
    def fit(cls, proxy: Proxy, levels: Sequence[np.ndarray], block: Scored, labels: np.ndarray) -> "ClassModel":
        """By maximum likelihood of the `labels` of a block's rows."""
        from scipy.optimize import minimize

        for_proxy, for_out_of_sample, for_levels = _USUAL_WEIGHTS
        usual = np.array([for_proxy, for_out_of_sample, *(for_levels / len(levels) for _ in levels)])
        model = cls(proxy, levels, usual)
        rows = len(labels)
        terms = np.stack(list(model._terms(block)))
        own = terms[:, np.arange(rows), labels].sum(axis=1)
        by_cell = terms.reshape(len(terms), -1)

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            logits = (weights.astype(np.float32) @ by_cell).reshape(terms.shape[1:])
            totals = logsumexp(logits, axis=1, keepdims=True)
            expected = by_cell @ np.exp(logits - totals).ravel()
            pull = _IMAGINED_ROWS * (weights - usual)
            return totals.sum(dtype=float) - weights @ own + pull @ (weights - usual) / 2, expected - own + pull

        if not rows:
            return model
        fitted = minimize(loss, usual, jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(usual), tol=1e-5)
        return cls(proxy, levels, fitted.x.round(1))  # so that no one row's label shows in them

    def logits(self, block: Scored) -> np.ndarray:
        total = np.zeros_like(block.scores, dtype=np.float32)
        for weight, term in zip(self.weights.tolist(), self._terms(block), strict=True):
            total += weight * term
        return total

    def _terms(self, block: Scored) -> Iterable[np.ndarray]:
        scores = block.scores.astype(np.float32, copy=False)
        yield self.proxy(block.rows)
        yield _log_share(scores)
        for heading in self.levels:
            yield _log_share(scores @ one_hot(heading, heading.max() + 1).astype(np.float32)).take(heading, axis=1)


def fitted_class_model(
    proxy: Proxy, levels: Sequence[np.ndarray], block: Scored, labels: np.ndarray, training: np.ndarray
) -> ClassModel:
    """To the first of the block's rows that are among the `training` rows."""
    fitted = np.flatnonzero(np.isin(block.rows, training))[: _FITTED_CELLS // block.scores.shape[1]]
    rows = block.rows[fitted]
    return ClassModel.fit(proxy, levels, Scored(rows, block.scores[fitted]), labels[rows])


def features_among_many(
    proxy: Proxy,
    out_of_sample: Iterable[Scored],
    levels: Sequence[np.ndarray],
    labels: np.ndarray,
    all_labels: csr_array,
    training: np.ndarray,
    most_rivals: int,
) -> LabelFeatures:
    """As `label_features`. The blocks of `out_of_sample` must come in random order, since the first is fitted to.

    By Bayes' rule, the odds that a label is wrong are the prior odds, times the chance that a slip gives this label,
    over the chance that the text has it. A slip is taken to give another row's label or any class, half and half.
    """
    classes = all_labels.shape[1]
    own_chance, rival_chance = np.zeros((2, len(labels)))
    usual = np.zeros(len(labels), np.int32)
    rivals = np.zeros((len(labels), min(most_rivals, classes - 1)), np.int32)
    expected_blocks = []
    block_rows = []
    model = None
    for block in out_of_sample:
        model = model or fitted_class_model(proxy, levels, block, labels, training)
        rows = block.rows
        logits = model.logits(block)
        own = (np.arange(len(rows)), labels[rows])
        recorded = all_labels[rows].nonzero()
        usual[rows] = block.scores.argmax(axis=1)
        chance = np.exp(logits - logits.max(axis=1, keepdims=True))
        chance /= chance.sum(axis=1, keepdims=True)
        expected_blocks.append(csr_array(from_marks(chance >= _NEGLIGIBLE_CHANCE).multiply(chance), dtype=np.float32))
        block_rows.append(rows)

        of_label = chance[own]
        chance[recorded] = 0
        logits[recorded] = -np.inf
        in_play = np.maximum(of_label + chance.sum(axis=1), _LEAST_CHANCE)  # a row's other labels do not compete
        own_chance[rows] = of_label / in_play
        rival_chance[rows] = chance.max(axis=1) / in_play
        rivals[rows] = _best(logits, rivals.shape[1])

    counts = np.bincount(labels[training], minlength=classes)
    by_a_slip = (counts[labels] / max(1, len(training)) + 1 / classes) / 2
    surprise = np.log(by_a_slip / np.maximum(own_chance, _LEAST_CHANCE))
    return LabelFeatures(
        log_odds=logit(_WRONG_SHARE) + surprise,
        values=np.column_stack([surprise, own_chance, rival_chance - own_chance]),
        confirmed=(own_chance >= rival_chance) | (own_chance >= P_WRONG.confirming_share),
        usual=usual,
        rivals=rivals,
        expected=vstack(expected_blocks, "csr")[np.argsort(np.concatenate(block_rows))],
    )


def verdicts_by_p_wrong(confirmed: np.ndarray, p_wrong: np.ndarray) -> np.ndarray:
    """A label is in doubt once it is likelier to be wrong than labels are in general."""
    cases = [(p_wrong >= P_WRONG.convincing_p_wrong) & ~confirmed, p_wrong < _WRONG_SHARE]
    return np.select(cases, [Verdict.UNSUPPORTED, Verdict.SUPPORTED], Verdict.UNDECIDED).astype(np.int8)


def _log_share(scores: np.ndarray) -> np.ndarray:
    return np.log(scores.clip(0) + np.float32(_LEAST_SHARE))


def _best(logits: np.ndarray, count: int) -> np.ndarray:
    """Each row's `count` best classes, in order."""
    best = np.argpartition(logits, -count, axis=1)[:, -count:]
    return np.take_along_axis(
        best, np.argsort(-np.take_along_axis(logits, best, axis=1), axis=1, kind="stable"), axis=1
    )
