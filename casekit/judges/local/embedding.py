"""The default local judge: it matches texts to class descriptions, by meaning and by spelling.

Its parameters are in `matching.MatchingParameters`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from casekit.analysis.char_ngrams import CharNgramTfidf
from casekit.corpus.rubric import Rubric
from casekit.judges.local import matching
from casekit.judges.local.language import ENGLISH
from casekit.judges.local.matching import MATCHING, Anchors, Fit
from casekit.judges.local.models import MAX_TOKENS, Apply, Embedder, Model, Reading
from casekit.judges.local.onnx_embedder import OnnxEmbedder
from casekit.judges.local.support import Grades, support_of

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

_SPELLING_DIMENSIONS = 2048  # that character n-grams are hashed into
_FIT_CELLS = 12_000_000  # texts times classes, of which the fit holds several copies
_CELLS = 10_000_000  # texts scored at once, times their features or classes


def embedders(names: Sequence[str], language: str, classes: int) -> Sequence[Model]:
    if names:
        return [Embedder(name) for name in names]
    if language != ENGLISH:
        return MULTILINGUAL_MODELS
    return ENGLISH_MODELS if classes <= BOTH_MODELS_UP_TO else ENGLISH_MODELS[:1]


@dataclass
class EmbeddingJudge:
    rubric: Rubric
    apply: Apply
    models: Sequence[Model]
    language: str
    _scorer: tuple[Fit, Callable[[Sequence[np.ndarray]], np.ndarray]] | None = None

    def fit(self, texts: Sequence[str]) -> Fit:
        tfidf = CharNgramTfidf.fit(pd.Series(texts, dtype="str"))
        texts = texts[: _FIT_CELLS // len(self.rubric.classes)]
        views, anchors = _views(texts, self._read(texts), tfidf), self._anchors(tfidf)
        matches = [own.similarity(vectors) for vectors, own in zip(views, anchors, strict=True)]
        by_meaning, by_spelling = matches[0].ravel(), matches[-1].ravel()
        correlation = np.corrcoef(by_meaning, by_spelling)[0, 1] if by_spelling.any() and by_meaning.any() else 0
        spelling_weight = (
            MATCHING.spelling_in_english if self.language.startswith(ENGLISH) else MATCHING.spelling_elsewhere
        )
        spelling_weight *= np.clip(correlation / MATCHING.spelling_correlation, 0, 1)
        weights = np.array([*[1 / len(self.models)] * len(self.models), spelling_weight])
        return matching.fit_scores(views, anchors, matches, weights) | {"idf": tfidf.idf}

    def judge(self, texts: Sequence[str], fit: Fit) -> Grades:
        tfidf, readings = CharNgramTfidf(fit["idf"]), self._read(texts)
        if self._scorer is None or self._scorer[0] is not fit:  # it is called block by block
            self._scorer = fit, matching.scorer(self._anchors(tfidf), fit)
        support_blocks = []
        step = max(1, _CELLS // max(sum(map(len, self._phrases)), _SPELLING_DIMENSIONS))
        for start in range(0, len(texts), step):
            rows = slice(start, start + step)
            block = [Reading(reading.values[rows], reading.cut[rows]) for reading in readings]
            scores = self._scorer[1](_views(texts[rows], block, tfidf))
            support_blocks.append(support_of(scores, MATCHING.accept_gap, MATCHING.reject_gap))
        # Practice needs only the vector's direction, so a byte a number is enough.
        vectors = readings[0].values.astype(np.float32)
        embeddings = np.round(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8)
        return Grades(np.vstack(support_blocks), readings[0].cut, embeddings)

    @cached_property
    def _phrases(self) -> list[list[str]]:
        return [matching.phrases(item) for item in self.rubric.classes]

    def _anchors(self, tfidf: CharNgramTfidf) -> list[Anchors]:
        phrases, counts = list(chain(*self._phrases)), np.array([*map(len, self._phrases)])
        return [Anchors.of(vectors, counts) for vectors in _views(phrases, self._read(phrases), tfidf)]

    def _read(self, texts: Sequence[str]) -> list[Reading]:
        return [self.apply(model, texts) for model in self.models]


def _views(texts: Sequence[str], readings: Sequence[Reading], tfidf: CharNgramTfidf) -> list[np.ndarray]:
    """The texts' vectors by each model, and last by their spelling."""
    ngram_vectors = tfidf.vectors(pd.Series(texts, dtype="str"), _SPELLING_DIMENSIONS)
    return [*(reading.values.astype(np.float32) for reading in readings), ngram_vectors]
