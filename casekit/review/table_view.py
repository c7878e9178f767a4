"""What the page is sent of the table."""

from dataclasses import asdict

import numpy as np

from casekit.corpus.keys import is_among
from casekit.judges.ballot import TABLE
from casekit.review import views
from casekit.review.beside import beside
from casekit.review.session import ReviewSession, Tab
from casekit.review.table import Listing
from casekit.review.views import Json

# A group is there to be read whole. Elsewhere a page is short, since every label on it counts as seen.
_LINES_OF_A_GROUP = 200
_LINES_OF_A_SEARCH = 50
_CHARS = 2000


def item(session: ReviewSession, tab: Tab, listing: Listing | None, start: int = 0) -> Json | None:
    """The listing, with one page of its `lines`. It goes where an item would, which has no row and no choice."""
    if not listing:
        return None
    table = session.table
    lines = listing.findings.lines
    visible = table.visible(listing)
    size = _LINES_OF_A_GROUP if listing.group else _LINES_OF_A_SEARCH
    start = size * max(0, min(start, len(visible) - 1) // size)
    shown = visible[start : start + size]
    session.note_labels_seen(tab.reviewer, lines.text[shown].tolist())
    hidden = table.hidden(lines)
    group = listing.group
    return {
        "group": True,
        "rows": [],
        "choices": [],
        "labels": [],
        "label": None,
        "ticket": listing.ticket,
        "question": listing.findings.snapshot.queues[listing.queue].question if group else "",
        "remark": group.remark if group else "",
        "suggested": group and group.suggested,
        "new_class": group and group.new_class,
        "is_task": listing.queue != TABLE and bool(group),
        "query": listing.query and asdict(listing.query),
        "filters": listing.query and _filters(session),
        "selection": {
            "all": listing.selection.all,
            "flipped": [
                [int(line), int(lines.copies[line])]
                for line in np.intersect1d(listing.selection.flipped, visible).astype(int)
            ],
        },
        "filed_under": sorted(set(lines.shown_label[visible][lines.label[visible] != ""])) if group else [],
        "audited": bool(lines.is_audited[visible].any()),
        "matches": int(lines.copies[visible].sum()),
        "hidden": int(is_among(lines.corpus.source_keys, lines.text[hidden]).sum()),
        "start": start,
        "size": size,
        "count": len(visible),
        "behind": session.is_behind(session.snapshots.latest),
        "lines": _lines(session, listing, shown),
    }


def _filters(session: ReviewSession) -> Json:
    """What the next search can find."""
    findings = session.table.findings()
    listed = ~session.table.hidden(findings.lines)
    moved = findings.moved_to(session.table.recent(findings.snapshot))
    destinations = [name for name, lines in moved.items() if listed[lines].any()]
    return {
        "label": sorted({*findings.lines.shown_label[listed], *destinations}),
        "suggested": sorted(set(findings.suggested[listed]) - {""}),
    }


def _lines(session: ReviewSession, listing: Listing, shown: np.ndarray) -> list[Json]:
    lines = listing.findings.lines
    corpus = lines.corpus
    latest = session.table.findings()
    findings = latest if latest.lines is lines else listing.findings
    recent = session.table.recent(findings.snapshot)
    states = findings.states(recent)
    texts = set(lines.text[shown].tolist())
    answers = [own for own in [*findings.snapshot.evidence.people.reviews, *recent] if own.text in texts]
    last_answer = dict(zip(lines.of_answers(answers).tolist(), answers, strict=True))
    rows = lines.row[shown].tolist()
    queue = listing.findings.snapshot.queues[listing.queue] if listing.group else None
    sent = []
    for line, row, text, more in zip(
        shown.tolist(), rows, views.masked_texts(corpus, rows, _CHARS), beside(corpus, rows), strict=True
    ):
        answer = last_answer.get(line) if states[line] != "open" else None
        p_wrong = listing.findings.p_wrong[line]
        codes = corpus.labels.code[corpus.labels.of_row(row)].tolist() if lines.is_audited[line] else []
        others = [corpus.rubric.names[k] for k in codes if corpus.rubric.names[k] != lines.label[line]]
        sent.append(
            more
            | {
                "line": line,
                "id": views.masked_id(corpus.texts["id"].array[row]),
                "text": text,
                "copies": int(lines.copies[line]),
                "label": lines.shown_label[line],
                "other_labels": others,
                "suggested": listing.suggested(line),
                "choices": queue.choices(row) if queue else [],
                "p_wrong": None if np.isnan(p_wrong) else float(p_wrong),
                "state": states[line],
                "said": answer and f"{answer.who}: {views.said(answer, findings.snapshot)}",
            }
        )
    return sent
