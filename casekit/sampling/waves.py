"""A Poisson sample that grew in waves, each of which may have been answered only in part.

A row has one random number for good. `waves` has a column for each wave with every row's probability so far,
and a row belongs to the first wave whose probability passes its number.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from casekit.sampling.estimator import Sample


def wave_of(number: np.ndarray, waves: np.ndarray) -> np.ndarray:
    """Each row's wave; the number of waves if it is not drawn."""
    return (number[:, None] >= waves).sum(1)


def answered_sample(
    number: np.ndarray,
    waves: np.ndarray,
    answered: np.ndarray,
    texts: np.ndarray,
    guess: np.ndarray,
    picked: np.ndarray,
) -> Sample:
    """The drawn rows that have an answer. A wave is asked in random order, so a part of it is a thinner wave.

    The probability is 0 for a row that only unanswered waves could have reached. `picked` marks the
    rows that were answered because they looked wrong.
    """
    wave, count = wave_of(number, waves), waves.shape[1]
    drawn = np.flatnonzero(wave < count)
    wave, has_answer = wave[drawn], answered[drawn]
    # A picked row, or a copy of a text from an earlier wave, has its answer out of turn. It says nothing of how
    # far its own wave got.
    fresh = wave == pd.Series(wave).groupby(texts[drawn]).transform("min").to_numpy()
    fresh &= ~picked[drawn] | (wave == 0)
    wanted = np.bincount(wave, fresh, count)
    response = np.where(wanted > 0, np.bincount(wave, fresh & has_answer, count) / wanted.clip(1), 1)
    steps = np.diff(waves, axis=1, prepend=0)
    # It counts once its turn would have come: how far into its wave its number lies.
    turn = 1 - (waves[drawn, wave] - number[drawn]) / steps[drawn, wave]
    seen = np.zeros(len(number), dtype=bool)
    seen[drawn] = has_answer & (fresh | (turn < response[wave]))
    unfinished = ((response > 0) & (response < 1)).any()
    return Sample(
        seen,
        np.minimum(steps @ response, 1),
        guess,
        cluster_effect(texts[seen][np.unique(number[seen], return_index=True)[1]]) if unfinished else 1.0,
    )


def with_credit(sample: Sample, earlier: np.ndarray, certain: np.ndarray) -> Sample:
    """Count picked rows for themselves, and let the sample stand for the rest.

    `earlier` is the share of the sample that was answered before each row was picked, and NaN for the other rows.
    Those answers already stand for the row, so it counts at (1 - earlier) / (1 - earlier * p): in full if it was
    picked first. That keeps the estimate unbiased however the rows were picked, even by what the answers taught.
    """
    picked = ~np.isnan(earlier) & ~certain
    credit = (1 - earlier) / np.maximum(1 - earlier * sample.probability, 1e-9)
    return replace(sample, seen=sample.seen & ~picked, credit=np.where(picked, credit, 0))


def cluster_effect(texts: np.ndarray) -> float:
    """Kish's design effect when all copies of a text are answered together."""
    copies = np.unique(texts, return_counts=True)[1]
    return float((copies**2).sum() / copies.sum()) if len(copies) else 1.0
