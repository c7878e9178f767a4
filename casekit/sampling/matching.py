"""Finding today's rows among the rows that a sample was drawn from."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def pair_rows(then: Sequence[np.ndarray], now: Sequence[np.ndarray], drawn: np.ndarray) -> np.ndarray:
    """For each of today's rows, the earlier row that it is, or -1.

    `then` and `now` have a key for each row, from the strictest key to the loosest; each pairs the rows that
    are still unpaired, in order. Where some copies of a row have gone, the `drawn` ones are taken to be those,
    because theirs is the edit whose effect is known.
    """
    origin, taken = np.full(len(now[0]), -1), np.zeros(len(then[0]), dtype=bool)
    for old_keys, new_keys in zip(then, now, strict=True):
        old, new = np.flatnonzero(~taken), np.flatnonzero(origin < 0)
        codes, kinds = pd.factorize(np.concatenate([old_keys[old], new_keys[new]]))
        old_kind, new_kind = codes[: len(old)], codes[len(old) :]
        copies, copies_now = (np.bincount(kind, minlength=len(kinds)) for kind in (old_kind, new_kind))
        last = drawn[old] & (copies > copies_now)[old_kind]
        in_order = old[np.lexsort((last, old_kind))]
        rank = pd.Series(new_kind).groupby(new_kind).cumcount().to_numpy()
        paired = rank < copies[new_kind]
        starts = np.cumsum(copies) - copies
        origin[new[paired]] = in_order[(starts[new_kind] + rank)[paired]]
        taken[origin[new[paired]]] = True
    return origin
