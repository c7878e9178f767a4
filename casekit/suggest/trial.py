"""Trying the model on labelled texts that it has not seen, chosen to stand for tomorrow's."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import uniform
from casekit.corpus.periods import dates
from casekit.quality.class_model import ClassModel, likeliest
from casekit.stats.ridge import Scored
from casekit.stats.sets import at, sizes
from casekit.suggest.promise import Trial

CLASSES_SHOWN = 3  # the suggestion, and its alternatives
_LATEST_SHARE = 1 / 3  # enough texts for the test, from a model that has most of the labels
_MOST_TRIED = 10_000  # the bound is then within half a point of the error itself


class Best(NamedTuple):
    """For each text, its likeliest `classes` in order, and the probability of the first."""

    classes: np.ndarray
    p_right: np.ndarray


def best_classes(blocks: Iterable[Scored], corpus: Corpus) -> Best:
    """In the order of the blocks' row numbers. A class under `exclude` is never suggested."""
    barred = corpus.excluded_classes
    width = min(CLASSES_SHOWN, len(corpus.rubric.classes) - len(barred))
    parts = []
    for rows, probabilities in blocks:
        probabilities[:, barred] = -1
        parts.append((rows, likeliest(probabilities, width), probabilities.max(axis=1)))
    rows, classes, p_right = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(rows)
    return Best(classes[order], p_right[order])


def run_trial(model: ClassModel) -> tuple[Trial, str | None]:
    """With dates it is on the latest rows, as the earlier ones predict them. Their first day is returned too."""
    corpus = model.out_of_sample.corpus
    labels = model.labels
    eligible = sizes(labels) > 0
    if not eligible.any():
        return Trial(np.zeros(0), np.zeros(0), np.zeros(0, dtype=bool)), None
    days = dates(corpus).to_numpy("datetime64[D]")
    since = _start_of_the_latest(days[eligible])
    if since is not None:
        eligible &= days >= since
        model = model.fitted_to(days < since)
    rows = _independent_rows(corpus, model.out_of_sample.shuffled_rows, eligible)
    best = best_classes(model.of_rows(rows), corpus)
    wrong = at(labels[rows], best.classes[:, 0]) == 0
    return Trial(best.p_right, model.familiarity_of_rows(rows), wrong), None if since is None else str(since)


def _start_of_the_latest(days: np.ndarray) -> np.datetime64 | None:
    """The day that splits the rows most nearly as wanted. None if most have no date, or all have the same."""
    dated = np.sort(days[~np.isnat(days)])
    distinct, earlier = np.unique(dated, return_index=True)
    if 2 * len(dated) < len(days) or len(distinct) < 2:
        return None
    wanted = len(dated) - min(_LATEST_SHARE * len(dated), _MOST_TRIED)
    return distinct[1 + np.argmin(np.abs(earlier[1:] - wanted))]


def _independent_rows(corpus: Corpus, shuffled: np.ndarray, eligible: np.ndarray) -> np.ndarray:
    """One of each group of near-copies, in the corpus's order.

    A row with a weight is kept in proportion to it. Those kept are then a plain sample of what all stand for.
    """
    if "weight" in corpus.rows:
        weights = corpus.rows["weight"].to_numpy()
        lots = uniform(corpus.label_keys[corpus.labels.first], "trial", 0)
        eligible = eligible & (lots * weights[eligible].max() <= weights)
    rows = shuffled[eligible[shuffled]]
    first_of_group = np.sort(np.unique(corpus.near_copies[rows], return_index=True)[1])
    return np.sort(rows[first_of_group[:_MOST_TRIED]])
