"""Scoring embedded texts against a rubric, adapted to the corpus without its labels.

Scores are in units of their own spread across classes, so that thresholds carry over between models and
rubrics. docs/method.md describes each step.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy.special import entr, softmax

from casekit.corpus.classes import Class

Fit = dict[str, np.ndarray]


@dataclass(frozen=True)
class MatchingParameters:
    """The local judge's parameters. No benchmark refits them.

    They were chosen with Honolulu, Gainesville, CFPB, Banking77 and NLU++ in view, and the weights of spelling with
    the seven corpora of `benchmarks.product.first_run`. That benchmark and `quality` measure the result. Stored
    scores depend on these values, so a change needs a new method number in judge.py.
    """

    # The views of a text. Spelling's weight is beside all the models' 1. Outside English the model is weaker, and
    # shared words say as much.
    spelling_in_english: float = 0.1
    spelling_elsewhere: float = 1.0
    # Spelling gets that weight in full if it correlates this well with the models. With class names in another
    # language than the texts, it does not, and is left out.
    spelling_correlation: float = 0.25
    whole_weight: float = 0.6  # the whole description against its best phrase

    # Adapting to the corpus.
    trust_rows: int = 30  # with this many texts, the corpus is half trusted
    varied_entropy: float = 0.85  # a corpus is fully varied at this share of the greatest entropy over classes
    temperature: float = 0.2  # low, so that a text counts almost only for the class that it matches best
    self_training: float = 0.5  # the corpus's centroids against the descriptions
    description_rows: int = 5  # a description counts as this many texts in its class's centroid
    prior_weight: float = 0.3  # of a class's log frequency; more lets large classes swallow small ones
    prior_temperature: float = 0.3
    prior_rows: int = 5  # added to each class's count

    # In units of the scores' spread: a class this close to the best is accepted, and one this far behind rejected.
    # Chosen so that sets are about as large as the five vendors' on Honolulu.
    accept_gap: float = 0.55
    reject_gap: float = 1.6


MATCHING = MatchingParameters()
_ROUNDS = 5  # the alternating fits below have settled by then


def phrases(item: Class) -> list[str]:
    """The whole description, then the name, each phrase and each example."""
    if item.words.lower().startswith("not ") and not (item.description or item.examples):
        return ["another topic"] * 2  # to an embedding, "not network" is about networks
    pieces = re.split(r"[,;]\s*(?:or |and )?", item.description or item.words)
    return [item.gloss, *dict.fromkeys(filter(None, map(str.strip, [item.words, *pieces, *item.examples])))]


@dataclass(frozen=True)
class Anchors:
    """The classes in one view. A text's similarity to a class is linear in its vector, but for the best phrase.

    So `linear` holds all of that for a class with one phrase, and only the classes that have `several` keep their
    `phrases`, which begin at `starts`. With thousands of bare titles, that saves most of the work.
    """

    whole: np.ndarray
    linear: np.ndarray
    several: np.ndarray
    phrases: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, vectors: np.ndarray, counts: np.ndarray) -> "Anchors":
        """From the `vectors` of each class's `phrases` in turn, of which there are `counts`."""
        first = np.cumsum(counts) - counts
        several = counts > 2
        phrase_weight = 1 - MATCHING.whole_weight
        linear = MATCHING.whole_weight * vectors[first]
        linear[~several] += phrase_weight * vectors[first[~several] + 1]
        is_kept = np.repeat(several, counts)
        is_kept[first] = False
        kept = counts[several] - 1
        return cls(vectors[first], linear, several, phrase_weight * vectors[is_kept], np.cumsum(kept) - kept)

    def similarity(self, texts: np.ndarray) -> np.ndarray:
        """Texts by classes."""
        match = texts @ self.linear.T
        match[:, self.several] += self.best_phrase(texts)
        return _centred(match)

    def best_phrase(self, texts: np.ndarray) -> np.ndarray:
        """Texts by the classes that have `several`."""
        return np.maximum.reduceat(self.phrases @ texts.T, self.starts).T


def fit_scores(
    texts: Sequence[np.ndarray], anchors: Sequence[Anchors], matches: Sequence[np.ndarray], weights: np.ndarray
) -> Fit:
    """Fit to a sample of texts. Each view has their vectors, its anchors, the `matches` of the two, and a weight."""
    trust = len(texts[0]) / (len(texts[0]) + MATCHING.trust_rows)
    match, match_weights = _blend(matches, weights)

    offset = _background_offset(match, trust)
    match_spread = _spread(match + offset)
    by_description = (match + offset) / match_spread

    centroids = _centroids(texts, [view.whole for view in anchors], by_description)
    nearness = [_centred(vectors @ centroid.T) for vectors, centroid in zip(texts, centroids, strict=True)]
    by_centroid, centroid_weights = _blend(nearness, weights)
    centroid_share = MATCHING.self_training * trust
    combined = (1 - centroid_share) * by_description + centroid_share * by_centroid
    spread = _spread(combined)

    # Every step is linear in a text's vectors and similarities, so all fold into these three arrays.
    match_factor = (1 - centroid_share) / match_spread / spread
    weighted_centroids = [
        centroid * weight * centroid_share / spread
        for centroid, weight in zip(centroids, centroid_weights, strict=True)
    ]
    return {
        "match_weights": match_factor * match_weights,
        "centroids": np.hstack(weighted_centroids),
        "offset": match_factor * offset + _log_prior(combined / spread),
    }


def scorer(anchors: Sequence[Anchors], fit: Fit) -> Callable[[Sequence[np.ndarray]], np.ndarray]:
    """From texts' vectors in each view to their scores by class, which depend on the fit and on no other text."""
    weights = fit["match_weights"].tolist()
    linear = np.hstack([weight * view.linear for view, weight in zip(anchors, weights, strict=True)])
    linear += fit["centroids"]

    def scores(texts: Sequence[np.ndarray]) -> np.ndarray:
        total = np.hstack(texts) @ linear.T
        for vectors, view, weight in zip(texts, anchors, weights, strict=True):
            total[:, view.several] += weight * view.best_phrase(vectors)
        total += fit["offset"]
        return total

    return scores


def _background_offset(match: np.ndarray, trust: float) -> np.ndarray:
    """What to add to each class's score, since some classes score high on any text.

    That shows only in a varied corpus: where one class dominates, removing it would hand that class's texts to
    its neighbours.
    """
    belief = softmax(match / MATCHING.temperature, axis=1)
    entropy_share = entr(belief.mean(0)).sum() / np.log(match.shape[1])
    variety = min(1.0, entropy_share / MATCHING.varied_entropy) ** 2
    return -float(trust * variety) * _background(match, belief)


def _centroids(texts: Sequence[np.ndarray], descriptions: Sequence[np.ndarray], match: np.ndarray) -> list[np.ndarray]:
    """For each view, the direction of each class's description together with the texts that the class wins."""
    belief = softmax(match / MATCHING.temperature, axis=1)
    return [
        unit_length(belief.T @ vectors + MATCHING.description_rows * description)
        for vectors, description in zip(texts, descriptions, strict=True)
    ]


def _log_prior(match: np.ndarray) -> np.ndarray:
    """A bonus for the classes that win often: their smoothed log frequency, estimated in turns as in EM."""
    rows, classes = match.shape
    prior = np.zeros(classes, np.float32)
    for _ in range(_ROUNDS):
        counts = softmax((match + prior) / MATCHING.prior_temperature, axis=1).sum(0)
        frequency = (counts + MATCHING.prior_rows) / (rows + MATCHING.prior_rows * classes)
        prior = MATCHING.prior_weight * np.log(frequency + 0.5 / classes)
    return prior


def _background(match: np.ndarray, belief: np.ndarray) -> np.ndarray:
    """Each class's score on texts of other classes, with every other class counting about equally."""
    other = 1 - belief
    weight = (belief / (belief.sum(0) + MATCHING.prior_rows)).sum(1, keepdims=True) * other
    by_class = np.zeros(match.shape[1], np.float32)
    for _ in range(_ROUNDS):
        by_text = ((match - by_class) * other).sum(1, keepdims=True) / other.sum(1, keepdims=True)
        by_class = ((match - by_text) * weight).sum(0) / (weight.sum(0) + 1e-9)
    return by_class


def _blend(parts: Sequence[np.ndarray], shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The parts' sum at these shares, each scaled to a spread of 1; and the factor that each part got."""
    weights = (shares / [_spread(part) for part in parts]).astype(np.float32)
    total = reduce(np.add, (weight * part for weight, part in zip(weights, parts, strict=True)))
    return total / _spread(total), weights / _spread(total)


def _centred(values: np.ndarray) -> np.ndarray:
    return values - values.mean(1, keepdims=True)


def _spread(values: np.ndarray) -> float:
    return max(float(_centred(values).std()), 1e-6)


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
