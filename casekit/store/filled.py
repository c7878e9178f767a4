"""The cells that `fix --accept suggested` has filled, where the file itself does not say so."""

from collections.abc import Sequence

import numpy as np

from casekit.corpus.corpus import Corpus
from casekit.store.store import Correction
from casekit.tables.columns import SOURCE


def unmarked_fills(corpus: Corpus, corrections: Sequence[Correction]) -> dict[int, str]:
    """By their row's position in the source, the label that each replaced. `corrections` come latest first."""
    latest = {(change.text, corpus.rubric.present_name(change.after)): change for change in reversed(corrections)}
    fills = {key: change for key, change in latest.items() if change.by_model}
    if not fills:
        return {}
    rows = np.flatnonzero(np.isin(corpus.source_keys, [text for text, _ in fills]))
    is_marked = np.zeros(len(corpus), dtype=bool)
    if SOURCE in corpus.table:
        is_marked = (corpus.table[SOURCE].str.strip() != "").to_numpy()
    filed: dict[tuple[int, str], list[int]] = {}
    for row, label in zip(rows.tolist(), corpus.texts["label"].iloc[rows], strict=True):
        if row >= len(corpus) or not is_marked[row]:
            filed.setdefault((int(corpus.source_keys[row]), label), []).append(row)

    replaced = {}
    for (text, after), change in fills.items():
        # While its rows still need a class, a copy of the text under that class was filed there by the office.
        due = max(0, change.rows - len(filed.get((text, change.before), [])))
        for row in filed.get((text, after), [])[::-1][:due]:
            replaced[int(corpus.position[row])] = change.before
    return replaced
