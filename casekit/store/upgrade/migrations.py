"""The database's formats, each as the step from the one before. Append only: a released step is never edited."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from casekit.stats.answers import State
from casekit.store.arrays import pack, unpack
from casekit.store.database import Migration
from casekit.store.log import SECOND_LOOK, Answer, insert, read_lineup

OLDER = "older"  # the array that marks an older store, and lists the corpora for which it has been adopted


def _one_log(db: sqlite3.Connection) -> None:
    """`reviews` and `replies` become `answers`. A reply's text and judge stay unknown until adoption.py finds them."""
    for statement in _ANSWERS.split(";"):
        db.execute(statement)
    insert(db, _peoples_answers(db), Answer._fields[: Answer._fields.index("cost") + 1])
    db.execute("INSERT OR IGNORE INTO class_lists (names) VALUES ('[]')")
    db.execute(
        "INSERT INTO answers (who, shown, why, wording, by_model, state, question, raw, input_tokens, output_tokens, "
        "cost, at) SELECT '', (SELECT id FROM class_lists WHERE names = '[]'), '', text, 1, state, question, raw, "
        "input_tokens, output_tokens, cost, at FROM replies ORDER BY rowid"
    )
    db.execute("DROP TABLE reviews")
    db.execute("DROP TABLE replies")
    for [name] in db.execute("SELECT name FROM arrays WHERE name GLOB 'strata/*' OR name GLOB 'local/*'").fetchall():
        arrays = unpack(db.execute("SELECT npz FROM arrays WHERE name = ?", (name,)).fetchone()[0])
        if changed := _todays_arrays(arrays):
            db.execute("UPDATE arrays SET npz = ? WHERE name = ?", (pack(changed), name))


def _peoples_answers(db: sqlite3.Connection) -> Iterator[tuple[Answer, float, bool]]:
    columns = "reviewer, text, accepted, seen, label, queue, owner, step, lineup, shown, at, undone"
    rows = db.execute(f"SELECT {columns} FROM reviews ORDER BY rowid").fetchall()
    for who, text, accepted, seen, label, queue, dataset_id, step, lineup, shown, at, undone in rows:
        chosen = None if accepted == "null" else tuple(json.loads(accepted))
        queue = SECOND_LOOK if queue == "conflicts" else queue
        wording = None if shown is None else str(shown)
        answer = Answer(
            who, text, chosen, tuple(json.loads(seen)), label, queue, dataset_id, step, read_lineup(lineup), wording
        )
        yield answer, at, undone


def _todays_arrays(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray] | None:
    if (judged := arrays.pop("judged", None)) is not None:  # the first local scores had their flag in the last column
        return arrays | {"support": judged[:, :-1], "cut": judged[:, -1] > 0}
    if "entries/text" in arrays and "entries/split" not in arrays:
        about = json.loads(arrays["about"].tobytes())
        about["facets"]["split"] = [""]
        no_split = np.zeros(len(arrays["entries/text"]), dtype=np.int8)
        return arrays | {"entries/split": no_split, "about": np.frombuffer(json.dumps(about).encode(), np.uint8)}
    return None


def kept_answers(
    judge: str, texts: np.ndarray, arrays: Mapping[str, np.ndarray], classes: Sequence[str], prefix: str = ""
) -> list[Answer]:
    """Formats 2 to 5 kept a panel's sets on its sample as a sparse matrix, with a row for each of `texts`."""
    state, ends, indices = (arrays[prefix + name] for name in ("state", "indptr", "indices"))
    shown = tuple(classes)
    answers = []
    for i in np.flatnonzero(state).tolist():
        accepted = tuple(shown[k] for k in indices[ends[i] : ends[i + 1]]) if state[i] == State.ANSWERED else None
        answer = Answer(judge, int(texts[i]), accepted, shown, None, "", None, by_model=True, state=State(state[i]))
        answers.append(answer)
    return answers


def _mark_as_older(db: sqlite3.Connection) -> None:
    """Only a store that held something before format 9 can have anything to adopt."""
    if db.execute("SELECT 1 FROM answers UNION ALL SELECT 1 FROM arrays LIMIT 1").fetchone():
        db.execute("INSERT INTO arrays VALUES (?, ?)", (OLDER, pack({"adopted": np.array([], dtype=str)})))


_ANSWERS = """
    CREATE TABLE class_lists (id INTEGER PRIMARY KEY, names TEXT NOT NULL UNIQUE);
    CREATE TABLE answers (
        id INTEGER PRIMARY KEY, who TEXT NOT NULL, text INTEGER, accepted INTEGER REFERENCES class_lists,
        shown INTEGER NOT NULL REFERENCES class_lists, label TEXT, why TEXT NOT NULL, owner TEXT, step TEXT,
        lineup TEXT, wording TEXT, by_model INTEGER NOT NULL, state TEXT NOT NULL,
        question INTEGER REFERENCES questions, raw TEXT NOT NULL, input_tokens INTEGER, output_tokens INTEGER,
        cost REAL, at REAL NOT NULL, undone INTEGER NOT NULL DEFAULT 0);
    CREATE INDEX answers_by_who ON answers (by_model, who);
    CREATE INDEX answers_by_question ON answers (question);
    CREATE INDEX answers_without_text ON answers (wording) WHERE text IS NULL
"""

MIGRATIONS: list[Migration] = [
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
    # Draws move from `draw/` to `draws/` in `arrays`. That needs their corpus, so adoption.py does it.
    "ALTER TABLE reviews ADD COLUMN owner TEXT",
    """
    ALTER TABLE reviews ADD COLUMN blind INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE reviews ADD COLUMN step TEXT;
    ALTER TABLE reviews ADD COLUMN undone INTEGER NOT NULL DEFAULT 0
    """,
    # Draws move from `draws/` to `strata/` in `arrays`, and to the table here. adoption.py does that too.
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
    _one_log,
    """
    CREATE TABLE shortlists (
        text INTEGER NOT NULL, size INTEGER NOT NULL, shown TEXT NOT NULL, lineup TEXT NOT NULL,
        UNIQUE (text, size, shown))
    """,
    "ALTER TABLE answers ADD COLUMN class_list INTEGER REFERENCES class_lists",
    _mark_as_older,
    "ALTER TABLE answers ADD COLUMN reason TEXT",
    """
    CREATE TABLE notes (
        text INTEGER NOT NULL, who TEXT NOT NULL, note TEXT NOT NULL, at REAL NOT NULL, PRIMARY KEY (text, who))
    """,
]
