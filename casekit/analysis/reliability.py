"""Agreement among reviewers."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.sparse import vstack

from casekit.analysis.answers import Answers
from casekit.analysis.sets import distinct, jaccard, sizes


def krippendorff_alpha(reviewers: Sequence[Answers], weight: np.ndarray) -> float | None:
    """1 - observed / expected disagreement, with Jaccard distance between sets.

    It takes the rows that two or more reviewers answered. None if there are none, or every answer is alike.
    """
    coders = np.sum([reviewer.answered for reviewer in reviewers], axis=0)
    rows = np.flatnonzero((coders >= 2) & (weight > 0))
    if not len(rows):
        return None
    weight, coders = weight[rows] / weight[rows].mean(), coders[rows]
    answers = [(reviewer.accept[rows], reviewer.answered[rows]) for reviewer in reviewers]
    observed = sum(
        float((2 * weight * a_answered * b_answered / (coders - 1)) @ (1 - jaccard(a, b)))
        for (a, a_answered), (b, b_answered) in combinations(answers, 2)
    )
    sets, of_answer = distinct(vstack([accept[answered] for accept, answered in answers], format="csr"))
    counts = np.bincount(of_answer, np.concatenate([weight[answered] for _, answered in answers]))
    shared = (sets @ sets.T).toarray()
    either = sizes(sets)[:, None] + sizes(sets) - shared
    distance = (either - shared) / np.maximum(either, 1)
    expected = counts @ distance @ counts / (counts.sum() - 1)
    return float(1 - observed / expected) if expected > 0 else None
