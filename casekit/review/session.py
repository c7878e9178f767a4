"""What each open page has before it, and what its reviewer does. An answer is stored at once."""

import threading
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast
from uuid import uuid4

import numpy as np

from casekit.corpus.corpus import Status
from casekit.errors import InputError, listed
from casekit.evidence.evidence import Evidence
from casekit.evidence.workspace import Workspace
from casekit.judges.ballot import IN_BULK
from casekit.judges.repeated_sheets import given_on_the_page
from casekit.review import class_list, disputes
from casekit.review.claims import SECONDS_HELD, Claims
from casekit.review.items import Item, known_as
from casekit.review.queues import QUEUES
from casekit.review.queues.measure import Measure
from casekit.review.queues.worst import Worst
from casekit.review.snapshot import Snapshot, Snapshots
from casekit.review.table import Table
from casekit.sampling.groups import require_groups
from casekit.store.log import SECOND_LOOK, Answer
from casekit.tables.names import fold


class Tab(NamedTuple):
    """One open page. A reviewer may have several. Its `id` lasts through a reload."""

    id: str
    reviewer: str


class Showing(NamedTuple):
    """`ticket` must come back with the answer, so that only an item that was shown can be answered, and only once."""

    item: Item
    snapshot: Snapshot
    ticket: str
    since: float
    earlier: Answer | None = None  # the answer that is being reopened


class ReviewSession:
    def __init__(
        self,
        workspace: Workspace,
        judges: Sequence[str] = (),
        seed: int | None = None,
        each_group: bool = False,
        team: Sequence[str] = (),
    ) -> None:
        """`team` names the colleagues who have a link. The server keeps it up to date as links are withdrawn."""
        self.team = tuple(team)
        if each_group:
            require_groups(workspace.corpus)
        self.store = workspace.store.another()
        self.snapshots = Snapshots(workspace, judges, seed, each_group)
        self.judges = judges
        self._lock = threading.RLock()
        self._claims = Claims(self.store)
        self._showing: dict[str, Showing] = {}
        self._label_seen: dict[str, set[int]] = {}
        self._told: dict[str, set[tuple[int, bool]]] = {}  # by reviewer: a text, and whether it was of a tie
        self._handed_over: set[str] = set()
        self._kept_edition = -1
        self.table = Table(self, self._lock)
        self._added: list[tuple[int, class_list.ClassToAdd]] = []  # each with the edition that did not have it yet
        self.added_on: dict[tuple[str, str | None], str] = {}  # classes, by the tab and its last step at the time
        self.settings_file = workspace.file

    def close(self) -> None:
        self.snapshots.close()
        self.store.close()

    def is_behind(self, snapshot: Snapshot) -> bool:
        with self._lock:
            return self.store.log.people_stamp() != snapshot.people_stamp

    def tab(self, tab_id: str, reviewer: str) -> Tab:
        if not reviewer.strip():
            raise InputError("Say who is reviewing.")
        with self._lock:
            return Tab(tab_id, known_as(reviewer, self.store.log.reviewers()))

    def next(self, tab: Tab, queue: str) -> Showing | None:
        """An item that another page has is given only if there is no other."""
        with self._lock:
            self.take_over(tab)
            snapshot = self.snapshots.latest
            held = [other.item for other in self._showing.values() if time.time() - other.since < SECONDS_HELD]
            taken = {text for item in held for text in item.texts} | self._claims.elsewhere(tab.reviewer)
            item = self._owed(tab, snapshot) if queue == Measure.name else None
            item = item or self._first(tab, queue, snapshot, taken) or self._first(tab, queue, snapshot, set())
            return self._show(tab, item, snapshot) if item else None

    def again(self, tab: Tab, ticket: str) -> Showing:
        """The row that the page has, under today's classes. It is never another: a key may be on its way."""
        with self._lock:
            snapshot = self.snapshots.latest
            showing = self._showing.get(tab.id)
            if not showing or showing.ticket != ticket:
                raise InputError("That row is no longer on this page. Reload the page.")
            was = showing.item
            if not (item := self._item_about(was.texts, was.label, was.queue, snapshot)):
                raise InputError("That text is no longer in the data. Open the task again.")
            return self._show(tab, item, snapshot, showing.earlier)

    def has_more(self, tab: Tab, queue: str) -> bool:
        with self._lock:
            return self._first(tab, queue, self.snapshots.latest, set()) is not None

    def leave(self, tab_id: str, ticket: str | None = None) -> None:
        """A page that is reloaded may say so late, so it names the `ticket` that it had."""
        with self._lock:
            if tab_id in self._showing and ticket in (None, self._showing[tab_id].ticket):
                del self._showing[tab_id]

    def take_over(self, tab: Tab) -> None:
        """The page has asked for rows, so any hand-over has ended."""
        with self._lock:
            self.leave(tab.id)
            self._handed_over.discard(tab.id)

    def hand_over(self, tab: Tab) -> None:
        """Until somebody has said who they are and been given a row, this page has nothing to answer or undo."""
        with self._lock:
            self.leave(tab.id)
            self.table.close(tab)
            self._handed_over.add(tab.id)

    def reserved_texts(self) -> np.ndarray:
        """The source keys of the texts that Measure asks about next. No list of rows may show their labels."""
        return cast(Measure, self.snapshots.latest.queues[Measure.name]).reserved()

    def note_labels_seen(self, reviewer: str, texts: Iterable[int]) -> None:
        with self._lock:
            self._labels_seen_by(reviewer).update(texts)

    def add_class(self, new: class_list.ClassToAdd) -> str:
        """Rows can be moved to it at once, while its suggestions take some seconds. Returns its name."""
        with self.snapshots.editing():
            snapshot = self.snapshots.latest
            new = class_list.add_class(snapshot.evidence.corpus, self.settings_file, new)
            self._added.append((snapshot.edition, new))
        return new.name

    def add_mapping(self, old: str, new: str) -> None:
        if new not in self.snapshots.class_names:
            raise InputError(f"“{new}” is not a category.")
        with self.snapshots.editing():
            class_list.add_mapping(self.snapshots.latest.evidence.corpus, self.settings_file, old, new)

    def forget_added(self, name: str) -> None:
        self._added = [(edition, new) for edition, new in self._added if new.name != name]

    def just_added(self, snapshot: Snapshot) -> list[class_list.ClassToAdd]:
        """The classes from the page that the snapshot is too early for. One may have been under way at the time."""
        recent = [new for edition, new in self._added if snapshot.edition <= edition + 1]
        return [new for new in recent if snapshot.evidence.corpus.rubric.find(new.name) < 0]

    def answer(self, tab: Tab, ticket: str, classes: Sequence[str] | None, by_rule: bool = False) -> str:
        """`classes` are those that the row should have or, in a line-up, all that fit; None is "cannot tell".

        `by_rule` keeps the label as a house rule. Returns what the reviewer has to be told, if anything.
        """
        with self._lock:
            showing = self._showing.get(tab.id)
            corpus = self.snapshots.latest.evidence.corpus
            if not showing or showing.ticket != ticket:
                raise InputError("The answer was not saved: that row is no longer on this page. Reload the page.")
            added = [new.name for new in self.just_added(self.snapshots.latest)]
            if strangers := set(classes or ()) - {*corpus.destinations, *added}:
                raise InputError(f"The answer was not saved: {listed(strangers)} is no longer a category.")
            item = showing.item
            if item.lineup and item.texts[0] in self._labels_seen_by(tab.reviewer):
                item = item._replace(label=item.lineup.recorded[0])  # it stays in the sample, but is not blind
            self.keep_context(showing.snapshot)
            # Strata that were made for the files as they no longer are must not be stored.
            latest = self.snapshots.latest
            current = showing.snapshot if showing.snapshot.edition == latest.edition else latest
            current.queues[item.queue].record_assignment([item], self.store)
            answers = item.reviews(tab.reviewer, classes, corpus, f"{tab.id}:{uuid4().hex}", by_rule)
            offered = (*corpus.rubric.names, *added)
            self.store.log.append(answer._replace(class_list=offered) for answer in answers)
            self.leave(tab.id)
            message = self.disagreements(tab.reviewer, answers[0])
        self.snapshots.renew()
        return message

    def keep_context(self, snapshot: Snapshot) -> None:
        """Before an answer is stored, once for each edition of the files."""
        with self._lock:
            if self._kept_edition != snapshot.edition:
                self.snapshots.workspace.keep_context(self.store)
                self._kept_edition = snapshot.edition

    def last_step(self, tab: Tab) -> list[Answer]:
        """The answers that `undo` would take back."""
        with self._lock:
            return [] if tab.id in self._handed_over else self.store.log.last_step(tab.reviewer, f"{tab.id}:")

    def undo(self, tab: Tab) -> tuple[list[Answer], Showing | None]:
        """Take back the reviewer's last step on this page. Returns its answers, and their item again."""
        with self._lock:
            snapshot = self.snapshots.latest
            if not (answers := self.last_step(tab)):
                raise InputError("This page has nothing to undo. Earlier answers are under Your answers.")
            if self._is_locked(answers[-1], snapshot):
                raise InputError(
                    "You have seen this row's category, so your first answer stays as it is. Keep the category or "
                    "change it."
                )
            if any(_is_in_the_file(answer, snapshot.evidence) for answer in answers):
                raise InputError(
                    "That change is in the file already, so it cannot be undone. To move the row again, open it under "
                    "Your answers."
                )
            self.store.log.undo(str(answers[0].step))
            self.snapshots.renew()
            if not (item := self._item_of(answers, snapshot)):
                return answers, None
            return answers, self._show(tab, item, snapshot)

    def standing_answer(self, tab: Tab, undone: Answer) -> Answer | None:
        """Another answer of theirs on the same label, as from another page."""
        with self._lock:
            answers = self.store.log.on_text(undone.text)
        return next((own for own in answers[::-1] if (own.who, own.label) == (tab.reviewer, undone.label)), None)

    def was_downloaded(self, answers: Sequence[Answer]) -> bool:
        """Whether a corrected file has been written with one of these changes."""
        today = self.snapshots.latest.evidence.corpus.rubric.present_name
        moves = {(own.text, today(name)) for own in answers for name in own.accepted or () if name != own.label}
        with self._lock:
            return any((change.text, today(change.after)) in moves for change in self.store.corrections())

    def history(self, reviewer: str) -> list[Answer]:
        """Their latest answer on each text and label, the last first."""
        corpus = self.snapshots.latest.evidence.corpus
        latest: dict[tuple[int, str | None], Answer] = {}
        with self._lock:
            for review in reversed(self.store.log.of_people(reviewer)):
                if review.dataset_id in (None, corpus.dataset_id):
                    latest.setdefault((review.text, review.label and corpus.rubric.present_name(review.label)), review)
        decided = {text for text, label in latest if label is not None}
        return [review for review in latest.values() if review.label is not None or review.text not in decided]

    def reopen(self, tab: Tab, review: Answer) -> Showing:
        """A new answer then replaces this one, and no other."""
        with self._lock:
            snapshot = self.snapshots.latest
            if not (item := self._item_of([review], snapshot)):
                raise InputError("That text is no longer in the data.")
            return self._show(tab, item, snapshot, review)

    def _first(self, tab: Tab, queue: str, snapshot: Snapshot, taken: set[int]) -> Item | None:
        if queue not in QUEUES:
            raise InputError(f"The queues are {listed(QUEUES)}.")
        recent = self.store.log.of_people(after=snapshot.people_stamp[0])
        just_answered = {answer.text for answer in recent if queue != Measure.name or answer.why not in IN_BULK}
        names = [SECOND_LOOK, queue] if queue == Measure.name else [queue]  # the rate waits for those
        skip = just_answered | taken
        if queue not in (Measure.name, SECOND_LOOK):  # a tie goes to somebody else
            skip |= snapshot.evidence.people.ties_of(tab.reviewer)
        items = (item for name in names for item in snapshot.queues[name].items(skip, tab.reviewer))
        return next(items, None)

    def _owed(self, tab: Tab, snapshot: Snapshot) -> Item | None:
        """The second look at the row that the reviewer has just answered."""
        if not (last := self.store.log.last_of(tab.reviewer)) or not given_on_the_page(last):
            return None
        return snapshot.second_look.due_from(tab.reviewer, self.store.log.on_text(last.text))

    def _is_locked(self, answer: Answer, snapshot: Snapshot) -> bool:
        """Whether it is blind, and its reviewer has been shown the label since."""
        seen = answer.text in self._labels_seen_by(answer.who)
        shown_again = given_on_the_page(answer) and bool(snapshot.second_look.contradicted_by(answer))
        return answer.label is None and (seen or shown_again)

    def disagreements(self, reviewer: str, answer: Answer) -> str:
        """What has become of this answer, or else of earlier ones. Each is told once, and a blind one not at once."""
        people = self.snapshots.latest.evidence.people
        team = self.team or self.store.log.reviewers()
        told = self._told.setdefault(reviewer, set())
        if answer.label is not None and not answer.lineup:
            on_the_text = self.store.log.on_text(answer.text)
            if any(other.who != reviewer and other.accepted != answer.accepted for other in on_the_text):
                now = people.on(on_the_text)
                told.add((answer.text, answer.text in now.tied))
                if said := disputes.after_answer(now, answer.text, reviewer, team):
                    return said
        theirs = {(text, True) for text in people.ties_of(reviewer)}
        theirs |= {(text, False) for text, who in people.outvoted.items() if reviewer in who}
        untold = {(text, is_tied) for text, is_tied in theirs - told if text != answer.text}
        told |= untold
        return disputes.news(people, {text for text, _ in untold}, reviewer, team)

    def _show(self, tab: Tab, item: Item, snapshot: Snapshot, earlier: Answer | None = None) -> Showing:
        if item.label is not None:
            self._labels_seen_by(tab.reviewer).update(item.texts)
        self._claims.add(tab.reviewer, item.texts)
        self._showing[tab.id] = Showing(item, snapshot, uuid4().hex, time.time(), earlier)
        return self._showing[tab.id]

    def _labels_seen_by(self, reviewer: str) -> set[int]:
        if reviewer not in self._label_seen:
            self._label_seen[reviewer] = self.store.log.texts_with_label_seen(reviewer)
        return self._label_seen[reviewer]

    def _item_of(self, reviews: Sequence[Answer], snapshot: Snapshot) -> Item | None:
        first = reviews[0]
        if self._is_locked(first, snapshot):
            looks = snapshot.second_look
            for label in looks.contradicted_by(first) or looks.labels_of(first.text):
                return looks.about(label, self.store.log.on_text(first.text))
        return self._item_about([review.text for review in reviews], first.label, first.why, snapshot)

    def _item_about(self, texts: Sequence[int], label: str | None, queue: str, snapshot: Snapshot) -> Item | None:
        """`label` is the one that was in view, under its name at the time."""
        corpus = snapshot.evidence.corpus
        label = label and corpus.rubric.present_name(label)
        if queue == SECOND_LOOK:
            looks = snapshot.second_look
            wanted = snapshot.evidence.people.codes_of([label or ""])
            labels = looks.labels_of(texts[0])
            for position in [own for own in labels if corpus.labels.code[own] in wanted] or labels:
                return looks.about(position, self.store.log.on_text(texts[0]))
        rows = []
        for text in texts:
            copies = np.flatnonzero(corpus.source_keys == text)
            as_answered = copies[(corpus.texts["label"].iloc[copies] == label).to_numpy()]
            rows += [*as_answered.tolist(), *copies.tolist()][:1]
        return snapshot.queues.get(queue, snapshot.queues[Worst.name]).item(rows, label) if rows else None


def _is_in_the_file(answer: Answer, evidence: Evidence) -> bool:
    """Whether the data has been replaced by a corrected file with this answer's change."""
    if answer.label is None or not answer.accepted:
        return False
    corpus = evidence.corpus
    rows = np.flatnonzero(corpus.source_keys == answer.text)
    labels = np.flatnonzero(np.isin(corpus.labels.row, rows))

    def todays(names: Iterable[str]) -> set[int | str]:
        return {next(iter(evidence.people.codes_of([name])), fold(name)) for name in names}

    filed = {
        *corpus.labels.code[labels].tolist(),
        *todays(corpus.texts["label"].iloc[rows[corpus.status[rows] != Status.AUDITED]]),
    }
    chosen = todays(answer.accepted)
    given_up = todays(answer.shown) - chosen
    if given_up:
        return not given_up & filed and bool(chosen & filed)
    added = corpus.labels.code[np.intersect1d(labels, evidence.panel.history.by_fix.labels)]
    return bool(set(added.tolist()) & (chosen - todays([answer.label])))
