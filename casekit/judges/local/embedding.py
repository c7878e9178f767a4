"""The default local judge: it matches texts to class descriptions, by meaning and by spelling."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from casekit.analysis.char_ngrams import CharNgramTfidf
from casekit.corpus.rubric import Rubric
from casekit.judges.local import matching
from casekit.judges.local.language import ENGLISH
from casekit.judges.local.matching import Fit
from casekit.judges.local.models import MAX_TOKENS, Apply, Embedder, Model, Reading
from casekit.judges.local.onnx_embedder import OnnxEmbedder
from casekit.judges.local.support import Grades, support_of

# e5 errs differently from MiniLM, which is worth 0.04 of average precision. It is twice as slow, and the opening
# of a text gives nearly all of that gain.
ENGLISH_MODELS = [
    OnnxEmbedder("sentence-transformers/all-MiniLM-L6-v2", MAX_TOKENS),
    OnnxEmbedder("intfloat/e5-small-v2", 48),
]
# It was trained on 128 tokens.
MULTILINGUAL_MODELS = [OnnxEmbedder("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", 128)]

# In units of the scores' spread: a class this close to the best is accepted, and one this far behind rejected.
# Chosen so that sets are about as large as the five vendors' on Honolulu.
_ACCEPT_GAP, _REJECT_GAP = 0.55, 1.6
# Spelling's weight beside all the models' 1. Outside English the model is weaker, and shared words say as much.
_SPELLING_IN_ENGLISH, _SPELLING_ELSEWHERE = 0.1, 1.0
# It gets that weight in full if it correlates this well with the models. With class names in another language
# than the texts, it does not, and is left out.
_SPELLING_AGREES = 0.25
_SPELLING_DIMENSIONS = 2048
_FIT_CELLS = 12_000_000  # texts times classes, of which the fit holds several copies
_CELLS = 4_000_000  # texts scored at once, times their features or classes


def embedders(names: Sequence[str], language: str) -> Sequence[Model]:
    return [Embedder(name) for name in names] or (ENGLISH_MODELS if language == ENGLISH else MULTILINGUAL_MODELS)


@dataclass
class EmbeddingJudge:
    rubric: Rubric
    apply: Apply
    models: Sequence[Model]
    language: str

    def fit(self, texts: Sequence[str]) -> Fit:
        spelling = CharNgramTfidf.fit(pd.Series(texts, dtype="str"))
        texts = texts[: _FIT_CELLS // len(self.rubric.classes)]
        views, anchors = _views(texts, self._read(texts), spelling), self._anchors(spelling)
        by_meaning, by_spelling = (matching.similarity(views[i], anchors[i], self._starts).ravel() for i in (0, -1))
        agreement = np.corrcoef(by_meaning, by_spelling)[0, 1] if by_spelling.any() and by_meaning.any() else 0
        weight = _SPELLING_IN_ENGLISH if self.language == ENGLISH else _SPELLING_ELSEWHERE
        weight *= np.clip(agreement / _SPELLING_AGREES, 0, 1)
        weights = np.array([*[1 / len(self.models)] * len(self.models), weight])
        return matching.fit_scores(views, anchors, self._starts, weights) | {"idf": spelling.idf}

    def judge(self, texts: Sequence[str], fit: Fit) -> Grades:
        spelling, read = CharNgramTfidf(fit["idf"]), self._read(texts)
        anchors, parts = self._anchors(spelling), []
        step = max(1, _CELLS // max(len(self._phrases), _SPELLING_DIMENSIONS))
        for start in range(0, len(texts), step):
            rows = slice(start, start + step)
            views = _views(texts[rows], [Reading(own.values[rows], own.cut[rows]) for own in read], spelling)
            parts.append(support_of(matching.scores(views, anchors, self._starts, fit), _ACCEPT_GAP, _REJECT_GAP))
        # Practice needs only the vector's direction, so a byte a number is enough.
        first = read[0].values.astype(np.float32)
        embeddings = np.round(127 * first / np.abs(first).max(axis=1, keepdims=True)).astype(np.int8)
        return Grades(np.vstack(parts), read[0].cut, embeddings)

    @cached_property
    def _phrases(self) -> list[str]:
        return [phrase for item in self.rubric.classes for phrase in matching.phrases(item)]

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.cumsum([0, *(len(matching.phrases(item)) for item in self.rubric.classes)])[:-1]

    def _anchors(self, spelling: CharNgramTfidf) -> list[np.ndarray]:
        return _views(self._phrases, self._read(self._phrases), spelling)

    def _read(self, texts: Sequence[str]) -> list[Reading]:
        return [self.apply(model, texts) for model in self.models]


def _views(texts: Sequence[str], read: Sequence[Reading], spelling: CharNgramTfidf) -> list[np.ndarray]:
    """The texts' vectors by each model, and last by their spelling."""
    spelt = spelling.vectors(pd.Series(texts, dtype="str"), _SPELLING_DIMENSIONS)
    return [*(own.values.astype(np.float32) for own in read), spelt]
