"""Classes that were renamed: the old name stops when the new one starts, and their texts are alike."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import comb

from casekit.analysis.sets import one_hot


@dataclass(frozen=True)
class RenameThresholds:
    """None is fitted."""

    least_rows: int = 5  # under each name
    strays: float = 0.05  # the share of a name's rows that may lie on the wrong side of the day
    chance: float = 0.001  # that two classes in use all along would be so cleanly split in time
    likeness: float = 0.75  # of a text under one name to one under the other, beside that of two under one name
    least_within: float = 0.05  # taken for the latter in a looser class, which would otherwise be like anything


RENAMES = RenameThresholds()


def renamed_classes(vectors: np.ndarray, labels: np.ndarray, days: np.ndarray) -> dict[int, int]:
    """Each old class with its new one. `vectors` are the texts', centred and of length 1; `days` are their dates."""
    classes = np.flatnonzero(np.bincount(labels) >= RENAMES.least_rows)
    if len(classes) < 2:
        return {}
    rows, by_class = np.bincount(labels)[classes], pd.Series(days).groupby(labels)
    start = by_class.quantile(RENAMES.strays, interpolation="lower")[classes].to_numpy()
    stop = by_class.quantile(1 - RENAMES.strays, interpolation="higher")[classes].to_numpy()

    # Old names go by row, and new ones by column.
    in_turn = (
        (start >= stop[:, None]) & (stop > start[:, None]) & (comb(rows + rows[:, None], rows) * RENAMES.chance >= 1)
    )

    sums = (one_hot(labels, labels.max() + 1).T @ vectors)[classes]
    within = (((sums**2).sum(axis=1) - rows) / (rows * (rows - 1))).clip(RENAMES.least_within)
    likeness = in_turn * (sums @ sums.T) / np.outer(rows, rows) / np.sqrt(np.outer(within, within))
    return {
        int(classes[old]): int(classes[new])
        for old, new in enumerate(likeness.argmax(axis=1))
        if likeness[old, new] >= RENAMES.likeness and likeness[:, new].argmax() == old
    }
