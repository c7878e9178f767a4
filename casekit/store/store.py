"""The store in `.casekit/`: what was paid for, what people answered, and what must not change between runs."""

import json
import shutil
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, cast

from casekit.corpus.keys import digest
from casekit.files import closed_to, restrict, whole_file
from casekit.progress import log
from casekit.store.arrays import Arrays, pack, unpack
from casekit.store.cache import DiskCache
from casekit.store.database import Database, make_folder
from casekit.store.log import LineUp, Log, read_lineup
from casekit.store.upgrade.migrations import MIGRATIONS

CLASS_MODEL = ("",)  # in place of a correction's judges: no judge has an empty name
ANSWERED_BY = "answered_by"  # among a question's parameters, the model version that the server named
_IF_DAMAGED = (
    "It may hold replies that you paid for, so casekit leaves it as it is. Restore it from a backup, or "
    "rescue it with `sqlite3 store.sqlite .recover | sqlite3 new.sqlite`, or move it away to start again."
)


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


class Draw(NamedTuple):
    """The positions from `start` up to `stop` of a stratum were assigned: to the page, a sheet or a panel."""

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

    @property
    def by_model(self) -> bool:
        """Whether it only filled rows that need a class with a suggestion. `before` is then what their cells had."""
        return self.judges == CLASS_MODEL


class Shortlist(NamedTuple):
    """The classes that hosted judges are `shown` with a text, in order. `size` is the setting at the time."""

    text: int
    size: int
    shown: tuple[str, ...]
    lineup: LineUp


class Store:
    """Whoever cannot read one of the `inputs` cannot read the store."""

    def __init__(self, folder: Path, inputs: Iterable[Path] = ()) -> None:
        self.folder = folder
        self._inputs = list(inputs)
        self._closed = closed_to(self._inputs)
        # Outside this class, it is for store/ alone.
        self.database = Database(folder / "store.sqlite", MIGRATIONS, _IF_DAMAGED, self._closed)
        self.log = Log(self.database)
        self.cache = DiskCache(folder, self._closed)
        self._shortlists: list[Shortlist] = []
        self._versions: dict[tuple[int, str], int] = {}

    def make_folder(self) -> None:
        make_folder(self.folder, self._closed)

    def begin_as_copy_of(self, record: Path) -> None:
        """Unless the store is there already. Of several processes that find none, only one makes it."""
        path = self.database.path
        if path.exists():
            return
        with self.database.explained():
            self.folder.parent.mkdir(exist_ok=True)
        with self._holding("copying.lock"):
            if not path.exists():
                with whole_file(path, self._inputs) as scratch:
                    shutil.copyfile(record, scratch)  # neither of which any connection has open

    def another(self) -> "Store":
        """The same store, with a connection of its own."""
        return Store(self.folder, self._inputs)

    def close(self) -> None:
        self.database.close()
        self.log.forget()
        self._shortlists = []
        self._versions = {}
        for path in [self.folder, *self.folder.rglob("*")] if self._closed else ():
            with suppress(OSError):  # it is not there yet, or is somebody else's
                restrict(path, self._closed)

    def stamp(self) -> tuple[int, int] | None:
        """A value that changes with every commit, by any process; None while there is no store."""
        return self.database.stamp()

    def judges_stamp(self) -> list[Any]:
        """A value that changes with what judges and `fix` have stored, but not with people's answers."""
        ours = self.database.path, self.cache.path  # a judge of another kind may have a database of its own
        return self.database.read(
            "SELECT max(id) FROM answers WHERE by_model UNION ALL SELECT max(at) FROM corrections "
            "UNION ALL SELECT count(*) FROM draws WHERE purpose != 'review' "
            "UNION ALL SELECT total(rowid) FROM arrays "
            "WHERE name NOT LIKE 'strata/review/%' AND name NOT LIKE 'strip/%' AND name NOT LIKE 'classes/%'"
        ) + [path.stat().st_mtime_ns for path in sorted(self.folder.glob("*.sqlite")) if path not in ours]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One run at a time, so that two never buy the same row. The lock dies with its process."""
        with self._holding("lock", says_so=True), closing(self):
            yield

    def drawing(self) -> AbstractContextManager[None]:
        """One change to a sampling design at a time. It is a lock of its own, since a run holds the other for hours."""
        return self._holding("drawing.lock")

    @contextmanager
    def _holding(self, lock_name: str, says_so: bool = False) -> Iterator[None]:
        """`says_so` tells the user if it has to wait."""
        from filelock import FileLock, Timeout  # which loads asyncio

        with ExitStack() as stack:
            with self.database.explained():
                self.make_folder()
                lock = FileLock(self.folder / lock_name)
                try:
                    stack.enter_context(lock.acquire(timeout=0 if says_so else -1))
                except Timeout:
                    log.info("Another run is using %s. Waiting for it to end.", self.folder)
                    stack.enter_context(lock.acquire())
            yield

    def add_question(self, asked: str, sent: Mapping[str, Any]) -> int:
        """Record a question with the parameters that are really sent, and return its number."""
        row = digest(asked), json.dumps(sent, sort_keys=True, default=str)
        with self.database.write() as db:
            db.execute("INSERT OR IGNORE INTO questions (key, sent, asked) VALUES (?, ?, ?)", (*row, asked))
            return db.execute("SELECT id FROM questions WHERE key = ? AND sent = ?", row).fetchone()[0]

    def questions(self) -> dict[str, list[dict[str, Any]]]:
        """Each question, the latest first, with the parameters that it has been sent with."""
        questions: dict[str, list[dict[str, Any]]] = {}
        for asked, sent in self.database.read("SELECT asked, sent FROM questions ORDER BY id DESC"):
            questions.setdefault(asked, []).append(json.loads(sent))
        return questions

    def sent(self, numbers: Collection[int | None]) -> list[dict[str, Any]]:
        """The parameters under these numbers of questions."""
        rows = self.database.read("SELECT id, sent FROM questions")
        return [json.loads(sent) for number, sent in rows if number in numbers]

    def answered_by(self, number: int, model: str | None) -> int:
        """The number of the same question and parameters, as this version of the model answered them."""
        if not model:
            return number
        if (number, model) not in self._versions:
            [(asked, sent)] = self.database.read("SELECT asked, sent FROM questions WHERE id = ?", number)
            self._versions[number, model] = self.add_question(asked, json.loads(sent) | {ANSWERED_BY: model})
        return self._versions[number, model]

    def add_shortlists(self, shortlists: Iterable[Shortlist]) -> None:
        rows = [(text, size, json.dumps(shown), json.dumps(lineup)) for text, size, shown, lineup in shortlists]
        self.database.write_rows("INSERT OR IGNORE INTO shortlists VALUES (?, ?, ?, ?)", rows)

    def shortlists(self) -> list[Shortlist]:
        """Oldest first. While the store is open, each is read once."""
        query = "SELECT text, size, shown, lineup FROM shortlists WHERE rowid > ? ORDER BY rowid"
        self._shortlists += [
            Shortlist(text, size, tuple(json.loads(shown)), cast(LineUp, read_lineup(lineup)))
            for text, size, shown, lineup in self.database.read(query, len(self._shortlists))
        ]
        return self._shortlists

    def put_batch(self, batch: Batch) -> None:
        row = batch.intent, batch.question, json.dumps(batch.texts), batch.reserved, batch.at, batch.vendor_id
        self.database.write_rows("INSERT OR REPLACE INTO batches VALUES (?, ?, ?, ?, ?, ?, 1)", [row])

    def open_batches(self, asked: str | None = None) -> list[Batch]:
        rows = self.database.read(
            "SELECT intent, question, key, texts, reserved, at, vendor_id FROM batches "
            "JOIN questions ON question = id WHERE open ORDER BY at"
        )
        return [
            Batch(row[0], row[1], row[2], json.loads(row[3]), *row[4:])
            for row in rows
            if not asked or row[2] == digest(asked)
        ]

    def batch_ids(self) -> set[str]:
        return {row[0] for row in self.database.read("SELECT vendor_id FROM batches WHERE vendor_id IS NOT NULL")}

    def add_draws(self, purpose: str, dataset_id: str, draws: Iterable[Draw]) -> None:
        rows = [(purpose, dataset_id, *draw) for draw in draws]
        self.database.write_rows("INSERT INTO draws VALUES (?, ?, ?, ?, ?, ?)", rows)

    def draws(self, purpose: str, dataset_id: str) -> list[Draw]:
        query = "SELECT stratum, start, stop, batch FROM draws WHERE purpose = ? AND owner = ? ORDER BY rowid"
        return [Draw(*row) for row in self.database.read(query, purpose, dataset_id)]

    def dataset_ids_with_draws(self, purpose: str) -> list[str]:
        return [row[0] for row in self.database.read("SELECT DISTINCT owner FROM draws WHERE purpose = ?", purpose)]

    def delete_draws(self, purpose: str, dataset_id: str) -> None:
        if self.draws(purpose, dataset_id):
            self.database.write_rows("DELETE FROM draws WHERE purpose = ? AND owner = ?", [(purpose, dataset_id)])

    def add_corrections(self, corrections: Iterable[Correction]) -> None:
        """Running `fix` again records the same correction once."""
        now = time.time()
        as_json = cache(json.dumps)  # a hundred thousand corrections have the same judges
        rows = [(*correction[:-1], as_json(correction.judges), now) for correction in corrections]
        self.database.write_rows("INSERT OR REPLACE INTO corrections VALUES (?, ?, ?, ?, ?, ?)", rows)

    def corrections(self) -> list[Correction]:
        """The latest first."""
        rows = self.database.read("SELECT text, before, after, rows, judges FROM corrections ORDER BY rowid DESC")
        panels = {judges: tuple(json.loads(judges)) for judges in {row[-1] for row in rows}}
        return [Correction(text, old, new, count, panels[judges]) for text, old, new, count, judges in rows]

    def put(self, name: str, arrays: Mapping[str, Any]) -> None:
        self.database.write_rows("INSERT OR REPLACE INTO arrays VALUES (?, ?)", [(name, pack(arrays))])

    def get(self, name: str) -> Arrays | None:
        rows = self.database.read("SELECT npz FROM arrays WHERE name = ?", name)
        with self.database.explained():
            return unpack(rows[0][0]) if rows else None

    def names(self, prefix: str) -> list[str]:
        rows = self.database.read(
            "SELECT name FROM arrays WHERE name >= ? AND name < ? ORDER BY rowid", prefix, prefix + "\U0010ffff"
        )
        return [row[0] for row in rows]

    def delete(self, *names: str) -> None:
        rows = [(name,) for name in names if name in self.names(name)]
        self.database.write_rows("DELETE FROM arrays WHERE name = ?", rows)
