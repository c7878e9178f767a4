"""Groups of texts that are copies or near-copies of each other, in time that grows linearly.

Texts are compared as sets of word pairs (shingles). MinHash with locality-sensitive hashing proposes, for each text, a
few shorter ones, and the exact Jaccard index decides.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from casekit.stats.char_ngrams import UNSPACED, spaced
from casekit.stats.sets import jaccard, ones, select, sizes

MOST_COMPARED = 250_000  # distinct texts; with more, only exact copies are grouped, which spares minutes
_ALIKE = 0.6  # a sentence of six words and the same with three more are just that alike
# Wording that very many texts share is a form, and no sign of copying. What is left without it must be alike too.
_COMMON_SHARE = 0.05
_COMMON_TEXTS = 50
_ALIKE_WITHOUT_COMMON = 0.5
_BANDS = 12  # of two hashes each, which propose over 95% of such pairs
_CHARS = 3000
_BLOCK = 50_000


def near_copy_groups(texts: pd.Series, keys: np.ndarray) -> np.ndarray:
    """For each text, the position of the first one of its group. Equal texts have equal `keys`."""
    _, first, distinct = np.unique(keys, return_index=True, return_inverse=True)
    leader = _leaders(texts.iloc[first]) if len(first) <= MOST_COMPARED else np.arange(len(first))
    _, first_of_group, group = np.unique(leader[distinct], return_index=True, return_inverse=True)
    return first_of_group[group]


def _leaders(texts: pd.Series) -> np.ndarray:
    """Each text points to the shortest one that it is a near-copy of, and from there on to that one's."""
    every, hashes = _shingles(texts)
    texts_with = np.bincount(every.indices, minlength=1)
    rare = select(every, texts_with[every.indices] <= max(_COMMON_TEXTS, _COMMON_SHARE * len(texts)))
    shortest_first = np.argsort(sizes(every), kind="stable")
    rank = np.argsort(shortest_first)

    best = rank.copy()
    pairs = _candidates(rare, hashes, shortest_first)
    for start in range(0, len(pairs), _BLOCK):
        text, other = pairs[start : start + _BLOCK].T
        alike = jaccard(every[text], every[other]) >= _ALIKE
        text = text[alike]
        other = other[alike]
        alike = jaccard(rare[text], rare[other]) >= _ALIKE_WITHOUT_COMMON
        np.minimum.at(best, text[alike], rank[other[alike]])
    leader = shortest_first[best]
    while (leader[leader] != leader).any():
        leader = leader[leader]
    return leader


def _candidates(sets: csr_array, hashes: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Pairs of a text and the first one in `order` that has the same minimum hashes in some band."""
    filled = np.flatnonzero(sizes(sets))
    entries = hashes[sets.indices]
    order = order[sizes(sets)[order] > 0]
    pairs = [np.zeros(0, dtype=np.int64)]
    multipliers = np.random.default_rng(0).integers(2**63, size=(_BANDS, 2), dtype=np.uint64) * 2 + 1
    for band in multipliers if len(filled) else ():
        bucket = np.zeros(sets.shape[0], dtype=np.uint64)
        bucket[filled] = sum(np.minimum.reduceat(entries * odd, sets.indptr[filled]) for odd in band)
        codes = pd.factorize(bucket[order])[0]
        first = order[np.unique(codes, return_index=True)[1]][codes]
        pairs.append((order.astype(np.int64) << 32 | first)[first != order])
    packed = np.unique(np.concatenate(pairs))
    return np.column_stack([packed >> 32, packed & (2**32 - 1)])


def _shingles(texts: pd.Series) -> tuple[csr_array, np.ndarray]:
    """Texts by shingles, and each shingle's hash. In a script without spaces, a character is a word."""
    lower = pa.array(texts.str[:_CHARS].str.lower(), type=pa.large_string())
    if not pc.all(pc.string_is_ascii(lower)).as_py():
        lower = pc.replace_substring_regex(lower, f"([{UNSPACED}])", r" \1 ")
    token_lists = pc.utf8_split_whitespace(lower)
    tokens, spellings = pd.factorize(pd.array(pc.list_flatten(token_lists), dtype="str"))
    words = spaced(pd.Series(spellings), r"[^\pL\pM\pN]+")
    is_word = (words != "").to_numpy()[tokens]
    word = pd.util.hash_array(words.to_numpy(dtype=object), categorize=False)[tokens[is_word]]
    text = np.repeat(np.arange(len(texts)), pc.list_value_length(token_lists).to_numpy())[is_word]
    previous = np.roll(word, 1) * (np.diff(text, prepend=-1) == 0)
    shingle, hashes = pd.factorize(pd.util.hash_array(word + previous * np.uint64(3)))
    entries = np.ones(len(text), dtype=np.int32), (text, shingle)
    return ones(csr_array(entries, shape=(len(texts), max(1, len(hashes))))), hashes
