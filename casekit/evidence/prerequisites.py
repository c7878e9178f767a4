"""What a result needs of the evidence, and what to tell the user if that is missing."""

from casekit.corpus.corpus import Corpus
from casekit.errors import IncompleteError, InputError
from casekit.evidence.evidence import Evidence
from casekit.evidence.notes import no_votes
from casekit.evidence.sentences import no_labels_line


def one_label_a_row(corpus: Corpus, what: str) -> None:
    labelled(corpus)
    if corpus.labels.several_a_row:
        raise InputError(f"`{what}` needs one recorded label a row, and some of these rows have several labels.")


def labelled(corpus: Corpus) -> None:
    if not len(corpus):
        column = " If the data has labels, name their column under `columns.label`." if corpus.origin.absent else ""
        raise IncompleteError(no_labels_line() + column)


def voted(evidence: Evidence) -> Evidence:
    labelled(evidence.corpus)
    if evidence.panel.problem:
        raise IncompleteError(no_votes(evidence.panel.problem))
    return evidence


def ranked(evidence: Evidence) -> Evidence:
    labelled(evidence.corpus)
    return evidence if evidence.shown.ranked else voted(evidence)
