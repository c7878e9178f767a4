"""Unsupported-label rates, and what lies behind them."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from casekit.analysis.intervals import Rate
from casekit.analysis.policy import Divergence, Suspect, divergences, suspect_mappings
from casekit.analysis.sets import sizes
from casekit.analysis.targets import class_lists
from casekit.analysis.votes import Verdict
from casekit.results.breakdowns import Level, Rater
from casekit.results.evidence import Evidence
from casekit.results.people import HumanCheck, human_check
from casekit.results.trend import RateChange, Trend, trend
from casekit.sampling.survey import Breakdown

VERDICTS = pd.array([verdict.name.lower() for verdict in Verdict], dtype="str")
CAUSES = pd.array(["", "policy", "slip", "contested"], dtype="str")
_POLICY, _SLIP, _CONTESTED = 1, 2, 3
_ENOUGH_TO_CONTRADICT = 3


@dataclass(frozen=True)
class Headline:
    """The rate. `scope` says what its interval is about: "this file" after a sample, else "rows like these".

    Rates are over `labels`, of which a row may have several.
    `failed` counts the rows on which every judge failed. `spent` says that edits have used up the sample.
    `probably_wrong` and `doubtful` count the unsupported and the undecided rows. If `screen_only`, `low` to `high`
    is a bracket and not a confidence interval.
    """

    rows: int
    labels: int
    judged: int
    failed: int
    unsupported: Rate
    undecided: float | None
    multi_label: float | None
    scope: str
    screen_only: bool
    probably_wrong: int
    doubtful: int
    measured: bool
    spent: bool
    voters: list[str]
    human: HumanCheck | None
    dropped: dict[str, int]
    ok: bool
    notes: list[str] = field(default_factory=list)

    @property
    def lowest(self) -> float | None:
        """The lower bound to act on: people's once they have measured the rate, and until then the higher one."""
        people = self.human.corrected.low if self.human else None
        if self.human and self.human.measured:
            return people
        return max((low for low in (people, self.unsupported.low) if low is not None), default=None)


@dataclass(frozen=True)
class ByPeople:
    by_group: list[Breakdown]
    by_class: list[Breakdown]
    by_native: list[Breakdown]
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
    by_level: list[Level]
    by_period: list[Breakdown]
    changes: list[RateChange]
    causes: dict[str, float]
    divergence: list[Divergence]
    suspect_mappings: list[Suspect]
    by_people: ByPeople | None


def headline(evidence: Evidence) -> Headline:
    corpus, panel = evidence.corpus, evidence.panel
    overall = Rater.of_panel(panel).overall()
    human = human_check(evidence)
    return Headline(
        rows=corpus.count_rows(),
        labels=len(corpus),
        judged=corpus.count_rows(panel.votes.judged),
        failed=corpus.count_rows(panel.votes.failed),
        unsupported=overall.unsupported,
        undecided=overall.undecided,
        multi_label=overall.multi_label,
        scope="this file" if panel.draw else "rows like these",
        screen_only=panel.screen_only,
        probably_wrong=int(evidence.final.unsupported.sum()),
        doubtful=int(evidence.final.undecided.sum()),
        measured=panel.measured or evidence.people_measured,
        spent=panel.spent,
        voters=[judge.name for judge in panel.voters if judge.answered.any()],
        human=human,
        dropped=corpus.dropped,
        ok=panel.ok,
    )


def _by_people(people: Rater, own: Trend) -> ByPeople:
    return ByPeople(people.by("group"), people.by("label"), people.by("native"), people.by_level(), own.by_period)


class Auditor:
    """The audit and its rows, which share the search for each unsupported row's cause."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.corpus = evidence, evidence.corpus

    @cached_property
    def _cause(self) -> np.ndarray:
        """Each row's position in CAUSES."""
        evidence = self.evidence
        cause = np.select([evidence.final.unsupported, evidence.contested], [_SLIP, _CONTESTED], 0)
        rejected = np.flatnonzero(evidence.rejected)
        cause[rejected[evidence.panel.practice.is_policy(rejected)]] = _POLICY
        return cause

    def audit(self) -> Audit:
        evidence, panel, corpus = self.evidence, self.evidence.panel, self.corpus
        votes, weight, names = evidence.final, panel.weight, corpus.rubric.names
        judges = Rater.of_panel(panel)
        causes, suspects = {}, []
        if (
            rows := np.bincount(
                self._cause, evidence.human_weight if evidence.people_measured else weight, len(CAUSES)
            )[1:]
        ).any():
            causes = dict(zip(CAUSES[1:], (rows / rows.sum()).tolist(), strict=True))
        if "native" in corpus.rows:
            native, natives = corpus.levels("native")
            first = np.unique(native, return_index=True)[1]
            rules = corpus.rows["rule"].iloc[first].tolist() if "rule" in corpus.rows else [None] * len(natives)
            # The screen may be misreading the class, so only a panel or people can put a mapping in doubt.
            behind, heaviest = (evidence.human_weight, 1.0) if panel.screen_only else (weight, panel.heaviest)
            suspects = suspect_mappings(votes, corpus.labels, behind, native, natives, rules, names, heaviest)
            suspects = [item for item in suspects if not self._contradicted(item)]
        people = Rater.of_people(evidence) if evidence.people_measured else None
        by_judges, by_people = trend(judges), people and trend(people)
        shown = by_people or by_judges
        return Audit(
            **vars(replace(headline(evidence), notes=[shown.problem] if shown.problem else [])),
            by_group=judges.by("group"),
            by_class=judges.by("label"),
            by_native=judges.by("native"),
            by_level=judges.by_level(),
            by_period=by_judges.by_period,
            changes=shown.changes,
            causes=causes,
            divergence=divergences(
                evidence.sets.consensus, corpus.labels, weight, *corpus.levels("group"), names, panel.heaviest
            ),
            suspect_mappings=suspects,
            by_people=_by_people(people, shown) if people else None,
        )

    def _contradicted(self, suspect: Suspect) -> bool:
        """Whether people have looked at several of its rejected rows, and kept most."""
        rows, human = self.corpus.rows, self.evidence.human
        theirs = ((rows["native"] == suspect.native) & (rows["label"] == suspect.label)).to_numpy()
        checked = theirs & human.judged & self.evidence.panel.blind.unsupported
        return bool(checked.sum() >= _ENOUGH_TO_CONTRADICT and human.supported[checked].mean() > 0.5)

    def rows(self) -> pd.DataFrame:
        """Every row with its verdict. `route` is `auto` where exactly one class is acceptable, else `person`.

        On the screen's word, practice must name that class too.
        """
        rows, votes = self.corpus.rows, self.evidence.final
        evidence, panel = self.evidence, self.evidence.panel
        clear = sizes(votes.consensus) == 1
        if panel.screen_only and not panel.problem:
            clear &= evidence.human.judged | (votes.best == panel.label_features.usual)
        route = np.where(votes.judged, 2 - clear, 0)
        found = rows[["id", "text", "label"]].assign(
            verdict=VERDICTS.take(votes.verdict),
            support=evidence.support.round(4),
            acceptable=class_lists(votes.consensus, self.corpus.rubric.names, ~votes.judged),
            cause=CAUSES.take(self._cause),
            route=pd.array(["", "auto", "person"], dtype="str").take(route),
            source=self.evidence.source,
            suggested=pd.array([*self.corpus.rubric.names, ""], dtype="str").take(evidence.suggested),
        )
        if evidence.reasons is not None:
            found["reason"] = np.where(evidence.flagged, evidence.reasons, "")
        if self.corpus.several_labels:
            found["missing"] = class_lists(evidence.missing, self.corpus.rubric.names, ~evidence.sets.judged)
        carried = [key for key in ("parent", "group", "native", "rule", "split") if key in rows]
        return found.join(rows[carried]).set_axis(self.corpus.index)
