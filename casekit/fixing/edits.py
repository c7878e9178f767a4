"""The cells of the source that corrections change, each in the form that its column has."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.label_forms import LabelForm, label_form
from casekit.corpus.sets import known_names, recorded_labels
from casekit.fixing.companions import Companion, companions, parent_cells
from casekit.results.corrections import Corrections, Unresolved, spellings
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
        self._excluded_in: dict[str, list[str]] = {}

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
    def beside(self) -> tuple[list[Companion], list[str]]:
        """The columns that change with the label or its parent, and the names of those that are left alone."""
        leading = [name for name in [*self._columns.labels, self._columns.parent] if name]
        leading = [name for name in leading if name not in self._columns.ticks]
        if self.by_rules or not leading or not self._corrections.classes:
            return [], []
        follows = self._columns.follows
        taken = {fold_header(name) for name in [*self._corpus.table.columns, *self._columns.text, *OUR_COLUMNS]}
        others = [*follows, *(name for name in self._table.columns if fold_header(name) not in taken)]
        return companions(self._source_columns(leading), self._source_columns(others), follows, self._corpus.rubric)

    def listing(self) -> pd.DataFrame:
        """A line for each of the source's cells that changes, in its order."""
        corpus, lines = self._corpus, []
        for row, source in self._corrections.source.items():
            first = int(corpus.position[row])
            for position in [first, *corpus.origin.copies.get(first, [])]:
                for name, new in self.by_row[position].items():
                    if name in (PREVIOUS, SOURCE):
                        continue
                    old = corpus.texts["label"].iloc[row] if self.by_rules else self._source_column(name).iloc[position]
                    if old.strip() != new:
                        lines.append((position, corpus.texts["id"].iloc[row], old, new, source, name))
        lines.sort(key=lambda line: line[0])
        table = pd.DataFrame(
            [line[1:] for line in lines], columns=["id", "from", "to", "source", "column"], dtype="str"
        )
        if corpus.rubric.codebook:
            is_a_label = table["column"].isin(self._columns.labels)
            for side in ("from", "to"):
                table[f"{side}_class"] = table[side].map(self._titles_in).where(is_a_label, "")
        return table

    def _titles_in(self, cell: str) -> str:
        rubric, config = self._corpus.rubric, self._corpus.config
        classes = map(rubric.find, recorded_labels(cell.strip(), config.separator, known_names(rubric, config)))
        return ", ".join(rubric.titles[k] for k in classes if k >= 0)

    @cached_property
    def blanks(self) -> dict[str, Counter[str]]:
        """For each companion that has any, the corrected rows whose new label has no known value there, by label."""
        labels = self._columns.labels
        blanks: dict[str, Counter[str]] = {}
        for companion in self.beside[0]:
            for cells in self.by_row.values():
                if cells.get(companion.name) == "" and all(map(cells.get, labels)):
                    blanks.setdefault(companion.name, Counter())[", ".join(cells[name] for name in labels)] += 1
        return blanks

    def _cells(self, row: int, classes: Sequence[int]) -> dict[str, str]:
        corpus, rubric = self._corpus, self._corpus.rubric
        position = int(corpus.position[row])
        first_label = self._table[PREVIOUS].array[position].strip() if PREVIOUS in self._table else ""
        if self.by_rules:
            previous = first_label or corpus.texts["label"].iloc[row]
            return {CORRECTED: corpus.destinations[classes[0]], PREVIOUS: previous}
        old = self._recorded.array[position]
        cells, no_room = self._form.write(
            position, [self._spellings[k] for k in classes] + self._excluded_labels(row, old)
        )
        for label in no_room:
            self.no_room.append(
                Unresolved(corpus.texts["id"].iloc[row], label, "it was to be added, but has no column")
            )
        if self._columns.parent and classes[0] < len(rubric.classes) and (parent := rubric.classes[classes[0]].parent):
            in_codebook = self._parent_column.cell(rubric.classes[classes[0]].code)
            cells[self._columns.parent] = self._parents.get(rubric.parent_names[classes[0]], in_codebook or parent)
        cells |= {other.name: other.cell(cells[other.leading]) for other in self.beside[0] if other.leading in cells}
        return cells | {PREVIOUS: first_label or old}

    def _excluded_labels(self, row: int, cell: str) -> list[str]:
        """The labels of an audited row that were left out of the audit. They stay in their cell."""
        corpus, rubric = self._corpus, self._corpus.rubric
        if corpus.excluded[row]:
            return []
        if cell in self._excluded_in:
            return self._excluded_in[cell]
        of_row = corpus.labels.of_row(row)
        written, codes = set(corpus.labels.written[of_row]), corpus.labels.code[of_row]
        labels = recorded_labels(cell.strip(), corpus.config.separator, known_names(rubric, corpus.config))
        self._excluded_in[cell] = [
            label for label in labels if label not in written and rubric.find(label) not in codes
        ]
        return self._excluded_in[cell]

    @cached_property
    def _table(self) -> pd.DataFrame:
        """Every row and column of the source, as text."""
        origin = self._corpus.origin
        return read_several(origin.files)[0] if origin.files else as_text(origin.frame, "the DataFrame")

    def _source_column(self, name: str) -> pd.Series:
        return self._table.iloc[:, match_columns(list(self._table.columns), [name], (), "The table")[name]]

    def _source_columns(self, names: Sequence[str]) -> pd.DataFrame:
        return pd.DataFrame({name: self._source_column(name) for name in names})

    @cached_property
    def _form(self) -> LabelForm:
        cells = self._source_columns(self._columns.labels)
        return label_form(cells, self._corpus.config, self._corpus.rubric)

    @cached_property
    def _recorded(self) -> pd.Series:
        return self._form.read()

    @cached_property
    def _spellings(self) -> list[str]:
        return spellings(self._corpus)

    @cached_property
    def _parent_column(self) -> Companion:
        return parent_cells(self._recorded, self._source_column(str(self._columns.parent)), self._corpus.rubric)

    @cached_property
    def _parents(self) -> dict[str, str]:
        """Each as the file spells it."""
        cells = self._corpus.labels.spread(self._corpus.table[self._columns.parent])
        pairs = pd.DataFrame({"parent": self._corpus.label_table["parent"], "cell": cells}).value_counts()
        return dict(reversed(pairs.index.tolist()))
