"""Handing back the user's own files, or one table in another format."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.data_files import views_of
from casekit.errors import IncompleteError, InputError
from casekit.evidence.added_classes import held_back
from casekit.evidence.class_changes import lost_classes
from casekit.evidence.corrections import corrections, indistinct_fills, with_suggestions
from casekit.evidence.evidence import Evidence
from casekit.evidence.workspace import File, Workspace
from casekit.files import check_output, whole_stream
from casekit.fixing.edits import Cells, blanks, cell_edits, listing
from casekit.fixing.overtaken import overtaken
from casekit.fixing.result import Fixed, fixed_notes, records, relabellings, unresolved_rows
from casekit.judges.people import UNSORTED
from casekit.shell import hint
from casekit.store.store import Store
from casekit.tables import conversion, csvfile, writing
from casekit.tables.columns import CORRECTED, PREVIOUS, PREVIOUS_CELLS, SOURCE
from casekit.tables.decoding import compressing, inner_suffix
from casekit.tables.layout import Layout
from casekit.tables.table import Edits, file_names, format_of, split_edits, write_patched


def fix(
    workspace: Workspace,
    judges: Sequence[str],
    path: File | None,
    accept: str | None = None,
    changes: File | None = None,
    columns: bool = True,
) -> Fixed:
    if accept not in (None, "panel", "suggested"):
        raise InputError("--accept takes `panel` or `suggested`. The local judge's word alone changes no valid label.")
    listing_path = workspace.output(changes)
    workspace = workspace.up_to_date()
    evidence = workspace.evidence(judges)
    if accept == "suggested":
        _check_can_fill(evidence)
    if accept == "panel" and not evidence.panel.certification.has_panel:
        raise IncompleteError(
            f"--accept panel needs a panel, and there is only the local judge. Run {hint('review')}, or add a hosted "
            "judge."
        )
    with workspace.opened(to_write=True) as store:
        fixed = _fix(evidence, store, Path(path) if path else None, accept, listing_path, columns)
    return replace(fixed, notes=fixed_notes(evidence, fixed, columns) + _about_entries(evidence.corpus, fixed))


def _check_can_fill(evidence: Evidence) -> None:
    corpus = evidence.corpus
    if corpus.config.columns.codings:
        raise InputError("--accept suggested has no cell to fill: each column under `codings` is one coder's.")
    # A proxy without embeddings reads only the audited rows.
    due = [judge for judge in evidence.panel.by_row if judge.embeddings is not None or not judge.asked.any()]
    if any(judge.is_proxy and not judge.asked.all() for judge in due):
        raise IncompleteError(
            f"The local judge has not read these rows, so suggestions are rough. Run {hint('judge')}."
        )


def _fix(
    evidence: Evidence, store: Store, path: Path | None, accept: str | None, changes: Path | None, columns: bool
) -> Fixed:
    corpus = evidence.corpus
    corrected = corrections(evidence, accept_panel=accept == "panel")
    if accept == "suggested":
        corrected = with_suggestions(corrected, evidence)
    label_columns = corpus.config.columns.labels
    if not columns and not label_columns and corrected.classes:
        raise InputError(
            f"The labels come from rules, so corrections need the column {CORRECTED}. Leave out --no-columns."
        )
    own_files = _own_files(corpus, path) if path else []
    indistinct = indistinct_fills(corrected, corpus)
    takes_marks = not own_files or not label_columns or all(_takes_columns(form) for _, form in corpus.origin.files)
    if not (columns and takes_marks):  # only its mark tells such a row from its copy
        corrected = corrected.without(indistinct)
    cells = cell_edits(corpus, corrected, bool(own_files))
    cells = replace(cells, by_position=_in_existing_columns(corpus, cells.by_position))
    corrected = corrected.without(cells.not_made)
    edits = cells.by_position
    added = list(corpus.origin.absent)
    if columns:
        added += [PREVIOUS, SOURCE] if label_columns else [CORRECTED, PREVIOUS, SOURCE]
        added += [PREVIOUS_CELLS] if any(PREVIOUS_CELLS in new for new in edits.values()) else []
    written = own_files or ([path] if path else [])
    for output in [*written, *filter(None, [changes])]:
        check_output(output, corpus.inputs)
    if changes and changes.resolve() in [output.resolve() for output in written]:
        raise InputError(f"{changes} is also the corrected file. Give --changes another name.")

    frame = None
    if own_files:
        _write_own_files(corpus, own_files, edits, added)
    elif path:
        _write_converted(corpus, path, _edited_frame(corpus, edits, added))
    else:
        frame = _edited_frame(corpus, edits, added)
    if changes:
        writing.write_table(listing(corpus, corrected, cells, store), changes, corpus.inputs, excel=True)
    voters = [judge.name for judge in evidence.panel.voters]
    store.add_corrections(records(corrected.without(indistinct), corpus, voters, edits))
    blank_cells = blanks(corpus, corrected, cells)
    unresolved = [*unresolved_rows(evidence, corrected.unresolved), *cells.not_made.values(), *overtaken(evidence)]
    unsorted = corpus.needing_a_class[corpus.filled_by_model[corpus.needing_a_class] < 0]
    left = np.setdiff1d(unsorted[evidence.people.sorted_into[unsorted] == UNSORTED], list(corrected.classes))
    return Fixed(
        path=str(path) if path else None,
        files=[*map(str, written)],
        rows=sum(corpus.origin.sizes),
        changed=len(corrected.classes),
        sources=dict(Counter(corrected.source.values())),
        changes=relabellings(corrected, corpus),
        column=", ".join(_as_written(corpus, label_columns) if own_files else label_columns) or CORRECTED,
        companions=[companion.name for companion in cells.companions],
        left_alone=cells.left_alone,
        blanks={name: counts.total() for name, counts in blank_cells.items()},
        blank_for={name: list(counts) for name, counts in blank_cells.items()},
        unresolved=len(unresolved),
        unresolved_rows=unresolved,
        second_look=corpus.labels.count_rows(evidence.people.need_a_second_look),
        panel_only=corrected.panel_only,
        held_back=int(held_back(evidence).sum()),
        lost_classes=[lost for lost in lost_classes(evidence) if lost.texts],
        needing_a_class=len(left),
        frame=frame,
    )


def _own_files(corpus: Corpus, path: Path) -> list[Path]:
    """Where each input goes in its own format; none if `path` asks for one table in another."""
    sources = [source for source, _ in corpus.origin.files]
    if path.is_dir() or not path.suffix:
        if not sources:
            raise InputError(
                f"These rows come from no file under `data`, so name a table, such as {path / 'rows.csv'}."
            )
        return [path / name for name in file_names(sources)]
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if corpus.config.adapter and views_of(corpus.origin.files):  # under `data`, the adapter takes the shared names
        return []
    return [path] if len(sources) == 1 and suffix in (inner_suffix(sources[0]), sources[0].suffix.lower()) else []


def _in_existing_columns(corpus: Corpus, edits: dict[int, Cells]) -> dict[int, Cells]:
    """Without the cells of a column, such as a code beside the label, that only other files have."""
    views = [layout.view for _, layout in corpus.origin.files]
    if not any(views):
        return edits
    view_of = [views[k] for k in np.searchsorted(np.cumsum(corpus.origin.sizes), list(edits), side="right")]
    return {
        position: {name: cell for name, cell in cells.items() if not view or view.own_name(name)}
        for (position, cells), view in zip(edits.items(), view_of, strict=True)
    }


def _as_written(corpus: Corpus, columns: Sequence[str]) -> list[str]:
    """By each file's own names."""
    own = [name for view in views_of(corpus.origin.files).values() for name in view.sources(columns)]
    return list(dict.fromkeys(own or columns))


def _about_entries(corpus: Corpus, fixed: Fixed) -> list[str]:
    """How to go on where the entries of `data` have settings, which a plain path would lose."""
    if not (views_of(corpus.origin.files) and fixed.path and fixed.changed):
        return []
    if _own_files(corpus, Path(fixed.path)):
        return ["Each file has kept its own columns, so in corpus.yaml change only each `file`."]
    if corpus.config.adapter:
        return []
    columns = json.dumps(corpus.config.columns.model_dump(exclude_defaults=True), ensure_ascii=False)
    return [f"{fixed.path} is one table of all the files. To go on from it, corpus.yaml needs `columns: {columns}`."]


def _takes_columns(layout: Layout) -> bool:
    """An annotation tool would not take back columns of ours, and a file with no header has nowhere to name them."""
    return layout.export == "none" and layout.header != 0


def _write_own_files(corpus: Corpus, paths: list[Path], edits: Edits, added: list[str]) -> None:
    """None of them appears before all are ready."""
    by_file = split_edits(edits, corpus.origin.sizes)
    with ExitStack() as stack:
        for (source, layout), path, in_file in zip(corpus.origin.files, paths, by_file, strict=True):
            columns = added if _takes_columns(layout) or CORRECTED in added else list(corpus.origin.absent)
            out = stack.enter_context(whole_stream(path, corpus.inputs))
            if not in_file and not columns and source.suffix.lower() == path.suffix.lower():
                out.write(source.read_bytes())
                continue
            with compressing(out, path, source) as stream:
                write_patched(source, layout, in_file, columns, stream)
        _check_unchanged(corpus)


def _check_unchanged(corpus: Corpus) -> None:
    """Edits go by position, so they hold only for the very bytes that the corpus was read from."""
    if changed := corpus.origin.changed_files():
        raise InputError(f"{changed[0]} changed while it was being corrected, so nothing was written. Try again.")


def _edited_frame(corpus: Corpus, edits: Edits, added: list[str]) -> pd.DataFrame:
    origin = corpus.origin
    frame = conversion.whole_frame(origin.files) if origin.files else origin.frame
    _check_unchanged(corpus)
    return conversion.edited_frame(frame, edits, added)


def _write_converted(corpus: Corpus, path: Path, frame: pd.DataFrame) -> None:
    table = conversion.to_arrow(frame)
    files = corpus.origin.files
    suffix = path.suffix.lower()
    if suffix == ".xlsx" and writing.longest_cell(table) > writing.XLSX_CHARS:
        raise InputError(f"{path}: a cell of a sheet holds {writing.XLSX_CHARS:,} characters, and a text is longer.")
    if suffix in (".csv", ".tsv", ".xlsx"):  # the others need a name of its own for each column
        names = conversion.written_names(files)
        table = table.rename_columns([names.get(name, name) for name in table.column_names])
    was_csv = bool(files) and all(format_of(source) is csvfile for source, _ in files)
    writing.write_arrow(table, path, corpus.inputs, excel=True, guard=not was_csv)
