"""Why each flagged label is wrong, or seems to be."""

from enum import IntEnum

import numpy as np

from casekit.evidence.evidence import UNEXPLAINED, Evidence
from casekit.evidence.house_rules import answered_pairs


def estimated_causes(evidence: Evidence) -> dict[str, float]:
    return cause_shares(evidence, evidence.review.weight if evidence.review.measured else judges_weight(evidence))


def judges_weight(evidence: Evidence) -> np.ndarray:
    return evidence.panel.sampling_weight * (evidence.panel.votes.judged | evidence.proxy_model.votes.judged)


class Cause(IntEnum):
    NONE = 0
    POLICY = 1  # a house rule, by people's word; or else by a guess, where only the panel has rejected it
    SLIP = 2
    CONTESTED = 3  # only the proxy rejects it, and similar texts are filed the same way


def causes(evidence: Evidence, policy: np.ndarray) -> np.ndarray:
    """A Cause for each label. `policy` is `Evidence.policy`, or `policy_of_all`."""
    flagged = evidence.shown.confirmed | evidence.shown.suspected
    by_rule = evidence.people.today.by_rule | evidence.rulings.spared
    kinds = [by_rule | (_open_to_a_guess(evidence) & (policy == 1)), flagged, evidence.model.contested]
    return np.select(kinds, [Cause.POLICY, Cause.SLIP, Cause.CONTESTED], Cause.NONE)


def _open_to_a_guess(evidence: Evidence) -> np.ndarray:
    """Marks the labels that only the panel rejects, unless people have said what such labels are."""
    unanswered = evidence.answered.rejected_by_panel & ~evidence.rulings.covered
    panel = evidence.panel.votes
    people = evidence.people.votes
    codes = evidence.corpus.labels.code
    for pair in answered_pairs(codes, panel.best, panel.unsupported & people.decided, people.supported):
        if len(pair.changed) > len(pair.kept):
            unanswered &= (codes != pair.label) | (panel.best != pair.reads_like)
    return unanswered


def cause_shares(evidence: Evidence, weight: np.ndarray) -> dict[str, float]:
    """Among the labels that have a cause."""
    policy = evidence.policy
    totals = np.bincount(causes(evidence, policy), weight * (policy != UNEXPLAINED), len(Cause))
    explained = totals.sum() - totals[Cause.NONE]
    return {kind.name.lower(): float(totals[kind] / explained) for kind in Cause if kind and totals[1:].any()}


def count_policy(evidence: Evidence) -> int:
    """Of the labels that only the panel rejects, those that are guessed to be policy."""
    policy = evidence.policy[_open_to_a_guess(evidence)]
    explained = policy[policy != UNEXPLAINED]
    return round(len(policy) * explained.mean()) if len(explained) else 0


def share_filed_as_usual(evidence: Evidence) -> float | None:
    """Of the labels that the panel rejects."""
    policy = evidence.policy
    weight = evidence.panel.sampling_weight * evidence.panel.votes.unsupported * (policy != UNEXPLAINED)
    return float(np.average(policy, weights=weight)) if weight.any() else None
