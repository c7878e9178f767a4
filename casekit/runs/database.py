"""A versioned SQLite file that survives a kill and explains its failures."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from casekit.errors import InputError


def make_folder(folder: Path) -> None:
    """Create `.casekit/`, which git is to ignore: it holds replies about users' texts."""
    folder.mkdir(exist_ok=True)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text("*\n")


class Database:
    """Reading never creates the file. Each migration is a script; their count is the format version."""

    def __init__(self, path: Path, migrations: Sequence[str], if_damaged: str) -> None:
        self.path = path
        self._migrations = migrations
        self._if_damaged = if_damaged
        self._connection: sqlite3.Connection | None = None
        self._writing = False

    def read(self, sql: str, *values: Any) -> list[Any]:
        with self.explained():
            if self._connection is None and not self.path.exists():
                return []
            return self._connect().execute(sql, values).fetchall()

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """One transaction, committed when the block ends."""
        with self.explained():
            if not self._writing:
                make_folder(self.path.parent)
                self._connect().executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
                self._writing = True
            with self._connect() as connection:
                yield connection

    def close(self) -> None:
        if self._connection:
            if self._writing:
                with suppress(sqlite3.Error):  # one plain file again, readable in a read-only folder
                    self._connection.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")
            self._connection.close()
        self._connection, self._writing = None, False

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            connection = sqlite3.connect(self.path, timeout=60, check_same_thread=False)
            [version] = connection.execute("PRAGMA user_version").fetchone()
            if version > len(self._migrations):
                connection.close()
                raise InputError(
                    f"{self.path} has format {version}, from a newer casekit; this one reads up to "
                    f"{len(self._migrations)}. Upgrade casekit. The file is unchanged."
                )
            for number, script in enumerate(self._migrations[version:], version + 1):
                connection.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT")
            self._connection = connection
        return self._connection

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            code = getattr(error, "sqlite_errorname", "SQLITE_IOERR")
            if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
                raise InputError(f"{self.path} is damaged ({error}). {self._if_damaged}") from error
            raise InputError(
                f"Cannot use {self.path}: {getattr(error, 'strerror', None) or error}. Check that the disk has "
                "room and the folder can be written, then run the command again; what was stored is kept."
            ) from error
