"""Which of a source's labels are audited, which rows need a class, and why each of the others is left out."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from casekit.corpus.config import Config
from casekit.corpus.labels import find_classes, with_two_readings
from casekit.corpus.mapping_file import names_a_table
from casekit.corpus.rubric import Rubric
from casekit.corpus.text import informative
from casekit.errors import InputError, quoted
from casekit.tables.names import NameIndex, fold, whole_number

BLANK = "(blank)"
INVALID_CODE = "invalid code"
# Past this share of labels off a codebook's list, the column or the edition is wrong, and a rate of the rest misleads.
_MOST_INVALID = 0.2
IN_A_SPLIT = "in a split"
NO_WEIGHT = "no weight"
_MISSING = ("", "na", "nan", "null", ".")  # as R, pandas, SQL and Stata write it
_GROUPED = r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?"


class RowSelection:
    """`entries` has a line for each label of the source, indexed by its row. `dropped` gains the rows left out.

    `audited` marks the entries that stay, and `needing_a_class` the first entry of each row that has no label, or
    only catch-alls and invalid codes. `unlabelled` marks the entries that name nothing.
    `splits` are the values of `category` that have several classes. The entries `in_a_split` are unlabelled too: an
    old category may have the name of one of its new classes, and is not that class.
    `unmatched` has the native categories that no rule matched, and `invalid_codes` counts the labels that a codebook
    lacks; both with the commonest first.
    """

    def __init__(
        self,
        entries: pd.DataFrame,
        config: Config,
        rubric: Rubric,
        left_out: pd.Series | None,
        dropped: dict[str, int],
        splits: pd.Index,
    ) -> None:
        self._row = entries.index.to_numpy()
        self.dropped = dict(dropped)
        self.audited = np.ones(len(entries), dtype=bool)
        self.unmatched: list[str] = []
        self.invalid_codes: dict[str, int] = {}
        self.in_a_split = np.zeros(len(entries), dtype=bool)
        by_rules = "rule" in entries

        self._drop("no text", entries["text"] == "")
        if left_out is not None:  # the reader's own reasons, such as an annotator's skip
            reasons = left_out.iloc[self._row]
            for reason in filter(None, reasons.unique()):
                self._drop(reason, reasons == reason)
        unlabelled = self._drop(
            "no label", (entries["native"] == BLANK) & (entries["label"] == "") if by_rules else entries["label"] == ""
        )
        if config.missing:
            self._drop("no label", _named_in(config.missing, entries, rubric))
        if "weight" in entries:
            self._drop(NO_WEIGHT, entries["weight"] == 0)
            unlabelled &= entries["weight"].to_numpy() > 0
        if "coder" in entries:  # a text needs a class once, and only if no coder has given it one
            items = entries[["id", "text"] if config.columns.id or config.columns.codings else ["text"]]
            item = items.groupby(list(items)).ngroup().to_numpy()
            unlabelled &= ~np.isin(item, item[~unlabelled]) & ~items.duplicated().to_numpy()

        excluded = self._drop("excluded", _named_in(config.exclude, entries, rubric))
        if by_rules:
            unmatched = self._drop("no rule matched", entries["rule"] == "")
            self.unmatched = list(entries["native"][unmatched].value_counts().index)
            excluded |= unmatched & names_a_table(config.mapping)  # so that a draft of their lines can read them
            self.in_a_split = self._drop(IN_A_SPLIT, entries["category"].isin(splits) & (entries["label"] == ""))
            unlabelled |= self.in_a_split
            reason = "excluded by the mapping" if names_a_table(config.mapping) else "excluded by a rule"
            excluded |= self._drop(reason, entries["label"] == "")
        elif rubric.codebook:
            excluded |= self._drop_invalid(entries, rubric)
        if "filled" in entries:  # what it replaced has become a class since, or is no longer listed
            unlabelled |= self._drop("no label", entries["filled"] != "")
        self.unlabelled = unlabelled
        excluded |= unlabelled
        if config.filter:
            says_too_little = ~informative(entries["text"], config.filter)
            self._drop("uninformative", says_too_little)
            excluded &= ~says_too_little.to_numpy()
        speaks_for_its_row = ~entries.index.duplicated() & ~np.isin(self._row, self._row[self.in_a_split])
        speaks_for_its_row[self.in_a_split] = ~entries.index[self.in_a_split].duplicated()
        self.needing_a_class = excluded & speaks_for_its_row & ~np.isin(self._row, self._row[self.audited])

    def _drop_invalid(self, entries: pd.DataFrame, rubric: Rubric) -> np.ndarray:
        classes = np.where(self.audited, find_classes(entries, rubric), -1)
        invalid = self.audited & (classes < 0)
        if invalid.sum() > _MOST_INVALID * self.audited.sum():  # they stay, and are refused by name
            return np.zeros_like(invalid)
        invalid |= with_two_readings(classes, rubric)
        self.invalid_codes = entries["label"][invalid].value_counts().to_dict()
        return self._drop(INVALID_CODE, pd.Series(invalid))

    def _drop(self, reason: str, marked: pd.Series) -> np.ndarray:
        """Returns the entries that go. A row counts as left out once its last label is."""
        gone = self.audited & marked.to_numpy()
        self.audited[gone] = False
        touched = self._row[gone]
        if gone.any() and (rows := len(np.unique(touched[~np.isin(touched, self._row[self.audited])]))):
            self.dropped[reason] = self.dropped.get(reason, 0) + rows
        return gone


def names_a_class(entries: pd.DataFrame, config: Config, rubric: Rubric) -> pd.Series:
    """Marks the entries that have a label which corpus.yaml does not leave out, whatever their text."""
    return (entries["label"] != "") & ~_named_in([*config.exclude, *config.missing], entries, rubric)


def _named_in(exclude: Sequence[str], entries: pd.DataFrame, rubric: Rubric) -> pd.Series:
    """Marks the entries whose label or native category is one of these names."""
    # Classes are in the index too, so that excluding 250.0 spares a class 250.
    spared = [*rubric.names, *(item.code for item in rubric.classes if item.code)]
    is_excluded = NameIndex([*((name, 0) for name in spared), *((name, 1) for name in exclude)])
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


def read_weights(cells: pd.Series) -> np.ndarray:
    """A blank is 0. Commas are decimal marks, unless they cannot be."""
    cells = cells.str.strip()
    with_commas = cells[cells.str.contains(",", regex=False)]
    if len(with_commas) and with_commas.str.fullmatch(_GROUPED).all():
        if not cells.str.contains(r"\.|,.*,").any():
            raise InputError(
                f"Weight {quoted(with_commas.iloc[0])} in column {quoted(cells.name)} may have thousands or "
                "decimals. Write the weights with a decimal point, and no commas."
            )
        cells = cells.str.replace(",", "")
    numbers = cells.str.replace(",", ".").mask(cells.str.lower().isin(_MISSING), "0")
    weights = pd.to_numeric(numbers, errors="coerce").to_numpy(float)
    if len(faulty := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        raise InputError(
            f"Row {faulty[0] + 1} has the weight {quoted(cells.iloc[faulty[0]])} in column {quoted(cells.name)}. "
            "A weight is a number of 0 or more."
        )
    return weights
