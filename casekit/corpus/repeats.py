"""Rows that repeat an id with its text: where exports overlap, or where each coder has a row. They count once."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from casekit.tables.columns import FILE, LEFT_OUT
from casekit.tables.exports import TIED
from casekit.tables.names import fold, fold_ids

LATER_FILE, OTHER_CODER = "repeated in a later file", "further codings of the same id"


def mark_repeats(
    table: pd.DataFrame, id_column: str, same_row: Sequence[str], label_columns: Sequence[str]
) -> tuple[pd.DataFrame, dict[int, list[int]]]:
    """Rows repeat each other if they agree in their id and in `same_row`. The last file counts,
    and within it the label that most rows have.

    Returns the table, with the others LEFT_OUT; and for each row that counts, those that have its label too.
    """
    ids = fold_ids(table[id_column])
    if ids.is_unique:
        return table, {}
    rows = table[ids.duplicated(keep=False) & (ids != "")]
    item = rows.groupby([ids, *(rows[name].str.strip() for name in same_row)]).ngroup()
    label = rows[list(label_columns)].map(fold).agg("\n".join, axis=1).astype("str") if len(rows) else ids[:0]
    file = rows.get(FILE, label.str[:0])
    in_last_file = file == file.groupby(item).transform("last")

    votes = (in_last_file & (label.str.strip() != "")).groupby([item, label]).transform("sum") * in_last_file
    leads = in_last_file & (votes == votes.groupby(item).transform("max"))
    counts = leads & ~item.where(leads).duplicated()
    tied = label.where(leads).groupby(item).transform("nunique") > 1

    reasons = table.get(LEFT_OUT, ids.str[:0]).copy()
    reasons[rows.index] = np.select(
        [~in_last_file, ~counts, tied], [LATER_FILE, OTHER_CODER, TIED], reasons[rows.index]
    )
    counted = rows.index.to_series().where(counts).groupby([item, label]).transform("max")[~counts].dropna()
    copies = {int(row): others.tolist() for row, others in counted.groupby(counted).groups.items()}
    return table.assign(**{LEFT_OUT: reasons}), copies
