"""Each row's acceptable classes, from those who never saw its label. The graph and defensible scores use these."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from casekit.analysis.sets import at, one_hot, ones, sizes


@dataclass(frozen=True)
class BlindSets:
    """By row: the `consensus` set, people's over the judges'; whether anyone was `asked`, and whether one was `given`.

    After a sample, an asked row `stands_for` others, and no row could have stood for more than `heaviest`.
    `weight` is that number where the judges gave a set, and otherwise 0. The sample is `representative` as long as
    none of its rows has been corrected or deleted. Where the set is from a shortlist, `shown` has that.
    """

    consensus: csr_array
    asked: np.ndarray
    given: np.ndarray
    stands_for: np.ndarray
    weight: np.ndarray
    sampled: bool
    heaviest: float
    representative: bool
    shown: csr_array

    def coarsened(self, coarse: np.ndarray) -> "BlindSets":
        """In a taxonomy where class k is `coarse[k]`: a merged class is acceptable if any of its parts is."""
        merge = one_hot(coarse, coarse.max() + 1)
        return replace(self, consensus=ones(self.consensus @ merge), shown=ones(self.shown @ merge))

    def unseen(self, classes: np.ndarray) -> np.ndarray:
        """Marks the rows whose entry in `classes` was not on their shortlist."""
        is_a_class = (classes >= 0) & (classes < self.shown.shape[1])
        return (sizes(self.shown) > 0) & is_a_class & (at(self.shown, classes) == 0)
