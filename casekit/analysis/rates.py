"""Unsupported-label rates, overall or by any grouping of rows."""

from dataclasses import dataclass

import numpy as np

from casekit.analysis.estimate import Sample, estimate_shares
from casekit.analysis.intervals import Rate, weighted_shares, wilson
from casekit.analysis.sets import sizes
from casekit.analysis.votes import Votes


@dataclass(frozen=True)
class Breakdown:
    """`unsupported.low` bounds the unsupported share; `unsupported.high` that plus the undecided."""

    name: str
    rows: int
    judged: int
    unsupported: Rate
    undecided: float | None
    multi_label: float | None


def rates(
    votes: Votes,
    domain: np.ndarray,
    names: list[str],
    sample: Sample | None = None,
    second: Sample | None = None,
    design_effect: float = 1.0,
) -> list[Breakdown]:
    """With a `sample`, estimates for all rows of this corpus; without, Wilson intervals for rows like these."""
    count = len(names)
    last = second or sample
    seen = last.seen if last else votes.judged
    weight = seen / (sample.probability if sample else 1) / (second.probability if second else 1)

    def share(hit: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if sample:
            return estimate_shares(hit, sample, domain, count, second)
        value, rows = weighted_shares(hit, weight, domain, count)
        return value, *wilson(value, rows / design_effect)

    rate, low, own_high = share(votes.unsupported)
    high = np.maximum(own_high, share(votes.unsupported | votes.undecided)[2])
    undecided = weighted_shares(votes.undecided, weight, domain, count)[0]
    multi = weighted_shares(sizes(votes.consensus) > 1, weight, domain, count)[0]
    rows, judged = np.bincount(domain, minlength=count), np.bincount(domain, seen, count)
    return [
        Breakdown(
            name,
            int(rows[i]),
            int(judged[i]),
            Rate.of(rate[i], low[i], high[i]),
            float(undecided[i]) if judged[i] else None,
            float(multi[i]) if judged[i] else None,
        )
        for i, name in enumerate(names)
    ]
