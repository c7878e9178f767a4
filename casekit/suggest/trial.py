"""Trying the model on filed texts that it has not seen, chosen to stand for tomorrow's."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus, Origin, Status
from casekit.corpus.dates import AmbiguousDates, read_days
from casekit.corpus.keys import scramble, uniform
from casekit.corpus.load import OTHER_CODER
from casekit.corpus.near_copies import near_copy_groups
from casekit.quality.class_model import ClassModel, likeliest
from casekit.stats.ridge import Scored
from casekit.stats.sets import at, sizes
from casekit.suggest.promise import Trial
from casekit.tables.exports import TIED, Export
from casekit.tables.table import by_sheet, format_of

CLASSES_SHOWN = 3  # the suggestion, and its alternatives
_LATEST_SHARE = 1 / 3  # enough texts for the test, from a model that has most of the labels
_MOST_TRIED = 10_000  # the bound is then within half a point of the error itself


class Best(NamedTuple):
    """For each text, its likeliest `classes` in order, and the probability of the first."""

    classes: np.ndarray
    p_right: np.ndarray


class Tried(NamedTuple):
    """The `trial` is on the rows from `since` on, or on all. `labelled` marks its texts that have a class."""

    trial: Trial
    labelled: np.ndarray
    since: str | None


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


def run_trial(model: ClassModel) -> Tried:
    """On every kind of text that was filed. With dates it is on the latest, as the earlier ones predict them.

    The suggestion for a catch-all or a split's row is wrong unless people have sorted it there. Blanks and invalid
    codes say nothing.
    """
    corpus = model.out_of_sample.corpus
    labels = model.taught
    filed = np.flatnonzero(np.isin(corpus.status, [Status.AUDITED, Status.CATCH_ALL, Status.SPLIT]))
    if not sizes(labels)[filed].any():
        none = np.zeros(0, dtype=bool)
        return Tried(Trial(np.zeros(0), np.zeros(0), none), none, None)
    days = _days(corpus, filed)
    since = _start_of_the_latest(days[filed])
    eligible = np.ones(len(filed), dtype=bool)
    if since is not None:
        eligible = days[filed] >= since
        model = model.fitted_to(days < since)
    groups = _near_copies(corpus, filed)
    rows = _independent_rows(corpus, filed, groups, eligible)
    best = best_classes(model.of_rows(rows), corpus)
    wrong = at(labels[rows], best.classes[:, 0]) == 0
    disputed = int(np.ceil(_disputed_texts(corpus) * len(rows) / len(np.unique(groups))))
    trial = Trial(best.p_right, model.familiarity_of_rows(rows), wrong, disputed)
    return Tried(trial, sizes(labels[rows]) > 0, None if since is None else str(since))


def _disputed_texts(corpus: Corpus) -> float:
    """At most how many texts' worth of disagreement the corpus lacks, where it keeps one label for each id.

    A tie is a whole text. An outvoted row is at most a third of one, since two others have outvoted it.
    """
    ties = corpus.dropped.get(TIED, 0)
    further = corpus.dropped.get(OTHER_CODER, 0)
    outvoted_rows = max(0, further - _agreeing_rows(corpus.origin) - ties) if further else 0
    exports = (
        Export(str(sheet.export), format_of(path).records(path, sheet), sheet.wanted, str(path))
        for path, layout in corpus.origin.files
        if layout.export != "none"
        for sheet in by_sheet(path, layout)
    )
    return ties + outvoted_rows / 3 + sum(export.outvoted() for export in exports)


def _agreeing_rows(origin: Origin) -> int:
    """How many rows repeat the id, text and label of one that counts, in the same file."""
    pairs = np.array([(row, copy) for row, copies in origin.copies.items() for copy in copies]).reshape(-1, 2)
    files = np.searchsorted(np.cumsum(origin.sizes), pairs, side="right")
    return int((files[:, 0] == files[:, 1]).sum())


def _days(corpus: Corpus, filed: np.ndarray) -> np.ndarray:
    """For each of `texts`. NaT where it is not `filed`, or has no readable date."""
    days = np.full(len(corpus.texts), np.datetime64("NaT"), "datetime64[D]")
    if "time" in corpus.texts:
        with suppress(AmbiguousDates):
            found = read_days(corpus.texts["time"].iloc[filed], corpus.config.format.dates, corpus.config.dayfirst)
            days[filed] = found.to_numpy("datetime64[D]")
    return days


def _near_copies(corpus: Corpus, filed: np.ndarray) -> np.ndarray:
    """A number for each `filed` row's group, which may have both labelled and catch-all rows."""
    if len(filed) == len(corpus):
        return corpus.near_copies
    keys = corpus.gist_keys[filed]
    return corpus.cache.array("filed near-copies", keys, lambda: near_copy_groups(corpus.gists.iloc[filed], keys))


def _start_of_the_latest(days: np.ndarray) -> np.datetime64 | None:
    """The day that splits the rows most nearly as wanted. None if most have no date, or all have the same."""
    dated = np.sort(days[~np.isnat(days)])
    distinct, earlier = np.unique(dated, return_index=True)
    if 2 * len(dated) < len(days) or len(distinct) < 2:
        return None
    wanted = len(dated) - min(_LATEST_SHARE * len(dated), _MOST_TRIED)
    return distinct[1 + np.argmin(np.abs(earlier[1:] - wanted))]


def _independent_rows(corpus: Corpus, filed: np.ndarray, groups: np.ndarray, eligible: np.ndarray) -> np.ndarray:
    """Of the `filed` rows that are `eligible`, one by lot from each of their `groups`, in the corpus's order.

    A row with a weight is kept in proportion to it. Those kept are then a plain sample of what all stand for.
    """
    of_catch_alls = pd.Series(corpus.source_keys[filed[len(corpus) :]])
    copy = -1 - of_catch_alls.groupby(of_catch_alls).cumcount()  # a label's key counts its copies upwards
    keys = np.append(corpus.label_keys[corpus.labels.first], scramble(of_catch_alls.to_numpy(), copy.to_numpy()))
    if "weight" in corpus.texts:
        weights = corpus.texts["weight"].to_numpy()[filed]
        eligible = eligible & (uniform(keys, "trial", 0) * weights[eligible].max() <= weights)
    shuffled = np.argsort(uniform(keys, "practice", 0))
    places = shuffled[eligible[shuffled]]
    first_of_group = np.sort(np.unique(groups[places], return_index=True)[1])
    return np.sort(filed[places[first_of_group[:_MOST_TRIED]]])
