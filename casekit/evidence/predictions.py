"""Classifiers' predictions, from the corpus's columns, from files joined by id, and from `transfer`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.rubric import Rubric
from casekit.errors import InputError, listed, quoted
from casekit.evidence.prerequisites import one_label_a_row
from casekit.evidence.workspace import File, Workspace
from casekit.store.predictions import stored_predictions
from casekit.tables.columns import match_columns
from casekit.tables.names import fold, fold_header, fold_ids
from casekit.tables.table import read_table

_MOST_OFF_LIST = 1000
_NOT_MODELS = ("text", "label", "labels", "group", "native", "split", "verdict", "source", "acceptable")


@dataclass(frozen=True)
class Models:
    """For each model, a class for each row: -1 for no prediction, past the last class if off the list."""

    predicted: dict[str, np.ndarray]
    skipped: dict[Path, int]  # ids in each file that are not among the audited rows

    def width(self, classes: int) -> int:
        """The number of classes, with the off-list ones."""
        return max(classes, *(int(codes.max()) + 1 for codes in self.predicted.values()))


def read_predictions(workspace: Workspace, files: Sequence[File] = ()) -> Models:
    corpus = workspace.corpus
    if files or corpus.config.predictions:
        one_label_a_row(corpus, "predictions")
    if corpus.labels.several_a_row:  # any that `transfer` stored are from before the rows had several
        return Models({}, {})
    with workspace.opened() as store:
        stored = stored_predictions(corpus, store)
    columns = {name: corpus.table[name] for name in corpus.config.predictions}
    skipped: dict[Path, int] = {}
    for path in map(Path, files):
        for name, column in _read_file(corpus, path, skipped).items():
            columns[f"{path.stem}/{name}" if name in columns else name] = column
    predicted = {name: _codes(name, column, corpus.rubric) for name, column in columns.items()}
    return Models(predicted | stored, skipped)


def _codes(name: str, column: pd.Series, rubric: Rubric) -> np.ndarray:
    of_row, values = pd.factorize(column)
    off_list: dict[str, int] = {}
    codes = []
    for value in values:
        code = rubric.find(value)
        if code < 0 and value.strip():
            code = off_list.setdefault(fold(value), len(rubric.classes) + len(off_list))
        codes.append(code)
    if len(off_list) > _MOST_OFF_LIST or not any(0 <= code < len(rubric.classes) for code in codes):
        strangers = rubric.explain(value for value in values[:5] if rubric.find(value) < 0)
        raise InputError(f"Predictions {quoted(name)} are not class names: {strangers}. Check the column.")
    return np.array(codes, dtype=np.int32)[of_row]


def _read_file(corpus: Corpus, path: Path, skipped: dict[Path, int]) -> dict[str, pd.Series]:
    table = read_table(path)
    roles = corpus.config.columns
    header = list(table.columns)
    id_names = list(dict.fromkeys([roles.id or "id", "id"]))
    id_columns = match_columns(header, (), id_names, str(path))
    if not id_columns:
        raise InputError(f"{path} needs a column {quoted(id_names[0])} to join on; it has {listed(header)}.")
    id_column = header[next(iter(id_columns.values()))]
    ids = fold_ids(table[id_column])
    if not ids.is_unique:
        raise InputError(f"{path}: id {quoted(ids[ids.duplicated()].iloc[0])} appears twice. Keep one row for each.")
    at = pd.Index(ids).get_indexer(corpus.rows["id"])
    strangers = len(ids) - int((at >= 0).sum())
    if strangers == len(ids) or (not roles.id and (ids == "0").any()):
        raise InputError(
            f"{path}: its ids, such as {quoted(ids.iloc[0])}, are not the corpus's, such as "
            f"{quoted(corpus.rows['id'].iloc[0])}. Without `columns.id`, rows are numbered from 1."
        )
    if strangers:
        skipped[path] = strangers
    skip = {fold_header(name) for name in (*_NOT_MODELS, id_column, *roles.text, *roles.labels, roles.native or "")}
    listing = [name for name in header if name != id_column and (corpus.rubric.codes(table[name]) >= 0).any()]
    models = [name for name in listing if fold_header(name) not in skip] or listing[: len(listing) == 1]
    if not models:
        raise InputError(f"{path}: none of its columns, {listed(header)}, holds predicted class names.")
    return {name: pd.Series(table[name].array.take(at, allow_fill=True, fill_value="")) for name in models}


def skipped_predictions(models: Models) -> list[str]:
    return [
        f"{path}: {ids:,} ids are not among the audited rows, and were skipped." for path, ids in models.skipped.items()
    ]
