"""Why each flagged label is wrong, or seems to be."""

from enum import IntEnum

import numpy as np

from casekit.corpus.keys import uniform
from casekit.results.evidence import Evidence

_MOST_EXPLAINED = 10_000  # which gives each share to within a point
UNEXPLAINED = -1


class Cause(IntEnum):
    NONE = 0
    POLICY = 1  # it was rejected, but similar texts are filed the same way
    SLIP = 2
    CONTESTED = 3  # only the proxy rejects it, and similar texts are filed the same way


def causes(evidence: Evidence, policy: np.ndarray | None = None) -> np.ndarray:
    """A Cause for each label. Without `policy`, as `looks_like_policy` gives it, every one is worked out."""
    policy = looks_like_policy(evidence, most=len(evidence.corpus.labels)) if policy is None else policy
    flagged = evidence.shown.confirmed | evidence.shown.suspected
    kinds = [evidence.answered.rejected & (policy == 1), flagged, evidence.model.contested]
    return np.select(kinds, [Cause.POLICY, Cause.SLIP, Cause.CONTESTED], Cause.NONE)


def looks_like_policy(evidence: Evidence, most: int = _MOST_EXPLAINED) -> np.ndarray:
    """1 for a rejected label that similar texts have too, and else 0. Past `most` such, it goes by a seeded sample.

    The labels outside that sample are UNEXPLAINED.
    """
    corpus = evidence.corpus
    rejected = evidence.answered.rejected | evidence.panel.votes.unsupported

    def explain() -> np.ndarray:
        policy = np.zeros(len(rejected), dtype=np.int8)
        if rejected.sum() > most:
            policy[uniform(corpus.label_keys, "causes", 0) >= most / rejected.sum()] = UNEXPLAINED
        labels = np.flatnonzero(rejected & (policy != UNEXPLAINED))
        policy[labels] = evidence.proxy_model.out_of_sample.is_policy(labels)
        return policy

    return corpus.pinned_or("policy", explain)


def cause_shares(evidence: Evidence, weight: np.ndarray) -> dict[str, float]:
    """Among the labels that have a cause."""
    policy = looks_like_policy(evidence)
    totals = np.bincount(causes(evidence, policy), weight * (policy != UNEXPLAINED), len(Cause))
    explained = totals.sum() - totals[Cause.NONE]
    return {kind.name.lower(): float(totals[kind] / explained) for kind in Cause if kind and totals[1:].any()}


def count_policy(evidence: Evidence) -> int:
    """Of the labels that people or the panel reject."""
    policy = looks_like_policy(evidence)[evidence.answered.rejected]
    explained = policy[policy != UNEXPLAINED]
    return round(len(policy) * explained.mean()) if len(explained) else 0


def share_filed_as_usual(evidence: Evidence) -> float | None:
    """Of the labels that the panel rejects."""
    policy = looks_like_policy(evidence)
    weight = evidence.panel.sampling_weight * evidence.panel.votes.unsupported * (policy != UNEXPLAINED)
    return float(np.average(policy, weights=weight)) if weight.any() else None
