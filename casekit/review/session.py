"""The state behind the review page. An answer is stored at once; what it teaches is worked out in the background."""

import threading
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

import numpy as np
import pandas as pd

from casekit.corpus.masking import mask
from casekit.errors import CasekitError, InputError
from casekit.output import progress
from casekit.results.catchalls import CatchAlls
from casekit.results.evidence import Evidence
from casekit.review import drawing, queues
from casekit.sampling.queue import PAGE
from casekit.store.store import Review, Store

QUEUES = ("measure", "fix", "patterns", "catch-alls")
_AHEAD = 60  # texts that are drawn for the page at a time
_QUEUED = 2000
_SHOWN = 6  # rows of a pattern that one decision settles: as many as can be read at a glance
_CHARS = 20_000


@dataclass(frozen=True)
class _Lists:
    """The queues and figures as of some answer."""

    evidence: Evidence
    measure: np.ndarray
    fix: np.ndarray
    suggested: dict[int, int]
    patterns: list[queues.Pattern]
    progress: progress.Progress


class ReviewSession:
    def __init__(self, evidence: Evidence, store: Store, seed: int | None = None) -> None:
        self._catch_alls = CatchAlls.of(evidence.screening)
        self.corpus, self._store, self._seed = evidence.corpus, store, seed or 0
        self._lock, self._changed = threading.RLock(), threading.Event()
        self._reviews = store.reviews()
        self._version = self._learnt = 0
        self._problem: str | None = None
        self._closed = False
        # The rows of each step since the lists were made, and the step to come back to after an undo.
        self._recent: dict[str, np.ndarray] = {}
        self._again: dict[str, np.ndarray] = {}
        self._lists = self._listed(evidence)
        self._worker = threading.Thread(target=self._keep_up, daemon=True)
        self._worker.start()

    def close(self) -> None:
        self._closed = True
        self._changed.set()
        self._worker.join()
        self._store.close()

    def state(self, queue: str | None = None) -> dict[str, Any]:
        """The figures and, for a queue, what it shows next."""
        with self._lock:
            state = {
                "progress": vars(self._lists.progress),
                "behind": self._learnt < self._version,
                "problem": self._problem,
                "reviewers": list(dict.fromkeys(review.reviewer for review in reversed(self._reviews))),
            }
            return state | ({"queue": queue, "item": self._item(queue)} if queue else {})

    def answer(self, reviewer: str, queue: str, rows: Sequence[int], classes: Sequence[int] | None) -> None:
        """In the measure queue, `classes` are all that fit, or None for "cannot tell"; otherwise the right one."""
        corpus, names = self.corpus, self.corpus.rubric.names
        table, keys = self._table(queue)
        if not reviewer.strip() or queue not in QUEUES or not rows:
            raise InputError("An answer needs a reviewer, a queue and a row.")
        if not all(0 <= row < len(table) for row in rows) or not all(0 <= k < len(names) for k in classes or ()):
            raise InputError("No such row or class. Reload the page.")
        blind, step = queue == "measure", f"{queue}:{uuid4().hex}"
        chosen = None if classes is None else tuple(names[k] for k in classes)
        with self._lock:
            reviewer = drawing.known_as(reviewer, self._reviews)
            reviews = [
                Review(
                    reviewer,
                    int(keys[row]),
                    chosen,
                    tuple(names) if blind else (table["label"].iloc[row], *(chosen or [])),
                    None if blind else table["label"].iloc[row],
                    queue,
                    corpus.owner,
                    step,
                )
                for row in rows
            ]
            self._store.add_reviews(reviews)
            self._reviews += reviews
            self._recent[step] = self._rows_of(reviews)
            self._again.pop(queue, None)
            self._moved()

    def undo(self, reviewer: str) -> str | None:
        """Take back this reviewer's last step on the page, even from before a restart, and return its queue."""
        with self._lock:
            reviewer = drawing.known_as(reviewer, self._reviews)
            mine = (
                own for own in reversed(self._reviews) if (own.reviewer, own.owner) == (reviewer, self.corpus.owner)
            )
            if not (step := next((review.step for review in mine if review.step), None)):
                return None
            self._store.undo_reviews(step)
            queue, rows = step.partition(":")[0], self._rows_of([own for own in self._reviews if own.step == step])
            self._reviews = [review for review in self._reviews if review.step != step]
            self._recent.pop(step, None)
            if len(rows) and queue == "catch-alls":
                self._again[queue] = rows[:1]
            elif len(rows):
                self._again[queue] = rows[np.unique(self._table(queue)[1][rows], return_index=True)[1]]
            self._moved()
            return queue

    def _table(self, queue: str) -> tuple[pd.DataFrame, np.ndarray]:
        """The table whose lines this queue's items are, and their texts' keys."""
        if queue == "catch-alls":
            return self.corpus.texts, self.corpus.source_keys
        return self.corpus.label_table, self.corpus.labels.spread(self.corpus.source_keys)

    def _rows_of(self, reviews: Sequence[Review]) -> np.ndarray:
        """The rows that one step's answers settle: a text's copies go with it."""
        queue = (reviews[0].step or "").partition(":")[0]
        rows = np.flatnonzero(np.isin(self._table(queue)[1], [review.text for review in reviews]))
        if queue == "catch-alls":
            return rows[self.corpus.excluded[rows]]
        if reviews[0].label is None:
            return rows
        return rows[self.corpus.labels.code[rows] == self.corpus.rubric.find(reviews[0].label)]

    def _item(self, queue: str) -> dict[str, Any] | None:
        lists, left, sorting = self._lists, 0, queue == "catch-alls"
        # The catch-all queue numbers texts, and the others labels.
        recent = [rows for step, rows in self._recent.items() if step.startswith("catch-alls:") == sorting]
        done = np.concatenate([np.zeros(0, dtype=int), *recent])

        def waiting(rows: np.ndarray) -> np.ndarray:
            return rows[~np.isin(rows, done)]

        if sorting:
            return self._catch_all(
                self._again.get(queue, waiting(queues.catch_all_queue(lists.evidence, self._catch_alls)))
            )
        if queue in self._again:
            rows = self._again[queue]
            suggested = int(lists.evidence.screening.features.suggested[rows[0]]) if queue != "measure" else -1
            suggested = lists.suggested.get(int(rows[0]), suggested)
        elif queue == "patterns":
            pattern = next((own for own in lists.patterns if len(waiting(own.rows))), None)
            if not pattern:
                return None
            rows, left, suggested = waiting(pattern.rows)[:_SHOWN], len(waiting(pattern.rows)), pattern.suggested
        else:
            rows = waiting(lists.measure if queue == "measure" else lists.fix)[:1]
            if not len(rows):
                return None
            suggested = lists.suggested.get(int(rows[0]), -1)
        item: dict[str, Any] = {
            "rows": rows.tolist(),
            "texts": mask(self.corpus.label_table["text"].iloc[rows].str[:_CHARS]).tolist(),
        }
        if queue != "measure":  # that one is blind: not even the browser learns the label
            item |= {
                "label": int(self.corpus.labels.code[rows[0]]),
                "suggested": suggested,
                "alike": max(left, len(rows)),
            }
            if queue == "fix" and lists.evidence.reasons is not None:
                item["reason"] = lists.evidence.reasons[rows[0]]
        return item

    def _catch_all(self, waiting: np.ndarray) -> dict[str, Any] | None:
        if not len(waiting):
            return None
        row = self.corpus.texts.iloc[waiting[:1]]
        return {
            "rows": waiting[:1].tolist(),
            "texts": mask(row["text"].str[:_CHARS]).tolist(),
            "catch_all": row["label"].iloc[0],
            "suggested": int(self._catch_alls.suggested[waiting[0]]),
        }

    def _moved(self) -> None:
        self._version += 1
        self._changed.set()

    def _keep_up(self) -> None:
        while self._changed.wait() and not self._closed:
            with self._lock:
                self._changed.clear()
                version, reviews, steps = self._version, list(self._reviews), list(self._recent)
            try:
                evidence = self._lists.evidence
                lists = self._listed(replace(evidence, review=evidence.review.with_answers(reviews)))
            except CasekitError as error:
                self._problem = str(error)
                continue
            with self._lock:
                # Suggestions are kept, so that a row comes back after an undo as it was shown.
                self._lists = replace(lists, suggested=self._lists.suggested | lists.suggested)
                self._learnt, self._problem = version, None
                for step in steps:
                    self._recent.pop(step, None)

    def _listed(self, evidence: Evidence) -> _Lists:
        with closing(Store(self._store.folder)) as store:  # its own connection, since answers are stored meanwhile
            evidence, measure = drawing.drawn_further(evidence, store, PAGE, _AHEAD, self._seed)
        fix = queues.fix_queue(evidence, _QUEUED)
        suggested = dict(zip(fix.tolist(), evidence.shown.suggestions(fix).tolist(), strict=True))
        patterns = queues.patterns(evidence)
        suggested |= {int(row): pattern.suggested for pattern in patterns for row in pattern.rows}
        return _Lists(evidence, measure, fix, suggested, patterns, progress.progress(evidence))
