"""Unsupported-label rates by class, group and period, and what lies behind them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from casekit.audit.coders import CoderAgreement, coder_agreement
from casekit.audit.duplicates import Duplicates, duplicates
from casekit.audit.findings import weighed_parts, weighed_trend
from casekit.audit.house_rules import HouseRule, house_rules
from casekit.audit.policy import Divergence, divergences
from casekit.audit.rates import ComparedPart, Level, ParentBreakdown, Rates
from casekit.audit.sentences import audit_summary
from casekit.audit.trend import RateChange, Trend, latest_period, trend
from casekit.corpus.corpus import Column
from casekit.corpus.parts import further_columns
from casekit.evidence.categories import Suspect
from casekit.evidence.causes import count_policy, estimated_causes, judges_weight
from casekit.evidence.evidence import Evidence
from casekit.evidence.headline import Headline, headline
from casekit.evidence.notes import headline_notes
from casekit.evidence.people import if_confirmed
from casekit.evidence.prerequisites import labelled
from casekit.evidence.renumbering import Renumbering, renumberings
from casekit.evidence.verdict_table import verdict_table
from casekit.evidence.workspace import File, Workspace
from casekit.result import Summary
from casekit.sampling.frame import Frame
from casekit.sampling.survey import Breakdown
from casekit.stats.intervals import Rate
from casekit.store.notes import with_notes
from casekit.tables.writing import write_table


@dataclass(frozen=True, kw_only=True, repr=False)
class Breakdowns:
    """The rate in parts of the file."""

    by_group: list[ComparedPart]
    """For each group."""
    by_class: list[Breakdown]
    """For each class."""
    by_native: list[Breakdown]
    """For each native category."""
    by_split: list[Breakdown]
    """For each split."""
    by_parent: list[ParentBreakdown]
    """For the classes right under each parent."""
    by_top_level: list[Breakdown]
    """Under each top heading, whose `name` has its code. Empty if those are the parents."""
    by_level: list[Level]
    """At each level of headings, and last for the classes. Empty if they have no parents."""
    by_period: list[Breakdown]
    """For each period."""
    by_column: dict[str, list[ComparedPart]]
    """For each value of each `--by` column."""


@dataclass(frozen=True)
class Latest:
    """The latest period that has 30 labels or, if none has, the last."""

    period: str
    """The period."""
    unsupported: Rate
    """Its rate: people's if they have measured it, or else the panel's. If neither has, the one with the higher lower
    bound."""
    measured: bool
    """Whether that rate is measured."""
    low_if_confirmed: float | None
    """Its lower bound if the rejections that wait for a second look all held. Null for the panel's rate."""
    answers: int
    """Its answered texts, without those that were checked because they looked wrong."""
    unanswered: int
    """The labels that have no answer."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Audit(Breakdowns, Headline):
    """Every rate, with its causes.

    Its own `by_` keys are the panel's. Once people have measured the rate, `coders`, `changes` and `spikes` go by their
    answers. What the panel finds and they can neither confirm nor refute stays, `according_to` the panel.
    """

    coders: list[ComparedPart]
    """The rate of each coder."""
    coder_agreement: CoderAgreement | None
    """How far coders agree, if texts have several codings."""
    changes: list[RateChange]
    """The latest rise or fall within 36 periods, overall and in each class. Rises come first."""
    spikes: list[RateChange]
    """Single bad periods."""
    latest: Latest | None
    """Null without dates, or if 30 or more cannot be read."""
    renumbered: list[Renumbering]
    """Codes that changed their meaning."""
    causes: dict[str, float]
    """Of the labels that have a `cause` in `audit --rows`, the estimated shares of `policy`, `slip` and `contested`."""
    rejected: int
    """Today's labels that people have rejected or, where they have not answered, the panel. It is no estimate."""
    look_like_policy: int
    """Those that only the panel rejects, and that are guessed to be house rules."""
    house_rules: list[HouseRule]
    """The house rules that people have named."""
    divergence: list[Divergence]
    """Of the 30 pairs of classes that most often fit the same texts, those that two groups can be compared on."""
    suspect_mappings: list[Suspect]
    """The native categories that seem to be mapped to the wrong class."""
    duplicates: Duplicates
    """Copies and near-copies."""
    by_people: Breakdowns | None
    """The `by_` keys by people's answers, once their rate is measured."""

    @property
    def only_ranked(self) -> bool:
        """Whether all that it shows rests on the proxy."""
        return self.screen_only and not self.by_people

    def summary(self) -> Summary:
        return audit_summary(self)


def noted_rows(workspace: Workspace, evidence: Evidence) -> pd.DataFrame:
    """The verdicts with reviewers' notes, which no report or bundle has."""
    with workspace.opened() as store:
        return with_notes(verdict_table(evidence), evidence.corpus.labels.row, evidence.corpus, store)


def run_audit(workspace: Workspace, judges: Sequence[str], rows: File | None, by: Sequence[str]) -> Audit:
    path = workspace.output(rows)
    labelled(workspace.corpus)
    columns = further_columns(workspace.corpus, by)
    evidence = workspace.evidence(judges)
    if path and evidence.shown.ranked:
        write_table(noted_rows(workspace, evidence), path, workspace.corpus.inputs, excel=True)
    result = audit(evidence, columns)
    return replace(result, notes=headline_notes(evidence, result))


def audit(evidence: Evidence, columns: Mapping[str, Column]) -> Audit:
    """`columns` are further ones to break the rate down by."""
    corpus = evidence.corpus
    sets = evidence.sets
    judges, people = (
        Rates(survey, evidence.shown, evidence.proxy_model.relabelled)
        for survey in (evidence.panel.survey, evidence.review)
    )
    judges_trend = trend(judges)
    trends = [(judges, judges_trend)]
    if evidence.review.has_rate:
        trends.insert(0, (people, trend(people)))
    shown_trend = judges_trend
    by_judges = _breakdowns(judges, judges_trend, columns)
    by_people = None
    coders = judges.by_values(*corpus.facet("coder")) if "coder" in corpus.rows else []
    if evidence.review.measured:
        shown_trend = weighed_trend(judges, people, judges_trend, trends[0][1])
        by_people = _weighed(judges, people, by_judges, _breakdowns(people, shown_trend, columns), columns)
        if coders:
            coder = corpus.facet("coder")
            coders = weighed_parts(judges, people, coders, people.by_values(*coder), _by_line(coder))

    # How groups file a boundary is a rate too, so without a panel it goes by people's sets.
    if evidence.panel.certification.has_panel:
        weight = judges_weight(evidence)
        heaviest = sets.heaviest
    else:
        weight = evidence.review.weight * evidence.peoples_sets.judged
        heaviest = evidence.review.selection.heaviest
    consensus = corpus.labels.spread(sets.consensus)
    names = corpus.rubric.names
    return Audit(
        **vars(replace(headline(evidence), notes=[shown_trend.problem] if shown_trend.problem else [])),
        **vars(by_judges),
        coders=coders,
        coder_agreement=coder_agreement(corpus),
        changes=shown_trend.changes,
        spikes=shown_trend.spikes,
        latest=_latest(evidence, trends) if judges_trend.latest is not None else None,
        renumbered=renumberings(evidence),
        causes=estimated_causes(evidence),
        rejected=int(evidence.answered.rejected.sum()),
        look_like_policy=count_policy(evidence),
        house_rules=house_rules(evidence),
        divergence=divergences(consensus, corpus.labels.code, weight, *corpus.facet("group"), names, heaviest),
        suspect_mappings=[*evidence.checked_mapping.suspects.values()],
        duplicates=duplicates(corpus),
        by_people=by_people,
    )


def _breakdowns(rates: Rates, over_time: Trend, columns: Mapping[str, Column]) -> Breakdowns:
    return Breakdowns(
        by_group=rates.by_group(),
        by_class=rates.by("label"),
        by_native=rates.by("native"),
        by_split=rates.by("split"),
        by_parent=rates.by_parent(),
        by_top_level=rates.by_top_level(),
        by_level=rates.by_level(),
        by_period=over_time.by_period,
        by_column={name: rates.by_values(*column) for name, column in columns.items()},
    )


def _weighed(
    judges: Rates, people: Rates, found: Breakdowns, own: Breakdowns, columns: Mapping[str, Column]
) -> Breakdowns:
    """People's `own`, with the parts that the panel `found` worse."""
    by_group = weighed_parts(judges, people, found.by_group, own.by_group, lambda frame: frame.facet("group")[0])
    by_column = {
        name: weighed_parts(judges, people, found.by_column[name], own.by_column[name], _by_line(column))
        for name, column in columns.items()
    }
    return replace(own, by_group=by_group, by_column=by_column)


def _by_line(column: Column) -> Callable[[Frame], np.ndarray]:
    return lambda frame: frame.by_line(column[0])


def _latest(evidence: Evidence, trends: Sequence[tuple[Rates, Trend]]) -> Latest:
    """From the first of these that has measured it. If none has, it takes the higher of their lower bounds."""
    candidates = []
    for rates, over_time in trends:
        survey = rates.survey
        period = latest_period(over_time.by_period)
        if not survey.has_rate:
            continue
        once_confirmed = None
        if survey.by_people:
            confirmed = if_confirmed(survey, evidence.people)
            if_held = over_time if confirmed is survey else trend(replace(rates, survey=confirmed))
            once_confirmed = latest_period(if_held.by_period).unsupported.low
        is_measured = survey.measured and period.unsupported.rate is not None
        at_random = over_time.latest & survey.votes.judged & ~survey.selection.actively_selected
        answers = len(np.unique(survey.frame.text[at_random]))
        unanswered = period.rows - period.judged
        candidates.append(Latest(period.name, period.unsupported, is_measured, once_confirmed, answers, unanswered))
    measured = [latest for latest in candidates if latest.measured]
    unknown = Latest(period.name, Rate(None, None, None), False, None, 0, period.rows)
    return measured[0] if measured else max([*candidates, unknown], key=lambda latest: latest.unsupported.low or 0)
