"""How far a review has got, in the words of the page."""

import math
from dataclasses import dataclass

import numpy as np

from casekit.corpus.corpus import Status
from casekit.display import percent, span
from casekit.errors import counted
from casekit.evidence.corrections import Corrections
from casekit.evidence.evidence import Evidence
from casekit.evidence.panel import NoVotes
from casekit.evidence.people import reviewed
from casekit.evidence.surveys import beside_mistakes
from casekit.judges.people import UNSORTED
from casekit.sampling.selection import ENOUGH_ANSWERS
from casekit.sampling.survey import Count
from casekit.stats.intervals import Rate


@dataclass(frozen=True)
class Progress:
    """`rate` is the share of wrong labels once the corrections are made. It is None while `answers_due` are lacking.

    `done` says what the work has changed, and `headline` and `outlook` what is left.
    """

    answers: int
    answers_due: int
    rate: Rate | None
    headline: str
    outlook: str
    done: list[str]
    notes: list[str]
    mistakes_left: bool = False


def progress(evidence: Evidence, corrections: Corrections) -> Progress:
    review = evidence.review
    answers = review.random_answers
    done = _done(evidence, corrections)
    notes = _notes(evidence)
    if not len(evidence.corpus):
        rows = len(evidence.corpus.texts)
        left = int((evidence.people.sorted_into == UNSORTED).sum())
        headline = f"{counted(left, 'row is', 'rows are')} left to sort"
        return Progress(rows - left, left, None, headline, "No row has a category to check yet.", done, notes)
    if not review.measured or not review.left:
        due = max(1, ENOUGH_ANSWERS - answers, int(review.selection.answers_due.sum()))
        outlook = f"That takes about {counted(due, 'more answer')} under Measure."
        if answers >= ENOUGH_ANSWERS:
            outlook = f"The file has new or changed rows. {outlook}"
        return Progress(answers, due, None, "How many mistakes are left is not known yet", outlook, done, notes)

    as_filed = review.overall.unsupported
    mended = _mended_share(evidence, corrections)
    corrected = Rate(*(max(0, (share or 0) - mended) for share in (as_filed.rate, as_filed.low, as_filed.high)))
    corpus = evidence.corpus
    wrong = (
        "the categories on the rows are wrong" if corpus.labels.several_a_row else "the rows are in a wrong category"
    )
    outlook = f"{percent(corrected.rate)} of {wrong} (likely {span(corrected)})."
    if not review.left.estimate and review.left.high:  # more were found than expected, so only the bound holds
        outlook = f"up to {percent(corrected.high)} of {wrong}."
    if mended:
        outlook = f"With the changes so far, {outlook} Before them it was {percent(as_filed.rate)}."
    outlook = outlook[0].upper() + outlook[1:]
    if in_bulk := len(np.intersect1d(corpus.labels.row[evidence.people.in_bulk], list(corrections.classes))):
        outlook += (
            f" These figures do not count the {counted(in_bulk, 'row')} changed in bulk as mended:"
            " a decision on many rows measures nothing."
        )
    if (catch_alls := corpus.status == Status.CATCH_ALL).any() and corpus.catch_all_names:
        outlook += f" Rows under “{corpus.texts['label'][catch_alls].mode()[0]}” are not counted."
    if (rule := beside_mistakes(evidence.people, review).by_rule) and rule.rate:
        outlook += f" Another {percent(rule.rate)} follow a house rule (likely {span(rule)})."
    if unknown := int(review.unknown.sum()):
        outlook += (
            f" The top of the range counts as wrong {counted(unknown, 'label')} that nobody has measured:"
            " what is new or changed in the file, as by sorting or in bulk."
            " More answers under Measure narrow it."
        )
    elif review.left.high and (more := _answers_to_halve(answers, int(review.inside.sum()))):
        outlook += f" About {more:,} more answers under Measure would halve that range."
    return Progress(answers, 0, corrected, _left(review.left), outlook, done, notes, bool(review.left.high))


def _left(left: Count) -> str:
    if not left.high:
        return "No mistake is left to find"
    if not left.estimate:
        return f"Up to {counted(left.high, 'mistake', 'mistakes')} may be left to find"
    mistakes = counted(left.estimate, "mistake is", "mistakes are")
    return f"About {mistakes} left to find (likely {left.low:,} to {left.high:,})"


def _mended_share(evidence: Evidence, corrections: Corrections) -> float:
    corpus = evidence.corpus
    mended = evidence.people.votes.unsupported & np.isin(corpus.labels.row, list(corrections.classes))
    return float(np.average(mended, weights=corpus.weights))


def _answers_to_halve(answers: int, rows: int) -> int:
    """An interval's squared width goes with 1 / answers - 1 / rows. The result is rounded up to tens."""
    if not 0 < answers < rows:
        return 0
    wanted = 1 / ((1 / answers - 1 / rows) / 4 + 1 / rows)
    return 10 * math.ceil((wanted - answers) / 10)


def _done(evidence: Evidence, corrections: Corrections) -> list[str]:
    corpus = evidence.corpus
    people = evidence.people
    judged = people.in_force.votes.judged
    answered = np.union1d(corpus.labels.row[judged], np.flatnonzero(people.sorted_into != UNSORTED))
    in_the_file = np.union1d(corpus.labels.row[evidence.panel.history.by_fix.labels], corpus.filed_by_people.nonzero())
    changed = np.union1d(in_the_file, list(corrections.classes))
    lines = [f"{counted(len(answered), 'row')} answered, {len(changed):,} changed."]
    if len(answered) and (texts := len(np.unique(corpus.source_keys[answered]))) < len(answered):
        lines.append(f"They have {counted(texts, 'text')}: one answer counts for all rows with the same text.")
    if len(in_the_file):
        lines.append(f"{counted(len(in_the_file), 'change is', 'changes are')} in the file already.")
    if waiting := corpus.labels.count_rows(people.need_a_second_look):
        lines.append(f"{counted(waiting, 'row waits', 'rows wait')} for a second look.")
    unresolved = np.array(corrections.unresolved, dtype=int)
    if homeless := len(np.unique(corpus.labels.row[unresolved[~people.need_a_second_look[unresolved]]])):
        lines.append(f"{counted(homeless, 'row is', 'rows are')} wrong, with no category to move to.")
    return lines


def _notes(evidence: Evidence) -> list[str]:
    notes = []
    if evidence.panel.problem is NoVotes.NOT_RUN:
        notes.append("Suggestions are rough for now. Whoever set this up can improve them with `casekit judge`.")
    if not (human := reviewed(evidence)):
        return notes
    for floors in human.floors:
        if floors.failure:
            notes.append(f"The ticks of {floors.name} do not follow the texts, so their answers change nothing.")
    for name in human.tick_just_one:
        notes.append(f"{name} always ticks just one category. Where several fit, tick them all.")
    if human.spent:
        notes.append("So much of the file has changed that the estimate is rough. Answers under Measure renew it.")
    return notes
