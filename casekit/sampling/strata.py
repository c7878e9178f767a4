"""The order in which a stratum's texts are asked about, and the chance that this gives each.

The order is fixed when the stratum is made and never depends on an answer. It is sequential Poisson sampling: each
text gets a uniform number, and they are sorted by that over their size. So every stretch of the order is a
probability sample. So is every stretch of one group's texts in it, which lets each group be drawn from at its own pace.
"""

import numpy as np
import pandas as pd

from casekit.corpus.keys import uniform

# Added to each label's expected variance, so that one that the proxy is sure of keeps a quarter of the top chance.
# Less is more efficient with a good proxy, and lets its blind spots go unseen.
_LEAST_VARIANCE = 0.02
_LEAST_WEIGHT = 0.2  # light rows are still drawn now and then, since floors and calibration count every row alike
_GOLDEN_RATIO = (5**0.5 - 1) / 2  # its multiples, modulo 1, fill the unit interval as evenly as any sequence can
_NEIGHBOURS = 50  # texts of nearly one p_wrong are shuffled among so many, so that each seed is a new sample


def spread(p_wrong: np.ndarray) -> np.ndarray:
    """The standard deviation to expect of a label's verdict. Chances in proportion to it are Neyman's allocation."""
    return np.sqrt(p_wrong * (1 - p_wrong) + _LEAST_VARIANCE)


def queue_order(
    texts: np.ndarray, p_wrong: np.ndarray, stream: str, seed: int, weight: np.ndarray | float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """Each label's position in the order of asking, which all labels of a text share; and each position's size.

    The uniform numbers are spread evenly along p_wrong, so that any stretch has its share of each level of it.
    A label's `weight` is relative to the mean.
    """
    keys, of_label = np.unique(texts, return_inverse=True)
    size = np.bincount(of_label, spread(p_wrong) * np.maximum(weight, _LEAST_WEIGHT))
    mean_p_wrong = np.bincount(of_label, p_wrong) / np.bincount(of_label)
    noise = uniform(keys, stream, seed)
    rank = np.argsort(np.lexsort((noise, mean_p_wrong)))
    place = np.argsort(np.argsort(rank + _NEIGHBOURS * uniform(keys, f"{stream} neighbours", seed)))
    [start] = uniform(np.zeros(1, dtype=np.int64), f"{stream} start", seed)
    order = np.argsort((start + _GOLDEN_RATIO * place) % 1 / size)
    return np.argsort(order)[of_label], size[order]


def inclusion_probabilities(size: np.ndarray, answered: np.ndarray, of_size: np.ndarray) -> np.ndarray:
    """The chance that a text `of_size` is in a sample made of the `answered` positions, whose texts have `size`.

    A text's sort key is uniform up to 1 / size, and the first n positions hold the keys up to the t at which
    Σ min(1, size × t) = n. So its chance is its size, times the length of the answered positions' keys below 1 / size.
    For the first n that is min(1, size × t); a sheet that never came back leaves a gap.
    """
    if not answered.any():
        return np.zeros(len(of_size))
    largest_first = np.sort(size)[::-1]
    smaller_ones = largest_first.sum() - np.cumsum(largest_first)
    texts_by_then = np.arange(1, len(size) + 1) + smaller_ones / largest_first
    key_at = np.interp(np.arange(len(size) + 1), np.append(0, texts_by_then), np.append(0, 1 / largest_first))
    answered_length = np.append(0, np.cumsum(np.diff(key_at) * answered))
    return np.minimum(of_size * np.interp(1 / of_size, key_at, answered_length), 1).round(12)


def chances_by_cell(
    size: np.ndarray, answered: np.ndarray, in_order: np.ndarray, cell: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """By position, a text's inclusion probability, and the chance that its `cell` has any answer.

    Each cell of the stratum is a sample of its own, of the texts that are `in_order`. While some cells have no answer,
    the cells themselves are a sample too, and the others stand for those.
    """
    chance = np.zeros(len(size))
    if not answered.any():
        return chance, np.ones(len(size))
    for positions in pd.Series(cell).groupby(cell).indices.values():
        own = positions[in_order[positions]]
        taken = answered[own] if answered[own].any() else np.arange(len(own)) == 0  # as it would be if it were reached
        chance[positions] = inclusion_probabilities(size[own], taken, size[positions])
    reached = _chance_of_any_answer(size * in_order, answered, cell)[cell]
    return chance * reached, reached


def _chance_of_any_answer(size: np.ndarray, answered: np.ndarray, cell: np.ndarray) -> np.ndarray:
    """For each cell, 1 - Π (1 - size × t), at the t that makes these add up to the number of cells with an answer.

    That is the chance that its first key is under t. Every cell's first text is asked before any one's second.
    """
    has_texts = np.bincount(cell, size) > 0
    reached = len(np.unique(cell[answered]))
    if reached == has_texts.sum():
        return np.ones(len(has_texts))
    from scipy.optimize import brentq  # which is slow to import

    def chances(t: float) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return -np.expm1(np.bincount(cell, np.log1p(-np.minimum(size * t, 1))))

    t = brentq(lambda t: chances(t).sum() - reached, 0, 1 / size[size > 0].min())
    return np.where(has_texts, chances(t), 1)
