"""What was found to strip is kept in the store, so that next month's rows change no earlier text."""

import numpy as np
import pandas as pd

from casekit.corpus.cleaning.stripping import find_strip
from casekit.corpus.config import Strip
from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import digest, same_corpus
from casekit.store.store import Store

_PREFIX = "strip/"


def found_strip(corpus: Corpus, store: Store) -> Strip:
    """What is kept for this corpus, or else what there is to find in it. Nothing is written."""
    for kept in filter(None, map(store.get, store.names(_PREFIX))):
        if same_corpus(corpus.source_keys, kept["keys"]):
            return Strip.model_validate_json(str(kept["strip"]))
    return find_strip(corpus)


def keep_strip(corpus: Corpus, found: Strip, store: Store) -> None:
    """Call this before anything that depends on the cleaned texts is stored."""
    settings = found.model_dump_json()
    name = _PREFIX + digest(settings)
    earlier = (store.get(name) or {"keys": corpus.source_keys[:0]})["keys"]
    if np.array_equal(earlier, corpus.source_keys):
        return
    if len(keys := pd.unique(np.concatenate([earlier, corpus.source_keys]))) > len(earlier):
        store.put(name, {"strip": np.array(settings), "keys": keys})
