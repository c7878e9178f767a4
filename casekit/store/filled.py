"""The cells that `fix --accept suggested` has filled, where the file itself does not say so."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import is_among
from casekit.corpus.sets import known_names, recorded_labels
from casekit.store.store import Correction
from casekit.tables.columns import PREVIOUS, SOURCE


def unmarked_fills(corpus: Corpus, corrections: Sequence[Correction]) -> dict[int, str]:
    """By their row's position in the source, the cell that each replaced. `corrections` come latest first."""
    latest = {(change.text, corpus.rubric.present_name(change.after)): change for change in reversed(corrections)}
    fills = {key: change for key, change in latest.items() if change.by_model}
    if not fills:
        return {}
    rows = np.flatnonzero(is_among(corpus.source_keys, [text for text, _ in fills]))
    is_marked = np.zeros(len(corpus), dtype=bool)
    if SOURCE in corpus.table:
        is_marked = (corpus.table[SOURCE].str.strip() != "").to_numpy()
    filed: dict[tuple[int, str], list[int]] = {}
    corrected: Counter[tuple[int, str]] = Counter()  # the marked rows, by what they had
    for row, label in zip(rows.tolist(), corpus.texts["label"].iloc[rows], strict=True):
        if row >= len(corpus) or not is_marked[row]:
            filed.setdefault((int(corpus.source_keys[row]), label), []).append(row)
        elif PREVIOUS in corpus.table:
            corrected[int(corpus.source_keys[row]), corpus.table[PREVIOUS].iloc[row].strip()] += 1

    is_name = known_names(corpus.rubric, corpus.config)
    replaced = {}
    for (text, after), change in fills.items():
        # While its rows still need a class, or are marked, a copy of the text under that class is the office's.
        before = next(iter(recorded_labels(change.before, corpus.config.separator, is_name)), "")
        due = max(0, change.rows - len(filed.get((text, before), [])) - corrected[text, change.before])
        for row in filed.get((text, after), [])[::-1][:due]:
            replaced[int(corpus.position[row])] = change.before
    return replaced
