"""`cache.sqlite`: what can be worked out again. It can be deleted at any time."""

import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from casekit.corpus.derived import Cache, hash_of
from casekit.errors import InputError
from casekit.files import restrict
from casekit.store.arrays import pack, unpack
from casekit.store.database import Database, make_folder

_MIGRATIONS = [
    "CREATE TABLE IF NOT EXISTS outputs (key INTEGER UNIQUE NOT NULL, output BLOB NOT NULL)",
    "DELETE FROM outputs; ALTER TABLE outputs ADD COLUMN cut INTEGER NOT NULL DEFAULT 0",
    "CREATE TABLE derived (name TEXT NOT NULL, key TEXT UNIQUE NOT NULL, npz BLOB NOT NULL)",
]
_KEPT = 4  # of each name: the texts, their gists and their source, or a few corpora in one folder
_WORTH_KEEPING = 0.3  # seconds of work, from which a command that only reads keeps its result
_MOST_BYTES = 500_000_000  # half of what SQLite takes in one value


def cache_database(folder: Path) -> Database:
    return Database(folder / "cache.sqlite", _MIGRATIONS, "It is only a cache: delete it.")


class DiskCache(Cache):
    """It is written only beside a store that exists. One that cannot be read or written costs time, and no more."""

    def __init__(self, folder: Path, closed: int) -> None:
        self._folder = folder
        self._closed = closed
        self._eager = False
        self.path = cache_database(folder).path

    def prepare(self) -> None:
        """Keep everything from now on, for the commands that follow. This is for one that writes anyway."""
        self._eager = True
        with suppress(OSError):
            make_folder(self._folder, self._closed)

    def arrays(self, name: str, inputs: Any, compute: Callable[[], Mapping[str, Any]]) -> Mapping[str, np.ndarray]:
        if not self._folder.exists():
            return compute()
        key = hash_of((name, _code(), inputs))
        with suppress(InputError), closing(cache_database(self._folder)) as db, db.explained():
            for [blob] in db.read("SELECT npz FROM derived WHERE key = ?", key):
                return unpack(blob)
        started = time.perf_counter()
        arrays = compute()
        is_worth_it = self._eager or time.perf_counter() - started > _WORTH_KEEPING
        if is_worth_it and sum(values.nbytes for values in arrays.values()) < _MOST_BYTES:
            self._keep(name, key, arrays)
        return arrays

    def _keep(self, name: str, key: str, arrays: Mapping[str, Any]) -> None:
        older = "SELECT rowid FROM derived WHERE name = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?"
        with suppress(InputError), closing(cache_database(self._folder)) as db, db.write() as connection:
            restrict(self.path, self._closed)
            connection.execute("INSERT OR REPLACE INTO derived VALUES (?, ?, ?)", (name, key, pack(arrays)))
            connection.execute(f"DELETE FROM derived WHERE rowid IN ({older})", (name, _KEPT))


@cache
def _code() -> str:
    """What another casekit worked out may differ, so its source is among the inputs."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hash_of([np.frombuffer(path.read_bytes(), np.uint8) for path in sources])
