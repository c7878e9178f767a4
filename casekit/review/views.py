"""What the page is sent. Of a blind item, nothing in here depends on which choice is the recorded label."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from casekit.corpus.corpus import Corpus, Status
from casekit.corpus.keys import is_among
from casekit.corpus.stray_labels import NO_LABEL, masked_labels
from casekit.errors import counted
from casekit.evidence.examples import shortened
from casekit.judges.ballot import IN_BULK, TABLE
from casekit.judges.repeated_sheets import given_on_the_page
from casekit.review.beside import beside
from casekit.review.items import TABLE_ROW
from casekit.review.masked import masked_once
from casekit.review.queues import QUEUES
from casekit.review.session import ReviewSession, Showing
from casekit.review.snapshot import Snapshot
from casekit.review.table_lines import Lines
from casekit.store.log import RULE, SECOND_LOOK, Answer
from casekit.tables.names import fold

Json = dict[str, Any]

_CHARS = 20_000
_CHARS_IN_A_LIST = 400
_MOST_COPIES_SEARCHED = 100  # for their ids
_MOST_KINDS = 2  # of change that are named for one decision
_MOST_LISTED = 50  # of a reviewer's answers; a search reaches the others
# A tab, but no task: it is neither finished nor unfinished.
_ALL_ROWS = {
    "name": TABLE,
    "title": "All rows",
    "key": "t",
    "purpose": "Find rows, select any number, and keep or move them together.",
    "finished": None,
    "said": "",
}


def setup(session: ReviewSession) -> Json:
    snapshot = session.snapshots.latest
    evidence = snapshot.evidence
    corpus = evidence.corpus
    rubric = corpus.rubric
    fields = {"name", "code", "parent", "description"}
    classes = [item.model_dump(include=fields) | {"title": rubric.titles[k]} for k, item in enumerate(rubric.classes)]
    classes += [new._asdict() for new in session.just_added(snapshot)]
    classes += [{"name": name, "catch_all": True} for name in corpus.catch_all_names]
    return {
        "edition": snapshot.edition,
        "classes": classes,
        "first_queue": next(name for name, queue in snapshot.queues.items() if queue.applies),
        "several": corpus.labels.several_a_row,
        "reviewers": list(dict.fromkeys(review.who for review in reversed(evidence.people.reviews))),
        "adding": {
            "refusal": session.snapshots.why_fixed,
            "parents": sorted({item.parent for item in rubric.classes} - {""}),
            "codes": bool(rubric.class_codes),
            "paid": any(judge.paid and judge.asked.any() for judge in evidence.panel.by_row),
        },
    }


def figures(session: ReviewSession) -> Json:
    snapshots = session.snapshots
    snapshot = snapshots.latest
    just_added = [new.name for new in session.just_added(snapshot)]
    lost = [asdict(lost) for lost in snapshots.lost_labels or snapshot.lost_classes if lost.name not in just_added]
    return {
        "edition": snapshot.edition,
        "progress": asdict(snapshot.progress),
        "queues": [
            {"name": name, "title": queue.title, "key": queue.key, "purpose": queue.purpose}
            | snapshot.standings[name]._asdict()
            for name, queue in snapshot.queues.items()
            if queue.applies
        ]
        + [_ALL_ROWS],
        "lost": [one | {"in_data": bool(snapshots.lost_labels)} for one in lost],
        "class_names": snapshots.class_names if lost else [],
        "behind": session.is_behind(snapshot),
        "judging": snapshots.is_judging,
        "problem": snapshots.problem,
    }


def item(showing: Showing | None) -> Json | None:
    if not showing:
        return None
    asked = showing.item
    corpus = showing.snapshot.evidence.corpus
    earlier = showing.earlier

    def whole(row: int) -> str | None:
        """What a reviewer can unfold."""
        if not corpus.strip or corpus.text_keys[row] == corpus.source_keys[row]:
            return None
        text = showing.snapshot.stripper.whole(row, blind=asked.label is None)
        hides_nothing = asked.label is None and not (corpus.strip.quotes or corpus.strip.lines)
        return None if hides_nothing else masked_once([text[: 2 * _CHARS]])[0][:_CHARS]

    copies = _copies(corpus, asked.texts)
    masked = masked_labels([name for name in (asked.label, *asked.labels) if name is not None], corpus.rubric)
    rows = [
        {
            "id": _shown_id(corpus, copies[key], asked.label),
            "text": text,
            "copies": len(copies[key]),
            "whole": whole(row),
        }
        for row, key, text in zip(asked.rows, asked.texts, masked_texts(corpus, asked.rows, _CHARS), strict=True)
    ]
    return {
        "ticket": showing.ticket,
        "question": QUEUES[asked.queue].question,
        "rows": [row | more for row, more in zip(rows, beside(corpus, asked.rows, asked.label is None), strict=True)],
        "choices": list(asked.choices),
        "label": None if asked.label is None else masked[asked.label],
        "unlabelled": asked.label == "",
        "labels": [masked[label] for label in asked.labels],
        "excluded": bool(corpus.status[asked.rows[0]] != Status.AUDITED),
        "suggested": asked.suggested,
        "proposal": asked.proposal,
        "moved_to": _moved_to(showing),
        "second_look": asked.queue == SECOND_LOOK,
        "remark": asked.remark,
        "earlier": earlier and {"classes": earlier.accepted, "said": said(earlier, showing.snapshot)},
    }


def _moved_to(showing: Showing) -> Sequence[str] | None:
    """Where the row is by now, if a decision has moved it and the file does not have that yet."""
    asked = showing.item
    earlier = showing.earlier
    if not earlier or earlier.label is None or not earlier.accepted or asked.queue == SECOND_LOOK:
        return asked.moved_to
    chosen = set(earlier.accepted)
    can_be_kept = chosen <= set(showing.snapshot.evidence.corpus.destinations)
    return earlier.accepted if can_be_kept and chosen != set(asked.labels) else None


def last_step(answers: Sequence[Answer], snapshot: Snapshot, lines: Lines) -> Json | None:
    """For the line beside the row."""
    corpus = snapshot.evidence.corpus
    if not answers or not (copies := np.flatnonzero(corpus.source_keys == answers[0].text).tolist()):
        return None
    row_id = _shown_id(corpus, copies, answers[0].label)
    return {"id": row_id, "about": _about(answers, row_id, lines), "said": said_of_all(answers, snapshot)}


def entry_name(review: Answer) -> str:
    """The answers of one decision on many rows share theirs."""
    if review.why in IN_BULK and review.step and given_on_the_page(review):
        return review.step
    return f"{review.text} {NO_LABEL if review.label == '' else review.label or ''}"


def history(reviews: Sequence[Answer], snapshot: Snapshot, search: str, lines: Lines) -> Json:
    corpus = snapshot.evidence.corpus
    steps: dict[str, list[Answer]] = {}
    copies = _copies(corpus, [review.text for review in reviews])
    for review in reviews:
        if review.text in copies:
            steps.setdefault(entry_name(review), []).append(review)
    texts_with = {word: set(lines.text[lines.with_words(word)].tolist()) for word in search.split()}

    def matches(answers: Sequence[Answer]) -> bool:
        rows = copies[answers[0].text]
        ids = [*map(masked_id, _cells(corpus, "id", rows[:_MOST_COPIES_SEARCHED]))]
        ids.append(_shown_id(corpus, rows, answers[0].label))
        about = fold(f"row {' '.join(ids)} {said_of_all(answers, snapshot)}")
        return all(
            fold(word) in about or any(answer.text in texts for answer in answers) for word, texts in texts_with.items()
        )

    found = [answers for answers in steps.values() if not texts_with or matches(answers)]
    latest = found[:_MOST_LISTED]
    texts = masked_texts(corpus, [copies[answers[0].text][0] for answers in latest], _CHARS_IN_A_LIST)
    entries = []
    for answers, text in zip(latest, texts, strict=True):
        row_id = _shown_id(corpus, copies[answers[0].text], answers[0].label)
        entries.append(
            {
                "entry": entry_name(answers[0]),
                "id": row_id,
                "about": _about(answers, row_id, lines),
                "text": shortened(text),
                "said": said_of_all(answers, snapshot),
            }
        )
    return {"entries": entries, "matches": len(found)}


def _about(answers: Sequence[Answer], first_id: str, lines: Lines) -> str:
    """A row whose change is in the file has no line any more, and counts once."""
    if len(answers) == 1:
        return f"Row {first_id}"
    found = lines.of_answers(answers)
    return counted(int(np.where(found >= 0, lines.copies[found], 1).sum()), "row")


def said_of_all(answers: Sequence[Answer], snapshot: Snapshot) -> str:
    """One decision in a few words."""
    kinds = list({(answer.label, answer.accepted): answer for answer in answers}.values())
    words = "; ".join(said(answer, snapshot) for answer in kinds[:_MOST_KINDS])
    return f"{words}; and so on" if kinds[_MOST_KINDS:] else words


def masked_id(row_id: str) -> str:
    """An id may be an address. One of digits and dashes would pass for a phone number, and is left as it is."""
    is_plain = row_id.replace("-", "").replace("_", "").isalnum()
    return row_id if is_plain else masked_once([row_id])[0]


def said(review: Answer, snapshot: Snapshot) -> str:
    """An answer in a few words, with each class under today's name."""
    corpus = snapshot.evidence.corpus
    lost = {item.name for item in snapshot.lost_classes}

    def title(name: str) -> str:
        if (k := corpus.rubric.find(name)) >= 0:
            return corpus.rubric.titles[k]
        if name in corpus.invalid_codes:
            return masked_labels([name], corpus.rubric)[name]
        return f"{name} (no longer a category)" if corpus.rubric.last_name(name) in lost else name

    if review.accepted is None:
        return "cannot tell" if review.shown else "left out of its group"
    chosen = ", ".join(map(title, review.accepted))
    if review.label is None:
        return f"ticked {chosen}" if chosen else "no category fits"
    if review.label == "":
        return f"filed under {chosen}" if chosen else "no category fits"
    if review.reason == RULE:
        others = ", ".join(title(name) for name in review.accepted if name != review.label)
        return f"kept under {title(review.label)} as a house rule" + (f", with {others}" if others else "")
    if review.accepted == (review.label,) or (not chosen and corpus.rubric.find(review.label) < 0):
        return f"kept under {title(review.label)}"
    if len(review.accepted) > 1:
        return f"filed under {chosen}"
    if not chosen and corpus.labels.several_a_row and review.why in (*IN_BULK, TABLE_ROW):
        return f"took off {title(review.label)}"
    return f"{title(review.label)} → {chosen or 'no category fits'}"


def _copies(corpus: Corpus, texts: Sequence[int]) -> dict[int, list[int]]:
    """The rows that have each of these texts."""
    rows = np.flatnonzero(is_among(corpus.source_keys, texts))
    copies: dict[int, list[int]] = {}
    for row, text in zip(rows.tolist(), corpus.source_keys[rows].tolist(), strict=True):
        copies.setdefault(text, []).append(row)
    return copies


def _shown_id(corpus: Corpus, copies: list[int], label: str | None) -> str:
    """That of the first copy with the label. An answer does not say which copy was shown, so it is always this one."""
    row = copies[0]
    if label is not None and len(copies) > 1:
        labels = corpus.texts["label"].array
        row = next((copy for copy in copies if labels[copy] == label), row)
    return masked_id(corpus.texts["id"].array[row])


def _cells(corpus: Corpus, column: str, rows: Sequence[int]) -> list[str]:
    """One at a time, since taking several from an Arrow column first copies all of it."""
    cells = corpus.texts[column].array
    return [cells[row] for row in rows]


def masked_texts(corpus: Corpus, rows: Sequence[int], chars: int) -> list[str]:
    """The start of each row's text. Some more is masked, lest the cut halve a number."""
    starts = [text[: 2 * chars] for text in _cells(corpus, "text", rows)]
    return [text[:chars] for text in masked_once(starts)]
