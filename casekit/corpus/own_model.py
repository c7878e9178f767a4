"""The user's own embeddings and predicted probabilities. They feed the out-of-sample model, and are never a judge."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from casekit.corpus.rubric import Rubric
from casekit.errors import InputError, listed
from casekit.tables.decoding import readable
from casekit.tables.table import read_table


class OwnModel(NamedTuple):
    """A row for each of `corpus.texts`. A row of `pred_probs` is NaN where the model gave none."""

    embeddings: np.ndarray | None = None
    pred_probs: np.ndarray | None = None


def read_embeddings(given: Any, folder: Path, index: pd.Index) -> np.ndarray:
    """`index` is that of the source's rows."""
    values = _numbers(_table(given, folder, "embeddings", index), "embeddings")
    if not np.isfinite(values).all():
        raise InputError(f"embeddings: row {np.argmin(np.isfinite(values).all(axis=1)) + 1} has a missing value.")
    return values


def read_pred_probs(given: Any, folder: Path, index: pd.Index, rubric: Rubric) -> np.ndarray:
    """With a column for each of the rubric's classes. Those that `mapping` joins are added up."""
    table = _table(given, folder, "pred_probs", index)
    names = rubric.names
    is_named = isinstance(table, pd.DataFrame) and not table.columns.equals(pd.RangeIndex(table.shape[1]))
    if is_named:
        codes = np.array([rubric.find(str(name)) for name in table.columns])
        if missing := [name for k, name in enumerate(names) if k not in codes]:
            raise InputError(
                f"pred_probs has no column for {listed(missing, 8)}. Its columns are {listed(table.columns, 8)}."
            )
        values = _numbers(table.loc[:, codes >= 0], "pred_probs")
        values = np.column_stack([values[:, codes[codes >= 0] == k].sum(axis=1) for k in range(len(names))])
    elif (values := _numbers(table, "pred_probs")).shape[1] != len(names):
        raise InputError(
            f"pred_probs has {values.shape[1]} columns for {len(names)} classes. Give them in the order "
            f"{listed(names, 8)}, or as a DataFrame whose columns are named after the classes."
        )
    if (values < -1e-4).any() or (values > 1 + 1e-4).any():
        raise InputError("pred_probs holds values outside 0 to 1. Give probabilities, and not logits or percentages.")
    return values


def _table(given: Any, folder: Path, key: str, index: pd.Index) -> Any:
    if isinstance(given, str | Path):
        path = folder / given
        try:
            with readable(path):
                given = np.load(path) if path.suffix.lower() == ".npy" else read_table(path)
        except ValueError:
            raise InputError(f"{key}: {path} is not an array of numbers as numpy.save writes it.") from None
    elif isinstance(given, pd.DataFrame) and index.is_unique and given.index.sort_values().equals(index.sort_values()):
        given = given if given.index.equals(pd.RangeIndex(len(given))) else given.loc[index]
    if (rows := given.shape[0] if hasattr(given, "shape") else len(given)) != len(index):
        raise InputError(f"{key} has {rows:,} rows, and the data {len(index):,}. Give one for each row, in its order.")
    return given


def _numbers(table: Any, key: str) -> np.ndarray:
    if isinstance(table, pd.DataFrame):
        table = table.replace("", np.nan)
    try:
        values = np.asarray(table.tolist() if isinstance(table, pd.Series) else table, dtype=np.float32)
    except (ValueError, TypeError):
        values = np.zeros(0, np.float32)
    if values.ndim != 2:
        raise InputError(f"{key} must be a dense table of numbers, with a row for each row of the data.")
    return values
