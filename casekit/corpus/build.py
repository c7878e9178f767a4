"""From a source's table to a corpus's tables of texts and labels."""

from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from casekit.corpus.codings import coder_of_lines, one_line_a_coding
from casekit.corpus.config import Config
from casekit.corpus.corpus import Corpus, Labels, Origin, no_categories
from casekit.corpus.label_forms import label_form
from casekit.corpus.labels import find_classes, label_codes, one_line_a_label, with_levels
from casekit.corpus.recoding import Recoding, category_table
from casekit.corpus.rubric import Rubric
from casekit.corpus.selection import BLANK, RowSelection, names_a_class, read_weights
from casekit.corpus.text import as_prose, join_parts
from casekit.errors import InputError, listed, quoted
from casekit.tables.columns import CORRECTED, FILE, LEFT_OUT, PREVIOUS, SOURCE
from casekit.tables.csvfile import MAX_TEXT_BYTES
from casekit.tables.names import fold_ids, unify
from casekit.tables.writing import without_guards


@dataclass(frozen=True)
class SourceTable:
    """The wanted columns of a source, as text. `name` is for messages, and `dropped` what an adapter left out."""

    table: pd.DataFrame
    name: str
    origin: Origin
    dropped: dict[str, int]
    repeats_ids: bool = False


def build_corpus(
    source: SourceTable, config: Config, rubric: Rubric, recoding: Recoding | None, inputs: list[Path], dataset_id: str
) -> Corpus:
    table = source.table.assign(**{name: without_guards(column) for name, column in source.table.items()})
    position = np.arange(len(table))
    beside = table[list(dict.fromkeys(config.columns.show))]
    if config.columns.codings:
        table, position = one_line_a_coding(table, config.columns.codings)
    source_texts = join_parts(table, config.columns.text)
    _check_sizes(source_texts, source.name)
    parts = pd.DataFrame({name: as_prose(table[name]) for name in config.columns.text}, copy=False)
    is_prose = all(parts[name].equals(table[name]) for name in parts)  # then one copy of the texts will do
    prose = source_texts if is_prose else join_parts(parts, list(parts))
    rows = _columns_by_role(table, position, config).assign(text=prose)
    found = None
    if recoding:
        rows, found = recoding.apply(rows, config)
    entries = _label_entries(rows, table, config, rubric)
    splits = pd.Series() if found is None else found["classes"][found["classes"].map(len) > 1]

    selection = RowSelection(entries, config, rubric, table.get(LEFT_OUT), source.dropped, splits.index)
    if not selection.audited.any() and not selection.needing_a_class.any():
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in selection.dropped.items())
        raise InputError(f"{source.name}: no row is left to audit ({reasons}). Check `columns` and `exclude`.")
    entries = entries.drop(columns="text")  # which can be a gigabyte, and so is copied once, at the end
    audited = _where(entries, selection.audited)
    rubric = with_levels(rubric, _with_candidates(audited, splits), source.name)
    audited, labels = _labels(audited, rubric, source.name)

    texts = _where(audited, ~audited.index.duplicated()).assign(label=_displayed(labels, rubric))
    audited_lines = texts.index
    if selection.needing_a_class.any():
        unsorted = entries[selection.needing_a_class]
        labels_now = unsorted["native"].replace(BLANK, "") if recoding else unsorted["label"]
        labels_now = labels_now.mask(selection.unlabelled[selection.needing_a_class], "")
        texts = pd.concat([texts, unsorted.assign(label=labels_now)])
    texts.insert(1, "text", _in_one_piece(prose.iloc[texts.index]))
    if source.repeats_ids:
        _check_ids(texts.iloc[: len(audited_lines)], source.name)
    source_texts = texts["text"] if is_prose else source_texts.iloc[texts.index]
    parts = texts[["text"]] if len(parts.columns) == 1 else parts.iloc[texts.index]

    others = table.drop(columns=[name for name in config.columns.text if name != config.columns.parent])

    return Corpus(
        config=config,
        rubric=rubric,
        texts=texts.drop(columns="parent", errors="ignore").reset_index(drop=True),
        labels=labels,
        source_texts=source_texts.reset_index(drop=True),
        parts=parts.reset_index(drop=True),
        position=position[texts.index],
        table=_where(others, table.index.isin(audited_lines)).reset_index(drop=True),
        index=pd.Index(position[audited_lines]),
        dropped=selection.dropped,
        unmatched=selection.unmatched,
        invalid_codes=selection.invalid_codes,
        inputs=inputs,
        dataset_id=dataset_id,
        origin=source.origin,
        beside=beside,
        categories=no_categories() if found is None else category_table(found, rows["category"].to_numpy(), rubric),
        mapped=pd.Series(dtype=int) if found is None else _mapped(entries, config, rubric),
        open_splits=entries.index[selection.in_a_split & ~selection.needing_a_class]
        .intersection(texts.index)
        .nunique(),
    )


def _mapped(entries: pd.DataFrame, config: Config, rubric: Rubric) -> pd.Series:
    entries = entries[names_a_class(entries, config, rubric)]
    classes = pd.Series(find_classes(entries, rubric), entries.index)
    return classes[classes >= 0]


def _with_candidates(audited: pd.DataFrame, splits: pd.Series) -> pd.DataFrame:
    """The classes of a split are in use too, though no row has one of them yet."""
    if splits.empty:
        return audited
    return pd.concat([audited["label"], splits.explode().astype("str")], ignore_index=True).to_frame("label")


def _where(table: pd.DataFrame, keep: np.ndarray) -> pd.DataFrame:
    """Even a selection of every line would copy each cell."""
    return table if keep.all() else table[keep]


def _in_one_piece(texts: pd.Series) -> pd.api.extensions.ExtensionArray:
    """A DataFrame's may be in chunks, which Arrow would join anew for each selection of rows."""
    return pd.array(pa.table({"text": pa.array(texts)}).combine_chunks()["text"], dtype="str")


def _columns_by_role(table: pd.DataFrame, position: np.ndarray, config: Config) -> pd.DataFrame:
    columns = config.columns
    ids = numbers = pd.Series(pd.array(pa.array(position + 1).cast(pa.string()), dtype="str"))
    if columns.id:
        ids = fold_ids(table[columns.id])
        ids = ids.where(ids != "", "row-" + numbers)
    rows = pd.DataFrame({"id": ids, "text": ""})
    for role in ("group", "native", "split", "coder"):
        if name := getattr(columns, role):
            rows[role] = unify(table[name], BLANK)
    if columns.codings:
        rows["coder"] = coder_of_lines(len(table), columns.codings)
    if columns.parent:
        rows["parent"] = unify(fold_ids(table[columns.parent]))
    if FILE in table:
        rows["file"] = table[FILE]
    if columns.time:
        rows["time"] = table[columns.time]
    if columns.weight:
        rows["weight"] = read_weights(table[columns.weight])
    return rows


def _label_entries(rows: pd.DataFrame, table: pd.DataFrame, config: Config, rubric: Rubric) -> pd.DataFrame:
    """A line for each label as the source or a rule gives it, indexed by its row. A correction beats a rule.

    A model's cell is no label: its row is read as it was before.
    """
    if coders := config.columns.codings:
        cells = reduce(add, (table[name].str.strip() for name in coders))  # of which a line has one
        return one_line_a_label(rows.assign(label=cells), config, rubric)
    whose = table[SOURCE].str.strip().str.lower() if SOURCE in table else pd.Series("", table.index, "str")
    by_model = whose == "model"
    if (whose == "human").any():
        rows = rows.assign(by_people=whose == "human")
    if "rule" not in rows:
        cells = label_form(table, config, rubric).read()
        if by_model.any():
            rows = rows.assign(filled=_first_labels(cells.where(by_model, ""), config, rubric))
            cells = cells.mask(by_model, table[PREVIOUS].str.strip() if PREVIOUS in table else "")
        return one_line_a_label(rows.assign(label=cells), config, rubric)
    if CORRECTED not in table:
        return rows
    cells = table[CORRECTED].str.strip()
    if by_model.any():  # a line or a rule that has been written since comes before the model
        has_a_class = (rows["label"] != "").groupby(level=0).any()
        rows = rows.assign(filled=_first_labels(cells.where(by_model & ~has_a_class, ""), config, rubric))
    is_corrected = ((whose != "") & ~by_model & (cells != "")).to_numpy()[rows.index]
    if not is_corrected.any():
        return rows
    corrected = rows[is_corrected & ~rows.index.duplicated()].assign(label=cells, rule="corrected")
    return pd.concat([rows[~is_corrected], one_line_a_label(corrected, config, rubric)]).sort_index(kind="stable")


def _first_labels(cells: pd.Series, config: Config, rubric: Rubric) -> pd.Series:
    labels = one_line_a_label(cells.to_frame("label"), config, rubric)["label"]
    return labels[~labels.index.duplicated()]


def _labels(entries: pd.DataFrame, rubric: Rubric, where: str) -> tuple[pd.DataFrame, Labels]:
    """A label that a cell names twice counts once, so the entries are returned too."""
    codes = label_codes(entries, rubric, where)
    if not entries.index.is_unique:
        once = ~pd.MultiIndex.from_arrays([entries.index, codes]).duplicated()
        entries = entries[once]
        codes = codes[once]
    labels = Labels(pd.factorize(entries.index)[0], codes, entries["label"].astype("category").array)
    if "category" in entries and labels.several_a_row:
        labels = replace(labels, natives=entries[["native", "rule", "category"]].reset_index(drop=True))
    return entries, labels


def _displayed(labels: Labels, rubric: Rubric) -> pd.api.extensions.ExtensionArray:
    """Each row's class names, with `|` between several."""
    names = pa.array(rubric.names, pa.large_string()).take(labels.code)
    by_row = pa.LargeListArray.from_arrays(np.append(labels.first, len(labels)), names)
    return pd.array(pc.binary_join(by_row, pa.scalar("|", pa.large_string())), dtype="str")


def _check_sizes(texts: pd.Series, where: str) -> None:
    sizes = pc.binary_length(pa.array(texts)).to_numpy()
    if sizes.max() > MAX_TEXT_BYTES:
        raise InputError(f"{where}, row {sizes.argmax() + 1}: the text is over the limit of 1 MB. Shorten it.")


def _check_ids(texts: pd.DataFrame, where: str) -> None:
    """With `columns.coder`, an id has a row for each coding of its one text."""
    ids = (texts.drop_duplicates(["id", "text"]) if "coder" in texts else texts)["id"]
    if not ids.is_unique:
        first = ids[ids.duplicated()].iloc[0]
        rows = listed(ids.index[ids == first] + 1, 5).replace("'", "")
        raise InputError(
            f"{where}: id {quoted(first)} is on rows {rows}. Make the ids unique, or remove `id` from `columns`."
        )
