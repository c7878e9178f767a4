"""Which of a source's labels are audited, which rows are catch-alls, and why each of the others is left out."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from casekit.corpus.config import Config
from casekit.corpus.rubric import Rubric
from casekit.corpus.text import informative
from casekit.tables.names import NameIndex, fold, whole_number

BLANK = "(blank)"


class Selection:
    """`entries` has a line for each label of the source, indexed by its row. `dropped` gains the rows left out.

    `audited` marks the entries that stay, and `catch_alls` the first entry of each row that is excluded whole.
    `unmatched` has the native categories that no rule matched, the commonest first.
    """

    def __init__(
        self, entries: pd.DataFrame, config: Config, rubric: Rubric, left_out: pd.Series | None, dropped: dict[str, int]
    ) -> None:
        self._row, self.dropped = entries.index.to_numpy(), dict(dropped)
        self.audited = np.ones(len(entries), dtype=bool)
        self.unmatched: list[str] = []
        by_rules = "rule" in entries

        self._drop("no text", entries["text"] == "")
        if left_out is not None:  # the reader's own reasons, such as an annotator's skip
            reasons = left_out.iloc[self._row]
            for reason in filter(None, reasons.unique()):
                self._drop(reason, reasons == reason)
        self._drop("no label", entries["native"] == BLANK if by_rules else entries["label"] == "")
        if config.missing:
            self._drop("no label", _named_in(config.missing, entries, rubric))

        excluded = self._drop("excluded", _named_in(config.exclude, entries, rubric))
        if by_rules:
            unmatched = self._drop("no rule matched", entries["rule"] == "")
            self.unmatched = list(entries["native"][unmatched].value_counts().index)
            excluded |= self._drop("excluded by a rule", entries["label"] == "")
        if config.filter:
            says_too_little = ~informative(entries["text"], config.filter)
            self._drop("uninformative", says_too_little)
            excluded &= ~says_too_little.to_numpy()
        self.catch_alls = excluded & ~np.isin(self._row, self._row[self.audited]) & ~entries.index.duplicated()

    def _drop(self, reason: str, marked: pd.Series) -> np.ndarray:
        """Returns the entries that go. A row counts as left out once its last label is."""
        gone = self.audited & marked.to_numpy()
        self.audited[gone] = False
        if gone.any() and (rows := len(np.setdiff1d(self._row[gone], self._row[self.audited]))):
            self.dropped[reason] = self.dropped.get(reason, 0) + rows
        return gone


def _named_in(exclude: Sequence[str], entries: pd.DataFrame, rubric: Rubric) -> pd.Series:
    """Marks the entries whose label or native category is one of these names."""
    # Classes are in the index too, so that excluding 250.0 spares a class 250.
    is_excluded = NameIndex([*((name, 0) for name in rubric.names), *((name, 1) for name in exclude)])
    classes = set(map(rubric.find, exclude)) - {-1}
    labels = [
        label
        for label in entries["label"].unique()
        if is_excluded.find(label) == 1 or _is_code_of(label, classes, rubric)
    ]
    marked = entries["label"].isin(labels)
    if "native" in entries:
        marked |= entries["native"].isin([name for name in entries["native"].unique() if is_excluded.find(name) == 1])
    return marked


def _is_code_of(label: str, classes: set[int], rubric: Rubric) -> bool:
    """Whether the label is one of these classes by its own name or code. One that `mapping` leads there is not."""
    position = rubric.find(label)
    if position not in classes:
        return False
    return whole_number(fold(label)) in (fold(rubric.names[position]), fold(rubric.classes[position].code))
