"""A stored sample: the rows and labels that it was drawn from, and how it grew."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import keys_of, uniform
from casekit.sampling.estimator import draw_probabilities
from casekit.sampling.waves import wave_of

# The columns that rates are broken down by. A row that is deleted must still be found in its own breakdown.
NAMED = ("label", "group", "native")


class KeptSets(NamedTuple):
    """A judge's answers on the rows as drawn, for those that are later deleted. `classes` names the columns."""

    state: np.ndarray
    accept: csr_array
    classes: list[str]


@dataclass(frozen=True)
class SampleSpec:
    """What a draw was made for. `round` counts the draws before it, so that its random numbers are fresh.

    `wave_seeds` has the seed that each wave was asked for under, and `sizes` the rows wanted under each seed.
    `judges` are those who were paid for these rows alone. A `partial` draw stands only for the rows that it
    holds, not for the file. `classes` is the rubric that reviewers were shown.
    """

    purpose: str
    seed: int
    round: int = 0
    wave_seeds: list[int | None] = field(default_factory=lambda: [None])
    sizes: dict[str, float] = field(default_factory=dict)
    judges: list[str] = field(default_factory=list)
    census: bool = False
    partial: bool = False
    classes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Draw:
    """A Poisson sample of `rows`, in `waves` as analysis.waves describes. The first wave is the certain rows.

    `rows` has keys for the text and the id, the NAMED columns, the row's random `number` and the `guess` at it.
    A review may be the second phase of a panel's sample: only rows with `first_seen` can then be drawn, and
    `first_probability` and `first_guess` say how they came to be seen.
    """

    spec: SampleSpec
    rows: pd.DataFrame
    waves: np.ndarray
    kept: Mapping[str, KeptSets] = field(default_factory=dict)

    @classmethod
    def start(cls, spec: SampleSpec, corpus: Corpus, which: np.ndarray, certain: np.ndarray, **columns: Any) -> "Draw":
        """A draw from the rows `which` that holds only the `certain` ones so far. `columns` are for every row."""
        rows = _rows(spec, corpus, columns)[which].reset_index(drop=True)
        return cls(spec, rows, certain[which, None].astype(float))

    @cached_property
    def wave(self) -> np.ndarray:
        return wave_of(self.rows["number"].to_numpy(), self.waves)

    @cached_property
    def unit(self) -> np.ndarray:
        """The lines of a row with several labels share their random number, and so are drawn together."""
        return pd.factorize(self.rows["number"])[0]

    @property
    def drawn(self) -> np.ndarray:
        return self.wave < self.waves.shape[1]

    @property
    def probability(self) -> np.ndarray:
        return self.waves[:, -1]

    def extended(self, corpus: Corpus, added: np.ndarray, **columns: Any) -> "Draw":
        """With today's `added` rows, which the next wave can then reach."""
        if not (count := int(added.sum())):
            return self
        rows = pd.concat([self.rows, _rows(self.spec, corpus, columns)[added]], ignore_index=True)
        rows = rows.astype(dict.fromkeys(NAMED, "category"))
        kept = {
            name: KeptSets(np.pad(state, (0, count)), vstack([sets, csr_array((count, len(names)))], "csr"), names)
            for name, (state, sets, names) in self.kept.items()
        }
        return Draw(self.spec, rows, np.pad(self.waves, ((0, count), (0, 0))), kept)

    def grown(self, size: float, seed: int) -> "Draw":
        """With about `size` rows under this seed, on top of those under others. No drawn row is lost."""
        sizes = self.spec.sizes | {str(seed): max(size, self.spec.sizes.get(str(seed), 0))}
        eligible = self.rows["first_seen"].to_numpy()
        own, unit = self.rows[eligible], pd.factorize(self.unit[eligible])[0]
        guess, chance = (np.bincount(unit, own[key]) / np.bincount(unit) for key in ("guess", "first_probability"))
        wanted = np.zeros(len(self.rows))
        wanted[eligible] = draw_probabilities(guess, sum(sizes.values()), 1 / chance)[unit]
        if (wanted <= self.probability + 1e-9).all():
            return self
        spec = replace(self.spec, sizes=sizes, wave_seeds=[*self.spec.wave_seeds, seed])
        return replace(self, spec=spec, waves=np.column_stack([self.waves, np.maximum(wanted, self.probability)]))

    def to_arrays(self) -> dict[str, Any]:
        arrays = {
            f"rows/{name}": (own.cat.codes if name in NAMED else own).to_numpy() for name, own in self.rows.items()
        }
        for i, (state, accept, _) in enumerate(self.kept.values()):
            arrays |= {f"{i}/state": state, f"{i}/indptr": accept.indptr, f"{i}/indices": accept.indices}
        about = {
            "terms": asdict(self.spec),
            "names": {name: self.rows[name].cat.categories.tolist() for name in NAMED},
            "kept": {name: sets.classes for name, sets in self.kept.items()},
        }
        return arrays | {"waves": self.waves, "about": np.frombuffer(json.dumps(about).encode(), np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Draw":
        about = json.loads(arrays["about"].tobytes())
        rows = pd.DataFrame({key[len("rows/") :]: own for key, own in arrays.items() if key.startswith("rows/")})
        rows = rows.drop(columns="masked_text", errors="ignore")  # upgrade.py has taken what it needs from that
        for name, names in about["names"].items():
            rows[name] = pd.Categorical.from_codes(rows[name], names)
        kept = {}
        for i, (name, classes) in enumerate(about["kept"].items()):
            indices, indptr = arrays[f"{i}/indices"], arrays[f"{i}/indptr"]
            accept = csr_array((np.ones(len(indices), np.int32), indices, indptr), shape=(len(rows), len(classes)))
            kept[name] = KeptSets(arrays[f"{i}/state"], accept, classes)
        return cls(SampleSpec(**about["terms"]), rows, arrays["waves"], kept)


def id_keys(corpus: Corpus) -> np.ndarray:
    """Row numbers shift when a row is deleted, so only the user's own ids count."""
    ids = keys_of(corpus.rows["id"].tolist()) if corpus.config.columns.id else np.zeros(len(corpus), dtype=np.int64)
    return corpus.labels.spread(ids)


def _rows(spec: SampleSpec, corpus: Corpus, columns: Mapping[str, Any]) -> pd.DataFrame:
    stream = f"{spec.purpose} {spec.round}" if spec.round else spec.purpose
    usual = {
        "text": corpus.labels.spread(corpus.source_keys),
        "id": id_keys(corpus),
        "number": corpus.labels.spread(uniform(corpus.label_keys[corpus.labels.first], stream, spec.seed)),
        "first_seen": True,
        "first_probability": 1.0,
        "first_guess": 0.0,
    }
    named = {name: pd.Categorical.from_codes(*corpus.facet(name)) for name in NAMED}
    return pd.DataFrame(usual | named | dict(columns))
