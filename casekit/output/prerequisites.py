"""What a result needs of the evidence, and what to tell the user if that is missing."""

from casekit.analysis.answers import Answers
from casekit.corpus.corpus import Corpus
from casekit.errors import IncompleteError, InputError
from casekit.output.notes import no_votes
from casekit.results.evidence import Evidence
from casekit.shell import hint


def one_label_a_row(corpus: Corpus, what: str) -> None:
    if corpus.labels.several_a_row:
        raise InputError(f"`{what}` needs one recorded label a row, and some of these rows have several labels.")


def voted(evidence: Evidence) -> Evidence:
    if evidence.panel.problem:
        raise IncompleteError(no_votes(evidence.panel.problem))
    return evidence


def ranked(evidence: Evidence) -> Evidence:
    return evidence if evidence.shown.ranked else voted(evidence)


def panel(evidence: Evidence) -> None:
    if not evidence.panel.certification.has_panel:
        raise IncompleteError(
            f"--accept panel needs a panel, and there is only the local judge. Run {hint('review')}, or add a hosted "
            "judge."
        )


def for_targets(evidence: Evidence, unsupported: str) -> Evidence:
    """People's answers are enough."""
    if evidence.answered.by_people.any():
        return evidence
    ranked(evidence)
    if unsupported != "keep" and not evidence.panel.certification.has_panel:
        raise IncompleteError(
            f"--unsupported {unsupported} changes only labels that a panel or a person rejected, and so far there is "
            f"only the local judge's word. Run {hint('review')}, or add a hosted judge and run {hint('judge')}."
        )
    return evidence


def filler(evidence: Evidence, fill: str | None) -> Answers | None:
    """The sets that `--fill` names, by label."""
    if not fill:
        return None
    if fill == "student":
        if not (student := evidence.model.student()):
            raise IncompleteError(f"--fill student learns from a panel or from people. Run {hint('review')} first.")
        return student
    if not (proxy := evidence.proxy_model.proxy):
        raise IncompleteError(f"--fill local needs `local` among the judges, and a run of {hint('judge')}.")
    if proxy.name in evidence.panel.certification.failed:
        raise IncompleteError(f"--fill local: {proxy.name} failed its checks, so it adds nothing to targets.")
    return proxy.take(evidence.corpus.labels.rows)
