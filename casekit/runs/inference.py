"""Applying a local model to many inputs: each once, in chunks that are cached as they finish."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from casekit.corpus.keys import keys_of
from casekit.judges.models import Model
from casekit.progress import bars
from casekit.runs.database import Database

# An engine gives each chunk's position and output, in any order.
Engine = Callable[[Model, list[list[Any]]], Iterable[tuple[int, np.ndarray]]]

_CHUNK = 256
_SCHEMA = "CREATE TABLE IF NOT EXISTS outputs (key INTEGER UNIQUE NOT NULL, output BLOB NOT NULL)"


def in_process(model: Model, chunks: list[list[Any]]) -> Iterator[tuple[int, np.ndarray]]:
    return enumerate(map(model, chunks))


class Inference:
    """The `apply` that local judges are given. Its cache can be deleted at any time."""

    def __init__(self, folder: Path, engine: Engine = in_process) -> None:
        self._cache = Database(folder / "cache.sqlite", [_SCHEMA], "It is only a cache: delete it.")
        self._engine = engine

    def __call__(self, model: Model, inputs: Sequence[Any]) -> np.ndarray:
        keys = keys_of(f"{model} {item!r}" for item in inputs).tolist()
        query = "SELECT key, output FROM outputs WHERE key IN (SELECT value FROM json_each(?))"
        known = dict(self._cache.read(query, json.dumps(keys)))
        missing = {key: item for key, item in zip(keys, inputs, strict=True) if key not in known}
        # Chunks of like length fill their batches.
        order = sorted(missing, key=lambda key: (len(str(missing[key])), key))
        chunks = [order[start : start + _CHUNK] for start in range(0, len(order), _CHUNK)]
        if chunks:
            with bars() as new_bar:
                advance = new_bar(model.name.rpartition("/")[2], len(order))
                for i, output in self._engine(model, [[missing[key] for key in chunk] for chunk in chunks]):
                    done = {key: row.tobytes() for key, row in zip(chunks[i], output, strict=True)}
                    with self._cache.write() as db:
                        db.executemany("INSERT OR REPLACE INTO outputs VALUES (?, ?)", done.items())
                    known |= done
                    advance(len(done))
        return np.frombuffer(b"".join(known[key] for key in keys), dtype=np.float16).reshape(len(keys), -1)

    def trim(self, keep: int) -> None:
        """Forget all but the oldest `keep` outputs, so that a large corpus does not fill the disk."""
        with self._cache.write() as db:
            db.execute("DELETE FROM outputs WHERE rowid > ?", (keep,))

    def close(self) -> None:
        self._cache.close()
