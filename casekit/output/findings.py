"""Results in plain sentences."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from casekit.errors import counted, listed, quoted
from casekit.output.layout import dollars, number, percent, points, score, span
from casekit.results.audit import Audit
from casekit.results.certification import Floors
from casekit.results.corrections import Fixed
from casekit.results.headline import Headline, InvalidCode
from casekit.results.people import Reviewed
from casekit.results.runs import Plan, Run, WorstFirst
from casekit.results.score import Leaderboard
from casekit.sampling.survey import FEW_UNKNOWN, Count
from casekit.shell import hint

if TYPE_CHECKING:  # these load networkx and scikit-learn, which most commands do without
    from casekit.results.graph import Graph
    from casekit.transfer.run import Transfer

_MANY_OPEN = 0.03  # from this share of undecided or unknown labels, one figure would mislead
_SCOPES = {
    "this file": "estimated for this file from a sample",
    "rows like these": "for rows like these",
    "measured rows": "for the rows that could be judged",
}


def plan(result: Plan) -> list[str]:
    sample = "" if result.sampled is None else f", {result.sampled:,} of them drawn for the panel"
    sample += "" if result.worst is None else f" at random, and then the {result.worst:,} likeliest mistakes"
    sample += "" if result.reviewed is None else f", of which people have answered {result.reviewed:,}"
    lines = [f"{result.rows:,} rows{sample}. Hosted calls: {result.calls:,}; estimated cost: {dollars(result.cost)}."]
    if result.most_calls > result.calls:
        lines.append(
            "Each of those goes to the cheapest judge first. If all had to read every one, that would be "
            f"{result.most_calls:,} calls, and at most about {dollars(result.most_cost)}."
        )
    if result.local_texts:
        minutes = max(1, round(result.local_seconds / 60))
        time = f", about {minutes:,} min on two cores" if result.local_seconds else ""
        lines.append(f"Texts to read locally: {result.local_texts:,}{time}.")
    if not result.screen_only and result.worst is None and result.reviewed is None:
        width = 100 * result.interval_width
        lines.append(f"At a rate of {result.assumed_rate:.0%}, expect an interval of {width:.1f} points.")
    return lines + left_out(result.dropped)


def bill(run: Run) -> list[str]:
    if not (run.calls or run.cost):
        return []
    line = f"This run made {run.calls:,} calls; their cost: {dollars(run.cost)}."
    if run.calls_saved:
        line += f" Asking the cheapest judge first saved {run.calls_saved:,} calls"
        line += "." if run.saved is None else f", or about {dollars(run.saved)}."
    return [line]


def reviewed(run: Run) -> list[str]:
    if not run.ok:
        return []
    return [f"The panel has read the {run.reviewed:,} rows that people have answered. Next: {hint('calibrate')}"]


def rate(result: Headline) -> list[str]:
    """The headline comes first."""
    human = result.human
    settled = []
    if human:
        settled = [
            f"People have answered {human.reviewed:,} of the {result.rows:,} rows, and reject {human.rejected:,} of "
            "those labels."
        ]
        if human.measured and human.left and human.left.high:
            settled.append(f"Wrong labels left among the other rows: about {_count(human.left)}.")
        if human.gold_labels:
            settled.append(
                f"Of the {human.gold_labels:,} labels with gold, {human.differ_from_gold:,} differ from gold."
            )
            if not result.rate_by and not human.gold:
                settled[-1] += " If those rows are a simple random sample, `--random` makes a rate of that."
        if human.second_look:
            settled.append(second_look(human.second_look))
    lines = _estimate(result) if result.rate_by else _counts(result)
    return lines + settled + left_out(result.dropped) + invalid_codes(result.invalid_codes)


def invalid_codes(codes: Sequence[InvalidCode]) -> list[str]:
    if not codes:
        return []
    rows = sum(item.rows for item in codes)
    return [
        f"{counted(rows, 'row has', 'rows have')} a code that is not in the codebook, and no part in the "
        f"rate: {listed((item.code for item in codes), 5)}. To recode them: {hint('review')}, under Sort, "
        f"and then {hint('fix')}."
    ]


def _count(count: Count) -> str:
    return f"{count.estimate:,} (95% interval {count.low:,} to {count.high:,})"


def second_look(rows: int) -> str:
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
    standard = "by the reviewers' standard" if by_people else "according to the panel"
    finding = f"of {labels} are not supported by their text, {standard}"
    if isinstance(about, Reviewed) and about.gold:
        finding = f"of {labels} differ from gold"
    open_share = (about.undecided or 0) + about.unknown / result.labels
    if open_share >= _MANY_OPEN:  # the range is then the finding
        lines = [
            f"Between {percent(rate.low)} and {percent(rate.high)} {finding}: {percent(rate.rate)} are rejected, "
            f"and {percent(open_share)} have no clear answer."
        ]
    else:
        lines = [f"{percent(rate.rate)} {finding} (95% interval {span(rate)})."]

    if result.weighted_by:
        lines.append(f"Each row counts by its weight in {quoted(result.weighted_by)}.")
    if isinstance(about, Reviewed):
        if not about.unmeasured:
            lines.append(f"That is estimated for this file from {about.at_random:,} texts drawn at random.")
        if about.overturned and not about.gold:
            lines.append(
                f"By the first answers alone it is {percent(about.blind.rate)} ({span(about.blind)}): a second look "
                f"kept {counted(about.overturned, 'label')} that had been rejected."
            )
        if about.unknown:
            lines.append(
                f"{counted(about.unknown, 'label is', 'labels are')} new or changed since the random draw, "
                "and the upper bound counts those as wrong."
            )
        lines += _panel_beside_people(result)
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


def _panel_beside_people(result: Headline) -> list[str]:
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
            "may be just the misfiled ones, so the upper bound counts them as unsupported."
        )
    if result.self_corrected:
        lines.append(
            f"The panel has corrected {counted(result.self_corrected, 'label')} itself. No model can confirm that, so "
            f"the upper bound counts them as unsupported. {hint('review')} measures the corrected file."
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


def next_step(result: Headline) -> list[str]:
    """Where the rate is not measured, its own sentence names the step."""
    if (result.human and result.human.second_look) or (result.leading[1].unmeasured and result.rate_by):
        return []
    if result.human and result.human.rejected:
        return [f"Next: {hint('fix', '-o FILE')} writes your table, corrected wherever people chose a class."]
    if result.measured:
        return [f"Next: {hint('report')} says what to do about it, and {hint('review')} corrects the worst rows."]
    return []


def worst_first(result: WorstFirst) -> list[str]:
    lines = [f"In all, {counted(result.found, 'label is', 'labels are')} rejected."]
    if result.passed:
        lines.insert(0, f"The cheapest judge accepted {counted(result.passed, 'text')}, so no other was asked.")
    if result.last_round:
        lines.insert(
            0, f"In the last round, the panel rejected {result.found_last:,} of {result.last_round:,} texts' labels."
        )
    if result.unanswered:
        left = _count(Count(result.left, result.left_low, result.left_high))
        lines[-1] += f" About {left} are left among the {result.unanswered:,} that the panel has not decided."
    if result.to_follow:
        return [
            *lines,
            f"The run was cut short, with {result.to_follow:,} texts in its later rounds. The same N resumes it.",
        ]
    more = f", or {hint('judge', '--worst N')} for more" if result.unanswered > result.passed else ""
    return [
        *lines,
        f"Next: {hint('fix', '--accept panel -o FILE')}{more}. {hint('review')} has the rows that it is unsure of.",
    ]


def fixed(result: Fixed) -> list[str]:
    whose = {"human": "by people", "panel": "by the panel"}
    sources = ", ".join(f"{rows:,} {whose[source]}" for source, rows in result.sources.items())
    column = result.column + (f", with {listed(result.companions)} beside it" if result.companions else "")
    changed = (
        f"{counted(result.changed, 'label is', 'labels are')} corrected in column {column}: {sources}"
        if sources
        else "No label changed"
    )
    where = (
        f"Wrote all {result.rows:,} rows to {result.path}" if result.path else f"`frame` has all {result.rows:,} rows"
    )
    lines = [f"{where}. {changed}."]
    lines += [
        f"In {rows:,} of them {name!r} is now blank, since no row shows the new class's. Give that class a `code` "
        "in corpus.yaml, and run this again."
        for name, rows in result.blanks.items()
    ]
    if result.left_alone:
        lines.append(
            f"These columns go one-to-one with the label, and are left as they were: {listed(result.left_alone)}. "
            "If one should change with it, name it under `columns.follows` in corpus.yaml, and run this again."
        )
    if unclear := result.unresolved - result.second_look:
        lines.append(f"{counted(unclear, 'change')} could not be made. The table says why.")
    if result.second_look:
        lines.append(second_look(result.second_look))
    if result.panel_only:
        lines.append(f"--accept panel would correct {result.panel_only:,} more.")
    if result.held_back:
        lines.append(held_back(result.held_back))
    if not result.path:
        return lines
    if not result.changed and result.second_look:
        return lines
    if not result.changed:
        return [*lines, f"Next: {hint('review')}, to decide on the worst rows."]
    return [
        *lines,
        f"Next: name {', '.join(result.files)} under `data` in corpus.yaml, and run {hint('audit')}. "
        "Every answer still counts.",
    ]


def held_back(rows: int) -> str:
    return (
        f"The panel's change is left out for {counted(rows, 'label')}, where it is not twice "
        "as likely to mend as to break. A few dozen answers would settle most of them: "
        f"{hint('review')} has them under Fix patterns and Fix worst, and each answer counts for the rows like it."
    )


def left_out(dropped: dict[str, int]) -> list[str]:
    reasons = ", ".join(f"{reason} ({count:,})" for reason, count in dropped.items())
    return [f"Rows left out: {reasons}."] if dropped else []


def splits_and_copies(audit: Audit) -> list[str]:
    copies = audit.duplicates
    lines = []
    for part in (audit.by_people or audit).by_split:
        if part.name.lower().startswith("test") and (rate := part.unsupported).rate is not None:
            lines.append(f"In the test split, {percent(rate.rate)} of labels are unsupported ({span(rate)}).")
    if copies.groups and not audit.coder_agreement:  # where each coding is a copy
        lines.append(
            f"{copies.rows:,} rows are copies or near-copies, in {counted(copies.groups, 'group')}. "
            f"In {copies.conflicting:,} of those the labels conflict. `--rows` has them under `duplicate_group`."
        )
    if copies.across_splits:
        lines.append(
            f"{counted(copies.across_splits, 'test row has', 'test rows have')} a near-copy outside the test split, "
            "which flatters a model."
        )
    return lines


def certification(floors: Floors) -> list[str]:
    passed = sum(judge.status == "certified" for judge in floors.judges)
    total = len(floors.judges)
    if all(judge.kind == "local" and judge.status == "inconclusive" for judge in floors.judges) and total:
        return ["The local judge has not clearly passed these checks. That is usual, and its ranking is still of use."]
    reasons = [f"{j.name} is inconclusive: {j.reason}." for j in floors.judges if j.status == "inconclusive"]
    return [f"{passed} of {counted(total, 'judge')} passed the checks for telling right labels from wrong.", *reasons]


def misread(floors: Floors) -> list[str]:
    """Not by a judge that failed beside one that did not: a new description buys every reply again."""
    heard = {judge.name for judge in floors.judges if judge.status != "failed"} or {j.name for j in floors.judges}
    names = list(dict.fromkeys(item.name for item in floors.classes if item.misread and item.judge in heard))
    if not names:
        return []
    return [
        f"Classes that a judge seems to misread: {listed(names, 5)}. Describe them in your class list, starting from "
        f"the typical phrases that {hint('floors')} lists, and run {hint('judge')} again."
    ]


def _rejecters(audit: Audit) -> str:
    return "people" if audit.screen_only else "people or the panel" if audit.confirmed else "the panel"


def causes(audit: Audit) -> list[str]:
    lines = []
    if audit.look_like_policy:
        lines.append(
            f"For {audit.look_like_policy:,} of the {counted(audit.rejected, 'label')} that {_rejecters(audit)} "
            "rejected, similar texts are filed the same way, which looks like policy. The rest are slips, or too rare "
            "to tell."
        )
    levels = (audit.by_people or audit).by_level
    if levels and levels[0].unsupported.rate is not None and not audit.only_ranked:
        lines.append(
            f"{percent(levels[0].unsupported.rate)} of {'labels' if audit.measured else 'the judged labels'} are wrong "
            "even at the top level, where any class under "
            f"the same heading would do (95% interval {span(levels[0].unsupported)})."
        )
    for pair in [pair for pair in audit.divergence if pair.diverges][:3]:
        large = pair.largest
        first = max(large, key=lambda group: group.a.low or 0)
        second = max(large, key=lambda group: group.b.low or 0)
        lines.append(
            f"Groups differ on texts that fit both {pair.a} and {pair.b}: {first.group} files {first.a.rate or 0:.0%} "
            f"of them under {pair.a}, {second.group} {second.b.rate or 0:.0%} under {pair.b}."
        )
    for item in audit.suspect_mappings[:3]:
        prefer = f", in favour of {item.preferred}" if item.preferred else ""
        lines.append(
            f"“{item.native}” is mapped to {item.label}, but that is rejected for "
            f"{item.unsupported.rate or 0:.0%} of its {item.judged:,} answered rows{prefer}."
        )
    return lines


def boundaries(graph: "Graph") -> list[str]:
    lines = []
    if graph.edges:
        edge = graph.edges[0]
        lines.append(
            f"The most ambiguous boundary is between {edge.a} and {edge.b}: {edge.weight:,.0f} texts fit both."
        )
    following = [item for item in graph.confusion if item.rho is not None and item.p is not None and item.p < 0.05]
    if following:
        best = max(following, key=lambda item: item.rho or 0)
        line = f"“{best.model}” confuses the classes that judges accept together (Spearman's rho {number(best.rho, 2)})"
        others = len(graph.confusion) - 1
        lines.append(line + (f"; so do {len(following) - 1} of the other {others} models." if others > 1 else "."))
    return lines


def ranking(board: Leaderboard) -> list[str]:
    best = board.models[0]
    lead = "leads with" if len(board.models) > 1 else "has"
    line = f"“{best.name}” {lead} a macro-F1 of {number(best.macro_f1)} and an accuracy of {percent(best.accuracy)}"
    if best.defensible_accuracy is not None:
        line += f"; {percent(best.defensible_accuracy)} of its predictions are defensible"
    changes = {"vanishes": "vanishes", "flips": "is reversed"}
    return [line + "."] + [
        f"The accuracy gap between “{item.a}” and “{item.b}” {changes[item.change]} once defensible predictions count."
        for item in board.differences
        if item.change in changes
    ][:2]


def transfer(result: "Transfer") -> list[str]:
    lines = []
    for gap in result.gaps:
        line = f"On a new group, {gap.scores.name} loses {score(gap.scores, 'macro_f1')} of macro-F1"
        line += f" and {score(gap.scores, 'accuracy')} of accuracy"
        if gap.scores.defensible_accuracy is not None:
            line += f"; counting defensible predictions, it loses {score(gap.scores, 'defensible_accuracy')}"
        lines.append(line + ".")
    for arm in result.arms:
        if arm.targets == "sets":
            change = arm.against_raw[0].scores
            line = f"For {arm.learner}, {arm.protocol}, set-valued targets change accuracy"
            line += f" by {score(change, 'accuracy', '+')}"
            if change.defensible_accuracy is not None:
                line += f", and defensible accuracy by {score(change, 'defensible_accuracy', '+')}"
            lines.append(line + ".")
    return lines
