"""Without a `strip` key, what was found is kept in the store, so that next month's rows change no earlier text."""

from dataclasses import replace

import numpy as np

from casekit.cleaning.stripping import cleaned, find_strip
from casekit.corpus.config import Strip
from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import digest
from casekit.corpus.outgoing import Outgoing
from casekit.store.store import Arrays, Store

_PREFIX = "strip/"
_SAME_CORPUS = 0.1  # the share of texts in common; DataFrames have no name by which to tell them apart
_USUAL_MAX_CHARS = 8000  # of hosted judges


def with_clean_texts(corpus: Corpus, store: Store) -> Corpus:
    """Nothing is written. Where the texts have paid replies and nothing is kept, only leaked labels are stripped."""
    if corpus.config.strip is not None:
        return cleaned(corpus, corpus.config.strip)
    if kept := _kept(corpus, store):
        strip, held_back = Strip.model_validate_json(str(kept["strip"])), bool(kept["held_back"])
    else:
        strip = find_strip(corpus)
        held_back = bool(strip.quotes or strip.lines) and _has_replies(corpus, store)
        strip = Strip(patterns=strip.patterns) if held_back else strip
    clean = cleaned(corpus, strip)
    return replace(clean, held_back=True) if held_back else clean


def keep_strip(corpus: Corpus, store: Store) -> None:
    """Call this before anything that depends on the cleaned texts is stored."""
    if corpus.config.strip is not None:
        return
    settings = corpus.strip.model_dump_json()
    name = _PREFIX + digest(f"{settings} {corpus.held_back}")
    earlier = (store.get(name) or {"keys": corpus.source_keys[:0]})["keys"]
    if len(keys := np.union1d(earlier, corpus.source_keys)) > len(earlier):
        store.put(name, {"strip": np.array(settings), "held_back": np.array(corpus.held_back), "keys": keys})


def _kept(corpus: Corpus, store: Store) -> Arrays | None:
    for kept in filter(None, map(store.get, store.names(_PREFIX))):
        today = np.unique(corpus.source_keys)
        if np.isin(today, kept["keys"]).sum() >= _SAME_CORPUS * min(len(today), len(kept["keys"])):
            return kept
    return None


def _has_replies(corpus: Corpus, store: Store) -> bool:
    replied = store.texts_with_replies()
    return bool(replied) and not replied.isdisjoint(Outgoing.of(corpus.rows["text"], _USUAL_MAX_CHARS).keys)
