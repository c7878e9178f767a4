"""Unsupported-label rates by class, group and period, and what lies behind them."""

from dataclasses import dataclass, replace

import numpy as np

from casekit.analysis.policy import Divergence, Suspect, divergences, suspect_mappings
from casekit.analysis.votes import Verdict
from casekit.results.causes import cause_shares
from casekit.results.duplicates import Duplicates, duplicates
from casekit.results.evidence import Evidence
from casekit.results.headline import Headline, headline
from casekit.results.rates import Level, Rates
from casekit.results.trend import RateChange, trend
from casekit.sampling.survey import Breakdown


@dataclass(frozen=True)
class ByPeople:
    by_group: list[Breakdown]
    by_class: list[Breakdown]
    by_native: list[Breakdown]
    by_split: list[Breakdown]
    by_parent: list[Breakdown]
    by_level: list[Level]
    by_period: list[Breakdown]


@dataclass(frozen=True, kw_only=True)
class Audit(Headline):
    """`causes` has the shares of the rows with a cause that are `policy`, `slip` and `contested`.

    Once people have measured the rate, `by_people` has their breakdowns, and `changes` are by their answers.
    """

    by_group: list[Breakdown]
    by_class: list[Breakdown]
    by_native: list[Breakdown]
    by_split: list[Breakdown]
    by_parent: list[Breakdown]
    by_level: list[Level]
    by_period: list[Breakdown]
    changes: list[RateChange]
    causes: dict[str, float]
    divergence: list[Divergence]
    suspect_mappings: list[Suspect]
    duplicates: Duplicates
    by_people: ByPeople | None

    @property
    def only_ranked(self) -> bool:
        """Whether all that it shows rests on the screen."""
        return self.screen_only and not self.by_people


def prepare_audit(evidence: Evidence) -> None:
    """Work out its two slow parts, which the cache then keeps."""
    _ = evidence.corpus.near_copies
    _cause_shares(evidence)


def _cause_shares(evidence: Evidence) -> dict[str, float]:
    return cause_shares(evidence, evidence.review.weight if evidence.review.measured else _judges_weight(evidence))


def _judges_weight(evidence: Evidence) -> np.ndarray:
    return evidence.panel.stands_for * (evidence.panel.votes.judged | evidence.screening.votes.judged)


def audit(evidence: Evidence) -> Audit:
    corpus, sets = evidence.corpus, evidence.sets
    flagged = evidence.shown.verdict == Verdict.UNSUPPORTED
    judges = Rates(evidence.panel.survey, flagged)
    shown_trend = judges_trend = trend(judges, evidence.screening.relabelled)
    by_people = None
    if evidence.review.measured:
        people = Rates(evidence.review, flagged)
        shown_trend = trend(people, evidence.screening.relabelled)
        by_group, by_class, by_native, by_split = map(people.by, ("group", "label", "native", "split"))
        by_people = ByPeople(
            by_group, by_class, by_native, by_split, people.by_parent(), people.by_level(), shown_trend.by_period
        )
    # How groups file a boundary is a rate too, so without a panel it goes by people's sets.
    has_panel = evidence.panel.certification.has_panel
    weight, heaviest = _judges_weight(evidence), sets.heaviest
    if not has_panel:
        weight, heaviest = _peoples_weights(evidence)
        weight = weight * evidence.peoples_sets.judged
    consensus, names = corpus.labels.spread(sets.consensus), corpus.rubric.names
    return Audit(
        **vars(replace(headline(evidence), notes=[shown_trend.problem] if shown_trend.problem else [])),
        by_group=judges.by("group"),
        by_class=judges.by("label"),
        by_native=judges.by("native"),
        by_split=judges.by("split"),
        by_parent=judges.by_parent(),
        by_level=judges.by_level(),
        by_period=judges_trend.by_period,
        changes=shown_trend.changes,
        causes=_cause_shares(evidence),
        divergence=divergences(consensus, corpus.labels.code, weight, *corpus.facet("group"), names, heaviest),
        suspect_mappings=_suspect_mappings(evidence),
        duplicates=duplicates(corpus),
        by_people=by_people,
    )


def _peoples_weights(evidence: Evidence) -> tuple[np.ndarray, float]:
    return evidence.review.weight, evidence.review.selection.heaviest


def _suspect_mappings(evidence: Evidence) -> list[Suspect]:
    """The screen may be misreading the class, so only a panel or people can put a mapping in doubt."""
    corpus, panel = evidence.corpus, evidence.panel
    if "native" not in corpus.rows:
        return []
    native, natives = corpus.facet("native")
    first = np.unique(native, return_index=True)[1]
    rules = corpus.label_table["rule"].iloc[first].tolist() if "rule" in corpus.rows else [None] * len(natives)
    weight, heaviest = _peoples_weights(evidence)
    if panel.certification.has_panel:
        weight, heaviest = panel.stands_for * panel.votes.judged, panel.survey.selection.heaviest
    votes, names = evidence.answered.votes, corpus.rubric.names
    suspects = suspect_mappings(votes, corpus.labels.code, weight, native, natives, rules, names, heaviest)
    return [suspect for suspect in suspects if not _contradicted(suspect, evidence)]


def _contradicted(suspect: Suspect, evidence: Evidence) -> bool:
    """Whether people have looked at several of the labels that the judges rejected there, and kept most."""
    table = evidence.corpus.label_table
    mapped = ((table["native"] == suspect.native) & (table["label"] == suspect.label)).to_numpy()
    rejected = evidence.panel.votes.unsupported | evidence.screening.votes.unsupported
    return evidence.people_keep_most(np.flatnonzero(mapped & rejected))
