"""Why each flagged label is wrong, or seems to be."""

from enum import IntEnum

import numpy as np

from casekit.evidence.evidence import UNEXPLAINED, Evidence


def estimated_causes(evidence: Evidence) -> dict[str, float]:
    return cause_shares(evidence, evidence.review.weight if evidence.review.measured else judges_weight(evidence))


def judges_weight(evidence: Evidence) -> np.ndarray:
    return evidence.panel.sampling_weight * (evidence.panel.votes.judged | evidence.proxy_model.votes.judged)


class Cause(IntEnum):
    NONE = 0
    POLICY = 1  # it was rejected, but similar texts are filed the same way
    SLIP = 2
    CONTESTED = 3  # only the proxy rejects it, and similar texts are filed the same way


def causes(evidence: Evidence, policy: np.ndarray) -> np.ndarray:
    """A Cause for each label. `policy` is `Evidence.policy`, or `policy_of_all`."""
    flagged = evidence.shown.confirmed | evidence.shown.suspected
    kinds = [evidence.answered.rejected & (policy == 1), flagged, evidence.model.contested]
    return np.select(kinds, [Cause.POLICY, Cause.SLIP, Cause.CONTESTED], Cause.NONE)


def cause_shares(evidence: Evidence, weight: np.ndarray) -> dict[str, float]:
    """Among the labels that have a cause."""
    policy = evidence.policy
    totals = np.bincount(causes(evidence, policy), weight * (policy != UNEXPLAINED), len(Cause))
    explained = totals.sum() - totals[Cause.NONE]
    return {kind.name.lower(): float(totals[kind] / explained) for kind in Cause if kind and totals[1:].any()}


def count_policy(evidence: Evidence) -> int:
    """Of the labels that people or the panel reject."""
    policy = evidence.policy[evidence.answered.rejected]
    explained = policy[policy != UNEXPLAINED]
    return round(len(policy) * explained.mean()) if len(explained) else 0


def share_filed_as_usual(evidence: Evidence) -> float | None:
    """Of the labels that the panel rejects."""
    policy = evidence.policy
    weight = evidence.panel.sampling_weight * evidence.panel.votes.unsupported * (policy != UNEXPLAINED)
    return float(np.average(policy, weights=weight)) if weight.any() else None
