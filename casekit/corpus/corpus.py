"""The checked rows of a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from casekit.analysis.sets import one_hot
from casekit.corpus.config import Config
from casekit.corpus.keys import keys_of, scramble
from casekit.corpus.masking import mask_fixed_shapes
from casekit.corpus.outgoing import Outgoing
from casekit.corpus.rubric import Rubric
from casekit.corpus.text import join_parts
from casekit.tables.layout import Layout


class Origin(NamedTuple):
    """The whole table that a corpus came from, with its number of rows: a file, or else a DataFrame."""

    rows: int
    path: Path | None
    layout: Layout
    frame: pd.DataFrame | None
    parts: Sequence[tuple[Path, Layout]] = ()  # if it is several files


@dataclass(frozen=True)
class Corpus:
    """`rows` has id, text and label, and group, native, rule, split and time where they are known.
    A source row with several labels has a line here for each, one after the other.

    `table` has the same rows with the columns of the source, among them recorded sets and predictions.
    `position` is each row's place in that source, from 0, and `index` its label there if the source is a DataFrame.
    `owner` is the name under which its draws are stored.
    """

    config: Config
    rubric: Rubric
    rows: pd.DataFrame
    table: pd.DataFrame
    labels: np.ndarray
    dropped: dict[str, int]
    unmatched: list[str]
    inputs: list[Path]
    position: pd.Index
    index: pd.Index
    owner: str
    rewritten: bool  # whether masking, or taking out HTML, made the texts differ from the source's
    origin: Origin
    written: pd.Categorical  # each label as the source spells it
    # The excluded rows. Their `rows["label"]` is no class, and their `labels` mean nothing.
    catch_alls: "Corpus | None" = None
    _outgoing: dict[int, Outgoing] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def unit(self) -> np.ndarray:
        """Which of the source's rows each line is, counting only those that are audited."""
        return np.cumsum(self.first) - 1

    @cached_property
    def first(self) -> np.ndarray:
        """Marks one line of each source row."""
        return np.diff(self.position.to_numpy(), prepend=-1) != 0

    @property
    def several_labels(self) -> bool:
        return not self.first.all()

    @cached_property
    def recorded(self) -> csr_array:
        """For each line, all the labels of its row."""
        own = one_hot(self.labels, len(self.rubric.classes))
        return csr_array(one_hot(self.unit, self.unit[-1] + 1).T @ own)[self.unit] if self.several_labels else own

    def whole_rows(self, lines: np.ndarray) -> np.ndarray:
        """Marks every line of the rows in which any is marked."""
        return (np.bincount(self.unit, lines) > 0)[self.unit]

    def count_rows(self, lines: np.ndarray | None = None) -> int:
        return int((self.first if lines is None else self.first & self.whole_rows(lines)).sum())

    @cached_property
    def text_keys(self) -> np.ndarray:
        """Keys of the texts as judges read them."""
        return _keys(self.rows["text"])

    @cached_property
    def source_keys(self) -> np.ndarray:
        """Keys of the texts as the source has them. People's answers and draws follow these, whatever `mask` is."""
        return _keys(self.source_texts()) if self.rewritten else self.text_keys

    @cached_property
    def format_1_keys(self) -> np.ndarray:
        """The keys under which a format 1 store knows these texts if `mask` was on."""
        return _keys(mask_fixed_shapes(self.source_texts()))

    def outgoing(self, max_chars: int) -> Outgoing:
        if max_chars not in self._outgoing:
            self._outgoing[max_chars] = Outgoing.of(self.rows["text"], max_chars)
        return self._outgoing[max_chars]

    def source_texts(self) -> pd.Series:
        return join_parts(self.table, self.config.columns.text)

    @cached_property
    def row_keys(self) -> np.ndarray:
        """A key for each row that survives reordering: its text, and which copy of it."""
        return self.row_keys_from(self.source_keys)

    @property
    def row_key_versions(self) -> list[np.ndarray]:
        """Every key under which a store may know each row."""
        return [self.row_keys, self.row_keys_from(self.format_1_keys)] if self.config.mask else [self.row_keys]

    def row_keys_from(self, text_keys: np.ndarray) -> np.ndarray:
        order = np.lexsort((self.labels, self.levels("group")[0], text_keys))
        ordered = pd.Series(text_keys[order])
        copy = np.empty(len(self), dtype=np.int64)
        copy[order] = ordered.groupby(ordered).cumcount()
        return scramble(text_keys, copy)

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


def _keys(texts: pd.Series) -> np.ndarray:
    step = 2000  # Python's copy of every text at once could be gigabytes
    return np.concatenate([keys_of(texts[start : start + step].tolist()) for start in range(0, len(texts), step)])
