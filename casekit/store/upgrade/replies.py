"""Up to format 5, a reply was known only by the text as it was sent. Here it gets the row that it was about."""

import json

import numpy as np
import pandas as pd

from casekit.corpus.cleaning.stripping import Stripper
from casekit.corpus.config import Strip
from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import digest
from casekit.corpus.masked_inputs import MaskedInputs
from casekit.corpus.masking import mask_fixed_shapes, mask_numbers
from casekit.store.store import Store
from casekit.store.upgrade.migrations import kept_answers
from casekit.tables.csvfile import MAX_TEXT_BYTES


def adopt_replies(corpus: Corpus, store: Store) -> None:
    """With its row, a reply on a text that is now cleaned or masked otherwise can be counted as such."""
    db = store.database
    orphans = db.read("SELECT wording, id FROM answers WHERE text IS NULL")
    if not orphans:
        return
    limits = sorted({getattr(judge, "max_chars", MAX_TEXT_BYTES) for judge in corpus.config.judges})
    text_of = _as_sent(corpus, limits)
    found = [(text_of[key], answer) for wording, answer in orphans if (key := wording.encode()) in text_of]
    db.write_rows("UPDATE answers SET text = ? WHERE id = ?", found)
    store.log.forget()


def _as_sent(corpus: Corpus, limits: list[int]) -> dict[bytes, int]:
    """Each text's source key, by the key of every form in which a release may have sent it."""
    rows = slice(len(corpus))
    strips = [Strip(), Strip(patterns=corpus.strip.patterns), corpus.strip, corpus.gist_strip]
    distinct = {strip.model_dump_json(): strip for strip in strips}.values()
    forms: list[pd.Series] = [corpus.source_texts.iloc[rows], *(Stripper(corpus, s).texts(rows) for s in distinct)]
    sent = [
        MaskedInputs.of(texts, limit, masking)
        for texts in forms
        for limit in limits
        for masking in (mask_fixed_shapes, mask_numbers)
    ]
    wordings = np.array([key for form in sent for key in form.keys[form.of_row]], dtype="S32")
    wordings, first = np.unique(wordings, return_index=True)
    return dict(zip(wordings.tolist(), corpus.source_keys[first % len(corpus)].tolist(), strict=True))


def adopt_kept_sets(corpus: Corpus, store: Store) -> None:
    """Formats 4 and 5 kept each judge's sets on its sample under the digest of its name."""
    for judge in corpus.config.judges:
        if arrays := store.get(name := f"kept/{digest(judge.name)}"):
            store.log.append(kept_answers(judge.name, arrays["text"], arrays, json.loads(arrays["classes"].tobytes())))
            store.delete(name)
