"""A corpus's sampling design, for its panel or for people: its strata, and which of their texts were handed out.

Both only grow, so a page and a sheet that draw at the same time cannot undo each other. A design belongs to its YAML
file's name, and a DataFrame's to its folder.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import same_corpus
from casekit.store.picks import Picks, stored_name
from casekit.store.store import Draw, Store
from casekit.store.stratum import Stratum

Purpose = Literal["panel", "review", "gold"]

PAGE = "page"  # the batch of the texts that the review page shows; a sheet's is "sheet SEED"


@dataclass(frozen=True)
class Design:
    """`strata` are oldest first."""

    purpose: Purpose
    strata: tuple[Stratum, ...] = ()
    draws: tuple[Draw, ...] = ()
    picks: Picks = field(default=Picks(), compare=False)

    def __bool__(self) -> bool:
        return bool(self.strata)

    @property
    def seed(self) -> int:
        return self.strata[-1].seed if self.strata else 0

    @property
    def batches(self) -> set[str]:
        return {draw.batch for draw in self.draws}

    def continues(self, other: "Design") -> bool:
        """Whether it has the other's strata, and perhaps newer ones."""
        names = [stratum.name for stratum in self.strata]
        return names[: len(other.strata)] == [stratum.name for stratum in other.strata]

    def handed_out(self, stratum: Stratum, batches: Iterable[str] | None = None) -> np.ndarray:
        """Marks the stratum's positions that were drawn, for any batch or for one of these."""
        marked, wanted = np.zeros(len(stratum.size), dtype=bool), self.batches if batches is None else set(batches)
        for draw in self.draws:
            if draw.stratum == stratum.name and draw.batch in wanted:
                marked[draw.start : draw.stop] = True
        return marked

    def with_drawn(self, stratum: Stratum, positions: np.ndarray, batch: str) -> "Design":
        new = np.unique(positions[~self.handed_out(stratum, [batch])[positions]])
        runs = np.split(new, np.flatnonzero(np.diff(new) > 1) + 1) if len(new) else []
        return replace(self, draws=(*self.draws, *(Draw(stratum.name, int(r[0]), int(r[-1]) + 1, batch) for r in runs)))


def load_design(purpose: Purpose, corpus: Corpus, store: Store, borrow: bool, last: Design | None = None) -> Design:
    """The corpus's own or, if it has none and may `borrow`, another file's design for the same texts.

    Replies and answers are shared within a folder, so a copy of corpus.yaml must share their weights too. Strata never
    change, so those of the `last` design are not read again.
    """
    design = _stored(purpose, corpus.owner, store, last)
    if design or not borrow:
        return design
    for owner in store.draw_owners(purpose):
        other = _stored(purpose, owner, store, last)
        texts = [stratum.entries["text"].to_numpy() for stratum in other.strata]
        if texts and same_corpus(np.concatenate(texts), corpus.source_keys):
            return other
    return design


def save_design(design: Design, owner: str, store: Store) -> None:
    """Add what the store does not have of it."""
    prefix = _prefix(design.purpose, owner)
    stored = set(store.names(prefix))
    for stratum in design.strata:
        if prefix + stratum.name not in stored:
            store.put(prefix + stratum.name, stratum.to_arrays())
    if design.picks.wanted:
        design.picks.save(owner, store)
    earlier = set(store.draws(design.purpose, owner))
    store.add_draws(design.purpose, owner, [draw for draw in design.draws if draw not in earlier])


def delete_design(purpose: Purpose, owner: str, store: Store) -> None:
    store.delete_draws(purpose, owner)
    store.delete(stored_name(purpose, owner), *store.names(_prefix(purpose, owner)))


def _stored(purpose: Purpose, owner: str, store: Store, last: Design | None) -> Design:
    prefix, at_hand = _prefix(purpose, owner), {stratum.name: stratum for stratum in (last.strata if last else ())}
    names = [name.removeprefix(prefix) for name in store.names(prefix)]
    strata = [at_hand.get(name) or Stratum.from_arrays(name, store.get(prefix + name) or {}) for name in names]
    return Design(purpose, tuple(strata), tuple(store.draws(purpose, owner)), Picks.load(purpose, owner, store))


def _prefix(purpose: str, owner: str) -> str:
    return f"strata/{purpose}/{owner}/"
