"""Training targets from recorded labels and votes."""

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_array

from casekit.stats.sets import one_hot, only_rows, select, sizes
from casekit.stats.votes import Votes

_CELLS = 20_000_000  # made dense at once


def multi_hot(votes: Votes, labels: np.ndarray, soft: bool, without: np.ndarray | None = None) -> csr_array:
    """The recorded label at 1, with the consensus set at 1 or, if `soft`, every class at its vote.

    On the rows marked in `without`, the recorded label is left out.
    """
    judged = votes.share if soft else votes.consensus
    recorded = one_hot(labels, judged.shape[1])
    if without is not None:
        judged = judged - only_rows(csr_array(judged.multiply(recorded)), without)
        recorded = only_rows(recorded, ~without)
    union = csr_array(judged.maximum(recorded))
    return select(union, union.data > 0).sorted_indices()


def with_p_wrong(values: csr_array, rows: np.ndarray, p_wrong: np.ndarray, suggested: np.ndarray) -> csr_array:
    """On these rows, the label keeps 1 - p_wrong, and the `suggested` class gets the rest."""
    p_wrong = p_wrong.round(4)
    scale = np.ones(values.shape[0])
    scale[rows] = 1 - p_wrong
    moved = csr_array((p_wrong, (rows, suggested)), shape=values.shape)
    return csr_array(values.multiply(scale[:, None]) + moved).sorted_indices()


def training_targets(kind: str, labels: np.ndarray, votes: Votes, seed: int) -> np.ndarray | csr_array:
    """A class for each row, or for "sets" a multi-hot matrix.

    "relabel" gives each rejected row the judges' best class. "random" is its control: the same rows get a
    random other class.
    """
    if kind == "sets":
        return multi_hot(votes, labels, soft=False)
    classes = votes.consensus.shape[1]
    random_other = (labels + np.random.default_rng(seed).integers(1, classes, len(labels))) % classes
    replacement = {"raw": labels, "relabel": votes.best, "random": random_other}[kind]
    return np.where(votes.unsupported & (votes.best >= 0), replacement, labels).astype(np.int32)


def number_lists(values: csr_array, shown: csr_array) -> pd.arrays.ArrowExtensionArray:
    """Each row's number for every class, as a column of lists. Floats, because losses want them.

    In a row that has classes under `shown`, the others are NaN.
    """
    width = values.shape[1]
    lists = []
    step = max(1, _CELLS // width)
    for start in range(0, values.shape[0], step):
        block = values[start : start + step].astype(np.float32).toarray()
        listed = shown[start : start + step]
        if listed.nnz:
            block[(sizes(listed) > 0)[:, None] & (listed.toarray() == 0) & (block == 0)] = np.nan
        lists.append(pa.ListArray.from_arrays(np.arange(0, block.size + 1, width), block.ravel()))
    return pd.arrays.ArrowExtensionArray(pa.chunked_array(lists))
