"""The draws of store formats 1 to 3, and the same samples as strata.

Each row had one random `number` for good. `waves` has a column for each time that the draw grew, with every row's
chance so far, and a row was drawn by the first wave whose chance passed its number. The first wave is the rows that
already had an answer. A review could be the second phase of a panel's sample: only rows with `first_seen` could then
be drawn, and `first_probability` was the chance of that.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import uniform
from casekit.store.design import PAGE, Design, Purpose
from casekit.store.log import Answer
from casekit.store.stratum import EXACT, FACETS, Stratum, label_entries
from casekit.store.upgrade.migrations import kept_answers

_PAGE_SEED = -1


@dataclass(frozen=True)
class PoissonDraw:
    """`wave_seeds` has the seed that each wave was asked for under, and `judges` those who were paid for it."""

    rows: pd.DataFrame
    waves: np.ndarray
    seed: int
    wave_seeds: list[int | None]
    judges: list[str]
    classes: list[str]
    kept: list[Answer]

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "PoissonDraw":
        about = json.loads(arrays["about"].tobytes())
        rows = pd.DataFrame({key.removeprefix("rows/"): arrays[key] for key in arrays if key.startswith("rows/")})
        for name, values in about["names"].items():
            rows[name] = pd.Categorical.from_codes(rows[name], values)
        kept = []
        terms = about["terms"]
        for i, (judge, classes) in enumerate(about["kept"].items()):
            kept += kept_answers(judge, rows["text"].to_numpy(), arrays, classes, f"{i}/")
        return cls(rows, arrays["waves"], terms["seed"], terms["wave_seeds"], terms["judges"], terms["classes"], kept)

    def as_design(self, purpose: Purpose, corpus: Corpus) -> Design:
        """A stratum for the rows that joined the draw at each wave, with the drawn texts first in their old order."""
        rows = self._with_chances(corpus)
        design = Design(purpose)
        for _, entries in rows.groupby(rows.groupby("text")["joined"].transform("min")):
            texts = _in_order(entries, self.seed, len(self.wave_seeds))
            position = texts.index.get_indexer(entries["text"])  # EXACT for those that are not there
            entries = entries.filter(["text", *FACETS, "doubt"]).assign(
                split=pd.Categorical([""] * len(entries)), position=np.where(position < 0, EXACT, position)
            )
            name = blake2b(entries["text"].to_numpy().tobytes(), digest_size=16).hexdigest()  # the same if done twice
            classes = self.classes or corpus.rubric.names
            stratum = Stratum(name, entries.reset_index(drop=True), texts["chance"].to_numpy(), self.seed, classes)
            design = Design(purpose, (*design.strata, stratum), design.draws)
            for wave, seed in list(enumerate(self.wave_seeds))[1:]:
                for_people = PAGE if seed == _PAGE_SEED else f"sheet {seed}"
                batch = for_people if purpose == "review" else json.dumps(self.judges)
                design = design.with_drawn(stratum, np.flatnonzero(texts["wave"] == wave), batch)
        return design

    def _with_chances(self, corpus: Corpus) -> pd.DataFrame:
        rows = self.rows
        last = self.waves[:, -1]
        seen = rows["first_seen"].to_numpy()
        second_phase = np.where(seen, last, last[seen].mean())  # a row that the panel never saw had none of its own
        rows = rows.assign(
            chance=second_phase * rows["first_probability"],
            wave=(rows["number"].to_numpy()[:, None] >= self.waves).sum(axis=1),
            joined=np.maximum((self.waves > 0).argmax(axis=1), 1),
            doubt=rows["guess"] if seen.all() else rows["first_guess"],
        )
        if "month" not in rows:  # these were not kept, so they are today's
            today = label_entries(corpus).drop_duplicates("text").set_index("text")
            dates = today[["month", "file"]].astype(str).reindex(rows["text"], fill_value="")
            rows = rows.assign(**{name: pd.Categorical(values) for name, values in dates.items()})
        return rows[rows["chance"] > 0]


def _in_order(entries: pd.DataFrame, seed: int, waves: int) -> pd.DataFrame:
    """The texts that had no answer before the draw, with their chance and wave. Any of its rows drew a text."""
    rows = entries.drop_duplicates(["text", "number"])
    by_text = rows.assign(missed=1 - rows["chance"]).groupby("text")
    texts = pd.DataFrame({"chance": 1 - by_text["missed"].prod(), "wave": by_text["wave"].min()})
    texts = texts[texts["wave"] > 0]
    order = uniform(texts.index.to_numpy(), "sheet", seed)
    undrawn = texts["wave"] == waves
    return texts.iloc[np.lexsort((np.where(undrawn, order / texts["chance"], order), texts["wave"]))]
