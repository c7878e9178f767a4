"""`suggest`: a line for each new row, or for each of the corpus's rows that needs a class."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import keys_of
from casekit.corpus.near_copies import near_copy_groups
from casekit.corpus.rubric import Rubric
from casekit.errors import InputError, counted, listed
from casekit.evidence.suggestions import suggestions
from casekit.evidence.workspace import File, Workspace
from casekit.files import check_output
from casekit.shell import hint
from casekit.suggest.classifier import Classifier, Predictions
from casekit.suggest.new_rows import NewRows, read_new_rows
from casekit.suggest.promise import Promise, Trial, fewest_texts, has_drifted, is_surely_over, promise_of
from casekit.suggest.result import Limit, Suggested, limit_text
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
            raise InputError("--max-error is a share over 0 and under 1, such as 0.05 or 5%.")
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
    columns = _class_columns(corpus.rubric, found.classes[order], found.p_right[order, 0], np.zeros(len(rows), bool))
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
    found = _predictions(classifier, rows.gists, codes, has_text)
    promise = promise_of(trial, max_error)
    auto = promise.covers(found.p_right, found.familiarity)
    columns = {"id": rows.ids.array, "text": rows.texts.array}
    columns |= _class_columns(corpus.rubric, found.classes, found.p_right, auto)

    notes = _about_the_promise(corpus, trial, promise, max_error)
    drifted = None
    independent = _one_of_each_group(rows.gists, has_text)
    if min(len(independent), len(trial)) >= _FEWEST_COMPARED:
        drifted = has_drifted(trial, found.p_right[independent], found.familiarity[independent])
    if drifted:
        notes.append(
            "These texts have drifted: they are less like the labelled ones, or harder to file, than is usual. So the "
            f"promise may not hold. Label some, and add them with {hint('init', '--update FILE')}."
        )
    if strange := int((found.familiarity < promise.familiarity).sum()):
        notes.append(f"For a person, whatever `p_right` says: {counted(strange, 'text')} unlike any labelled one.")
    if empty := int((~has_text).sum()):
        notes.append(f"For a person, with no suggestion: {counted(empty, 'row')} without a text.")
    if rows.labels is not None:
        columns |= {"label": rows.labels.array, "p_wrong": found.p_wrong.round(4)}
        checked = independent[auto[independent] & (codes[independent] >= 0).any(axis=1)]
        differ = int((codes[checked] != found.classes[checked, :1]).all(axis=1).sum())
        notes += _about_the_labels(rows.labels[(codes < 0).all(axis=1)], differ, len(checked), max_error)
    frame = pd.DataFrame(columns, index=rows.index)
    return _result(classifier, frame, max_error, new=True, drifted=drifted, notes=notes)


def _predictions(classifier: Classifier, gists: pd.Series, codes: np.ndarray, has_text: np.ndarray) -> Predictions:
    """A row without a text has -1 for its classes, and NaN for the rest."""
    if not has_text.any():
        return Predictions(np.full((len(gists), 1), -1), *np.full((3, len(gists)), np.nan))
    classes, *numbers = classifier.predict(gists[has_text], codes[has_text])
    place = np.cumsum(has_text) - 1
    return Predictions(
        np.where(has_text[:, None], classes[place], -1), *(np.where(has_text, part[place], np.nan) for part in numbers)
    )


def _one_of_each_group(gists: pd.Series, marked: np.ndarray) -> np.ndarray:
    """Of the `marked` rows, the first of each group of near-copies. One complaint sent often is no drift."""
    rows = np.flatnonzero(marked)
    return rows[np.unique(near_copy_groups(gists[marked], keys_of(gists[marked].tolist())))] if len(rows) > 1 else rows


def _class_columns(rubric: Rubric, classes: np.ndarray, p_right: np.ndarray, auto: np.ndarray) -> dict[str, Any]:
    names = pa.array(rubric.names)
    best = pa.array(classes[:, 0], mask=classes[:, 0] < 0)
    others = classes[:, 1:CLASSES_SHOWN]
    ends = np.append(0, np.cumsum((others >= 0).sum(axis=1)))
    columns = {"suggested": pd.array(names.take(best), dtype="str")}
    if rubric.codebook and rubric.class_codes:
        columns["suggested_code"] = pd.array(pa.array(rubric.class_codes).take(best), dtype="str")
    return columns | {
        "p_right": p_right.astype(float).round(4),
        "alternatives": pd.arrays.ArrowExtensionArray(pa.ListArray.from_arrays(ends, names.take(others[others >= 0]))),
        "route": pd.array(["person", "auto"], dtype="str").take(auto.astype(int)),
    }


def _result(
    classifier: Classifier, frame: pd.DataFrame, max_error: float, new: bool, drifted: bool | None, notes: list[str]
) -> Suggested:
    trial = classifier.trial
    limits = sorted({*_USUAL_LIMITS, max_error}) if len(trial) else []
    covered = [promise_of(trial, limit).covers(trial.p_right, trial.familiarity) for limit in limits]
    return Suggested(
        frame=frame,
        rows=len(frame),
        auto=int((frame["route"] == "auto").sum()),
        max_error=max_error,
        accuracy=float(1 - trial.wrong.mean()) if len(trial) else None,
        drifted=drifted,
        new=new,
        tried=len(trial),
        since=classifier.since,
        limits=[Limit(limit, float(marks.mean())) for limit, marks in zip(limits, covered, strict=True)],
        notes=notes,
    )


def _about_the_promise(corpus: Corpus, trial: Trial, promise: Promise, max_error: float) -> list[str]:
    limit = limit_text(max_error)
    if not len(trial):
        return [f"No row is `auto`: the corpus has no labels to check suggestions on. Give some in {hint('review')}."]
    notes = []
    if len(trial) < fewest_texts(max_error):
        notes.append(
            f"No row is `auto`: a limit of {limit} must be checked on at least {fewest_texts(max_error):,} distinct "
            f"texts, and there are {len(trial):,}. Add labelled rows, or raise --max-error."
        )
    elif np.isinf(promise.p_right):
        notes.append(
            f"No row is `auto`: even the surest suggestions could not be shown to differ from your labels in at most "
            f"{limit}. If similar texts are filed in different ways, {hint('review')} and {hint('fix', '-o FILE')} "
            "come first. Otherwise add labelled rows, or raise --max-error."
        )
    if corpus.labels.several_a_row:
        notes.append("A suggestion counts as right if it is one of its row's labels. Add any further ones yourself.")
    if "weight" in corpus.rows:
        notes.append("Rows were tried in proportion to their weight: use the promise for what they stand for.")
    return notes


def _about_the_labels(strangers: pd.Series, differ: int, checked: int, max_error: float) -> list[str]:
    """`strangers` are the labels that are no class. Of the `checked` rows that are `auto`, some `differ`."""
    notes = ["Sort by `p_wrong` for the labels to check first."]
    if is_surely_over(differ, checked, max_error):
        notes.append(
            f"{differ:,} of {checked:,} distinct `auto` texts have another label than their suggestion, which is "
            f"surely over {limit_text(max_error)}. Check those before you rely on `auto`."
        )
    if len(strangers := strangers[strangers != ""]):
        names = listed(strangers.value_counts().index, 5)
        notes.append(f"No `p_wrong` for {counted(len(strangers), 'row')} with a label that is no class: {names}.")
    return notes
