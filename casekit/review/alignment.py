"""Whether answers from elsewhere stand beside the rows that they are about."""

from collections.abc import Callable, Mapping, Sequence, Set
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from casekit.errors import counted

_FEWEST_ANSWERS = 30  # with fewer, a shift can hardly be told from chance
_SHIFTS = (1, -1, 2, -2)  # counting from 0 makes one, and so does counting the header
# For each of three or four sign tests, which must all agree. Together they pass by chance far more seldom.
_LEVEL = 0.025


class Shift(NamedTuple):
    """Of the `answers`, so many `fit` the label that is `rows` further down, and so many `fit_their_own`."""

    rows: int
    answers: int
    fit: int
    fit_their_own: int

    def explain(self, where: str) -> str:
        away = f"{counted(abs(self.rows), 'row')} further {'down' if self.rows > 0 else 'up'}"
        return (
            f"its ids seem to be off by {abs(self.rows)}. Of its {self.answers:,} answers, {self.fit:,} match the "
            f"label {away} in {where}, and {self.fit_their_own:,} match their own row's. Line up the ids and the "
            "answers; nothing was stored."
        )


def find_shift(
    answers: Mapping[str, Set[str]], labels_of: Callable[[list[str]], Mapping[str, Set[str]]], order: Sequence[str]
) -> Shift | None:
    """`answers` are by id, `labels_of` looks up some ids' labels, and `order` has each id once.

    A list of corrections never fits its own rows, and in a sorted file it fits their neighbours. But it then fits
    several of those alike, while shifted answers fit just one. So a shift must also beat the shifts next to it, and
    its opposite.
    """
    places = [place for place, row_id in enumerate(order) if row_id in answers]
    if len(places) < _FEWEST_ANSWERS:
        return None
    given = [answers[order[place]] for place in places]

    @cache
    def fits(rows: int) -> np.ndarray:
        ids = [order[place + rows] if 0 <= place + rows < len(order) else "" for place in places]
        labels = labels_of(ids)
        return np.array([not names.isdisjoint(labels.get(i, ())) for names, i in zip(given, ids, strict=True)])

    for rows in _SHIFTS:
        rivals = (0, rows - 1, rows + 1, -rows)
        if fits(rows).mean() > 0.5 and all(_clearly_more(fits(rows), fits(rival)) for rival in rivals):
            return Shift(rows, len(given), int(fits(rows).sum()), int(fits(0).sum()))
    return None


def _clearly_more(first: np.ndarray, second: np.ndarray) -> bool:
    """The one-sided sign test."""
    return bool(bdtr((second & ~first).sum(), (first != second).sum(), 0.5) < _LEVEL)
