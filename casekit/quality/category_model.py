"""Which class a whole native category belongs to, and how answers on its rows change that.

A model of the recorded labels learns a wrongly mapped category as right, so here none vouches for itself:

    score(class) = a × the proxy's mean log-odds for its texts + b × the class's share of categories with such texts
                 + c × the proxy's log-odds for its name       + d × the class's share of categories with such names

The shares are ridge regressions with one point for each category's name, and the category is left out of both.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import expit

from casekit.quality.class_model import graded
from casekit.quality.out_of_sample import unit_vectors
from casekit.stats.answers import Answers
from casekit.stats.ridge import Ridge
from casekit.stats.sets import one_hot, sizes


@dataclass(frozen=True)
class CategoryParameters:
    """Chosen with the first four corpora of `benchmarks.product.wrong_lines` in view, from a conditional logit."""

    texts_described: float = 1.3
    texts_filed: float = 3.0
    name_described: float = 0.1
    name_filed: float = 6.0
    penalty: float = 1.0  # on unit vectors, so one close neighbour gives its class about half
    lead: float = 2.0  # that another class needs: odds of 7 to 1, since most lines of a mapping are right
    trust_texts: int = 2  # with this many texts, a lead counts half

    # No reading makes a line surer than these log-odds, and they are held so firmly that three answers outweigh them.
    surest: float = 3.0
    firmness: float = 0.4


CATEGORIES = CategoryParameters()
_HALVINGS = 20  # of the range of log-odds, in the search for their mode


class Mappings(NamedTuple):
    """For each pair of a category's name and its classes: the name's number, those `classes`, and some `texts`."""

    name: np.ndarray
    classes: csr_array
    texts: Sequence[np.ndarray]


class Reading(NamedTuple):
    """For each mapping, the `log_odds` that it is wrong, and its best `rival` class or -1.

    `agrees` has, for each of their texts in turn, whether it reads like one of its mapping's classes or, if that has
    none, like its rival.
    """

    log_odds: np.ndarray
    rival: np.ndarray
    agrees: np.ndarray


def read_mappings(mappings: Mappings, proxy: Answers, names: Answers | None, barred: Sequence[int]) -> Reading:
    """`names` is the proxy's reading of each name, if it can give one. The `barred` classes are never a rival."""
    counts = np.array([len(texts) for texts in mappings.texts])
    of_name = one_hot(mappings.name, mappings.name.max() + 1).T
    classes_of_name = csr_array(of_name @ mappings.classes)
    by_texts = by_name = None
    if proxy.embeddings is not None:
        sums = np.array([unit_vectors(proxy.embeddings[texts]).sum(axis=0) for texts in mappings.texts])
        by_texts = _OtherCategories(of_name @ sums, classes_of_name)
    if names and names.embeddings is not None:
        by_name = _OtherCategories(names.embeddings, classes_of_name)

    lead = np.zeros(len(counts))
    rival = np.full(len(counts), -1)
    agrees = [np.zeros(0, dtype=bool)]
    for i in np.flatnonzero(counts).tolist():
        texts = mappings.texts[i]
        name = mappings.name[i : i + 1]
        own = mappings.classes[[i]].indices
        of_texts = CATEGORIES.texts_described * graded(proxy, texts)
        if by_texts and proxy.embeddings is not None:
            of_texts += CATEGORIES.texts_filed * by_texts.shares(proxy.embeddings[texts], name[0], own)
        of_texts[:, np.setdiff1d(barred, own).astype(int)] = -np.inf

        scores = of_texts.mean(axis=0)
        if by_name and names and names.embeddings is not None:
            scores += CATEGORIES.name_described * graded(names, name)[0]
            scores += CATEGORIES.name_filed * by_name.shares(names.embeddings[name], name[0], own)[0]
        of_own = scores[own].max(initial=-np.inf)
        scores[own] = -np.inf
        if np.isfinite(scores.max()):
            rival[i] = scores.argmax()
            lead[i] = scores.max() - of_own
        agrees.append(np.isin(of_texts.argmax(axis=1), own if len(own) else rival[i]))
    log_odds = lead * counts / (counts + CATEGORIES.trust_texts) - CATEGORIES.lead
    return Reading(log_odds.clip(-CATEGORIES.surest, CATEGORIES.surest), rival, np.concatenate(agrees))


class _OtherCategories:
    """How categories with similar `vectors` are mapped. Each counts once, whatever its rows."""

    def __init__(self, vectors: np.ndarray, classes: csr_array) -> None:
        vectors = unit_vectors(vectors)
        pool = np.flatnonzero(vectors.any(axis=1) & (sizes(classes) > 0))
        self._centre = vectors[pool].sum(axis=0) / max(1, len(pool))
        targets = csr_array(classes.multiply(1 / np.maximum(classes.sum(axis=1), 1)[:, None]))
        self._usual = targets[pool].sum(axis=0) / max(1, len(pool))
        self._feeders = np.bincount(classes[pool].indices, minlength=classes.shape[1])
        self._ridge = Ridge(lambda rows: self._centred(vectors[rows]), targets, pool, CATEGORIES.penalty)

    def _centred(self, vectors: np.ndarray) -> np.ndarray:
        return unit_vectors(unit_vectors(vectors) - self._centre)

    def shares(self, vectors: np.ndarray, name: int, own: np.ndarray) -> np.ndarray:
        """`vectors` by classes, without the category of that `name`, and above each class's usual share.

        Otherwise a class with many categories would draw the lines of every other.
        """
        shares = self._ridge.predict_without(self._centred(vectors), np.full(len(vectors), name)) - self._usual
        # No other category could show what a class looks like that only this one feeds, so none counts against it.
        alone = own[self._feeders[own] <= 1]
        mean = shares.mean(axis=0)
        shares[:, alone] += mean.max() - mean[alone]
        return shares


def after_answers(log_odds: np.ndarray, mapping: np.ndarray, rejected: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """The `log_odds` that each mapping's typical row is rejected, at their mode given some answers.

    It is a logistic model with an intercept b for each mapping: P(rejected) = expit(b + `excess`), the log-odds by
    which the row looked worse than its mapping's median. So the rows that were checked because they stood out say
    little against their category, and much for it if they are kept.
    """
    low = np.full(len(log_odds), -CATEGORIES.surest)
    high = -low
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        unexplained = np.bincount(mapping, rejected - expit(middle[mapping] + excess), len(log_odds))
        is_higher = unexplained > CATEGORIES.firmness * (middle - log_odds)
        low = np.where(is_higher, middle, low)
        high = np.where(is_higher, high, middle)
    return (low + high) / 2


def above_median(values: np.ndarray, mapping: np.ndarray) -> np.ndarray:
    return values - pd.Series(values).groupby(mapping).transform("median").to_numpy()
