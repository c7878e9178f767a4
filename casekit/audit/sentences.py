"""The breakdowns and their causes, in sentences and tables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any

from casekit.audit.house_rules import ADVICE, rule_lines, rule_tables
from casekit.audit.origins import coder_lines, over_time, part_lines, rate_word, rise_lines
from casekit.audit.rates import PANEL, ComparedPart
from casekit.display import NOTHING, Table, bounded, integer, number, percent, span
from casekit.errors import counted, quoted
from casekit.evidence.categories import what_is_wrong
from casekit.evidence.sentences import each_group_line, invalid_code_tables, next_step, rate_lines
from casekit.result import Summary
from casekit.sampling.survey import Breakdown
from casekit.shell import hint
from casekit.stats.intervals import Rate

if TYPE_CHECKING:
    from casekit.audit.result import Audit

_FEWEST_JUDGED = 5  # the rate of fewer is no rate, even if they are all that there is
_FEW_GROUPS = 8  # a table of more would not leave the findings room on a screen
_MOST_DISPUTES = 10
_BOUNDS = "95% interval"


def audit_summary(audit: Audit) -> Summary:
    tables = rate_tables(audit) + rule_tables(audit.house_rules) + policy_tables(audit)
    return Summary(_findings(audit) + next_step(audit), tables)


def audit_on_screen(audit: Audit, by: Sequence[str]) -> Summary:
    """The findings, with the tables that `by` names. With no name, a few groups get a short table."""
    parts = _part_tables(audit) | {"house-rule": rule_tables(audit.house_rules), "policy": policy_tables(audit)}
    parts = {name: tables for name, tables in parts.items() if any(table.rows for table in tables)}
    columns = _column_tables(audit)
    lines = list(dict.fromkeys(_findings(audit)))  # the column of the groups says what they do
    tables = [] if by else _few_groups(audit)
    for name in dict.fromkeys(by):
        asked = parts.get(name, [])
        if name in columns and not any(_names(table) == _names(columns[name]) for table in asked):
            asked = [*asked, columns[name]]
        if not any(table.rows for table in asked):
            lines.append(f"There is no table by {quoted(name)}: the data has no such part, or too few answers on it.")
        tables += asked
    if parts and not by:
        lines.append(f"For a table, add --by and one of: {', '.join(parts)}, or a column's name.")
    return Summary(lines + next_step(audit), [replace(table, whole=bool(by)) for table in tables])


def _findings(audit: Audit) -> list[str]:
    rate = rate_lines(audit)
    origins = origin_lines(audit) + _splits_and_copies(audit)
    origins += [f"{line} {ADVICE}" for line in rule_lines(audit.house_rules)]
    return rate[:1] + rise_lines(audit) + rate[1:] + origins + _thin_groups(audit)


def _few_groups(audit: Audit) -> list[Table]:
    groups = (audit.by_people or audit).by_group
    return [_by_part(audit, "group", "group", groups)] if 1 < len(groups) <= _FEW_GROUPS else []


def _names(table: Table) -> set[str]:
    return {row[0] for row in table.rows}


def _thin_groups(audit: Audit) -> list[str]:
    groups = (audit.by_people or audit).by_group
    thin = [g.name for g in groups if g.rows >= _FEWEST_JUDGED and g.judged < g.rows and not says_something(g)]
    return [each_group_line(audit, thin, len(groups))] if audit.measured and thin and len(groups) > 1 else []


def origin_lines(audit: Audit) -> list[str]:
    return over_time(audit) + part_lines(audit) + coder_lines(audit) + _cause_lines(audit)


def _cause_lines(audit: Audit) -> list[str]:
    lines = []
    if audit.look_like_policy:
        lines.append(
            f"{counted(audit.look_like_policy, 'label')} may follow a house rule: only the panel objects, and similar "
            "texts are filed the same way. Only people can tell."
        )
    levels = (audit.by_people or audit).by_level
    if levels and (top := levels[0].unsupported).rate is not None and not audit.only_ranked:
        lines.append(
            f"{percent(top.rate)} of {'labels' if audit.measured else 'the judged labels'} are wrong "
            f"even at the top level, where any class under the same heading would do (95% interval {span(top)})."
        )
    for pair in [pair for pair in audit.divergence if pair.diverges][:3]:
        first = max(pair.largest, key=lambda group: group.a.low or 0)
        second = max(pair.largest, key=lambda group: group.b.low or 0)
        lines.append(
            f"Groups differ on texts that fit both {pair.a} and {pair.b}: {first.group} files {first.a.rate or 0:.0%} "
            f"of them under {pair.a}, {second.group} {second.b.rate or 0:.0%} under {pair.b}."
        )
    lines += map(what_is_wrong, audit.suspect_mappings[:3])
    if audit.suspect_mappings:
        lines.append(f"{hint('map')} shows every line of the mapping, and which to edit.")
    return lines


def _splits_and_copies(audit: Audit) -> list[str]:
    copies = audit.duplicates
    lines = []
    for part in (audit.by_people or audit).by_split:
        if part.name.lower().startswith("test") and (rate := part.unsupported).rate is not None:
            lines.append(f"In the test split, {percent(rate.rate)} of labels are {rate_word(audit)} ({span(rate)}).")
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


def rate_tables(audit: Audit) -> list[Table]:
    return [*chain.from_iterable(_part_tables(audit).values()), *_column_tables(audit).values()]


def _part_tables(audit: Audit) -> dict[str, list[Table]]:
    """By the names that `--by` takes."""
    by = audit.by_people or audit
    levels = [
        [level.name, integer(level.classes), percent(level.unsupported.rate), span(level.unsupported)]
        for level in by.by_level[::-1]
        if level.unsupported.rate is not None
    ]
    return {
        "level": [Table(_title(audit, "level", 0, 0), ["level", "how many", rate_word(audit), _BOUNDS], levels)],
        "top-level": [_by_part(audit, "top-level group", None, by.by_top_level)],
        "period": [_by_period(audit)],
        "split": [_by_part(audit, "split", "split", by.by_split)],
        "group": [_by_part(audit, "group", "group", by.by_group if len(by.by_group) > 1 else [], compared=True)],
        "parent": [_by_part(audit, "class, summed under each parent", "parent", by.by_parent)],
        "class": [_by_part(audit, "class", "label", by.by_class)],
        "native": [_by_part(audit, "native category", "native", by.by_native)],
        "invalid-code": invalid_code_tables(audit),
        "coder": [_by_part(audit, "coder", None, audit.coders, compared=True), *_coder_agreement(audit)],
    }


def _column_tables(audit: Audit) -> dict[str, Table]:
    by_column = (audit.by_people or audit).by_column
    return {name: _by_part(audit, f"“{name}”", None, parts, compared=True) for name, parts in by_column.items()}


def _by_period(audit: Audit) -> Table:
    """The latest first."""
    periods = (audit.by_people or audit).by_period
    shown = filter(says_something, periods[::-1])
    rows = [[p.name, integer(p.judged), percent(p.unsupported.rate), span(p.unsupported)] for p in shown]
    headers = ["period", "answered", rate_word(audit), _BOUNDS]
    return Table(_title(audit, "period", len(rows), len(periods)), headers, rows if len(rows) > 1 else [])


def _by_part(audit: Audit, what: str, facet: str | None, parts: Sequence[Breakdown], compared: bool = False) -> Table:
    """Counts of the labels that are known or suspected to be wrong and, if there is one, the rate."""
    first = "parent" if facet == "parent" else what
    cells: dict[str, Callable[[Any], str]] = {first: lambda part: part.name, "labels": lambda part: integer(part.rows)}
    if audit.only_ranked:
        shown = sorted((part for part in parts if part.flagged), key=lambda part: -part.flagged)
        title = f"By {what}"
        drawn = None
    else:
        shown = sorted(filter(says_something, parts), key=lambda part: -(part.unsupported.low or 0))
        shown += [part for part in parts if part.flagged and not says_something(part)]  # for their counts alone
        if audit.calibrated and facet == "label":
            shown.sort(key=lambda part: (is_clean(part), -part.flagged, part.name))
        drawn = [part.unsupported if says_something(part) else Rate(None, None, None) for part in shown]
        title = _title(audit, what, len(shown), sum(part.rows > 0 for part in parts))
        cells["answered"] = lambda part: integer(part.judged)
        cells[rate_word(audit)] = lambda part: percent(part.unsupported.rate) if says_something(part) else NOTHING
        cells[_BOUNDS] = lambda part: span(part.unsupported) if says_something(part) else NOTHING
        if any(part.undecided for part in shown):
            cells["no clear answer"] = lambda part: percent(part.undecided)
        if facet == "parent":
            cells["even the parent is wrong"] = lambda part: percent(part.wrong_parent.rate)
        if compared and audit.relabelled:
            cells["as filed"] = lambda part: percent(part.observed)
        if compared:
            cells["others, same classes"] = lambda part: percent(part.expected)
            cells["beyond chance"] = lambda part: _standing(audit, part)
    if audit.confirmed:
        cells["confirmed"] = lambda part: integer(part.confirmed)
    cells["suspected"] = lambda part: integer(part.suspected)
    rows = [[cell(part) for cell in cells.values()] for part in shown]
    return Table(title, list(cells), rows, rates=drawn, facet=facet)


def says_something(part: Breakdown) -> bool:
    """However wide its interval: the parts with errors have the widest."""
    return part.judged >= _FEWEST_JUDGED and part.unsupported.rate is not None


def is_clean(part: Breakdown) -> bool:
    return says_something(part) and not part.unsupported.rate


def _title(audit: Audit, what: str, shown: int, parts: int) -> str:
    title = f"By {what}" if audit.measured else f"By {what}, among the answered rows only"
    return title + (f" (left out for too few answers: {parts - shown:,})" if shown < parts else "")


def _standing(audit: Audit, part: ComparedPart) -> str:
    if audit.by_people and part.according_to == PANEL:
        return "worse, says the panel"
    return "cannot be compared" if part.expected is None else "worse" if part.worse else NOTHING


def _coder_agreement(audit: Audit) -> list[Table]:
    if not (agreement := audit.coder_agreement):
        return []
    levels = [[level.name, number(level.alpha, 2)] for level in agreement.by_level[::-1]]
    disputes = [[item.a, item.b, integer(item.texts)] for item in agreement.disputes[:_MOST_DISPUTES]]
    return [
        Table("Agreement among coders", ["level", "Krippendorff's alpha"], levels),
        Table("Where coders part most often", ["one chose", "another chose", "texts"], disputes, names=2),
    ]


def policy_tables(audit: Audit) -> list[Table]:
    pairs = [
        Table(
            f"How groups file the {pair.rows:,} texts that fit both {pair.a} and {pair.b}",
            ["group", "texts", pair.a, pair.b],
            [[g.group, integer(g.rows), bounded(g.a), bounded(g.b)] for g in pair.largest],
        )
        for pair in audit.divergence
        if pair.diverges
    ]
    return pairs[:5]
