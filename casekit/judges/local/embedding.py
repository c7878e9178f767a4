"""The default local judge: it matches texts to class descriptions, by meaning and by spelling.

Its parameters are in `matching.MatchingParameters`.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from casekit.corpus.rubric import Rubric
from casekit.judges.local import matching
from casekit.judges.local.matching import MATCHING, Anchors, Fit
from casekit.judges.local.models import MAX_TOKENS, Apply, Embedder, Model, Reading
from casekit.judges.local.onnx_embedder import OnnxEmbedder
from casekit.judges.local.support import Grades, support_of
from casekit.stats.char_ngrams import CharNgramTfidf
from casekit.stats.ridge import penalised_inverse

# e5 errs differently from MiniLM, which is worth 0.04 of average precision. It is twice as slow, and the opening
# of a text gives nearly all of that gain. On long complaints, both ends are worth 0.05 more than the start alone.
ENGLISH_MODELS = [
    OnnxEmbedder("sentence-transformers/all-MiniLM-L6-v2", MAX_TOKENS, both_ends=True),
    OnnxEmbedder("intfloat/e5-small-v2", 48),
]
# Classes. On job titles in ISCO-08's 436, e5 changed no figure by more than 0.01, and it takes two thirds of the time.
BOTH_MODELS_UP_TO = 400
# It was trained on 128 tokens.
MULTILINGUAL_MODELS = [OnnxEmbedder("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", 128, both_ends=True)]

# e5 reads only the texts that MiniLM is least sure of. On the corpora of `benchmarks.product.first_run`, a quarter
# costs under 0.01 of average precision.
_DOUBTFUL_SHARE = 0.25
_LEAST_DOUBTFUL = 500  # texts of the fit, which take a second or two
_AT_RANDOM = 200  # more of them, so that the regression below has seen the classes that leave no doubt
_PENALTY = 0.3  # of the ridge regression that gives the other texts their e5 vectors from MiniLM's

_SPELLING_DIMENSIONS = 2048  # that character n-grams are hashed into
_FIT_CELLS = 12_000_000  # texts times classes, of which the fit holds several copies
_CELLS = 10_000_000  # texts scored at once, times their features or classes
ENGLISH = "en"
_TEXTS = 400
_CHARS = 300  # only the openings of the first texts are read
# A short text is often taken for another language, so texts are weighted by length. From the first share on, the
# multilingual model reads them all, since the English ones would flag the foreign texts. From the second, English is
# no longer the corpus's language.
_MIXED_SHARE = 0.05
_FOREIGN_SHARE = 2 / 3
_ENGLISH_AT_MOST = 0.001  # the chance of English, for a text that is surely foreign


def embedders(names: Sequence[str], language: str, classes: int) -> Sequence[Model]:
    if names:
        return [Embedder(name) for name in names]
    if language != ENGLISH:
        return MULTILINGUAL_MODELS
    return ENGLISH_MODELS if classes <= BOTH_MODELS_UP_TO else ENGLISH_MODELS[:1]


@dataclass
class EmbeddingJudge:
    """If it `spares_second`, its second model reads only the texts on which the first leaves doubt."""

    rubric: Rubric
    apply: Apply
    models: Sequence[Model]
    language: str
    spares_second: bool = False
    _scorer: tuple[Fit, Callable[[Sequence[np.ndarray]], np.ndarray]] | None = None

    def fit(self, texts: Sequence[str]) -> Fit:
        tfidf = CharNgramTfidf.fit(pd.Series(texts, dtype="str"))
        texts = texts[: _FIT_CELLS // len(self.rubric.classes)]
        sparing = self._fit_sparing(texts) if self.spares_second and len(texts) > _LEAST_DOUBTFUL else {}
        views = _views(texts, self._read(texts, sparing), tfidf)
        anchors = self._anchors(tfidf)
        matches = [own.similarity(vectors) for vectors, own in zip(views, anchors, strict=True)]
        by_meaning = matches[0].ravel()
        by_spelling = matches[-1].ravel()
        correlation = np.corrcoef(by_meaning, by_spelling)[0, 1] if by_spelling.any() and by_meaning.any() else 0
        spelling_weight = (
            MATCHING.spelling_in_english if self.language.startswith(ENGLISH) else MATCHING.spelling_elsewhere
        )
        spelling_weight *= np.clip(correlation / MATCHING.spelling_correlation, 0, 1)
        weights = np.array([*[1 / len(self.models)] * len(self.models), spelling_weight])
        return matching.fit_scores(views, anchors, matches, weights) | sparing | {"idf": tfidf.idf}

    def judge(self, texts: Sequence[str], fit: Fit) -> Grades:
        readings = self._read(texts, fit)
        support_blocks = [
            support_of(scores, MATCHING.accept_gap, MATCHING.reject_gap)
            for scores in self._score_blocks(texts, readings, fit)
        ]
        # The out-of-sample model needs only the vector's direction, so a byte a number is enough.
        vectors = readings[0].values.astype(np.float32)
        embeddings = np.round(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8)
        return Grades(np.vstack(support_blocks), readings[0].cut, embeddings)

    def scores(self, texts: Sequence[str], fit: Fit) -> Iterator[np.ndarray]:
        """Blocks of texts by classes, in units of the scores' spread."""
        return self._score_blocks(texts, self._read(texts, fit), fit)

    def _score_blocks(self, texts: Sequence[str], readings: Sequence[Reading], fit: Fit) -> Iterator[np.ndarray]:
        tfidf = CharNgramTfidf(fit["idf"])
        if self._scorer is None or self._scorer[0] is not fit:  # it is called block by block
            self._scorer = fit, matching.scorer(self._anchors(tfidf), fit)
        step = max(1, _CELLS // max(sum(map(len, self._phrases)), _SPELLING_DIMENSIONS))
        for start in range(0, len(texts), step):
            rows = slice(start, start + step)
            block = [Reading(reading.values[rows], reading.cut[rows]) for reading in readings]
            yield self._scorer[1](_views(texts[rows], block, tfidf))

    @cached_property
    def _phrases(self) -> list[list[str]]:
        return [matching.phrases(item) for item in self.rubric.classes]

    def _anchors(self, tfidf: CharNgramTfidf) -> list[Anchors]:
        phrases = list(chain(*self._phrases))
        return [self._anchors_of(vectors) for vectors in _views(phrases, self._read(phrases, {}), tfidf)]

    def _anchors_of(self, vectors: np.ndarray) -> Anchors:
        return Anchors.of(vectors, np.array([*map(len, self._phrases)]))

    @cached_property
    def _first_anchors(self) -> Anchors:
        return self._anchors_of(self.apply(self.models[0], list(chain(*self._phrases))).values.astype(np.float32))

    def _read(self, texts: Sequence[str], fit: Fit) -> list[Reading]:
        if "sure_lead" not in fit:
            return [self.apply(model, texts) for model in self.models]
        first = self.apply(self.models[0], texts)
        vectors = first.values.astype(np.float32)
        second = matching.unit_length(vectors @ fit["to_second"] + fit["second_offset"])
        doubtful = np.flatnonzero(self._lead(vectors) < fit["sure_lead"])
        if len(doubtful):
            second[doubtful] = self.apply(self.models[1], [texts[i] for i in doubtful.tolist()]).values
        return [first, Reading(second, first.cut)]

    def _lead(self, vectors: np.ndarray) -> np.ndarray:
        """By the first model: how far each text's best class is ahead of the next."""
        return np.ptp(np.sort(self._first_anchors.similarity(vectors), axis=1)[:, -2:], axis=1)

    def _fit_sparing(self, texts: Sequence[str]) -> Fit:
        """The lead from which the first model is sure, and a linear map from its vectors to the second's."""
        vectors = self.apply(self.models[0], texts).values.astype(np.float32)
        lead = self._lead(vectors)
        share = max(_DOUBTFUL_SHARE, _LEAST_DOUBTFUL / len(texts))
        sure_lead = np.quantile(lead, share).round(4)  # so that no text lies right on it, where rounding would decide
        read = np.union1d(np.flatnonzero(lead < sure_lead), np.arange(_AT_RANDOM))  # a fit's texts are shuffled
        second = self.apply(self.models[1], [texts[i] for i in read.tolist()]).values.astype(np.float32)
        centre = vectors[read].mean(axis=0)
        centred = vectors[read] - centre
        to_second = penalised_inverse(centred.T @ centred, _PENALTY) @ (centred.T @ second)
        offset = second.mean(axis=0) - centre @ to_second
        return {"sure_lead": np.array(sure_lead), "to_second": to_second, "second_offset": offset}


def _views(texts: Sequence[str], readings: Sequence[Reading], tfidf: CharNgramTfidf) -> list[np.ndarray]:
    """The texts' vectors by each model, and last by their spelling."""
    ngram_vectors = tfidf.vectors(pd.Series(texts, dtype="str"), _SPELLING_DIMENSIONS)
    return [*(reading.values.astype(np.float32) for reading in readings), ngram_vectors]


def language_of(texts: Sequence[str]) -> str:
    """The ISO 639 code of the commonest language besides English, if enough of the texts are surely foreign.

    Beside much English, it comes after `en+`.
    """
    identifier = _identifier()
    openings = [text[:_CHARS].lower() for text in texts[:_TEXTS]]
    foreign_bytes: Counter[str] = Counter()
    for text in openings:
        chances = dict(identifier.rank(text))
        if chances[ENGLISH] < _ENGLISH_AT_MOST:
            foreign_bytes[max(chances, key=chances.__getitem__)] += len(text.encode())
    language, size = (foreign_bytes.most_common(1) or [(ENGLISH, 0)])[0]
    all_bytes = sum(len(text.encode()) for text in openings)
    if foreign_bytes.total() > _FOREIGN_SHARE * all_bytes:
        return language
    return (
        f"{ENGLISH}+{language}" if size > _MIXED_SHARE * all_bytes or 3 * foreign_bytes.total() > all_bytes else ENGLISH
    )


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
