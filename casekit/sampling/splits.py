"""A test split that is stored when it is made, and found again by row key."""

import numpy as np

from casekit.corpus.config import Split
from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import is_among, uniform
from casekit.store.store import Store

_MOST_TESTED = 4  # at most one row in this many


def frozen_split(corpus: Corpus, store: Store, split: Split) -> np.ndarray:
    """Which rows are test rows: about `test_rows` a group, at most a quarter of it, stratified by class.

    Once a group has test rows they stay as they are, and rows added to it later are for training.
    """
    name = f"split/{split.test_rows}/{split.seed}"
    stored = (store.get(name) or {"keys": np.zeros(0, dtype=np.int64)})["keys"]
    test = is_among(corpus.label_keys, stored)
    group = corpus.facet("group")[0]
    group_sizes = np.bincount(group)
    has_test_rows = np.bincount(group, test) > 0
    quota = np.where(has_test_rows, 0, np.minimum(split.test_rows, group_sizes // _MOST_TESTED))

    # Systematic sampling: with each group's rows in order of class, evenly spaced picks give each class its share.
    order = np.lexsort((uniform(corpus.label_keys, "split", split.seed), corpus.labels.code, group))
    size = group_sizes[group[order]]
    wanted = quota[group[order]]
    group_starts = np.cumsum(group_sizes) - group_sizes
    rank = np.arange(len(order)) - group_starts[group[order]]

    def picks_before(rank: np.ndarray) -> np.ndarray:
        return (rank * wanted + size // 2) // size

    picked = order[picks_before(rank + 1) > picks_before(rank)]
    if len(picked):
        test[picked] = True
        store.put(name, {"keys": np.union1d(stored, corpus.label_keys[picked])})
    return corpus.labels.rows_with(test)


def is_test(corpus: Corpus) -> np.ndarray:
    """Marks the test rows; none if there is no split."""
    if "split" not in corpus.rows:
        return np.zeros(len(corpus), dtype=bool)
    return corpus.rows["split"].str.lower().isin(["test", "testing"]).to_numpy()
