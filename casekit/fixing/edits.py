"""The cells of the source that corrections change, each in the form that its column has."""

from collections.abc import Sequence
from functools import cached_property

import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.label_forms import LabelForm, label_form
from casekit.corpus.sets import known_names, recorded_labels
from casekit.fixing.companions import Companion, companions
from casekit.results.corrections import Corrections, Unresolved, destinations, spellings
from casekit.tables.columns import CORRECTED, OUR_COLUMNS, PREVIOUS, SOURCE, match_columns
from casekit.tables.names import fold_header
from casekit.tables.several import read_several
from casekit.tables.table import as_text


class CellEdits:
    """`by_row` has the new cells by position in the source, and `added` the columns that come with them."""

    def __init__(self, corpus: Corpus, corrections: Corrections) -> None:
        self._corpus, self._corrections, self._columns = corpus, corrections, corpus.config.columns
        # Where rules give the class, no cell of the source holds it.
        self.by_rules = not self._columns.labels
        self.column = ", ".join(self._columns.labels) or CORRECTED
        self.added = [CORRECTED, PREVIOUS, SOURCE] if self.by_rules else [PREVIOUS, SOURCE]
        self.no_room: list[Unresolved] = []

    @cached_property
    def by_row(self) -> dict[int, dict[str, str]]:
        corpus, edits = self._corpus, {}
        if self.by_rules:
            positions, labels = corpus.position[: len(corpus)].tolist(), corpus.rows["label"]
            edits = {position: {CORRECTED: label} for position, label in zip(positions, labels, strict=True)}
        for row, classes in self._corrections.classes.items():
            edits[int(corpus.position[row])] = self._cells(row, classes) | {SOURCE: self._corrections.source[row]}
        copies = corpus.origin.copies
        return edits | {copy: edits[position] for position in copies.keys() & edits for copy in copies[position]}

    @cached_property
    def companions(self) -> dict[str, list[Companion]]:
        """Of the label's column, and of its parent's."""
        if self.by_rules or not self._corrections.classes:
            return {}
        taken = {fold_header(name) for name in [*self._corpus.table.columns, *OUR_COLUMNS]}
        others = self._table[[name for name in self._table.columns if fold_header(name) not in taken]]
        leading = filter(None, [*self._columns.labels * (not self._columns.ticks), self._columns.parent])
        return {name: companions(self._source_column(name), others, self._corpus.rubric) for name in leading}

    @property
    def blanks(self) -> dict[str, int]:
        """For each companion, the corrected rows whose new class has no known value there."""
        names = [companion.name for same in self.companions.values() for companion in same]
        counts = {
            name: sum(
                cells.get(name) == "" and all(map(cells.get, self._columns.labels)) for cells in self.by_row.values()
            )
            for name in names
        }
        return {name: count for name, count in counts.items() if count}

    def _cells(self, row: int, classes: Sequence[int]) -> dict[str, str]:
        corpus, rubric = self._corpus, self._corpus.rubric
        if self.by_rules:
            return {CORRECTED: destinations(corpus)[classes[0]], PREVIOUS: corpus.texts["label"].iloc[row]}
        position = int(corpus.position[row])
        old = self._recorded.iloc[position]
        cells, no_room = self._form.write(
            position, [self._spellings[k] for k in classes] + self._excluded_labels(row, old)
        )
        row_id = corpus.texts["id"].iloc[row]
        self.no_room += [Unresolved(row_id, label, "it was to be added, but has no column") for label in no_room]
        if self._columns.parent and classes[0] < len(rubric.classes) and (parent := rubric.classes[classes[0]].parent):
            cells[self._columns.parent] = self._parents.get(parent, parent)
        for name, cell in list(cells.items()):
            cells |= {companion.name: companion.cell(cell, rubric) for companion in self.companions.get(name, [])}
        return cells | {PREVIOUS: old}

    def _excluded_labels(self, row: int, cell: str) -> list[str]:
        """The labels of an audited row that were left out of the audit. They stay in their cell."""
        corpus, rubric = self._corpus, self._corpus.rubric
        if corpus.excluded[row]:
            return []
        of_row = corpus.labels.of_row(row)
        written, codes = set(corpus.labels.written[of_row]), corpus.labels.code[of_row]
        labels = recorded_labels(cell.strip(), corpus.config.separator, known_names(rubric, corpus.config))
        return [label for label in labels if label not in written and rubric.find(label) not in codes]

    @cached_property
    def _table(self) -> pd.DataFrame:
        """Every row and column of the source, as text."""
        origin = self._corpus.origin
        return read_several(origin.files)[0] if origin.files else as_text(origin.frame, "the DataFrame")

    def _source_column(self, name: str) -> pd.Series:
        return self._table.iloc[:, match_columns(list(self._table.columns), [name], (), "The table")[name]]

    @cached_property
    def _form(self) -> LabelForm:
        cells = pd.DataFrame({name: self._source_column(name) for name in self._columns.labels})
        return label_form(cells, self._corpus.config, self._corpus.rubric)

    @cached_property
    def _recorded(self) -> pd.Series:
        return self._form.read()

    @cached_property
    def _spellings(self) -> list[str]:
        return spellings(self._corpus)

    @cached_property
    def _parents(self) -> dict[str, str]:
        """Each as the file spells it."""
        cells = self._corpus.labels.spread(self._corpus.table[self._columns.parent])
        pairs = pd.DataFrame({"parent": self._corpus.label_table["parent"], "cell": cells}).value_counts()
        return dict(reversed(pairs.index.tolist()))
