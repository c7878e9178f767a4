"""Texts as they are handed to a hosted model or a plug-in."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from casekit.corpus.keys import digest, uniform
from casekit.corpus.masking import mask


@dataclass(frozen=True)
class MaskedInputs:
    """The distinct texts as they leave the machine, masked and cut, and which of them each row has.

    `sources` has each row's source key, if they are a corpus's rows.
    """

    texts: pd.Series
    keys: np.ndarray
    of_row: np.ndarray
    cut: np.ndarray
    sources: np.ndarray | None = None

    @classmethod
    def of(
        cls,
        texts: pd.Series,
        max_chars: int,
        masking: Callable[[pd.Series], pd.Series] = mask,
        sources: np.ndarray | None = None,
    ) -> "MaskedInputs":
        masked = masking(texts)
        of_row, distinct = pd.factorize(masked.str[:max_chars])
        keys = np.array([digest(text) for text in distinct], dtype=object)
        return cls(pd.Series(distinct), keys, of_row, (masked.str.len() > max_chars).to_numpy(), sources)

    @cached_property
    def source_of(self) -> dict[str, int]:
        """For each key, the source key of a row that has it."""
        if self.sources is None:
            return {}
        return dict(zip(self.keys[self.of_row].tolist(), self.sources.tolist(), strict=True))

    def under(self, rows: np.ndarray, names: pd.Series) -> "MaskedInputs":
        """The distinct pairs of a class name and its row's text, with a null character between the two."""
        of_pair, distinct = pd.factorize(names + "\0" + self.texts.array.take(self.of_row[rows]))
        keys = np.array([*map(digest, distinct)], dtype=object)
        sources = None if self.sources is None else self.sources[rows]
        return MaskedInputs(pd.Series(distinct), keys, of_pair, self.cut[rows], sources)

    def in_random_order(self, wanted: np.ndarray, seed: int) -> dict[str, str]:
        """The texts at these positions by key, in a seeded order, so that a run that stops early is a fair sample."""
        numbers = np.array([int(key[:15], 16) for key in self.keys[wanted]], dtype=np.int64)
        wanted = wanted[np.argsort(uniform(numbers, "order", seed))]
        return dict(zip(self.keys[wanted], self.texts.iloc[wanted], strict=True))

    def rows_with(self, keys: Iterable[str]) -> np.ndarray:
        return pd.Index(self.keys).isin(keys)[self.of_row]
