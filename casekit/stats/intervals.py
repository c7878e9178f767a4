"""Intervals for shares. All are 95% and two-sided."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaincinv

Z = 1.959964  # the normal distribution's 97.5th percentile
# Up to this many events, Wilson's lower bound is too high: at half an expected event it covers only 91%.
_FEW_EVENTS = 3.5


@dataclass(frozen=True)
class Rate:
    """A share from 0 to 1, or a difference of two shares, with its 95% interval. All are null with too few answers."""

    rate: float | None
    """The estimate."""
    low: float | None
    """The lower bound."""
    high: float | None
    """The upper bound."""

    @classmethod
    def of(cls, rate: float, low: float, high: float) -> "Rate":
        return cls(None, None, None) if np.isnan(rate) else cls(float(rate), float(low), float(high))

    @property
    def width(self) -> float:
        """With no row to go by, the share could be anything."""
        return 1.0 if self.low is None or self.high is None else self.high - self.low


def ratio(numerator: Any, denominator: Any) -> np.ndarray:
    """NaN where the denominator is 0."""
    return np.asarray(numerator / np.where(denominator > 0, denominator, np.nan))


def difference(first: Rate, second: Rate) -> Rate:
    """The first less the second, with Newcombe's bounds: on each side, the two distances add in squares."""
    if first.rate is None or second.rate is None:
        return Rate(None, None, None)
    gap = first.rate - second.rate
    below = np.hypot(first.rate - (first.low or 0), (second.high or 0) - second.rate)
    above = np.hypot((first.high or 0) - first.rate, second.rate - (second.low or 0))
    return Rate.of(gap, gap - below, gap + above)


def wilson(share: Any, rows: Any) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's score interval, which keeps its width at 0 and 1:
    (p + k/2 ± √(k p (1 - p) + k²/4)) / (1 + k), k = Z²/n.

    Near either end it takes the Poisson bound instead: the "modified Wilson" of Brown, Cai and DasGupta (2001).
    """
    return _wilson_low(share, rows), 1 - _wilson_low(1 - share, rows)


def _wilson_low(share: Any, rows: Any) -> np.ndarray:
    k = ratio(Z**2, rows)
    centre = (share + k / 2) / (1 + k)
    half_width = np.sqrt(k * np.clip(share * (1 - share), 0, None) + k**2 / 4) / (1 + k)
    events = share * rows
    poisson_low = ratio(gammaincinv(np.maximum(events, 1e-9), 0.05), rows)
    low = np.where(events <= _FEW_EVENTS, np.minimum(centre - half_width, poisson_low), centre - half_width)
    return np.clip(low, 0, share)


def score_reach(variance: Any, growth: Any) -> np.ndarray:
    """How far the truth can lie from an estimate, if lying d away would add d * `growth` to its variance.

    This inverts a score test, d² = Z² (variance + d * growth). With no variance at all it is still Z² * growth,
    so a sample that happens to hold no error has width.
    """
    return np.asarray(Z**2 * growth / 2 + np.sqrt(Z**4 * growth**2 / 4 + Z**2 * variance))


def design_effects(
    error: np.ndarray, weight: np.ndarray, domain: np.ndarray, domains: int, unit: np.ndarray
) -> np.ndarray:
    """By domain, how much the variance grows because the lines of a `unit` are seen together, and err together.

    This is the design effect of cluster sampling: Σ_units (Σ weight * error)² / Σ_lines (weight * error)², and at
    least 1. Two imaginary errors that each fill a whole unit are added, so that a sample with few errors assumes
    the worst.
    """
    cells, cell = np.unique(unit.astype(np.int64) * domains + domain, return_inverse=True)
    cell_domain = cells % domains

    def squares_by_unit(values: np.ndarray) -> np.ndarray:
        return np.bincount(cell_domain, np.bincount(cell, values) ** 2, domains)

    def squares_by_line(values: np.ndarray) -> np.ndarray:
        return np.bincount(domain, values**2, domains)

    imagined_rate = ratio(2, np.bincount(domain, weight > 0, domains))
    clustered = squares_by_unit(weight * error) + imagined_rate * squares_by_unit(weight)
    independent = squares_by_line(weight * error) + imagined_rate * squares_by_line(weight)
    return np.fmax(ratio(clustered, independent), 1)


def weighted_shares(
    hit: np.ndarray, weight: np.ndarray, domain: np.ndarray, domains: int, heaviest: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """The weighted share of hits in each domain, and the effective number of rows behind it.

    That number is the total weight over the `heaviest` that any row could have had, drawn or not. Kish's would be
    larger, and holds only if hits do not gather on heavy rows, which is what a misleading proxy makes them do.
    """
    total = np.bincount(domain, weight, domains)
    share = np.minimum(ratio(np.bincount(domain, weight * hit, domains), total), 1)
    return share, np.nan_to_num(ratio(total, max(heaviest, weight.max(initial=0))))


class WeightedCounts(NamedTuple):
    """Sums over the observations in each cell: of their weights and of those squared, for all and for the hits."""

    weight: np.ndarray
    hits: np.ndarray
    squares: np.ndarray
    hit_squares: np.ndarray

    @classmethod
    def of(
        cls, hit: np.ndarray, weight: np.ndarray, cell: np.ndarray, cells: int, unit: np.ndarray | None = None
    ) -> "WeightedCounts":
        """The lines of one `unit` in a cell are one observation."""
        hits = weight * hit
        if unit is not None:
            observations, of_line = np.unique(unit.astype(np.int64) * cells + cell, return_inverse=True)
            weight = np.bincount(of_line, weight)
            hits = np.bincount(of_line, hits)
            cell = observations % cells
        return cls(*(np.bincount(cell, values, cells) for values in (weight, hits, weight**2, weight * hits)))

    @property
    def rate(self) -> np.ndarray:
        return ratio(self.hits, self.weight).clip(0, 1)

    @property
    def size(self) -> np.ndarray:
        """Kish's effective sample size, or Korn and Graubard's if the hits gather on heavy observations."""
        rate = np.nan_to_num(self.rate)
        residuals = self.hit_squares * (1 - 2 * rate) + rate**2 * self.squares
        squares = np.fmax(self.squares, ratio(residuals, (rate * (1 - rate)).round(12)))
        return np.nan_to_num(ratio(self.weight**2, squares))

    def at(self, cells: Any) -> "WeightedCounts":
        return WeightedCounts(*(values[cells] for values in self))

    def summed(self, into: np.ndarray, cells: int) -> "WeightedCounts":
        return WeightedCounts(*(np.bincount(into, values, cells) for values in self))

    def total(self) -> "WeightedCounts":
        return WeightedCounts(*(values.sum() for values in self))

    def less(self, other: "WeightedCounts") -> "WeightedCounts":
        """Rounded, so that nothing less itself leaves a trace."""
        return WeightedCounts(*(np.round(mine - theirs, 9).clip(0) for mine, theirs in zip(self, other, strict=True)))
