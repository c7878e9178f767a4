"""Pairs of classes that cannot be told apart, and pairs whose boundary is unclear.

Three things speak: the names, the judges' sets, and the out-of-sample model. Each is taken relative to the classes'
sizes, so a small duplicate counts and two large classes that sometimes meet do not.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.stats import rankdata

from casekit.quality.name_words import name_words
from casekit.stats.sets import at, one_hot

_MOST_WITH_WORD = 200  # names compared with each name, which bounds the time on a long class list
_Z_ONE_SIDED = 1.64  # for a 95% upper bound


@dataclass(frozen=True)
class OverlapThresholds:
    """None is fitted. `benchmarks.product.taxonomy` lists the merges that they give on Gainesville, MSHA and Konstanz.

    An AUC of 0.5 is a coin's toss, and 1 is perfect.
    """

    same_auc: float = 0.6  # surely under this, two classes may be one whatever their names
    nearly_same_auc: float = 0.65  # enough if the names or the judges' sets say so too
    distinct_auc: float = 0.85  # from this on, the out-of-sample model tells them apart whatever their names
    min_rows_for_auc: int = 5  # with fewer rows, how well the out-of-sample model tells a class apart is noise
    min_rows: int = 10  # behind any piece of advice
    leaning_share: float = 0.2  # of a class's rows, which must lean to another for the pair to be examined
    alike_share: float = 0.5  # for `Pair.fit` and `Pair.at_home`
    both_accepted_share: float = 0.8  # of the pair's rows, for the judges' sets to call it one class


OVERLAP = OverlapThresholds()


@dataclass(frozen=True)
class Pair:
    """Class `a` is the smaller. `names` is "same", "part" or "other".

    `auc` is the area under the out-of-sample model's ROC curve: the chance that it puts a row of `a` and one of `b` the
    right way round. `crossing` are their rows that read like the other class's, most alike first, and `both` those for
    which the judges accept both. Of the latter, `torn` have that from a panel or people, if these rows are often filed
    each way. `at_home` is the share of `a`'s rows that the out-of-sample model keeps within the pair, and `fit` the
    larger share of one's rows for which the judges accept the other.
    """

    a: int
    b: int
    rows_a: int
    rows_b: int
    names: str
    auc: float
    at_home: float
    fit: float
    crossing: np.ndarray
    both: np.ndarray
    torn: np.ndarray

    @property
    def duplicate(self) -> bool:
        rows = self.rows_a + self.rows_b
        enough = OVERLAP.min_rows
        if self.names == "same":  # unless word order matters, as in "euro to dollar"
            return rows >= enough and (self.rows_a < enough or self.auc < OVERLAP.distinct_auc)
        if self.names == "part" and rows >= 2 * enough and max(self.fit, self.at_home) >= OVERLAP.alike_share:
            return self.rows_a < OVERLAP.min_rows_for_auc or self.auc < OVERLAP.nearly_same_auc
        auc_error = np.sqrt((1 / self.rows_a + 1 / self.rows_b) / 12)  # its standard error, were the classes one
        surely_same = self.auc + _Z_ONE_SIDED * auc_error < OVERLAP.same_auc
        by_model = surely_same and min(self.fit, self.at_home) >= OVERLAP.alike_share
        by_sets = len(self.both) >= OVERLAP.both_accepted_share * rows and self.auc < OVERLAP.nearly_same_auc
        return self.rows_a >= enough and (by_model or by_sets)

    @property
    def blurred(self) -> bool:
        crossed = len(self.crossing) >= max(OVERLAP.min_rows, OVERLAP.leaning_share * self.rows_a)
        return self.rows_a >= OVERLAP.min_rows and crossed and self.auc < OVERLAP.distinct_auc


def pairs(
    names: Sequence[str],
    labels: np.ndarray,
    scores: csr_array,
    sets: csr_array,
    trusted: np.ndarray,
    codes: Sequence[str] = (),
) -> Iterator[Pair]:
    """Those worth a look. `scores` has each row's from the out-of-sample model, and `sets` its acceptable classes.

    `trusted` marks the sets that come from a panel or people. A codebook means classes with different `codes` to
    differ, however alike it names them, so only their texts can speak for a merge.
    """
    words = [*map(name_words, names)]
    counts = np.bincount(labels, minlength=len(names))
    usual = scores.argmax(axis=1)
    members = np.split(np.argsort(labels, kind="stable"), np.cumsum(counts)[:-1])
    candidates = {*_leaning(labels, usual, sets, counts), *_named_alike(words)}
    smaller_first = {tuple(sorted(pair, key=lambda k: (counts[k], -k))) for pair in candidates}
    for a, b in sorted(smaller_first):
        if a == b or not counts[a] or counts[a] + counts[b] < OVERLAP.min_rows:
            continue
        rows = np.concatenate([members[a], members[b]])
        is_a = labels[rows] == a
        of_pair = scores[rows]
        accepted = sets[rows]
        lead = at(of_pair, np.full(len(rows), a)) - at(of_pair, np.full(len(rows), b))
        fits_a, fits_b = (at(accepted, np.full(len(rows), k)) > 0 for k in (a, b))
        crossing = np.flatnonzero(usual[rows] == np.where(is_a, b, a))
        torn = fits_a & fits_b & trusted[rows]
        rarer_way = min((torn & is_a).sum(), (torn & ~is_a).sum())
        each_way = rarer_way >= max(OVERLAP.min_rows, OVERLAP.leaning_share * torn.sum())
        is_official = bool(codes and codes[a] and codes[b] and codes[a] != codes[b])
        yield Pair(
            a,
            b,
            int(counts[a]),
            int(counts[b]),
            "other" if is_official else _name_relation(words[a], words[b]),
            auc=_auc(lead, is_a),
            at_home=float(np.isin(usual[members[a]], [a, b]).mean()),
            fit=float(max(fits_b[is_a].mean(), fits_a[~is_a].mean())),
            crossing=rows[crossing[np.argsort(-np.abs(lead[crossing]), kind="stable")]],
            both=rows[fits_a & fits_b],
            torn=rows[torn & each_way],
        )


def _auc(scores: np.ndarray, positive: np.ndarray) -> float:
    """The area under the ROC curve, by Mann and Whitney's U: (positives' mean rank - (n₊ + 1) / 2) / n₋."""
    mean_rank = rankdata(scores)[positive].mean()
    return float((mean_rank - (positive.sum() + 1) / 2) / (~positive).sum())


def _name_relation(a: frozenset[str], b: frozenset[str]) -> str:
    if a == b:
        return "same"
    return "part" if a < b or b < a else "other"


def _leaning(labels: np.ndarray, usual: np.ndarray, sets: csr_array, counts: np.ndarray) -> Iterator[tuple[int, int]]:
    """Pairs in which the out-of-sample model or the judges give many rows of the first class to the second."""
    classes = len(counts)
    leaning = csr_array(one_hot(labels, classes).T @ (one_hot(usual, classes) + sets)).tocoo()
    strong = leaning.data >= np.maximum(OVERLAP.min_rows_for_auc, OVERLAP.leaning_share * counts[leaning.row])
    return zip(leaning.row[strong].tolist(), leaning.col[strong].tolist(), strict=True)


def _named_alike(names: Sequence[frozenset[str]]) -> Iterator[tuple[int, int]]:
    """Pairs in which one name has all the words of the other, found through its rarest word."""
    frequency = Counter(word for words in names for word in words)
    classes_with: dict[str, list[int]] = {}
    for k, words in enumerate(names):
        for word in words:
            classes_with.setdefault(word, []).append(k)
    for k, words in enumerate(names):
        if words:
            rarest = min(sorted(words), key=frequency.__getitem__)
            yield from ((k, other) for other in classes_with[rarest][:_MOST_WITH_WORD] if words <= names[other])


def merge_groups(duplicates: Sequence[Pair]) -> dict[int, list[Pair]]:
    """For each class that stays, the pairs that lead into it. A class joins only one other, so no chain runs on."""
    merge_of: dict[int, Pair] = {}
    for pair in sorted(duplicates, key=lambda pair: (pair.names != "same", -pair.rows_b)):
        merge_of.setdefault(pair.a, pair)
    by_target: dict[int, list[Pair]] = {}
    for pair in merge_of.values():
        target = pair.b
        while target in merge_of:
            target = merge_of[target].b
        by_target.setdefault(target, []).append(pair)
    return by_target
