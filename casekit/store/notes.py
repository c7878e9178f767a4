"""What reviewers have written about a row. Like an answer, a note follows the row's text."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.masking import mask
from casekit.store.store import Store


class Note(NamedTuple):
    who: str
    note: str


def put_note(store: Store, text: int, who: str, note: str) -> None:
    """It replaces that reviewer's earlier one. An empty note removes that."""
    if note:
        store.database.write_rows("INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?)", [(text, who, note, time.time())])
    else:
        store.database.write_rows("DELETE FROM notes WHERE text = ? AND who = ?", [(text, who)])


def read_notes(store: Store) -> dict[int, list[Note]]:
    """By source key, the oldest first."""
    notes: dict[int, list[Note]] = {}
    for text, who, note in store.database.read("SELECT text, who, note FROM notes ORDER BY at"):
        notes.setdefault(text, []).append(Note(who, note))
    return notes


def with_notes(table: pd.DataFrame, rows: Sequence[int] | np.ndarray, corpus: Corpus, store: Store) -> pd.DataFrame:
    """The table's lines are about these `rows`. It gains the column `note` if any of them has one."""
    said = {text: " | ".join(f"{who}: {note}" for who, note in own) for text, own in read_notes(store).items()}
    keys = corpus.source_keys[np.asarray(rows, dtype=int)].tolist() if said else []
    cells = pd.Series([said.get(key, "") for key in keys], dtype="str")
    if (cells == "").all():
        return table
    return table.assign(note=(mask(cells) if corpus.config.mask else cells).array)
