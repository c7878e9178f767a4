"""The texts that a panel was asked about because they looked wrong. They count for themselves, and never as random."""

from dataclasses import dataclass, field, replace

import numpy as np

from casekit.store.store import Store


@dataclass(frozen=True, eq=False)
class Picks:
    """`texts` are source keys, in the order of asking, and the `last_round` of them were asked together.

    The latest run was for `wanted` texts, and is over once there are `goal` in all.
    """

    texts: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=np.int64))
    last_round: int = 0
    wanted: int = 0
    goal: int = 0

    @property
    def to_pick(self) -> int:
        return max(0, self.goal - len(self.texts))

    def for_run(self, wanted: int, unanswered: int) -> "Picks":
        """A run for as many as an unfinished one resumes it. Any other begins with the `unanswered` picks."""
        if wanted == self.wanted and (self.to_pick or unanswered):
            return self
        return replace(self, wanted=wanted, goal=len(self.texts) + max(0, wanted - unanswered))

    def with_round(self, texts: np.ndarray) -> "Picks":
        if not len(texts):  # every row has an answer
            return replace(self, goal=len(self.texts))
        return replace(self, texts=np.append(self.texts, texts), last_round=len(texts))

    def save(self, owner: str, store: Store) -> None:
        counts = np.array([self.last_round, self.wanted, self.goal])
        store.put(stored_name("panel", owner), {"texts": self.texts, "counts": counts})

    @classmethod
    def load(cls, purpose: str, owner: str, store: Store) -> "Picks":
        arrays = store.get(stored_name(purpose, owner))
        return cls(arrays["texts"], *arrays["counts"].tolist()) if arrays else cls()


def stored_name(purpose: str, owner: str) -> str:
    return f"picks/{purpose}/{owner}"
