"""From a source table to the rows that are audited, counting each row that is left out."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from casekit.corpus.config import Config
from casekit.corpus.corpus import Corpus, Origin
from casekit.corpus.labels import label_codes, one_line_a_label, with_levels
from casekit.corpus.markup import without_markup
from casekit.corpus.masking import mask
from casekit.corpus.rubric import Rubric
from casekit.corpus.rules import Rule, apply_rules
from casekit.corpus.text import informative, join_parts
from casekit.errors import InputError, listed, quoted
from casekit.tables.csvfile import MAX_TEXT_BYTES
from casekit.tables.exports import LEFT_OUT
from casekit.tables.names import NameIndex, fold, fold_ids, unify, whole_number
from casekit.tables.several import FILE

_BLANK = "(blank)"


def clean(
    table: pd.DataFrame,
    config: Config,
    rubric: Rubric,
    rules: list[Rule],
    dropped: dict[str, int],
    inputs: list[Path],
    where: str,
    owner: str,
    origin: Origin,
) -> Corpus:
    rows = _roles(table, config, where)
    parts = {name: table[name] for name in config.columns.text}
    plain = {name: without_markup(part) for name, part in parts.items()}
    if had_markup := any(plain[name] is not part for name, part in parts.items()):
        rows["text"] = join_parts(pd.DataFrame(plain), config.columns.text)
    if rules:
        rows[["label", "rule"]] = apply_rules(rules, rows["native"])
    else:
        rows = one_line_a_label(rows, config.separator, rubric)
    keep, source_row = np.ones(len(rows), dtype=bool), rows.index.to_numpy()

    def drop(reason: str, which: pd.Series) -> np.ndarray:
        """A row counts as left out once its last label is."""
        gone = keep & which.to_numpy()
        keep[gone] = False
        if gone.any() and (count := len(np.setdiff1d(source_row[gone], source_row[keep]))):
            dropped[reason] = dropped.get(reason, 0) + count
        return gone

    drop("no text", rows["text"] == "")
    if LEFT_OUT in table:
        reasons = table[LEFT_OUT].iloc[source_row]
        for reason in filter(None, reasons.unique()):
            drop(reason, reasons == reason)
    drop("no label", rows["native"] == _BLANK if rules else rows["label"] == "")
    # Classes are in the index too, so that excluding 250.0 spares a class 250.
    excluded = NameIndex([*((name, 0) for name in rubric.names), *((name, 1) for name in config.exclude)])
    excluded_classes = set(map(rubric.find, config.exclude)) - {-1}
    catch_all = np.zeros(len(rows), dtype=bool)
    for column in {"label", "native"} & set(rows):
        by_code = [v for v in rows[column].unique() if column == "label" and _is_code_of(v, excluded_classes, rubric)]
        by_name = [v for v in rows[column].unique() if excluded.find(v) == 1]
        catch_all |= drop("excluded", rows[column].isin(by_name + by_code))
    unmatched: list[str] = []
    if rules:
        unmatched = list(rows["native"][drop("no rule matched", rows["rule"] == "")].value_counts().index)
        catch_all |= drop("excluded by a rule", rows["label"] == "")
    if config.filter:
        drop("uninformative", ~informative(rows["text"], config.filter))
    if not keep.any():
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in dropped.items())
        raise InputError(f"{where}: no row is left to audit ({reasons}). Check `columns` and `exclude`.")
    vague = _catch_alls(rows, catch_all & ~np.isin(source_row, source_row[keep]), config)
    rows = rows if keep.all() else rows[keep]
    rubric = with_levels(rubric, rows, where)
    labels = label_codes(rows, rubric, where)
    if not rows.index.is_unique:  # a label that a cell names twice counts once
        once = ~pd.MultiIndex.from_arrays([rows.index, labels]).duplicated()
        rows, labels = rows[once], labels[once]
    _check_ids(rows["id"][~rows.index.duplicated()], where)
    written = rows["label"].astype("category").array
    if rubric.has_levels:
        rows["parent"] = pd.array([item.parent for item in rubric.classes], dtype="str").take(labels)
    rows["label"] = pd.array(rubric.names, dtype="str").take(labels)

    def corpus_of(rows: pd.DataFrame, labels: np.ndarray, written: pd.Categorical, aside: Corpus | None) -> Corpus:
        own = table if rows.index.equals(table.index) else table.iloc[rows.index]
        return Corpus(
            config=config,
            rubric=rubric,
            rows=(rows.assign(text=mask(rows["text"])) if config.mask else rows).reset_index(drop=True),
            table=own.reset_index(drop=True),
            labels=labels,
            dropped=dropped,
            unmatched=unmatched,
            inputs=inputs,
            position=rows.index,
            index=rows.index,
            owner=owner,
            rewritten=config.mask or had_markup,
            origin=origin,
            written=written,
            catch_alls=aside,
        )

    aside = None
    if len(vague):
        aside = corpus_of(vague, np.zeros(len(vague), np.int32), vague["label"].astype("category").array, None)
    corpus = corpus_of(rows, labels, written, aside)
    pa.default_memory_pool().release_unused()
    return corpus


def _catch_alls(rows: pd.DataFrame, excluded: np.ndarray, config: Config) -> pd.DataFrame:
    """One line for each of the `excluded` rows, labelled as its source has it."""
    if not excluded.any():  # even an empty selection would copy every text
        return pd.DataFrame()
    rows = rows[excluded & ~rows.index.duplicated()]
    if config.filter:
        rows = rows[informative(rows["text"], config.filter)]
    return rows.assign(label=rows["native"]) if "rule" in rows else rows


def _roles(table: pd.DataFrame, config: Config, where: str) -> pd.DataFrame:
    columns = config.columns
    numbers = pd.Series(pd.array(pa.array(np.arange(1, len(table) + 1)).cast(pa.string()), dtype="str"))
    ids = numbers
    if columns.id:
        ids = fold_ids(table[columns.id])
        ids = ids.where(ids != "", "row-" + numbers)
    rows = pd.DataFrame({"id": ids, "text": join_parts(table, columns.text)})
    sizes = pc.binary_length(pa.array(rows["text"])).to_numpy()
    if sizes.max() > MAX_TEXT_BYTES:
        raise InputError(f"{where}, row {sizes.argmax() + 1}: the text is over the limit of 1 MB. Shorten it.")
    if columns.label:
        rows["label"] = table[columns.label].str.strip()
    for role in ("group", "native", "split"):
        if name := getattr(columns, role):
            rows[role] = unify(table[name], _BLANK)
    if columns.parent:
        rows["parent"] = unify(fold_ids(table[columns.parent]))
    if FILE in table:
        rows["file"] = table[FILE]
    if columns.time:
        rows["time"] = table[columns.time]
    return rows


def _is_code_of(label: str, classes: set[int], rubric: Rubric) -> bool:
    """Whether the label is one of these classes by its own name or code. One that `mapping` leads there is not."""
    found = rubric.find(label)
    return found in classes and whole_number(fold(label)) in map(
        fold, (rubric.names[found], rubric.classes[found].code)
    )


def _check_ids(ids: pd.Series, where: str) -> None:
    if not ids.is_unique:
        first = ids[ids.duplicated()].iloc[0]
        rows = listed(ids.index[ids == first] + 1, 5).replace("'", "")
        raise InputError(
            f"{where}: id {quoted(first)} is on rows {rows}. Make the ids unique, or remove `id` from `columns`."
        )
