"""A corpus's sampling design, for its panel or for people: its strata, and which of their texts were assigned.

Both only grow, so a page and a sheet that draw at the same time cannot undo each other. A design belongs to its YAML
file's name, and a DataFrame's to its folder.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import same_corpus
from casekit.store.store import Draw, Store
from casekit.store.stratum import Stratum

Purpose = Literal["panel", "review", "gold"]

PAGE = "page"  # the batch of the texts that the review page shows; a sheet's is "sheet SEED"
_EACH_GROUP = "each group"  # in place of a batch: an empty draw, which says that its stratum has been drawn by group


@dataclass(frozen=True, eq=False)
class ActiveSelection:
    """`texts` are source keys, in the order of asking, and the `last_round` of them were asked together.

    The latest run was for `wanted` texts, and is over once there are `goal` in all.
    """

    texts: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=np.int64))
    last_round: int = 0
    wanted: int = 0
    goal: int = 0

    @property
    def to_select(self) -> int:
        return max(0, self.goal - len(self.texts))

    def for_run(self, wanted: int, unanswered: int) -> "ActiveSelection":
        """A run for as many as an unfinished one resumes it. Any other begins with the `unanswered` picks."""
        if wanted == self.wanted and (self.to_select or unanswered):
            return self
        return replace(self, wanted=wanted, goal=len(self.texts) + max(0, wanted - unanswered))

    def with_round(self, texts: np.ndarray) -> "ActiveSelection":
        if not len(texts):  # every row has an answer
            return replace(self, goal=len(self.texts))
        return replace(self, texts=np.append(self.texts, texts), last_round=len(texts))


@dataclass(frozen=True)
class Design:
    """`strata` are oldest first."""

    purpose: Purpose
    strata: tuple[Stratum, ...] = ()
    draws: tuple[Draw, ...] = ()
    active: ActiveSelection = field(default=ActiveSelection(), compare=False)

    def __bool__(self) -> bool:
        return bool(self.strata)

    @property
    def seed(self) -> int:
        return self.strata[-1].seed if self.strata else 0

    @property
    def batches(self) -> set[str]:
        return {draw.batch for draw in self.draws} - {_EACH_GROUP}

    def continues(self, other: "Design") -> bool:
        """Whether it has the other's strata, and perhaps newer ones."""
        names = [stratum.name for stratum in self.strata]
        return names[: len(other.strata)] == [stratum.name for stratum in other.strata]

    def assigned(self, stratum: Stratum, batches: Iterable[str] | None = None) -> np.ndarray:
        """Marks the stratum's positions that were drawn, for any batch or for one of these."""
        marked = np.zeros(len(stratum.size), dtype=bool)
        wanted = self.batches if batches is None else set(batches)
        for draw in self.draws:
            if draw.stratum == stratum.name and draw.batch in wanted:
                marked[draw.start : draw.stop] = True
        return marked

    def is_by_group(self, stratum: Stratum) -> bool:
        """Whether its groups have ever been drawn from apart, so that each has got to its own place in the order."""
        return Draw(stratum.name, 0, 0, _EACH_GROUP) in self.draws

    def by_group(self, stratum: Stratum) -> "Design":
        if self.is_by_group(stratum):
            return self
        return replace(self, draws=(*self.draws, Draw(stratum.name, 0, 0, _EACH_GROUP)))

    def with_drawn(self, stratum: Stratum, positions: np.ndarray, batch: str) -> "Design":
        new = np.unique(positions[~self.assigned(stratum, [batch])[positions]])
        runs = np.split(new, np.flatnonzero(np.diff(new) > 1) + 1) if len(new) else []
        return replace(self, draws=(*self.draws, *(Draw(stratum.name, int(r[0]), int(r[-1]) + 1, batch) for r in runs)))


def load_design(purpose: Purpose, corpus: Corpus, store: Store, borrow: bool, last: Design | None = None) -> Design:
    """The corpus's own or, if it has none and may `borrow`, another file's design for the same texts.

    Replies and answers are shared within a folder, so a copy of corpus.yaml must share their weights too. Strata never
    change, so those of the `last` design are not read again.
    """
    design = _stored(purpose, corpus.dataset_id, store, last)
    if design or not borrow:
        return design
    for dataset_id in store.dataset_ids_with_draws(purpose):
        other = _stored(purpose, dataset_id, store, last)
        texts = [stratum.entries["text"].to_numpy() for stratum in other.strata]
        if texts and same_corpus(np.concatenate(texts), corpus.source_keys):
            return other
    return design


def save_design(design: Design, dataset_id: str, store: Store) -> None:
    """Add what the store does not have of it."""
    prefix = _prefix(design.purpose, dataset_id)
    stored = set(store.names(prefix))
    for stratum in design.strata:
        if prefix + stratum.name not in stored:
            store.put(prefix + stratum.name, stratum.to_arrays())
    active = design.active
    if active.wanted:
        counts = np.array([active.last_round, active.wanted, active.goal])
        store.put(_active_name("panel", dataset_id), {"texts": active.texts, "counts": counts})
    earlier = set(store.draws(design.purpose, dataset_id))
    store.add_draws(design.purpose, dataset_id, [draw for draw in design.draws if draw not in earlier])


def delete_design(purpose: Purpose, dataset_id: str, store: Store) -> None:
    store.delete_draws(purpose, dataset_id)
    store.delete(_active_name(purpose, dataset_id), *store.names(_prefix(purpose, dataset_id)))


def _stored(purpose: Purpose, dataset_id: str, store: Store, last: Design | None) -> Design:
    prefix = _prefix(purpose, dataset_id)
    at_hand = {stratum.name: stratum for stratum in (last.strata if last else ())}
    names = [name.removeprefix(prefix) for name in store.names(prefix)]
    strata = [at_hand.get(name) or Stratum.from_arrays(name, store.get(prefix + name) or {}) for name in names]
    picks = store.get(_active_name(purpose, dataset_id))
    active = ActiveSelection(picks["texts"], *picks["counts"].tolist()) if picks else ActiveSelection()
    return Design(purpose, tuple(strata), tuple(store.draws(purpose, dataset_id)), active)


def _active_name(purpose: str, dataset_id: str) -> str:
    return f"picks/{purpose}/{dataset_id}"


def _prefix(purpose: str, dataset_id: str) -> str:
    return f"strata/{purpose}/{dataset_id}/"
