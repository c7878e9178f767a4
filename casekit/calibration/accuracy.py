"""How well a judge's rejections match people's, on a weighted sample of labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from casekit.stats.intervals import Rate, difference, ratio, wilson

_ALL_SUBSETS_UP_TO = 10  # judges, which is 1,023 panels
_LARGEST_OF_MANY = 3  # with more judges, panels are tried up to this size, and whole
_UNSEEN = 2  # as many events as Agresti and Coull add for a 95% bound
_RESAMPLES = 200
_WORSE_IF_BEHIND_IN = 0.95  # of the resamples


@dataclass(frozen=True)
class Comparison:
    """An entry for each label: whether people found it `wrong`, and how many it stands for.

    The labels of one `text` are one observation. `heaviest` is the most that a text could have stood for.
    """

    wrong: np.ndarray
    weight: np.ndarray
    text: np.ndarray
    heaviest: float

    @property
    def texts(self) -> int:
        return len(np.unique(self.text[self.weight > 0]))

    def share(self, hit: np.ndarray, among: np.ndarray | bool = True) -> Rate:
        """Hájek's estimate, with Wilson's bounds at Kish's effective size.

        That size allows for unseen texts of the heaviest weight: a judge's misses lie where few labels are drawn.
        """
        weight = self.weight * among
        if not weight.any():
            return Rate(None, None, None)
        by_text = np.bincount(self.text, weight)
        kish = by_text.sum() ** 2 / (by_text @ by_text + _UNSEEN * self.heaviest**2)
        size = min(kish + _UNSEEN, np.count_nonzero(by_text))
        share = np.average(hit, weights=weight)
        low, high = wilson(share, size)
        return Rate.of(share, float(low), float(high))

    def sensitivity(self, rejected: np.ndarray) -> Rate:
        return self.share(rejected, among=self.wrong)

    def specificity(self, rejected: np.ndarray) -> Rate:
        return self.share(~rejected, among=~self.wrong)

    def gap(self, first: np.ndarray, second: np.ndarray) -> Rate:
        """The first one's share of the labels less the second's. Only labels on which they differ count."""
        return difference(self.share(first & ~second), self.share(second & ~first))

    def kappa(self, rejected: np.ndarray) -> float | None:
        value = kappas(rejected[None], self.wrong, self.weight[None]).item()
        return None if np.isnan(value) else value


def kappas(rejected: np.ndarray, wrong: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Cohen's kappa with `wrong`, for each row of `rejected` and each row of `weights`."""
    shares = ratio(weights, weights.sum(axis=1, keepdims=True)).T
    by_judge = rejected @ shares
    by_people = wrong @ shares
    by_both = (rejected & wrong) @ shares
    return ratio(2 * (by_both - by_judge * by_people), (by_judge + by_people - 2 * by_judge * by_people).round(12))


def cheapest_good_panel(
    rejected: np.ndarray, answered: np.ndarray, prices: Sequence[float | None], comparison: Comparison
) -> tuple[int, ...]:
    """The cheapest set of judges, the rows of `rejected`, whose majority is not clearly worse than the best set's.

    That is a paired bootstrap of kappa. At equal or unknown prices it is the fewest, and then the best.
    """
    judges = range(len(prices))
    largest = len(prices) if len(prices) <= _ALL_SUBSETS_UP_TO else _LARGEST_OF_MANY
    panels = sorted({tuple(judges), *(some for size in range(largest) for some in combinations(judges, size + 1))})
    members = np.array([np.isin(judges, panel) for panel in panels], dtype=float)
    majority = 2 * (members @ rejected) > members @ answered

    counts = np.random.default_rng(0).poisson(size=(_RESAMPLES, comparison.text.max() + 1))
    resampled = np.nan_to_num(kappas(majority, comparison.wrong, counts[:, comparison.text] * comparison.weight))
    kappa = np.nan_to_num(kappas(majority, comparison.wrong, comparison.weight[None]))[:, 0]
    is_good = (resampled < resampled[kappa.argmax()]).mean(axis=1) < _WORSE_IF_BEHIND_IN

    # An unknown price is never zero, so among known ones it counts as the highest.
    dearest = max((price for price in prices if price), default=1.0)
    cost = (members @ [dearest if price is None else price for price in prices]).round(12)
    return panels[np.lexsort((-kappa, members.sum(axis=1), cost, ~is_good))[0]]
