"""The table of rows: what each open page has listed, and decisions on any number of its lines.

No list has the sample's next texts, so nothing that is counted, searched or selected can tell of their labels.
"""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple
from uuid import uuid4

import numpy as np

from casekit.corpus.keys import is_among
from casekit.errors import InputError, counted
from casekit.judges.ballot import IN_BULK, TABLE
from casekit.review.claims import SECONDS_HELD
from casekit.review.items import TABLE_ROW, Item
from casekit.review.snapshot import Snapshot
from casekit.review.table_lines import Findings, Lines, Query
from casekit.store.log import FITS, RULE, Answer

if TYPE_CHECKING:
    from casekit.review.session import ReviewSession, Tab

Verb = Literal["keep", "rule", "accept", "move", "reject", "pass"]


class Selection(NamedTuple):
    """The `flipped` lines or, with `all`, every listed line but those."""

    all: bool = False
    flipped: Sequence[int] = ()


@dataclass
class Listing:
    """Its lines and suggestions stay as they were listed, so that a decision is about what the reviewer saw.

    It is of a queue's `group`, or of a `query`, or else of an earlier decision.
    """

    queue: str
    findings: Findings
    lines: np.ndarray
    group: Item | None = None
    query: Query | None = None
    selection: Selection = Selection(all=True)
    ticket: str = field(default_factory=lambda: uuid4().hex)
    since: float = field(default_factory=time.time)

    def suggested(self, line: int) -> str:
        return (self.group.suggested or "") if self.group else self.findings.suggested[line]


class Table:
    """The `lock` is the one that guards the session's store."""

    def __init__(self, session: "ReviewSession", lock: threading.RLock) -> None:
        self._session = session
        self._lock = lock
        self._lines: Lines | None = None
        self._findings: Findings | None = None
        self._listings: dict[str, Listing] = {}
        self._passed: dict[str, set[int]] = {}  # the texts of the groups that each page has gone past
        self._decided_in: dict[str, tuple[str, Listing]] = {}  # each page's last step

    def lines(self, snapshot: Snapshot | None = None) -> Lines:
        corpus = (snapshot or self._session.snapshots.latest).evidence.corpus
        if not (lines := self._lines) or lines.corpus is not corpus:
            self._lines = lines = Lines(corpus)
        return lines

    def findings(self) -> Findings:
        snapshot = self._session.snapshots.latest
        if not (findings := self._findings) or findings.snapshot is not snapshot:
            self._findings = findings = Findings(self.lines(snapshot), snapshot)
        return findings

    def recent(self, snapshot: Snapshot) -> list[Answer]:
        """The answers that the snapshot is too early for."""
        with self._lock:
            return self._session.store.log.of_people(after=snapshot.people_stamp[0])

    def search(self, tab: "Tab", query: Query) -> Listing:
        findings = self.findings()
        lines = findings.matching(query, self.recent(findings.snapshot))
        return self._list(tab, Listing(TABLE, findings, lines, query=query, selection=Selection()))

    def open_group(self, tab: "Tab", queue: str, passing: bool = False) -> Listing | None:
        """The queue's first group. One that another page has, or that this one is `passing` over, comes last."""
        with self._lock:
            passed = self._passed.setdefault(tab.id, set())
            if (last := self._listings.pop(tab.id, None)) and last.group and passing:
                passed.update(last.group.texts)
            held = [other.group for other in self._listings.values() if time.time() - other.since < SECONDS_HELD]
            taken = {text for group in held if group for text in group.texts}
        findings = self.findings()
        tied = findings.snapshot.evidence.people.ties_of(tab.reviewer)  # which are for somebody else
        if not (group := self.first_group(queue, findings.snapshot, passed | taken | tied)):
            passed.clear()
            group = self.first_group(queue, findings.snapshot, tied)
        return self._list(tab, Listing(queue, findings, findings.lines.of_group(group), group)) if group else None

    def first_group(self, queue: str, snapshot: Snapshot, skip: set[int]) -> Item | None:
        answered = {answer.text for answer in self.recent(snapshot)}
        return next(snapshot.queues[queue].groups({*skip, *answered, *self._session.reserved_texts().tolist()}), None)

    def reopen(self, tab: "Tab", queue: str, answers: Sequence[Answer]) -> Listing:
        """The rows of one decision."""
        findings = self.findings()
        lines = findings.lines.of_answers(answers)
        return self._list(tab, Listing(queue, findings, lines[lines >= 0]))

    def listing(self, tab: "Tab", ticket: str) -> Listing:
        listing = self._listings.get(tab.id)
        if not listing or listing.ticket != ticket:
            raise InputError("Nothing was saved: those rows are no longer on this page. Reload the page.")
        return listing

    def close(self, tab: "Tab") -> None:
        with self._lock:
            self._listings.pop(tab.id, None)

    def hidden(self, lines: Lines) -> np.ndarray:
        """Marks the lines of the sample's next texts."""
        return is_among(lines.text, self._session.reserved_texts())

    def visible(self, listing: Listing) -> np.ndarray:
        """The sample may have moved on since they were listed. A group loses each row that anybody has answered."""
        lines = listing.findings.lines
        visible = listing.lines[~self.hidden(lines)[listing.lines]]
        answered = self.recent(listing.findings.snapshot) if listing.group else []
        return visible[~np.isin(visible, lines.of_answers(answered))]

    def decide(
        self, tab: "Tab", listing: Listing, selection: Selection, verb: Verb, to: str = "", only: int | None = None
    ) -> str:
        """One step, on the `selection` or on `only` one line. Returns what the reviewer has to be told, if anything."""
        session = self._session
        latest = session.snapshots.latest
        corpus = latest.evidence.corpus
        added = [new.name for new in session.just_added(latest)]
        lines = listing.findings.lines
        visible = self.visible(listing)
        chosen = visible[np.isin(visible, selection.flipped) != selection.all if only is None else visible == only]
        if not len(chosen):
            raise InputError("No row is selected.")
        why = TABLE_ROW if len(chosen) == 1 else listing.queue if listing.queue in IN_BULK else TABLE
        chosen, message = self._open_to(verb, listing, chosen)
        if not len(chosen):
            raise InputError(f"Nothing was saved. {message}")

        step = f"{tab.id}:{uuid4().hex}"
        blank = Answer(tab.reviewer, 0, None, (), None, why, corpus.dataset_id, step)
        blank = blank._replace(class_list=(*corpus.rubric.names, *added))
        wordings = lines.corpus.text_keys[lines.row[chosen]].tolist()
        answers = []
        for line, text, wording in zip(chosen.tolist(), lines.text[chosen].tolist(), wordings, strict=True):
            label = lines.label[line]
            kept = (label,) if lines.is_audited[line] else ()  # a catch-all is kept by accepting nothing
            moved = (to if verb == "move" else listing.suggested(line),)
            accepted = {"keep": kept, "rule": kept, "accept": moved, "move": moved, "reject": (), "pass": None}[verb]
            answers.append(
                blank._replace(
                    text=text,
                    wording=str(wording),
                    label=label,
                    accepted=accepted,
                    shown=tuple(dict.fromkeys([label, *(accepted or ())])),
                    reason=(RULE if verb == "rule" else FITS) if label in (accepted or ()) else None,
                )
            )
        destinations = {name for answer in answers for name in answer.accepted or ()}
        for name in destinations - {*corpus.destinations, *added}:
            raise InputError(f"Nothing was saved: “{name}” is no longer a category. Open the task again.")

        with self._lock:
            session.keep_context(latest)
            session.store.log.append(answers)
            session.note_labels_seen(tab.reviewer, lines.text[chosen].tolist())
            listing.selection = selection
            self._decided_in[tab.id] = step, listing
            if len(answers) == 1:
                message = message or session.disagreements(tab.reviewer, answers[0])
        session.snapshots.renew()
        return message

    def undo(self, tab: "Tab", answers: Sequence[Answer]) -> Listing:
        """Take back a step of the table's. Its rows are listed and selected as they were."""
        lines = self.lines()
        has_gone = lines.of_answers(answers) < 0
        if (has_gone & is_among([answer.text for answer in answers], lines.text)).any():
            raise InputError(
                "That change is in the file already, so it cannot be undone. To move the rows again, find them under "
                "All rows."
            )
        with self._lock:
            self._session.store.log.undo(str(answers[0].step))
            step, listing = self._decided_in.pop(tab.id, (None, None))
        self._session.snapshots.renew()
        return self._list(tab, listing) if listing and step == answers[0].step else self.reopen(tab, TABLE, answers)

    def _open_to(self, verb: Verb, listing: Listing, chosen: np.ndarray) -> tuple[np.ndarray, str]:
        """Those of the lines that the decision can apply to, and a word on the others."""
        lines = listing.findings.lines
        reasons = {}
        if len(chosen) > 1:
            latest = self.findings()
            findings = latest if latest.lines is lines else listing.findings
            one_by_one = [answer for answer in self.recent(findings.snapshot) if answer.why not in IN_BULK]
            since = np.isin(chosen, lines.of_answers([own for own in one_by_one if own.accepted is not None]))
            reasons["answered one at a time, and can be changed only so"] = findings.considered[chosen] | since
        if verb == "accept":
            reasons["without a suggestion"] = np.array([not listing.suggested(line) for line in chosen])
        said = []
        applies = np.ones(len(chosen), dtype=bool)
        for reason, marked in reasons.items():
            if rows := int(lines.copies[chosen[marked & applies]].sum()):
                said.append(f"Left alone: {counted(rows, 'row')} {reason}.")
            applies &= ~marked
        return chosen[applies], " ".join(said)

    def _list(self, tab: "Tab", listing: Listing) -> Listing:
        listing.lines = self.visible(listing)
        with self._lock:
            self._session.take_over(tab)
            self._listings[tab.id] = listing
        return listing
