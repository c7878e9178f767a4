"""`judge` and its plan: the proxies read every row, the panel answers its sample, and the result is summed up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from casekit.asking.loop import (
    Assignment,
    Policy,
    approve,
    ask,
    assign,
    needs_shortlists,
    plan_voters,
    proxies_and_voters,
    run,
    with_line_ups,
)
from casekit.asking.policies import (
    RANDOM_TEXTS,
    AfreshPolicy,
    EveryRowPolicy,
    ReviewedPolicy,
    SamplePolicy,
    WorstFirstPolicy,
)
from casekit.asking.result import Plan, Run, worst_first
from casekit.asking.sentences import plan_notes, refusal_notes, stop_notes
from casekit.asking.unsorted import check_unsorted, plan_unsorted, unsorted, unsorted_request
from casekit.corpus.corpus import Corpus
from casekit.errors import InputError
from casekit.evidence.causes import estimated_causes
from casekit.evidence.evidence import Evidence
from casekit.evidence.examples import examples
from casekit.evidence.headline import headline
from casekit.evidence.loading import read_evidence
from casekit.evidence.notes import about_answers, headline_notes
from casekit.evidence.prerequisites import labelled
from casekit.evidence.renumbering import renumberings
from casekit.evidence.workspace import Workspace
from casekit.judges.protocol import Bought, Budget, Judge, Request, Spending, Work, judges_of, total
from casekit.quality.class_model import USUAL_RATE
from casekit.sampling.groups import plain_size, require_groups
from casekit.sampling.survey import expected_width
from casekit.stats.votes import Verdict
from casekit.store.store import Store

_WORST_SHOWN = 8


@dataclass(frozen=True)
class RunOptions:
    """The options of `casekit judge` that say what is asked. `only` names the judges to use, if not all."""

    only: Sequence[str]
    sample: int | None = None
    seed: int | None = None
    explain: bool = False
    worst: int | None = None
    reviewed: bool = False
    refit: bool = False
    engine: str = "process"
    afresh: bool = False
    unsorted: int | None = None
    each_group: bool = False


def plan(workspace: Workspace, options: RunOptions, spending: Spending) -> Plan:
    with workspace.opened() as store:
        return _plan(_request(workspace.unsplit, store, options, spending), options)


def judge(workspace: Workspace, options: RunOptions, spending: Spending) -> Run:
    workspace.store.cache.prepare()
    corpus = workspace.corpus
    with workspace.opened(to_write=True) as store:
        request = _request(corpus, store, options, spending)
        is_about_labels = len(corpus) and options.unsorted is None
        return _judge(request, options) if is_about_labels else _judge_unsorted(request, options)


def _request(corpus: Corpus, store: Store, options: RunOptions, spending: Spending) -> Request:
    request = Request(corpus, store, spending, Budget.of(spending), seed=options.seed or 0)
    return replace(request, refit=options.refit, engine=options.engine, afresh=options.afresh)


def _plan(request: Request, options: RunOptions) -> Plan:
    corpus = request.corpus
    proxies, voters = _judges(corpus, options)
    proxy_work = [work for _, work in assign(proxies, request)]
    evidence = read_evidence(corpus, request.store)
    request = with_line_ups(request, evidence.proxy_model)
    policy = _policy(request, options, voters, evidence)
    if options.unsorted:
        request = unsorted_request(request, evidence, options.unsorted)
        planned = plan_unsorted(request, evidence, voters)
    else:
        planned = plan_voters(policy, voters, request, evidence.panel) if len(corpus) else []
    works = proxy_work + [work for _, work in planned]
    evidence = evidence.with_panel(evidence.panel.narrowed(options.only))
    if options.explain:
        explaining = _assign_explainer(request, evidence, options.only).work
        if any(work.left for work in works):
            explaining.notes.append("--explain also makes a call for each row that this run flags, under the same cap.")
        works.append(explaining)

    costs = [cost for work in works if not work.stopped and (cost := work.estimate())]
    local = [work for work in works if not work.estimate()]
    rate = evidence.panel.survey.overall.unsupported.rate
    rate = USUAL_RATE if rate is None else rate
    plain_rows = policy.drawn_rows
    if plain_rows and options.each_group:
        plain_rows = plain_size(corpus, plain_rows)
    return Plan(
        rows=len(corpus),
        classes=len(corpus.rubric.classes),
        screen_only=not voters,
        sampled=policy.drawn_rows,
        calls=sum(cost.calls for cost in costs),
        cost=total(cost.cost for cost in costs),
        most_calls=sum(cost.most_calls for cost in costs),
        most_cost=total(cost.most_cost for cost in costs),
        judges=costs,
        interval_width=expected_width(rate, len(corpus), plain_rows),
        assumed_rate=rate,
        local_texts=sum(len(work.left) for work in local),
        local_seconds=sum(work.seconds for work in local),
        dropped=corpus.dropped,
        notes=plan_notes(works, costs, proxy_is_behind=bool(policy.drawn_rows and proxy_work and proxy_work[0].left)),
        worst=policy.worst_texts,
        reviewed=policy.reviewed_rows,
        unsorted=len(request.corpus.position[request.rows]) if options.unsorted else None,
        ok=not any(work.missing_extra for work in works),
        shortlist=corpus.shortlist if needs_shortlists(corpus, voters) else None,
    )


def _judges(corpus: Corpus, options: RunOptions) -> tuple[list[Judge], list[Judge]]:
    """The proxies and the voters, once the options are seen to suit the corpus and each other."""
    if options.engine not in ("process", "ray"):
        raise InputError("--engine is `process` or `ray`.")
    is_about_labels = options.sample or options.worst or options.reviewed or options.afresh or options.explain
    if is_about_labels:
        labelled(corpus)
    if options.each_group:
        require_groups(corpus)
        if not options.sample:
            raise InputError("--each-group shares a sample among the groups: add --sample N, for all of them together.")
    if options.unsorted is None:
        return proxies_and_voters(corpus, options.only, options.sample, options.worst)
    if is_about_labels:
        raise InputError(
            "--unsorted chooses the rows itself: leave out --sample, --worst, --reviewed, --afresh and --explain."
        )
    check_unsorted(options.unsorted, [judge for judge in judges_of(corpus, options.only) if judge.role == "voter"])
    return proxies_and_voters(corpus, options.only, options.unsorted, None)


def _judge_unsorted(request: Request, options: RunOptions) -> Run:
    """The proxies read every row, and the panel only what --unsorted asks for."""
    corpus = request.corpus
    store = request.store
    proxies, voters = _judges(corpus, options)
    with store.locked():
        assignments = assign(proxies, request)
        approve(assignments, request)
        run(assignments, request)
        if options.unsorted:
            evidence = read_evidence(corpus, store)
            request = unsorted_request(request, evidence, options.unsorted)
            planned = plan_unsorted(request, evidence, voters)
            approve(planned, request)
            run(planned, request)
            assignments += planned
        evidence = read_evidence(corpus, store, options.only)
        works = [work for _, work in assignments]
        notes = stop_notes(works) + refusal_notes(works)
        is_ok = all(work.finished and not work.stopped for work in works)
        return replace(_summary(evidence, works), unsorted=unsorted(evidence), notes=notes, ok=is_ok)


def _judge(request: Request, options: RunOptions) -> Run:
    corpus = request.corpus
    store = request.store
    proxies, voters = _judges(corpus, options)
    with store.locked():
        if options.explain:  # refuses before anything is spent, if no judge can
            _explainer(request, judges_of(corpus, options.only), np.zeros(len(corpus.labels), dtype=bool))
        proxy_work = assign(proxies, request)
        proxy_first = options.sample or options.worst or needs_shortlists(corpus, voters)
        if proxy_first:  # to choose rows or classes; otherwise nobody should wait for it to be asked about money
            approve(proxy_work, request)
            run(proxy_work, request)

        evidence = read_evidence(corpus, store)
        request = with_line_ups(request, evidence.proxy_model)
        policy = _policy(request, options, voters, evidence)
        planned = plan_voters(policy, voters, request, evidence.panel)
        approve(planned if proxy_first else proxy_work + planned, request)
        had_work = any(work.unfinished for _, work in proxy_work + planned)
        stored_before = store.stamp()
        if not proxy_first:
            run(proxy_work, request)
        works = [work for _, work in proxy_work]
        if voters:
            works += ask(policy, planned, request, evidence)

        if options.only or had_work or store.stamp() != stored_before:
            evidence = read_evidence(corpus, store, options.only)
        if options.explain and not any(work.stopped for work in works):
            explaining = _assign_explainer(request, evidence, options.only)
            approve([explaining], request)
            run([explaining], request)
            work = explaining.work
            if work.stopped and options.worst:  # the same command would first buy more rows
                work.stopped += f" For the explanations alone, use `--sample {RANDOM_TEXTS}` in place of --worst."
            works.append(work)
        summary = _summary(evidence, works)
        if options.reviewed:  # whatever else is left to judge was not asked for
            stops = stop_notes(works)
            return replace(summary, reviewed=policy.reviewed_rows, notes=stops, ok=all(w.finished for w in works))
        _fill_the_cache(evidence)
        if (spared := policy.spared()) is None:
            return summary
        summary = replace(summary, worst_first=worst_first(evidence))
        return _with_savings(summary, assign(voters, replace(request, rows=spared))) if summary.ok else summary


def _policy(request: Request, options: RunOptions, voters: Sequence[Judge], evidence: Evidence) -> Policy:
    if options.afresh:
        if options.sample or options.worst or options.reviewed:
            raise InputError("--afresh chooses the rows itself: leave out --sample, --worst and --reviewed.")
        return AfreshPolicy(evidence)
    if options.reviewed:
        if options.sample or options.worst or not voters:
            raise InputError("--reviewed needs a panel, and chooses the rows itself: leave out --sample and --worst.")
        return ReviewedPolicy(evidence)
    if options.worst:
        sample = SamplePolicy(
            request, evidence, max(options.sample or 0, RANDOM_TEXTS), options.seed, each_group=options.each_group
        )
        return WorstFirstPolicy(request, evidence, voters, sample, options.worst)
    if options.sample and options.sample < len(request.corpus):
        return SamplePolicy(request, evidence, options.sample, options.seed, each_group=options.each_group)
    return EveryRowPolicy(request, whole_panel=not options.only)


def _summary(evidence: Evidence, works: Sequence[Work]) -> Run:
    result = headline(evidence)
    stops = stop_notes(works)
    receipts = _by_judge([receipt for work in works if (receipt := work.receipt())])
    floors = evidence.panel.certification.result(evidence.panel.ok)
    notes = stops + refusal_notes(works) + headline_notes(evidence, result)
    return Run(
        **vars(replace(result, notes=notes, ok=result.ok and not stops)),
        floors=replace(floors, notes=about_answers(evidence)),
        worst=examples(evidence, evidence.shown.worst(_WORST_SHOWN)),
        calls=sum(receipt.calls for receipt in receipts),
        cost=total(receipt.cost for receipt in receipts),
        hosted=receipts,
    )


def _with_savings(summary: Run, not_asked: Sequence[Assignment]) -> Run:
    """At what each judge's calls have cost in this run or, if it made none, at the plan's price."""
    billed = {own.name: own.cost / own.calls for own in summary.hosted if own.calls and own.cost is not None}
    plans = [plan for _, work in not_asked if (plan := work.estimate()) and plan.calls]
    saved = total(plan.calls * billed[plan.name] if plan.name in billed else plan.cost for plan in plans)
    return replace(summary, calls_saved=sum(plan.calls for plan in plans), saved=saved)


def _by_judge(receipts: Sequence[Bought]) -> list[Bought]:
    """A run in rounds has a receipt for each."""
    rounds = {last.name: [r for r in receipts if r.name == last.name] for last in receipts}
    return [
        replace(own[-1], calls=sum(r.calls for r in own), cost=total(r.cost for r in own)) for own in rounds.values()
    ]


def _assign_explainer(request: Request, evidence: Evidence, only: Sequence[str]) -> Assignment:
    """The first judge that can explain, one that votes if there is one, with the flagged labels that have a verdict."""
    verdict = evidence.shown.verdict
    failed = evidence.panel.certification.failed
    labels = ((verdict == Verdict.UNSUPPORTED) | (verdict == Verdict.UNDECIDED)) & ~evidence.answered.by_people
    return _explainer(request, sorted(judges_of(request.corpus, only), key=lambda judge: judge.name in failed), labels)


def _explainer(request: Request, judges: Sequence[Judge], labels: np.ndarray) -> Assignment:
    for judge in judges:
        if work := judge.plan_reasons(request, labels):
            work.watched = not request.spending.keep_going
            return Assignment(judge, work)
    raise InputError("--explain needs a hosted judge. Add one under `judges` in corpus.yaml.")


def _fill_the_cache(evidence: Evidence) -> None:
    """Work out its slow parts, which the cache then keeps."""
    _ = evidence.corpus.near_copies
    renumberings(evidence)
    estimated_causes(evidence)
