"""What the page shows beside a text: the columns under `columns.show`, and reviewers' notes.

Either may give the label away, so a blind item has no columns, and only the reviewer's own note.
"""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

from casekit.corpus.corpus import Corpus
from casekit.errors import InputError
from casekit.review.masked import masked_once
from casekit.review.session import ReviewSession, Tab
from casekit.review.team import for_colleagues
from casekit.store.notes import put_note, read_notes

_CELL_CHARS = 300  # a few lines, so that the text stays in sight
_NOTE_CHARS = 2000  # as in the page's field


def shown_columns(corpus: Corpus, rows: Sequence[int]) -> list[dict[str, str]]:
    """For each of these rows of `corpus.texts`, its cells that are not empty, masked and by header."""
    shown: list[dict[str, str]] = [{} for _ in rows]
    for name, column in corpus.beside.items():
        # Some more is masked, lest the cut halve a number.
        starts = [column.array[position].strip()[: 2 * _CELL_CHARS] for position in corpus.position[list(rows)]]
        for own, cell in zip(shown, masked_once(starts), strict=True):
            if cell:
                own[str(name)] = cell[:_CELL_CHARS]
    return shown


def beside(corpus: Corpus, rows: Sequence[int], blind: bool = False) -> list[dict[str, Any]]:
    """For each row, what the page's `shownColumns(row)` and `noteButton(row)` need of it."""
    columns = [None] * len(rows) if blind else shown_columns(corpus, rows)
    keys = corpus.source_keys[list(rows)].tolist()  # sent as text, since JavaScript would round them
    return [{"key": str(key), "columns": own} for key, own in zip(keys, columns, strict=True)]


@for_colleagues
def notes(session: ReviewSession, tab: Tab, keys: list[str], blind: bool) -> dict[str, Any]:
    """By key, for the rows that have any: the reviewer's `own` note, and those of `others`, masked."""
    with closing(session.store.another()) as store:  # of its own, for this thread
        stored = {str(text): own for text, own in read_notes(store).items()}
    found = {}
    for key in stored.keys() & keys:
        others = [f"{who}: {note}" for who, note in stored[key] if who != tab.reviewer and not blind]
        found[key] = {"own": dict(stored[key]).get(tab.reviewer, ""), "others": masked_once(others)}
    return found


@for_colleagues
def note(session: ReviewSession, tab: Tab, key: str, note: str) -> dict[str, Any]:
    corpus = session.snapshots.latest.evidence.corpus
    if not key.removeprefix("-").isdecimal() or int(key) not in corpus.source_keys:
        raise InputError("The note was not saved: that text is no longer in the data.")
    if len(note := " ".join(note.split())) > _NOTE_CHARS:
        raise InputError(f"The note was not saved: it is over {_NOTE_CHARS:,} characters. Shorten it.")
    with closing(session.store.another()) as store:
        put_note(store, int(key), tab.reviewer, note)
    return {"own": note}
