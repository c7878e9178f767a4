"""The predictions that `transfer` made, kept by row key for `score`, `graph` and `report`."""

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.store.store import Store


def stored_predictions(corpus: Corpus, store: Store) -> dict[str, np.ndarray]:
    """Those made under today's classes, for any of today's rows; -1 for the other rows."""
    models = {}
    for name in store.names("predictions/"):
        stored = store.get(name)
        if stored and stored["classes"].tolist() == corpus.rubric.names:
            index = pd.Index(stored["keys"])
            at = index.get_indexer(corpus.prediction_keys(corpus.label_keys))
            if (at >= 0).any():
                models[name.partition("/")[2]] = np.where(at >= 0, stored["predicted"][at], -1)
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
