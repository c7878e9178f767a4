"""A judge as a bundle has it: its answers by row, with nothing to ask and no key."""

import json
from dataclasses import fields
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from casekit.corpus.corpus import Corpus
from casekit.judges.protocol import Judge
from casekit.stats.answers import Answers
from casekit.stats.sets import sparse_from_arrays, sparse_to_arrays
from casekit.store.store import Store

_PREFIX = "bundle/judges/"


class Bundled(Judge):
    description: str
    other_names: list[str]
    was_told: str | None = None

    @property
    def aliases(self) -> list[str]:
        return self.other_names

    def describe(self) -> str:
        return self.description

    def prompt(self, corpus: Corpus, store: Store) -> str | None:
        return self.was_told

    def answers(self, corpus: Corpus, store: Store) -> Answers:
        arrays = dict(store.get(_PREFIX + self.name) or {})
        values = json.loads(str(arrays.pop("others")))
        for name in {key.partition("/")[0] for key in arrays}:
            parts = {key.partition("/")[2]: array for key, array in arrays.items() if key.startswith(f"{name}/")}
            values[name] = sparse_from_arrays(parts) if parts else arrays[name]
        return Answers(**values)


def keep_answers(answers: Answers, store: Store) -> None:
    """Without the embeddings, from which a text can be read back."""
    arrays: dict[str, Any] = {}
    others = {}
    for name in (field.name for field in fields(answers) if field.name != "embeddings"):
        value = getattr(answers, name)
        if isinstance(value, csr_array):
            arrays |= {f"{name}/{part}": array for part, array in sparse_to_arrays(value).items()}
        elif isinstance(value, np.ndarray):
            arrays[name] = value
        else:
            others[name] = value
    store.put(_PREFIX + answers.name, arrays | {"others": np.array(json.dumps(others))})
