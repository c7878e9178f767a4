"""The overall rate, in sentences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from casekit.display import Table, integer, percent, points, span
from casekit.errors import counted, listed, quoted
from casekit.evidence.floor_sentences import agreement_tables
from casekit.evidence.people import Reviewed
from casekit.sampling.selection import ENOUGH_ANSWERS
from casekit.sampling.survey import FEW_UNKNOWN, Count
from casekit.shell import hint

if TYPE_CHECKING:
    from casekit.evidence.headline import Headline, InvalidCode

_MANY_OPEN = 0.03  # from this share of undecided or unknown labels, one figure would mislead
_SCOPES = {
    "this file": "estimated for this file from a sample",
    "rows like these": "for rows like these",
    "measured rows": "for the rows that could be judged",
}


def rate_lines(result: Headline) -> list[str]:
    """The headline comes first."""
    if not result.rows:
        return [no_labels_line()]
    human = result.human
    settled = []
    if human:
        settled = [
            f"People have answered {human.reviewed:,} of the {result.rows:,} rows, and reject {human.rejected:,} of "
            "the labels that those have now."
        ]
        if human.measured and human.left and human.left.high:
            settled.append(f"Wrong labels left among the other rows: about {bounded_count(human.left)}.")
        if human.gold_labels:
            settled.append(
                f"Of the {human.gold_labels:,} labels with gold, {human.differ_from_gold:,} differ from gold."
            )
            if not result.rate_by and not human.gold:
                settled[-1] += " If those rows are a simple random sample, `--random` makes a rate of that."
        if human.second_look:
            settled += _until_the_second_look(human) if result.rate_by == "people" else []
            settled.append(second_look_line(human.second_look))
    lines = _estimate(result) if result.rate_by else _counts(result)
    if result.unseen_classes:
        lines.append(
            f"Some of the panel's answers are from before {listed(result.unseen_classes, 3)} was added, which may "
            f"have taken some of those texts. To ask again: {hint('judge', '--afresh')}"
        )
    return lines + settled + invalid_code_lines(result.invalid_codes)


def _until_the_second_look(human: Reviewed) -> list[str]:
    low = percent(human.low_if_confirmed)
    if human.low_if_confirmed is None or low == percent(human.corrected.low):
        return []
    return [f"The lower bound counts only confirmed mistakes. If the second looks confirm the others, it is {low}."]


def invalid_code_lines(codes: Sequence[InvalidCode]) -> list[str]:
    if not codes:
        return []
    rows = sum(item.rows for item in codes)
    return [
        f"{counted(rows, 'row has', 'rows have')} a code that is not in the codebook, and no part in the "
        f"rate: {listed((item.code for item in codes), 5)}. To recode them: {hint('review')}, under Sort, "
        f"and then {hint('fix')}."
    ]


def bounded_count(count: Count) -> str:
    return f"{count.estimate:,} (95% interval {count.low:,} to {count.high:,})"


def second_look_line(rows: int) -> str:
    return (
        f"{counted(rows, 'row needs', 'rows need')} a second look, with the label in view, before `fix` can act. "
        f"Second looks come first in {hint('review')}. "
        f"For a sheet: {hint('review', '--out FILE --queue second-look')}"
    )


def _estimate(result: Headline) -> list[str]:
    """The rate, what it rests on, and what keeps it from being measured."""
    rate, about = result.leading
    by_people = isinstance(about, Reviewed)
    labels = "the labels so far covered" if about.unmeasured else "recorded labels"
    finding = f"of {labels} are not supported by their text, according to the panel"
    if isinstance(about, Reviewed):
        finding = f"of {labels} {'differ from gold' if about.gold else 'are mistakes that people would change'}"
    open_share = (about.undecided or 0) + about.unknown / result.labels
    if open_share >= _MANY_OPEN:  # the range is then the finding
        best = f"are rejected, and {percent(open_share)} have no clear answer"
        if isinstance(about, Reviewed) and about.too_little:  # the next lines say which are open, and why
            best = "of those that they could decide" if about.undecided else "of those that the sample stands for"
        lines = [f"Between {percent(rate.low)} and {percent(rate.high)} {finding}: {percent(rate.rate)} {best}."]
    else:
        lines = [f"{percent(rate.rate)} {finding} (95% interval {span(rate)})."]

    lines += beside_mistakes_lines(result)
    if result.weighted_by:
        lines.append(f"Each row counts by its weight in {quoted(result.weighted_by)}.")
    if isinstance(about, Reviewed):
        if about.at_random and not about.unmeasured:
            lines.append(f"That is estimated for this file from {about.at_random:,} texts drawn at random.")
        if about.slips and not about.gold:
            lines.append(
                f"By the first answers alone, {percent(about.blind.rate)} ({span(about.blind)}) are rejected. A second "
                f"look kept {counted(about.overturned, 'label')}."
            )
        if about.unknown:
            lines.append(
                f"{counted(about.unknown, 'label is', 'labels are')} new or changed since the random draw, "
                f"and the upper bound counts those as wrong. More answers in {hint('review')} narrow it."
            )
        lines += panel_beside_people(result)
    else:
        lines += unchecked(result) + _about_the_judges(result)

    remedy = f"{hint('review')} shows those rows first." if by_people else f"To measure it: {hint('review')}"
    if about.unmeasured:
        why = "were added and have too few answers" if by_people else "the panel had no chance to judge"
        remedy = remedy if by_people else f"To measure it: {hint('judge')}, or {hint('review')}"
        lines.append(
            f"That leaves out {about.unmeasured:,} rows that {why}, so the file's rate is not measured yet. {remedy}"
        )
    elif not about.measured:
        why = "no judge has clearly passed its checks"
        if about.unknown > FEW_UNKNOWN * result.labels:
            why = "the answers say nothing of too many labels"
        lines.append(f"The rate is not measured yet: {why}. {remedy}")
    return lines


def beside_mistakes_lines(result: Headline) -> list[str]:
    """House rules and texts that say too little, where people have met any."""
    if not (human := result.human) or result.rate_by != "people":
        return []
    sentences = []
    if (rule := human.by_rule) and rule.rate and (both := human.unsupported):
        sentences.append(
            f"Another {percent(rule.rate)} ({span(rule)}) follow a house rule, so in all {percent(both.rate)} "
            f"({span(both)}) are not supported by their text."
        )
    if human.too_little and human.too_little.rate:
        sentences.append(f"{percent(human.too_little.rate)} of the texts say too little to tell.")
    return [" ".join(sentences)] if sentences else []


def panel_beside_people(result: Headline) -> list[str]:
    if result.unsupported.rate is None:
        return []
    line = f"The panel rejects {percent(result.unsupported.rate)} ({span(result.unsupported)})"
    if not result.bias:
        return [f"{line} of the labels that it could judge."]
    return [f"{line}, so its bias is {points(result.bias)}. {hint('calibrate')} has each judge's."]


def unchecked(result: Headline) -> list[str]:
    checked = "Too few of its answers have been checked by people" if result.human else "Nobody has checked the panel"
    lines = [
        f"That is what the panel rejects, and not a count of errors. {checked}, and models do not know an "
        f"institution's conventions. {hint('review')} checks it."
    ]
    if result.usual_filing is not None:
        lines.append(
            f"{result.usual_filing:.0%} of the labels that it rejects follow the usual filing of similar texts."
        )
    return lines


def _about_the_judges(result: Headline) -> list[str]:
    lines = []
    if result.failed:
        lines.append(
            f"Every judge failed on {result.failed:,} of the {result.failed + result.judged:,} rows asked. They "
            "may be just the misfiled ones, so the upper bound counts them as wrong."
        )
    if result.self_corrected:
        lines.append(
            f"The panel has corrected {counted(result.self_corrected, 'label')} itself. No model can confirm that, so "
            f"the upper bound counts them as wrong. {hint('review')} measures the corrected file."
        )
    lines.append(
        f"{result.judged:,} of {result.rows:,} rows were judged, by {', '.join(result.voters)}; the interval is "
        f"{_SCOPES[result.scope]}. {percent(result.multi_label)} of texts fit more than one class."
    )
    return lines


def _counts(result: Headline) -> list[str]:
    if not result.judged:
        if result.screen_only and result.ok:
            return [f"With no judge, rows are only ranked: sort them by `p_wrong`. For a rate: {hint('review')}"]
        return []
    to_check = f"Check {result.suspected:,} of the {result.labels:,} labels first, and then {result.doubtful:,} more."
    if result.screen_only:
        to_check += " That is the local judge's ranking, and not a count of errors."
    return [to_check, f"The rate is not measured yet. To measure it, in about ten minutes: {hint('review')}"]


def sorting_lines(result: Headline) -> list[str]:
    if not result.sorted_rows:
        return []
    done = counted(result.sorted_rows, "row is", "rows are")
    return [f"{done} sorted, and {result.left_to_sort:,} left. {hint('fix', '-o FILE')} writes people's choices."]


def no_labels_line() -> str:
    return (
        f"No row has a class yet, so there is no label to check. {hint('suggest', '-o FILE')} suggests classes, "
        f"{hint('review')} has people sort the rows, and {hint('fix', '-o FILE')} writes their choices."
    )


def next_step(result: Headline) -> list[str]:
    """Where the rate is not measured, its own sentence names the step."""
    if (result.human and result.human.second_look) or (result.leading[1].unmeasured and result.rate_by):
        return []
    if result.human and result.human.rejected:
        return [f"Next: {hint('fix', '-o FILE')} writes your table, corrected wherever people chose a class."]
    if result.measured:
        return [f"Next: {hint('report')} says what to do about it, and {hint('review')} corrects the worst rows."]
    return []


def each_group_line(result: Headline, without_a_rate: Sequence[str], groups: int) -> str:
    command = hint("review", "--each-group")
    if result.rate_by == "panel" and result.scope == "this file":
        command += f", or {hint('judge', f'--sample {ENOUGH_ANSWERS * groups} --each-group')}"
    return f"Too few answers fell in {listed(without_a_rate, 3)} for a rate. To draw equally from each group: {command}"


def held_back_line(rows: int) -> str:
    return (
        f"The panel's change is left out for {counted(rows, 'label')}, where it is not twice "
        "as likely to mend as to break, or may belong to a class that it has not seen. A few dozen answers would "
        "settle most of them: "
        f"{hint('review')} has them under Fix patterns and Fix worst, and each answer counts for the rows like it."
    )


def left_out_lines(dropped: dict[str, int]) -> list[str]:
    reasons = ", ".join(f"{reason} ({count:,})" for reason, count in dropped.items())
    return [f"Rows left out: {reasons}."] if dropped else []


def agreement_lines(result: Headline) -> list[str]:
    if not (human := result.human):
        return []
    lines = [] if human.alpha is None else [f"Between reviewers, Krippendorff's alpha is {human.alpha:.2f}."]
    return lines + ([f"{hint('report')} has each judge's agreement with them."] if human.agreement else [])


def human_tables(result: Headline) -> list[Table]:
    if not result.human:
        return []
    title = f"Agreement with the reviewers ({', '.join(result.human.reviewers)})"
    if result.human.alpha is not None:
        title += f", whose Krippendorff's alpha is {result.human.alpha:.2f}"
    return agreement_tables(result.human.agreement, title)


def invalid_code_tables(result: Headline) -> list[Table]:
    rows = [[item.code, item.hint, integer(item.rows)] for item in result.invalid_codes]
    return [Table("Codes that are not in the codebook", ["code", "hint", "rows"], rows, names=2)]
