"""`suggest`: a line for each new row, or for each of the corpus's rows that needs a class."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_array

from casekit.corpus.corpus import class_sets
from casekit.corpus.keys import keys_of
from casekit.corpus.near_copies import near_copy_groups
from casekit.corpus.rubric import Rubric
from casekit.corpus.text import informative
from casekit.errors import InputError, counted
from casekit.evidence.suggestions import suggestions
from casekit.evidence.workspace import File, Workspace
from casekit.files import check_output
from casekit.shell import hint
from casekit.stats.sets import at, sizes
from casekit.suggest.classifier import Classifier, Predictions
from casekit.suggest.new_rows import NewRows, read_new_rows
from casekit.suggest.notes import about_a_looser_limit, about_the_labels, about_the_promise
from casekit.suggest.promise import (
    after_drift,
    has_drifted,
    promise_of,
    share_auto,
)
from casekit.suggest.result import Limit, Suggested
from casekit.suggest.trial import CLASSES_SHOWN
from casekit.tables.writing import write_table

_USUAL_LIMITS = (0.01, 0.02, 0.05, 0.1, 0.2)
_FEWEST_COMPARED = 20  # new texts; the test for drift is an approximation that needs about so many


class Suggester:
    """It keeps its fit until the store changes, so that a second call is quick."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._classifier: Classifier | None = None

    def suggest(self, texts: Any, name: File | None, max_error: float) -> Suggested:
        if not isinstance(max_error, float) or not 0 < max_error < 1:
            raise InputError("The limit on errors is a number over 0 and under 1, such as 0.05.")
        workspace = self._workspace
        path = workspace.output(name)
        inputs = [*workspace.corpus.inputs, *([texts] if isinstance(texts, Path) else [])]
        if path:
            check_output(path, inputs)
        rows = None if texts is None else read_new_rows(texts, workspace.corpus, workspace.folder)
        if self._classifier is None or self._classifier.evidence is not workspace.evidence():
            self._classifier = Classifier.of(workspace)
        classifier = self._classifier
        result = _of_own_rows(classifier, max_error) if rows is None else _of_new_rows(classifier, rows, max_error)
        if path:
            write_table(result.frame, path, inputs, excel=True)
        return replace(result, path=str(path) if path else None)


def _of_own_rows(classifier: Classifier, max_error: float) -> Suggested:
    corpus = classifier.evidence.corpus
    found = suggestions(classifier.evidence)
    order = np.argsort(corpus.position[found.rows], kind="stable")
    rows = found.rows[order]
    texts = corpus.texts.iloc[rows]
    columns = _class_columns(
        corpus.rubric,
        _possible(found.classes[order], corpus.candidates[rows]),
        found.p_right[order, 0],
        np.zeros(len(rows), bool),
    )
    frame = pd.DataFrame({"id": texts["id"].array, "text": texts["text"].array, **columns})
    index = corpus.position[rows]
    if corpus.origin.frame is not None and not corpus.config.adapter:
        index = corpus.origin.frame.index[index]
    if len(rows):
        note = (
            "These rows may lack a class because they were hard, so none is `auto`. Sort them in "
            f"{hint('review')}, or fill them unseen with {hint('fix', '--accept suggested -o FILE')}."
        )
    else:
        note = f"Every row has a class. For new texts, run {hint('suggest', '--new FILE -o FILE')}."
    return _result(classifier, frame.set_axis(index), max_error, new=False, drifted=None, notes=[note])


def _of_new_rows(classifier: Classifier, rows: NewRows, max_error: float) -> Suggested:
    corpus = classifier.evidence.corpus
    trial = classifier.trial
    has_text = (rows.gists.str.strip() != "").to_numpy()
    codes = np.zeros((len(has_text), 0), dtype=int) if rows.codes is None else rows.codes
    candidates = class_sets(rows.candidates or [()] * len(has_text), len(corpus.rubric.classes))
    found = _predictions(classifier, rows.gists, codes, candidates, has_text)
    independent = _one_of_each_group(rows.gists, has_text)
    drifted = None
    if min(len(independent), len(trial)) >= _FEWEST_COMPARED:
        drifted = has_drifted(trial, found.p_by_text[independent], found.familiarity[independent])
    promise = promise_of(trial, max_error)
    if drifted:
        promise = after_drift(promise, trial, found.familiarity[independent])
    is_strange = found.familiarity < promise.familiarity
    is_filtered = np.zeros_like(has_text)  # the corpus leaves such texts out, so the trial has none
    if corpus.config.filter:
        is_filtered = has_text & ~informative(rows.texts, corpus.config.filter).to_numpy()
    may_be_auto = has_text & ~is_strange & ~is_filtered & (found.class_by_text == found.classes[:, 0])
    auto = may_be_auto & (found.p_by_text >= promise.p_right)
    columns = {"id": rows.ids.array, "text": rows.texts.array}
    columns |= _class_columns(corpus.rubric, _possible(found.classes, candidates), found.p_right, auto)

    notes = about_the_promise(classifier, max_error)
    if may_be_auto.any() and not auto.any():
        notes += about_a_looser_limit(trial, found.p_by_text[may_be_auto].max(), max_error)
    if drifted:
        notes.append(
            "These texts have drifted: they are less like the labelled ones, or harder to file, than is usual. So the "
            f"promise may not hold. Label some, and add them with {hint('init', '--update FILE')}."
        )
    if strange := int(is_strange.sum()):
        notes.append(f"For a person, whatever `p_right` says: {counted(strange, 'text')} too unlike the labelled ones.")
    if filtered := int(is_filtered.sum()):
        notes.append(f"For a person: {counted(filtered, 'text')} that `filter` would leave out of the corpus.")
    if empty := int((~has_text).sum()):
        notes.append(f"For a person, with no suggestion: {counted(empty, 'row')} without a text.")
    if rows.labels is not None:
        columns |= {"label": rows.labels.array, "p_wrong": found.p_wrong.round(4)}
        is_filed = (codes >= 0).any(axis=1) | np.isin(np.arange(len(codes)), rows.strangers.index)
        checked = independent[(auto & is_filed)[independent]]
        differ = int((codes[checked] != found.classes[checked, :1]).all(axis=1).sum())
        notes += about_the_labels(rows.strangers, differ, len(checked), max_error)
    frame = pd.DataFrame(columns, index=rows.index)
    return _result(classifier, frame, max_error, new=True, drifted=drifted, notes=notes)


def _predictions(
    classifier: Classifier, gists: pd.Series, codes: np.ndarray, candidates: csr_array, has_text: np.ndarray
) -> Predictions:
    """A row without a text has -1 for its classes, and NaN for the rest."""
    if not has_text.any():
        return Predictions(np.full((len(gists), 1), -1), *np.full((5, len(gists)), np.nan))
    classes, *numbers = classifier.predict(gists[has_text], codes[has_text], candidates[has_text])
    place = np.cumsum(has_text) - 1
    return Predictions(
        np.where(has_text[:, None], classes[place], -1), *(np.where(has_text, part[place], np.nan) for part in numbers)
    )


def _one_of_each_group(gists: pd.Series, marked: np.ndarray) -> np.ndarray:
    """Of the `marked` rows, the first of each group of near-copies. One complaint sent often is no drift."""
    rows = np.flatnonzero(marked)
    return rows[np.unique(near_copy_groups(gists[marked], keys_of(gists[marked].tolist())))] if len(rows) > 1 else rows


def _possible(classes: np.ndarray, candidates: csr_array) -> np.ndarray:
    """With -1 for an alternative that the row's split does not have. The first class may be people's choice."""
    classes = classes.copy()
    for alternative in classes.T[1:]:
        alternative[(sizes(candidates) > 0) & (at(candidates, alternative) == 0)] = -1
    return classes


def _class_columns(rubric: Rubric, classes: np.ndarray, p_right: np.ndarray, auto: np.ndarray) -> dict[str, Any]:
    names = pa.array(rubric.names)
    best = pa.array(classes[:, 0], mask=classes[:, 0] < 0)
    others = classes[:, 1:CLASSES_SHOWN]
    ends = np.append(0, np.cumsum((others >= 0).sum(axis=1)))
    alternatives = pa.ListArray.from_arrays(ends, names.take(others[others >= 0]), mask=pa.array(np.diff(ends) == 0))
    columns = {"suggested": pd.array(names.take(best), dtype="str")}
    if rubric.codebook and rubric.class_codes:
        columns["suggested_code"] = pd.array(pa.array(rubric.class_codes).take(best), dtype="str")
    return columns | {
        "p_right": p_right.astype(float).round(4),
        "alternatives": pd.arrays.ArrowExtensionArray(alternatives),
        "route": pd.array(["person", "auto"], dtype="str").take(auto.astype(int)),
    }


def _result(
    classifier: Classifier, frame: pd.DataFrame, max_error: float, new: bool, drifted: bool | None, notes: list[str]
) -> Suggested:
    trial = classifier.trial
    limits = sorted({*_USUAL_LIMITS, max_error}) if len(trial) else []
    wrong = trial.wrong[classifier.labelled]
    return Suggested(
        frame=frame,
        rows=len(frame),
        auto=int((frame["route"] == "auto").sum()),
        max_error=max_error,
        accuracy=float(1 - wrong.mean()) if len(wrong) else None,
        drifted=drifted,
        new=new,
        tried=len(wrong),
        since=classifier.since,
        limits=[Limit(limit, share_auto(trial, limit)) for limit in limits],
        notes=notes,
    )
