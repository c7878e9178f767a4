"""The checked rows of a corpus."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd

from casekit.corpus.config import Config
from casekit.corpus.keys import keys_of, scramble
from casekit.corpus.rubric import Rubric


@dataclass(frozen=True)
class Corpus:
    """`rows` has id, text and label, and group, native, rule, split and time where they are known.

    `table` has the same rows with the columns of the source, among them recorded sets and predictions.
    """

    config: Config
    rubric: Rubric
    rows: pd.DataFrame
    table: pd.DataFrame
    labels: np.ndarray
    dropped: dict[str, int]
    unmatched: list[str]
    inputs: list[Path]

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def text_keys(self) -> np.ndarray:
        texts, step = self.rows["text"], 2000
        return np.concatenate([keys_of(texts[start : start + step].tolist()) for start in range(0, len(texts), step)])

    @cached_property
    def row_keys(self) -> np.ndarray:
        """A key for each row that survives reordering and relabelling: its text, and which copy of it."""
        order = np.lexsort((self.labels, self.levels("group")[0], self.text_keys))
        ordered = pd.Series(self.text_keys[order])
        copy = np.empty(len(self), dtype=np.int64)
        copy[order] = ordered.groupby(ordered).cumcount()
        return scramble(self.text_keys, copy)

    def levels(self, column: str) -> tuple[np.ndarray, list[str]]:
        """A column as codes and sorted names. A corpus without it has one level, "all"."""
        if column not in self.rows:
            return np.zeros(len(self), dtype=np.int64), ["all"]
        codes, names = pd.factorize(self.rows[column], sort=True)
        return codes, list(names)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the texts, labels and groups, whatever their order."""
        parts = [self.text_keys, keys_of(self.rubric.names)[self.labels]]
        codes, names = self.levels("group")
        rows = scramble(scramble(*parts), keys_of(names)[codes])
        return sha256(np.sort(rows).tobytes()).hexdigest()[:16]
