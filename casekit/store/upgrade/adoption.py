"""Adopting what an older store holds, once for each corpus that it is opened with.

Format 1 knew a text by the key of its masked form if `mask` was on, and kept one draw of each kind, with no dataset id.
Formats 1 to 3 drew rows one by one, in waves, where strata now order texts. Converting those takes the corpus, so the
database's own migrations cannot do it. Whatever matches none of this corpus's texts stays as it is, for another
corpus or a later day.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.derived import hash_of
from casekit.corpus.keys import keys_of, same_corpus, uniform
from casekit.corpus.masking import mask_fixed_shapes
from casekit.stats.answers import Answers
from casekit.store.arrays import Arrays, note_answers
from casekit.store.design import Purpose, save_design
from casekit.store.log import Answer, column_names
from casekit.store.store import Store
from casekit.store.stratum import label_entries
from casekit.store.upgrade.migrations import OLDER
from casekit.store.upgrade.poisson_draws import PoissonDraw
from casekit.store.upgrade.replies import adopt_kept_sets, adopt_replies

_WITHOUT_DATASET_ID = "by_model = 0 AND owner IS NULL"


def adopt_older_formats(corpus: Corpus, store: Store, judges: Callable[[], list[Answers]]) -> None:
    """A read-only store is adopted in memory, until it is closed."""
    if _is_due(corpus, store):
        with store.database.upgrading():
            if _is_due(corpus, store):  # unless another process has just done it
                _adopt(corpus, store, judges)
                adopted = (store.get(OLDER) or {})["adopted"]
                store.put(OLDER, {"adopted": np.append(adopted, _stamp(corpus))})


def _is_due(corpus: Corpus, store: Store) -> bool:
    older = store.get(OLDER)
    return older is not None and _stamp(corpus) not in older["adopted"]


def _stamp(corpus: Corpus) -> str:
    """All that decides which of the store's records are this corpus's."""
    settings = corpus.dataset_id, corpus.config.mask, corpus.config.judges, corpus.rubric
    return hash_of((corpus.source_keys, corpus.labels.code, settings))


def _adopt(corpus: Corpus, store: Store, judges: Callable[[], list[Answers]]) -> None:
    adopt_replies(corpus, store)
    adopt_kept_sets(corpus, store)
    _adopt_local_scores(corpus, store)
    _adopt_format_1_answers(corpus, store)
    if corpus.config.mask:
        _adopt_format_1_splits_and_predictions(corpus, store)
    purposes: list[Purpose] = ["panel", "review"]
    for purpose in purposes:
        for name in store.names(f"draws/{purpose}/"):
            draw = PoissonDraw.from_arrays(store.get(name) or {})
            _replace(name, draw, purpose, name.split("/", 2)[2], corpus, store)
        if draw_of_ours := _format_1_draw(purpose, corpus, store, judges):
            _replace(f"draw/{purpose}", draw_of_ours, purpose, corpus.dataset_id, corpus, store)


def _replace(name: str, draw: PoissonDraw, purpose: Purpose, dataset_id: str, corpus: Corpus, store: Store) -> None:
    save_design(draw.as_design(purpose, corpus), dataset_id, store)
    store.log.append(draw.kept)
    store.delete(name)


def _adopt_local_scores(corpus: Corpus, store: Store) -> None:
    """Those of the local judge's first method stand in for today's, without their fit, until it runs again."""
    for judge in corpus.config.judges:
        prefix = getattr(judge, "prefix", None) if getattr(judge, "local", None) == "local" else None
        if prefix and (blocks := store.names(prefix(corpus, 1) + "scores/")) and not store.names(prefix(corpus)):
            for name in blocks:
                store.put(prefix(corpus) + name.removeprefix(prefix(corpus, 1)), store.get(name) or {})
            store.delete(*store.names(prefix(corpus, 1)))


def keys_on_old_sheets(corpus: Corpus) -> dict[int, int]:
    """Each text's source key, by the key that names it on a sheet of format 1 with `mask` on."""
    return dict(zip(_masked_text_keys(corpus).tolist(), corpus.source_keys.tolist(), strict=True))


def _masked_text_keys(corpus: Corpus) -> np.ndarray:
    """The key under which format 1 knew each text if `mask` was on."""
    return keys_of(mask_fixed_shapes(corpus.source_texts).tolist())


def _adopt_format_1_answers(corpus: Corpus, store: Store) -> None:
    """Texts that differ only in a phone number shared one key, so an answer may go to several."""
    rows = store.database.read(f"SELECT DISTINCT text FROM answers WHERE {_WITHOUT_DATASET_ID}")
    without_dataset_id = np.array([text for [text] in rows], dtype=np.int64)
    if not len(without_dataset_id) or np.isin(without_dataset_id, corpus.source_keys).all():
        return
    pairs = [pd.DataFrame({"old": _masked_text_keys(corpus), "new": corpus.source_keys})]
    # A draw that formats 2 and 3 adopted knows both keys of the rows that have been deleted since.
    for arrays in filter(None, map(store.get, store.names("draws/review/"))):
        if "rows/masked_text" in arrays:
            pairs.append(pd.DataFrame({"old": arrays["rows/masked_text"], "new": arrays["rows/text"]}))
    keys = pd.concat(pairs).drop_duplicates()
    keys = keys[keys["old"].isin(np.setdiff1d(without_dataset_id, keys["new"]))]
    if len(keys):
        _move_answers(keys.groupby("old")["new"].agg(list).to_dict(), store)


def _move_answers(new_keys: dict[int, list[int]], store: Store) -> None:
    """Give the answers on each old text key to its new ones. Under the first, they keep their place in order."""
    columns = column_names(name for name in [*Answer._fields, "at", "undone"] if name != "text")
    which = f"WHERE text = ? AND {_WITHOUT_DATASET_ID}"
    copy = f"INSERT INTO answers (text, {columns}) SELECT ?, {columns} FROM answers {which} ORDER BY id"
    with store.database.write() as db:
        for old, (first, *others) in new_keys.items():
            db.executemany(copy, [(new, old) for new in others])
            db.execute(f"UPDATE answers SET text = ? {which}", (first, old))


def _adopt_format_1_splits_and_predictions(corpus: Corpus, store: Store) -> None:
    if not (store.names("split/") or store.names("predictions/")):  # which spares masking every text
        return
    masked_keys = corpus.label_keys_from(_masked_text_keys(corpus))
    for name in store.names("split/"):
        _rekey(name, masked_keys, corpus.label_keys, store)
    for name in store.names("predictions/"):
        _rekey(name, corpus.prediction_keys(masked_keys), corpus.prediction_keys(corpus.label_keys), store)


def _rekey(name: str, old_keys: np.ndarray, new_keys: np.ndarray, store: Store) -> None:
    arrays = store.get(name) or {}
    label = pd.Index(old_keys).get_indexer(arrays["keys"])
    outdated = (label >= 0) & ~np.isin(new_keys[label], arrays["keys"])
    if outdated.any():
        store.put(name, arrays | {"keys": np.where(outdated, new_keys[label], arrays["keys"])})


def _format_1_draw(
    purpose: Purpose, corpus: Corpus, store: Store, judges: Callable[[], list[Answers]]
) -> PoissonDraw | None:
    """It takes today's labels as those that it was drawn from, before anyone corrects the rows that it flags."""
    if not (stored := store.get(f"draw/{purpose}")) or store.draws(purpose, corpus.dataset_id):
        return None
    masked_keys = corpus.label_keys_from(_masked_text_keys(corpus))
    keys = max(corpus.label_keys, masked_keys, key=lambda keys: np.isin(keys, stored["keys"]).sum())
    if not same_corpus(keys, stored["keys"]):
        return None

    def by_label(arrays: Arrays, name: str) -> np.ndarray:
        position = pd.Index(arrays["keys"]).get_indexer(keys)
        return np.where(position >= 0, arrays[name][position], 0)

    seed = int(stored["seed"])
    chance = by_label(stored, "probability")
    rows = label_entries(corpus).assign(
        number=uniform(keys, purpose, seed), guess=by_label(stored, "guess"), first_seen=True, first_probability=1.0
    )
    if purpose == "review" and (first := store.get("draw/review-frame")):
        first_phase = {"first_probability": by_label(first, "probability"), "first_guess": by_label(first, "guess")}
        rows = rows.assign(first_seen=chance > 0, **first_phase)
    paid = [judge for judge in judges() if judge.paid] if purpose == "panel" else []
    note_answers(paid, np.ones(len(corpus), dtype=bool), "", corpus, store.log)
    waves = np.column_stack([chance == 1, chance])
    return PoissonDraw(rows, waves, seed, [None, seed], [judge.name for judge in paid], corpus.rubric.names, [])


def with_stored_spellings(corpus: Corpus, store: Store) -> Corpus:
    """Releases before 0.3 read some texts otherwise: with a workbook's `_x000D_`, or an apostrophe before a formula.

    A store that knows such a text goes on knowing it by that spelling, so its answers and draws still match.
    """
    if not _is_due(corpus, store):  # the stamp of a corpus that needs this is that of its old spellings
        return corpus
    stored = store.names("strata/") + store.names("draws/")
    reviews = store.log.of_people()
    texts = corpus.source_texts
    earlier = pd.concat(
        [
            texts[texts.str.contains("\r", regex=False)].str.replace("\r", "_x000D_"),
            "'" + texts[texts.str[:1].isin([*"=+-@"])],
        ]
    )
    if earlier.empty:
        return corpus
    drawn = [keys for name in stored for column, keys in (store.get(name) or {}).items() if column.endswith("/text")]
    known = np.concatenate([*drawn, np.array([review.text for review in reviews], dtype=np.int64)])
    earlier = earlier[np.isin(keys_of(earlier), known) & ~np.isin(keys_of(texts[earlier.index]), known)]
    if earlier.empty:
        return corpus
    return replace(corpus, source_texts=earlier[~earlier.index.duplicated()].combine_first(texts).astype("str"))
