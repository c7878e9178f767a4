"""Gathering the report: the overall rate, the judges, the rows, and each feature's sections."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import pandas as pd

from casekit.corpus.masking import mask
from casekit.corpus.titles import with_codes
from casekit.display import Action, Table
from casekit.errors import counted
from casekit.evidence.evidence import Evidence
from casekit.evidence.floor_sentences import agreement_tables, certification_lines, floor_tables, misread_tables
from casekit.evidence.headline import Headline, headline
from casekit.evidence.sentences import human_tables, invalid_code_lines, left_out_lines, panel_beside_people
from casekit.report import sections as features
from casekit.report.actions import actions
from casekit.report.rows import Rows, report_rows
from casekit.report.section import Request, Section, public_rates

# The fields of a section that may name a group or a person.
_SENTENCES = ("alerts", "compared", "findings", "details", "notes")
_ABOUT_JUDGES = (
    "A judge sees a text and the class list, never the recorded label. It must accept recorded labels far more often "
    "than random or shuffled ones; one that fails does not vote."
)


@dataclass(frozen=True)
class Report:
    request: Request
    rates: Headline
    sections: list[Section]
    actions: list[Action]
    rows: Rows

    def every(self, kind: str) -> list[Any]:
        """What all the sections have in the field of that name."""
        return [item for section in self.sections for item in getattr(section, kind)]

    @property
    def grounds(self) -> str:
        """The end of the sentence that counts the suspected labels."""
        evidence = self.request.evidence
        suspected = evidence.shown.suspected
        if waiting := int((suspected & evidence.answered.by_people).sum()):
            return f", of which {counted(waiting, 'waits', 'wait')} for a second look"
        if self.rates.calibrated:
            return ": the likeliest to be wrong among those that no person has checked"
        if evidence.answered.rejected_by_panel[suspected].all():
            return " by the panel, and no person has checked that"
        return " by a model: a guess, and the place to start"

    @property
    def beside(self) -> list[str]:
        """The panel's rate and its bias, where the rate to publish is people's."""
        return panel_beside_people(self.rates) if self.rates.measured and self.rates.rate_by == "people" else []

    @property
    def headed(self) -> list[Section]:
        """The sections that have something under their own heading, the analyst's last."""
        filled = [section for section in self.sections if section.tables or section.figures]
        return sorted(filled, key=lambda section: section.for_analyst)


def gather(request: Request) -> Report:
    evidence = request.evidence
    corpus = evidence.corpus
    rates = with_codes(public_rates(headline(evidence), request), corpus.rubric)
    sections = [_judges(rates, request)]
    for module in iter_modules(features.__path__, f"{features.__name__}."):
        sections += import_module(module.name).sections(request)
    left_out = left_out_lines(rates.dropped) + invalid_code_lines(rates.invalid_codes)
    sections.append(Section(findings=left_out, notes=rates.notes))
    sections = [replace(section, tables=[table for table in section.tables if table.rows]) for section in sections]
    if not request.texts:
        sections = [replace(section, notes=_anonymous(section.notes, evidence)) for section in sections]
    if _has_private_names(request):
        sections = [*map(_masked_section, sections)]

    to_do = actions(rates, evidence, [action for section in sections for action in section.actions])
    rows = report_rows(
        evidence, request.verdicts, [step.members for action in to_do for step in (action, *action.parts)]
    )
    return Report(request, rates, sections, to_do, rows if request.texts else rows.shortened(0))


def _judges(rates: Headline, request: Request) -> Section:
    panel = request.evidence.panel
    floors = with_codes(panel.certification.result(panel.ok), request.evidence.corpus.rubric)
    if not request.texts:
        floors = replace(floors, classes=[replace(item, phrases=[]) for item in floors.classes])
    tables = floor_tables(floors) + misread_tables(floors) + agreement_tables(floors.agreement) + human_tables(rates)
    details = [] if rates.screen_only else certification_lines(floors)
    return Section("Judges", _ABOUT_JUDGES, for_analyst=True, tables=tables, details=details)


def _anonymous(notes: Sequence[str], evidence: Evidence) -> Sequence[str]:
    """Without local paths or reviewers' names."""
    for folder in {path.resolve().parent for path in evidence.corpus.inputs}:
        notes = [note.replace(str(folder), "…") for note in notes]
    for name in {review.who for review in evidence.people.reviews}:
        notes = [re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "[reviewer]", note) for note in notes]
    return notes


def _has_private_names(request: Request) -> bool:
    """Whether some group, category or person is named by a private detail, such as an e-mail address."""
    facets = [*map(request.evidence.corpus.facet, ("group", "native", "coder")), *request.columns.values()]
    names = [*(name for _, own in facets for name in own), *{review.who for review in request.evidence.people.reviews}]
    names += [name for line in request.evidence.category_lines.lines for name in (line.group, line.category, line.rule)]
    return masked(names) != names


def _masked_section(section: Section) -> Section:
    sentences: dict[str, Any] = {kind: masked(getattr(section, kind)) for kind in _SENTENCES}
    to_do = [*map(_masked_action, section.actions)]
    return replace(section, tables=[*map(_masked_table, section.tables)], actions=to_do, **sentences)


def _masked_action(action: Action) -> Action:
    title, why, how = masked([action.title, action.why, action.how])
    return replace(action, title=title, why=why, how=how)


def _masked_table(table: Table) -> Table:
    names = [name for row in table.rows for name in row[: table.names]]
    changed = {name: new for name, new in zip(names, masked(names), strict=True) if new != name}
    rows = [[*(changed.get(name, name) for name in row[: table.names]), *row[table.names :]] for row in table.rows]
    return replace(table, title=masked([table.title])[0], headers=masked(table.headers), rows=rows)


def masked(texts: Sequence[str]) -> list[str]:
    return mask(pd.Series(texts, dtype="str")).tolist()
