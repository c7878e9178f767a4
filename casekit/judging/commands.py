"""`judge` and its plan: the screens read every row, the panel answers its sample, and the result is summed up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from casekit.analysis.votes import Verdict
from casekit.errors import InputError
from casekit.judges.protocol import Bought, Judge, Request, Work, judges_of, spent_by, total
from casekit.judges.run import Assignment, approve, assign, run, screens_and_voters
from casekit.judging import worst
from casekit.judging.draws import PanelDraw, assign_voters, draw_texts, run_drawn
from casekit.loading import paid_judges, read_evidence
from casekit.output import notes
from casekit.results.evidence import Evidence
from casekit.results.examples import examples
from casekit.results.headline import headline
from casekit.results.runs import Plan, Run
from casekit.results.screening import USUAL_RATE
from casekit.results.worst_first import worst_first
from casekit.sampling.design import delete_design, load_design
from casekit.sampling.survey import expected_width

_WORST_SHOWN = 8


@dataclass(frozen=True)
class RunOptions:
    """The options of `casekit judge` that say what is asked. `only` names the judges to use, if not all."""

    only: Sequence[str]
    sample: int | None
    seed: int | None
    explain: bool
    worst: int | None


def plan(request: Request, options: RunOptions) -> Plan:
    corpus = request.corpus
    screens, voters = screens_and_voters(corpus, options.only, options.sample, options.worst)
    screening = [work for _, work in assign(screens, request)]
    rounds = worst.Rounds.of(request, voters, options.worst, options.sample, options.seed) if options.worst else None
    draw = rounds.draw if rounds else _sample(request, options)
    works = screening + [work for _, work in (rounds.foreseen() if rounds else assign_voters(voters, request, draw))]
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
        notes=notes.about_strip(corpus)
        + notes.plan(works, costs, unscreened=bool(draw and screening and screening[0].left)),
        worst=rounds.to_ask if rounds else None,
    )


def judge(request: Request, options: RunOptions) -> Run:
    corpus, store = request.corpus, request.store
    screens, voters = screens_and_voters(corpus, options.only, options.sample, options.worst)
    if request.engine not in ("process", "ray"):
        raise InputError("--engine is `process` or `ray`.")
    with store.locked():
        if options.explain:  # refuses before anything is spent, if no judge can
            _assign_explainer(request, read_evidence(corpus, store, options.only), options.only)
        screening = assign(screens, request)
        if options.worst:
            approve(screening, request)
            run(screening, request)
            voting = worst.Rounds.of(request, voters, options.worst, options.sample, options.seed).run()
        else:
            voting = _screen_and_vote(screening, voters, request, options)
        works = [work for _, work in screening + voting]
        if options.explain and not any(work.stopped for _, work in voting):
            works += _explain(request, options, spent=spent_by(works))
        evidence = read_evidence(corpus, store, options.only)
        summary = _summary(evidence, works)
        return replace(summary, worst_first=worst_first(evidence)) if options.worst else summary


def _screen_and_vote(
    screening: list[Assignment], voters: Sequence[Judge], request: Request, options: RunOptions
) -> list[Assignment]:
    corpus = request.corpus
    if options.sample:  # the draw needs the screen; otherwise nobody should wait for it to be asked about money
        approve(screening, request)
        run(screening, request)
    draw = _sample(request, options)
    voting = assign_voters(voters, request, draw)
    due = voting if options.sample else screening + voting
    approve(due, request)

    # A run over every row is a sample too, for as long as it is unfinished.
    stored = draw or (
        draw_texts(request, len(corpus), None, screened=False) if any(w.unfinished for _, w in voting) else None
    )
    if stored:
        run_drawn(due, request, stored)
    else:
        run(due, request)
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
    receipts = _by_judge([receipt for work in works if (receipt := work.receipt())])
    floors = evidence.panel.certification.summary(evidence.panel.ok)
    return Run(
        **vars(replace(result, notes=stops + notes.headline(evidence, result), ok=result.ok and not stops)),
        floors=replace(floors, notes=notes.about_answers(evidence)),
        worst=examples(evidence, evidence.shown.worst(_WORST_SHOWN)),
        calls=sum(receipt.calls for receipt in receipts),
        cost=total(receipt.cost for receipt in receipts),
        hosted=receipts,
    )


def _by_judge(receipts: Sequence[Bought]) -> list[Bought]:
    """A run in rounds has a receipt for each."""
    rounds = {last.name: [r for r in receipts if r.name == last.name] for last in receipts}
    return [
        replace(own[-1], calls=sum(r.calls for r in own), cost=total(r.cost for r in own)) for own in rounds.values()
    ]


def _sample(request: Request, options: RunOptions) -> PanelDraw | None:
    if options.sample is None or options.sample >= len(request.corpus):
        return None
    return draw_texts(request, options.sample, options.seed, screened=True)


def _assign_explainer(request: Request, evidence: Evidence, only: Sequence[str]) -> list[Assignment]:
    """The first judge that can explain, one that votes if there is one, with the flagged labels that have a verdict."""
    verdict, failed = evidence.shown.verdict, evidence.panel.certification.failed
    labels = ((verdict == Verdict.UNSUPPORTED) | (verdict == Verdict.UNDECIDED)) & ~evidence.answered.by_people
    for judge in sorted(judges_of(request.corpus, only), key=lambda judge: judge.name in failed):
        if work := judge.plan_reasons(request, labels):
            return [Assignment(judge, work)]
    raise InputError("--explain needs a hosted judge. Add one under `judges` in corpus.yaml.")
