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
    """The options of `Study.transfer`, which takes them as keywords.

    Args:
        learners: Names such as "tfidf", "encoder:MODEL" or "llm:NAME".
        protocols: Any of `PROTOCOLS`; by default in-group and cross-group.
        targets: Any of `TARGETS`; by default all that the judged rows allow.
        fill: "local" gives sets to training rows that the panel never saw.
        cap: The most training rows from one group.
        seed, seeds: The first seed, and how many to repeat with.
        keep_duplicates: Keep training rows that repeat a test text.
        mapping: A YAML file of `class: coarser class`, to train and score in that taxonomy.
        epochs, learning_rate: For encoders.
        save: A folder for models trained on every group's training rows.

    Example:
        study.transfer(protocols=["cross-group"], targets=["sets"], seeds=3)
    """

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
        chosen = {PROTOCOLS: self.protocols, TARGETS: self.targets, ("local",): [self.fill] if self.fill else []}
        for allowed, values in chosen.items():
            for value in values:
                if value not in allowed:
                    raise InputError(f"{quoted(value)} is not one of {listed(allowed)}.")
        if min(self.cap, self.seeds, self.epochs) < 1 or not self.learners:
            raise InputError("An experiment needs a learner, and a cap, seeds and epochs of 1 or more.")
