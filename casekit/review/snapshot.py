"""The page's queues and figures, kept up with the store, the data and corpus.yaml by a thread of their own."""

import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from casekit.cleaning.stripping import Stripper
from casekit.errors import CasekitError
from casekit.output.progress import Progress, progress
from casekit.results.corrections import Fixed
from casekit.results.evidence import Evidence
from casekit.review.queues import QUEUES
from casekit.review.queues.base import Handout, Queue
from casekit.sampling.queue import PAGE
from casekit.store.store import Store

_AHEAD = 100  # items that each queue has ready, which is far more than are answered while the next are made
_SECONDS_BETWEEN_LOOKS = 0.5


class Source(NamedTuple):
    """`read` gives the evidence afresh. `stamp` changes whenever a file that it is read from does.

    `fix` writes the corrected data, as they are at that moment, to a file or a folder.
    """

    read: Callable[[], Evidence]
    stamp: Callable[[], Any]
    fix: Callable[[Path], Fixed]


@dataclass(frozen=True)
class Snapshot:
    """`edition` counts how often the corpus has been read. `steps` are those of the answers that it knows."""

    evidence: Evidence
    edition: int
    queues: dict[str, Queue]
    progress: Progress
    steps: set[str | None]
    stripper: Stripper


class Snapshots:
    """`problem` says why the `latest` could not be renewed, as while corpus.yaml is half edited."""

    def __init__(self, source: Source, store: Store, seed: int | None) -> None:
        self._source, self._store, self._seed = source, store.another(), seed
        self._wanted, self._closed = threading.Event(), False
        self.problem: str | None = None
        self._files, self._judges, self._answers = source.stamp(), self._store.judges_stamp(), self._store.stamp()
        self.latest = self._taken(source.read(), edition=0)
        self._worker = threading.Thread(target=self._keep_up, daemon=True)
        self._worker.start()

    def renew(self) -> None:
        self._wanted.set()

    def close(self) -> None:
        self._closed = True
        self._wanted.set()
        self._worker.join()

    def _keep_up(self) -> None:
        with closing(self._store):
            while not self._closed:
                try:
                    self._look()
                except (CasekitError, OSError) as error:
                    self.problem = f"The figures are out of date: {error}"
                self._wanted.wait(_SECONDS_BETWEEN_LOOKS)
                self._wanted.clear()

    def _look(self) -> None:
        files, answers, last = self._source.stamp(), self._store.stamp(), self.latest
        judges = self._store.judges_stamp()
        if (files, judges, answers) == (self._files, self._judges, self._answers):
            return
        reread = (files, judges) != (self._files, self._judges) or self.problem is not None
        self._files, self._judges, self._answers = files, judges, answers
        if reread:
            self.latest = self._taken(self._source.read(), last.edition + 1)
        elif (reviews := self._store.reviews()) != last.evidence.people.reviews:
            review = last.evidence.review.with_answers(reviews)
            self.latest = self._taken(replace(last.evidence, review=review), last.edition)
        self.problem = None

    def _taken(self, evidence: Evidence, edition: int) -> Snapshot:
        handout, queues = Handout(self._store, PAGE, _AHEAD, self._seed or 0), {}
        for name, queue in QUEUES.items():
            queues[name] = queue(evidence, handout)
            evidence = queues[name].evidence
            next(queues[name].items(), None)  # so that whatever the first one takes is done here
        steps = {review.step for review in evidence.people.reviews}
        return Snapshot(
            evidence, edition, queues, progress(evidence), steps, Stripper(evidence.corpus, evidence.corpus.strip)
        )
