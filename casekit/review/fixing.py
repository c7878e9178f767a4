"""Handing back the user's table with its labels corrected."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.sets import recorded_labels
from casekit.errors import InputError
from casekit.files import whole_file
from casekit.results.corrections import Corrections, Fixed, corrections, spellings
from casekit.results.evidence import Evidence
from casekit.store.store import Store
from casekit.tables import editing, writing
from casekit.tables.editing import PREVIOUS, SOURCE, Edit, Edits
from casekit.tables.several import read_several
from casekit.tables.table import read_table

CORRECTED = "casekit_label"


def write_fixed(evidence: Evidence, path: Path, accept_panel: bool, store: Store) -> Fixed:
    corpus, corrected = evidence.corpus, corrections(evidence, accept_panel)
    column, origin = corpus.config.columns.label, corpus.origin
    nested = column and origin.path and not editing.has_plain_column(origin.path, origin.layout, column)
    if column is None or corpus.config.adapter or nested:
        column = CORRECTED
        _write_flat(_with_own_column(corpus, corrected), path, corpus)
    elif origin.path and editing.same_format(origin.path, path):
        with whole_file(path, corpus.inputs) as scratch:
            editing.write_edited(origin.path, origin.layout, scratch, _edits(corpus, corrected, column))
    else:
        edits = _edits(corpus, corrected, column)
        _write_flat(editing.edited_frame(_whole_table(corpus), edits, str(path)), path, corpus)
    store.add_corrections(corrected.records(corpus, [judge.name for judge in evidence.panel.voters]))
    sources, changes = (
        dict(Counter(corrected.source.values())),
        corrected.changes(corpus),
    )
    return Fixed(
        str(path),
        origin.rows,
        sum(sources.values()),
        sources,
        changes,
        column,
        corrected.unresolved,
        corrected.panel_only,
    )


def _edits(corpus: Corpus, corrected: Corrections, column: str) -> Edits:
    spelt, config, by_row = spellings(corpus), corpus.config, {}
    parents = {}
    if config.columns.parent:  # as the file spells each
        cells = corpus.labels.spread(corpus.table[config.columns.parent])
        parents = dict(zip(corpus.label_table["parent"], cells, strict=True))
    for row, classes in corrected.classes.items():
        labels = [spelt[k] for k in classes] + _excluded_labels(corpus, row, column)
        parent = corpus.rubric.classes[classes[0]].parent
        by_row[int(corpus.position[row])] = Edit(labels, corrected.source[row], parents.get(parent, parent))
    return Edits(column, by_row, config.separator, config.columns.parent)


def _excluded_labels(corpus: Corpus, row: int, column: str) -> list[str]:
    """The labels of an audited row that were left out of the audit. They stay in their cell."""
    if corpus.excluded[row]:
        return []
    of_row, rubric = corpus.labels.of_row(row), corpus.rubric
    cell = recorded_labels(corpus.table[column].iloc[row].strip(), corpus.config.separator, rubric)
    written, codes = set(corpus.labels.written[of_row]), corpus.labels.code[of_row]
    return [label for label in cell if label not in written and rubric.find(label) not in codes]


def _whole_table(corpus: Corpus) -> pd.DataFrame:
    origin = corpus.origin
    if origin.parts:
        return read_several(origin.parts)
    return read_table(origin.path, layout=origin.layout) if origin.path else origin.frame


def _with_own_column(corpus: Corpus, corrected: Corrections) -> pd.DataFrame:
    """Where no cell of the source holds the class. Rows that were left out of the audit get none."""
    table, names = _whole_table(corpus), corpus.rubric.names

    def cell(classes: Sequence[int]) -> str:
        listed = [names[k] for k in classes]
        return json.dumps(listed, ensure_ascii=False) if corpus.labels.several_a_row else listed[0]

    before = corpus.texts["label"].to_numpy(dtype=object, copy=True)
    if corpus.labels.several_a_row:
        before[: len(corpus)] = [
            cell(codes.tolist()) for codes in np.split(corpus.labels.code, corpus.labels.first[1:])
        ]
    added = pd.DataFrame({CORRECTED: np.where(corpus.excluded, "", before), PREVIOUS: "", SOURCE: ""}, dtype=object)
    for row, classes in corrected.classes.items():
        added.loc[row] = [cell(classes), before[row], corrected.source[row]]
    added = added.set_axis(corpus.position).reindex(range(len(table)), fill_value="")
    return table.assign(**{name: values.array for name, values in added.items()})


def _write_flat(table: pd.DataFrame, path: Path, corpus: Corpus) -> None:
    if path.suffix.lower() not in writing.TABLES:
        raise InputError(f"{path}: the name must end in one of {', '.join(writing.TABLES)}.")
    writing.write_table(table, path, corpus.inputs, excel=True)
