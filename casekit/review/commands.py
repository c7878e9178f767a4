"""`review`, `review --out` and `review --in`."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from casekit.errors import InputError, listed
from casekit.evidence.prerequisites import ranked
from casekit.evidence.workspace import File, Workspace
from casekit.review.exchange import read_back, send_out, take_back
from casekit.review.gold import is_a_sheet, read_gold, take_gold
from casekit.review.queues import QUEUES
from casekit.review.team import Team, checked_names, checked_url
from casekit.sampling.groups import require_groups


def review(
    workspace: Workspace,
    judges: Sequence[str],
    seed: int | None,
    each_group: bool,
    port: int,
    reviewer: str | None,
    names: Sequence[str],
    url: str | None,
    ready: Callable[[str], object],
    invite: Callable[[str, str | None], object],
) -> None:
    from casekit.review.listener import bound
    from casekit.review.server import review_server  # which loads Flask, and a sheet has no use for that
    from casekit.review.session import ReviewSession

    if url and not names:
        raise InputError("--url is for a team: add --team NAMES.")
    url = url and checked_url(url)
    names = checked_names(names.split(",") if isinstance(names, str) else names)
    team = Team(workspace) if names else None
    with (
        bound(port or (team.roster().port if team else 0)) as listening,
        closing(ReviewSession(workspace, judges, seed, each_group, names)) as session,
    ):
        if team:  # only now that nothing can stop the start, since a link is shown just once
            for name, link in team.assemble(names, reviewer, listening.getsockname()[1], url).items():
                invite(name, link)
        server, address = review_server(session, listening, reviewer, team)
        ready(address)
        server.serve_forever()


def review_out(
    workspace: Workspace,
    path: Path,
    judges: Sequence[str],
    rows: int | None,
    worst: int | None,
    catch_alls: bool,
    queue: str,
    seed: int | None,
    each_group: bool,
) -> int:
    workspace.output(path, (".xlsx", ".csv"))
    if path.exists():
        raise InputError(f"{path} exists, and may hold someone's answers. Choose another name.")
    evidence = workspace.evidence(judges)
    if catch_alls:
        queue = "catch-alls"
        rows = len(workspace.corpus.texts) if rows is None else rows
    elif worst:
        queue = "fix"
        rows = worst
    elif rows is None:
        rows = len(workspace.corpus.labels) if queue == "second-look" else 100
    if queue not in QUEUES or rows < 1:
        raise InputError(f"--queue is one of {listed(QUEUES)}, and --rows is 1 or more.")
    if each_group:
        require_groups(workspace.corpus)
        if queue != "measure":
            raise InputError("--each-group is for random texts: leave out --worst, --catch-alls and --queue.")
    if queue == "measure" and not len(workspace.corpus):  # there is nothing to do but sort
        queue = "catch-alls"
    with workspace.opened(to_write=True) as store:
        return send_out(ranked(evidence) if queue == "fix" else evidence, store, path, queue, rows, seed, each_group)


def review_in(
    workspace: Workspace, path: File | Sequence[File], reviewer: str | None, gold: str | None, random: bool
) -> int:
    paths = [Path(path)] if isinstance(path, str | os.PathLike) else [*map(Path, path)]
    tables = [file for file in paths if gold or not is_a_sheet(file)]
    if random and tables != paths:
        raise InputError("--random is for a table of gold. casekit knows how its own sheets were drawn.")
    evidence = workspace.evidence()
    with workspace.opened():
        sheets = [read_back(evidence, file, reviewer) for file in paths if file not in tables]
        answers = read_gold(evidence, tables, gold or "gold", random) if tables else None
    for sheet in sheets:
        with workspace.opened(to_write=True) as store:
            take_back(evidence, store, sheet)
    if answers:  # last, since gold replaces other answers
        with workspace.opened(to_write=True) as store:
            take_gold(evidence, store, answers, reviewer)
    return sum(len(sheet.answers) for sheet in sheets) + (answers.answers if answers else 0)
