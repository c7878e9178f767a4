"""The models' scores, and the last transfer experiment."""

from casekit.corpus.titles import with_codes
from casekit.report.section import Request, Section
from casekit.training import sentences
from casekit.training.leaderboard import leaderboard, leaderboard_notes
from casekit.training.transfer.run import Transfer, last_transfer

_TERMS = {
    "Macro-F1, rho": "A classifier’s score from 0 to 1, with every class counting equally; and how closely its "
    "mistakes follow the pairs that judges accept together, from −1 to 1."
}


def sections(request: Request) -> list[Section]:
    with request.workspace.opened() as store:
        transfer = last_transfer(request.evidence, store)
    return ([_leaderboard(request)] if request.models.predicted else []) + ([_transfer(transfer)] if transfer else [])


def _leaderboard(request: Request) -> Section:
    board = leaderboard(request.evidence, request.models, request.seed)
    shown = with_codes(board, request.evidence.corpus.rubric)
    return Section(
        "Leaderboard",
        "A prediction is defensible if it is the recorded label or a class that most judges accept.",
        for_analyst=True,
        tables=sentences.leaderboard_tables(shown) + sentences.group_tables(shown) + sentences.class_tables(shown),
        details=sentences.ranking_lines(shown),
        notes=leaderboard_notes(request.evidence, request.models, board),
        terms=_TERMS,
    )


def _transfer(transfer: Transfer) -> Section:
    return Section(
        "Transfer",
        "What a classifier loses on a group that it was not trained on, and whether other targets help.",
        for_analyst=True,
        tables=sentences.transfer_tables(transfer),
        details=sentences.transfer_lines(transfer),
        notes=transfer.notes,
        terms=_TERMS,
    )
