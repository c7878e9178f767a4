"""What the page is sent. Of a blind item, nothing in here depends on which choice is the recorded label."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.masking import mask
from casekit.corpus.rubric import Rubric
from casekit.results.examples import shortened
from casekit.review.queues import QUEUES
from casekit.review.session import ReviewSession, Showing
from casekit.review.sheet_reader import item_name
from casekit.store.log import SECOND_LOOK, Answer
from casekit.tables.names import fold

Json = dict[str, Any]

_CHARS = 20_000
_MOST_LISTED = 50  # of a reviewer's answers; a search reaches the others


def setup(session: ReviewSession) -> Json:
    snapshot = session.snapshots.latest
    corpus = snapshot.evidence.corpus
    fields = {"name", "code", "parent", "description"}
    titles = corpus.rubric.titles
    classes = [item.model_dump(include=fields) | {"title": titles[k]} for k, item in enumerate(corpus.rubric.classes)]
    return {
        "edition": snapshot.edition,
        "classes": classes + [{"name": name, "catch_all": True} for name in corpus.catch_all_names],
        "several": corpus.labels.several_a_row,
        "queues": [{"name": name, "title": queue.title, "key": queue.key} for name, queue in QUEUES.items()],
        "reviewers": list(dict.fromkeys(review.who for review in reversed(snapshot.evidence.people.reviews))),
    }


def figures(session: ReviewSession) -> Json:
    snapshot = session.snapshots.latest
    return {
        "edition": snapshot.edition,
        "progress": vars(snapshot.progress),
        "behind": session.is_behind(snapshot),
        "problem": session.snapshots.problem,
    }


def item(showing: Showing | None) -> Json | None:
    if not showing:
        return None
    asked, corpus, earlier = showing.item, showing.snapshot.evidence.corpus, showing.earlier

    def whole(row: int) -> str | None:
        """What a reviewer can unfold."""
        if not corpus.strip or corpus.text_keys[row] == corpus.source_keys[row]:
            return None
        text = showing.snapshot.stripper.whole(row, blind=asked.label is None)
        hides_nothing = asked.label is None and not (corpus.strip.quotes or corpus.strip.lines)
        return None if hides_nothing else mask(pd.Series([text[: 2 * _CHARS]], dtype="str")).iloc[0][:_CHARS]

    rows = [
        {"id": row_id, "text": text, "copies": int((corpus.source_keys == key).sum()), "whole": whole(row)}
        for (row_id, text), key, row in zip(_masked(corpus, asked.rows, _CHARS), asked.texts, asked.rows, strict=True)
    ]
    return {
        "ticket": showing.ticket,
        "question": QUEUES[asked.queue].question,
        "rows": rows,
        "choices": list(asked.choices),
        "label": asked.label,
        "labels": list(asked.labels),
        "suggested": asked.suggested,
        "proposal": asked.proposal,
        "second_look": asked.queue == SECOND_LOOK,
        "remark": asked.remark,
        "earlier": earlier and {"classes": earlier.accepted, "said": said(earlier, corpus.rubric)},
    }


def entry_name(review: Answer) -> str:
    return f"{item_name(review.text, 't')} {review.label or ''}"


def history(reviews: Sequence[Answer], corpus: Corpus, search: str) -> Json:
    keys = corpus.source_keys
    rows = np.flatnonzero(pd.Index(keys).isin([review.text for review in reviews]))[::-1]
    any_copy: dict[int, int] = dict(zip(keys[rows].tolist(), rows.tolist(), strict=True))
    filed: dict[tuple[int, str], int] = dict(
        zip(zip(keys[rows].tolist(), corpus.texts["label"].iloc[rows], strict=True), rows.tolist(), strict=True)
    )
    reviews = [review for review in reviews if review.text in any_copy]

    def rows_of(some: Sequence[Answer]) -> list[int]:
        return [filed.get((r.text, r.label or ""), any_copy[r.text]) for r in some]

    if words := fold(search).split():
        table = corpus.texts.iloc[rows_of(reviews)]
        about = [
            fold(f"{i} {text} {said(r, corpus.rubric)}")
            for r, i, text in zip(reviews, table["id"], table["text"], strict=True)
        ]
        reviews = [review for review, text in zip(reviews, about, strict=True) if all(word in text for word in words)]
    latest = reviews[:_MOST_LISTED]
    entries = [
        {"entry": entry_name(review), "id": row_id, "text": shortened(text), "said": said(review, corpus.rubric)}
        for review, (row_id, text) in zip(latest, _masked(corpus, rows_of(latest), 400), strict=True)
    ]
    return {"entries": entries, "matches": len(reviews)}


def _masked(corpus: Corpus, rows: Sequence[int], chars: int) -> list[tuple[str, str]]:
    """Each row's id and the start of its text. Some more is masked, lest the cut halve a number."""
    if not rows:
        return []
    table = corpus.texts.iloc[list(rows)]
    # An id of digits alone would pass for a phone number.
    ids = table["id"] if table["id"].str.isalnum().all() else mask(table["id"])
    return list(zip(ids, mask(table["text"].str[: 2 * chars]).str[:chars], strict=True))


def said(review: Answer, rubric: Rubric) -> str:
    """An answer in a few words."""
    if review.accepted is None:
        return "cannot tell" if review.shown else "left out of a pattern"
    chosen = ", ".join(map(rubric.title_of, review.accepted))
    if review.label is None or review.lineup:
        return chosen or "no class fits"
    if review.accepted == (review.label,) or (review.why == "catch-alls" and not chosen):
        return f"keep {rubric.title_of(review.label)}"
    if len(review.accepted) > 1:
        return f"file under {chosen}"
    return f"{rubric.title_of(review.label)} → {chosen or 'no class fits'}"
