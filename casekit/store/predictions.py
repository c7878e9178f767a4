"""The predictions that `transfer` made, kept by row key for `score`, `graph` and `report`."""

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.store.arrays import classes_today
from casekit.store.store import Store


def stored_predictions(corpus: Corpus, store: Store) -> dict[str, np.ndarray]:
    """Those made among today's classes, under any names, for any of today's rows; -1 for the other rows."""
    models = {}
    for name in store.names("predictions/"):
        stored = store.get(name)
        classes = classes_today(stored["classes"].tolist(), corpus.rubric) if stored else None
        if stored and classes and len(classes) == len(corpus.rubric.names):
            predicted = np.array([*classes, len(classes)])[stored["predicted"]]  # the last is off the list
            index = pd.Index(stored["keys"])
            at = index.get_indexer(corpus.prediction_keys(corpus.label_keys))
            if (at >= 0).any():
                models[name.partition("/")[2]] = np.where(at >= 0, predicted[at], -1)
    return models


def save_predictions(corpus: Corpus, store: Store, name: str, predicted: np.ndarray) -> None:
    made = predicted >= 0
    store.put(
        f"predictions/{name}",
        {
            "keys": corpus.prediction_keys(corpus.label_keys)[made],
            "predicted": predicted[made],
            "classes": corpus.rubric.names,
        },
    )
