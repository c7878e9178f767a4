"""A stratum: labels that arrived together, as they were then, with their texts in the order of asking.

The order is fixed when the stratum is made and never depends on an answer. It is sequential Poisson sampling: each
text gets a uniform number, and they are sorted by that over their size. So every stretch of the order is a
probability sample.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import uniform
from casekit.corpus.periods import months

# What rates are broken down by. A label that is deleted must still be found in its own breakdown.
FACETS = ("label", "group", "native", "month", "file", "split")
EXACT = -1  # the position of a label that had its answer before its stratum was made

# Added to each label's expected variance, so that one that the screen is sure of keeps a quarter of the top chance.
# Less is more efficient with a good screen, and lets its blind spots go unseen.
_LEAST_VARIANCE = 0.02
_GOLDEN_RATIO = (5**0.5 - 1) / 2  # its multiples, modulo 1, fill the unit interval as evenly as any sequence can
_NEIGHBOURS = 50  # texts of nearly the same doubt are shuffled among so many, so that each seed is a new sample


@dataclass(frozen=True, eq=False)
class Stratum:
    """`entries` has a line for each label: its `text` key, its `doubt`, its text's `position`, and the FACETS.

    `size` has, by position, what each text's chance is in proportion to. `classes` is the rubric of the time.
    A stratum that renews an older one stands in for it once it has `takes_over_at` answers.
    """

    name: str
    entries: pd.DataFrame
    size: np.ndarray
    seed: int
    classes: list[str]
    takes_over_at: int = 0

    def __post_init__(self) -> None:
        if "split" not in self.entries:  # older stores do not have it
            self.entries["split"] = pd.Categorical([""] * len(self.entries))

    @cached_property
    def texts(self) -> np.ndarray:
        """The text key at each position."""
        texts, queued = np.zeros(len(self.size), dtype=np.int64), self.entries[self.entries["position"] != EXACT]
        texts[queued["position"]] = queued["text"]
        return texts

    @cached_property
    def turns(self) -> np.ndarray:
        """When each position's turn comes, on a scale that all strata share: Neyman's allocation between them."""
        queued = self.entries["position"] != EXACT
        return np.arange(len(self.size)) / max(spread(self.entries["doubt"][queued].to_numpy()).sum(), 1e-9)

    def to_arrays(self) -> dict[str, Any]:
        columns = {name: column.cat.codes if name in FACETS else column for name, column in self.entries.items()}
        about = {
            "facets": {name: self.entries[name].cat.categories.tolist() for name in FACETS},
            "settings": {"seed": self.seed, "classes": self.classes, "takes_over_at": self.takes_over_at},
        }
        arrays = {f"entries/{name}": column.to_numpy() for name, column in columns.items()}
        return arrays | {"size": self.size, "about": np.frombuffer(json.dumps(about).encode(), np.uint8)}

    @classmethod
    def from_arrays(cls, name: str, arrays: Mapping[str, np.ndarray]) -> "Stratum":
        about = json.loads(arrays["about"].tobytes())
        entries = pd.DataFrame({key.removeprefix("entries/"): arrays[key] for key in arrays if "/" in key})
        for facet, values in about["facets"].items():
            entries[facet] = pd.Categorical.from_codes(entries[facet], values)
        return cls(name, entries, arrays["size"], **about["settings"])


def spread(doubt: np.ndarray) -> np.ndarray:
    """The standard deviation to expect of a label's verdict. Chances in proportion to it are Neyman's allocation."""
    return np.sqrt(doubt * (1 - doubt) + _LEAST_VARIANCE)


def label_entries(corpus: Corpus) -> pd.DataFrame:
    """Today's labels, with their text keys and FACETS."""
    facets = {name: months(corpus) if name == "month" else corpus.facet(name) for name in FACETS}
    columns = {name: pd.Categorical.from_codes(codes, values) for name, (codes, values) in facets.items()}
    return pd.DataFrame({"text": corpus.labels.spread(corpus.source_keys), **columns})


def queue_order(texts: np.ndarray, doubt: np.ndarray, stream: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each label's position in the order of asking, which all labels of a text share; and each position's size.

    The uniform numbers are spread evenly along the doubt, so that any stretch has its share of each level of doubt.
    """
    keys, of_label = np.unique(texts, return_inverse=True)
    size, mean_doubt = np.bincount(of_label, spread(doubt)), np.bincount(of_label, doubt) / np.bincount(of_label)
    noise = uniform(keys, stream, seed)
    rank = np.argsort(np.lexsort((noise, mean_doubt)))
    place = np.argsort(np.argsort(rank + _NEIGHBOURS * uniform(keys, f"{stream} neighbours", seed)))
    [start] = uniform(np.zeros(1, dtype=np.int64), f"{stream} start", seed)
    order = np.argsort((start + _GOLDEN_RATIO * place) % 1 / size)
    return np.argsort(order)[of_label], size[order]


def chances(size: np.ndarray, answered: np.ndarray, of_size: np.ndarray) -> np.ndarray:
    """The chance that a text `of_size` is in a sample made of the `answered` positions, whose texts have `size`.

    A text's sort key is uniform up to 1 / size, and the first n positions hold the keys up to the t at which
    Σ min(1, size × t) = n. So its chance is its size, times the length of the answered positions' keys below 1 / size.
    For the first n that is min(1, size × t); a sheet that never came back leaves a gap.
    """
    if not answered.any():
        return np.zeros(len(of_size))
    largest_first = np.sort(size)[::-1]
    smaller_ones = largest_first.sum() - np.cumsum(largest_first)
    texts_by_then = np.arange(1, len(size) + 1) + smaller_ones / largest_first
    key_at = np.interp(np.arange(len(size) + 1), np.append(0, texts_by_then), np.append(0, 1 / largest_first))
    answered_length = np.append(0, np.cumsum(np.diff(key_at) * answered))
    return np.minimum(of_size * np.interp(1 / of_size, key_at, answered_length), 1).round(12)
