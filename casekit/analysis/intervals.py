"""Intervals for shares. All are 95% and two-sided."""

from dataclasses import dataclass

import numpy as np

Z = 1.959964


@dataclass(frozen=True)
class Rate:
    """A share with its bounds; all None when there is no row to take it from."""

    rate: float | None
    low: float | None
    high: float | None

    @classmethod
    def of(cls, rate: float, low: float, high: float) -> "Rate":
        return cls(None, None, None) if np.isnan(rate) else cls(float(rate), float(low), float(high))


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """top / bottom, NaN where bottom is 0."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan))


def wilson(share: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's score interval, which keeps its width at 0 and 1."""
    k = ratio(np.asarray(Z**2), np.asarray(rows))
    centre = (share + k / 2) / (1 + k)
    half = np.sqrt(k * np.clip(share * (1 - share), 0, None) + k**2 / 4) / (1 + k)
    return np.clip(centre - half, 0, share), np.clip(centre + half, share, 1)


def weighted_shares(
    hit: np.ndarray, weight: np.ndarray, domain: np.ndarray, domains: int
) -> tuple[np.ndarray, np.ndarray]:
    """The weighted share of hits in each domain, and Kish's effective number of rows behind it."""
    total = np.bincount(domain, weight, domains)
    share = ratio(np.bincount(domain, weight * hit, domains), total)
    return np.minimum(share, 1), np.nan_to_num(ratio(total**2, np.bincount(domain, weight**2, domains)))
