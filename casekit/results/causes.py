"""Why each flagged label is wrong, or seems to be."""

from enum import IntEnum

import numpy as np

from casekit.analysis.votes import Verdict
from casekit.results.evidence import Evidence


class Cause(IntEnum):
    NONE = 0
    POLICY = 1  # it was rejected, but similar texts are filed the same way
    SLIP = 2
    CONTESTED = 3  # only the screen rejects it, and similar texts are filed the same way


def causes(evidence: Evidence) -> np.ndarray:
    """A Cause for each label."""
    unsupported = evidence.shown.verdict == Verdict.UNSUPPORTED
    cause = np.select([unsupported, evidence.ranking.contested], [Cause.SLIP, Cause.CONTESTED], Cause.NONE)
    rejected = np.flatnonzero(evidence.answered.rejected)
    cause[rejected[evidence.screening.practice.is_policy(rejected)]] = Cause.POLICY
    return cause
