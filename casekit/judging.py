"""`judge` and its plan: the screens read every row, the panel answers its sample, and the result is summed up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from casekit.analysis.answers import State
from casekit.analysis.floors import JudgeFloors
from casekit.analysis.votes import Verdict
from casekit.errors import InputError
from casekit.judges.protocol import Judge, Request, Work, judges_of, total
from casekit.judges.run import Assignment, approve, assign, run, screens_and_voters
from casekit.loading import read_answers, read_evidence
from casekit.output import notes
from casekit.results.evidence import Evidence
from casekit.results.examples import examples
from casekit.results.headline import headline
from casekit.results.panel import Panel
from casekit.results.runs import Plan, Run
from casekit.sampling import storage
from casekit.sampling.aligned import AlignedSample
from casekit.sampling.estimator import expected_width

_ASSUMED_RATE = 0.15  # for the plan's interval, until there is a rate: about what the paper found
_WORST_SHOWN = 8


@dataclass(frozen=True)
class RunOptions:
    """The options of `casekit judge` that say what is asked. `only` names the judges to use, if not all."""

    only: Sequence[str]
    sample: int | None
    seed: int | None
    explain: bool


def plan(request: Request, options: RunOptions) -> Plan:
    corpus = request.corpus
    screens, voters = screens_and_voters(corpus, options.only, options.sample)
    draw = _draw(request, options)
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
    rate = _ASSUMED_RATE if rate is None else rate
    expected_rows = draw.today(draw.draw.probability)[corpus.labels.first].sum() if draw else None
    return Plan(
        rows=len(corpus),
        classes=len(corpus.rubric.classes),
        screen_only=not voters,
        sampled=corpus.labels.count_rows(draw.drawn) if draw else None,
        calls=sum(cost.calls for cost in costs),
        cost=total(cost.cost for cost in costs),
        judges=costs,
        interval_width=expected_width(rate, len(corpus), expected_rows),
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
    draw = _draw(request, options)
    voting = _assign_voters(voters, request, draw)
    due = voting if options.sample else screening + voting
    approve(due, request)

    stored = draw
    if not draw and any(work.unfinished for _, work in voting):
        stored = read_evidence(corpus, store).panel.sample.census()
    if stored:
        storage.save_with_answers(stored, read_answers(corpus, store), store, buying=True)
    try:
        run(due, request)
    finally:
        if stored:
            storage.save_with_answers(stored, read_answers(corpus, store), store)
    if not draw and not options.only and all(work.finished for _, work in voting):
        storage.retire_panel_draw(corpus, store)
    return voting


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


def _draw(request: Request, options: RunOptions) -> AlignedSample | None:
    if options.sample is None or options.sample >= len(request.corpus):
        return None
    evidence = read_evidence(request.corpus, request.store)
    return evidence.panel.sample.grown(options.sample, options.seed, evidence.screening.doubt_for_sampling)


def _assign_voters(voters: Sequence[Judge], request: Request, draw: AlignedSample | None) -> list[Assignment]:
    request = replace(request, rows=request.corpus.labels.rows_with(draw.drawn)) if draw else request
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


def _failed_floors(request: Request, draw: AlignedSample | None, work: Work) -> JudgeFloors | None:
    """The judge's floors so far, if they are a reason to stop. Failures that are about to be retried do not count."""
    corpus, answers = request.corpus, read_answers(request.corpus, request.store)
    [state] = [judge.state for judge in answers if judge.name == work.name]
    state[(state == State.ERROR) | work.rows_left()] = State.NOT_ASKED
    certification = Panel(corpus, [judge.take(corpus.labels.rows) for judge in answers], draw).certification
    floors = certification.floors[work.name]
    backed = any(pair.close and work.name in (pair.a, pair.b) for pair in certification.pairs)
    return floors if floors.status == "failed" or (floors.margin_missed and not backed) else None
