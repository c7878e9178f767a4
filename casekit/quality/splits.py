"""Learning from the rows of a split, of which it is known only that each has one of a few classes.

This is self-training on partial labels. Each row's classes start from their descriptions, and are then revised by those
of its neighbours in the split, until the split falls into clusters:

    guess = softmax(a × the description's log-odds + b × the class's share of the other rows' guesses nearby)
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import softmax

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import is_among
from casekit.quality.kernel_ridge import GaussianKernel
from casekit.stats.ridge import penalised_inverse
from casekit.stats.sets import sizes

OfRows = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class SplitParameters:
    """Chosen on the classes of Banking77 and of Gainesville, merged as in `benchmarks.product.recoding`."""

    described: float = 0.7
    nearby: float = 7.0
    # So much of a class's mean lead over the split is taken off, or a broadly worded class would take every row.
    # All of it suits classes of one size, and none suits very unequal ones.
    balance: float = 0.5
    rounds: int = 10


SPLITS = SplitParameters()
_NEARBY = GaussianKernel(penalty=1.0, shared=1.0, near=2.0)
_MOST_IN_A_SPLIT = 1500  # texts: the work is cubic in these
_MOST_GUESSED = 10_000  # a larger corpus's splits are sampled at the rate that leaves so many of its texts
_LEAST_KEPT = 0.01  # of a guess, so that a split into hundreds of classes stays sparse


def among_candidates(probabilities: np.ndarray, candidates: csr_array) -> np.ndarray:
    """Rows by classes, given that a row with `candidates` has one of them. Other rows stay as they are."""
    odds = candidates.toarray() * probabilities.clip(np.finfo(np.float32).tiny)
    totals = odds.sum(axis=1, keepdims=True)
    return np.divide(odds, totals, out=probabilities.astype(float), where=totals > 0).astype(probabilities.dtype)


def guessed_labels(corpus: Corpus, rows: np.ndarray, taught: csr_array, described: OfRows, topics: OfRows) -> csr_array:
    """Texts by classes: probabilities for these `rows` of splits, or for a sample of them.

    `described` gives rows' log-odds for every class, and `topics` their unit vectors.
    """
    guesses = csr_array(taught.shape, dtype=np.float32)
    for classes, open_rows, sorted_rows in _splits(corpus, rows, taught):
        known = taught[sorted_rows][:, classes].toarray()
        vectors = topics(np.append(open_rows, sorted_rows))
        guess = self_trained(described(open_rows)[:, classes], vectors, known).astype(np.float32)
        places, kept = np.nonzero(guess >= _LEAST_KEPT)
        guesses += csr_array((guess[places, kept], (open_rows[places], classes[kept])), taught.shape)
    return guesses


def self_trained(log_odds: np.ndarray, vectors: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Rows by candidates. `vectors` are those of the rows with `log_odds`, and then of those whose class is `known`."""
    inverse = penalised_inverse(_NEARBY(vectors, vectors), _NEARBY.penalty)
    from_the_others = (np.eye(len(vectors)) - inverse / np.diag(inverse)[:, None])[: len(log_odds)]

    def balanced(scores: np.ndarray) -> np.ndarray:
        return scores - SPLITS.balance * scores.mean(axis=0)

    described = SPLITS.described * balanced(log_odds)
    guess = softmax(described, axis=1)
    for _ in range(SPLITS.rounds):
        guess = softmax(described + SPLITS.nearby * balanced(from_the_others @ np.vstack([guess, known])), axis=1)
    return guess


def _splits(corpus: Corpus, rows: np.ndarray, taught: csr_array) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Each set of candidates, with distinct texts: some of the `rows`, and some that have been given a class."""
    split_of_category, splits = pd.factorize(corpus.categories["classes"].map(frozenset))
    split = np.append(split_of_category, -1)[corpus.category_of]
    share = min(1, _MOST_GUESSED / len(corpus.texts))
    is_taught = sizes(taught) > 0

    def distinct(members: np.ndarray) -> np.ndarray:
        """In the order of their keys, which is random."""
        return members[np.unique(corpus.gist_keys[members], return_index=True)[1]][:_MOST_IN_A_SPLIT]

    rows = rows[~is_among(corpus.gist_keys[rows], corpus.gist_keys[is_taught])]
    for number, places in pd.Series(rows).groupby(split[rows]).indices.items():
        open_rows = distinct(rows[places])[: int(np.ceil(share * len(places)))]
        yield np.array(sorted(splits[number])), open_rows, distinct(np.flatnonzero(is_taught & (split == number)))
