"""Rows from outside the corpus, read and cleaned as its own are. None is left out."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from casekit.corpus.cleaning.stripping import clean_new_texts
from casekit.corpus.config import Columns, Format
from casekit.corpus.corpus import Corpus
from casekit.corpus.data_files import SharedColumns, own_format, views_of
from casekit.corpus.label_forms import label_form
from casekit.corpus.labels import find_classes, one_line_a_label
from casekit.corpus.mapping_file import names_a_table
from casekit.corpus.recoding import load_recoding
from casekit.corpus.text import as_prose
from casekit.corpus.tickets import join_messages
from casekit.errors import InputError
from casekit.tables.columns import match_columns, text_column
from casekit.tables.frames import as_pandas, is_a_table
from casekit.tables.layout import EMPTY_WORDS, Layout
from casekit.tables.names import fold, fold_header, fold_ids, unify
from casekit.tables.table import as_text, by_sheet, detect_layout, format_of, read_chunks, read_several
from casekit.tables.writing import TABLES, without_guards

# A new file's columns `id` and `label` go by these names where they stand in for the corpus's own.
_ID = "casekit_id"
_LABEL = "casekit_label"


@dataclass(frozen=True)
class NewRows:
    """`index` is the user's own. If there are `labels`, `codes` has each row's classes, padded with -1.

    `strangers` has, by row, each label that is no class, such as a catch-all. `candidates` has the classes of
    each row's split, if the table has categories.
    """

    index: pd.Index
    ids: pd.Series
    texts: pd.Series
    gists: pd.Series
    labels: pd.Series | None = None
    codes: np.ndarray | None = None
    strangers: pd.Series = field(default_factory=lambda: pd.Series(dtype="str"))
    candidates: list[tuple[int, ...]] | None = None


def read_new_rows(given: Any, corpus: Corpus, folder: Path) -> NewRows:
    """`given` is a Path, a table, one text or several. `folder` is where the corpus's own paths start."""
    columns = corpus.config.columns
    if isinstance(given, str) and given.lower().endswith(TABLES) and os.path.isfile(given):
        raise InputError(f"A string is a text. For the file, give Path({given!r}); for that text, a list of one.")
    if isinstance(given, Path):
        table = _read_file(given, corpus)
        index = table.index
    elif isinstance(given, pd.DataFrame) or is_a_table(given):
        frame = as_pandas(given)
        cells = as_text(frame, "the DataFrame") if len(frame) else _no_rows(frame.columns, columns)
        table = _known_columns(_under_shared_names(cells, corpus, None), columns, "the DataFrame")
        index = frame.index
    elif isinstance(given, Iterable) and not isinstance(given, bytes | dict):
        texts = given if isinstance(given, pd.Series) else pd.Series([given] if isinstance(given, str) else [*given])
        table = pd.DataFrame({columns.text[0]: text_column(texts)})
        index = texts.index
    else:
        raise InputError(f"suggest takes a text, a list of them, a table or a Path, and no {type(given).__name__}.")

    table = pd.DataFrame({name: without_guards(column) for name, column in table.items()})
    ids = pd.Series(np.arange(1, len(table) + 1)).astype("str")
    if (own_ids := table.get(columns.id, table.get(_ID))) is not None:
        ids = own_ids.where(own_ids.str.strip() != "", "row-" + ids)
    parts = table[[name for name in columns.text if name in table]]
    if columns.ticket in table:
        parts = _whole_tickets(parts, table[columns.ticket])
    texts, gists = clean_new_texts(corpus, pd.DataFrame({name: as_prose(part) for name, part in parts.items()}))
    rows = NewRows(index, ids, texts, gists)
    if not len(table):
        return rows
    recoding, _ = load_recoding(corpus.config, corpus.rubric, folder, "corpus.yaml")
    if recoding and columns.native in table:
        labels, candidates = recoding.of_new_rows(table, corpus)
        rows = replace(rows, candidates=candidates)
    else:
        labels = _labels(table, corpus)
    return rows if labels is None or (labels == "").all() else _with_labels(rows, labels, table, corpus)


def _read_file(path: Path, corpus: Corpus) -> pd.DataFrame:
    """The corpus's formats are tried first. Today's file may have been saved otherwise, so then all is detected."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    config = corpus.config
    has_such_a_class = any(corpus.rubric.find(word) >= 0 or word in config.exclude for word in EMPTY_WORDS)
    own_texts = [name for view in views_of(corpus.origin.files).values() for name in view.sources(config.columns.text)]
    plain = Layout(wanted=own_texts or config.columns.text, empty=() if has_such_a_class else None)

    def read(layout: Layout) -> pd.DataFrame:
        layout = detect_layout(path, layout)
        sheets = by_sheet(path, layout)
        if any(len(chunk) for sheet in sheets for chunk in read_chunks(path, layout=sheet)):
            table = read_several([(path, layout)])[0]
        else:
            table = _no_rows(format_of(path).header(path, sheets[0]), config.columns)
        return _known_columns(_under_shared_names(table, corpus, path), config.columns, str(path))

    formats = [own_format(config, entry) for entry in config.data if not isinstance(entry, str)]
    for its_format in [*formats, config.format]:
        if stated := _stated_format(path, its_format, plain):
            with suppress(InputError):
                return read(replace(plain, **stated))
    return read(plain)


def _under_shared_names(table: pd.DataFrame, corpus: Corpus, path: Path | None) -> pd.DataFrame:
    """Read as the corpus's file is whose columns it has most of. Its ids stay as they are written.

    It has that file's group only if no other group's file fits as well.
    """
    columns = corpus.config.columns
    header = set(map(fold_header, table.columns))

    def fit(view: SharedColumns) -> int:
        has_the_text = header.issuperset(map(fold_header, view.sources(columns.text)))
        return has_the_text * len(header.intersection(map(fold_header, view.sources([*view.own]))))

    views = views_of(corpus.origin.files)
    itself = [view for source, view in views.items() if path and path.samefile(source)]
    most = max(map(fit, views.values()), default=0)
    if not most:
        return table
    best = itself or [view for view in views.values() if fit(view) == most]
    constants = best[0].constants if len({view.group for view in best}) == 1 else {}
    # A column that the file's own name does not find may still stand in under the shared one.
    own = {name: names for name, names in best[0].own.items() if header.intersection(map(fold_header, names))}
    own |= {name: [] for name in constants if name not in own and fold_header(name) not in header}
    return replace(best[0], own=own, constants=constants, ids=[], time=None).shared(table)


def _no_rows(header: Iterable[Any], columns: Columns) -> pd.DataFrame:
    """A day without texts. In JSON it has no header either."""
    return pd.DataFrame(columns=[*map(str, header)] or columns.text, dtype="str")


def _stated_format(path: Path, formats: Format, plain: Layout) -> dict[str, Any]:
    """Without the encoding if the file is Unicode, which most others would misread without an error."""
    stated = formats.model_dump(exclude={"dates"}, exclude_defaults=True)
    with suppress(InputError):
        if "encoding" in stated and (detect_layout(path, plain).encoding or "").startswith("utf"):
            del stated["encoding"]
    return stated


def _known_columns(table: pd.DataFrame, columns: Columns, where: str) -> pd.DataFrame:
    """Under the corpus's names. A column called `text`, `id` or `label` stands in if the corpus's own are absent."""
    header = list(table.columns)
    others = [*columns.labels, *filter(None, [columns.id, columns.ticket, columns.parent, columns.native])]
    others += [columns.group] if columns.native and columns.group else []  # a line of the mapping may be one group's
    plain = match_columns(header, (), ["text"], where)
    if plain and not match_columns(header, (), columns.text, where):
        positions = match_columns(header, ["text"], others, where) | {columns.text[0]: plain["text"]}
    else:
        positions = match_columns(header, columns.text, others, where)
    own_labels = columns.labels or [columns.native or ""]
    for name, known_as, own in [("id", _ID, [columns.id or ""]), ("label", _LABEL, own_labels)]:
        found = match_columns(header, (), [name], where) if positions.keys().isdisjoint(own) else {}
        if found and found[name] not in positions.values():
            positions[known_as] = found[name]
    return table.iloc[:, [*positions.values()]].set_axis([*positions], axis=1)


def _whole_tickets(parts: pd.DataFrame, tickets: pd.Series) -> pd.DataFrame:
    """Each message's row gets the text of its whole ticket."""
    columns = Columns(text=list(parts.columns), ticket="casekit_ticket", label="casekit_label")
    joined, further = join_messages(parts.assign(casekit_ticket=tickets, casekit_label=""), columns)
    source = np.arange(len(parts))
    for row, others in further.items():
        source[others] = row
    return joined[columns.text].iloc[source].reset_index(drop=True)


def _labels(table: pd.DataFrame, corpus: Corpus) -> pd.Series | None:
    """Each row's cell. None if the table has no labels."""
    config = corpus.config
    if present := [name for name in config.columns.labels if name in table]:
        blank = dict.fromkeys(set(config.columns.labels) - set(present), "")
        labels = label_form(table.assign(**blank), config, corpus.rubric).read()
    elif _LABEL in table:
        one_column = config.model_copy(update={"columns": Columns(label=_LABEL)})
        labels = label_form(table, one_column, corpus.rubric).read()
    else:
        return None
    return labels


def _with_labels(rows: NewRows, labels: pd.Series, table: pd.DataFrame, corpus: Corpus) -> NewRows:
    cells = pd.DataFrame({"label": labels})
    if (parent := corpus.config.columns.parent) in table and not names_a_table(corpus.config.mapping):
        cells["parent"] = unify(fold_ids(table[parent]))
    entries = one_line_a_label(cells, corpus.config, corpus.rubric)
    found = find_classes(entries, corpus.rubric)
    found = np.where(np.isin(found, corpus.excluded_classes), -1, found)
    nth = entries.groupby(level=0).cumcount().to_numpy()
    codes = np.full((len(labels), nth.max() + 1), -1)
    codes[entries.index, nth] = found
    no_class = entries["label"][found < 0]
    is_blank = no_class.map(fold).isin(["", *map(fold, corpus.config.missing)])
    return replace(rows, labels=labels, codes=codes, strangers=no_class[~is_blank])
