"""The judges against people, in sentences and tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

from casekit.display import Cell, Table, bounded, dollars, first_few, integer, number, percent, points, with_bounds
from casekit.errors import counted, listed
from casekit.result import Summary, more_in_report
from casekit.shell import hint
from casekit.stats.intervals import Rate

if TYPE_CHECKING:
    from casekit.calibration.result import Accuracy, Bin, Calibration, Wording


def calibration_summary(result: Calibration) -> Summary:
    judges, _, _, conventions = calibration_tables(result)
    onward = [more_in_report("how well `p_wrong` predicts people's answers")] if result.reliability else []
    return Summary(calibration_lines(result) + onward, [judges, conventions])


def calibration_lines(result: Calibration) -> list[str]:
    lines = [f"People have answered {result.at_random:,} texts drawn at random."]
    if result.needed:
        lines[0] += (
            f" About {result.needed:,} more are needed to measure the judges: {hint('review')}, or "
            f"{hint('review', '--in FILE --random')} for a random sample of gold."
        )
    if result.second_look:
        lines.append(
            f"These figures may change: {counted(result.second_look, 'suspected label has', 'suspected labels have')} "
            f"had no second look. {hint('review')} shows them first."
        )
    if result.unasked:
        lines.append(
            f"Not all of those texts have been read by {listed(result.unasked)}. "
            f"{hint('judge', '--reviewed')} asks about just those."
        )
    if (panel := result.panel) and panel.sensitivity.rate is not None and not result.needed:
        lines.append(
            f"The panel rejects {percent(panel.sensitivity.rate)} of the labels that people find wrong, and accepts "
            f"{percent(panel.specificity.rate)} of those that they keep. Its rate is off by {points(panel.bias)}."
        )
    if (rules := result.bias_by_rule) and rules.rate:
        lines.append(f"House rules, which the panel rejects and people keep, add {points(rules)} to its rate.")
    if result.recommended:
        lines.append(
            f"Recommended: {listed(result.recommended, 10)}. Of the panel's judges, that is the cheapest or smallest "
            "set that agrees with people about as well as any."
        )
    lines += first_few([_wording(wording) for wording in result.wordings])
    if result.conventions:
        lines.append(
            "The panel does not know some of your conventions. To teach a hosted judge one, add it to that class's "
            f"description in corpus.yaml, and run {hint('judge', '--reviewed')} and then {hint('calibrate')}."
        )
    if result.reliability and not result.calibrated:
        lines.append("Until there are more answers, `p_wrong` orders the rows, but is not a probability.")
    return lines


def _wording(wording: Wording) -> str:
    gain = wording.gain
    opening = f"{wording.name}, today's wording against another, from which {wording.changed}"
    if gain.low is None or gain.high is None:
        return f"{opening}: no text of people's was asked in both wordings."
    verdict = "better" if gain.low > 0 else "worse" if gain.high < 0 else "not clearly better or worse"
    return (
        f"{opening}: {verdict}. On {wording.after.compared:,} texts, its agreement with people moved by {points(gain)}."
    )


def calibration_tables(result: Calibration) -> list[Table]:
    headers = ["texts", "sensitivity", "specificity", "bias", "kappa"]
    everyone = [*result.judges, *filter(None, [result.panel])]
    judges = [[item.name, *_cells(item), dollars(item.cost_per_1000)] for item in everyone if item.compared]
    wordings = [
        [wording.name, when, *_cells(side)]
        for wording in result.wordings
        for when, side in ((f"before {wording.changed}", wording.before), ("today's", wording.after))
        if side.compared
    ]
    conventions = [
        [item.label, item.instead, "; ".join(f"“{example.text}”" for example in item.examples)]
        + [
            integer(item.rows),
            Cell(f"{item.kept:,} of {item.kept + item.changed:,}", value=item.kept, of=item.kept + item.changed),
        ]
        for item in result.conventions
    ]
    return [
        Table("Judges against people", ["judge", *headers, "cost of 1,000"], judges),
        Table("Wordings, on the same texts", ["judge", "wording", *headers], wordings, names=2),
        _reliability(result.reliability),
        Table(
            "Conventions: the panel rejects these, and people keep them",
            ["filed under", "the panel says", "examples", "rows", "kept"],
            conventions,
            names=3,
        ),
    ]


def _cells(item: Accuracy) -> list[str]:
    shares = map(bounded, (item.sensitivity, item.specificity))
    return [integer(item.compared), *shares, _signed(item.bias), number(item.kappa, 2)]


def _signed(gap: Rate) -> str:
    value, low, high = (100 * (share or 0) for share in (gap.rate, gap.low, gap.high))
    return with_bounds(f"{value:+z.0f} [{low:+z.0f}, {high:+z.0f}]", gap)


def _reliability(bins: list[Bin]) -> Table:
    rows = [
        [f"{item.low:.0%} to {item.high:.0%}", integer(item.labels), percent(item.predicted, 0), bounded(item.observed)]
        for item in bins
    ]
    headers = ["p_wrong", "labels", "predicted", "people changed"]
    return Table(
        "Reliability: the predicted chance that a label is wrong, against how often people changed it", headers, rows
    )
