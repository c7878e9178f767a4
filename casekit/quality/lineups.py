"""A line-up: a text's recorded labels, unmarked, among the likeliest other classes and some decoys.

People get one in place of a long list of classes, and hosted judges get a longer one, the shortlist.
"""

from collections.abc import Iterable, Sequence

import numpy as np

_ONE_DECOY_IN = 5
_LEAST_RIVALS = 2  # however many labels a text has


def line_up(
    text: int, recorded: Sequence[int], rivals: Iterable[int], size: int, class_sizes: np.ndarray
) -> tuple[list[int], list[int]]:
    """The classes to show in an order that the `text`'s key decides, and the decoys among them.

    `rivals` come best first. Decoys are other rows' labels, so a label that is out of place is not the only odd one.
    """
    decoy_count = max(1, size // _ONE_DECOY_IN)
    shown = list(dict.fromkeys([*recorded, *rivals]))[: max(size - decoy_count, len(recorded) + _LEAST_RIVALS)]
    chance = class_sizes + 1e-9  # a class with no rows only if there is no other
    chance[shown] = 0
    rng = np.random.default_rng(text % 2**64)
    decoys = []
    if decoy_count := min(decoy_count, len(chance) - len(shown)):
        decoys = rng.choice(len(chance), decoy_count, replace=False, p=chance / chance.sum()).tolist()
    return rng.permutation([*shown, *decoys]).tolist(), decoys
