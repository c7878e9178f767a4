"""A versioned SQLite file that survives a kill and explains its failures."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from casekit.errors import InputError

Migration = str | Callable[[sqlite3.Connection], None]

_PATIENCE = 60  # seconds to wait for another process's transaction
_SYNCHRONOUS = "NORMAL"  # a commit waits for the disk, so that it outlasts a power cut


def make_folder(folder: Path, closed: int) -> None:
    """Create `.casekit/`, without the `closed` permissions. git is to ignore it: it holds replies about texts."""
    folder.mkdir(0o777 & ~closed, exist_ok=True)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text("*\n")


class Database:
    """Reading never creates the file. Each migration is a script or a function; their count is the format version.

    It keeps SQLite's rollback journal. A write-ahead log is faster, but does not work on a network drive, and
    after a kill it holds committed rows that a copy of the file lacks.

    Only SQLite may open the file: on POSIX, closing any other descriptor of it drops all of this process's locks.
    """

    def __init__(self, path: Path, migrations: Sequence[Migration], if_damaged: str, closed: int = 0) -> None:
        self.path = path
        self._closed = closed
        self._migrations = migrations
        self._if_damaged = if_damaged
        self._connection: sqlite3.Connection | None = None
        self._copy_only = False
        self._is_upgrading = False

    def read(self, sql: str, *values: Any) -> list[Any]:
        with self.explained():
            if self._connection is None and not self.path.exists():
                return []
            return self._connect().execute(sql, values).fetchall()

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """One transaction, committed when the block ends; or a part of `upgrading`'s."""
        with self.explained():
            if self._is_upgrading:
                yield self._connect()
                return
            if self._copy_only:
                raise PermissionError("it is read-only")
            if self._connection is None:
                make_folder(self.path.parent, self._closed)
            with self._connect() as connection:
                changes = connection.total_changes
                yield connection
                if connection.total_changes != changes:
                    _count_commit(connection)

    def write_rows(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        """One statement for each row, in one transaction. Without rows, no file is created."""
        if rows:
            with self.write() as connection:
                connection.executemany(sql, rows)

    @contextmanager
    def upgrading(self) -> Iterator[None]:
        """One transaction for reads and writes, so that no other process and no kill comes between them.

        If the file is read-only, it goes to a copy in memory, which is read until it is closed.
        """
        with self.explained():
            connection = self._connect()
            try:
                connection.execute("BEGIN IMMEDIATE")
                _count_commit(connection)
            except sqlite3.OperationalError as error:
                connection = self._connection = self._copy_if_read_only(connection, error)
        self._is_upgrading = True
        try:
            yield
            with self.explained():
                connection.commit()
        finally:
            self._is_upgrading = False
            connection.rollback()

    def stamp(self) -> tuple[int, int] | None:
        """The file's time, which can be coarse, and its count of commits; None without a file. Nothing stays open."""
        with self.explained():
            if not self.path.exists():
                return None
            with closing(sqlite3.connect(self.path, timeout=_PATIENCE)) as connection:
                commits = _commits(connection)
            return self.path.stat().st_mtime_ns, commits

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None
        self._copy_only = False

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            connection = sqlite3.connect(self.path, timeout=_PATIENCE, check_same_thread=False)
            if (version := _version(connection)) > len(self._migrations):
                connection.close()
                raise InputError(
                    f"{self.path} has format {version}, from a newer casekit; this one reads up to "
                    f"{len(self._migrations)}. Upgrade casekit. The file is unchanged."
                )
            try:
                # Leaving WAL mode folds in the log that a killed run of format 1 left behind.
                connection.executescript(f"PRAGMA journal_mode = DELETE; PRAGMA synchronous = {_SYNCHRONOUS}")
                self._migrate(connection)
            except sqlite3.OperationalError as error:
                connection = self._copy_if_read_only(connection, error)
                self._migrate(connection)
            self._connection = connection
        return self._connection

    def _copy_if_read_only(self, connection: sqlite3.Connection, error: sqlite3.Error) -> sqlite3.Connection:
        if not error.sqlite_errorname.startswith("SQLITE_READONLY"):
            raise error
        connection.rollback()
        copy = sqlite3.connect(":memory:", check_same_thread=False)
        with closing(connection):
            connection.backup(copy)
        self._copy_only = True
        return copy

    def _migrate(self, connection: sqlite3.Connection) -> None:
        while _version(connection) < len(self._migrations):
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                version = _version(connection)  # again: another process may have got there first
                for migration in self._migrations[version : version + 1]:
                    if callable(migration):
                        migration(connection)
                    else:
                        for statement in migration.split(";"):
                            connection.execute(statement)
                    connection.execute(f"PRAGMA user_version = {version + 1}")

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, EOFError, BadZipFile) as error:  # in a stored array
            raise InputError(f"{self.path} is damaged ({error}). {self._if_damaged}") from error
        except (sqlite3.Error, OSError) as error:
            code = getattr(error, "sqlite_errorname", "SQLITE_IOERR")
            if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
                raise InputError(f"{self.path} is damaged ({error}). {self._if_damaged}") from error
            raise InputError(
                f"Cannot use {self.path}: {getattr(error, 'strerror', None) or error}. Check that the disk has "
                "room and the folder can be written, then run the command again; what was stored is kept."
            ) from error


def _version(connection: sqlite3.Connection) -> int:
    return connection.execute("PRAGMA user_version").fetchone()[0]


def _commits(connection: sqlite3.Connection) -> int:
    """Kept in a spare field of the header. SQLite's `data_version` holds only as long as one connection is open."""
    return connection.execute("PRAGMA application_id").fetchone()[0]


def _count_commit(connection: sqlite3.Connection) -> None:
    connection.execute(f"PRAGMA application_id = {_commits(connection) + 1}")
