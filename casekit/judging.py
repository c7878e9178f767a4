"""`judge` and its plan: the screens read every row, the panel answers its sample, and the result is summed up."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from casekit.analysis.answers import State
from casekit.analysis.floors import JudgeFloors
from casekit.analysis.votes import Verdict
from casekit.errors import InputError
from casekit.judges.protocol import Judge, Request, Work, judges_of, total
from casekit.judges.run import Assignment, approve, assign, run, screens_and_voters
from casekit.loading import paid_judges, read_answers, read_evidence, read_panel
from casekit.output import notes
from casekit.results.evidence import Evidence
from casekit.results.examples import examples
from casekit.results.headline import headline
from casekit.results.history import History
from casekit.results.runs import Plan, Run
from casekit.results.screening import USUAL_RATE
from casekit.sampling.design import Design, delete_design, load_design, save_design
from casekit.sampling.kept_sets import keep_sets
from casekit.sampling.queue import Queue, up_to_date
from casekit.sampling.survey import expected_width

_WORST_SHOWN = 8


@dataclass(frozen=True)
class RunOptions:
    """The options of `casekit judge` that say what is asked. `only` names the judges to use, if not all."""

    only: Sequence[str]
    sample: int | None
    seed: int | None
    explain: bool


@dataclass(frozen=True)
class _Draw:
    """The panel's `design` once this run has drawn from it, and the `rows` that it is then to have answered."""

    design: Design
    rows: np.ndarray
    replaces: bool = False  # the stored design, instead of adding to it


def plan(request: Request, options: RunOptions) -> Plan:
    corpus = request.corpus
    screens, voters = screens_and_voters(corpus, options.only, options.sample)
    draw = _sample(request, options)
    screening = [work for _, work in assign(screens, request)]
    works = screening + [work for _, work in _assign_voters(voters, request, draw)]
    evidence = read_evidence(corpus, request.store, options.only)
    if options.explain:
        [(_, explaining)] = _assign_explainer(request, evidence, options.only)
        if any(work.left for work in works):
            explaining.notes.append("--explain also makes a call for each row that this run flags, under the same cap.")
        works.append(explaining)

    costs = [cost for work in works if (cost := work.estimate())]
    local = [work for work in works if not work.estimate()]
    rate = headline(evidence).unsupported.rate
    rate = USUAL_RATE if rate is None else rate
    return Plan(
        rows=len(corpus),
        classes=len(corpus.rubric.classes),
        screen_only=not voters,
        sampled=int(draw.rows.sum()) if draw else None,
        calls=sum(cost.calls for cost in costs),
        cost=total(cost.cost for cost in costs),
        judges=costs,
        interval_width=expected_width(rate, len(corpus), draw.rows.sum() if draw else None),
        assumed_rate=rate,
        local_texts=sum(len(work.left) for work in local),
        local_seconds=sum(work.seconds for work in local),
        dropped=corpus.dropped,
        notes=notes.plan(works, costs, unscreened=bool(draw and screening and screening[0].left)),
    )


def judge(request: Request, options: RunOptions) -> Run:
    corpus, store = request.corpus, request.store
    screens, voters = screens_and_voters(corpus, options.only, options.sample)
    if request.engine not in ("process", "ray"):
        raise InputError("--engine is `process` or `ray`.")
    with store.locked():
        if options.explain:  # refuses before anything is spent, if no judge can
            _assign_explainer(request, read_evidence(corpus, store, options.only), options.only)
        screening = assign(screens, request)
        voting = _screen_and_vote(screening, voters, request, options)
        works = [work for _, work in screening + voting]
        if options.explain and not any(work.stopped for _, work in voting):
            works += _explain(request, options, spent=sum(r.cost or 0 for w in works if (r := w.receipt())))
        return _summary(read_evidence(corpus, store, options.only), works)


def _screen_and_vote(
    screening: list[Assignment], voters: Sequence[Judge], request: Request, options: RunOptions
) -> list[Assignment]:
    corpus, store = request.corpus, request.store
    if options.sample:  # the draw needs the screen; otherwise nobody should wait for it to be asked about money
        approve(screening, request)
        run(screening, request)
    draw = _sample(request, options)
    voting = _assign_voters(voters, request, draw)
    due = voting if options.sample else screening + voting
    approve(due, request)

    # A run over every row is a sample too, for as long as it is unfinished.
    stored = draw or (
        _draw(request, len(corpus), None, screened=False) if any(w.unfinished for _, w in voting) else None
    )
    if stored:
        if stored.replaces:
            delete_design("panel", corpus.owner, store)
        save_design(stored.design, corpus.owner, store)
        keep_sets(read_answers(corpus, store), stored.rows, corpus, store, buying=True)
    try:
        run(due, request)
    finally:
        if stored:
            keep_sets(read_answers(corpus, store), stored.rows, corpus, store, buying=False)
    if voters and not draw and not options.only and all(work.finished for _, work in voting):
        _retire_sample(request, voters)
    return voting


def _retire_sample(request: Request, voters: Sequence[Judge]) -> None:
    """After a run over every row nothing is left to estimate, provided that the sample's own judges were in it."""
    design = load_design("panel", request.corpus, request.store, borrow=False)
    if paid_judges(design) <= {judge.name for judge in voters}:
        delete_design("panel", request.corpus.owner, request.store)


def _explain(request: Request, options: RunOptions, spent: float) -> list[Work]:
    request = replace(request, spending=replace(request.spending, spent=spent))
    explaining = _assign_explainer(request, read_evidence(request.corpus, request.store, options.only), options.only)
    approve(explaining, request)
    run(explaining, request)
    return [work for _, work in explaining]


def _summary(evidence: Evidence, works: Sequence[Work]) -> Run:
    result, stops = headline(evidence), notes.stops(works)
    receipts = [receipt for work in works if (receipt := work.receipt())]
    floors = evidence.panel.certification.summary(evidence.panel.ok)
    return Run(
        **vars(replace(result, notes=stops + notes.headline(evidence, result), ok=result.ok and not stops)),
        floors=replace(floors, notes=notes.about_answers(evidence)),
        worst=examples(evidence, evidence.shown.worst(_WORST_SHOWN)),
        calls=sum(receipt.calls for receipt in receipts),
        cost=total(receipt.cost for receipt in receipts),
        hosted=receipts,
    )


def _sample(request: Request, options: RunOptions) -> _Draw | None:
    if options.sample is None or options.sample >= len(request.corpus):
        return None
    return _draw(request, options.sample, options.seed, screened=True)


def _draw(request: Request, texts: int, seed: int | None, screened: bool) -> _Draw:
    """The first `texts` of the panel's queue. With a new seed, that queue starts afresh."""
    corpus, store = request.corpus, request.store
    evidence = read_evidence(corpus, store)
    panel, seed = evidence.panel, evidence.panel.design.seed if seed is None else seed
    paid, afresh = sorted(judge.name for judge in panel.everyone if judge.paid), seed != panel.design.seed
    if afresh and not paid:  # recorded sets cost nothing, so another seed is simply another sample
        panel = read_panel(corpus, store, read_answers(corpus, store), History.of(corpus, []), design=Design("panel"))
    doubt = evidence.screening.doubt_for_sampling if screened else np.full(len(corpus.labels), USUAL_RATE)
    queue = Queue.of(up_to_date(panel.selection_for_drawing(), panel.askable, doubt, seed, afresh), panel.frame)
    queue = queue.handing_out(queue.first(texts), batch=json.dumps(paid))
    rows = corpus.labels.rows_with(queue.frame.handed_out(queue.design)[queue.frame.today])
    return _Draw(queue.design, rows, replaces=not panel.design)


def _assign_voters(voters: Sequence[Judge], request: Request, draw: _Draw | None) -> list[Assignment]:
    request = replace(request, rows=draw.rows) if draw else request
    assignments = assign(voters, request)
    for _, work in [] if request.spending.keep_going else assignments:
        work.failed_floors = partial(_failed_floors, request, draw, work)
    return assignments


def _assign_explainer(request: Request, evidence: Evidence, only: Sequence[str]) -> list[Assignment]:
    """The first judge that can explain, one that votes if there is one, with the flagged labels that have a verdict."""
    verdict, failed = evidence.shown.verdict, evidence.panel.certification.failed
    labels = ((verdict == Verdict.UNSUPPORTED) | (verdict == Verdict.UNDECIDED)) & ~evidence.answered.by_people
    for judge in sorted(judges_of(request.corpus, only), key=lambda judge: judge.name in failed):
        if work := judge.plan_reasons(request, labels):
            return [Assignment(judge, work)]
    raise InputError("--explain needs a hosted judge. Add one under `judges` in corpus.yaml.")


def _failed_floors(request: Request, draw: _Draw | None, work: Work) -> JudgeFloors | None:
    """The judge's floors so far, if they are a reason to stop. Failures that are about to be retried do not count."""
    corpus, answers = request.corpus, read_answers(request.corpus, request.store)
    [state] = [judge.state for judge in answers if judge.name == work.name]
    state[(state == State.ERROR) | work.rows_left()] = State.NOT_ASKED
    history, design = History.of(corpus, request.store.corrections()), draw.design if draw else Design("panel")
    certification = read_panel(corpus, request.store, answers, history, design=design).certification
    floors = certification.floors[work.name]
    backed = any(pair.close and work.name in (pair.a, pair.b) for pair in certification.pairs)
    return floors if floors.status == "failed" or (floors.margin_missed and not backed) else None
