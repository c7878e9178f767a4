"""Where the unsupported labels are, and what may have caused them."""

from dataclasses import replace
from importlib.metadata import version

import numpy as np
import pandas as pd

from casekit.audit.origins import part_lines, rate_word, rise_lines
from casekit.audit.result import Audit, audit
from casekit.audit.sentences import is_clean, origin_lines, policy_tables, rate_tables, says_something
from casekit.corpus.titles import with_codes
from casekit.display import markdown
from casekit.evidence.sentences import left_out_lines
from casekit.report.figures import Figure, axis_end, draw
from casekit.report.section import Request, Section, WorstClass, public_rates

# More than these would not be legible, or not be acted on.
_MAX_PERIODS = 48
_PERIODS_NAMED = 4
_WORST_CLASSES = 5
_DESTINATIONS = 2

_ABOUT_RANKS = (
    "With only the local judge there is no rate. A label is suspected when both that judge and the way similar texts "
    "are filed speak against it."
)
_BY_PANEL = "A label is unsupported when most judges reject it."
_BY_PEOPLE = (
    "These shares count mistakes: the labels that people would change. Those that follow a house rule are left out."
)
_ABOUT_RATES = (
    "Each share is for all the labels of its class or group, estimated from the answered ones. The true share very "
    "likely lies in the 95% interval, whose upper end counts a label with no clear answer as wrong. Confirmed and "
    "suspected count single labels: those that people have settled as wrong, and those that a model or one blind "
    "answer speaks against."
)
_ABOUT_POLICY = "Differences between groups which chance does not explain."


def sections(request: Request) -> list[Section]:
    rubric = request.evidence.corpus.rubric
    result = public_rates(audit(request.evidence, request.columns), request)
    if not request.texts:
        result = replace(result, house_rules=[rule.without_texts() for rule in result.house_rules])
        result = replace(result, coders=[replace(coder, name=f"coder {n}") for n, coder in enumerate(result.coders, 1)])
    shown = with_codes(result, rubric)
    trend = _trend(shown)
    compared = _compared(shown)
    rates = Section(
        "Rates",
        _ABOUT_RANKS if shown.only_ranked else f"{_BY_PEOPLE if shown.by_people else _BY_PANEL} {_ABOUT_RATES}",
        tables=rate_tables(shown),
        alerts=rise_lines(shown),
        worst=_worst_classes(shown, request.flagged),
        compared=compared,
        findings=[line for line in origin_lines(shown) if line not in compared],
        notes=result.notes,
        materials=_materials(shown, len(rubric.classes)),
        result=result,
    )
    policy = Section("Policy", _ABOUT_POLICY, tables=policy_tables(shown))
    return [Section("Over time", figures=trend), rates, policy]


def _compared(audit: Audit) -> list[str]:
    """What was found of the `--by` columns: the first sentence on each, and then the others."""
    lines = part_lines(audit)
    by_column = [[line for line in lines if line.startswith(f"By {name}, ")] for name in audit.by_column]
    return [line for own in by_column for line in own[:1]] + [line for own in by_column for line in own[1:]]


def _trend(audit: Audit) -> list[Figure]:
    by_period = (audit.by_people or audit).by_period
    word = rate_word(audit)
    shown = by_period[-_MAX_PERIODS:]
    periods = [(i, period) for i, period in enumerate(shown) if says_something(period)]
    periods = [(i - periods[0][0], period) for i, period in periods]
    if len(periods) < 2:
        return []
    # One thin period must not flatten the others, so its range may run off the top.
    usual_high = float(np.quantile([period.unsupported.high or 0 for _, period in periods], 0.8))
    top = axis_end(max(usual_high, *(period.unsupported.rate or 0 for _, period in periods)))
    among = "labels" if audit.measured else "the judged labels"
    caption = f"The share of {among} that are {word}. Bars are 95% intervals."
    if any((period.unsupported.high or 0) > top for _, period in periods):
        caption += " One that ends in an arrow goes higher."
    if left_out := len(by_period) - len(periods):
        caption += f" Periods that are left out, as older or for too few answers: {left_out:,}."
    slots = periods[-1][0] + 1
    named = [slots - 1]
    for slot, _ in reversed(periods):
        if named[-1] - slot >= slots / _PERIODS_NAMED:
            named.append(slot)
    return [draw("The rate by period", caption, "trend", periods=periods, slots=slots, named=named, top=top, word=word)]


def _worst_classes(audit: Audit, flagged: pd.DataFrame) -> list[WorstClass]:
    """Those with the most flagged rows, in the order of their shares. None has a rate of 0%."""
    worst = []
    parts = [part for part in (audit.by_people or audit).by_class if not is_clean(part)]
    for part in sorted(parts, key=lambda part: (-part.flagged, part.name))[:_WORST_CLASSES]:
        suggested = flagged["suggested"][(flagged["label"] == part.name) & (flagged["suggested"] != "")]
        belong = [(str(name), int(rows)) for name, rows in suggested.value_counts().head(_DESTINATIONS).items()]
        if part.flagged:
            worst.append(WorstClass(part, belong))
    return sorted(worst, key=lambda item: -item.share)


def _materials(audit: Audit, classes: int) -> list[str]:
    coders = audit.coder_agreement
    size = f"{audit.rows:,} {'codings' if coders else 'texts'}"
    if audit.labels > audit.rows:
        size += f" with {audit.labels:,} labels"
    lines = [f"We audited {size}, in {classes:,} classes, with casekit {version('casekit')}."]
    lines += map(markdown, left_out_lines(audit.dropped))
    if audit.relabelled:
        lines.append(f"{audit.relabelled:,} labels had been corrected, and the rate is that of the corrected file.")
    if coders and coders.alpha is not None:
        lines.append(f"{coders.texts:,} texts had several coders, whose Krippendorff's alpha was {coders.alpha:.2f}.")
    return lines
