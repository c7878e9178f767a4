"""A table with a row for each message of a ticket, read as one text a ticket."""

import pandas as pd

from casekit.corpus.config import Columns
from casekit.corpus.text import as_prose
from casekit.tables.columns import FILE, LEFT_OUT
from casekit.tables.names import fold, fold_ids

FURTHER_MESSAGE = "read with their ticket"
MIXED_LABELS = "different labels in one ticket"


def join_messages(table: pd.DataFrame, columns: Columns) -> tuple[pd.DataFrame, dict[int, list[int]]]:
    """A ticket's first labelled row gets all of its messages, in order. Of several files, the last has its label.

    Returns the table, with the other rows LEFT_OUT; and for each row that counts, those others.
    """
    ids = fold_ids(table[str(columns.ticket)])
    rows = table[ids.duplicated(keep=False) & (ids != "")]
    if rows.empty:
        return table, {}
    ticket = rows.groupby([ids, *([rows[columns.coder]] if columns.coder else [])]).ngroup()
    label = rows[columns.labels or [str(columns.native)]].map(fold).agg("\n".join, axis=1)
    has_label = label.str.strip() != ""
    if FILE in rows:
        has_label &= rows[FILE] == rows[FILE].where(has_label).groupby(ticket).transform("last")
    counted = has_label.groupby(ticket).transform("idxmax")
    is_further = counted != rows.index
    is_mixed = label.where(has_label).groupby(ticket).transform("nunique") > 1

    table = table.copy()
    for name in columns.text:
        messages = pd.DataFrame({"row": counted, "text": as_prose(rows[name]).str.strip()}).drop_duplicates()
        texts = messages[messages["text"] != ""].groupby("row")["text"].agg("\n\n".join)
        table.loc[texts.index, name] = texts
    reasons = table.get(LEFT_OUT, ids.str[:0]).copy()
    reasons[rows.index[is_further]] = FURTHER_MESSAGE
    reasons[rows.index[is_mixed]] = MIXED_LABELS
    further = counted[is_further]
    copies = {int(row): others.tolist() for row, others in further.groupby(further).groups.items()}
    return table.assign(**{LEFT_OUT: reasons}), copies
