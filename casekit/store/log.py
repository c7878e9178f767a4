"""The log of answers. People and models append the same record, and everything else reads."""

import json
import sqlite3
import time
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from casekit.corpus.keys import digest
from casekit.stats.answers import State
from casekit.store.database import Database

# Two reasons for asking people, whose answers replace earlier ones.
SECOND_LOOK = "second-look"
GOLD = "gold"
REVIEWED = "reviewed"  # a reason for asking a model: people have answered the text
UNSORTED_ROW = "unsorted"  # another: its row needs a class
# Why a label stays: it fits its text after all, or a house rule files such texts there.
FITS = "fits"
RULE = "rule"
NO_ROW = 0  # the `text` of an answer that is about no row of the corpus


class LineUp(NamedTuple):
    """Which class of a line-up was which. Whoever answers is never told; it is kept for their floors."""

    recorded: Sequence[str]
    likeliest: str | None  # a blind judge's best class, if there was one to go by
    decoys: Sequence[str] = ()  # none if every class was shown


class Answer(NamedTuple):
    """What somebody said of a text. It speaks only of the classes that were `shown`: the others are unknown.

    The chance with which a text was drawn is not here, since it grows with the sample. It is in store/design.py.
    """

    who: str
    text: int  # its source key
    accepted: tuple[str, ...] | None  # None for "cannot tell", and for a reply that named no classes
    shown: tuple[str, ...]
    label: str | None  # the recorded label, if it was in view; the answer is then a decision, and not blind
    why: str  # the queue or the policy that asked
    dataset_id: str | None  # the corpus that it was given for; None if that may be any
    step: str | None = None  # shared by the answers of one keystroke, which are undone together, or of one sheet
    lineup: LineUp | None = None
    wording: str | None = None  # the key of the text as it was shown: cleaned, and perhaps masked
    by_model: bool = False
    state: State = State.ANSWERED  # of a model's: ANSWERED for any whole reply
    question: int | None = None
    raw: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    class_list: tuple[str, ...] | None = None  # all that a person could have chosen from at the time
    reason: str | None = None  # FITS or RULE, if a decision keeps its `label`; gold and earlier formats give none


_LISTS = ("accepted", "shown", "class_list")  # fields that are stored as numbers in the table `class_lists`


def column_names(fields: Iterable[str]) -> str:
    return ", ".join("owner" if name == "dataset_id" else name for name in fields)


_COLUMNS = column_names(Answer._fields)


class Log:
    """While the store is open, each model's answers are read once, and after that only the new ones."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._read: dict[tuple[str, str], tuple[int, dict[Any, Answer]]] = {}

    def forget(self) -> None:
        self._read.clear()

    def append(self, answers: Iterable[Answer], closing_batch: str | None = None) -> None:
        """In one transaction, with the end of the batch that they came in."""
        with self._db.write() as db:
            insert(db, ((answer, time.time(), False) for answer in answers))
            if closing_batch:
                db.execute("UPDATE batches SET open = 0 WHERE intent = ?", (closing_batch,))

    def undo(self, step: str) -> None:
        self._db.write_rows("UPDATE answers SET undone = 1 WHERE NOT by_model AND step = ?", [(step,)])

    def of_people(self, who: str | None = None, after: int = 0) -> list[Answer]:
        """Oldest first, without those that were undone. `after` is the first half of a `people_stamp`."""
        condition = "by_model = 0 AND id > ? AND NOT undone AND who = coalesce(?, who)"
        answers = self._select(condition, after, who).values()
        return sorted(answers, key=lambda answer: answer.dataset_id is not None)

    def on_text(self, text: int, after: int = 0) -> list[Answer]:
        """People's, oldest first."""
        return list(self._select("by_model = 0 AND id > ? AND NOT undone AND text = ?", after, text).values())

    def last_of(self, who: str) -> Answer | None:
        last = "SELECT max(id) FROM answers WHERE by_model = 0 AND who = ? AND NOT undone"
        return next(iter(self._select(f"id = ({last})", who).values()), None)

    def last_step(self, who: str, prefix: str) -> list[Answer]:
        """The answers of the reviewer's last step that starts with `prefix`, and has not been undone."""
        theirs = "by_model = 0 AND who = ? AND NOT undone"
        last = f"SELECT step FROM answers WHERE {theirs} AND instr(step, ?) = 1 ORDER BY id DESC LIMIT 1"
        return list(self._select(f"{theirs} AND step = ({last})", who, who, prefix).values())

    def people_stamp(self) -> tuple[int, int]:
        """It changes when a person answers or undoes."""
        query = "SELECT coalesce(max(id), 0), coalesce(sum(undone), 0) FROM answers WHERE by_model = 0"
        return next(iter(self._db.read(query)), (0, 0))

    def reviewers(self) -> list[str]:
        """In the order of their first answers."""
        query = "SELECT who FROM answers WHERE by_model = 0 GROUP BY who ORDER BY min(id)"
        return [who for [who] in self._db.read(query)]

    def texts_with_label_seen(self, who: str) -> set[int]:
        """Those that the reviewer decided on, also where that was undone."""
        query = "SELECT text FROM answers WHERE by_model = 0 AND who = ? AND label NOTNULL"
        return {text for [text] in self._db.read(query, who)}

    def replies(self, asked: str) -> dict[str, Answer]:
        """The latest answer to a question for each wording."""
        return self._latest("question IN (SELECT id FROM questions WHERE key = ?)", digest(asked), "wording")

    def of_judge(self, name: str) -> dict[int, Answer]:
        """Its latest answer on each text, whatever the question was."""
        return self._latest("by_model = 1 AND who = ?", name, "text")

    def _latest(self, condition: str, value: str, field: str) -> dict[Any, Answer]:
        """An error never hides a reply that was paid for."""
        last_id, latest = self._read.get((condition, value), (0, {}))
        for answer_id, answer in self._select(f"{condition} AND id > ?", value, last_id).items():
            key = getattr(answer, field)
            if answer.state != State.ERROR or latest.get(key, answer).state == State.ERROR:
                latest[key] = answer
            last_id = answer_id
        self._read[condition, value] = last_id, latest
        return latest

    def _select(self, condition: str, *values: Any) -> dict[int, Answer]:
        """By id, the oldest first."""
        rows = self._db.read(f"SELECT id, {_COLUMNS} FROM answers WHERE {condition} ORDER BY id", *values)
        lists = json.dumps(list({number for row in rows for number in (row[3], row[4], row[-2])}))
        query = "SELECT id, names FROM class_lists WHERE id IN (SELECT value FROM json_each(?))"
        names = {number: tuple(json.loads(cell)) for number, cell in (self._db.read(query, lists) if rows else [])}
        answers = {}
        for number, who, text, accepted, shown, label, why, dataset_id, step, lineup, wording, *of_a_model in rows:
            by_model, state, *reply, class_list, reason = of_a_model
            said = who, text, names.get(accepted), names[shown], label, why, dataset_id, step
            how = read_lineup(lineup), wording, bool(by_model), State[state.upper()]
            answers[number] = Answer._make((*said, *how, *reply, names.get(class_list), reason))
        return answers


def insert(
    db: sqlite3.Connection, entries: Iterable[tuple[Answer, float, bool]], fields: Sequence[str] = Answer._fields
) -> None:
    """Each answer with its time, and whether it was undone. `fields` are those that the table has columns for."""

    @cache
    def number_of(names: tuple[str, ...] | None) -> int | None:
        if names is None:
            return None
        db.execute("INSERT OR IGNORE INTO class_lists (names) VALUES (?)", (cell := json.dumps(names),))
        return db.execute("SELECT id FROM class_lists WHERE names = ?", (cell,)).fetchone()[0]

    def row(answer: Answer, at: float, undone: bool) -> list[Any]:
        stored = answer._asdict()
        stored |= {name: number_of(stored[name]) for name in _LISTS}
        stored["lineup"] = answer.lineup and json.dumps(answer.lineup)
        stored["state"] = answer.state.name.lower()
        return [*(stored[name] for name in fields), at, undone]

    columns = column_names(fields)
    places = "?, " * len(fields)
    db.executemany(f"INSERT INTO answers ({columns}, at, undone) VALUES ({places}?, ?)", [row(*e) for e in entries])


def read_lineup(cell: str | None) -> LineUp | None:
    if not (fields := json.loads(cell or "null")):
        return None
    recorded, likeliest, decoys = fields
    decoys = [decoys] if isinstance(decoys, str) else decoys or []  # up to format 6 there was one, or null
    return LineUp(tuple(recorded), likeliest, tuple(decoys))
