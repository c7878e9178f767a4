"""From a local model's scores to graded support, and from support to sets."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import expit, logit

from casekit.judges.local.matching import Fit
from casekit.judges.local.models import Model
from casekit.stats.answers import Answers
from casekit.stats.sets import from_marks

# A class is accepted at this support or more, rejected under 1 minus it, and unsure between.
ACCEPT = 0.65
_CELLS = 10_000_000  # compared at once, which bounds the memory


class Grades(NamedTuple):
    """For each text: its support for each class, whether it was read only in part, and perhaps its embedding."""

    support: np.ndarray
    cut: np.ndarray
    embeddings: np.ndarray | None = None


class Grader(Protocol):
    @property
    def models(self) -> Sequence[Model]: ...

    def fit(self, texts: Sequence[str]) -> Fit:
        """Adapt to a sample of the corpus's texts."""

    def judge(self, texts: Sequence[str], fit: Fit) -> Grades: ...


def support_of(scores: np.ndarray, accept: float, reject: float) -> np.ndarray:
    """A logistic curve in each class's gap to the best other class, through the two thresholds.

    Support is ACCEPT at a gap of `accept`, and 1 - ACCEPT at a gap of `reject`.
    """
    best = np.arange(len(scores)), scores.argmax(axis=1)
    gap = scores[best][:, None] - scores
    gap[best] = np.inf
    gap[best] = -gap.min(axis=1)
    slope = float(logit(ACCEPT)) / (reject - accept)
    return expit(slope * (accept + reject) - 2 * slope * gap).astype(np.float16)


def local_answers(name: str, grades: Grades, asked: np.ndarray) -> Answers:
    """Rows that were not `asked` hold zeros."""
    support = grades.support.astype(np.float16, copy=False)
    step = max(1, _CELLS // support.shape[1])

    def at_least(level: float) -> csr_array:
        # The bits of positive floats are in the floats' order, and compare ten times as fast as float16.
        bits = support.view(np.int16)
        least = np.float16(level).view(np.int16)
        return vstack([from_marks(bits[i : i + step] >= least) for i in range(0, len(bits), step)])

    sure = at_least(ACCEPT)
    unsure = at_least(1 - ACCEPT) - sure
    state = asked.astype(np.int8)
    return Answers(name, "local", state, sure, unsure, support, grades.cut, "screen", embeddings=grades.embeddings)
