"""A stratum: labels that arrived together, as they were then, with their texts in the order of asking."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.periods import months

# What rates are broken down by. A label that is deleted must still be found in its own breakdown.
FACETS = ("label", "group", "native", "month", "file", "split")
EXACT = -1  # the position of a label that had its answer before its stratum was made


@dataclass(frozen=True, eq=False)
class Stratum:
    """`entries` has a row for each label: its `text` key, its `doubt`, its text's `position`, and the FACETS.
    In a weighted corpus it also has its `weight`.

    `size` has, by position, what each text's chance is in proportion to. `classes` is the rubric of the time.
    A stratum that renews an older one stands in for it once it has `takes_over_at` answers.
    """

    name: str
    entries: pd.DataFrame
    size: np.ndarray
    seed: int
    classes: list[str]
    takes_over_at: int = 0

    @cached_property
    def texts(self) -> np.ndarray:
        """The text key at each position."""
        texts = np.zeros(len(self.size), dtype=np.int64)
        queued = self.entries[self.entries["position"] != EXACT]
        texts[queued["position"]] = queued["text"]
        return texts

    @cached_property
    def groups(self) -> np.ndarray:
        """The group of the text at each position, as a code of `entries`. One that is in several has the smallest."""
        queued = self.entries[self.entries["position"] != EXACT]
        group = queued["group"].cat.codes.to_numpy().astype(int)
        smallest_first = np.lexsort((group, np.bincount(group)[group]))
        first = np.unique(queued["position"].to_numpy()[smallest_first], return_index=True)[1]
        return group[smallest_first[first]]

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


def label_entries(corpus: Corpus) -> pd.DataFrame:
    """Today's labels, with their text keys and FACETS."""
    facets = {name: months(corpus) if name == "month" else corpus.facet(name) for name in FACETS}
    columns = {name: pd.Categorical.from_codes(codes, values) for name, (codes, values) in facets.items()}
    entries = pd.DataFrame({"text": corpus.labels.spread(corpus.source_keys), **columns})
    return entries.assign(weight=corpus.weights) if "weight" in corpus.rows else entries
