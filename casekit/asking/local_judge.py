"""For a command that needs the local judge's reading, and so runs it unasked."""

from casekit.asking.loop import approve, assign, run
from casekit.evidence.workspace import Workspace
from casekit.judges.local.judge import Local
from casekit.judges.protocol import Budget, Request, Spending, judges_of


def catch_up(workspace: Workspace) -> Local | None:
    """The corpus's local judge, if it has one, once that has read every text."""
    corpus = workspace.corpus
    local = next((judge for judge in judges_of(corpus) if isinstance(judge, Local)), None)
    if not local:
        return None
    with workspace.opened() as store:
        request = Request(corpus, store, Spending(), Budget.of(Spending()))
        work = local.plan(request)
    if work.left or work.catch_alls:
        workspace.store.cache.prepare()
        with workspace.opened(to_write=True) as store, store.locked():
            assignments = assign([local], request)
            approve(assignments, request)
            run(assignments, request)
    return local
