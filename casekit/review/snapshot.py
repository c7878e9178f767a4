"""The page's queues and figures, kept up with the store, the data and corpus.yaml by a thread of their own."""

import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, cast

from casekit.corpus.cleaning.stripping import Stripper
from casekit.errors import CasekitError
from casekit.output.progress import Progress, progress
from casekit.results.corrections import Fixed
from casekit.results.evidence import Evidence
from casekit.review.queues import QUEUES
from casekit.review.queues.base import Handout, Queue
from casekit.review.queues.second_look import SecondLook
from casekit.store.design import PAGE, load_design
from casekit.store.store import Store

_AHEAD = 100  # items that each queue has ready, which is far more than are answered while the next are made
_SECONDS_BETWEEN_LOOKS = 0.5


class Source(NamedTuple):
    """`read` gives the evidence afresh. `stamp` changes whenever a file that it is read from does.

    `keep` stores how its texts were cleaned, before an answer depends on that. `fix` writes the corrected data, as
    they are at that moment, to a file or a folder.
    """

    read: Callable[[], Evidence]
    stamp: Callable[[], Any]
    keep: Callable[[Store], None]
    fix: Callable[[Path], Fixed]


@dataclass(frozen=True)
class Snapshot:
    """`edition` counts how often the corpus has been read. It knows the answers up to its `people_stamp`."""

    evidence: Evidence
    edition: int
    queues: dict[str, Queue]
    progress: Progress
    people_stamp: tuple[int, int]
    stripper: Stripper

    @property
    def second_look(self) -> SecondLook:
        return cast(SecondLook, self.queues[SecondLook.name])


class Snapshots:
    """`problem` says why the `latest` could not be renewed, as while corpus.yaml is half edited."""

    def __init__(self, source: Source, store: Store, seed: int | None) -> None:
        self._source, self._store, self._seed = source, store.another(), seed
        self._wanted, self._closed = threading.Event(), False
        self.problem: str | None = None
        self._looking = False
        self._files, self._judges, self._answers = source.stamp(), self._store.judges_stamp(), self._store.stamp()
        people_stamp = self._store.log.people_stamp()
        self.latest = self._taken(source.read(), 0, people_stamp)
        self._worker = threading.Thread(target=self._keep_up, daemon=True)
        self._worker.start()

    def is_behind_the_files(self) -> bool:
        return self._source.stamp() != self._files or self._looking

    def renew(self) -> None:
        self._wanted.set()

    def close(self) -> None:
        self._closed = True
        self._wanted.set()
        self._worker.join()

    def _keep_up(self) -> None:
        with closing(self._store):
            while not self._closed:
                self._looking = True
                try:
                    self._look()
                except (CasekitError, OSError) as error:
                    self.problem = f"The figures are out of date: {error}"
                self._looking = False
                self._wanted.wait(_SECONDS_BETWEEN_LOOKS)
                self._wanted.clear()

    def _look(self) -> None:
        files, answers, last = self._source.stamp(), self._store.stamp(), self.latest
        judges = self._store.judges_stamp()
        if (files, judges, answers) == (self._files, self._judges, self._answers):
            return
        reread = (files, judges) != (self._files, self._judges) or self.problem is not None
        self._files, self._judges, self._answers = files, judges, answers
        people_stamp = self._store.log.people_stamp()
        if reread:
            self.latest = self._taken(self._source.read(), last.edition + 1, people_stamp)
        else:
            self.latest = self._taken(self._with_new_answers(last.evidence), last.edition, people_stamp)
        self.problem = None

    def _with_new_answers(self, evidence: Evidence) -> Evidence:
        """Strata that the page has made are stored with their first answer. Until then they are carried along."""
        answers, ours = self._store.log.of_people(), evidence.queue.design
        design = load_design("review", evidence.corpus, self._store, borrow=bool(answers), last=ours)
        if ours.continues(design):
            design = replace(design, strata=ours.strata)
        return evidence.with_people(answers, design)

    def _taken(self, evidence: Evidence, edition: int, people_stamp: tuple[int, int]) -> Snapshot:
        handout, queues = Handout(PAGE, _AHEAD, self._seed or 0), {}
        for name, queue in QUEUES.items():
            queues[name] = queue(evidence, handout)
            evidence = queues[name].evidence
            next(queues[name].items(), None)  # so that whatever the first one takes is done here
        return Snapshot(
            evidence,
            edition,
            queues,
            progress(evidence),
            people_stamp,
            Stripper(evidence.corpus, evidence.corpus.strip),
        )
