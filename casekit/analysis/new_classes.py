"""Among catch-all texts, the groups that have no home in the class list."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from casekit.analysis.sets import one_hot

_NEIGHBOURS = 8
# A candidate's texts are this alike, beside those of a typical class. Average linkage joins the loosest last.
_TIGHTNESS = 0.6
_BLOCK = 1000


def apartness(vague: np.ndarray, filed: np.ndarray) -> np.ndarray:
    """For each catch-all vector, how far its nearest texts are other catch-alls rather than `filed` ones.

    It is 1 if all are, and 0 if no more are than of any text's.
    """
    both, apart = np.vstack([vague, filed]), np.zeros(len(vague))
    count = min(_NEIGHBOURS, len(both) - 1)
    usual = len(vague) / len(both)
    for start in range(0, len(vague), _BLOCK):
        alike = vague[start : start + _BLOCK] @ both.T
        alike[np.arange(len(alike)), start + np.arange(len(alike))] = -np.inf
        nearest = np.argpartition(-alike, count - 1, axis=1)[:, :count]
        apart[start : start + _BLOCK] = ((nearest < len(vague)).mean(axis=1) - usual) / (1 - usual)
    return apart


def class_tightness(filed: np.ndarray, labels: np.ndarray) -> float:
    """The mean similarity of two texts of one class, for the class of the median row. Vectors have length 1."""
    counts = np.bincount(labels)
    sums = one_hot(labels, len(counts)).T @ filed
    mean = ((sums**2).sum(axis=1) - counts) / np.maximum(counts * (counts - 1), 1)
    return float(np.median(mean[labels]))


def groups(vectors: np.ndarray, tightness: float) -> list[np.ndarray]:
    """Positions of vectors that hang together about as well as a class does, each group's most typical first."""
    if len(vectors) < 2:
        return []
    distance = (1 - vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].clip(0)
    number = fcluster(linkage(distance, "average"), 1 - _TIGHTNESS * tightness, "distance")
    members = [np.flatnonzero(number == own) for own in np.unique(number)]
    return [own[np.argsort(-vectors[own] @ vectors[own].mean(axis=0), kind="stable")] for own in members]


def closeness(
    vectors: np.ndarray, classes: np.ndarray, filed: np.ndarray, labels: np.ndarray, rank: int = 1
) -> np.ndarray:
    """Each vector's similarity to the nearest filed text of its class, or the `rank`th nearest; NaN without one."""
    found = np.full(len(vectors), np.nan)
    for k in np.unique(classes):
        own, kin = np.flatnonzero(classes == k), filed[labels == k]
        if len(kin) >= rank:
            found[own] = np.partition(vectors[own] @ kin.T, -rank, axis=1)[:, -rank]
    return found
