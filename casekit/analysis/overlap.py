"""Pairs of classes that cannot be told apart, and pairs whose boundary is unclear.

Three things speak: the names, the judges' sets, and practice. Each is taken relative to the classes' sizes, so a
small duplicate counts and two large classes that sometimes meet do not.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.stats import rankdata

from casekit.analysis.sets import at, one_hot

_NEGATED = re.compile(r"\b(not|no|non|except|excluding|without|other than|ohne|nicht|sauf|sans|sin)\b[^)]*")
_FILLER = {"and", "or", "of", "the", "a", "und", "et", "y"}
_JUDGEABLE = 5  # with fewer rows, how well practice tells a class apart is noise
_ENOUGH = 10
# For `Pair.apart`, where 0.5 is a coin's toss and 1 is perfect.
_SAME, _NEARLY_SAME, _DISTINCT = 0.6, 0.65, 0.85
_LOOK_AT = 0.2  # the share of a class's rows that must lean to another for the pair to be examined
_MOST_WITH_WORD = 200


@dataclass(frozen=True)
class Pair:
    """Class `a` is the smaller. `names` is "same", "part" or "other".

    `apart` is the chance that practice puts a row of `a` and one of `b` the right way round. `crossing` are their
    rows that read like the other class's, most alike first, and `both` those for which the judges accept both.
    Of the latter, `torn` have that from a panel or people, if these rows are often filed each way.
    `at_home` is the share of `a`'s rows that practice keeps within the pair, and `fit` the larger share of one's
    rows for which the judges accept the other.
    """

    a: int
    b: int
    rows_a: int
    rows_b: int
    names: str
    apart: float
    at_home: float
    fit: float
    crossing: np.ndarray
    both: np.ndarray
    torn: np.ndarray

    @property
    def duplicate(self) -> bool:
        rows, alike = self.rows_a + self.rows_b, max(self.fit, self.at_home) >= 0.5
        if self.names == "same":  # unless word order matters, as in "euro to dollar"
            return rows >= _ENOUGH and (self.rows_a < _ENOUGH or self.apart < _DISTINCT)
        if self.names == "part" and rows >= 2 * _ENOUGH and alike:
            return self.rows_a < _JUDGEABLE or self.apart < _NEARLY_SAME
        upper = self.apart + 1.64 * np.sqrt((1 / self.rows_a + 1 / self.rows_b) / 12)
        by_practice = upper < _SAME and min(self.fit, self.at_home) >= 0.5
        by_sets = len(self.both) >= 0.8 * rows and self.apart < _NEARLY_SAME
        return self.rows_a >= _ENOUGH and (by_practice or by_sets)

    @property
    def blurred(self) -> bool:
        crossed = len(self.crossing) >= max(_ENOUGH, _LOOK_AT * self.rows_a)
        return self.rows_a >= _ENOUGH and crossed and self.apart < _DISTINCT


def name_words(name: str) -> frozenset[str]:
    """Without order, plurals and what the name rules out. A negation stays whole, as one word."""
    name = name.casefold().replace("_", " ").replace("(s)", "")
    words = re.findall(r"\w+|[+<>%]", _NEGATED.sub(" ", name))
    negations = ["-".join(re.findall(r"\w+", found[0])) for found in _NEGATED.finditer(name)]
    return frozenset([*(re.sub(r"(?<=\w\w\w)s$", "", word) for word in words if word not in _FILLER), *negations])


def pairs(
    names: Sequence[str], labels: np.ndarray, practice: csr_array, sets: csr_array, trusted: np.ndarray
) -> Iterator[Pair]:
    """Those worth a look. `practice` has each row's leave-one-out scores, and `sets` its acceptable classes.

    `trusted` marks the sets that come from a panel or people.
    """
    words, counts = [*map(name_words, names)], np.bincount(labels, minlength=len(names))
    usual = practice.argmax(axis=1)
    members = np.split(np.argsort(labels, kind="stable"), np.cumsum(counts)[:-1])
    leaning = csr_array(one_hot(labels, len(names)).T @ (one_hot(usual, len(names)) + sets)).tocoo()
    strong = leaning.data >= np.maximum(_JUDGEABLE, _LOOK_AT * counts[leaning.row])
    found = {*zip(leaning.row[strong].tolist(), leaning.col[strong].tolist(), strict=True), *_named_alike(words)}
    for a, b in sorted({tuple(sorted(pair, key=lambda k: (counts[k], -k))) for pair in found}):
        if a == b or not counts[a] or counts[a] + counts[b] < _ENOUGH:
            continue
        rows = np.concatenate([members[a], members[b]])
        is_a, scores, accepted = labels[rows] == a, practice[rows], sets[rows]
        lead = at(scores, np.full(len(rows), a)) - at(scores, np.full(len(rows), b))
        fits_a, fits_b = (at(accepted, np.full(len(rows), k)) > 0 for k in (a, b))
        crossing = np.flatnonzero(usual[rows] == np.where(is_a, b, a))
        torn = fits_a & fits_b & trusted[rows]
        each_way = min((torn & is_a).sum(), (torn & ~is_a).sum()) >= max(_ENOUGH, _LOOK_AT * torn.sum())
        yield Pair(
            a,
            b,
            int(counts[a]),
            int(counts[b]),
            "same" if words[a] == words[b] else "part" if words[a] < words[b] or words[b] < words[a] else "other",
            apart=float((rankdata(lead)[is_a].mean() - (counts[a] + 1) / 2) / counts[b]),
            at_home=float(np.isin(usual[members[a]], [a, b]).mean()),
            fit=float(max(fits_b[is_a].mean(), fits_a[~is_a].mean())),
            crossing=rows[crossing[np.argsort(-np.abs(lead[crossing]), kind="stable")]],
            both=rows[fits_a & fits_b],
            torn=rows[torn & each_way],
        )


def _named_alike(words: Sequence[frozenset[str]]) -> Iterator[tuple[int, int]]:
    """Pairs in which one name has all the words of the other, found through its rarest word."""
    frequency, having = Counter(word for own in words for word in own), dict[str, list[int]]()
    for k, own in enumerate(words):
        for word in own:
            having.setdefault(word, []).append(k)
    for k, own in enumerate(words):
        others = having[min(sorted(own), key=frequency.__getitem__)] if own else []
        yield from ((k, other) for other in others[:_MOST_WITH_WORD] if own <= words[other])


def merge_groups(duplicates: Sequence[Pair]) -> dict[int, list[Pair]]:
    """For each class that stays, the pairs that lead into it. A class joins only one other, so no chain runs on."""
    chosen: dict[int, Pair] = {}
    for pair in sorted(duplicates, key=lambda pair: (pair.names != "same", -pair.rows_b)):
        chosen.setdefault(pair.a, pair)
    found: dict[int, list[Pair]] = {}
    for pair in chosen.values():
        target = pair.b
        while target in chosen:
            target = chosen[target].b
        found.setdefault(target, []).append(pair)
    return found
