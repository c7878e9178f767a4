"""The cells of the source that corrections change, each in the form that its column has."""

import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from casekit.corpus.classes import Class
from casekit.corpus.codings import previous_by_column, previous_cell
from casekit.corpus.companions import Companion, companions, parent_cells
from casekit.corpus.config import Config
from casekit.corpus.corpus import Corpus, Status
from casekit.corpus.label_forms import NewCells, Ticks, label_form, ticks_beside
from casekit.corpus.load import with_fills_marked
from casekit.corpus.mapping_file import names_a_table
from casekit.corpus.sets import known_names, recorded_labels
from casekit.corpus.stray_labels import NO_LABEL
from casekit.errors import listed
from casekit.evidence.corrections import Corrections
from casekit.fixing.result import Unresolved, filed_under
from casekit.store.notes import with_notes
from casekit.store.store import Store
from casekit.tables.columns import CORRECTED, OUR_COLUMNS, PREVIOUS, PREVIOUS_CELLS, SOURCE, match_columns
from casekit.tables.names import damaged_forms, fold, fold_header, plain_spelling
from casekit.tables.table import absent_cells, as_text, read_several

Cells = dict[str, str]  # by column


@dataclass(frozen=True)
class CellEdits:
    """`by_position` has the new cells by their row's position in the `source`, which is read only if a label changes.

    `companions` change with the label or its parent, and the columns that are `left_alone` only go with it.
    A row changes whole or not at all: `not_made` says, by row of the corpus, why its cells cannot take its correction.
    """

    by_position: dict[int, Cells]
    source: pd.DataFrame = field(default_factory=pd.DataFrame)
    companions: list[Companion] = field(default_factory=list)
    left_alone: list[str] = field(default_factory=list)
    not_made: dict[int, Unresolved] = field(default_factory=dict)


def cell_edits(corpus: Corpus, corrections: Corrections, in_own_format: bool) -> CellEdits:
    """A plain table has every cell, which a file that is patched `in_own_format` may lack."""
    by_rules = not corpus.config.columns.labels  # no cell of the source then holds the class
    edits = _recoded(corpus) if by_rules else {}
    was_recoded = by_rules and CORRECTED in corpus.table
    if not corrections.classes and not was_recoded:
        return CellEdits(_with_copies(corpus, edits))

    origin = corpus.origin
    source = read_several(origin.files)[0] if origin.files else as_text(origin.frame, "the DataFrame")
    source = with_fills_marked(source.assign(**dict.fromkeys(origin.absent, "")), origin.fills)
    if was_recoded:
        edits = {position: {CORRECTED: ""} for position in _undecided(corpus, source)} | edits
    first_labels = _our_column(source, PREVIOUS)
    if corpus.config.columns.codings:
        return _edits_of_codings(corpus, corrections, source, in_own_format)
    writer = None if by_rules else _LabelWriter(corpus, source, corpus.config)
    not_made: dict[int, Unresolved] = {}
    if writer:
        by_row, not_made = writer.changes(corrections.classes, in_own_format)
    else:
        labels = corpus.texts["label"].array
        names = _recoded_names(corpus)
        by_row = {
            row: {CORRECTED: _cell_of([names[k] for k in classes], corpus.config), PREVIOUS: labels[row]}
            for row, classes in corrections.classes.items()
        }
    is_filled = corpus.filled_by_model >= 0
    for row, cells in by_row.items():
        position = int(corpus.position[row])
        by_model = corrections.source[row] == "model"
        if is_filled[row] or (first_labels[position] and not by_model):  # a model's class was never the row's label
            cells[PREVIOUS] = first_labels[position]
        if writer and by_model:
            cells |= writer.overwritten(position)
        edits[position] = cells | {SOURCE: corrections.source[row]}
    if not writer:
        return CellEdits(_with_copies(corpus, edits), source)
    return CellEdits(_with_copies(corpus, edits), source, writer.companions, writer.left_alone, not_made)


def _recoded(corpus: Corpus) -> dict[int, Cells]:
    """Each row's class by its category."""
    labels: dict[int, list[str]] = {}
    names = _recoded_names(corpus)
    for position, k in corpus.mapped.items():
        labels.setdefault(position, []).append(names[k])
    return {position: {CORRECTED: _cell_of(own, corpus.config)} for position, own in labels.items()}


def _undecided(corpus: Corpus, source: pd.DataFrame) -> list[int]:
    """The positions whose class an earlier mapping gave, or a model from a split that has lost that class since."""
    whose = np.array(_our_column(source, SOURCE))
    undecided = whose == ""
    unfilled = corpus.position[(corpus.status == Status.SPLIT) & (corpus.filled_by_model < 0)]
    undecided[unfilled] |= whose[unfilled] == "model"
    return np.flatnonzero(undecided).tolist()


def _recoded_names(corpus: Corpus) -> list[str]:
    """A file that is recoded to a codebook gets its codes, where they tell the classes apart."""
    rubric = corpus.rubric
    if not (rubric.codebook and names_a_table(corpus.config.mapping)):
        return corpus.destinations
    codes = [
        item.code if item.code and rubric.find(item.code) == k else item.name for k, item in enumerate(rubric.classes)
    ]
    return codes + corpus.catch_all_names


def _cell_of(labels: Sequence[str], config: Config) -> str:
    labels = list(dict.fromkeys(labels))
    if len(labels) > 1 and not config.separator:
        return json.dumps(labels, ensure_ascii=False)
    return (config.separator or "").join(labels)


def _edits_of_codings(corpus: Corpus, corrections: Corrections, source: pd.DataFrame, in_own_format: bool) -> CellEdits:
    """Each coder's column is a label column of its own. A row is the panel's if any of its new cells is."""
    columns = corpus.config.columns
    coder_of = corpus.texts["coder"].array
    edits: dict[int, Cells] = {}
    not_made: dict[int, Unresolved] = {}
    for coder in columns.codings:
        config = corpus.config.model_copy(
            update={"columns": columns.model_copy(update={"label": coder, "codings": []})}
        )
        classes = {row: after for row, after in corrections.classes.items() if coder_of[row] == coder}
        by_row, refused = _LabelWriter(corpus, source, config).changes(classes, in_own_format)
        not_made |= refused
        for row, new in by_row.items():
            position = int(corpus.position[row])
            as_read = {name: source.at[position, name] if name in source else "" for name in (PREVIOUS, SOURCE)}
            cells = edits.setdefault(position, as_read)
            cells[coder] = new[coder]
            cells[PREVIOUS] = previous_cell({coder: new[PREVIOUS]} | previous_by_column(cells[PREVIOUS]))
            cells[SOURCE] = "panel" if cells[SOURCE] == "panel" else corrections.source[row]
    return CellEdits(_with_copies(corpus, edits), source, not_made=not_made)


def blanks(corpus: Corpus, corrections: Corrections, edits: CellEdits) -> dict[str, Counter[str]]:
    """For each companion that has any, the corrected rows whose new label has no known value there, by label."""
    labels = corpus.config.columns.labels
    put_back = _with_copies(
        corpus, {int(corpus.position[row]): {} for row, to in corrections.classes.items() if not to}
    )
    found: dict[str, Counter[str]] = {}
    for companion in edits.companions:
        for position, cells in edits.by_position.items():
            if position not in put_back and cells.get(companion.name) == "" and all(map(cells.get, labels)):
                found.setdefault(companion.name, Counter())[", ".join(cells[name] for name in labels)] += 1
    return found


def listing(corpus: Corpus, corrections: Corrections, edits: CellEdits, store: Store) -> pd.DataFrame:
    """A line for each of the source's cells that changes, in its order.

    Columns:
        id: The row's id. It has a line for each cell that changes.
        from: What the cell held. Where labels come from a mapping table or rules, the row's class until now.
        to: What it holds now.
        source: Whose decision that was: `human`, `panel` or `model`.
        column: The cell's column.
        from_class, to_class: With a codebook, the titles for the codes in a label's cell.
        note: Reviewers' notes on the row, if there are any.
    """
    label_columns = corpus.config.columns.labels
    names = {name for cells in edits.by_position.values() for name in cells} - {PREVIOUS, SOURCE, PREVIOUS_CELLS}
    columns = {name: _column(edits.source, name).array for name in names if label_columns}
    ids = corpus.texts["id"].array
    lines = []
    for row, whose in corrections.source.items():
        first = int(corpus.position[row])
        for position in [first, *corpus.origin.copies.get(first, [])]:
            for name, new in edits.by_position[position].items():
                if name not in names or (corpus.config.columns.codings and name != corpus.texts["coder"].iloc[row]):
                    continue
                old = columns[name][position] if label_columns else filed_under(corpus, row)
                if old.strip() != new:
                    lines.append((position, row, ids[row], old, new, whose, name))
    lines.sort(key=lambda line: line[0])
    table = pd.DataFrame([line[2:] for line in lines], columns=["id", "from", "to", "source", "column"], dtype="str")
    if corpus.rubric.codebook:
        is_a_label = table["column"].isin(label_columns)
        for side in ("from", "to"):
            table[f"{side}_class"] = table[side].map(lambda cell: _titles_in(corpus, cell)).where(is_a_label, "")
    return with_notes(table, [line[1] for line in lines], corpus, store)


class _LabelWriter:
    """It knows how the source writes a label, its parent, and the columns that go with either."""

    def __init__(self, corpus: Corpus, source: pd.DataFrame, config: Config) -> None:
        columns = config.columns
        self._corpus = corpus
        self._form = label_form(_columns(source, columns.labels), config, corpus.rubric)
        recorded = self._form.read()
        self._recorded = recorded.tolist()
        present = self._form.table.drop(columns=list(corpus.origin.absent), errors="ignore")
        self._empty = {name: (column == "").to_numpy() for name, column in present.items()}
        self._spellings = spellings(corpus)
        self._is_audited = corpus.status == Status.AUDITED
        self._excluded_in: dict[str, list[str]] = {}
        follows = _columns(source, columns.follows)
        ticks = ticks_beside(follows, known_names(corpus.rubric, config))
        self._tick_headers = {label: header for header, label in ticks.items()}
        self._ticks = Ticks(follows[list(ticks)].rename(columns=ticks), corpus.rubric) if ticks else None
        self.companions, self.left_alone = _beside_the_label(corpus, source, ticks)
        beside = [*filter(None, [columns.parent]), *(other.name for other in self.companions)]
        self._beside = {name: _column(source, name).array for name in beside}
        self._previous = _our_column(source, PREVIOUS)
        self._previous_cells = _our_column(source, PREVIOUS_CELLS)
        if columns.parent:
            self._parent_in_codebook = parent_cells(recorded, _column(source, columns.parent), corpus.rubric)
            self._parent_as_spelt = _parents_as_spelt(corpus)

    def changes(
        self, classes: Mapping[int, Sequence[int]], in_own_format: bool
    ) -> tuple[dict[int, Cells], dict[int, Unresolved]]:
        """The new cells of each row that can hold all of its new `classes`, and why each other row cannot."""
        corpus = self._corpus
        written = {row: self._cells(row, after) for row, after in classes.items()}
        filled_in = {int(corpus.position[row]): self._filled_in(row, new.cells) for row, new in written.items()}
        filled_in = {position: cells for position, cells in filled_in.items() if cells}
        absent = absent_cells(corpus.origin.files if in_own_format else [], _with_copies(corpus, filled_in))
        made = {}
        not_made = {}
        for row, (cells, no_room) in written.items():
            first = int(corpus.position[row])
            positions = [first, *corpus.origin.copies.get(first, [])]
            left_out = {name: None for position in positions for name in absent.get(position, [])}
            if not no_room and not left_out:
                made[row] = cells
                continue
            why = f"there is no column for {listed(no_room)}" if no_room else f"it has no field {listed(left_out)}"
            not_made[row] = Unresolved(corpus.texts["id"].iloc[row], corpus.texts["label"].iloc[row] or NO_LABEL, why)
        return made, not_made

    def overwritten(self, position: int) -> Cells:
        """The record of what a row has beside its label, from which a model's fill can be undone."""
        old = {name: column[position] for name, column in self._beside.items() if column[position]}
        return {PREVIOUS_CELLS: previous_cell(old)} if old else {}

    def _filled_in(self, row: int, cells: Cells) -> Cells:
        """Those of the label's cells that were empty, and so may not exist at all."""
        position = int(self._corpus.position[row])
        return {name: new for name, new in cells.items() if new and name in self._empty and self._empty[name][position]}

    def _cells(self, row: int, classes: Sequence[int]) -> NewCells:
        position = int(self._corpus.position[row])
        old = self._recorded[position]
        if classes:
            labels = [self._spellings[k] for k in classes] + self._excluded_labels(row, old)
        else:
            labels = _labels_in(self._corpus, self._previous[position])
        cells, no_room = self._form.write(position, labels)
        if self._ticks:
            ticks = self._ticks.write(position, labels).cells
            cells |= {self._tick_headers[label]: cell for label, cell in ticks.items()}
        cells |= self._parent_cell(classes[0]) if classes else {}
        cells |= {other.name: other.cell(cells[other.leading]) for other in self.companions if other.leading in cells}
        if not classes and position not in self._corpus.origin.fills:  # the store keeps only the label
            cells |= {name: previous_by_column(self._previous_cells[position]).get(name, "") for name in self._beside}
        return NewCells(cells | {PREVIOUS: old}, no_room)

    def _parent_cell(self, k: int) -> Cells:
        """A catch-all has no parent, and leaves the cell as it is."""
        rubric = self._corpus.rubric
        column = self._corpus.config.columns.parent
        if not column or k >= len(rubric.classes) or not rubric.classes[k].parent:
            return {}
        unseen = self._parent_in_codebook.cell(rubric.classes[k].code) or rubric.classes[k].parent
        return {column: self._parent_as_spelt.get(rubric.parent_names[k], unseen)}

    def _excluded_labels(self, row: int, cell: str) -> list[str]:
        """The labels of an audited row that were left out of the audit. They stay in their cell."""
        corpus = self._corpus
        if not self._is_audited[row]:
            return []
        if cell not in self._excluded_in:
            of_row = corpus.labels.of_row(row)
            written = set(corpus.labels.written[of_row])
            codes = corpus.labels.code[of_row]
            others = [label for label in _labels_in(corpus, cell) if label not in written]
            self._excluded_in[cell] = [label for label in others if corpus.rubric.find(label) not in codes]
        return self._excluded_in[cell]


def _beside_the_label(
    corpus: Corpus, source: pd.DataFrame, ticks: Collection[str]
) -> tuple[list[Companion], list[str]]:
    columns = corpus.config.columns
    leading = [name for name in [*columns.labels, columns.parent] if name and name not in columns.ticks]
    if not leading or columns.codings:
        return [], []
    taken = {fold_header(name) for name in [*corpus.table.columns, *columns.text, *OUR_COLUMNS]}
    follows = [name for name in columns.follows if name not in ticks]
    others = [*follows, *(name for name in source.columns if fold_header(name) not in taken)]
    return companions(_columns(source, leading), _columns(source, others), follows, corpus.rubric)


def _parents_as_spelt(corpus: Corpus) -> dict[str, str]:
    """Each parent's commonest cell."""
    cells = corpus.labels.spread(corpus.table[corpus.config.columns.parent])
    pairs = pd.DataFrame({"parent": corpus.label_table.get("parent"), "cell": cells}).value_counts()
    return dict(reversed(pairs.index.tolist()))


def _with_copies(corpus: Corpus, edits: dict[int, Cells]) -> dict[int, Cells]:
    copies = corpus.origin.copies
    return edits | {copy: edits[position] for position in copies.keys() & edits for copy in copies[position]}


def _labels_in(corpus: Corpus, cell: str) -> list[str]:
    return recorded_labels(cell.strip(), corpus.config.separator, known_names(corpus.rubric, corpus.config))


def _titles_in(corpus: Corpus, cell: str) -> str:
    return ", ".join(corpus.rubric.titles[k] for k in map(corpus.rubric.find, _labels_in(corpus, cell)) if k >= 0)


def _column(source: pd.DataFrame, name: str) -> pd.Series:
    return source.iloc[:, match_columns(list(source.columns), [name], (), "The table")[name]]


def _our_column(source: pd.DataFrame, name: str) -> list[str]:
    return source[name].str.strip().tolist() if name in source else [""] * len(source)


def _columns(source: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame({name: _column(source, name) for name in names})


def spellings(corpus: Corpus) -> list[str]:
    """Each class as the file writes it: its commonest spelling there, so that a code stays a code."""
    rubric = corpus.rubric
    labels = corpus.labels
    cells: dict[int, list[str]] = {}
    for k, cell in pd.DataFrame({"class": labels.code, "cell": np.asarray(labels.written)}).value_counts().index:
        cells.setdefault(k, []).append(cell)
    aliases = {k: alias for alias, k in rubric.aliases.items()}
    aliases |= {k: item.code for k, item in enumerate(rubric.classes) if item.code}
    uses_names = any(fold(cell) == fold(rubric.classes[k].short_name) for k in cells for cell in cells[k])

    def spelling(k: int) -> str:
        if k in cells:  # a class that merges several of the file's labels has no one spelling there
            item = rubric.classes[k]
            whole = [cell for cell in cells[k] if not _is_damaged(cell, item)] or [item.code or item.name]
            return whole[0] if len(set(map(plain_spelling, whole))) == 1 else item.name
        if k in aliases and not uses_names:
            return aliases[k]
        return rubric.classes[k].short_name if corpus.config.columns.parent else rubric.names[k]

    return [spelling(k) for k in range(len(rubric.classes))] + corpus.catch_all_names


def _is_damaged(cell: str, item: Class) -> bool:
    """Such as `4-Mar` for the code `3-4`."""
    return fold(cell) != fold(item.code) and plain_spelling(cell) in damaged_forms(item.code or item.name)
