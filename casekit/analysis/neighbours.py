"""Telling policy from slips: are similar texts in the same group filed the same way?

This is a model of the recorded labels. It learns the institution's policy, so it never votes.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from casekit.analysis.sets import row_of_entry, select

_NEIGHBOURS = 15
_LIFT = 0.15
_MIN_SIMILARITY = 0.1
_COMPARISONS = 40_000_000  # past this, neighbours are sought in a sample of each group
_BLOCK = 1_000_000


def filed_alike(
    texts: pd.Series, labels: np.ndarray, group: np.ndarray, rows: np.ndarray, order: np.ndarray
) -> np.ndarray:
    """For each of `rows`, whether its nearest neighbours, itself left out, have its label more often than the group.

    A majority would ask too much: a policy often covers only some of the texts that share its words. Two
    neighbours must agree, so that one repeated slip is not a policy. `order` is a random number for each row,
    which picks the sample and breaks ties.
    """
    alike = np.zeros(len(rows), dtype=bool)
    if not len(rows):
        return alike
    most = int(np.clip(_COMPARISONS // len(rows), 400, 20_000))
    shuffled = np.lexsort((order, group))
    starts = np.searchsorted(group[shuffled], np.arange(group.max() + 2))
    asking = pd.Series(rows).groupby(group[rows]).indices
    pools = {g: shuffled[starts[g] : starts[g + 1]][:most] for g in asking}
    used = np.unique(np.concatenate([rows, *pools.values()]))
    vectors = _tfidf(texts.iloc[used])
    for g, positions in asking.items():
        pool = pools[g]
        usual = np.bincount(labels[pool], minlength=labels[rows[positions]].max() + 1) / len(pool)
        needed = np.minimum(usual + _LIFT * (1 - usual), 2 / 3)
        candidates = csr_array(vectors[np.searchsorted(used, pool)].T)
        for block in np.array_split(positions, -(-len(positions) * len(pool) // _BLOCK)):
            similarity = (vectors[np.searchsorted(used, rows[block])] @ candidates).toarray()
            similarity[rows[block, None] == pool] = 0
            count = min(_NEIGHBOURS, len(pool))
            nearest = np.argpartition(-similarity, count - 1, axis=1)[:, :count]
            close = np.take_along_axis(similarity, nearest, axis=1)
            weight, own = np.where(close < _MIN_SIMILARITY, 0, close**2), labels[rows[block]]
            same = weight * (labels[pool[nearest]] == own[:, None])
            alike[block] = (np.count_nonzero(same, axis=1) >= 2) & (same.sum(1) >= needed[own] * weight.sum(1))
    return alike


def _tfidf(texts: pd.Series) -> csr_array:
    """Unit vectors over five-letter word stems. Arrow does this several times faster than scikit-learn."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    lists = pc.utf8_split_whitespace(pa.array(texts.str[:500].str.lower()))
    tokens, spellings = pd.factorize(pd.array(pc.list_flatten(lists), dtype="str"))
    words = pd.Series(spellings).str.replace(r"[^\pL]+", "", regex=True)
    stems = pd.factorize(words.str[:5])[0]
    useful = (~words.isin(ENGLISH_STOP_WORDS) & (words.str.len() > 1)).to_numpy()[tokens]
    owner = np.repeat(np.arange(len(texts)), pc.list_value_length(lists).to_numpy())
    cells = owner[useful], stems[tokens[useful]]
    vectors = csr_array((np.ones(len(cells[0]), dtype=np.float32), cells), shape=(len(texts), len(stems) + 1))
    spread = np.bincount(vectors.indices, minlength=vectors.shape[1])
    vectors = select(vectors, spread[vectors.indices] > 1)
    vectors.data = (1 + np.log(len(texts) / spread[vectors.indices])).astype(np.float32)
    owner = row_of_entry(vectors)
    vectors.data /= np.sqrt(np.bincount(owner, vectors.data**2))[owner]
    return vectors
