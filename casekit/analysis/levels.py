"""Verdicts at a higher level of a taxonomy: "wrong subcategory" is not yet "wrong department"."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from casekit.analysis.answers import Answers
from casekit.analysis.sets import one_hot, ones, only_rows, sizes
from casekit.analysis.votes import Votes, count_votes


def lifted(votes: Votes, judges: Sequence[Answers], labels: np.ndarray, ancestor: np.ndarray) -> Votes:
    """`votes` with each class replaced by its `ancestor`, which a judge accepts if it accepts any class under it.

    The judges are counted again, since two who name different children agree on the parent. A label is never
    worse off than at the level below. A judge for whom nothing on a shortlist fits says nothing of the ancestor:
    the right class may be a sibling that it was not shown.
    """
    to_ancestor = one_hot(ancestor, ancestor.max() + 1)
    lifted_judges = []
    for judge in judges:
        accept = ones(judge.accept @ to_ancestor)
        unsure = only_rows(one_hot(ancestor[labels], to_ancestor.shape[1]), _found_nothing(judge))
        if judge.unsure is not None:
            unsure += ones(ones(judge.unsure @ to_ancestor) - accept)
        lifted_judges.append(Answers(judge.name, judge.kind, judge.state, accept, unsure))
    above = count_votes(lifted_judges, ancestor[labels], to_ancestor.shape[1])
    return replace(above, verdict=np.minimum(above.verdict, votes.verdict))


def _found_nothing(judge: Answers) -> np.ndarray:
    return judge.answered & judge.partial & (sizes(judge.accept) == 0)
