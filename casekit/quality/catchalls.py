"""The excluded catch-all rows: a class for those that have one, and candidate new classes among the rest."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import block_diag, csr_array

from casekit.corpus.corpus import Corpus, Status
from casekit.corpus.indices import ByText
from casekit.corpus.keys import is_among
from casekit.corpus.masking import mask
from casekit.quality.class_model import ClassModel, graded
from casekit.quality.name_words import name_words
from casekit.quality.new_classes import apartness, closeness, groups
from casekit.quality.out_of_sample import OutOfSample, unit_vectors
from casekit.quality.phrases import phrase_counts, typical_phrases
from casekit.stats.answers import Answers
from casekit.stats.ridge import out_of_sample_scores


@dataclass(frozen=True)
class CatchAllParameters:
    """`benchmarks.product.taxonomy` and `benchmarks.product.catch_alls` chose these, on small and large catch-alls."""

    least_probability: float = 0.5  # a class is suggested if it is likelier than all others together
    # There is always a best class, even for a thank-you note. So the class must also hold a text as close as this
    # share of filed texts, the loneliest, have in theirs.
    loneliest_share: float = 0.05
    # A large catch-all holds whole topics, so there the catch-all competes as a class of its own. The share of similar
    # texts that the class must have rises from none to `against_catch_all`, between these shares of the file.
    small_catch_all: float = 0.1
    large_catch_all: float = 0.4
    against_catch_all: float = 0.55
    # A class without rows starts from the texts that the proxy is surest of, and takes those whose mean cosine
    # to them is this share of their own, and no less than the least.
    seeds: int = 10
    like_the_seeds: float = 0.75
    least_like_the_seeds: float = 0.15
    at_home: float = 0.7  # with this share of similar texts under one class, a text needs no new one
    # The apartness from which a text, and a group on average, has no home.
    text_apartness: float = 0.35
    group_apartness: float = 0.3
    least_texts: int = 6  # in a new class
    # The mean cosine of two texts in a new class. Character n-grams put the same texts further apart.
    likeness: float = 0.42
    likeness_by_spelling: float = 0.2
    # Long texts on one subject are less alike. So that is lowered, to this part of it at most, until the groups hold
    # a share of the texts without a class. A small catch-all may be one broad class, and a large one is many topics.
    loosest: float = 0.25
    held_if_small: float = 0.8
    held_if_large: float = 0.3


CATCH_ALLS = CatchAllParameters()
_MOST_COMPARED = 4000  # catch-alls, and twice as many filed rows: clustering is quadratic
_DIMENSIONS = 1024
_PENALTY = 1.0
_TEXTS_FOR_PHRASES = 300  # a group's most typical ones
_TEXTS_ELSEWHERE = 1500  # of each kind, which show how common a phrase is in general
_BLOCK = 10_000  # rows whose vectors are held at once


@dataclass(frozen=True)
class Candidate:
    """Catch-all `rows` that belong together, the most typical first."""

    rows: np.ndarray
    phrases: list[str]


@dataclass(frozen=True)
class CatchAlls:
    """Rows go by their number in `corpus.texts`.

    `suggested` has a class for each text, or -1: only catch-all rows get one, and none of the `candidates`.
    `surest_first` has the rows with a suggestion, one for all copies of a text.
    """

    suggested: ByText
    surest_first: np.ndarray
    candidates: list[Candidate]


class _Space:
    """The vectors by which texts are compared, and the `filed` and the catch-all rows (`compared`) to compare with."""

    def __init__(self, out_of_sample: OutOfSample) -> None:
        corpus = out_of_sample.corpus
        self._out_of_sample = out_of_sample
        rows = _catch_all_rows(corpus)
        self.keys = out_of_sample.text_keys
        distinct = np.unique(self.keys[rows], return_index=True)[1]  # in the keys' order, which is random
        self.compared = rows[distinct[:_MOST_COMPARED]]
        self.filed = out_of_sample.training_rows[: 2 * _MOST_COMPARED]
        self.filed_codes = corpus.labels.code[corpus.labels.first[self.filed]]
        features = out_of_sample.features(self.filed, _DIMENSIONS)
        self._centre = features.mean(axis=0)
        self.filed_vectors = unit_vectors(features - self._centre)
        if out_of_sample.embeddings is not None:
            self._usual_embedding = unit_vectors(out_of_sample.embeddings[np.append(self.filed, self.compared)]).mean(
                axis=0
            )

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        return unit_vectors(self._out_of_sample.features(rows, _DIMENSIONS) - self._centre)

    def topics(self, rows: np.ndarray) -> np.ndarray:
        """Vectors for what the texts are about: their embeddings alone, centred, if there are any."""
        if self._out_of_sample.embeddings is None:
            return self.vectors(rows)
        return unit_vectors(unit_vectors(self._out_of_sample.embeddings[rows]) - self._usual_embedding)


def sort_catch_alls(model: ClassModel) -> CatchAlls:
    """The `model` is of the recorded labels."""
    out_of_sample = model.out_of_sample
    proxy = model.proxy
    corpus = out_of_sample.corpus
    if not len(_catch_all_rows(corpus)) or not len(corpus):  # no text is like the filed ones if there are none
        return CatchAlls(np.full(len(corpus.texts), -1), np.zeros(0, dtype=int), [])
    inputs = out_of_sample.content, proxy and (proxy.state, proxy.accept, proxy.support)
    kept = corpus.cache.arrays("catch-alls", inputs, lambda: _as_arrays(_sorted(model)))
    candidates = [Candidate(np.array(rows), phrases) for rows, phrases in json.loads(str(kept["candidates"]))]
    return CatchAlls(kept["suggested"], kept["surest_first"], candidates)


def _catch_all_rows(corpus: Corpus) -> np.ndarray:
    return np.flatnonzero(corpus.status == Status.CATCH_ALL)


def _as_arrays(result: CatchAlls) -> dict[str, np.ndarray]:
    candidates = json.dumps([(candidate.rows.tolist(), candidate.phrases) for candidate in result.candidates])
    return {"suggested": result.suggested, "surest_first": result.surest_first, "candidates": np.array(candidates)}


def _sorted(model: ClassModel) -> CatchAlls:
    out_of_sample = model.out_of_sample
    corpus = out_of_sample.corpus
    suggested = np.full(len(corpus.texts), -1)
    space = _Space(out_of_sample)
    best = _best_classes(model, space)
    homeless, likeness = _homeless_groups(out_of_sample, space, best)
    candidates = _named(out_of_sample, space, _with_the_rest(corpus, space, best, homeless, likeness))

    suggested[best.index] = np.where(best["sure"], best["class"], -1)
    for candidate in candidates:
        suggested[candidate.rows] = _empty_class_for(candidate, corpus)
    candidates = [candidate for candidate in candidates if suggested[candidate.rows[0]] < 0]
    rows = np.flatnonzero(suggested >= 0)
    rows = rows[np.argsort(-best["probability"][rows].to_numpy(), kind="stable")]
    return CatchAlls(suggested, rows[~pd.Index(corpus.source_keys[rows]).duplicated()], candidates)


def _best_classes(model: ClassModel, space: _Space) -> pd.DataFrame:
    """By row: its best class, how sure that is, and the share of similar texts that is filed there."""
    corpus = model.out_of_sample.corpus
    proxy = model.proxy
    barred = corpus.excluded_classes
    filed = space.filed_vectors, space.filed_codes
    usual_closeness = closeness(*filed, *filed, rank=2)  # the nearest to a filed text is itself
    least_closeness = np.quantile(np.nan_to_num(usual_closeness, nan=1), CATCH_ALLS.loneliest_share)
    blocks = []
    for rows, shares, probabilities in model.read(_catch_all_rows(corpus)):
        probabilities[:, barred] = 0
        classes = probabilities.argmax(axis=1)
        best = np.arange(len(rows)), classes
        sure = probabilities[best] >= CATCH_ALLS.least_probability
        sure[sure] = closeness(space.vectors(rows[sure]), classes[sure], *filed) >= least_closeness
        columns = {"class": classes, "probability": probabilities[best], "sure": sure, "share": shares[best]}
        blocks.append(pd.DataFrame(columns, index=rows))
    best_by_row = pd.concat(blocks).sort_index().assign(without_rows=False)
    best_by_row["sure"] &= _beats_the_catch_all(corpus, space, best_by_row["class"].to_numpy())
    for k, rows in (_for_classes_without_rows(corpus, proxy, space) if proxy else {}).items():
        best_by_row.loc[rows, ["class", "sure", "without_rows"]] = [k, True, True]
    return best_by_row


def _by_size(corpus: Corpus, if_small: float, if_large: float) -> float:
    """A value between the two, by the catch-all's share of the rows that have a label."""
    sizes = CATCH_ALLS.small_catch_all, CATCH_ALLS.large_catch_all
    catch_alls = len(_catch_all_rows(corpus))
    return float(np.interp(catch_alls / (catch_alls + len(corpus)), sizes, (if_small, if_large)))


def _beats_the_catch_all(corpus: Corpus, space: _Space, classes: np.ndarray) -> np.ndarray:
    """For each catch-all row, whether enough similar texts are under that class rather than beside it."""
    rows = _catch_all_rows(corpus)
    needed = _by_size(corpus, 0, CATCH_ALLS.against_catch_all)
    if not needed:
        return np.ones(len(rows), dtype=bool)
    filed_under = csr_array(block_diag([corpus.recorded, np.ones((len(corpus.needing_a_class), 1))], "csr"))
    labelled = np.append(np.arange(len(corpus)), rows)
    _, first, of_row = np.unique(space.keys[labelled], return_index=True, return_inverse=True)
    pool = labelled[first[: 2 * _MOST_COMPARED]]
    stand_in = np.arange(len(corpus.texts))
    stand_in[labelled] = labelled[first[of_row]]
    share = np.zeros(len(rows))
    for block, scores in out_of_sample_scores(space.vectors, filed_under, pool, rows, _PENALTY, stand_in):
        places = np.searchsorted(rows, block)
        share[places] = scores[np.arange(len(block)), classes[places]]
    return share >= needed


def _empty_classes(corpus: Corpus) -> np.ndarray:
    return np.setdiff1d(
        np.arange(len(corpus.rubric.classes)), [*np.unique(corpus.labels.code), *corpus.excluded_classes]
    )


def _empty_class_for(candidate: Candidate, corpus: Corpus) -> int:
    """The class without rows that this group's typical words name, or -1. A group is like no filed text in either case.

    The local judge has no say, since it gives some class to any topic.
    """
    typical = name_words(" ".join(candidate.phrases))
    names = {k: name_words(corpus.rubric.classes[k].short_name) for k in _empty_classes(corpus).tolist()}
    named = [k for k, words in names.items() if words and words <= typical]
    return named[0] if len(named) == 1 else -1


def _for_classes_without_rows(corpus: Corpus, proxy: Answers, space: _Space) -> dict[int, np.ndarray]:
    """Nothing is filed under a class that was just added, so its rows are found by the local judge's reading."""
    rows = _catch_all_rows(corpus)
    empty = _empty_classes(corpus)
    if not len(empty):
        return {}
    blocks = (graded(proxy, block) for block in np.array_split(rows, 1 + len(rows) // _BLOCK))
    first, log_odds = np.hstack([[odds.argmax(axis=1), odds.max(axis=1)] for odds in blocks])
    members = {}
    for k in empty:
        accepted = np.flatnonzero((first == k) & (log_odds > 0))
        accepted = rows[accepted[np.argsort(-log_odds[accepted], kind="stable")]]
        if len(accepted) >= CATCH_ALLS.least_texts:
            seeds = accepted[~pd.Index(space.keys[accepted]).duplicated()][: CATCH_ALLS.seeds]
            mean = space.topics(seeds).mean(axis=0)
            among_seeds = (len(seeds) * float(mean @ mean) - 1) / max(1, len(seeds) - 1)
            needed = max(CATCH_ALLS.like_the_seeds * among_seeds, CATCH_ALLS.least_like_the_seeds)
            members[int(k)] = accepted[space.topics(accepted) @ mean >= needed]
    return members


def _homeless_groups(
    out_of_sample: OutOfSample, space: _Space, best_by_row: pd.DataFrame
) -> tuple[list[np.ndarray], float]:
    """Among the compared rows; and how alike each group's texts are at the least."""
    rows = space.compared
    best = best_by_row.loc[rows]
    at_home = (best["share"] >= CATCH_ALLS.at_home) & best["sure"] | best["without_rows"]
    apart = apartness(space.vectors(rows), space.filed_vectors) * ~at_home.to_numpy()
    left = np.flatnonzero((apart >= CATCH_ALLS.text_apartness) | ~best["sure"].to_numpy())
    tightest = CATCH_ALLS.likeness_by_spelling if out_of_sample.embeddings is None else CATCH_ALLS.likeness
    steps = tightest * np.linspace(1, CATCH_ALLS.loosest, 7)
    held = _by_size(out_of_sample.corpus, CATCH_ALLS.held_if_small, CATCH_ALLS.held_if_large)
    clusters, likeness = groups(space.topics(rows[left]), steps, CATCH_ALLS.least_texts, held)
    return [rows[left[own]] for own in clusters if apart[left[own]].mean() >= CATCH_ALLS.group_apartness], likeness


def _with_the_rest(
    corpus: Corpus, space: _Space, best: pd.DataFrame, homeless: list[np.ndarray], least_likeness: float
) -> list[np.ndarray]:
    """Each group with its texts' copies, and with the texts that were not compared but are as like it."""
    if not homeless:
        return []
    rows = _catch_all_rows(corpus)
    keys = space.keys
    group_of_text = pd.concat([pd.Series(k, keys[members]) for k, members in enumerate(homeless)])
    group = group_of_text.reindex(keys[rows], fill_value=-1).to_numpy().copy()
    means = np.array([space.topics(members).mean(axis=0) for members in homeless])
    rest = np.flatnonzero(~is_among(keys[rows], keys[space.compared]) & ~best["sure"][rows].to_numpy())
    for start in range(0, len(rest), _BLOCK):
        block = rest[start : start + _BLOCK]
        likeness = space.topics(rows[block]) @ means.T
        group[block] = np.where(likeness.max(axis=1) >= least_likeness, likeness.argmax(axis=1), -1)
    return [np.append(members, np.setdiff1d(rows[group == k], members)) for k, members in enumerate(homeless)]


def _named(out_of_sample: OutOfSample, space: _Space, homeless: list[np.ndarray]) -> list[Candidate]:
    """With their typical phrases. Groups that have the same words are the same topic."""
    if not homeless:
        return []

    def counts(rows: np.ndarray) -> Any:
        return phrase_counts(mask(out_of_sample.corpus.gists.iloc[rows]))

    elsewhere = counts(np.append(space.filed[:_TEXTS_ELSEWHERE], space.compared[:_TEXTS_ELSEWHERE]))
    candidates: dict[tuple[str, ...], Candidate] = {}
    for rows in homeless:
        phrases = typical_phrases(counts(rows[:_TEXTS_FOR_PHRASES]), elsewhere, 4)
        name = tuple(phrases[:3])
        if namesake := candidates.get(name):
            rows = np.concatenate([namesake.rows, rows])
        if phrases:
            candidates[name] = Candidate(rows, phrases)
    return list(candidates.values())
