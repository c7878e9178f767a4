"""The options of a transfer experiment."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from casekit.errors import InputError, listed, quoted

PROTOCOLS = ("in-group", "cross-group", "matrix", "temporal")
TARGETS = ("raw", "relabel", "random", "sets")
MOST_GROUPS = 20  # that get a fold of their own


@dataclass(frozen=True)
class Experiment:
    """With no `protocols`, in-group and cross-group run; with no `targets`, all that the judged rows allow."""

    learners: Sequence[str] = ("tfidf",)
    protocols: Sequence[str] = ()
    targets: Sequence[str] = ()
    fill: str | None = None
    cap: int = 8000
    seed: int = 0
    seeds: int = 1
    keep_duplicates: bool = False
    mapping: Path | str | None = None
    epochs: int = 3
    learning_rate: float = 3e-5
    save: Path | str | None = None

    def __post_init__(self) -> None:
        given = {PROTOCOLS: self.protocols, TARGETS: self.targets, ("local",): [self.fill] if self.fill else []}
        for known, values in given.items():
            for value in values:
                if value not in known:
                    raise InputError(f"{quoted(value)} is not one of {listed(known)}.")
        if min(self.cap, self.seeds, self.epochs) < 1 or not self.learners:
            raise InputError("An experiment needs a learner, and a cap, seeds and epochs of 1 or more.")
