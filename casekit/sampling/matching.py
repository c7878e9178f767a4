"""Finding today's labels among those of an earlier day."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def pair_up(then: Sequence[np.ndarray], now: Sequence[np.ndarray]) -> np.ndarray:
    """For each of today's items, the earlier one that it is, or -1.

    `then` and `now` have a key for each item, from the strictest key to the loosest. Each pairs the items that are
    still unpaired, and among copies the first with the first.
    """
    origin, taken = np.full(len(now[0]), -1), np.zeros(len(then[0]), dtype=bool)
    for old_keys, new_keys in zip(then, now, strict=True):
        old, new = np.flatnonzero(~taken), np.flatnonzero(origin < 0)
        codes, kinds = pd.factorize(np.concatenate([old_keys[old], new_keys[new]]))
        old_kind, new_kind = codes[: len(old)], codes[len(old) :]
        copies = np.bincount(old_kind, minlength=len(kinds))
        by_kind, starts = old[np.argsort(old_kind, kind="stable")], np.cumsum(copies) - copies
        nth_copy = pd.Series(new_kind).groupby(new_kind).cumcount().to_numpy()
        paired = nth_copy < copies[new_kind]
        origin[new[paired]] = by_kind[(starts[new_kind] + nth_copy)[paired]]
        taken[origin[new[paired]]] = True
    return origin
