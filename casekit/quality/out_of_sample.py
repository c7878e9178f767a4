"""The out-of-sample model over a corpus: for all groups together, or within each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import cast

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from casekit.corpus.corpus import Corpus
from casekit.corpus.derived import hash_of
from casekit.corpus.indices import ByRow, ByText
from casekit.corpus.keys import uniform
from casekit.corpus.own_model import OwnModel
from casekit.stats.char_ngrams import CharNgramTfidf
from casekit.stats.ridge import Ridge, out_of_sample_scores
from casekit.stats.sets import sizes

# The model's size. `benchmarks.product.first_run` chose the dimensions and the penalty.
_NGRAM_DIMENSIONS = 2048  # 4,096 rank no better
_BESIDE_OWN_MODEL = 1024  # which takes a third of the time
_PENALTY = 2.0
_MOST_FITTED = 20_000  # past this many rows, it is fitted to a seeded sample: more barely changes it
_LEAST_TO_BE_THE_CLASS = 10  # rows
_IDF_TEXTS = 5000
_LEAST_IDF_TEXTS = 100  # fewer audited rows share too few n-grams, so the rows that need a class count too
COMPACT_DIMENSIONS = 512
_MOST_KEPT = 200_000  # at most 700 MB

# Telling policy from a slip, as `benchmarks.product.causes` chose it.
_CAUSE_DIMENSIONS = 1024  # it is one coarse question about each rejected label
_LEAST_IN_GROUP = 400  # rows fitted, however many groups share _MOST_FITTED
HABIT_ROWS = 3  # a habit takes two other rows
# A label is policy if similar texts have it this much of the way from its usual share to always. A majority would
# ask too much: a policy often covers only some of the texts that share its words.
_LIFT = 0.15
_ALWAYS_ENOUGH = 2 / 3


def unit_vectors(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


@dataclass(frozen=True)
class OutOfSample:
    """It goes by character n-grams, the local judge's `embeddings` and the user's `own_model`, where there are any.

    It learns nothing from the labels of the rows that are `held_out`.
    """

    corpus: Corpus
    embeddings: ByText | None
    held_out: ByRow | None = None
    own_model: OwnModel = OwnModel()
    _policy: dict[bytes, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def content(self) -> str:
        """A hash of all that it is fitted to, for the cache."""
        return hash_of((self.corpus.content, self.embeddings, self.held_out, self.has_own_model))

    @property
    def has_own_model(self) -> bool:
        return any(part is not None for part in self.own_model)

    @cached_property
    def shuffled_labels(self) -> np.ndarray:
        """A seeded order that does not depend on the file's."""
        return np.argsort(uniform(self.corpus.label_keys, "practice", 0))

    @cached_property
    def shuffled_rows(self) -> np.ndarray:
        return np.argsort(uniform(self.corpus.label_keys[self.corpus.labels.first], "practice", 0))

    def _shuffled(self, rows: np.ndarray) -> np.ndarray:
        return rows[np.argsort(self.text_keys[rows], kind="stable")]

    @property
    def is_training(self) -> ByRow:
        """Marks the rows that it may learn from."""
        return np.ones(len(self.corpus), dtype=bool) if self.held_out is None else ~self.held_out

    @property
    def training_rows(self) -> np.ndarray:
        return self.shuffled_rows[:_MOST_FITTED]

    def sample_of(self, marked: ByRow) -> np.ndarray:
        """As many of the `marked` rows as are worth fitting to, shuffled, and none that is held out."""
        return self.shuffled_rows[(marked & self.is_training)[self.shuffled_rows]][:_MOST_FITTED]

    @cached_property
    def stand_in(self) -> ByText:
        """The one row that it is fitted to for the text's whole group of near-copies."""
        corpus = self.corpus
        order = self.shuffled_rows[self.is_training[self.shuffled_rows]]
        group = corpus.near_copies
        trained = corpus.labels.spread(self.is_training)
        of_label = corpus.labels.spread(group)[trained]
        codes = corpus.labels.code[trained]
        # Where one group is most of a class, no other row could show how that class is filed.
        in_group = pd.Series(codes).groupby([of_label, codes]).transform("size").to_numpy()
        is_the_class = (in_group >= _LEAST_TO_BE_THE_CLASS) & (2 * in_group > np.bincount(codes)[codes])
        group = np.where(np.isin(group, of_label[is_the_class]), np.arange(len(group)), group)
        stand_in = np.arange(len(corpus.texts))
        stand_in[order] = pd.Series(order).groupby(group[order]).transform("first")
        return stand_in

    @cached_property
    def _ngrams(self) -> CharNgramTfidf:
        rows = self.corpus.labels.row[self.shuffled_labels[:_IDF_TEXTS]]
        if len(rows) < _LEAST_IDF_TEXTS:
            rows = np.append(rows, self._shuffled(self.corpus.needing_a_class)[: _IDF_TEXTS - len(rows)])
        return CharNgramTfidf.fit(self.corpus.gists.iloc[rows])

    @property
    def text_keys(self) -> ByText:
        """Equal for the texts that it cannot tell apart."""
        return self.corpus.gist_keys

    def features(self, rows: np.ndarray, dimensions: int = _NGRAM_DIMENSIONS) -> np.ndarray:
        embeddings = [] if self.embeddings is None else [self.embeddings[rows]]
        if self.own_model.embeddings is not None:  # centred, since many models' vectors all point much the same way
            embeddings.append(self.own_model.embeddings[rows] - self._own_centre)
        return self.features_of(self.corpus.gists.iloc[rows], embeddings, dimensions)

    def features_of(
        self, texts: pd.Series, embeddings: Sequence[np.ndarray], dimensions: int = _NGRAM_DIMENSIONS
    ) -> np.ndarray:
        """A unit vector of each kind, side by side, the n-grams first."""
        if self.own_model.embeddings is not None:
            dimensions = min(dimensions, _BESIDE_OWN_MODEL)
        ngrams = self._ngrams.vectors(texts, dimensions)
        return np.hstack([ngrams, *map(unit_vectors, embeddings)]) if embeddings else ngrams

    def likeness_to_classes(self, features: np.ndarray) -> np.ndarray:
        """Rows by classes: the cosine of a text's character n-grams with those of a class's name and description."""
        return features[:, : self._class_ngrams.shape[1]] @ self._class_ngrams.T

    @cached_property
    def _class_ngrams(self) -> np.ndarray:
        return self.features_of(pd.Series([item.gloss for item in self.corpus.rubric.classes], dtype="str"), [])

    @cached_property
    def _own_centre(self) -> np.ndarray:
        return cast(np.ndarray, self.own_model.embeddings).mean(axis=0)

    def compact_features(self, rows: np.ndarray) -> np.ndarray:
        """Smaller features, for learning from answers. They are kept, so that each new answer is quick."""
        if len(self.corpus) > _MOST_KEPT:
            return self.features(rows, COMPACT_DIMENSIONS)
        return self._compact_features[rows]

    @cached_property
    def _compact_features(self) -> ByRow:
        blocks = np.array_split(np.arange(len(self.corpus)), 1 + len(self.corpus) // 10_000)
        return np.vstack([self.features(rows, COMPACT_DIMENSIONS) for rows in blocks])

    def fit(self, targets: csr_array, is_a_guess: ByText) -> Ridge:
        """To the texts that have `targets`, or to as many of them as are worth it.

        The rows that people have sorted come first. Guesses are spread among the audited rows, so as not to oust them.
        """
        has_targets = sizes(targets) > 0
        others = self.corpus.needing_a_class
        guessed = self._shuffled(np.flatnonzero(is_a_guess))
        places = np.append(np.linspace(0, 1, len(self.shuffled_rows)), np.linspace(0, 1, len(guessed)))
        mixed = np.append(self.shuffled_rows, guessed)[np.argsort(places, kind="stable")]
        order = np.append(self._shuffled(others[(has_targets & ~is_a_guess)[others]]), mixed)
        return Ridge(self.features, targets, order[has_targets[order]][:_MOST_FITTED], _PENALTY)

    def with_own_probabilities(self, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The user's model has learnt the same labels, so the two are averaged."""
        if self.own_model.pred_probs is None:
            return scores
        theirs = self.own_model.pred_probs[rows]
        return np.where(np.isnan(theirs), scores, (scores + theirs) / 2)

    def is_policy(self, labels: np.ndarray) -> np.ndarray:
        """For each of `labels`, whether its row's group files similar texts under it too."""
        if not len(labels):
            return np.zeros(0, dtype=bool)
        if (key := labels.tobytes()) not in self._policy:
            self._policy[key] = self.corpus.cache.array(
                "policy", (self.content, labels), lambda: self._is_policy(labels)
            )
        return self._policy[key]

    def _is_policy(self, labels: np.ndarray) -> np.ndarray:
        corpus = self.corpus
        policy = np.zeros(len(corpus.labels), dtype=bool)
        codes = corpus.labels.code
        group = corpus.facet("group")[0][corpus.labels.first]
        rows = np.unique(corpus.labels.row[labels])
        order = self.shuffled_rows
        wanted = pd.Series(rows).groupby(group[rows]).indices
        members = pd.Series(order).groupby(group[order]).indices
        most = max(_MOST_FITTED // len(wanted), _LEAST_IN_GROUP)
        features = partial(self.features, dimensions=_CAUSE_DIMENSIONS)
        by_label = by_place(corpus.labels.row)
        for name, positions in wanted.items():
            training = order[members[name][:most]]
            if len(training) < HABIT_ROWS:
                continue
            counts = corpus.recorded[training].sum(axis=0)
            usual = counts / len(training)
            needed = np.where(counts >= HABIT_ROWS, np.minimum(usual + _LIFT * (1 - usual), _ALWAYS_ENOUGH), np.inf)
            blocks = out_of_sample_scores(features, corpus.recorded, training, rows[positions], _PENALTY)
            for block, scores in blocks:
                places, in_block = by_label(block)
                policy[places] = scores[in_block, codes[places]] >= needed[codes[places]]
        return policy[labels]


def by_place(rows: np.ndarray) -> Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]:
    """`rows` may name a row several times. From a block of rows: their places there, and each one's in the block."""
    places = np.argsort(rows, kind="stable")
    counts = np.bincount(rows)
    starts = np.cumsum(counts) - counts

    def of_block(block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        in_block = np.repeat(np.arange(len(block)), counts[block])
        nth_of_row = np.arange(len(in_block)) - np.searchsorted(in_block, in_block)
        return places[starts[block[in_block]] + nth_of_row], in_block

    return of_block
