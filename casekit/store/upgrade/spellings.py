"""Texts that releases before 0.3 read otherwise: with a workbook's `_x000D_`, or an apostrophe before a formula.

A store that knows such a text goes on knowing it by that spelling, so its answers and draws still match.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import keys_of
from casekit.store.store import Store


def with_stored_spellings(corpus: Corpus, store: Store) -> Corpus:
    stored, reviews = store.names("strata/") + store.names("draws/"), store.log.of_people()
    if not stored and not reviews:
        return corpus
    texts = corpus.source_texts
    earlier = pd.concat(
        [
            texts[texts.str.contains("\r", regex=False)].str.replace("\r", "_x000D_"),
            "'" + texts[texts.str[:1].isin([*"=+-@"])],
        ]
    )
    if earlier.empty:
        return corpus
    drawn = [keys for name in stored for column, keys in (store.get(name) or {}).items() if column.endswith("/text")]
    known = np.concatenate([*drawn, np.array([review.text for review in reviews], dtype=np.int64)])
    earlier = earlier[np.isin(keys_of(earlier), known) & ~np.isin(keys_of(texts[earlier.index]), known)]
    if earlier.empty:
        return corpus
    return replace(corpus, source_texts=earlier[~earlier.index.duplicated()].combine_first(texts).astype("str"))
