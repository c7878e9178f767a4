"""Why each flagged label is wrong, or seems to be."""

from enum import IntEnum

import numpy as np

from casekit.analysis.votes import Verdict
from casekit.corpus.keys import uniform
from casekit.results.evidence import Evidence

_MOST_EXPLAINED = 10_000  # which gives each share to within a point


class Cause(IntEnum):
    NONE = 0
    POLICY = 1  # it was rejected, but similar texts are filed the same way
    SLIP = 2
    CONTESTED = 3  # only the screen rejects it, and similar texts are filed the same way


def causes(evidence: Evidence, among: np.ndarray | None = None) -> np.ndarray:
    """A Cause for each label, or only for those that are marked as `among`."""
    wanted = np.ones(len(evidence.corpus.labels), dtype=bool) if among is None else among
    unsupported = evidence.shown.verdict == Verdict.UNSUPPORTED
    cause = np.select([unsupported, evidence.model.contested], [Cause.SLIP, Cause.CONTESTED], Cause.NONE) * wanted
    rejected = np.flatnonzero(evidence.answered.rejected & wanted)
    cause[rejected[evidence.screening.practice.is_policy(rejected)]] = Cause.POLICY
    return cause


def cause_shares(evidence: Evidence, weight: np.ndarray) -> dict[str, float]:
    """Among the labels that have a cause. Past _MOST_EXPLAINED rejected ones, it goes by a seeded sample."""
    among = _explained(evidence, weight > 0, evidence.answered.rejected)
    totals = np.bincount(causes(evidence, among), weight, len(Cause))
    explained = totals.sum() - totals[Cause.NONE]
    return {kind.name.lower(): float(totals[kind] / explained) for kind in Cause if kind and totals[1:].any()}


def share_filed_as_usual(evidence: Evidence) -> float | None:
    """Of the labels that the panel rejects."""
    weight = evidence.panel.stands_for * evidence.panel.votes.unsupported
    rejected = np.flatnonzero(_explained(evidence, weight > 0, weight > 0))
    if not len(rejected):
        return None
    return float(np.average(evidence.screening.practice.is_policy(rejected), weights=weight[rejected]))


def _explained(evidence: Evidence, among: np.ndarray, rejected: np.ndarray) -> np.ndarray:
    if (count := (rejected & among).sum()) <= _MOST_EXPLAINED:
        return among
    return among & (uniform(evidence.corpus.label_keys, "causes", 0) < _MOST_EXPLAINED / count)
