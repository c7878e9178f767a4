"""What a run of the judges would do, and what it did. For `--worst`, also which rows come next."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from casekit.asking.sentences import plan_lines, plan_tables, run_summary
from casekit.display import Example
from casekit.evidence.certification import Floors
from casekit.evidence.evidence import Evidence
from casekit.evidence.headline import Headline
from casekit.judges.protocol import Bought, JudgePlan
from casekit.result import Result, Summary
from casekit.sampling.survey import Count


@dataclass(frozen=True)
class WorstFirst:
    """Of the `asked` texts of all such runs, the last round had `last_round`, and `found_last` wrong labels.

    `found` counts every rejected label. The panel would reject about `left` more among the `unanswered` ones: from
    `left_low` to `left_high`, by its random sample.
    A run that was cut short has `to_follow` texts in its later rounds. `passed` texts were accepted by
    the first judges of the cascade, and so have no verdict.
    """

    asked: int
    last_round: int
    found_last: int
    found: int
    left: int
    left_low: int
    left_high: int
    unanswered: int
    to_follow: int
    passed: int


@dataclass(frozen=True)
class Unsorted:
    """`rows` need a class, and no person has sorted them. The panel, if there is one, has `voted` on some."""

    rows: int
    voted: int
    has_panel: bool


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
    last = np.isin(keys, active.texts[len(active.texts) - active.last_round :])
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
    """What `judge` would do. `cost` is None if any price is unknown. It is the likely one, up to `most_cost`.

    `sampled` rows are asked at random, and after them the `worst` texts; or only the rows that were `reviewed`;
    or only so many `unsorted` ones, which need a class.
    `shortlist` is the number of classes that hosted judges are shown with a text, if not all.
    It is not `ok` if a judge needs an extra that is not installed.
    """

    rows: int
    classes: int
    screen_only: bool
    sampled: int | None
    calls: int
    cost: float | None
    most_calls: int
    most_cost: float | None
    judges: list[JudgePlan]
    interval_width: float
    assumed_rate: float
    local_texts: int
    local_seconds: float
    dropped: dict[str, int]
    notes: list[str]
    worst: int | None = None
    reviewed: int | None = None
    unsorted: int | None = None
    shortlist: int | None = None
    ok: bool = True

    def summary(self) -> Summary:
        return Summary(plan_lines(self), plan_tables(self.judges))


@dataclass(frozen=True, kw_only=True, repr=False)
class Run(Headline):
    """The headline and the floors after a run, the least supported rows, and what each hosted judge did in it.

    A cascade did without `calls_saved`, which would have cost about `saved`. `unsorted` is for a run that was
    only about rows that need a class.
    """

    floors: Floors
    worst: list[Example]
    calls: int
    cost: float | None
    hosted: list[Bought]
    calls_saved: int = 0
    saved: float | None = 0.0
    worst_first: WorstFirst | None = None
    reviewed: int | None = None
    unsorted: Unsorted | None = None

    def summary(self) -> Summary:
        return run_summary(self)
