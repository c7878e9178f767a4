"""From the store to the evidence that results are computed from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from casekit.analysis.answers import Answers
from casekit.corpus.corpus import Corpus
from casekit.judges.people import People
from casekit.judges.protocol import judges_of
from casekit.results.catchalls import CatchAlls
from casekit.results.evidence import Evidence
from casekit.results.panel import Panel
from casekit.sampling import storage
from casekit.sampling.aligned import AlignedSample
from casekit.store.store import Store


def read_answers(corpus: Corpus, store: Store) -> list[Answers]:
    return [judge.answers(corpus, store) for judge in judges_of(corpus)]


def read_panel(corpus: Corpus, store: Store, only: Sequence[str] = ()) -> Panel:
    judges_of(corpus, only)  # refuses an unknown name
    answers = read_answers(corpus, store)
    return Panel(corpus, answers, _panel_draw(corpus, store, answers), only)


def read_evidence(corpus: Corpus, store: Store, only: Sequence[str] = ()) -> Evidence:
    review = storage.load_draw("review", corpus, store)
    if not review and (review := storage.format_1_draw("review", corpus, store)):
        storage.adopt(review, corpus, store)
    people = People(store.reviews(), corpus.rubric)
    if not review and people:
        review = storage.neighbours_draw("review", corpus, store)
    placed = AlignedSample(review, corpus) if review else None
    return Evidence(read_panel(corpus, store, only), people, placed, _reasons(corpus, store))


def read_catch_alls(evidence: Evidence, store: Store) -> CatchAlls | None:
    if not (aside := evidence.corpus.catch_alls):
        return None
    name = evidence.panel.screen.name if evidence.panel.screen else None
    read = [judge.answers(aside, store) for judge in judges_of(aside) if judge.name == name and not judge.columns]
    return CatchAlls(aside, evidence.panel.practice, read[0] if read and read[0].asked.all() else None)


def _reasons(corpus: Corpus, store: Store) -> np.ndarray | None:
    """For each row, the first explanation that any judge has given."""
    given = [own for judge in judges_of(corpus) if (own := judge.reasons(corpus, store)) is not None]
    return np.select([own != "" for own in given], given, "") if given else None


def _panel_draw(corpus: Corpus, store: Store, judges: Sequence[Answers]) -> AlignedSample | None:
    """The draw that says how the voters' answers came about, unless they are no sample."""
    voters, paid = [judge for judge in judges if not judge.screens], [judge for judge in judges if judge.paid]
    if not voters or (paid and all(judge.asked.all() for judge in paid)):
        return None
    draw = storage.load_draw("panel", corpus, store)
    if not draw and (draw := storage.format_1_draw("panel", corpus, store)):
        draw = replace(draw, spec=replace(draw.spec, judges=[judge.name for judge in paid]))
        draw = AlignedSample(draw, corpus).keeping(voters)
        storage.adopt(draw, corpus, store)
    if not draw and any(judge.asked.any() for judge in paid):
        draw = storage.neighbours_draw("panel", corpus, store)
    return AlignedSample(draw, corpus) if draw and (paid or not draw.spec.judges) else None
