"""Rows from outside the corpus, read and cleaned as its own are. None is left out."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from casekit.corpus.cleaning.stripping import clean_new_texts
from casekit.corpus.config import Columns, Config
from casekit.corpus.corpus import Corpus
from casekit.corpus.label_forms import label_form
from casekit.corpus.labels import find_classes, one_line_a_label
from casekit.corpus.rules import apply_rules, load_rules
from casekit.corpus.text import as_prose
from casekit.corpus.tickets import join_messages
from casekit.errors import InputError
from casekit.tables.columns import match_columns, text_column
from casekit.tables.frames import as_pandas, is_a_table
from casekit.tables.layout import EMPTY_WORDS, Layout
from casekit.tables.names import fold_ids, unify
from casekit.tables.table import as_text, detect_layout, read_several
from casekit.tables.writing import TABLES, without_guards


@dataclass(frozen=True)
class NewRows:
    """`index` is the user's own. If there are `labels`, `codes` has each row's classes, padded with -1."""

    index: pd.Index
    ids: pd.Series
    texts: pd.Series
    gists: pd.Series
    labels: pd.Series | None = None
    codes: np.ndarray | None = None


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
        table = _known_columns(as_text(frame, "the DataFrame"), columns, "the DataFrame")
        index = frame.index
    elif isinstance(given, Iterable) and not isinstance(given, bytes | dict):
        texts = given if isinstance(given, pd.Series) else pd.Series([given] if isinstance(given, str) else [*given])
        table = pd.DataFrame({columns.text[0]: text_column(texts)})
        index = texts.index
    else:
        raise InputError(f"suggest takes a text, a list of them, a table or a Path, and no {type(given).__name__}.")

    table = pd.DataFrame({name: without_guards(column) for name, column in table.items()})
    ids = pd.Series(np.arange(1, len(table) + 1)).astype("str")
    if columns.id in table:
        ids = table[columns.id].where(table[columns.id].str.strip() != "", "row-" + ids)
    parts = table[[name for name in columns.text if name in table]]
    if columns.ticket in table:
        parts = _whole_tickets(parts, table[columns.ticket])
    texts, gists = clean_new_texts(corpus, pd.DataFrame({name: as_prose(part) for name, part in parts.items()}))
    rows = NewRows(index, ids, texts, gists)
    labels = _labels(table, corpus, folder) if len(table) else None
    return rows if labels is None else replace(rows, labels=labels, codes=_codes(labels, table, corpus))


def _read_file(path: Path, corpus: Corpus) -> pd.DataFrame:
    """The corpus's `format` is tried first. Today's file may have been saved otherwise, so then all is detected."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    config = corpus.config
    has_such_a_class = any(corpus.rubric.find(word) >= 0 or word in config.exclude for word in EMPTY_WORDS)
    plain = Layout(wanted=config.columns.text, empty=() if has_such_a_class else None)

    def read(layout: Layout) -> pd.DataFrame:
        return _known_columns(read_several([(path, detect_layout(path, layout))])[0], config.columns, str(path))

    if stated := _stated_format(path, config, plain):
        with suppress(InputError):
            return read(replace(plain, **stated))
    return read(plain)


def _stated_format(path: Path, config: Config, plain: Layout) -> dict[str, Any]:
    """Without the encoding if the file is Unicode, which most others would misread without an error."""
    stated = config.format.model_dump(exclude={"dates"}, exclude_defaults=True)
    with suppress(InputError):
        if "encoding" in stated and (detect_layout(path, plain).encoding or "").startswith("utf"):
            del stated["encoding"]
    return stated


def _known_columns(table: pd.DataFrame, columns: Columns, where: str) -> pd.DataFrame:
    """Under the corpus's names. A column called `text` stands in if the corpus's text columns are all absent."""
    header = list(table.columns)
    others = [*columns.labels, *filter(None, [columns.id, columns.ticket, columns.parent, columns.native])]
    plain = match_columns(header, (), ["text"], where)
    if plain and not match_columns(header, (), columns.text, where):
        positions = match_columns(header, ["text"], others, where) | {columns.text[0]: plain["text"]}
    else:
        positions = match_columns(header, columns.text, others, where)
    return table.iloc[:, [*positions.values()]].set_axis([*positions], axis=1)


def _whole_tickets(parts: pd.DataFrame, tickets: pd.Series) -> pd.DataFrame:
    """Each message's row gets the text of its whole ticket."""
    columns = Columns(text=list(parts.columns), ticket="casekit_ticket", label="casekit_label")
    joined, further = join_messages(parts.assign(casekit_ticket=tickets, casekit_label=""), columns)
    source = np.arange(len(parts))
    for row, others in further.items():
        source[others] = row
    return joined[columns.text].iloc[source].reset_index(drop=True)


def _labels(table: pd.DataFrame, corpus: Corpus, folder: Path) -> pd.Series | None:
    """Each row's cell, or what the rules make of its category. None if the table has no labels."""
    config = corpus.config
    if config.rules and config.columns.native in table:
        rules, _ = load_rules(config.rules, folder, "corpus.yaml")
        labels = apply_rules(rules, table[config.columns.native])["label"]
    elif present := [name for name in config.columns.labels if name in table]:
        blank = dict.fromkeys(set(config.columns.labels) - set(present), "")
        labels = label_form(table.assign(**blank), config, corpus.rubric).read()
    else:
        return None
    return labels if (labels != "").any() else None


def _codes(labels: pd.Series, table: pd.DataFrame, corpus: Corpus) -> np.ndarray:
    rows = pd.DataFrame({"label": labels})
    if (parent := corpus.config.columns.parent) in table:
        rows["parent"] = unify(fold_ids(table[parent]))
    entries = one_line_a_label(rows, corpus.config, corpus.rubric)
    found = find_classes(entries, corpus.rubric)
    found = np.where(np.isin(found, corpus.excluded_classes), -1, found)
    nth = entries.groupby(level=0).cumcount().to_numpy()
    codes = np.full((len(labels), nth.max() + 1), -1)
    codes[entries.index, nth] = found
    return codes
