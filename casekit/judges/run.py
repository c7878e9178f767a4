"""A run of judges of whatever kind: each plans its work, each kind gets consent, and then each kind does its work."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from casekit.corpus.corpus import Corpus
from casekit.errors import InputError, listed
from casekit.judges.protocol import Judge, Request, Work, judges_of
from casekit.progress import log


class Assignment(NamedTuple):
    judge: Judge
    work: Work


def screens_and_voters(
    corpus: Corpus, only: Sequence[str], sample: int | None, worst: int | None = None
) -> tuple[list[Judge], list[Judge]]:
    """The judges of this run. Choosing rows or shortlists needs the first screen, whether or not it was named."""
    judges = judges_of(corpus, only)
    bare = [item.name for item in corpus.rubric.classes if item.bare]
    if bare and not all(judge.columns for judge in judges):
        log.warning("These classes are bare codes, which a judge cannot read: %s. Describe them.", listed(bare, 8))
    screens, voters = ([judge for judge in judges if judge.role == role] for role in ("screen", "voter"))
    if sample is None and worst is None and not needs_shortlists(corpus, voters):
        return screens, voters
    for option, rows in {"--sample": sample, "--worst": worst}.items():
        if rows is not None and rows < 1:
            raise InputError(f"{option} is a number of rows, 1 or more.")
        if rows and not voters:
            raise InputError(f"{option} draws rows for a panel. Add a hosted or recorded judge, or leave it out.")
    first = [judge for judge in judges_of(corpus) if judge.role == "screen"][:1]
    return first + [judge for judge in screens if judge not in first], voters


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
