"""Texts as TF-IDF vectors over their character n-grams, in any language and with no model.

N-grams stay inside words, so each distinct word is cut up once. They are hashed into a fixed number of
dimensions, with a random sign each, which keeps inner products as they were up to a little noise.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from unicodedata import category
from zlib import crc32

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

# Scripts that put no space between words: kana, Han and Thai.
UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\u0e00-\u0e7f"
_RUNS = re.compile(rf"(?P<unspaced>[{UNSPACED}]+)|[^\s{UNSPACED}]+")
_BUCKETS = 2**17  # n-grams are counted in this many, so that few share an inverse document frequency
_MAX_CHARS = 1000  # as much as the models read


@dataclass(frozen=True)
class CharNgramTfidf:
    """`idf` is each n-gram's smoothed inverse document frequency; 0 for one that at most one text has."""

    idf: np.ndarray

    @classmethod
    def fit(cls, texts: pd.Series) -> "CharNgramTfidf":
        words, grams = _factors(texts)
        # Counted by word, so a text with an n-gram in two words counts twice. That is close enough.
        document_frequency = np.minimum(np.bincount(words.indices, minlength=words.shape[1]) @ (grams > 0), len(texts))
        idf = np.where(document_frequency > 1, 1 + np.log((1 + len(texts)) / (1 + document_frequency)), 0)
        return cls(idf.astype(np.float32))

    def vectors(self, texts: pd.Series, dimensions: int) -> np.ndarray:
        """Unit vectors; zero for a text with no known n-gram."""
        words, grams = _factors(texts)
        sign = 1 - 2 * (grams.indices // dimensions % 2)
        weights = (grams.data * self.idf[grams.indices] * sign).astype(np.float32)
        hashed = csr_array((weights, grams.indices % dimensions, grams.indptr), shape=(grams.shape[0], dimensions))
        vectors = words @ hashed
        lengths = np.sqrt(csr_array((vectors.data**2, vectors.indices, vectors.indptr), vectors.shape).sum(axis=1))
        vectors.data /= np.repeat(np.maximum(lengths, 1e-9), np.diff(vectors.indptr))
        return vectors.toarray()


def spaced(texts: pd.Series, pattern: str) -> pd.Series:
    """With a space for each match, and none at the ends. Through Arrow: pandas 3.0.0 refuses Unicode classes."""
    replaced = pc.replace_substring_regex(pa.array(texts, type=pa.large_string()), pattern, " ")
    return pd.Series(pd.array(replaced, dtype="str"), index=texts.index).str.strip()


def _factors(texts: pd.Series) -> tuple[csr_array, csr_array]:
    """Texts by words, with sublinear counts; and words by n-gram buckets. Arrow splits much faster than Python."""
    openings = pa.array(texts.str[:_MAX_CHARS].str.lower(), type=pa.large_string())
    token_lists = pc.utf8_split_whitespace(openings)
    tokens, spellings = pd.factorize(pd.array(pc.list_flatten(token_lists), dtype="str"))
    word_of, words = pd.factorize(np.array([*map(_letters, spellings.tolist())], dtype=object))
    text_of = np.repeat(np.arange(len(texts)), pc.list_value_length(token_lists).to_numpy())
    counts = csr_array((np.ones(len(tokens), np.float32), (text_of, word_of[tokens])), shape=(len(texts), len(words)))
    counts.data = 1 + np.log(counts.data)
    buckets = [_buckets(word) for word in words.tolist()]
    ends = np.cumsum([0, *map(len, buckets)])
    columns = np.concatenate([np.zeros(0, np.int64), *buckets])
    return counts, csr_array((np.ones(len(columns), np.float32), columns, ends), shape=(len(words), _BUCKETS))


@lru_cache(maxsize=100_000)
def _letters(token: str) -> str:
    """Its letters and their marks, with a space for each run of anything else."""
    if token.isalpha():
        return token
    return " ".join("".join(char if category(char)[0] in "LM" else " " for char in token).split())


@lru_cache(maxsize=100_000)
def _buckets(word: str) -> np.ndarray:
    """Three to five letters with the word's edges marked; one or two in a script without spaces."""
    grams = []
    for run in _RUNS.finditer(word):
        piece, sizes = (run[0], (1, 2)) if run["unspaced"] else (f" {run[0]} ", (3, 4, 5))
        grams += [piece[i : i + size] for size in sizes for i in range(len(piece) - size + 1)]
    return np.unique(np.array([crc32(gram.encode()) % _BUCKETS for gram in grams], dtype=np.int64))
