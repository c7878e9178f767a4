"""The store in `.casekit/`: what was paid for, what people answered, and what must not change between runs."""

import io
import json
import os
import sqlite3
import time
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock, Timeout

from casekit.analysis.answers import State
from casekit.corpus.keys import digest
from casekit.errors import InputError
from casekit.files import closed_to, restrict
from casekit.progress import log
from casekit.store.database import Database, make_folder

Arrays = dict[str, np.ndarray]

# Append only: a released script is never edited.
MIGRATIONS = [
    """
    CREATE TABLE IF NOT EXISTS questions (
        id INTEGER PRIMARY KEY, key TEXT NOT NULL, asked TEXT NOT NULL, sent TEXT NOT NULL, UNIQUE (key, sent));
    CREATE TABLE IF NOT EXISTS replies (
        question INTEGER NOT NULL REFERENCES questions, text TEXT NOT NULL, state TEXT NOT NULL,
        raw TEXT NOT NULL, input_tokens INTEGER, output_tokens INTEGER, cost REAL, at REAL NOT NULL);
    CREATE INDEX IF NOT EXISTS replies_by_question ON replies (question);
    CREATE TABLE IF NOT EXISTS batches (
        intent TEXT PRIMARY KEY, question INTEGER NOT NULL REFERENCES questions, texts TEXT NOT NULL,
        reserved REAL NOT NULL, at REAL NOT NULL, vendor_id TEXT, open INTEGER NOT NULL);
    CREATE TABLE IF NOT EXISTS reviews (
        reviewer TEXT NOT NULL, text INTEGER NOT NULL, labels TEXT NOT NULL, offered TEXT NOT NULL,
        at REAL NOT NULL);
    CREATE TABLE IF NOT EXISTS arrays (name TEXT PRIMARY KEY, npz BLOB NOT NULL)
    """,
    # Draws move from `draw/` to `draws/` in `arrays`. That needs their corpus, so upgrade/ does it.
    "ALTER TABLE reviews ADD COLUMN owner TEXT",
    """
    ALTER TABLE reviews ADD COLUMN blind INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE reviews ADD COLUMN step TEXT;
    ALTER TABLE reviews ADD COLUMN undone INTEGER NOT NULL DEFAULT 0
    """,
    # Draws move from `draws/` to `strata/` in `arrays`, and to the table here. upgrade/ does that too.
    """
    ALTER TABLE reviews RENAME COLUMN labels TO accepted;
    ALTER TABLE reviews RENAME COLUMN offered TO seen;
    ALTER TABLE reviews ADD COLUMN label TEXT;
    ALTER TABLE reviews ADD COLUMN queue TEXT NOT NULL DEFAULT 'measure';
    UPDATE reviews SET label = json_extract(seen, '$[0]'), queue = 'fix' WHERE NOT blind;
    UPDATE reviews SET queue = substr(step, 1, instr(step, ':') - 1) WHERE step NOTNULL;
    ALTER TABLE reviews DROP COLUMN blind;
    CREATE TABLE draws (
        purpose TEXT NOT NULL, owner TEXT NOT NULL, stratum TEXT NOT NULL, start INTEGER NOT NULL,
        stop INTEGER NOT NULL, batch TEXT NOT NULL);
    CREATE TABLE corrections (
        text INTEGER NOT NULL, before TEXT NOT NULL, after TEXT NOT NULL, rows INTEGER NOT NULL, judges TEXT NOT NULL,
        at REAL NOT NULL, PRIMARY KEY (text, before, after))
    """,
    """
    ALTER TABLE reviews ADD COLUMN lineup TEXT NOT NULL DEFAULT 'null';
    ALTER TABLE reviews ADD COLUMN shown INTEGER
    """,
]
_IF_DAMAGED = (
    "It may hold replies that you paid for, so casekit leaves it as it is. Restore it from a backup, or "
    "rescue it with `sqlite3 store.sqlite .recover | sqlite3 new.sqlite`, or move it away to start again."
)


@dataclass(frozen=True)
class Reply:
    """`state` is ANSWERED for any whole reply; its content is checked each time it is read."""

    state: State
    raw: str
    input_tokens: int | None = None
    output_tokens: int | None = None
    # Parts of `input_tokens` that have their own price. Only the cost is stored.
    cached_tokens: int = 0
    written_tokens: int = 0


@dataclass(frozen=True)
class Batch:
    """A batch that is, or may be, at the vendor. Without `vendor_id`, submitting it was interrupted."""

    intent: str
    question: int
    key: str
    texts: list[str]
    reserved: float
    at: float
    vendor_id: str | None


class LineUp(NamedTuple):
    """Which class of a line-up was which. The reviewer is never told; it is kept for their floors."""

    recorded: Sequence[str]
    likeliest: str | None  # a blind judge's best class, if there was one to go by
    decoy: str | None  # None if every class was shown


class Review(NamedTuple):
    """A person's answer on a text. It speaks only of the classes that were `seen`: the others are unknown."""

    reviewer: str
    text: int
    accepted: tuple[str, ...] | None  # None for "cannot tell"
    seen: tuple[str, ...]  # those that are not accepted were refused
    label: str | None  # the recorded label, if the reviewer knew it; the answer is then a decision, and not blind
    queue: str
    owner: str | None  # the corpus that it was given for; unknown in format 1
    step: str | None = None  # shared by the answers of one keystroke, which are undone together
    lineup: LineUp | None = None  # a blind answer without one was found by search, among all classes
    shown: int | None = None  # the key of the text as it was shown, once cleaned


class Draw(NamedTuple):
    """The positions from `start` up to `stop` of a stratum were handed out: to the page, a sheet or a panel."""

    stratum: str
    start: int
    stop: int
    batch: str


class Correction(NamedTuple):
    """`fix` changed so many `rows` of a text. `before` is "" for an added label, and `judges` is empty for people."""

    text: int
    before: str
    after: str
    rows: int
    judges: tuple[str, ...]


_REVIEW = ", ".join(Review._fields)


def _lineup(cell: str) -> LineUp | None:
    if cell == "null":
        return None
    recorded, likeliest, decoy = json.loads(cell)
    return LineUp(tuple(recorded), likeliest, decoy)


class Store:
    """Whoever cannot read one of the `inputs` cannot read the store."""

    def __init__(self, folder: Path, inputs: Iterable[Path] = ()) -> None:
        self.folder = folder
        self._inputs = list(inputs)
        self._closed = closed_to(self._inputs)
        self._db = Database(folder / "store.sqlite", MIGRATIONS, _IF_DAMAGED, self._closed)

    def another(self) -> "Store":
        """The same store, with a connection of its own."""
        return Store(self.folder, self._inputs)

    def close(self) -> None:
        self._db.close()
        for path in [self.folder, *self.folder.rglob("*")] if self._closed else ():
            with suppress(OSError):  # it is not there yet, or is somebody else's
                restrict(path, self._closed)

    def upgrading(self) -> AbstractContextManager[None]:
        return self._db.upgrading()

    def stamp(self) -> tuple[int, bytes] | None:
        """A value that changes with every commit, by any process: the time, and SQLite's change counter."""
        with suppress(OSError), self._db.path.open("rb") as file:
            return os.fstat(file.fileno()).st_mtime_ns, file.read(28)[24:]
        return None

    def judges_stamp(self) -> list[Any]:
        """A value that changes with what judges and `fix` have stored, but not with people's answers."""
        return self._db.read(
            "SELECT max(rowid) FROM replies UNION ALL SELECT max(at) FROM corrections "
            "UNION ALL SELECT count(*) FROM draws WHERE purpose = 'panel' "
            "UNION ALL SELECT total(rowid) FROM arrays "
            "WHERE name NOT LIKE 'strata/review/%' AND name NOT LIKE 'strip/%'"
        ) + [path.stat().st_mtime_ns for path in sorted(self.folder.glob("*.sqlite")) if path != self._db.path]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One run at a time, so that two never buy the same row. The lock dies with its process."""
        with ExitStack() as stack:
            with self._db.explained():
                make_folder(self.folder, self._closed)
                lock = FileLock(self.folder / "lock")
                try:
                    stack.enter_context(lock.acquire(timeout=0))
                except Timeout:
                    log.info("Another run is using %s. Waiting for it to end.", self.folder)
                    stack.enter_context(lock.acquire())
            stack.callback(self.close)
            yield

    @contextmanager
    def drawing(self) -> Iterator[None]:
        """One change to a sampling design at a time. It is a lock of its own, since a run holds the other for hours."""
        with ExitStack() as stack:
            with self._db.explained():
                make_folder(self.folder, self._closed)
                stack.enter_context(FileLock(self.folder / "drawing.lock"))
            yield

    def add_question(self, asked: str, sent: Mapping[str, Any]) -> int:
        """Record a question with the parameters that are really sent, and return its number."""
        row = digest(asked), json.dumps(sent, sort_keys=True, default=str)
        with self._db.write() as db:
            db.execute("INSERT OR IGNORE INTO questions (key, sent, asked) VALUES (?, ?, ?)", (*row, asked))
            return db.execute("SELECT id FROM questions WHERE key = ? AND sent = ?", row).fetchone()[0]

    def questions(self) -> dict[str, list[dict[str, Any]]]:
        """Each question, the latest first, with the parameters that it has been sent with."""
        questions: dict[str, list[dict[str, Any]]] = {}
        for asked, sent in self._db.read("SELECT asked, sent FROM questions ORDER BY id DESC"):
            questions.setdefault(asked, []).append(json.loads(sent))
        return questions

    def add_replies(
        self, question: int, replies: Iterable[tuple[str, Reply, float | None]], closing: Batch | None = None
    ) -> None:
        """Commit (text key, reply, cost) triples, together with the end of the batch that they came in."""
        rows = (
            (question, text, r.state.name.lower(), r.raw, r.input_tokens, r.output_tokens, cost, time.time())
            for text, r, cost in replies
        )
        with self._db.write() as db:
            db.executemany("INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
            if closing:
                db.execute("UPDATE batches SET open = 0 WHERE intent = ?", (closing.intent,))

    def replies(self, asked: str) -> dict[str, tuple[State, str]]:
        """The latest reply for each text key. An error never hides a reply that was paid for."""
        rows = self._db.read(
            "SELECT text, state, raw FROM replies JOIN questions ON question = id WHERE key = ? "
            "ORDER BY state != 'error', replies.rowid",
            digest(asked),
        )
        return {text: (State[state.upper()], raw) for text, state, raw in rows}

    def put_batch(self, batch: Batch) -> None:
        row = batch.intent, batch.question, json.dumps(batch.texts), batch.reserved, batch.at, batch.vendor_id
        with self._db.write() as db:
            db.execute("INSERT OR REPLACE INTO batches VALUES (?, ?, ?, ?, ?, ?, 1)", row)

    def open_batches(self, asked: str | None = None) -> list[Batch]:
        rows = self._db.read(
            "SELECT intent, question, key, texts, reserved, at, vendor_id FROM batches "
            "JOIN questions ON question = id WHERE open ORDER BY at"
        )
        return [
            Batch(row[0], row[1], row[2], json.loads(row[3]), *row[4:])
            for row in rows
            if not asked or row[2] == digest(asked)
        ]

    def batch_ids(self) -> set[str]:
        return {row[0] for row in self._db.read("SELECT vendor_id FROM batches WHERE vendor_id IS NOT NULL")}

    def add_reviews(self, reviews: Iterable[Review]) -> None:
        """Earlier answers stay; the latest one counts."""
        rows = [
            (reviewer, text, json.dumps(accepted), json.dumps(seen), *rest, json.dumps(lineup), shown, time.time())
            for reviewer, text, accepted, seen, *rest, lineup, shown in reviews
        ]
        with self._db.write() as db:
            db.executemany(f"INSERT INTO reviews ({_REVIEW}, at) VALUES ({'?, ' * len(Review._fields)}?)", rows)

    def reviews(self) -> list[Review]:
        """Oldest first. Those without an owner are older than any other."""

        @cache  # a whole rubric is in many of them
        def names(cell: str) -> Any:
            return None if cell == "null" else tuple(json.loads(cell))

        rows = self._db.read(f"SELECT {_REVIEW} FROM reviews WHERE NOT undone ORDER BY owner NOTNULL, rowid")
        return [
            Review(reviewer, text, names(accepted), names(seen), label, queue, owner, step, _lineup(lineup), shown)
            for reviewer, text, accepted, seen, label, queue, owner, step, lineup, shown in rows
        ]

    def texts_with_label_seen(self, reviewer: str) -> set[int]:
        """Those that the reviewer decided on, also where that was undone."""
        return {
            text for [text] in self._db.read("SELECT text FROM reviews WHERE reviewer = ? AND label NOTNULL", reviewer)
        }

    def texts_of_ownerless_reviews(self) -> np.ndarray:
        rows = self._db.read("SELECT DISTINCT text FROM reviews WHERE owner IS NULL")
        return np.array([text for [text] in rows], dtype=np.int64)

    def move_ownerless_reviews(self, new_keys: Mapping[int, list[int]]) -> None:
        """Give the answers on each old text key to its new ones. Under the first, they keep their place in order."""
        columns = ", ".join(name for name in [*Review._fields, "at", "undone"] if name != "text")
        which = "WHERE text = ? AND owner IS NULL"
        with self._db.write() as db:
            for old, (first, *others) in new_keys.items():
                copy = f"INSERT INTO reviews (text, {columns}) SELECT ?, {columns} FROM reviews {which} ORDER BY rowid"
                db.executemany(copy, [(new, old) for new in others])
                db.execute(f"UPDATE reviews SET text = ? {which}", (first, old))

    def undo_reviews(self, step: str) -> None:
        with self._db.write() as db:
            db.execute("UPDATE reviews SET undone = 1 WHERE step = ?", (step,))

    def add_draws(self, purpose: str, owner: str, draws: Iterable[Draw]) -> None:
        if rows := [(purpose, owner, *draw) for draw in draws]:
            with self._db.write() as db:
                db.executemany("INSERT INTO draws VALUES (?, ?, ?, ?, ?, ?)", rows)

    def draws(self, purpose: str, owner: str) -> list[Draw]:
        query = "SELECT stratum, start, stop, batch FROM draws WHERE purpose = ? AND owner = ? ORDER BY rowid"
        return [Draw(*row) for row in self._db.read(query, purpose, owner)]

    def draw_owners(self, purpose: str) -> list[str]:
        return [owner for [owner] in self._db.read("SELECT DISTINCT owner FROM draws WHERE purpose = ?", purpose)]

    def delete_draws(self, purpose: str, owner: str) -> None:
        if self.draws(purpose, owner):
            with self._db.write() as db:
                db.execute("DELETE FROM draws WHERE purpose = ? AND owner = ?", (purpose, owner))

    def add_corrections(self, corrections: Iterable[Correction]) -> None:
        """Running `fix` again records the same correction once."""
        if rows := [(*correction[:-1], json.dumps(correction.judges), time.time()) for correction in corrections]:
            with self._db.write() as db:
                db.executemany("INSERT OR REPLACE INTO corrections VALUES (?, ?, ?, ?, ?, ?)", rows)

    def corrections(self) -> list[Correction]:
        """The latest first."""
        rows = self._db.read("SELECT text, before, after, rows, judges FROM corrections ORDER BY rowid DESC")
        return [Correction(text, old, new, count, tuple(json.loads(judges))) for text, old, new, count, judges in rows]

    def put(self, name: str, arrays: Mapping[str, Any]) -> None:
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **arrays)
        with self._db.write() as db:
            db.execute("INSERT OR REPLACE INTO arrays VALUES (?, ?)", (name, sqlite3.Binary(buffer.getbuffer())))

    def get(self, name: str) -> Arrays | None:
        rows = self._db.read("SELECT npz FROM arrays WHERE name = ?", name)
        try:
            return dict(np.load(io.BytesIO(rows[0][0]))) if rows else None
        except (ValueError, EOFError, zipfile.BadZipFile):
            raise InputError(f"{self._db.path} is damaged (at {name}). {_IF_DAMAGED}") from None

    def names(self, prefix: str) -> list[str]:
        rows = self._db.read(
            "SELECT name FROM arrays WHERE name >= ? AND name < ? ORDER BY rowid", prefix, prefix + "\U0010ffff"
        )
        return [row[0] for row in rows]

    def delete(self, *names: str) -> None:
        if names := tuple(name for name in names if name in self.names(name)):
            with self._db.write() as db:
                db.executemany("DELETE FROM arrays WHERE name = ?", [(name,) for name in names])
