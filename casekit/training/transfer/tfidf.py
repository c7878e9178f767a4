"""TF-IDF with logistic regression, with the paper's features."""

import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import sklearn
from scipy.sparse import csr_array, hstack
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import FeatureUnion, make_pipeline

from casekit.errors import InputError
from casekit.stats.char_ngrams import UNSPACED

_FEATURES = 30_000  # of words and of characters each, as in the paper
_WORD = rf"[{UNSPACED}]|[^\W{UNSPACED}]{{2,}}"  # scikit-learn's own pattern, but for scripts without spaces


def fit_vectoriser(texts: Sequence[str]) -> tuple[FeatureUnion, Any]:
    """A plain scikit-learn vectoriser of word 1-2-grams and character 3-5-grams, and the texts' features."""
    min_df = 3 if len(texts) >= 100 else 1
    shared: dict[str, Any] = {"sublinear_tf": True, "dtype": np.float32}
    words = TfidfVectorizer(token_pattern=_WORD, ngram_range=(1, 2), min_df=min_df, max_features=_FEATURES, **shared)
    try:
        word_features = words.fit_transform(texts)
    except ValueError:
        raise InputError(f"The {len(texts):,} training texts have no words in common to learn from.") from None

    characters, character_features = _fit_character_ngrams(texts, min_df, shared)
    vectoriser = FeatureUnion([("words", words), ("characters", characters)])
    return vectoriser, hstack([word_features, character_features], format="csr")


def _fit_character_ngrams(texts: Sequence[str], min_df: int, settings: dict[str, Any]) -> tuple[TfidfVectorizer, Any]:
    """These n-grams stay inside words, so each distinct word is cut up once, not at each of its uses.

    That is over four times as fast as the vectoriser's own fit. casekit's hashed n-grams would not do here: a saved
    model must need only scikit-learn.
    """
    ngram_settings: dict[str, Any] = {"analyzer": "char_wb", "ngram_range": (3, 5)}
    words = CountVectorizer(tokenizer=str.split, token_pattern=None, dtype=np.float32)
    ngrams = CountVectorizer(**ngram_settings, dtype=np.float32)
    counts = words.fit_transform(texts) @ ngrams.fit_transform(words.get_feature_names_out())

    document_frequency = np.bincount(counts.indices, minlength=counts.shape[1])
    frequency = np.asarray(counts.sum(0)).ravel() * (document_frequency >= min_df)
    commonest_first = np.argsort(-frequency, kind="stable")
    kept = np.sort(commonest_first[: min(_FEATURES, np.count_nonzero(frequency))])

    weighting = TfidfTransformer(sublinear_tf=True)
    features = weighting.fit_transform(counts[:, kept])
    vectoriser = TfidfVectorizer(vocabulary=ngrams.get_feature_names_out()[kept].tolist(), **ngram_settings, **settings)
    vectoriser.idf_ = weighting.idf_
    return vectoriser, features


@dataclass
class Tfidf:
    classes: tuple[str, ...]
    learns = True
    _texts: Sequence[str] | None = None

    @property
    def identity(self) -> str:
        return f"tfidf on scikit-learn {sklearn.__version__}, {json.dumps(self.classes)}"

    def fit(self, texts: Sequence[str], targets: np.ndarray | csr_array, seed: int) -> None:
        if texts != self._texts:  # the kinds of target share one fold's features
            self._texts = texts
            self._vectoriser, self._features = fit_vectoriser(texts)
        settings: dict[str, Any] = {"C": 4, "class_weight": "balanced", "max_iter": 1000, "random_state": seed}
        if targets.ndim == 2:
            self._model = OneVsRestClassifier(LogisticRegression(solver="liblinear", **settings))
            self._order = np.arange(len(self.classes))
        else:
            self._order = np.unique(targets)
            self._model = (
                LogisticRegression(solver="newton-cg", **settings) if len(self._order) > 1 else DummyClassifier()
            )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # a class with no training row is expected
            self._model.fit(self._features, targets)

    def predict(self, texts: Sequence[str]) -> np.ndarray:
        return self._order[self._model.predict_proba(self._vectoriser.transform(texts)).argmax(1)]

    def save(self, folder: Path) -> None:
        """A pipeline that needs only scikit-learn, and the classes in the order of its probabilities."""
        joblib.dump(make_pipeline(self._vectoriser, self._model), folder / "model.joblib")
        (folder / "classes.json").write_text(json.dumps([self.classes[k] for k in self._order]))
