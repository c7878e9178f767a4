"""Whose draw is whose. A draw belongs to its YAML file's name, and a DataFrame's to its folder."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import uniform
from casekit.errors import InputError
from casekit.sampling.aligned import overlap
from casekit.sampling.draws import Draw, SampleSpec
from casekit.store.store import Arrays, Store

# A draw that is not this corpus's by name is taken for it only if at least this share of their rows is the same.
_SAME_ROWS = 0.5


def load_draw(purpose: str, corpus: Corpus, store: Store) -> Draw | None:
    stored = store.get(f"draws/{purpose}/{corpus.owner}")
    return Draw.from_arrays(stored) if stored else None


def save_draw(draw: Draw, owner: str, store: Store) -> None:
    store.put(f"draws/{draw.spec.purpose}/{owner}", draw.to_arrays())


def retire_draw(purpose: str, corpus: Corpus, store: Store) -> None:
    store.delete(f"draws/{purpose}/{corpus.owner}")


def neighbours_draw(purpose: str, corpus: Corpus, store: Store) -> Draw | None:
    """Another file's sample of these rows. Replies and answers are shared, so a copy must share their weights."""
    for stored in filter(None, map(store.get, store.names(f"draws/{purpose}/"))):
        draw = Draw.from_arrays(stored)
        if (draw.spec.judges or purpose == "review") and overlap(
            draw.rows["text"].to_numpy(), corpus.source_keys
        ) >= _SAME_ROWS:
            return draw
    return None


def format_1_draw(purpose: str, corpus: Corpus, store: Store) -> Draw | None:
    """A format 1 store's draw, if it is of these rows. It has no owner or labels, and takes today's."""
    stored = store.get(f"draw/{purpose}")
    if stored is None:
        return None
    versions = (corpus.row_keys, corpus.row_keys_from(corpus.format_1_keys))
    keys = max(versions, key=lambda keys: overlap(keys, stored["keys"]))
    if overlap(keys, stored["keys"]) < _SAME_ROWS:
        return None

    def today(arrays: Arrays, name: str) -> np.ndarray:
        at = pd.Index(arrays["keys"]).get_indexer(keys)
        return np.where(at >= 0, arrays[name][at], 0)

    seed, probability = int(stored["seed"]), today(stored, "probability")
    columns = {"number": uniform(keys, purpose, seed), "guess": today(stored, "guess")}
    inside = probability > 0
    spec = SampleSpec(purpose, seed, wave_seeds=[None, seed], sizes={str(seed): float(probability.sum())})
    if purpose == "review" and (frame := store.get("draw/review-frame")):
        first = today(frame, "probability")
        columns |= {"first_seen": inside, "first_probability": first, "first_guess": today(frame, "guess")}
        inside = first > 0
        spec = replace(spec, partial=not frame["probability"].all(), classes=corpus.rubric.names)
    if not inside.any():
        return None
    draw = Draw.start(spec, corpus, inside, probability == 1, **columns)
    return replace(draw, waves=np.column_stack([draw.waves, probability[inside]]))


def adopt(draw: Draw, corpus: Corpus, store: Store) -> None:
    """Keep a format 1 draw as this corpus's at once, before anyone corrects the rows that it flags."""
    with suppress(InputError):  # a read-only store is still read
        save_draw(draw, corpus.owner, store)
        store.delete(f"draw/{draw.spec.purpose}")
