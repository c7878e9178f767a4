"""Handing back the user's table with its labels corrected."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.formats import editing, writing
from casekit.corpus.formats.editing import PREVIOUS, SOURCE, Edit, Edits
from casekit.corpus.formats.table import read_table
from casekit.errors import InputError
from casekit.files import whole_file
from casekit.results.corrections import Corrections, Fixed, corrections, spellings
from casekit.results.evidence import Evidence

CORRECTED = "casekit_label"


def write_fixed(evidence: Evidence, path: Path, accept_panel: bool) -> Fixed:
    corpus, found = evidence.corpus, corrections(evidence, accept_panel)
    changed = np.flatnonzero(found.classes >= 0)
    column, origin = corpus.config.columns.label, corpus.origin
    if column is None or corpus.config.adapter or (origin.path and editing.is_nested(origin.path, column)):
        column = CORRECTED
        _write_flat(_with_own_column(corpus, found), path, corpus)
    else:
        spelt = spellings(corpus, column)
        by_row = {int(corpus.position[i]): Edit(spelt[found.classes[i]], found.source[i]) for i in changed}
        edits = Edits(column, by_row, list(corpus.table.columns))
        if origin.path and editing.same_format(origin.path, path):
            with whole_file(path, corpus.inputs) as scratch:
                editing.write_edited(origin.path, scratch, edits)
        else:
            _write_flat(editing.edited_frame(_whole_table(corpus), edits, str(path)), path, corpus)
    sources = dict(Counter(found.source[changed]))
    return Fixed(
        str(path), origin.rows, len(changed), sources, found.changes(corpus), column, found.unresolved, found.panel_only
    )


def _whole_table(corpus: Corpus) -> pd.DataFrame:
    origin = corpus.origin
    return read_table(origin.path, header_with=list(corpus.table.columns)) if origin.path else origin.frame


def _with_own_column(corpus: Corpus, found: Corrections) -> pd.DataFrame:
    """Where no cell of the source holds the class. Rows that were left out of the audit get none."""
    table, changed = _whole_table(corpus), found.classes >= 0
    names = np.array(corpus.rubric.names, dtype=object)
    added = {
        CORRECTED: names[np.where(changed, found.classes, corpus.labels)],
        PREVIOUS: np.where(changed, names[corpus.labels], ""),
        SOURCE: np.where(changed, found.source, ""),
    }
    columns = pd.DataFrame(added, index=corpus.position).reindex(range(len(table)), fill_value="")
    return table.assign(**{name: values.array for name, values in columns.items()})


def _write_flat(table: pd.DataFrame, path: Path, corpus: Corpus) -> None:
    if path.suffix.lower() not in writing.TABLES:
        raise InputError(f"{path}: the name must end in one of {', '.join(writing.TABLES)}.")
    writing.write_table(table, path, corpus.inputs)
