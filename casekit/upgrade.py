"""Adopting what a store of format 1 holds, when the corpus that it belongs to is opened.

Format 1 knew a text by the key of its masked form if `mask` was on, and kept one draw of each kind, with no owner.
Matching those takes the corpus, so the database's own migrations cannot do it. Whatever matches none of this
corpus's texts stays as it is, for another corpus or a later day.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import keys_of, uniform
from casekit.corpus.masking import mask_fixed_shapes
from casekit.judges.protocol import judges_of
from casekit.sampling import storage
from casekit.sampling.aligned import AlignedSample, overlap
from casekit.sampling.draws import Draw, SampleSpec
from casekit.store.store import Arrays, Store
from casekit.transfer.predictions import prediction_keys


def adopt_format_1(corpus: Corpus, store: Store) -> None:
    """Writes only if there is something to adopt. A read-only store is adopted in memory, until it is closed."""
    adoption = _Adoption(corpus, store)
    adoption.answers()
    if corpus.config.mask:
        adoption.splits_and_predictions()
    for purpose in ("panel", "review"):
        adoption.draw(purpose)


def masked_text_keys(corpus: Corpus) -> np.ndarray:
    """The key under which format 1 knew each text if `mask` was on. Sheets of that time name their texts by it."""
    return keys_of(mask_fixed_shapes(corpus.source_texts).tolist())


class _Adoption:
    def __init__(self, corpus: Corpus, store: Store) -> None:
        self._corpus, self._store = corpus, store

    @cached_property
    def _text_keys(self) -> np.ndarray:
        return masked_text_keys(self._corpus)

    @cached_property
    def _label_keys(self) -> np.ndarray:
        return self._corpus.label_keys_from(self._text_keys)

    def answers(self) -> None:
        """Texts that differ only in a phone number shared one key, so an answer may go to several."""
        ownerless = self._store.texts_of_ownerless_reviews()
        if not len(ownerless) or np.isin(ownerless, self._corpus.source_keys).all():
            return
        pairs = [pd.DataFrame({"old": self._text_keys, "new": self._corpus.source_keys})]
        # A draw that formats 2 and 3 adopted knows both keys of the rows that have been deleted since.
        for arrays in filter(None, map(self._store.get, self._store.names("draws/review/"))):
            if "rows/masked_text" in arrays:
                pairs.append(pd.DataFrame({"old": arrays["rows/masked_text"], "new": arrays["rows/text"]}))
        keys = pd.concat(pairs).drop_duplicates()
        keys = keys[keys["old"].isin(np.setdiff1d(ownerless, keys["new"]))]
        if len(keys):
            with self._store.upgrading():
                self._store.move_ownerless_reviews(keys.groupby("old")["new"].agg(list).to_dict())

    def splits_and_predictions(self) -> None:
        corpus = self._corpus
        for name in self._store.names("split/"):
            self._rekey(name, self._label_keys, corpus.label_keys)
        for name in self._store.names("predictions/"):
            self._rekey(name, prediction_keys(corpus, self._label_keys), prediction_keys(corpus, corpus.label_keys))

    def _rekey(self, name: str, old_keys: np.ndarray, new_keys: np.ndarray) -> None:
        arrays = self._store.get(name) or {}
        label = pd.Index(old_keys).get_indexer(arrays["keys"])
        outdated = (label >= 0) & ~np.isin(new_keys[label], arrays["keys"])
        if outdated.any():
            with self._store.upgrading():
                self._store.put(name, arrays | {"keys": np.where(outdated, new_keys[label], arrays["keys"])})

    def draw(self, purpose: str) -> None:
        """It takes today's labels as those that it was drawn from, before anyone corrects the rows that it flags."""
        corpus, store = self._corpus, self._store
        stored = store.get(f"draw/{purpose}")
        if not stored or storage.load_draw(purpose, corpus, store) or not (draw := self._as_draw(purpose, stored)):
            return
        if purpose == "panel":
            answers = [judge.answers(corpus, store).take(corpus.labels.rows) for judge in judges_of(corpus)]
            draw = replace(draw, spec=replace(draw.spec, judges=[judge.name for judge in answers if judge.paid]))
            draw = AlignedSample(draw, corpus).keeping([judge for judge in answers if not judge.screens])
        with store.upgrading():
            storage.save_draw(draw, corpus.owner, store)
            store.delete(f"draw/{purpose}")

    def _as_draw(self, purpose: str, stored: Arrays) -> Draw | None:
        corpus = self._corpus
        keys = max(corpus.label_keys, self._label_keys, key=lambda keys: overlap(keys, stored["keys"]))
        if overlap(keys, stored["keys"]) < storage.SAME_ROWS:
            return None

        def by_label(arrays: Arrays, name: str) -> np.ndarray:
            position = pd.Index(arrays["keys"]).get_indexer(keys)
            return np.where(position >= 0, arrays[name][position], 0)

        seed, probability = int(stored["seed"]), by_label(stored, "probability")
        columns = {"number": uniform(keys, purpose, seed), "guess": by_label(stored, "guess")}
        inside = probability > 0
        spec = SampleSpec(purpose, seed, wave_seeds=[None, seed], sizes={str(seed): float(probability.sum())})
        if purpose == "review" and (frame := self._store.get("draw/review-frame")):
            first = by_label(frame, "probability")
            columns |= {"first_seen": inside, "first_probability": first, "first_guess": by_label(frame, "guess")}
            inside = first > 0
            spec = replace(spec, partial=not frame["probability"].all(), classes=corpus.rubric.names)
        if not inside.any():
            return None
        draw = Draw.start(spec, corpus, inside, probability == 1, **columns)
        return replace(draw, waves=np.column_stack([draw.waves, probability[inside]]))
