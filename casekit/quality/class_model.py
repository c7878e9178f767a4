"""The one model of which class a text belongs to, for any number of classes and of labels.

It is a conditional logit, which joins what the classes' descriptions say of a text with how similar texts are filed:

    log P(class | text) = a × the proxy's log-odds, or without a proxy the likeness of text and class in spelling
                          + b × the class's share of similar texts + c × the log of that share
                          + d × log(its share of the texts that are closest in meaning)
                          + Σ e(level) × log(the share of similar texts under its heading at that level) - constant

A rare class thus borrows from its headings, and a class far from the text's branch of the tree has little chance.
The few weights are fitted to each corpus, so a witness that tells nothing there gets none.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack
from scipy.special import expit, logit, softmax

from casekit.quality.kernel_ridge import GaussianKernel, KernelRidge
from casekit.quality.out_of_sample import OutOfSample, unit_vectors
from casekit.quality.splits import guessed_labels
from casekit.stats.answers import Answers
from casekit.stats.ridge import Ridge, Scored
from casekit.stats.sets import one_hot, only_rows, sizes

USUAL_RATE = 0.15  # of wrong labels, where nothing better is known: about what the paper found
LEAST_CHANCE = 1e-9

_SPELLING_IN_ODDS = 25  # which gives a cosine of character n-grams about the weight that a proxy's log-odds get
_LEAST_SHARE = 0.01  # added to the shares of similar texts, which are noise below that
# The weights start from about what they come to on the corpora of `benchmarks.product.first_run`, and on job
# advertisements for the levels. They are held there as firmly as by so many rows, which matters only in a small file.
_DESCRIBED_ALONE = 0.8
_USUAL_WEIGHTS = (0.3, 1.0, 1.0, 0.3)
_USUAL_FOR_LEVELS = 1.2
_IMAGINED_ROWS = 10
# So few weights need no more rows than this, nor rows times classes.
_FITTED_ROWS = 2000
_FITTED_CELLS = 2_000_000

# The shares are linear in a text's features, and blur classes that differ in a word. A Gaussian kernel on the
# embeddings tells those apart. From half this sharpness to all of it, four corpora's accuracy stays within 0.005.
_CLOSEST = GaussianKernel(penalty=0.3, shared=1.0, near=2.0)
_MOST_CLOSEST = 4000  # labelled texts: fitting is cubic in these
_MOST_PRODUCTS = 1e11  # in reading a whole corpus by that kernel: a few seconds. A larger one does without

# For familiarity, labelled texts times their features: one new text then takes a few milliseconds.
_COMPARED_CELLS = 8_000_000
_COMPARED_AT_ONCE = 500  # texts, each with a likeness to every labelled one


class NewTexts(NamedTuple):
    """Texts outside the corpus. They need a `proxy`'s reading, with its embeddings, if the model has a proxy."""

    gists: pd.Series
    proxy: Answers | None


class Reading(NamedTuple):
    """Rows by classes: the `shares` of similar texts that are filed under each, and its `probabilities`."""

    rows: np.ndarray
    shares: np.ndarray
    probabilities: np.ndarray


class _Witnesses(NamedTuple):
    """Rows by classes: the log-odds as each class is `described`, and its shares of similar and of `closest` texts."""

    described: np.ndarray
    shares: np.ndarray
    closest: np.ndarray | None


@dataclass(frozen=True, eq=False)
class ClassModel:
    """It learns from `taught`, which has the classes of each of `corpus.texts`. Each fit is kept.

    It also learns from its own guesses for the rows of splits, unless they are `left_out`.
    """

    out_of_sample: OutOfSample
    proxy: Answers | None
    taught: csr_array
    left_out: np.ndarray | None = None

    @classmethod
    def of(cls, out_of_sample: OutOfSample, proxy: Answers | None, labels: csr_array) -> "ClassModel":
        """`labels` may end with the audited rows. Those that are held out teach nothing."""
        unlabelled = csr_array((len(out_of_sample.corpus.texts) - labels.shape[0], labels.shape[1]), dtype=np.int32)
        model = cls(out_of_sample, proxy, vstack([labels, unlabelled], "csr"))
        return model if out_of_sample.held_out is None else model.fitted_to(out_of_sample.is_training)

    @cached_property
    def labels(self) -> csr_array:
        """`taught`, for the audited rows."""
        return self.taught[: len(self.out_of_sample.corpus)]

    def fitted_to(self, rows: np.ndarray) -> "ClassModel":
        """Learning only from the marked `rows`. The marks may end with the audited rows."""
        rows = np.pad(rows, (0, self.taught.shape[0] - len(rows)))
        return replace(self, taught=only_rows(self.taught, rows), left_out=~rows)

    def read(self, rows: np.ndarray) -> Iterator[Reading]:
        """Some of `corpus.texts`, in blocks, each as if it and its near-copies had not been seen."""
        for block, witnesses in self._witnesses(rows):
            yield Reading(block, witnesses.shares, self._probabilities(witnesses))

    def of_rows(self, rows: np.ndarray) -> Iterator[Scored]:
        """The probabilities of `read`."""
        return (Scored(reading.rows, reading.probabilities) for reading in self.read(rows))

    def of_new(self, texts: NewTexts) -> Iterator[Scored]:
        """Each class's probability, by place in `texts`."""
        for places, gists, embeddings in self._in_blocks(texts, self._ridge.rows_at_once):
            vectors = self.out_of_sample.features_of(gists, [] if embeddings is None else [embeddings])
            described = self._described(texts.proxy, places, vectors)
            closest = self._shares_of_closest(embeddings, np.full(len(places), -1))
            yield Scored(places, self._probabilities(_Witnesses(described, self._ridge.predict(vectors), closest)))

    def p_wrong_of_new(self, texts: NewTexts, labels: np.ndarray) -> np.ndarray:
        """`labels` has a class for each text. Where it has -1, the result is NaN."""
        chance = [scores[np.arange(len(places)), labels[places]] for places, scores in self.of_new(texts)]
        log_odds = logit(USUAL_RATE) + self.surprise(labels, np.concatenate([[], *chance]))
        return np.where(labels >= 0, expit(log_odds), np.nan)

    def surprise(self, labels: np.ndarray, chance: np.ndarray) -> np.ndarray:
        """The log of how much likelier a slip is to give each label than its text, which has that `chance` of it.

        By Bayes' rule, it adds to the log-odds that the label is wrong. A slip is taken to give another row's label
        or any class, half and half.
        """
        counts = self.taught.sum(axis=0)
        by_a_slip = (counts[labels] / max(1, counts.sum()) + 1 / len(counts)) / 2
        return np.log(by_a_slip / np.maximum(chance, LEAST_CHANCE))

    def familiarity_of_rows(self, rows: np.ndarray) -> np.ndarray:
        """Each one's cosine, from 0, with the nearest labelled text that is no near-copy of it."""
        nearest = np.zeros(len(rows))
        for start in range(0, len(rows), _COMPARED_AT_ONCE):
            block = slice(start, start + _COMPARED_AT_ONCE)
            nearest[block] = self._nearest(self._topics(rows[block]), self._left_out(rows[block], len(self._compared)))
        return nearest

    def familiarity_of_new(self, texts: NewTexts) -> np.ndarray:
        nearest = np.zeros(len(texts.gists))
        for places, gists, embeddings in self._in_blocks(texts, _COMPARED_AT_ONCE):
            topics = self.out_of_sample.features_of(gists, []) if embeddings is None else unit_vectors(embeddings)
            nearest[places] = self._nearest(topics, np.full(len(places), -1))
        return nearest

    @cached_property
    def weights(self) -> np.ndarray:
        """Of the terms, by maximum likelihood of some rows' labels, each predicted without itself."""
        usual = np.array([*_USUAL_WEIGHTS, *(_USUAL_FOR_LEVELS / len(self._levels) for _ in self._levels)])
        alone = _DESCRIBED_ALONE * (np.arange(len(usual)) == 0)
        pool = self._ridge.pool
        if len(pool) < 2:
            return alone
        # Similar texts can only name a class that has some. This is the Good-Turing chance that a text's class has.
        counts = np.bincount(self._targets.indices)
        coverage = 1 - (counts == 1).sum() / counts.sum()
        start = coverage * usual + (1 - coverage) * alone
        rows = pool[sizes(self._guessed)[pool] == 0][: min(_FITTED_ROWS, _FITTED_CELLS // self.taught.shape[1])]
        if len(rows) < 2:  # a guess would only confirm the terms that made it
            return start.round(1)
        terms = np.concatenate([np.stack([*self._terms(block)]) for _, block in self._witnesses(rows)], axis=1)
        fitted = _conditional_logit(terms, self._targets[rows].toarray(), start)
        return fitted.round(1)  # so that no one row's label shows in them

    @cached_property
    def _stand_in(self) -> np.ndarray:
        """As the out-of-sample model's. A row that has been given a class joins the rows that have its very text."""
        stand_in = self.out_of_sample.stand_in.copy()
        rows = np.flatnonzero(sizes(self.taught))
        given = rows >= len(self.out_of_sample.corpus)
        if given.any():
            of_first_copy = pd.Series(stand_in[rows]).groupby(self.out_of_sample.text_keys[rows]).transform("first")
            stand_in[rows[given]] = of_first_copy[given]
        return stand_in

    @cached_property
    def _targets(self) -> csr_array:
        """For each row that stands in for others, the mean of their labels."""
        rows = np.flatnonzero(sizes(self.taught))
        stand_in = self._stand_in[rows]
        members = csr_array((1 / np.bincount(stand_in)[stand_in], (stand_in, rows)), (self.taught.shape[0],) * 2)
        return members @ self.taught + self._guessed

    @cached_property
    def _guessed(self) -> csr_array:
        """For the rows of splits. There are none if the proxy has read only the audited rows."""
        corpus = self.out_of_sample.corpus
        rows = np.flatnonzero(sizes(corpus.candidates))
        if self.left_out is not None:
            rows = rows[~self.left_out[rows]]
        if not len(rows) or (self.proxy and (len(self.proxy.state) < len(corpus.texts) or not self.proxy.asked.all())):
            return csr_array(self.taught.shape, dtype=np.float32)

        def described(rows: np.ndarray) -> np.ndarray:
            vectors = np.zeros(0) if self.proxy else self.out_of_sample.features(rows)
            return self._described(self.proxy, rows, vectors)

        return guessed_labels(corpus, rows, self.taught, described, self._topics)

    @cached_property
    def _ridge(self) -> Ridge:
        return self.out_of_sample.fit(self._targets, is_a_guess=sizes(self._guessed) > 0)

    @cached_property
    def _closest(self) -> KernelRidge | None:
        """None without embeddings, with under two texts a class, or where it would take long."""
        embeddings = self.out_of_sample.embeddings
        rows = self._ridge.pool[:_MOST_CLOSEST]
        texts, classes = self.taught.shape
        if embeddings is None or len(rows) < 2 * classes:
            return None
        if texts * len(rows) * (embeddings.shape[1] + classes) > _MOST_PRODUCTS:
            return None
        return KernelRidge.fit(_CLOSEST, unit_vectors(embeddings[rows]), self._targets[rows].toarray())

    @cached_property
    def _compared(self) -> np.ndarray:
        """The topics of the first labelled texts."""
        pool = self._ridge.pool
        return self._topics(pool[: _COMPARED_CELLS // self._topics(pool[:1]).shape[1]])

    @cached_property
    def _levels(self) -> Sequence[tuple[np.ndarray, csr_array]]:
        """For each level, each class's heading: as a number, and as classes by headings."""
        levels = self.out_of_sample.corpus.rubric.levels
        return [(heading, one_hot(heading, heading.max() + 1).astype(np.float32)) for heading in levels]

    def _witnesses(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, _Witnesses]]:
        embeddings = self.out_of_sample.embeddings
        for block, vectors in self._ridge.blocks(rows):
            shares = self._ridge.predict_without(vectors, self._stand_in[block])
            shares = self.out_of_sample.with_own_probabilities(block, shares)
            of_block = None if embeddings is None else embeddings[block]
            closest = self._shares_of_closest(of_block, self._left_out(block, _MOST_CLOSEST))
            yield block, _Witnesses(self._described(self.proxy, block, vectors), shares, closest)

    def _left_out(self, rows: np.ndarray, among: int) -> np.ndarray:
        """The place of each row's stand-in `among` so many first texts of the pool, or -1."""
        places = self._ridge.place_in_pool(self._stand_in[rows])
        return np.where(places < among, places, -1)

    def _shares_of_closest(self, embeddings: np.ndarray | None, left_out: np.ndarray) -> np.ndarray | None:
        if embeddings is None or self._closest is None:
            return None
        return self._closest.predict_without(unit_vectors(embeddings), left_out)

    def _described(self, proxy: Answers | None, rows: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """The log-odds of each class by its description alone."""
        if self.proxy and proxy:
            return graded(proxy, rows)
        return _SPELLING_IN_ODDS * self.out_of_sample.likeness_to_classes(vectors)

    def _terms(self, witnesses: _Witnesses) -> Iterator[np.ndarray]:
        shares = witnesses.shares.astype(np.float32, copy=False)
        log_shares = _log_share(shares)
        yield witnesses.described.astype(np.float32, copy=False)
        yield shares
        yield log_shares
        yield log_shares if witnesses.closest is None else _log_share(witnesses.closest)
        for heading, members in self._levels:
            yield _log_share(shares @ members).take(heading, axis=1)

    def _probabilities(self, witnesses: _Witnesses) -> np.ndarray:
        logits = np.zeros(witnesses.shares.shape, np.float32)
        for weight, term in zip(self.weights.tolist(), self._terms(witnesses), strict=True):
            logits += weight * term
        return softmax(logits, axis=1)

    def _in_blocks(self, texts: NewTexts, step: int) -> Iterator[tuple[np.ndarray, pd.Series, np.ndarray | None]]:
        """Their places, their gists and, if the corpus's texts have embeddings, theirs."""
        if self.proxy and not texts.proxy:
            raise ValueError("New texts need the reading of the judge that read the corpus.")
        embeddings = texts.proxy.embeddings if texts.proxy and self.out_of_sample.embeddings is not None else None
        for start in range(0, len(texts.gists), step):
            places = np.arange(start, min(start + step, len(texts.gists)))
            yield places, texts.gists.iloc[start : start + step], None if embeddings is None else embeddings[places]

    def _topics(self, rows: np.ndarray) -> np.ndarray:
        """Unit vectors for what the texts are about: their embeddings, or without those their n-grams."""
        if self.out_of_sample.embeddings is None:
            return self.out_of_sample.features_of(self.out_of_sample.corpus.gists.iloc[rows], [])
        return unit_vectors(self.out_of_sample.embeddings[rows])

    def _nearest(self, topics: np.ndarray, left_out: np.ndarray) -> np.ndarray:
        likeness = topics @ self._compared.T
        likeness[left_out >= 0, left_out[left_out >= 0]] = 0
        return likeness.max(axis=1, initial=0)


def likeliest(probabilities: np.ndarray, count: int) -> np.ndarray:
    """Each row's `count` best classes, in order."""
    best = np.sort(np.argpartition(probabilities, -count, axis=1)[:, -count:], axis=1)
    order = np.argsort(-np.take_along_axis(probabilities, best, axis=1), axis=1, kind="stable")
    return np.take_along_axis(best, order, axis=1)


def graded(proxy: Answers, rows: np.ndarray) -> np.ndarray:
    """The proxy's log-odds for every class on these rows. One that gives only sets is taken as 90% right."""
    if proxy.support is None:
        support = np.where(proxy.answered[rows, None], 0.1 + 0.8 * proxy.accept[rows].toarray(), 0.5)
        return _clipped_logit(support)
    support = proxy.support[rows]
    if support.dtype == np.float16:  # which has few enough values to look them up
        return _LOGIT_OF_FLOAT16[support.view(np.uint16)]
    return _clipped_logit(support.astype(np.float32))


def _clipped_logit(support: np.ndarray) -> np.ndarray:
    return logit(support.clip(1e-4, 1 - 1e-3))


_LOGIT_OF_FLOAT16 = _clipped_logit(np.arange(2**14, dtype=np.uint16).view(np.float16).astype(np.float32))  # 0 to 2


def _log_share(shares: np.ndarray) -> np.ndarray:
    return np.log(shares.clip(0) + np.float32(_LEAST_SHARE))


def _conditional_logit(terms: np.ndarray, labels: np.ndarray, start: np.ndarray) -> np.ndarray:
    """The weights, none negative, of `terms` by rows by classes. A row's several `labels` count as one in all."""
    from scipy.optimize import minimize

    by_cell = terms.reshape(len(terms), -1)
    observed = by_cell @ (labels / labels.sum(axis=1, keepdims=True)).ravel()

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = (weights.astype(np.float32) @ by_cell).reshape(labels.shape)
        highest = logits.max(axis=1, keepdims=True)
        odds = np.exp(logits - highest)
        totals = odds.sum(axis=1, keepdims=True)
        pull = _IMAGINED_ROWS * (weights - start)
        value = (highest + np.log(totals)).sum(dtype=float) - weights @ observed + pull @ (weights - start) / 2
        return value, by_cell @ (odds / totals).ravel() - observed + pull

    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(start), tol=1e-6).x
