"""Drawing a sheet's rows, and taking its answers back."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.masking import mask
from casekit.errors import InputError
from casekit.progress import log
from casekit.results.catchalls import CatchAlls
from casekit.results.evidence import Evidence
from casekit.results.panel import Panel
from casekit.review import queues
from casekit.review.sheet_reader import item_names, read_sheet
from casekit.sampling import storage
from casekit.sampling.aligned import AlignedSample
from casekit.sampling.draws import Draw, SampleSpec
from casekit.store.store import Review, Store
from casekit.tables.names import fold
from casekit.upgrade import masked_text_keys


def draw_review(evidence: Evidence, store: Store, size: int, seed: int | None) -> pd.DataFrame:
    """The items and masked texts for a sheet, in random order so that any part of it is a fair sample.

    Another seed gives further rows of the same draw, so that the answers on every sheet count.
    """
    corpus = evidence.corpus
    if size < 1:
        raise InputError("--rows is a number of rows, 1 or more.")
    if seed is None:
        seed = evidence.review_draw.draw.spec.seed if evidence.review_draw else 0
    draw = review_draw(evidence, seed).grown(size, seed)
    storage.save_draw(draw, corpus.owner, store)
    placed = AlignedSample(draw, corpus)
    own_waves = [wave for wave, own in enumerate(draw.spec.wave_seeds) if own == seed]
    rows = np.flatnonzero(placed.today(np.isin(draw.wave, own_waves)))
    rows = rows if len(rows) else np.flatnonzero(placed.drawn)[:size]  # all are drawn: a second opinion, then
    rows = queues.in_sheet_order(placed, rows)
    return _items(corpus, corpus.labels.row[rows], blind=True).drop_duplicates("item")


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


def is_outdated(evidence: Evidence) -> bool:
    """Whether the review's draw is spent, or lacks rows that were added since."""
    review, survey = evidence.review_draw, evidence.review.survey
    return bool(review and survey and (survey.spent or (survey.inside & review.added).any()))


def known_as(name: str, reviews: Sequence[Review]) -> str:
    """The reviewer's name as it was first spelt."""
    earlier = dict.fromkeys(review.reviewer for review in reviews)
    return next((own for own in earlier if fold(own) == fold(name)), name.strip())


def review_draw(evidence: Evidence, seed: int) -> Draw:
    """The draw so far, with the rows added since; or a fresh one if it is spent."""
    corpus, panel = evidence.corpus, evidence.panel
    # The guess is the judges' alone: what people's answers teach never sets a probability.
    votes, earlier, survey = panel.votes, evidence.review_draw, evidence.review.survey
    doubt = np.where(votes.judged, 1 - votes.support, evidence.screening.doubt_for_sampling)
    guess = 0.1 + 0.8 * doubt  # people disagree even with a unanimous panel, so no guess is taken as certain
    inside, first_phase = _first_phase(panel)
    if earlier and survey and not replace(survey, inside=survey.inside & ~earlier.added).spent:
        draw = earlier.draw
        if first_phase and not draw.rows["first_seen"].all() and earlier.unchanged.sum() == len(draw.rows):
            draw = _following(earlier, first_phase, guess)
        return draw.extended(corpus, earlier.added & inside, guess=guess)
    round_ = earlier.draw.spec.round + 1 if earlier else 0
    spec = SampleSpec("review", seed, round_, partial=not inside.all(), classes=corpus.rubric.names)
    certain = evidence.answered.by_people & first_phase.get("first_seen", True)
    return Draw.start(spec, corpus, inside, certain, guess=guess, **first_phase)


def _first_phase(panel: Panel) -> tuple[np.ndarray, dict[str, Any]]:
    """The rows that a review stands for and, if the panel saw only a sample of them, how that was drawn."""
    draw, survey, every = panel.sample.draw, panel.sample.survey, np.ones(len(panel.corpus.labels), dtype=bool)
    if panel.problem:  # people can give a rate where no judge can
        return every, {}
    if not draw or not survey:
        return np.any([judge.asked for judge in panel.certification.heard], axis=0), {}
    if draw.edited or survey.new.any():  # once corrected, the panel's rows are better than the rest
        return every, {}
    first = survey.sample
    columns = {"first_seen": first.seen, "first_probability": first.probability, "first_guess": first.guess}
    return survey.inside, {name: draw.today(values) for name, values in columns.items()}


def _following(review: AlignedSample, first_phase: dict[str, Any], guess: np.ndarray) -> Draw:
    """The review's draw over a panel's sample that has grown since. A sample drawn anew is not followed."""
    rows = review.draw.rows.copy()
    at = review.origin[~review.added]
    before = rows["first_seen"].to_numpy()[at]
    now = {name: values[~review.added] for name, values in first_phase.items()}
    if (now["first_seen"] | ~before).all() and (now["first_probability"] > 0).all():
        for name, values in now.items():
            rows.loc[at, name] = values
        rows.loc[at[~before], "guess"] = guess[~review.added][~before]
    return replace(review.draw, rows=rows)


def take_back(evidence: Evidence, store: Store, path: Path, reviewer: str | None) -> int:
    """Store a sheet's answers, and return how many there were."""
    corpus = evidence.corpus
    sheet = read_sheet(path, corpus.rubric, reviewer, corpus.texts["label"][corpus.excluded].unique())
    known = [corpus.source_keys, *([evidence.review_draw.draw.rows["text"].to_numpy()] if evidence.review_draw else [])]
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
    at_first = evidence.review_draw.draw.spec.classes if evidence.review_draw else []
    chosen = [name for answer in sheet.answers for name in answer.classes or []]
    shown = sorted(set(map(corpus.rubric.find, [*(at_first or corpus.rubric.names), *sheet.classes, *chosen])) - {-1})
    on_offer = json.dumps([corpus.rubric.names[k] for k in shown])
    earlier = store.reviews()
    spelt = {fold(answer.reviewer): answer.reviewer for answer in reversed(sheet.answers)}
    spelt = {key: known_as(name, earlier) for key, name in spelt.items()}
    store.add_reviews(
        Review(
            spelt[fold(reviewer)],
            old_keys.get(text, text),
            json.dumps(classes),
            on_offer if label is None else json.dumps([label, *(classes or [])]),
            corpus.owner,
            blind=label is None,
        )
        for reviewer, text, classes, label in sheet.answers
    )
    return len(sheet.answers)


def hand_on(evidence: Evidence, store: Store, to: Store, owner: str) -> None:
    """Copy people's answers and their draw to the store of a corpus that is derived from this one."""
    own = [review for review in store.reviews() if review.owner in (None, evidence.corpus.owner)]
    if own:
        to.add_reviews(review._replace(owner=review.owner if review.owner is None else owner) for review in own)
    if evidence.review_draw:
        storage.save_draw(evidence.review_draw.draw, owner, to)
