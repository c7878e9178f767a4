"""What each open page has before it, and what its reviewer does. An answer is stored at once."""

import threading
import time
from collections.abc import Collection, Sequence
from typing import NamedTuple
from uuid import uuid4

import numpy as np

from casekit.errors import InputError, listed
from casekit.results.corrections import destinations
from casekit.review.claims import SECONDS_HELD, Claims
from casekit.review.items import Item, known_as
from casekit.review.queues import QUEUES
from casekit.review.queues.measure import Measure
from casekit.review.queues.worst import Worst
from casekit.review.snapshot import Snapshot, Snapshots, Source
from casekit.store.log import SECOND_LOOK, Answer
from casekit.store.store import Store


class Tab(NamedTuple):
    """One open page. A reviewer may have several."""

    id: str
    reviewer: str


class Showing(NamedTuple):
    """`ticket` must come back with the answer, so that only an item that was shown can be answered, and only once."""

    item: Item
    snapshot: Snapshot
    ticket: str
    since: float
    last_answer: int  # in the log, at that time
    earlier: Answer | None = None  # the answer that is being reopened


class ReviewSession:
    def __init__(self, source: Source, store: Store, seed: int | None = None) -> None:
        self.snapshots, self.store = Snapshots(source, store, seed), store
        self.fix = source.fix
        self._lock, self._claims = threading.RLock(), Claims(store)
        self._showing: dict[str, Showing] = {}
        self._label_seen: dict[str, set[int]] = {}
        self._keep = source.keep
        self._kept_edition = -1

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
            self.leave(tab.id)
            snapshot = self.snapshots.latest
            held = [other.item for other in self._showing.values() if time.time() - other.since < SECONDS_HELD]
            taken = {text for item in held for text in item.texts} | self._claims.elsewhere(tab.reviewer)
            item = self._owed(tab, snapshot) if queue == Measure.name else None
            item = item or self._first(tab, queue, snapshot, taken) or self._first(tab, queue, snapshot, set())
            return self._show(tab, item, snapshot) if item else None

    def has_more(self, tab: Tab, queue: str) -> bool:
        with self._lock:
            return self._first(tab, queue, self.snapshots.latest, set()) is not None

    def leave(self, tab_id: str) -> None:
        with self._lock:
            self._showing.pop(tab_id, None)

    def answer(self, tab: Tab, ticket: str, classes: Sequence[str] | None, left_out: Collection[int] = ()) -> str:
        """`classes` are those that the row should have or, in a line-up, all that fit; None is "cannot tell".

        Returns what the reviewer has to be told, if anything.
        """
        with self._lock:
            showing, corpus = self._showing.get(tab.id), self.snapshots.latest.evidence.corpus
            if not showing or showing.ticket != ticket:
                raise InputError("That row is no longer on this page, so the answer was not saved. Reload the page.")
            if strangers := set(classes or ()) - set(destinations(corpus)):
                raise InputError(
                    f"{listed(strangers)} is not a class now, so the answer was not saved. Reload the page."
                )
            item = showing.item
            if item.lineup and item.texts[0] in self._labels_seen_by(tab.reviewer):
                item = item._replace(label=item.lineup.recorded[0])  # which makes it a decision
            message = ""
            if item.queue == SECOND_LOOK and classes is not None and (other := self._settled_since(showing)):
                item = item._replace(queue=Worst.name)  # a vote beside theirs, and not the last word
                if set(other.accepted or ()) != set(classes):
                    chosen = ", ".join(other.accepted or ["no class"])
                    message = (
                        f"{other.who} settled that row meanwhile, and chose {chosen}. Both answers are kept, and the "
                        "row needs another look."
                    )
            if self._kept_edition != showing.snapshot.edition:
                self._keep(self.store)
                self._kept_edition = showing.snapshot.edition
            # Strata that were made for the files as they no longer are must not be stored.
            latest = self.snapshots.latest
            current = showing.snapshot if showing.snapshot.edition == latest.edition else latest
            current.queues[item.queue].hand_out([item], self.store)
            self.store.log.append(item.reviews(tab.reviewer, classes, corpus.owner, uuid4().hex, left_out))
            self.leave(tab.id)
        self.snapshots.renew()
        return message

    def undo(self, tab: Tab) -> tuple[Answer, Showing | None] | None:
        """Take back the reviewer's last step on a page, even from before a restart. Returns it, and its item again."""
        with self._lock:
            snapshot = self.snapshots.latest
            mine = [review for review in self._theirs(tab.reviewer, snapshot) if review.step]
            if not mine:
                return None
            if self._is_locked(mine[-1], snapshot):
                raise InputError(
                    "You have seen this row's label, so your first answer stays as it is. Keep the label or change it."
                )
            step = str(mine[-1].step)
            self.store.log.undo(step)
            self.snapshots.renew()
            reviews = [review for review in mine if review.step == step]
            item = self._item_of(reviews, snapshot)
            return max(reviews, key=lambda review: len(review.shown)), self._show(tab, item, snapshot) if item else None

    def history(self, reviewer: str) -> list[Answer]:
        """Their latest answer on each text and label, the last first."""
        with self._lock:
            latest: dict[tuple[int, str | None], Answer] = {}
            for review in reversed(self._theirs(reviewer, self.snapshots.latest)):
                latest.setdefault((review.text, review.label), review)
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
        just_answered = {answer.text for answer in self.store.log.of_people(after=snapshot.people_stamp[0])}
        names = [SECOND_LOOK, queue] if queue == Measure.name else [queue]  # the rate waits for those
        items = (item for name in names for item in snapshot.queues[name].items(just_answered | taken, tab.reviewer))
        return next(items, None)

    def _owed(self, tab: Tab, snapshot: Snapshot) -> Item | None:
        """The second look at the row that the reviewer has just answered."""
        if not (last := self.store.log.last_of(tab.reviewer)) or not last.step:
            return None
        return snapshot.second_look.due_from(tab.reviewer, self.store.log.on_text(last.text))

    def _is_locked(self, answer: Answer, snapshot: Snapshot) -> bool:
        """Whether it is blind, and its reviewer has been shown the label since."""
        seen = answer.text in self._labels_seen_by(answer.who)
        return answer.label is None and (seen or bool(answer.step and snapshot.second_look.contradicted_by(answer)))

    def _settled_since(self, showing: Showing) -> Answer | None:
        """Another page's second look at the same label."""
        later = self.store.log.on_text(showing.item.texts[0], after=showing.last_answer)
        return next((a for a in later if a.label == showing.item.label and a.accepted is not None), None)

    def _show(self, tab: Tab, item: Item, snapshot: Snapshot, earlier: Answer | None = None) -> Showing:
        if item.label is not None:
            self._labels_seen_by(tab.reviewer).update(item.texts)
        self._claims.add(tab.reviewer, item.texts)
        last_answer = self.store.log.people_stamp()[0]
        self._showing[tab.id] = Showing(item, snapshot, uuid4().hex, time.time(), last_answer, earlier)
        return self._showing[tab.id]

    def _labels_seen_by(self, reviewer: str) -> set[int]:
        if reviewer not in self._label_seen:
            self._label_seen[reviewer] = self.store.log.texts_with_label_seen(reviewer)
        return self._label_seen[reviewer]

    def _theirs(self, reviewer: str, snapshot: Snapshot) -> list[Answer]:
        owners = (None, snapshot.evidence.corpus.owner)
        return [review for review in self.store.log.of_people(reviewer) if review.owner in owners]

    def _item_of(self, reviews: Sequence[Answer], snapshot: Snapshot) -> Item | None:
        corpus, first, rows = snapshot.evidence.corpus, reviews[0], []
        if first.why == SECOND_LOOK or self._is_locked(first, snapshot):
            looks = snapshot.second_look
            wanted = snapshot.evidence.people.codes_of([first.label or ""])
            labels = [label for label in looks.labels_of(first.text) if corpus.labels.code[label] in wanted]
            for label in labels or looks.contradicted_by(first) or looks.labels_of(first.text):
                return looks.about(label, self.store.log.on_text(first.text))
        for review in reviews:
            copies = np.flatnonzero(corpus.source_keys == review.text)
            as_answered = copies[(corpus.texts["label"].iloc[copies] == review.label).to_numpy()]
            rows += [*as_answered.tolist(), *copies.tolist()][:1]
        return snapshot.queues.get(first.why, snapshot.queues["fix"]).item(rows, first.label) if rows else None
