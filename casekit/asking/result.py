"""What a run of the judges would do, and what it did. For `--worst`, also which rows come next."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from casekit.asking.sentences import plan_lines, plan_tables, run_summary
from casekit.corpus.keys import is_among
from casekit.display import Example
from casekit.evidence.certification import Floors
from casekit.evidence.evidence import Evidence
from casekit.evidence.headline import Headline
from casekit.judges.protocol import Bought, JudgePlan
from casekit.result import Result, Summary
from casekit.sampling.survey import Count


@dataclass(frozen=True)
class WorstFirst:
    """What asking about the worst rows first has found."""

    asked: int
    """The texts that all such runs have had answers for, apart from the random ones."""
    last_round: int
    """Those of the last round."""
    found_last: int
    """The labels that were rejected in that round."""
    found: int
    """Today's labels that the panel or people have rejected."""
    left: int
    """About how many more the panel would reject: a model's guess, kept within the next two."""
    left_low: int
    """The lower bound of that number, by the panel's random sample."""
    left_high: int
    """The upper bound."""
    unanswered: int
    """The labels among which those are."""
    to_follow: int
    """The texts in the later rounds of a run that was cut short."""
    passed: int
    """The texts that the cascade's first judges accepted, and that so have no verdict."""


@dataclass(frozen=True)
class Unsorted:
    """The rows that need a class."""

    rows: int
    """Those that no person has sorted."""
    voted: int
    """Those on which the panel has voted."""
    has_panel: bool
    """Whether there is a panel."""


def likeliest_wrong(evidence: Evidence, count: int, taken: np.ndarray) -> np.ndarray:
    """The source keys of texts that have no answer, and are not among the rows that are `taken`."""
    corpus = evidence.corpus
    panel = evidence.panel
    keys = corpus.labels.spread(corpus.source_keys)
    answered = evidence.answered.judged | panel.blind_votes.asked | corpus.labels.spread(taken)
    answered |= evidence.rulings.covered
    labels = np.flatnonzero(panel.askable & ~answered & ~panel.own_corrections[panel.frame.today])
    if not (count and len(labels)):
        return keys[:0]
    order = np.lexsort((corpus.label_keys[labels], -evidence.model.p_wrong[labels]))
    return pd.unique(keys[labels[order]])[:count]


def worst_first(evidence: Evidence) -> WorstFirst:
    corpus = evidence.corpus
    answered = evidence.answered
    panel = evidence.panel
    active = panel.design.active
    keys = corpus.labels.spread(corpus.source_keys)
    unsettled = panel.unsettled[panel.frame.today] & ~answered.judged
    passed = unsettled & panel.blind_votes.supported
    read = answered.judged | passed
    last = is_among(keys, active.texts[len(active.texts) - active.last_round :])
    last &= read & ~(last & unsettled & ~passed).any()  # until its disputes are settled, it shows only the passes
    unanswered = ~answered.judged & ~panel.blind_votes.asked
    by_sample = panel.survey.left or Count(0, 0, int((unanswered | unsettled).sum()))
    # The sample is too small to say more than the bounds. The model has seen where the rejections lie.
    by_model = evidence.model.panel_would_reject(np.flatnonzero(unanswered)).sum()
    by_model += evidence.model.p_wrong[unsettled].sum()
    return WorstFirst(
        asked=len(np.intersect1d(keys[read], active.texts)),
        last_round=len(np.unique(keys[last])),
        found_last=int((last & answered.rejected).sum()),
        found=int(answered.rejected.sum()),
        left=int(np.clip(round(by_model), by_sample.low, by_sample.high)),
        left_low=by_sample.low,
        left_high=by_sample.high,
        unanswered=int((unanswered | unsettled).sum()),
        to_follow=min(active.to_select, len(np.unique(keys[unanswered]))),
        passed=len(np.unique(keys[passed])),
    )


@dataclass(frozen=True, repr=False)
class Plan(Result):
    """What a run would ask, and at what cost."""

    rows: int
    """The rows that are audited."""
    classes: int
    """The number of classes."""
    screen_only: bool
    """Whether there is no panel."""
    sampled: int | None
    """The rows of the panel's sample, including any that it has answered. Null without a sample."""
    calls: int
    """The likely number of hosted calls."""
    cost: float | None
    """Their likely cost in dollars. Null if any price is unknown."""
    most_calls: int
    """The calls if a cascade saves none, without retries."""
    most_cost: float | None
    """Their likely cost. It is no limit, since the length of replies is a guess."""
    judges: list[JudgePlan]
    """The same for each hosted judge."""
    interval_width: float
    """`high` minus `low` to expect of the rate, were the sample a simple random one."""
    assumed_rate: float
    """The rate that this width assumes: the panel's so far, or else 0.15."""
    local_texts: int
    """The texts that local judges and plug-ins have left to read."""
    local_seconds: float
    """About how long that takes on two cores."""
    dropped: dict[str, int]
    """The rows left out, by reason."""
    notes: list[str]
    worst: int | None = None
    """With `--worst`, about how many texts are asked after the sample."""
    reviewed: int | None = None
    """With `--reviewed`, the rows that people have reviewed. Only those are asked."""
    unsorted: int | None = None
    """With `--unsorted`, the rows that need a class. Only those are asked."""
    shortlist: int | None = None
    """The number of classes that hosted judges are shown with a text, if not all."""
    ok: bool = True
    """False if a judge needs an extra that is not installed."""

    def summary(self) -> Summary:
        return Summary(plan_lines(self), plan_tables(self.judges))


@dataclass(frozen=True, kw_only=True, repr=False)
class Run(Headline):
    """The calls that were made, and the overall rate after it."""

    floors: Floors
    """The checks on the judges."""
    worst: list[Example]
    """Up to 8 labels in doubt, with the highest `p_wrong` first."""
    calls: int
    """The hosted calls in this run."""
    cost: float | None
    """Their cost in dollars. Null if a price is unknown."""
    hosted: list[Bought]
    """The same for each hosted judge."""
    calls_saved: int = 0
    """The calls that a cascade did without."""
    saved: float | None = 0.0
    """About what those would have cost."""
    worst_first: WorstFirst | None = None
    """What `--worst` has found."""
    reviewed: int | None = None
    """With `--reviewed`, the rows that people have reviewed."""
    unsorted: Unsorted | None = None
    """With `--unsorted`, the rows that need a class."""

    def summary(self) -> Summary:
        return run_summary(self)
