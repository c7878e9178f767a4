"""Changes to a class list that show in the texts: a class got a new name, or a code a new meaning.

`benchmarks.product.class_changes` measures how many planted changes are found, and how many others are claimed.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import comb

from casekit.stats.sets import one_hot

_LEAST_ROWS = 5  # under each name, or on each side of a day
STRAYS = 0.05  # the share of a name's rows that may lie on the wrong side of the day
_CHANCE = 0.001  # that two classes in use all along would be so cleanly split in time
_ALIKE = 0.5  # halfway from unrelated texts, at 0, to texts of one class, at 1
_LEAST_WITHIN = 0.05  # taken for the cosine within a looser class, which would otherwise be like anything


class DatedTexts(NamedTuple):
    """For each text: its vector, centred and of length 1; its class; and its day, from 1970."""

    vectors: np.ndarray
    labels: np.ndarray
    days: np.ndarray


def renamed_classes(vectors: np.ndarray, labels: np.ndarray, days: np.ndarray) -> dict[int, int]:
    """Each old class with its new one: the old name stops when the new one starts, and their texts are alike."""
    classes = np.flatnonzero(np.bincount(labels) >= _LEAST_ROWS)
    if len(classes) < 2:
        return {}
    rows = np.bincount(labels)[classes]
    by_class = pd.Series(days).groupby(labels)
    start = by_class.quantile(STRAYS, interpolation="lower")[classes].to_numpy()
    stop = by_class.quantile(1 - STRAYS, interpolation="higher")[classes].to_numpy()

    # Old names go by row, and new ones by column.
    in_turn = (start >= stop[:, None]) & (stop > start[:, None]) & (comb(rows + rows[:, None], rows) * _CHANCE >= 1)

    centres = _centres(vectors, labels, classes)
    likeness = in_turn * (centres @ centres.T)
    steps = csr_array(likeness >= _ALIKE)
    likeness[(steps @ steps).nonzero()] = 0  # a class that was renamed twice goes by way of its middle name
    return {
        int(classes[old]): int(classes[new])
        for old, new in enumerate(likeness.argmax(axis=1))
        if likeness[old, new] >= _ALIKE and likeness[:, new].argmax() == old
    }


def renumberings(vectors: np.ndarray, labels: np.ndarray, days: np.ndarray) -> list[tuple[int, int, int]]:
    """(day, code, meaning): before that day, the code had the kind of text that the class `meaning` has had since.

    That class must have changed or begun then too. Texts that only drift with the seasons pass to no other code. One
    code alone cannot be told from a class that lost a topic to a new one, so at least two must change on the day.
    """
    gains = {}
    for k in np.flatnonzero(np.bincount(labels) >= 2 * _LEAST_ROWS).tolist():
        rows = np.flatnonzero(labels == k)
        gain = _gains(vectors[rows], days[rows])
        if len(gain) and _changed(vectors[rows], days[rows] >= gain.idxmax()):
            gains[k] = gain

    found = []
    while len(gains) > 1:
        # Codes change together, and between them they fix the day better than any one does.
        day = int(pd.DataFrame(gains).sort_index().bfill().sum(axis=1).idxmax())
        moved = _moved_on(vectors, labels, days >= day, list(gains))
        found += [(day, code, meaning) for code, meaning in moved.items() if len(moved) > 1]
        explained = moved or [max(gains, key=lambda k: gains[k].max())]
        gains = {k: gain for k, gain in gains.items() if k not in explained}
    return sorted(found)


def _gains(vectors: np.ndarray, days: np.ndarray) -> pd.Series:
    """By each day that could be the first of a new kind of text, the sum of squares between the two sides."""
    order = np.argsort(days, kind="stable")
    first_days, before = np.unique(days[order], return_index=True)
    enough = (before >= _LEAST_ROWS) & (len(days) - before >= _LEAST_ROWS)
    first_days = first_days[enough]
    before = before[enough]
    sums = (vectors[order] - vectors.mean(axis=0)).cumsum(axis=0)[before - 1]
    return pd.Series((sums**2).sum(axis=1) * len(days) / (before * (len(days) - before)), first_days)


def _changed(vectors: np.ndarray, is_later: np.ndarray) -> bool:
    earlier, later = _centres(vectors, is_later.astype(int), np.arange(2))
    return bool(earlier @ later < _ALIKE)


def _moved_on(vectors: np.ndarray, labels: np.ndarray, is_later: np.ndarray, suspects: list[int]) -> dict[int, int]:
    """Those of the `suspects` whose earlier texts went to another class, with that class."""
    classes = np.arange(labels.max() + 1)
    earlier, later = (_centres(vectors[side], labels[side], classes) for side in (~is_later, is_later))
    kept = (earlier * later).sum(axis=1).clip(0)  # how like its own past each class is
    lead = earlier[suspects] @ later.T - np.maximum(kept[suspects, None], kept)
    best = zip(suspects, lead.argmax(axis=1).tolist(), lead.max(axis=1), strict=True)
    return {code: meaning for code, meaning, by in best if by >= _ALIKE and later[code].any()}


def _centres(vectors: np.ndarray, labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Scaled so that the product of two is their likeness: 1 if their texts are as alike as those within each.

    A class with too few rows is like nothing.
    """
    members = one_hot(labels, max(classes.max(), labels.max(initial=0)) + 1).T
    sums = (members @ vectors)[classes]
    rows = members.sum(axis=1)[classes]
    within = (((sums**2).sum(axis=1) - rows) / np.maximum(rows * (rows - 1), 1)).clip(_LEAST_WITHIN)
    return sums * ((rows >= _LEAST_ROWS) / np.maximum(rows, 1) / np.sqrt(within))[:, None]
