"""What was found to strip is kept in the store, so that next month's rows change no earlier text."""

import numpy as np

from casekit.cleaning.stripping import find_strip
from casekit.corpus.config import Strip
from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import digest
from casekit.store.store import Store

_PREFIX = "strip/"
_SAME_CORPUS = 0.1  # the share of texts in common; DataFrames have no name by which to tell them apart


def found_strip(corpus: Corpus, store: Store) -> Strip:
    """What is kept for this corpus, or else what there is to find in it. Nothing is written."""
    for kept in filter(None, map(store.get, store.names(_PREFIX))):
        today = np.unique(corpus.source_keys)
        if np.isin(today, kept["keys"]).sum() >= _SAME_CORPUS * min(len(today), len(kept["keys"])):
            return Strip.model_validate_json(str(kept["strip"]))
    return find_strip(corpus)


def keep_strip(corpus: Corpus, found: Strip, store: Store) -> None:
    """Call this before anything that depends on the cleaned texts is stored."""
    settings = found.model_dump_json()
    name = _PREFIX + digest(settings)
    earlier = (store.get(name) or {"keys": corpus.source_keys[:0]})["keys"]
    if len(keys := np.union1d(earlier, corpus.source_keys)) > len(earlier):
        store.put(name, {"strip": np.array(settings), "keys": keys})
