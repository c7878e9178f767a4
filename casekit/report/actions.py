"""What to do about the findings, in a manager's words. Each count is that of the command which does it."""

import numpy as np

from casekit.corpus.corpus import Corpus, Status
from casekit.display import Action
from casekit.errors import counted
from casekit.evidence.corrections import Corrections, corrections
from casekit.evidence.evidence import Evidence
from casekit.evidence.headline import Headline
from casekit.fixing.edits import cell_edits
from casekit.judges.people import UNSORTED
from casekit.shell import hint


def actions(rates: Headline, evidence: Evidence, advice: list[Action]) -> list[Action]:
    """Measuring comes first, then urgent `advice` and what people have rejected. The rest goes by the rows affected."""
    urgent = [action for action in advice if action.urgent]
    first = [*_measuring(rates), *urgent, *_second_looks(evidence), *_corrections(evidence)]
    rest = [*_checks(rates, evidence), *_recoding(evidence), *(action for action in advice if not action.urgent)]
    return first + sorted(rest, key=lambda action: -action.rows)


def _measuring(rates: Headline) -> list[Action]:
    if rates.measured:
        return []
    why = "That takes one person about ten minutes. Until then, nothing here says how many labels are wrong."
    return [Action("Measure the rate", 0, np.zeros(0, dtype=int), why, f"{hint('review')} shows random texts.")]


def _second_looks(evidence: Evidence) -> list[Action]:
    due = evidence.people.need_a_second_look
    rows = np.flatnonzero(evidence.corpus.labels.rows_with(due))
    if not len(rows):
        return []
    title = f"Give {counted(len(rows), 'row')} a second look"
    why = "One answer without the label in view only makes a label suspected. So does a disagreement."
    how = f"{hint('review')} shows them first, and {hint('review', '--out FILE --queue second-look')} makes a sheet."
    return [Action(title, len(rows), _places(evidence.corpus, rows, due), why, how)]


def _corrections(evidence: Evidence) -> list[Action]:
    corpus = evidence.corpus
    confirmed = evidence.shown.confirmed
    corrected = corrections(evidence, accept_panel=False)
    rows = np.array(sorted(corrected.classes.keys() - _without_a_cell(corpus, corrected)), dtype=int)
    if not len(rows):
        return []
    why = "People have said where each belongs."
    if staying := int((confirmed & ~np.isin(corpus.labels.row, rows)).sum()):
        why += f" For {counted(staying, 'other mistake')}, they chose no class, or the file has no cell for it."
    how = f"{hint('fix', '-o FILE')} writes the corrected file."
    return [Action(f"Correct {counted(len(rows), 'row')}", len(rows), _places(corpus, rows, confirmed), why, how)]


def _without_a_cell(corpus: Corpus, corrected: Corrections) -> set[int]:
    """The rows that `fix` cannot write. Of a file that has changed since it was read, that is not known."""
    origin = corpus.origin
    if not (corrected.classes and corpus.config.columns.labels) or origin.changed_files():
        return set()
    return set(cell_edits(corpus, corrected, in_own_format=bool(origin.files)).not_made)


def _checks(rates: Headline, evidence: Evidence) -> list[Action]:
    shown = evidence.shown
    unanswered = ~evidence.answered.by_people
    members = np.flatnonzero(shown.suspected & unanswered)
    left = rates.human.left if rates.human and rates.calibrated else None
    how = f"{hint('review')} shows the worst first, and {hint('fix', '-o FILE')} writes the corrected file."
    if not len(members):
        why = "No label stands out, so it will take many answers to find them."
        title = "Have someone look for the wrong labels that are left"
        return [Action(title, 0, members, why, how)] if left and left.estimate else []
    if rates.calibrated:
        why = "Going by people's answers so far, these are the likeliest to be wrong."
    elif evidence.answered.rejected_by_panel[members].all():
        why = "The panel rejects them."
    else:
        why = "A model guesses that they are wrong."
    which = f"{len(members):,} suspected labels" if len(members) > 1 else "suspected label"
    if (shown.suspected & ~unanswered).any():
        which = f"other {which}"
    return [Action(f"Have someone check the {which}", len(members), members, f"{why} No person has seen them.", how)]


def _recoding(evidence: Evidence) -> list[Action]:
    corpus = evidence.corpus
    rows = np.flatnonzero((corpus.status == Status.INVALID_CODE) & (evidence.people.sorted_into == UNSORTED))
    if not len(rows):
        return []
    title = f"Recode {len(rows):,} rows" if len(rows) > 1 else "Recode one row"
    why = "The codebook does not have their codes, so they have no part in the rate."
    how = f"{hint('review')} has them first under Sort."
    return [Action(title, len(rows), _places(corpus, rows, np.False_), why, how)]


def _places(corpus: Corpus, rows: np.ndarray, marked: np.ndarray | np.bool_) -> np.ndarray:
    """One line of the report's table for each of `rows`: a label that is `marked`, if the row has one."""
    place = np.full(len(corpus.texts), -1)
    place[corpus.needing_a_class] = len(corpus.labels) + np.arange(len(corpus.needing_a_class))
    place[: len(corpus)] = corpus.labels.first
    labels = np.flatnonzero(marked)
    place[corpus.labels.row[labels]] = labels
    return place[rows]
