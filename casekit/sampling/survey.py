"""Unsupported-label rates, overall or by any grouping of rows.

`low` counts only labels that were rejected. `high` also counts undecided rows, and rows on which every judge
failed: a content filter may refuse just the rows that are misfiled.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from casekit.analysis.intervals import Rate, design_effects, ratio, weighted_shares, wilson
from casekit.analysis.sets import sizes
from casekit.analysis.votes import Votes
from casekit.sampling.estimator import Estimate, Sample, estimate_shares

# Before any answer there is no width to double, so a draw is spent once this share of its rows has changed.
_MOST_EDITED_UNANSWERED = 0.1


@dataclass(frozen=True)
class Breakdown:
    name: str
    rows: int
    judged: int
    unsupported: Rate
    undecided: float | None
    multi_label: float | None


def observed_rates(
    votes: Votes, domain: np.ndarray, names: list[str], design_effect: float = 1.0, unit: np.ndarray | None = None
) -> list[Breakdown]:
    """The rates among the rows that were asked, with Wilson's bounds for rows like these.

    Where a row has a line for each of several labels, `unit` says which row each line is.
    """

    def bounds(hit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        share, rows = weighted_shares(hit, votes.asked * 1.0, domain, len(names))
        if unit is not None:
            rows = rows / design_effects(
                hit - np.nan_to_num(share)[domain], votes.asked * 1.0, domain, len(names), unit
            )
        return wilson(share, rows / design_effect)

    weight = votes.judged * 1.0
    rate = weighted_shares(votes.unsupported, weight, domain, len(names))[0]
    estimate = Estimate(rate, bounds(votes.unsupported)[0], bounds(votes.doubted)[1])
    return _breakdowns(names, domain, estimate, votes, weight, domain)


@dataclass(frozen=True)
class Survey:
    """A sample of the rows as they were when it was drawn, and the edits since.

    `then` has the votes on the rows as drawn, with the labels that they had, and `covered` marks those that
    the sample stands for. `now` has the votes on today's rows, of which `inside` are the ones to estimate.
    `origin` is the row as drawn that each of today's still is, or -1 if it was added or relabelled.
    `unit` ties together the lines of a row with several labels, as drawn.
    """

    then: Votes
    covered: np.ndarray
    sample: Sample
    second: Sample | None
    now: Votes
    inside: np.ndarray
    origin: np.ndarray
    unit: np.ndarray | None = None

    @cached_property
    def kept(self) -> np.ndarray:
        """Today's rows that the sample stands for as they are."""
        return self.inside & (self.origin >= 0) & self.covered[self.origin]

    @cached_property
    def gone(self) -> np.ndarray:
        """The rows as drawn that were deleted or relabelled since."""
        gone = self.covered.copy()
        gone[self.origin[self.kept]] = False
        return gone

    @property
    def new(self) -> np.ndarray:
        return self.inside & ~self.kept

    @property
    def weight(self) -> np.ndarray:
        """How many rows each row as drawn stands for."""
        last = self.second or self.sample
        return last.seen / self.sample.probability / (self.second.probability if self.second else 1)

    @cached_property
    def overall(self) -> Breakdown:
        return self.rates(np.zeros(len(self.origin), dtype=int), np.zeros(len(self.covered), dtype=int), ["all"])[0]

    @cached_property
    def spent(self) -> bool:
        """Whether edits of rows that have no answer have doubled the interval's width."""
        still_there = np.isin(np.arange(len(self.covered)), self.origin)
        unanswered = (~still_there & ~self.then.judged).sum() + (
            self.inside & (self.origin < 0) & ~self.now.judged
        ).sum()
        if not unanswered:
            return False
        if self.overall.unsupported.rate is None:
            return bool(unanswered > _MOST_EDITED_UNANSWERED * len(self.covered))
        # A row that went before its answer was kept counts as failed. That width is the edit's doing too.
        lost = self.gone & self.then.failed
        unedited = replace(
            self,
            then=replace(self.then, asked=self.then.asked & ~lost),
            now=self.then,
            inside=self.covered,
            origin=np.arange(len(self.covered)),
        )
        return self.overall.unsupported.width >= 2 * unedited.overall.unsupported.width

    def rates(self, domain: np.ndarray, domain_then: np.ndarray, names: list[str]) -> list[Breakdown]:
        """Estimates for today's rows: the total as drawn, then each edit, exactly or else as bounds.

        `domain_then` is used for the rows that have gone, and is -1 where their domain has gone too.
        """
        count = len(names)  # one more domain takes whatever is left out
        domain = np.where(self.inside, domain, count)
        before = np.where(self.covered & (domain_then >= 0), domain_then, count)
        before[self.origin[self.kept]] = domain[self.kept]
        then, now = self.then, self.now

        def total_then(values: np.ndarray) -> np.ndarray:
            return np.bincount(before, values, count + 1)

        def total_now(values: np.ndarray) -> np.ndarray:
            return np.bincount(domain, values, count + 1)

        def estimate(hit: np.ndarray) -> Estimate:
            return estimate_shares(hit, self.sample, before, count + 1, self.second, self.unit)

        rows_then, rows = total_then(self.covered), total_now(self.inside)
        rejected, doubted = estimate(then.unsupported), estimate(then.doubted)
        failed = estimate(then.failed).share if then.failed.any() else 0
        share = np.minimum(ratio(rejected.share, 1 - failed), 1)

        least = np.nan_to_num(rejected.low) * rows_then
        least += total_now(self.new & now.unsupported) - total_then(self.gone & (then.unsupported | ~then.asked))
        most = np.fmax(np.nan_to_num(doubted.high, nan=1), rejected.high) * rows_then
        most += total_now(self.new & ~now.supported) - total_then(self.gone & then.doubted)
        # An edit without an answer is taken to leave the share as it was.
        unanswered = total_now(self.new & ~now.judged) - total_then(self.gone & ~then.judged)
        exact = total_now(self.new & now.unsupported) - total_then(self.gone & then.unsupported)
        likely = share * (rows_then + unanswered) + exact

        # Whatever the sample says, every answer about today's rows holds.
        floor, ceiling = total_now(now.unsupported), total_now(~now.supported)
        low, high = (np.clip(bound, floor, ceiling) for bound in (least, most))
        found = Estimate(*(ratio(values, rows) for values in (np.clip(likely, low, high), low, high)))
        return _breakdowns(names, domain, found, then, self.weight * then.judged, before, total_now(now.judged))


def _breakdowns(
    names: list[str],
    domain: np.ndarray,
    estimate: Estimate,
    votes: Votes,
    weight: np.ndarray,
    domain_of_vote: np.ndarray,
    judged: np.ndarray | None = None,
) -> list[Breakdown]:
    count = len(names) + 1
    undecided = weighted_shares(votes.undecided, weight, domain_of_vote, count)[0]
    multi = weighted_shares(sizes(votes.consensus) > 1, weight, domain_of_vote, count)[0]
    rows = np.bincount(domain, minlength=count)
    judged = np.bincount(domain, votes.judged, count) if judged is None else judged
    return [
        Breakdown(
            name,
            int(rows[i]),
            int(judged[i]),
            Rate.of(estimate.share[i], estimate.low[i], estimate.high[i]),
            None if np.isnan(undecided[i]) else float(undecided[i]),
            None if np.isnan(multi[i]) else float(multi[i]),
        )
        for i, name in enumerate(names)
    ]
