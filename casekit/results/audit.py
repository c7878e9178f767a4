"""Unsupported-label rates, and what lies behind them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from casekit.analysis.intervals import Rate
from casekit.analysis.neighbours import filed_alike
from casekit.analysis.policy import Divergence, Suspect, divergences, suspect_mappings
from casekit.analysis.rates import Breakdown, observed_rates
from casekit.analysis.sets import sizes
from casekit.analysis.targets import class_lists
from casekit.analysis.votes import Verdict
from casekit.analysis.waves import cluster_effect
from casekit.corpus.keys import uniform
from casekit.results.evidence import Evidence
from casekit.results.panel import Panel
from casekit.results.people import HumanCheck, human_check

VERDICTS = pd.array([verdict.name.lower() for verdict in Verdict], dtype="str")


@dataclass(frozen=True)
class Headline:
    """The rate. `scope` says what its interval is about: "this file" after a sample, else "rows like these".

    `failed` counts the rows on which every judge failed. `spent` says that edits have used up the sample.
    """

    rows: int
    judged: int
    failed: int
    unsupported: Rate
    undecided: float | None
    multi_label: float | None
    scope: str
    measured: bool
    spent: bool
    voters: list[str]
    human: HumanCheck | None
    dropped: dict[str, int]
    ok: bool
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Audit(Headline):
    """`causes` has the shares of unsupported rows that are `policy` and `slip`."""

    by_group: list[Breakdown]
    by_class: list[Breakdown]
    by_native: list[Breakdown]
    causes: dict[str, float]
    divergence: list[Divergence]
    suspect_mappings: list[Suspect]


def headline(evidence: Evidence) -> Headline:
    corpus, panel = evidence.corpus, evidence.panel
    [overall] = _rates(panel, None)
    human = human_check(evidence)
    return Headline(
        rows=len(corpus),
        judged=overall.judged,
        failed=int(panel.votes.failed.sum()),
        unsupported=overall.unsupported,
        undecided=overall.undecided,
        multi_label=overall.multi_label,
        scope="this file" if panel.draw else "rows like these",
        measured=panel.measured or bool(human and human.corrected.rate is not None and not human.spent),
        spent=panel.spent,
        voters=[judge.name for judge in panel.voters if judge.answered.any()],
        human=human,
        dropped=corpus.dropped,
        ok=panel.ok,
    )


class Auditor:
    """The audit and its rows, which share the search for each unsupported row's cause."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.corpus = evidence, evidence.corpus

    @cached_property
    def _policy(self) -> np.ndarray:
        corpus, rows = self.corpus, np.flatnonzero(self.evidence.final.unsupported)
        policy = np.zeros(len(corpus), dtype=bool)
        order = uniform(corpus.row_keys, "neighbours", 0)
        policy[rows] = filed_alike(corpus.rows["text"], corpus.labels, corpus.levels("group")[0], rows, order)
        return policy

    def audit(self) -> Audit:
        evidence, panel, corpus = self.evidence, self.evidence.panel, self.corpus
        votes, weight, names = evidence.final, panel.weight, corpus.rubric.names
        by = {key: _rates(panel, key) if key in corpus.rows else [] for key in ("group", "native")}
        causes, suspects = {}, []
        if (rejected := weight * votes.unsupported).any():
            share = float(np.average(self._policy, weights=rejected))
            causes = {"policy": share, "slip": 1 - share}
        if "native" in corpus.rows:
            native, natives = corpus.levels("native")
            first = np.unique(native, return_index=True)[1]
            rules = corpus.rows["rule"].iloc[first].tolist() if "rule" in corpus.rows else [None] * len(natives)
            suspects = suspect_mappings(votes, corpus.labels, weight, native, natives, rules, names, panel.heaviest)
        return Audit(
            **vars(headline(evidence)),
            by_group=by["group"],
            by_class=_rates(panel, "label"),
            by_native=by["native"],
            causes=causes,
            divergence=divergences(
                votes.consensus, corpus.labels, weight, *corpus.levels("group"), names, panel.heaviest
            ),
            suspect_mappings=suspects,
        )

    def rows(self) -> pd.DataFrame:
        """Every row with its verdict. `route` is `auto` where exactly one class is acceptable, else `person`."""
        rows, votes = self.corpus.rows, self.evidence.final
        route = np.where(votes.judged, 1 + (sizes(votes.consensus) != 1), 0)
        found = rows[["id", "text", "label"]].assign(
            verdict=VERDICTS.take(votes.verdict),
            support=votes.support.round(4),
            acceptable=class_lists(votes.consensus, self.corpus.rubric.names, ~votes.judged),
            cause=pd.array(["", "slip", "policy"], dtype="str").take(votes.unsupported * (1 + self._policy)),
            route=pd.array(["", "auto", "person"], dtype="str").take(route),
            source=self.evidence.source,
        )
        carried = [key for key in ("group", "native", "rule", "split") if key in rows]
        return found.join(rows[carried]).set_axis(self.corpus.index)


def _rates(panel: Panel, column: str | None) -> list[Breakdown]:
    """By the values of a column, or overall."""
    corpus = panel.corpus
    domain, names = (corpus.labels, corpus.rubric.names) if column == "label" else corpus.levels(column or "")
    if panel.draw and panel.survey:
        return (
            panel.survey.rates(domain, panel.draw.domain_then(column, names), names)
            if column
            else [panel.survey.overall]
        )
    unfinished = panel.left and panel.votes.judged.any()
    effect = cluster_effect(corpus.text_keys[panel.votes.judged]) if unfinished else 1.0
    return observed_rates(panel.votes, domain, names, effect)
