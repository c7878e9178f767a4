"""A run of the judges, of whatever kind: plan, get consent, and judge what is not yet judged."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from casekit.analysis.answers import State
from casekit.analysis.floors import JudgeFloors
from casekit.corpus.corpus import Corpus
from casekit.errors import InputError, listed
from casekit.judges.protocol import Judge, Request, Work, judges_of, total
from casekit.loading import read_answers, read_evidence
from casekit.output import notes
from casekit.panel_sample import draw_meanwhile, keep_draw, retire_draw, sample_draw
from casekit.progress import log
from casekit.results.audit import headline
from casekit.results.evidence import Evidence
from casekit.results.examples import examples
from casekit.results.panel import Panel
from casekit.results.runs import Plan, Run
from casekit.sampling.aligned import AlignedSample
from casekit.sampling.estimator import expected_width

_ASSUMED_RATE = 0.15  # for the plan's interval, until there is a rate: about what the paper found
_WORST_SHOWN = 8

Planned = list[tuple[Judge, Work]]


def plan(request: Request, only: Sequence[str], sample: int | None, seed: int | None, explain: bool) -> Plan:
    corpus, store = request.corpus, request.store
    screens, voters = _chosen(corpus, only, sample)
    draw = sample_draw(corpus, store, sample, seed)
    reading = [work for _, work in _planned(screens, request, None)]
    works = reading + [work for _, work in _planned(voters, request, draw)]
    evidence = read_evidence(corpus, store, only)
    if explain:
        [(_, explaining)] = _explaining(request, evidence, only)
        if any(work.left for work in works):
            explaining.notes.append("--explain also makes a call for each row that this run flags, under the same cap.")
        works.append(explaining)
    costs = [cost for work in works if (cost := work.estimate())]
    local = [work for work in works if not work.estimate()]
    rate = headline(evidence).unsupported.rate
    rate = _ASSUMED_RATE if rate is None else rate
    return Plan(
        rows=corpus.count_rows(),
        classes=len(corpus.rubric.classes),
        screen_only=not voters,
        sampled=corpus.count_rows(draw.drawn) if draw else None,
        calls=sum(cost.calls for cost in costs),
        cost=total(cost.cost for cost in costs),
        judges=costs,
        interval_width=expected_width(
            rate, corpus.count_rows(), draw.today(draw.draw.probability)[corpus.first].sum() if draw else None
        ),
        assumed_rate=rate,
        local_texts=sum(len(work.left) for work in local),
        local_seconds=sum(work.seconds for work in local),
        dropped=corpus.dropped,
        notes=notes.plan(works, costs, unscreened=bool(draw and reading and reading[0].left)),
    )


def judge(request: Request, only: Sequence[str], sample: int | None, seed: int | None, explain: bool) -> Run:
    corpus, store = request.corpus, request.store
    screens, voters = _chosen(corpus, only, sample)
    if request.engine not in ("process", "ray"):
        raise InputError("--engine is `process` or `ray`.")
    with store.locked():
        if explain:  # refuses before anything is spent, if no judge can
            _explaining(request, read_evidence(corpus, store, only), only)
        reading = _planned(screens, request, None)
        if sample:  # the draw needs the screen; otherwise nobody should wait for it to be asked about money
            _approve(reading, request)
            _run(reading, request)
        draw = sample_draw(corpus, store, sample, seed)
        voting = _planned(voters, request, draw)
        due = voting if sample else reading + voting
        _approve(due, request)
        kept = draw or draw_meanwhile(corpus, store, [work for _, work in voting])
        if kept:
            keep_draw(kept, store, buying=True)
        try:
            _run(due, request)
        finally:
            if kept:
                keep_draw(kept, store)
        if not draw and not only and all(work.finished for _, work in voting):
            retire_draw(corpus, store)
        evidence, explaining = read_evidence(corpus, store, only), []
        if explain and not any(work.stopped for _, work in voting):
            spent = sum(receipt.cost or 0 for _, work in voting if (receipt := work.receipt()))
            request = replace(request, spending=replace(request.spending, spent=spent))
            _approve(explaining := _explaining(request, evidence, only), request)
            _run(explaining, request)
            evidence = read_evidence(corpus, store, only)

    works, result = [work for _, work in reading + voting + explaining], headline(evidence)
    receipts, stops = [receipt for work in works if (receipt := work.receipt())], notes.stops(works)
    return Run(
        **vars(replace(result, notes=stops + notes.headline(evidence, result), ok=result.ok and not stops)),
        floors=replace(evidence.panel.floors(), notes=notes.evidence(evidence)),
        worst=examples(evidence, evidence.worst(_WORST_SHOWN)),
        calls=sum(receipt.calls for receipt in receipts),
        cost=total(receipt.cost for receipt in receipts),
        hosted=receipts,
    )


def _chosen(corpus: Corpus, only: Sequence[str], sample: int | None) -> tuple[list[Judge], list[Judge]]:
    """The screens and the voters of this run. A sample needs the first screen, whether or not it was named."""
    judges = judges_of(corpus, only)
    bare = [item.name for item in corpus.rubric.classes if item.bare]
    if bare and not all(judge.columns for judge in judges):
        log.warning("These classes are bare codes, which a judge cannot read: %s. Describe them.", listed(bare, 8))
    screens, voters = ([judge for judge in judges if judge.role == role] for role in ("screen", "voter"))
    if sample is None:
        return screens, voters
    if sample < 1:
        raise InputError("--sample is a number of rows, 1 or more.")
    if not voters:
        raise InputError("--sample draws rows for a panel. Add a hosted or recorded judge, or leave it out.")
    first = [judge for judge in judges_of(corpus) if judge.role == "screen"][:1]
    return first + [judge for judge in screens if judge not in first], voters


def _planned(judges: Sequence[Judge], request: Request, draw: AlignedSample | None) -> Planned:
    request = replace(request, rows=draw.drawn) if draw else request
    planned = [(judge, judge.plan(request)) for judge in judges]
    for judge, work in planned:
        if judge.role == "voter" and not request.spending.keep_going:
            work.failed_floors = partial(_failed_floors, request, draw, work)
    return planned


def _explaining(request: Request, evidence: Evidence, only: Sequence[str]) -> Planned:
    """The first judge that can explain, one that votes if there is one, with the flagged rows that have a verdict."""
    rows = evidence.final.judged & ~evidence.final.supported & ~evidence.human.judged
    for judge in sorted(judges_of(request.corpus, only), key=lambda judge: judge.name in evidence.panel.failed):
        if work := judge.plan_reasons(replace(request, rows=rows)):
            return [(judge, work)]
    raise InputError("--explain needs a hosted judge. Add one under `judges` in corpus.yaml.")


def _approve(planned: Planned, request: Request) -> None:
    for kind, works in _by_kind(planned):
        kind.approve(works, request)


def _run(planned: Planned, request: Request) -> None:
    for kind, works in _by_kind(planned):
        kind.run(works, request)


def _by_kind(planned: Planned) -> Iterator[tuple[type[Judge], list[Work]]]:
    for kind in dict.fromkeys(type(judge) for judge, _ in planned):
        yield kind, [work for judge, work in planned if type(judge) is kind]


def _failed_floors(request: Request, draw: AlignedSample | None, work: Work) -> JudgeFloors | None:
    """The judge's floors so far, if they are a reason to stop. Failures that are about to be retried do not count."""
    answers = read_answers(request.corpus, request.store)
    [state] = [judge.state for judge in answers if judge.name == work.name]
    state[(state == State.ERROR) | work.rows_left()] = State.NOT_ASKED
    panel = Panel(request.corpus, answers, draw)
    floors = panel.standing[work.name]
    backed = any(pair.close and work.name in (pair.a, pair.b) for pair in panel.pairs)
    return floors if floors.status == "failed" or (floors.margin_missed and not backed) else None
