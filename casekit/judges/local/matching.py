"""Scoring embedded texts against a rubric, adapted to the corpus without its labels.

Scores are in units of their own spread across classes, so that thresholds carry over between models and
rubrics. docs/method.md describes each step.
"""

import re
from collections.abc import Sequence
from functools import reduce

import numpy as np
from scipy.special import entr, softmax

from casekit.corpus.rubric import Class

Fit = dict[str, np.ndarray]

_WHOLE_WEIGHT = 0.6  # the whole description against its best phrase
_TEMPERATURE = 0.2  # low, so that a text counts almost only for the class that it matches best
_SELF_TRAINING = 0.5  # the corpus's own centroids against the descriptions
_DESCRIPTION_ROWS = 5  # a description counts as this many texts in its class's centroid
_PRIOR_WEIGHT = 0.3  # of a class's log frequency; more lets large classes swallow small ones
_PRIOR_TEMPERATURE = 0.3
_PRIOR_ROWS = 5  # added to each class's count
_VARIED = 0.85  # a corpus is fully varied at this share of the greatest entropy over classes
_ROUNDS = 5  # the alternating fits below have settled by then
_TRUST_ROWS = 30  # with this many texts, the corpus is half trusted


def phrases(item: Class) -> list[str]:
    """The whole description, then the name, each phrase and each example."""
    pieces = re.split(r"[,;]\s*(?:or |and )?", item.description or item.words)
    return [item.gloss, *dict.fromkeys(filter(None, map(str.strip, [item.words, *pieces, *item.examples])))]


def similarity(texts: np.ndarray, anchors: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Texts by classes. Each class's anchors, in the order of `phrases`, begin at its entry in `starts`."""
    cosines = texts @ anchors.T
    whole = cosines[:, starts].copy()
    cosines[:, starts] = -1
    return _centred(_WHOLE_WEIGHT * whole + (1 - _WHOLE_WEIGHT) * np.maximum.reduceat(cosines, starts, axis=1))


def fit_scores(
    texts: Sequence[np.ndarray], anchors: Sequence[np.ndarray], starts: np.ndarray, weights: np.ndarray
) -> Fit:
    """Fit to a sample of texts. `texts` and `anchors` have an array of vectors for each of the `weights`."""
    rows, classes = len(texts[0]), len(starts)
    trust = rows / (rows + _TRUST_ROWS)
    matches = [similarity(x, a, starts) for x, a in zip(texts, anchors, strict=True)]
    match, match_weights = _blend(matches, weights)

    # Some classes score high on any text. That shows only in a varied corpus: where one class dominates,
    # removing it would hand that class's texts to its neighbours.
    belief = softmax(match / _TEMPERATURE, axis=1)
    variety = min(1.0, entr(belief.mean(0)).sum() / np.log(classes) / _VARIED) ** 2
    offset = -trust * variety * _background(match, belief)
    scale = _spread(match + offset)
    first = (match + offset) / scale

    belief = softmax(first / _TEMPERATURE, axis=1)
    centroids = [_unit(belief.T @ x + _DESCRIPTION_ROWS * a[starts]) for x, a in zip(texts, anchors, strict=True)]
    near, near_weights = _blend([_centred(x @ c.T) for x, c in zip(texts, centroids, strict=True)], weights)
    share = _SELF_TRAINING * trust
    second = (1 - share) * first + share * near
    unit = _spread(second)

    prior = np.zeros(classes)
    for _ in range(_ROUNDS):
        counts = softmax((second / unit + prior) / _PRIOR_TEMPERATURE, axis=1).sum(0)
        prior = _PRIOR_WEIGHT * np.log((counts + _PRIOR_ROWS) / (rows + _PRIOR_ROWS * classes) + 0.5 / classes)
    keep = (1 - share) / scale / unit
    return {
        "match_weights": keep * match_weights,
        "centroids": np.hstack([c * w * share / unit for c, w in zip(centroids, near_weights, strict=True)]),
        "offset": keep * offset + prior,
    }


def scores(texts: Sequence[np.ndarray], anchors: Sequence[np.ndarray], starts: np.ndarray, fit: Fit) -> np.ndarray:
    """Texts by classes. A text's scores depend on the fit and on no other text."""
    models = zip(texts, anchors, fit["match_weights"], strict=True)
    match = sum(weight * similarity(x, a, starts) for x, a, weight in models)
    return match + np.hstack(texts) @ fit["centroids"].T + fit["offset"]


def _background(match: np.ndarray, belief: np.ndarray) -> np.ndarray:
    """Each class's score on texts of other classes, with every other class counting about equally."""
    other = 1 - belief
    weight = (belief / (belief.sum(0) + _PRIOR_ROWS)).sum(1, keepdims=True) * other
    by_class = np.zeros(match.shape[1])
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


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
