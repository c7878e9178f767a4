"""Adopting what an older store holds, when a corpus that it belongs to is opened.

Format 1 knew a text by the key of its masked form if `mask` was on, and kept one draw of each kind, with no owner.
Formats 1 to 3 drew rows one by one, in waves, where strata now order texts. Converting those takes the corpus, so the
database's own migrations cannot do it. Whatever matches none of this corpus's texts stays as it is, for another
corpus or a later day.
"""

from functools import cached_property
from typing import get_args

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import keys_of, uniform
from casekit.corpus.masking import mask_fixed_shapes
from casekit.judges.protocol import judges_of
from casekit.sampling.design import SAME_TEXTS, Purpose, save_design
from casekit.sampling.kept_sets import KeptSets
from casekit.sampling.matching import overlap
from casekit.sampling.strata import label_entries
from casekit.store.store import Arrays, Store
from casekit.transfer.predictions import prediction_keys
from casekit.upgrade.poisson_draws import PoissonDraw


def adopt_older_formats(corpus: Corpus, store: Store) -> None:
    """Writes only if there is something to adopt. A read-only store is adopted in memory, until it is closed."""
    format_1 = _Format1(corpus, store)
    format_1.answers()
    if corpus.config.mask:
        format_1.splits_and_predictions()
    for purpose in get_args(Purpose):
        for name in store.names(f"draws/{purpose}/"):
            draw = PoissonDraw.from_arrays(store.get(name) or {})
            _replace(name, draw, purpose, name.split("/", 2)[2], corpus, store)
        if draw_of_ours := format_1.draw(purpose):
            _replace(f"draw/{purpose}", draw_of_ours, purpose, corpus.owner, corpus, store)


def _replace(name: str, draw: PoissonDraw, purpose: Purpose, owner: str, corpus: Corpus, store: Store) -> None:
    with store.upgrading():
        save_design(draw.as_design(purpose, corpus), owner, store)
        for judge, sets in draw.kept.items():
            sets.add_to_store(judge, corpus.rubric, store)
        store.delete(name)


def masked_text_keys(corpus: Corpus) -> np.ndarray:
    """The key under which format 1 knew each text if `mask` was on. Sheets of that time name their texts by it."""
    return keys_of(mask_fixed_shapes(corpus.source_texts).tolist())


class _Format1:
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

    def draw(self, purpose: Purpose) -> PoissonDraw | None:
        """It takes today's labels as those that it was drawn from, before anyone corrects the rows that it flags."""
        corpus, store = self._corpus, self._store
        if not (stored := store.get(f"draw/{purpose}")) or store.draws(purpose, corpus.owner):
            return None
        keys = max(corpus.label_keys, self._label_keys, key=lambda keys: overlap(keys, stored["keys"]))
        if overlap(keys, stored["keys"]) < SAME_TEXTS:
            return None

        def by_label(arrays: Arrays, name: str) -> np.ndarray:
            position = pd.Index(arrays["keys"]).get_indexer(keys)
            return np.where(position >= 0, arrays[name][position], 0)

        seed, chance = int(stored["seed"]), by_label(stored, "probability")
        rows = label_entries(corpus).assign(
            number=uniform(keys, purpose, seed), guess=by_label(stored, "guess"), first_seen=True, first_probability=1.0
        )
        if purpose == "review" and (first := store.get("draw/review-frame")):
            first_phase = {"first_probability": by_label(first, "probability"), "first_guess": by_label(first, "guess")}
            rows = rows.assign(first_seen=chance > 0, **first_phase)
        voters = [judge.answers(corpus, store) for judge in judges_of(corpus) if purpose == "panel"]
        texts = corpus.source_keys[: len(corpus)]
        kept = {j.name: KeptSets(texts, j.state, j.accept, corpus.rubric.names) for j in voters if j.paid}
        waves = np.column_stack([chance == 1, chance])
        return PoissonDraw(rows, waves, seed, [None, seed], list(kept), corpus.rubric.names, kept)
