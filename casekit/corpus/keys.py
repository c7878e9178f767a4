"""Stable keys for texts and rows, and seeded random numbers that follow them.

The store holds these keys, so changing how they are computed is a change of its format.
"""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def key_of(text: str) -> int:
    return int(keys_of([text])[0])


def keys_of(texts: Iterable[str]) -> np.ndarray:
    return np.frombuffer(b"".join([blake2b(text.encode(), digest_size=8).digest() for text in texts]), dtype="<i8")


def is_among(keys: ArrayLike, others: ArrayLike) -> np.ndarray:
    """`np.isin`, which takes ten times as long on a million numbers that lie so far apart."""
    return pd.Index(np.asarray(keys, np.int64)).isin(np.asarray(others, np.int64))


def same_corpus(keys: np.ndarray, others: np.ndarray) -> bool:
    """Whether two sets of text keys are one corpus at different times: half of the smaller is in the other.

    A DataFrame has no name to go by, and a file's name changes with every export.
    """
    if np.array_equal(keys, others):
        return True
    ours = pd.unique(keys)
    theirs = pd.unique(others)
    shared = len(ours) + len(theirs) - len(pd.unique(np.concatenate([ours, theirs])))
    return shared > 0 and 2 * shared >= min(len(ours), len(theirs))


def digest(text: str) -> str:
    """A key long enough that two paid requests never share one."""
    return blake2b(text.encode(), digest_size=16).hexdigest()


def scramble(keys: np.ndarray, salt: int | np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser over key plus salt."""
    bits = keys.view(np.uint64) + np.atleast_1d(salt).astype(np.int64).view(np.uint64)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (bits ^ (bits >> np.uint64(31))).view(np.int64)


def uniform(keys: np.ndarray, purpose: str, seed: int) -> np.ndarray:
    """A number in [0, 1) for each key, the same whatever other rows exist or how they are ordered."""
    bits = scramble(keys, key_of(f"{purpose} {seed}")).view(np.uint64)
    return (bits >> np.uint64(11)) / 2.0**53  # a float holds 53 bits exactly
