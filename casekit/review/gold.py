"""Gold answers from elsewhere: a table with each row's id and its right classes."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus, Status
from casekit.corpus.data_files import views_of
from casekit.corpus.derived import hash_of
from casekit.corpus.sets import parse_set
from casekit.errors import InputError, listed, quoted
from casekit.evidence.evidence import Evidence
from casekit.progress import log
from casekit.review.alignment import find_shift
from casekit.review.items import known_as
from casekit.sampling.selection import ENOUGH_ANSWERS
from casekit.store.design import Design, delete_design, save_design
from casekit.store.log import GOLD, Answer
from casekit.store.store import Store
from casekit.store.stratum import Stratum, label_entries
from casekit.tables.layout import Layout
from casekit.tables.names import fold, fold_header, fold_ids
from casekit.tables.table import as_text, read_chunks, read_several, read_table

_NO_ANSWER = ("na", "nan", "null")  # as R, pandas and SQL write a blank


class Gold(NamedTuple):
    """So many `answers` give the right classes `by_row` of `corpus.texts`."""

    answers: int
    by_row: dict[int, list[str]]
    is_a_new_sample: bool


def is_a_sheet(path: Path) -> bool:
    """Whether it has the columns of one of casekit's own, and none for gold."""
    first = next(read_chunks(path, layout=Layout(wanted=["item", "class 1", "id", GOLD])), pd.DataFrame())
    names = set(map(fold_header, first.columns))
    return GOLD not in names and bool(names & {"item", "class1"})


def read_gold(evidence: Evidence, paths: Sequence[Path], column: str, random: bool) -> Gold:
    """Several files are read as one table, and so as one sample. A fault in any answer refuses them all."""
    corpus = evidence.corpus
    gold: dict[str, list[str]] = {}
    for path in paths:
        for row_id, names in _read_answers(corpus, path, column, random):
            if set(gold.setdefault(row_id, names)) != set(names):
                raise InputError(
                    f"{path}: id {quoted(row_id)} has two different answers. Keep one; nothing was stored."
                )
    named = corpus.texts["id"].map(gold).dropna()
    of_item = dict(zip(corpus.items[named.index], named, strict=True))
    codings = np.flatnonzero(np.isin(corpus.items, list(of_item))).tolist()
    by_row = {row: of_item[corpus.items[row]] for row in codings} | named.to_dict()
    files = " + ".join(map(str, paths))
    answers = corpus.texts["id"][named.index].nunique()
    if left_out := len(gold) - answers:
        log.warning("%s: %s of its rows are left out of the audit, and so is their gold.", files, f"{left_out:,}")
    return Gold(answers, by_row, random and _is_a_new_sample(evidence, files, list(by_row)))


def take_gold(evidence: Evidence, store: Store, gold: Gold, reviewer: str | None) -> None:
    """Store each answer as a decision on its rows."""
    corpus = evidence.corpus
    store.log.append(_decisions(corpus, gold.by_row, known_as(reviewer or GOLD, store.log.reviewers())))
    if gold.is_a_new_sample:
        with store.drawing():
            delete_design("gold", corpus.dataset_id, store)
            save_design(_simple_random_sample(evidence, list(gold.by_row)), corpus.dataset_id, store)


def _read_answers(corpus: Corpus, path: Path, column: str, random: bool) -> list[tuple[str, list[str]]]:
    """Each answer's id and classes, once the ids are seen to be the corpus's."""
    ids, table = _read(corpus, path, column)
    answers = [
        (row_id, names)
        for row_id, cell in zip(ids, table[column], strict=True)
        if (names := _classes(cell, corpus, f"{path}, id {quoted(row_id)}")) is not None
    ]
    if not answers:
        raise InputError(f"{path} has no answers in its column {quoted(column)}.")

    gold = {row_id: set(names) for row_id, names in answers}
    row_of = dict(zip(corpus.texts["id"][::-1], range(len(corpus.texts))[::-1], strict=True))
    in_source = dict.fromkeys(_source_ids(corpus))
    numbered = "" if corpus.config.columns.id else " Without `columns.id`, rows are numbered from 1."
    if strangers := [row_id for row_id in gold if row_id not in row_of and row_id not in in_source]:
        raise InputError(f"{path}: no row has the id {listed(strangers, 5)}, so nothing was stored.{numbered}")
    _check_texts(corpus, path, table, ids.map(row_of))
    labels_of = partial(_labels_of, corpus)
    if shift := find_shift(gold, labels_of, list(in_source)):
        raise InputError(f"{path}: {shift.explain('your data')}{numbered}")
    shift = find_shift(gold, labels_of, list(dict.fromkeys(ids)))
    # In a list of corrections, each line's right class can well be the next line's wrong one.
    if shift and (shift.fit_their_own or random):
        raise InputError(f"{path}: {shift.explain('this table')}")
    return answers


def _labels_of(corpus: Corpus, ids: Sequence[str]) -> dict[str, set[str]]:
    """Those of all an id's codings. An id that is left out of the audit has none."""
    labels: dict[str, set[str]] = {}
    for row, row_id in corpus.texts["id"][corpus.texts["id"].isin(ids)].items():
        labels.setdefault(row_id, set()).update(_recorded(corpus, row))
    return labels


def _recorded(corpus: Corpus, row: int) -> tuple[str, ...]:
    if corpus.status[row] != Status.AUDITED:
        return (corpus.texts["label"].iloc[row],)
    return tuple(corpus.rubric.names[k] for k in corpus.labels.code[corpus.labels.of_row(row)])


def _check_texts(corpus: Corpus, path: Path, table: pd.DataFrame, rows: pd.Series) -> None:
    """If the table has texts too, they show whether its ids are still the corpus's. `rows` are what those name."""
    for name in table.columns.intersection(_text_columns(corpus)):
        theirs = table[name][rows.notna()].str.strip()
        own = corpus.texts["text"].to_numpy()[rows.dropna().astype(int)] == theirs.to_numpy()
        misplaced = theirs.isin(corpus.texts["text"]).to_numpy() & ~own
        if misplaced.sum() > own.sum():
            raise InputError(
                f"{path}: {misplaced.sum():,} of its texts belong to other ids in this corpus, as after sorting or "
                "renumbering. Correct the ids; nothing was stored."
            )


def _is_a_new_sample(evidence: Evidence, files: str, rows: list[int]) -> bool:
    """A sample that comes again keeps its draw: its rows may have been corrected since, and the others were not."""
    texts = set(evidence.corpus.source_keys[rows].tolist())
    if earlier := evidence.gold:
        earlier_texts = set(earlier.frame.text[earlier.selection.drawn].tolist())
        if earlier.selection.edited and texts <= earlier_texts:
            return False
        if earlier.selection.edited and 2 * len(texts & earlier_texts) > len(earlier_texts):
            raise InputError(
                f"{files} has the rows of the earlier random sample, which were corrected since, so it is no random "
                "sample of this file. Leave out those rows, or --random; nothing was stored."
            )
        log.warning("%s replaces the earlier random sample of gold, of %s texts.", files, f"{len(earlier_texts):,}")
    if len(texts) < min(ENOUGH_ANSWERS, len(evidence.corpus)):
        log.warning("%s has gold for %d texts, and a rate takes %d.", files, len(texts), ENOUGH_ANSWERS)
    return True


def _text_columns(corpus: Corpus) -> list[str]:
    return list(dict.fromkeys(["text", *corpus.config.columns.text]))


def _read(corpus: Corpus, path: Path, column: str) -> tuple[pd.Series, pd.DataFrame]:
    """Each line's id, and the table."""
    id_column = corpus.config.columns.id
    layouts = [layout for source, layout in corpus.origin.files if path.exists() and path.samefile(source)]
    views = views_of(corpus.origin.files).values()
    if layouts and (views or (not id_column and len(corpus.origin.files) == 1)):
        k = [layout for _, layout in corpus.origin.files].index(layouts[0])
        table, _ = read_several([(path, layouts[0])], [column], _text_columns(corpus))
        start = sum(corpus.origin.sizes[:k])
        return _source_ids(corpus)[start : start + len(table)].reset_index(drop=True), table
    own_names = [name for view in views if id_column for name in view.sources([id_column])]
    id_names = list(dict.fromkeys([id_column or "id", "id", *own_names]))
    optional = [*id_names, *_text_columns(corpus), *(["group"] if views else [])]
    table = read_table(path, [column], optional, layouts[0] if layouts else None)
    for name in id_names:
        if name in table:
            return _with_groups(fold_ids(table[name]), table.get("group"), corpus, path), table
    raise InputError(f"{path} needs a column {quoted(id_column or 'id')}, to say which row each answer is about.")


def _with_groups(ids: pd.Series, groups: pd.Series | None, corpus: Corpus, path: Path) -> pd.Series:
    """Where the corpus's ids start with their group, an institution's own will do if it can mean only one row."""
    names = {view.group for view in views_of(corpus.origin.files).values() if view.ids}
    if not names:
        return ids
    known = set(_source_ids(corpus))

    def whole(row_id: str, group: str) -> str:
        of_group = [name for name in names if fold(name) == fold(group)] or sorted(names)
        found = [f"{name}-{row_id}" for name in of_group if f"{name}-{row_id}" in known]
        if row_id in known or not found:
            return row_id
        if len(found) > 1:
            raise InputError(
                f"{path}: id {quoted(row_id)} could be {listed(found)}. Write it so, or add a column `group`; "
                "nothing was stored."
            )
        return found[0]

    return pd.Series([*map(whole, ids, ids.str[:0] if groups is None else groups)], dtype="str")


def _classes(cell: str, corpus: Corpus, where: str) -> list[str] | None:
    rubric = corpus.rubric
    if catch_all := [name for name in corpus.catch_all_names if fold(name) == fold(cell)]:
        return catch_all
    no_label = [*_NO_ANSWER, *map(fold, corpus.config.missing)]
    if (names := parse_set(cell, rubric)) is None or (rubric.find(cell) < 0 and fold(cell) in no_label):
        return None
    if (codes := rubric.find_set(names)) is None:
        strangers = rubric.explain(name for name in names if rubric.find(name) < 0)
        raise InputError(f"{where}: {strangers} is not a class. Correct it; nothing was stored.")
    return [rubric.names[code] for code in codes]


def _source_ids(corpus: Corpus) -> pd.Series:
    """Those of the rows that were left out, too."""
    origin = corpus.origin
    column = corpus.config.columns.id
    numbers = pd.Series(np.arange(1, sum(origin.sizes) + 1)).astype("str")
    if not column:
        return numbers
    table = (
        read_several(origin.files, [column])[0] if origin.files else as_text(origin.frame, "the DataFrame", [column])
    )
    ids = fold_ids(table[column])
    return ids.where(ids != "", "row-" + numbers)


def _decisions(corpus: Corpus, by_row: dict[int, list[str]], who: str) -> list[Answer]:
    """Copies of a text under one label share their answer, so that takes in the gold of each."""
    by_filing: dict[tuple[int, tuple[str, ...]], Answer] = {}
    for row, names in by_row.items():
        labels = _recorded(corpus, row)
        text = int(corpus.source_keys[row])
        earlier = by_filing.get((text, labels))
        if earlier and set(earlier.accepted or ()) != set(names):
            log.warning("Id %s has other gold than a copy of its text, so both count.", corpus.texts["id"].iloc[row])
        accepted = tuple(dict.fromkeys([*(earlier and earlier.accepted or ()), *names]))
        shown = tuple(dict.fromkeys(labels + accepted))
        by_filing[text, labels] = Answer(who, text, accepted, shown, labels[0], GOLD, corpus.dataset_id)
    return list(by_filing.values())


def _simple_random_sample(evidence: Evidence, rows: list[int]) -> Design:
    """One stratum in which every row has the same chance, and these came first. An id's codings are drawn together."""
    corpus = evidence.corpus
    item = pd.factorize(corpus.items[: len(corpus)])[0]
    drawn = np.bincount(item, np.isin(np.arange(len(corpus)), rows)) > 0
    position = np.argsort(np.argsort(~drawn, kind="stable"))[item]
    p_wrong = evidence.proxy_model.p_wrong_for_sampling.astype(np.float32)
    entries = label_entries(corpus).assign(doubt=p_wrong, position=corpus.labels.spread(position))
    stratum = Stratum(hash_of((corpus.label_keys, drawn)), entries, np.ones(len(drawn)), 0, corpus.rubric.names)
    return Design("gold", (stratum,)).with_drawn(stratum, np.arange(drawn.sum()), GOLD)
