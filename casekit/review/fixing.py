"""Handing back the user's table with its labels corrected."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.sets import recorded_labels
from casekit.errors import InputError
from casekit.files import whole_file
from casekit.results.corrections import Corrections, Fixed, corrections, labels_of, spellings
from casekit.results.evidence import Evidence
from casekit.tables import editing, writing
from casekit.tables.editing import PREVIOUS, SOURCE, Edit, Edits
from casekit.tables.several import read_several
from casekit.tables.table import read_table

CORRECTED = "casekit_label"


def write_fixed(evidence: Evidence, path: Path, accept_panel: bool) -> Fixed:
    corpus, found = evidence.corpus, corrections(evidence, accept_panel)
    into = evidence.sorted_into
    found = replace(found, sorted_into={int(row): int(into[row]) for row in np.flatnonzero(into >= 0)})
    column, origin = corpus.config.columns.label, corpus.origin
    nested = column and origin.path and not editing.has_plain_column(origin.path, origin.layout, column)
    if column is None or corpus.config.adapter or nested:
        column = CORRECTED
        _write_flat(_with_own_column(corpus, found), path, corpus)
    elif origin.path and editing.same_format(origin.path, path):
        with whole_file(path, corpus.inputs) as scratch:
            editing.write_edited(origin.path, origin.layout, scratch, _edits(corpus, found, column))
    else:
        edits = _edits(corpus, found, column)
        _write_flat(editing.edited_frame(_whole_table(corpus), edits, str(path)), path, corpus)
    sources, changes = (
        dict(Counter([*found.source.values(), *["human"] * len(found.sorted_into)])),
        found.changes(corpus),
    )
    return Fixed(
        str(path), origin.rows, sum(sources.values()), sources, changes, column, found.unresolved, found.panel_only
    )


def _edits(corpus: Corpus, found: Corrections, column: str) -> Edits:
    spelt, config, by_row = spellings(corpus), corpus.config, {}
    parents = {}
    if config.columns.parent:  # as the file spells each
        parents = dict(zip(corpus.rows["parent"], corpus.table[config.columns.parent], strict=True))
    for line, classes in found.classes.items():
        # A label that was excluded from the audit stays in its cell.
        cell = recorded_labels(corpus.table[column].iloc[line].strip(), config.separator, corpus.rubric)
        audited = set(corpus.written[line : line + len(labels_of(corpus, line))])
        labels = [spelt[k] for k in classes] + [
            own for own in cell if own not in audited and corpus.rubric.find(own) not in labels_of(corpus, line)
        ]
        parent = corpus.rubric.classes[classes[0]].parent
        by_row[int(corpus.position[line])] = Edit(labels, found.source[line], parents.get(parent, parent))
    for position, k, _ in found.moved(corpus):
        parent = corpus.rubric.classes[k].parent
        by_row[position] = Edit([spelt[k]], "human", parents.get(parent, parent))
    return Edits(column, by_row, config.separator, config.columns.parent)


def _whole_table(corpus: Corpus) -> pd.DataFrame:
    origin = corpus.origin
    if origin.parts:
        return read_several(origin.parts)
    return read_table(origin.path, layout=origin.layout) if origin.path else origin.frame


def _with_own_column(corpus: Corpus, found: Corrections) -> pd.DataFrame:
    """Where no cell of the source holds the class. Rows that were left out of the audit get none."""
    table, names = _whole_table(corpus), corpus.rubric.names

    def cell(classes: list[int]) -> str:
        return (
            json.dumps([names[k] for k in classes], ensure_ascii=False) if corpus.several_labels else names[classes[0]]
        )

    lines = np.flatnonzero(corpus.first)
    before = (
        [cell(labels_of(corpus, int(line))) for line in lines] if corpus.several_labels else corpus.rows["label"].array
    )
    added = pd.DataFrame({CORRECTED: before, PREVIOUS: "", SOURCE: ""}, index=lines, dtype=object)
    changed = list(found.classes)
    added.loc[changed, PREVIOUS], added.loc[changed, SOURCE] = (
        added.loc[changed, CORRECTED],
        list(found.source.values()),
    )
    added.loc[changed, CORRECTED] = [cell(classes) for classes in found.classes.values()]
    added = added.set_axis(corpus.position[lines]).reindex(range(len(table)), fill_value="")
    for position, k, catch_all in found.moved(corpus):
        added.loc[position] = [cell([k]), catch_all, "human"]
    return table.assign(**{name: values.array for name, values in added.items()})


def _write_flat(table: pd.DataFrame, path: Path, corpus: Corpus) -> None:
    if path.suffix.lower() not in writing.TABLES:
        raise InputError(f"{path}: the name must end in one of {', '.join(writing.TABLES)}.")
    writing.write_table(table, path, corpus.inputs, excel=True)
