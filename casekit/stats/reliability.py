"""Agreement among reviewers, or among coders."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from casekit.stats.answers import Answers
from casekit.stats.sets import distinct, sizes


def krippendorff_alpha(reviewers: Sequence[Answers], weight: np.ndarray) -> float | None:
    """Over the rows that two or more reviewers answered, each with its `weight`."""
    rows = [np.flatnonzero(reviewer.answered & (weight > 0)) for reviewer in reviewers]
    sets = vstack([reviewer.accept[own] for reviewer, own in zip(reviewers, rows, strict=True)], format="csr")
    return alpha_of_sets(sets, np.concatenate(rows), weight)


def alpha_of_sets(sets: csr_array, item: np.ndarray, weight: np.ndarray) -> float | None:
    """1 - observed / expected disagreement, with Jaccard distance; for single classes, that is the nominal alpha.

    Each of `sets` is one answer about an `item`, which has a `weight`. None if no item has two, or all are alike.
    """
    answers = np.bincount(item, minlength=len(weight))
    pairable = answers[item] >= 2
    if not pairable.any():
        return None
    weight = weight / weight[answers >= 2].mean()
    values, value = distinct(sets[pairable])
    item = item[pairable]

    by_item = csr_array((np.ones(len(item)), (item, value)), (len(weight), values.shape[0]))
    coincidences = by_item.T @ by_item.multiply((weight / np.maximum(answers - 1, 1))[:, None])
    counts = by_item.T @ weight
    likeness = _jaccard_between(values)
    observed = coincidences.sum() - coincidences.multiply(likeness).sum()
    expected = (counts.sum() ** 2 - counts @ (likeness @ counts)) / (counts.sum() - 1)
    return float(1 - observed / expected) if values.shape[0] > 1 else None


def _jaccard_between(sets: csr_array) -> csr_array:
    """For each pair of distinct sets. The empty one is like itself."""
    shared = (sets @ sets.T).tocoo()
    size = sizes(sets)
    likeness = shared.data / (size[shared.row] + size[shared.col] - shared.data)
    empty = np.flatnonzero(size == 0)
    places = np.append(shared.row, empty), np.append(shared.col, empty)
    return csr_array((np.append(likeness, np.ones(len(empty))), places), shared.shape)


def disputes(sets: csr_array, item: np.ndarray) -> pd.Series:
    """By pair of classes, the items on which one answer has the first and another the second; the commonest first."""
    given = pd.DataFrame({"item": np.repeat(item, sizes(sets)), "code": sets.indices})
    ticks = given.value_counts().reset_index()
    contested = ticks[ticks["count"] < np.bincount(item)[ticks["item"]]]
    pairs = contested.merge(contested, on="item", suffixes=("_a", "_b")).query("code_a < code_b")
    return pairs.groupby(["code_a", "code_b"]).size().sort_values(ascending=False, kind="stable")
