"""A sample of the texts with their dates, from which changes to the class list are guessed. Guesses only advise."""

import numpy as np

from casekit.corpus.periods import dates
from casekit.quality.out_of_sample import COMPACT_DIMENSIONS, OutOfSample, unit_vectors
from casekit.stats.renames import DatedTexts, renumberings


def dated_texts(out_of_sample: OutOfSample) -> DatedTexts | None:
    """None if no row has a date."""
    labels = out_of_sample.corpus.labels
    days = dates(out_of_sample.corpus).to_numpy("datetime64[D]")
    rows = out_of_sample.sample_of(~np.isnat(days))
    if not len(rows):
        return None
    features = out_of_sample.features(rows, COMPACT_DIMENSIONS)
    vectors = unit_vectors(features - features.mean(axis=0))
    return DatedTexts(vectors, labels.code[labels.first[rows]], days[rows].astype(int))


def changed_codes(out_of_sample: OutOfSample) -> np.ndarray:
    """Three columns, for each code that changed its meaning: the day, from 1970; the code; and the class it meant."""
    corpus = out_of_sample.corpus

    def find() -> np.ndarray:
        texts = dated_texts(out_of_sample)
        return np.array(renumberings(*texts) if texts else [], dtype=np.int64).reshape(-1, 3)

    return corpus.cache.array("renumbered", out_of_sample.content, find) if "time" in corpus.rows else find()
