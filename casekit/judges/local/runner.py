"""Applying a local model to many inputs: each once, in chunks that are cached as they finish."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from casekit.corpus.keys import keys_of
from casekit.judges.local.models import Model, Reading
from casekit.progress import bars
from casekit.store.cache import cache_database

# An engine gives each chunk's position and output, in any order.
Engine = Callable[[Model, list[list[Any]]], Iterable[tuple[int, Reading]]]

_CHUNK = 256  # inputs between two commits, which is the most that a kill loses


def in_process(model: Model, chunks: list[list[Any]]) -> Iterator[tuple[int, Reading]]:
    return enumerate(map(model, chunks))


class ModelRunner:
    """The `apply` that local judges are given. Its cache can be deleted at any time, and grows if it `keeps`."""

    def __init__(self, folder: Path, engine: Engine = in_process, keeps: bool = True) -> None:
        self._cache = cache_database(folder)
        self._engine = engine
        self._keeps = keeps

    def __call__(self, model: Model, inputs: Sequence[Any]) -> Reading:
        identity = model.identity
        keys = keys_of(json.dumps([identity, item]) for item in inputs).tolist()
        query = "SELECT key, output, cut FROM outputs WHERE key IN (SELECT value FROM json_each(?))"
        by_key = {key: (output, cut) for key, output, cut in self._cache.read(query, json.dumps(keys))}
        missing = {key: item for key, item in zip(keys, inputs, strict=True) if key not in by_key}
        # Chunks of like length fill their batches.
        order = sorted(missing, key=lambda key: (len(str(missing[key])), key))
        chunks = [order[start : start + _CHUNK] for start in range(0, len(order), _CHUNK)]
        if chunks:
            with bars() as new_bar:
                advance = new_bar(model.name.rpartition("/")[2], len(order))
                for i, (values, cut) in self._engine(model, [[missing[key] for key in chunk] for chunk in chunks]):
                    computed = {key: (values[j].tobytes(), bool(cut[j])) for j, key in enumerate(chunks[i])}
                    if self._keeps:
                        rows = [(key, *output) for key, output in computed.items()]
                        self._cache.write_rows("INSERT OR REPLACE INTO outputs VALUES (?, ?, ?)", rows)
                    by_key |= computed
                    advance(len(computed))
        outputs, cuts = zip(*(by_key[key] for key in keys), strict=True)
        values = np.frombuffer(b"".join(outputs), dtype=np.float16).reshape(len(keys), -1)
        return Reading(values, np.array(cuts, dtype=bool))

    def trim(self, keep: int) -> None:
        """Forget all but the oldest `keep` outputs, so that a large corpus does not fill the disk."""
        self._cache.write_rows("DELETE FROM outputs WHERE rowid > ?", [(keep,)])

    def close(self) -> None:
        self._cache.close()
