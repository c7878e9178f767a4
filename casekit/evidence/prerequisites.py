"""What a result needs of the evidence, and what to tell the user if that is missing."""

from casekit.corpus.corpus import Corpus
from casekit.errors import IncompleteError, InputError
from casekit.evidence.evidence import Evidence
from casekit.evidence.notes import no_votes


def one_label_a_row(corpus: Corpus, what: str) -> None:
    if corpus.labels.several_a_row:
        raise InputError(f"`{what}` needs one recorded label a row, and some of these rows have several labels.")


def voted(evidence: Evidence) -> Evidence:
    if evidence.panel.problem:
        raise IncompleteError(no_votes(evidence.panel.problem))
    return evidence


def ranked(evidence: Evidence) -> Evidence:
    return evidence if evidence.shown.ranked else voted(evidence)
