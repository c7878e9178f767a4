"""The one loop that asks a panel. A policy names the texts, round by round, under one plan, one consent and one cap."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from casekit.corpus.corpus import Corpus
from casekit.errors import InputError, listed
from casekit.evidence.evidence import Evidence
from casekit.evidence.loading import reread_panel
from casekit.evidence.panel import Panel
from casekit.judges.protocol import FLOORS_AFTER, Judge, Request, Work, judges_of
from casekit.progress import log
from casekit.quality.lineups import line_up
from casekit.quality.proxy_model import ProxyModel
from casekit.stats.answers import State
from casekit.store.arrays import note_answers
from casekit.store.design import Design, save_design


class Assignment(NamedTuple):
    judge: Judge
    work: Work


def proxies_and_voters(
    corpus: Corpus, only: Sequence[str], sample: int | None, worst: int | None
) -> tuple[list[Judge], list[Judge]]:
    """The judges of this run. Choosing rows or shortlists needs the first proxy, whether or not it was named."""
    judges = judges_of(corpus, only)
    bare = [item.name for item in corpus.rubric.classes if item.bare]
    if bare and not all(judge.columns for judge in judges):
        log.warning("These classes are bare codes, which a judge cannot read: %s. Describe them.", listed(bare, 8))
    proxies, voters = ([judge for judge in judges if judge.role == role] for role in ("screen", "voter"))
    if sample is None and worst is None and not needs_shortlists(corpus, voters):
        return proxies, voters
    for option, rows in {"--sample": sample, "--worst": worst}.items():
        if rows is not None and rows < 1:
            raise InputError(f"{option} is a number of rows, 1 or more.")
        if rows and not voters:
            raise InputError(f"{option} draws rows for a panel. Add a hosted or recorded judge, or leave it out.")
    first = [judge for judge in judges_of(corpus) if judge.role == "screen"][:1]
    return first + [judge for judge in proxies if judge not in first], voters


def needs_shortlists(corpus: Corpus, voters: Sequence[Judge]) -> bool:
    return bool(corpus.shortlist) and any(judge.takes_shortlists for judge in voters)


def assign(judges: Sequence[Judge], request: Request) -> list[Assignment]:
    return [Assignment(judge, judge.plan(request)) for judge in judges]


def approve(assignments: Sequence[Assignment], request: Request) -> None:
    for kind, works in _by_kind(assignments):
        kind.approve(works, request)


def run(assignments: Sequence[Assignment], request: Request) -> None:
    for kind, works in _by_kind(assignments):
        kind.run(works, request)


def _by_kind(assignments: Sequence[Assignment]) -> Iterator[tuple[type[Judge], list[Work]]]:
    for kind in dict.fromkeys(type(judge) for judge, _ in assignments):
        yield kind, [work for judge, work in assignments if type(judge) is kind]


class Round(NamedTuple):
    """The voters are to have answered the marked `rows`; or each only its own, if the round has them `by_judge`.

    The `design` says how those were chosen. It is stored before any call, so that a run that is cut short is still a
    sample.
    """

    rows: np.ndarray
    why: str
    design: Design | None = None
    by_judge: Mapping[str, np.ndarray] | None = None


@dataclass
class RunProgress:
    """What a policy may look at between two rounds."""

    evidence: Evidence
    planned: Sequence[Assignment]


class Policy(ABC):
    """Which texts the panel is asked about.

    `foreseen` marks the rows of the whole run, as far as they can be known. They are what is priced, and consented to.
    """

    foreseen: np.ndarray
    floors_from = FLOORS_AFTER  # the replies from which a judge can be stopped for its floors
    drawn_rows: int | None = None
    worst_texts: int | None = None
    reviewed_rows: int | None = None
    notes: Sequence[str] = ()

    def prepare(self, planned: Sequence[Assignment]) -> None:  # noqa: B027
        """Once the `foreseen` rows are planned, say of each work what share is likely to be needed."""

    def spared(self) -> np.ndarray | None:
        """After the run: the rows on which it may have done without some judges."""
        return None

    @abstractmethod
    def rounds(self, progress: RunProgress) -> Iterator[Round]:
        """It is not resumed after a round that some judge has left unfinished."""


def with_line_ups(request: Request, proxy_model: ProxyModel) -> Request:
    """A shortlist's rivals come from the proxy and other rows' labels, and from no answer.

    A heading is offered only to its own rows. It stops being a class once they are corrected, and every list that
    had it would lapse.
    """
    corpus = request.corpus
    headings = corpus.rubric.headings
    class_sizes = np.bincount(corpus.labels.code, minlength=len(corpus.rubric.classes))
    class_sizes[list(headings)] = 0

    @cache  # every judge and every round asks
    def made(row: int, recorded: tuple[int, ...]) -> tuple[list[int], list[int]]:
        rivals = [k for k in proxy_model.features.rivals[corpus.labels.first[row]].tolist() if k not in headings]
        rivals = [k for k in rivals if k not in recorded]
        return line_up(int(corpus.source_keys[row]), recorded, rivals, corpus.shortlist or 0, class_sizes)

    return replace(request, line_up=lambda row, recorded: made(row, tuple(recorded)))


def plan_voters(policy: Policy, voters: Sequence[Judge], request: Request, panel: Panel) -> list[Assignment]:
    planned = _assign(voters, replace(request, rows=policy.foreseen))
    _stop_failed([work for _, work in planned], panel, policy.floors_from)
    policy.prepare(planned)
    for _, work in planned[:1]:
        work.notes += policy.notes
    return planned


def ask(policy: Policy, planned: Sequence[Assignment], request: Request, evidence: Evidence) -> list[Work]:
    """Go through the policy's rounds with the judges that were `planned` and agreed to."""
    progress = RunProgress(evidence, planned)
    every_work = []
    store = request.store
    stopped = {judge.name: work for judge, work in planned if work.stopped}
    voters = [judge for judge, _ in planned]
    for rows, why, design, by_judge in policy.rounds(progress):
        if design is not None:
            save_design(design, request.corpus.dataset_id, store)
        of_round = replace(request, rows=rows, why=why)
        due = _assign(voters, of_round, by_judge)
        works = [work for _, work in due]
        for work in works:
            if earlier := stopped.get(work.name):  # it still collects any batch that it has out
                work.stopped = earlier.stopped
                work.disqualified = earlier.disqualified
        every_work += works
        _stop_failed(works, progress.evidence.panel, policy.floors_from)
        _work_through(due, of_round, progress)
        if design is not None:
            note_answers(progress.evidence.panel.by_row, rows, why, request.corpus, store.log)

        disqualified = {work.name for work in works if work.disqualified}
        voters = [judge for judge in voters if judge.name not in disqualified]
        if not voters or not all(work.finished for work in works):
            break
    return every_work


def _assign(
    voters: Sequence[Judge], request: Request, by_judge: Mapping[str, np.ndarray] | None = None
) -> list[Assignment]:
    if by_judge is None:
        assignments = assign(voters, request)
    else:
        own = [(judge, by_judge[judge.name]) for judge in voters if judge.name in by_judge]
        assignments = [Assignment(judge, judge.plan(replace(request, rows=rows))) for judge, rows in own]
    for _, work in assignments:
        work.watched = not request.spending.keep_going
    return assignments


def _work_through(due: Sequence[Assignment], request: Request, progress: RunProgress) -> None:
    """The judges pause now and then, and one that is failing its floors is paid no more."""
    while due:
        for _, work in due:
            if work.watched:
                work.pause_at = work.next_pause()
        run(due, request)
        progress.evidence = progress.evidence.with_panel(reread_panel(progress.evidence.panel, request.store))
        due = [assignment for assignment in due if assignment.work.paused]
        _stop_failed([work for _, work in due], progress.evidence.panel, 0)


def _stop_failed(works: Sequence[Work], panel: Panel, least_replies: int) -> None:
    """Failures that are about to be tried again do not count."""
    tested = {w.name: w for w in works if w.watched and w.left and not w.stopped and w.replied >= least_replies}
    if not tested:
        return
    answers = []
    for judge in panel.by_row:
        if work := tested.get(judge.name):
            judge = judge.only_on((judge.state != State.ERROR) & ~np.asarray(work.rows_left()))
        answers.append(judge)
    certification = panel.with_answers(answers).certification

    for name, work in tested.items():
        floors = certification.floors[name]
        backed = any(pair.close and name in (pair.a, pair.b) for pair in certification.pairs)
        work.disqualified = floors.status == "failed"
        if work.disqualified or (floors.margin_missed and not backed):
            cause = "It failed its checks" if work.disqualified else "Spending is paused"
            work.stopped = f"{cause}: {floors.reason}. --keep-going overrides this."
