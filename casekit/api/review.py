"""Human review: drawing a sheet's rows, taking answers back, and correcting the rate to people's standard."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from casekit.analysis.estimate import Sample
from casekit.analysis.floors import Agreement, agreement
from casekit.analysis.intervals import Rate
from casekit.analysis.rates import rates
from casekit.analysis.reliability import krippendorff_alpha
from casekit.api.panel import Panel
from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import uniform
from casekit.corpus.names import fold
from casekit.corpus.text import mask
from casekit.errors import InputError
from casekit.judges.answers import Answers
from casekit.judges.human import item_names, read_sheet
from casekit.runs.draws import Draw, screen_doubt
from casekit.runs.store import Store


@dataclass(frozen=True)
class HumanCheck:
    """`corrected` estimates the rate that the reviewers would give on every row that the judges stand for."""

    reviewers: list[str]
    drawn: int
    reviewed: int
    corrected: Rate
    alpha: float | None
    agreement: list[Agreement]


def draw_review(panel: Panel, size: int, seed: int | None) -> pd.DataFrame:
    """The items and masked texts for a sheet, in random order so that any part of it is a fair sample."""
    corpus, store = panel.corpus, panel.store
    if size < 1:
        raise InputError("--rows is a number of rows, 1 or more.")
    first = panel.sample or Sample(panel.votes.judged, np.ones(len(corpus)), np.zeros(len(corpus)))
    inside, doubt = panel.draw.probability > 0 if panel.draw else first.seen, 1 - panel.votes.support
    if panel.problem:  # people can give a rate where no judge can
        inside = np.ones(len(corpus), dtype=bool)
        first, doubt = Sample(inside, np.ones(len(corpus)), first.guess), screen_doubt(panel.screen, corpus.labels)
    # People disagree even with a unanimous panel, so no guess is taken as certain.
    draw = Draw.grow("review", corpus, store, size, np.where(first.seen, 0.1 + 0.8 * doubt, np.nan), seed)
    # How these rows came to be judged is kept as it is now, since the panel's sample may grow later.
    Draw("review-frame", 0, corpus.row_keys, first.probability * inside, first.guess).save(store)
    draw.save(store)
    rows = np.flatnonzero(draw.drawn)
    rows = rows[np.argsort(uniform(corpus.text_keys[rows], "sheet", draw.seed))]
    sheet = pd.DataFrame(
        {"item": item_names(corpus.text_keys[rows]), "text": mask(corpus.rows["text"].iloc[rows]).array}
    )
    return sheet.drop_duplicates("item")


def take_back(corpus: Corpus, store: Store, path: Path, reviewer: str | None) -> int:
    """Store a sheet's answers, and return how many there were."""
    answers = read_sheet(path, corpus.rubric, reviewer)
    if not np.isin([text for _, text, _ in answers], corpus.text_keys).any():
        raise InputError(f"{path}: none of its items is a text of this corpus. Was it drawn from another one?")
    spelt = {fold(name): name for name, *_ in store.reviews()}
    store.add_reviews(
        [(spelt.setdefault(fold(who), who), text, names) for who, text, names in answers], corpus.rubric.names
    )
    return len(answers)


def human_check(panel: Panel) -> HumanCheck | None:
    corpus, people = panel.corpus, panel.human
    if not panel.reviewers:
        return None
    draw, frame = (Draw.load(name, corpus, panel.store) for name in ("review", "review-frame"))
    corrected, weight, drawn = Rate(None, None, None), people.judged.astype(float), 0
    if draw and frame and (draw.drawn & people.judged).any():
        inside = frame.probability > 0
        first = Sample(inside & (draw.probability > 0), np.where(inside, frame.probability, 1), frame.guess)
        second = draw.sample(people.judged & inside)
        corrected = rates(people, np.where(inside, 0, 1), ["all", ""], first, second)[0].unsupported
        weight, drawn = second.seen / first.probability / second.probability, int(draw.drawn.sum())
    together = Answers("reviewers", "human", people.judged.astype(np.int8), people.consensus)
    return HumanCheck(
        reviewers=[person.name for person in panel.reviewers],
        drawn=drawn,
        reviewed=int(np.count_nonzero(weight)),
        corrected=corrected,
        alpha=krippendorff_alpha(panel.reviewers, weight),
        agreement=[pair for judge in panel.judges if (pair := agreement(judge, together, weight))],
    )
