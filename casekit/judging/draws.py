"""Drawing texts for the panel, and having it answer them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from casekit.analysis.answers import State
from casekit.analysis.floors import JudgeFloors
from casekit.judges.protocol import Judge, Request, Work
from casekit.judges.run import Assignment, assign, run
from casekit.loading import read_answers, read_evidence, read_panel
from casekit.results.history import History
from casekit.results.screening import USUAL_RATE
from casekit.sampling.design import Design, delete_design, save_design
from casekit.sampling.kept_sets import keep_sets
from casekit.sampling.queue import Queue, up_to_date


@dataclass(frozen=True)
class PanelDraw:
    """The panel's `design` once this run has drawn from it, and the `rows` that it is then to have answered."""

    design: Design
    rows: np.ndarray
    new_texts: int  # of those, how many have no answer yet
    replaces: bool = False  # the stored design, instead of adding to it


def draw_texts(request: Request, texts: int, seed: int | None, screened: bool) -> PanelDraw:
    """The first `texts` of the panel's queue. With a new seed, that queue starts afresh."""
    corpus, store = request.corpus, request.store
    evidence = read_evidence(corpus, store)
    panel, seed = evidence.panel, evidence.panel.design.seed if seed is None else seed
    paid, afresh = sorted(judge.name for judge in panel.everyone if judge.paid), seed != panel.design.seed
    if afresh and not paid:  # recorded sets cost nothing, so another seed is simply another sample
        panel = read_panel(corpus, store, read_answers(corpus, store), History.of(corpus, []), design=Design("panel"))
    doubt = evidence.screening.doubt_for_sampling if screened else np.full(len(corpus.labels), USUAL_RATE)
    selection = panel.selection_for_drawing()
    queue = Queue.of(up_to_date(selection, panel.askable, doubt, seed, afresh), panel.frame)
    queue = queue.handing_out(queue.first(texts), batch=json.dumps(paid))
    rows = corpus.labels.rows_with(queue.frame.handed_out(queue.design)[queue.frame.today])
    answered = selection.answered[panel.frame.today]
    new_texts = len(np.unique(corpus.labels.spread(corpus.source_keys)[corpus.labels.spread(rows) & ~answered]))
    return PanelDraw(queue.design, rows, new_texts, replaces=not panel.design)


def assign_voters(
    voters: Sequence[Judge], request: Request, draw: PanelDraw | None, rows: np.ndarray | None = None
) -> list[Assignment]:
    """To the drawn rows, or to these `rows`, which take them in. With no draw, to all."""
    request = replace(request, rows=draw.rows if rows is None else rows) if draw else request
    assignments = assign(voters, request)
    for _, work in [] if request.spending.keep_going else assignments:
        work.failed_floors = partial(_failed_floors, request, draw, work)
    return assignments


def run_drawn(due: Sequence[Assignment], request: Request, draw: PanelDraw) -> None:
    """The draw is stored before any call, so that a run that is cut short is still a sample."""
    corpus, store = request.corpus, request.store
    if draw.replaces:
        delete_design("panel", corpus.owner, store)
    save_design(draw.design, corpus.owner, store)
    keep_sets(read_answers(corpus, store), draw.rows, corpus, store, buying=True)
    try:
        run(due, request)
    finally:
        keep_sets(read_answers(corpus, store), draw.rows, corpus, store, buying=False)


def _failed_floors(request: Request, draw: PanelDraw | None, work: Work) -> JudgeFloors | None:
    """The judge's floors so far, if they are a reason to stop. Failures that are about to be retried do not count."""
    corpus, answers = request.corpus, read_answers(request.corpus, request.store)
    [state] = [judge.state for judge in answers if judge.name == work.name]
    state[(state == State.ERROR) | work.rows_left()] = State.NOT_ASKED
    history, design = History.of(corpus, request.store.corrections()), draw.design if draw else Design("panel")
    certification = read_panel(corpus, request.store, answers, history, design=design).certification
    floors = certification.floors[work.name]
    backed = any(pair.close and work.name in (pair.a, pair.b) for pair in certification.pairs)
    return floors if floors.status == "failed" or (floors.margin_missed and not backed) else None
