"""The page's queues and figures, kept up with the store, the data and corpus.yaml by a thread of their own."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import cast

from casekit.asking.commands import RunOptions, judge
from casekit.corpus.cleaning.stripping import Stripper
from casekit.corpus.labels import UnknownLabels
from casekit.errors import CasekitError
from casekit.evidence.class_changes import LostClass, lost_classes
from casekit.evidence.corrections import corrections
from casekit.evidence.evidence import Evidence
from casekit.evidence.workspace import Workspace
from casekit.judges.protocol import Spending
from casekit.review.class_list import not_listed, why_fixed
from casekit.review.progress import Progress, progress
from casekit.review.queues import QUEUES
from casekit.review.queues.base import Handout, Queue, Standing
from casekit.review.queues.second_look import SecondLook
from casekit.store.design import PAGE, load_design

_AHEAD = 100  # items that each queue has ready, which is far more than are answered while the next are made
_SECONDS_BETWEEN_LOOKS = 0.5


@dataclass(frozen=True)
class Snapshot:
    """`edition` counts how often the corpus has been read. It knows the answers up to its `people_stamp`."""

    evidence: Evidence
    edition: int
    queues: dict[str, Queue]
    standings: dict[str, Standing]
    progress: Progress
    lost_classes: list[LostClass]
    people_stamp: tuple[int, int]
    stripper: Stripper

    @property
    def second_look(self) -> SecondLook:
        return cast(SecondLook, self.queues[SecondLook.name])


class Snapshots:
    """`problem` says why the `latest` could not be renewed, as while corpus.yaml is half edited.

    If that is because the data has labels that are not on the list, they are in `lost_labels`.
    `class_names` is the list as the files have it, which the `latest` then lacks.
    `why_fixed` says why no class can be added. It is read with the corpus, so that showing the page needs no file.
    """

    def __init__(self, workspace: Workspace, judges: Sequence[str], seed: int | None, each_group: bool) -> None:
        self.workspace = workspace
        self._only = judges
        self._store = workspace.store.another()
        self._handout = Handout(PAGE, _AHEAD, seed or 0, each_group)
        self._wanted = threading.Event()
        self._closed = False
        self.problem: str | None = None
        self.lost_labels: list[LostClass] = []
        self.class_names: list[str] = []
        self.why_fixed: str | None = None
        self.is_judging = False
        self._looking = False
        self._editing = threading.Lock()
        self._was_edited = False
        self._judged_files: object = None  # their stamps when the local judges were last sent to new rows
        self._local_judges: set[str] = set()
        self._files = workspace.file_stamps()
        self._files_when_read = workspace.stamps_when_read
        self._judges = self._store.judges_stamp()
        self._answers = self._store.stamp()
        people_stamp = self._store.log.people_stamp()
        self.latest = self._taken(self._read(), 0, people_stamp)
        self._worker = threading.Thread(target=self._keep_up, daemon=True)
        self._worker.start()

    def is_behind_the_files(self) -> bool:
        return self.workspace.file_stamps() != self._files or self._looking or self._was_edited

    @contextmanager
    def editing(self) -> Iterator[None]:
        """For a change of the class list. The local judges then read the texts again, which costs nothing."""
        with self._editing:
            yield
            self._was_edited = True
        self.renew()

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
                    self.lost_labels = []
                    why = str(error)
                    if isinstance(error, UnknownLabels):
                        why = why if self.why_fixed else not_listed(error)
                        self.class_names = error.rubric.names
                        self.lost_labels = self._lost_in(error)
                    self.problem = f"Answers are saved, but the figures are out of date: {why}"
                self.is_judging = False
                self._looking = False
                self._wanted.wait(_SECONDS_BETWEEN_LOOKS)
                self._wanted.clear()

    def _look(self) -> None:
        with self._editing:
            self.is_judging = self._was_edited
            self._was_edited = False
            files = self.workspace.file_stamps()
        if self.is_judging and self._local_judges:
            judge(self.workspace.reread(), RunOptions(sorted(self._local_judges)), Spending())
        answers = self._store.stamp()
        last = self.latest
        judges = self._store.judges_stamp()
        if (files, judges, answers) == (self._files, self._judges, self._answers):
            return
        reread = (files, judges) != (self._files, self._judges) or self.problem is not None
        self._files = files
        self._judges = judges
        self._answers = answers
        people_stamp = self._store.log.people_stamp()
        evidence = self._read() if reread else self._with_new_answers(last.evidence)
        self.latest = self._taken(evidence, last.edition + 1 if reread else last.edition, people_stamp)
        self.problem = None
        self.lost_labels = []

    def _read(self) -> Evidence:
        files = self.workspace.file_stamps()  # before the reading, during which a file may be saved again
        if files != self._files_when_read:
            self.workspace = self.workspace.reread()
            self._files_when_read = files
        evidence = self.workspace.evidence(self._only)
        # Suggestions do without a local judge that has missed any row. It costs nothing, so it reads the new ones.
        if files != self._judged_files and _has_new_rows_for_a_local_judge(evidence):
            self._judged_files = files
            self._was_edited = True
        self.class_names = evidence.corpus.rubric.names
        self.why_fixed = why_fixed(evidence.corpus, self.workspace.file)
        return evidence

    def _lost_in(self, error: UnknownLabels) -> list[LostClass]:
        rows_by_name = error.labels.map(error.rubric.last_name).value_counts()
        return [LostClass(name, rows, None) for name, rows in rows_by_name.items()]

    def _with_new_answers(self, evidence: Evidence) -> Evidence:
        """Strata that the page has made are stored with their first answer. Until then they are carried along."""
        answers = self._store.log.of_people()
        ours = evidence.queue.design
        design = load_design("review", evidence.corpus, self._store, borrow=bool(answers), last=ours)
        if ours.continues(design):
            design = replace(design, strata=ours.strata)
        return evidence.with_people(answers, design)

    def _taken(self, evidence: Evidence, edition: int, people_stamp: tuple[int, int]) -> Snapshot:
        queues = {}
        for name, queue in QUEUES.items():
            queues[name] = queue(evidence, self._handout)
            evidence = queues[name].evidence
        self._local_judges |= {judge.name for judge in evidence.panel.by_row if judge.is_proxy and judge.asked.any()}
        corrected = corrections(evidence, accept_panel=False)
        changed_texts = set(evidence.corpus.source_keys[list(corrected.classes)].tolist())
        return Snapshot(
            evidence,
            edition,
            queues,
            {
                name: queue.standing(changed_texts) if next(queue.items(), None) else Standing(True)
                for name, queue in queues.items()
            },
            progress(evidence, corrected),
            lost_classes(evidence),
            people_stamp,
            Stripper(evidence.corpus, evidence.corpus.strip),
        )


def _has_new_rows_for_a_local_judge(evidence: Evidence) -> bool:
    """One that has read under half of the rows was run on a sample, and the rest may take hours."""
    return any(judge.is_proxy and 0.5 < judge.asked.mean() < 1 for judge in evidence.panel.by_row if len(judge.asked))
