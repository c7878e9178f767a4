"""How each judge reads each class: how often it accepts it on its own rows, and what it names instead."""

import json
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import uniform
from casekit.corpus.masking import mask
from casekit.corpus.rubric import MANY_CLASSES
from casekit.quality.phrases import phrase_counts, typical_phrases
from casekit.stats.answers import Answers
from casekit.stats.intervals import ratio, wilson
from casekit.stats.sets import at, one_hot

_MISREAD_UNDER = 0.5  # with the upper bound of acceptance under this, bad filing alone is an unlikely cause
_TEXTS_A_CLASS = 150
_OTHER_TEXTS = 2000
_MOST_DESCRIBED = 50


@dataclass(frozen=True)
class ClassReading:
    """One judge on one class."""

    name: str
    """The class."""
    judge: str
    """The judge."""
    rows: int
    """The rows of that class that it answered."""
    accepted: float
    """The share of them on which it accepts the class, weighted for how they were drawn."""
    instead: str | None
    """The class that it most often names where it does not."""
    instead_share: float | None
    """The share of all those `rows` on which it does so."""
    misread: bool
    """Whether `accepted` is surely under half, so that it seems to have misread the class."""
    phrases: list[str]
    """If so, phrases that are typical of those rows, to start a description from."""


def class_readings(corpus: Corpus, judges: list[tuple[Answers, np.ndarray]]) -> list[ClassReading]:
    """For each judge with its rows' weights. The classes that cost the most rows come first."""
    labels = corpus.labels.code
    names = corpus.rubric.names
    ranked = []
    for judge, weight in judges:
        weight = weight * judge.answered
        hit = at(judge.accept, labels)
        rows = np.bincount(labels, weight > 0, len(names))
        mass = np.bincount(labels, weight, len(names))
        accepted = np.minimum(ratio(np.bincount(labels, weight * hit, len(names)), mass), 1)
        misread = wilson(accepted, rows)[1] < _MISREAD_UNDER
        if judge.is_proxy and len(names) > MANY_CLASSES:
            misread &= _far_off(corpus, judge, weight)
        missed = one_hot(labels, len(names)).multiply((weight * (1 - hit))[:, None])
        named = csr_array(missed.T @ judge.accept)
        rival = named.argmax(axis=1)
        rival_mass = named.max(axis=1).toarray().ravel()
        for k in np.flatnonzero(rows).tolist():
            instead, share = (names[rival[k]], float(rival_mass[k] / mass[k])) if rival_mass[k] else (None, None)
            reading = ClassReading(
                names[k], judge.name, int(rows[k]), float(accepted[k]), instead, share, bool(misread[k]), []
            )
            ranked.append((-mass[k] * (1 - accepted[k]), k, reading))
    ranked.sort(key=lambda item: item[:2])
    described = list(dict.fromkeys(k for _, k, reading in ranked if reading.misread))[:_MOST_DESCRIBED]
    phrases = class_phrases(corpus, described)
    return [replace(reading, phrases=phrases.get(k, []) if reading.misread else []) for _, k, reading in ranked]


def _far_off(corpus: Corpus, proxy: Answers, weight: np.ndarray) -> np.ndarray:
    """Among many classes, a proxy misses most of any one's rows, and a sibling is no misreading.

    This marks the classes on whose rows it finds even the heading less than half as often as it does overall.
    """
    labels = corpus.labels.code
    classes = len(corpus.rubric.classes)
    heading = corpus.rubric.levels[-1] if corpus.rubric.levels else np.arange(classes)
    not_rejected = proxy.accept if proxy.unsure is None else proxy.accept + proxy.unsure
    near = weight * (at(not_rejected @ one_hot(heading, heading.max() + 1), heading[labels]) > 0)
    rows = np.bincount(labels, weight, classes)
    return wilson(ratio(np.bincount(labels, near, classes), rows), rows)[1] < _MISREAD_UNDER * near.mean()


def class_phrases(corpus: Corpus, classes: list[int]) -> dict[int, list[str]]:
    if not classes:
        return {}
    kept = corpus.cache.text("phrases", (corpus.content, classes), lambda: json.dumps(_class_phrases(corpus, classes)))
    return {int(k): phrases for k, phrases in json.loads(kept).items()}


def _class_phrases(corpus: Corpus, classes: list[int]) -> dict[int, list[str]]:
    order = np.argsort(uniform(corpus.label_keys, "phrases", 0))

    def counts(labels: np.ndarray) -> Counter[str]:
        return phrase_counts(mask(corpus.texts["text"].iloc[corpus.labels.row[labels]]))

    sample = order[:_OTHER_TEXTS]
    everywhere = counts(sample)
    members = pd.Series(order).groupby(corpus.labels.code[order]).indices
    phrases = {}
    for k in classes:
        of_class = counts(order[members[k][:_TEXTS_A_CLASS]])
        in_sample = counts(sample[corpus.labels.code[sample] == k])
        others = Counter({phrase: everywhere[phrase] - in_sample[phrase] for phrase in of_class})
        phrases[k] = typical_phrases(of_class, others)
    return phrases
