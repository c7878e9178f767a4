"""Drawing a sheet's rows, and taking its answers back."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.masking import mask
from casekit.errors import InputError
from casekit.progress import log
from casekit.results.catchalls import CatchAlls
from casekit.results.evidence import Evidence
from casekit.results.review import PeoplesReview
from casekit.review import queues
from casekit.review.sheet_reader import item_names, read_sheet
from casekit.sampling.design import load_design, save_design
from casekit.store.store import Review, Store
from casekit.tables.names import fold
from casekit.upgrade.adoption import masked_text_keys


def drawn_further(
    evidence: Evidence, store: Store, batch: str, texts: int, seed: int | None
) -> tuple[Evidence, np.ndarray]:
    """Hand out the next `texts` of people's queue. Returns the evidence under that design, and their labels."""
    corpus, review, panel = evidence.corpus, evidence.review, evidence.panel
    with store.drawing():
        design = load_design("review", corpus, store, borrow=bool(review.people), last=review.design)
        if design != review.design:  # a sheet or another page has drawn meanwhile
            review = PeoplesReview.of(corpus, list(review.people.reviews), design, review.frame)
        # The doubt is the judges' alone: what people's answers teach never sets a chance. They disagree even with a
        # unanimous panel, so no vote is taken as certain.
        doubt = np.where(
            panel.votes.judged, 0.05 + 0.9 * (1 - panel.votes.support), evidence.screening.doubt_for_sampling
        )
        review, labels = review.drawn_further(doubt, batch, texts, seed or 0)
        save_design(review.design, corpus.owner, store)
    return replace(evidence, review=review), labels


def draw_review(evidence: Evidence, store: Store, size: int, seed: int | None) -> pd.DataFrame:
    """The items and masked texts for a blind sheet. Any stretch of it is a fair sample."""
    corpus = evidence.corpus
    if size < 1:
        raise InputError("--rows is a number of rows, 1 or more.")
    seed = evidence.review.design.seed if seed is None else seed
    labels = drawn_further(evidence, store, f"sheet {seed}", size, seed)[1]
    if not len(labels):  # all are answered: a second opinion, then
        labels = evidence.screening.practice.shuffled_labels[:size]
    return _items(corpus, corpus.labels.row[labels], blind=True).drop_duplicates("item")


def worst_rows(evidence: Evidence, most: int) -> pd.DataFrame:
    """The fix queue for a sheet: items and masked texts, with their labels and suggestions."""
    corpus, labels = evidence.corpus, queues.fix_queue(evidence, most)
    names = np.array([*corpus.rubric.names, ""], dtype=object)
    items = _items(corpus, corpus.labels.row[labels], blind=False)
    return items.assign(label=names[corpus.labels.code[labels]], suggested=names[evidence.shown.suggestions(labels)])


def catch_all_rows(evidence: Evidence) -> pd.DataFrame:
    """The catch-all queue for a sheet, in the fix queue's form."""
    corpus, catch_alls = evidence.corpus, CatchAlls.of(evidence.screening)
    rows, names = queues.catch_all_queue(evidence, catch_alls), np.array(corpus.rubric.names, dtype=object)
    label = corpus.texts["label"].iloc[rows].array
    return _items(corpus, rows, blind=False).assign(label=label, suggested=names[catch_alls.suggested[rows]])


def _items(corpus: Corpus, rows: np.ndarray, blind: bool) -> pd.DataFrame:
    texts = mask(corpus.texts["text"].iloc[rows]).array
    return pd.DataFrame({"item": item_names(corpus.source_keys[rows], blind), "text": texts})


def known_as(name: str, reviews: Sequence[Review]) -> str:
    """The reviewer's name as it was first spelt."""
    earlier = dict.fromkeys(review.reviewer for review in reviews)
    return next((ours for ours in earlier if fold(ours) == fold(name)), name.strip())


def take_back(evidence: Evidence, store: Store, path: Path, reviewer: str | None) -> int:
    """Store a sheet's answers, and return how many there were."""
    corpus = evidence.corpus
    sheet = read_sheet(path, corpus.rubric, reviewer, corpus.texts["label"][corpus.excluded].unique())
    known = [corpus.source_keys, *(stratum.texts for stratum in evidence.review.design.strata)]
    ours = np.isin(sheet.items, np.concatenate(known))
    # A sheet that went out under format 1 with `mask` on names its texts by their keys of that time.
    old_keys = (
        {} if ours.all() else dict(zip(masked_text_keys(corpus).tolist(), corpus.source_keys.tolist(), strict=True))
    )
    ours |= np.isin(sheet.items, list(old_keys))
    if 2 * ours.sum() <= len(ours):
        raise InputError(
            f"{path}: only {ours.sum():,} of its {len(ours):,} items are texts of this corpus, so nothing was "
            "stored. If it was drawn from another one, name that one's YAML file."
        )
    if not ours.all():
        log.warning("%s: %s of its texts are not in this corpus.", path, f"{(~ours).sum():,}")

    # A class that was added while the sheet was out is not one that its reviewer turned down.
    at_first = evidence.review.design.strata[0].classes if evidence.review.design else []
    chosen = [name for answer in sheet.answers for name in answer.classes or []]
    shown = sorted(set(map(corpus.rubric.find, [*(at_first or corpus.rubric.names), *sheet.classes, *chosen])) - {-1})
    on_offer = tuple(corpus.rubric.names[k] for k in shown)
    earlier = store.reviews()
    spelt = {fold(answer.reviewer): answer.reviewer for answer in reversed(sheet.answers)}
    spelt = {key: known_as(name, earlier) for key, name in spelt.items()}
    store.add_reviews(
        Review(
            spelt[fold(reviewer)],
            old_keys.get(text, text),
            None if classes is None else tuple(classes),
            on_offer if label is None else (label, *(classes or [])),
            label,
            "measure" if label is None else "fix",
            corpus.owner,
        )
        for reviewer, text, classes, label in sheet.answers
    )
    return len(sheet.answers)


def hand_on(evidence: Evidence, store: Store, to: Store, owner: str) -> None:
    """Copy people's answers and their draw to the store of a corpus that is derived from this one."""
    ours = [review for review in store.reviews() if review.owner in (None, evidence.corpus.owner)]
    if ours:
        to.add_reviews(review._replace(owner=review.owner if review.owner is None else owner) for review in ours)
    save_design(evidence.review.design, owner, to)
    to.add_corrections(store.corrections()[::-1])
