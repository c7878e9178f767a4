"""Judging what is not yet judged."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pandas as pd

from casekit.analysis.estimate import expected_width
from casekit.analysis.floors import JudgeFloors
from casekit.api.audit import Headline, headline
from casekit.api.panel import Floors, Panel, askable, certified, chosen_judges, read_answers
from casekit.corpus.config import Hosted, JudgeSpec, Local, Recorded
from casekit.corpus.corpus import Corpus
from casekit.corpus.masking import NOT_MASKED, mask_fixed_shapes
from casekit.errors import InputError, listed
from casekit.judges.answers import State
from casekit.judges.prompt import Outgoing, Question
from casekit.progress import log
from casekit.runs import cluster, local, shelf
from casekit.runs.buying import Bought, Spending, approve, buy, unfinished
from casekit.runs.draws import Draw, Terms
from casekit.runs.inference import Inference
from casekit.runs.jobs import Job, JudgePlan, total
from casekit.runs.placement import Placement
from casekit.runs.store import Store

_ASSUMED_RATE = 0.15


@dataclass(frozen=True)
class Plan:
    """What `judge` would do. `cost` is None if any price is unknown."""

    rows: int
    sampled: int | None
    calls: int
    cost: float | None
    judges: list[JudgePlan]
    interval_width: float
    assumed_rate: float
    local_texts: int
    local_seconds: float
    dropped: dict[str, int]
    notes: list[str]


@dataclass(frozen=True)
class Run(Headline):
    """The headline and the floors after a run, and what each hosted judge did in it."""

    floors: Floors
    calls: int
    cost: float | None
    hosted: list[Bought]


def plan(
    corpus: Corpus, store: Store, only: Sequence[str], sample: int | None, seed: int | None, spending: Spending
) -> Plan:
    specs = _specs(corpus, only, sample)
    draw = _draw(corpus, store, sample, seed)
    jobs = _jobs(corpus, store, specs, draw, seed, spending)
    plans = [job.estimate() for job in jobs]
    unread = [(spec, local.texts_left(spec, corpus, store)) for spec in specs if isinstance(spec, Local)]
    notes = [f"{item.name}: {item.problem}" for item in plans if item.problem]
    if draw and unread and len(unread[0][1]):
        notes.append("The screen has not read every row yet, so these figures are for a uniform draw.")
    notes += [job.remasked_note for job in jobs if job.remasked]
    notes += [NOT_MASKED] if any(job.left for job in jobs) else []
    known = Panel(corpus, store, only)
    rate = headline(known).unsupported.rate
    rate = _ASSUMED_RATE if rate is None else rate
    return Plan(
        rows=len(corpus),
        sampled=int(draw.drawn.sum()) if draw else None,
        calls=sum(item.calls for item in plans),
        cost=total(item.cost for item in plans),
        judges=plans,
        interval_width=expected_width(rate, len(corpus), draw.draw.probability.sum() if draw else None),
        assumed_rate=rate,
        local_texts=sum(len(rows) for _, rows in unread),
        local_seconds=sum(local.expected_seconds(spec, corpus, rows) for spec, rows in unread),
        dropped=corpus.dropped,
        notes=notes,
    )


def judge(
    corpus: Corpus,
    store: Store,
    only: Sequence[str],
    sample: int | None,
    seed: int | None,
    spending: Spending,
    refit: bool,
    engine: str,
) -> Run:
    specs = _specs(corpus, only, sample)
    if engine not in ("process", "ray"):
        raise InputError("--engine is `process` or `ray`.")
    with store.locked():
        if sample:  # the draw needs the screen; otherwise nobody should wait for it to be asked about money
            _run_local(corpus, store, specs, refit, engine)
        draw = _draw(corpus, store, sample, seed)
        jobs = _jobs(corpus, store, specs, draw, seed, spending)
        approved = approve(jobs, spending)
        kept = draw or _draw_meanwhile(corpus, store, jobs)
        if kept:
            _keep(kept, store, buying=True)
        if not sample:
            _run_local(corpus, store, specs, refit, engine)
        try:
            bought = buy(jobs, store, spending, approved)
        finally:
            if kept:
                _keep(kept, store)
        if not draw and not only and all(job.finished for job in jobs):
            _retire(corpus, store, specs)
        panel = Panel(corpus, store, only)
        result = headline(panel)
    stops = unfinished(bought)
    return Run(
        **vars(replace(result, notes=stops + result.notes, ok=result.ok and not stops)),
        floors=panel.floors(),
        calls=sum(item.calls for item in bought),
        cost=total(item.cost for item in bought),
        hosted=bought,
    )


def _specs(corpus: Corpus, only: Sequence[str], sample: int | None) -> list[JudgeSpec]:
    specs = chosen_judges(corpus, only)
    bare = [item.name for item in corpus.rubric.classes if item.bare]
    if bare and not all(isinstance(spec, Recorded) for spec in specs):
        log.warning("These classes are bare codes, which a judge cannot read: %s. Describe them.", listed(bare, 8))
    if sample is None:
        return specs
    if sample < 1:
        raise InputError("--sample is a number of rows, 1 or more.")
    if all(isinstance(spec, Local) for spec in specs):
        raise InputError("--sample draws rows for a panel. Add a hosted or recorded judge, or leave it out.")
    screen = corpus.config.of_kind(Local)[:1]
    return screen + [spec for spec in specs if spec not in screen]


def _run_local(corpus: Corpus, store: Store, specs: Sequence[JudgeSpec], refit: bool, engine: str) -> None:
    due = [s for s in specs if isinstance(s, Local) and (refit or len(local.texts_left(s, corpus, store)))]
    with ExitStack() as stack:
        inference, block = Inference(store.folder), local.BLOCK
        if due and engine == "ray":
            inference, block = (Inference(store.folder, stack.enter_context(cluster.ray_engine())), cluster.BLOCK)
        stack.enter_context(closing(inference))
        for spec in due:
            local.run_local(spec, corpus, store, inference, refit, block)


def _draw(corpus: Corpus, store: Store, sample: int | None, seed: int | None) -> Placement | None:
    """The earlier draw, grown to this size; or a fresh one if that is spent or the seed is new."""
    if sample is None or sample >= len(corpus):
        return None
    panel = Panel(corpus, store)
    earlier, survey, eligible = panel.draw, panel.survey, askable(panel.everyone)
    paid = [judge for judge in panel.everyone if judge.kind == "hosted"]
    if seed is None:
        seed = earlier.draw.terms.seed if earlier else 0
    spent = bool(earlier and survey and replace(survey, inside=survey.inside & ~earlier.added).spent)
    if earlier and not spent and not earlier.draw.terms.census and seed == earlier.draw.terms.seed:
        draw = earlier.draw.extended(corpus, earlier.added & eligible, guess=panel.screen_doubt)
    else:
        # Recorded sets cost nothing, so there another seed is simply another sample.
        answered = _answered(panel) if paid or spent or not panel.representative else np.zeros(len(corpus), dtype=bool)
        terms = Terms("panel", seed, earlier.draw.terms.round + 1 if earlier and answered.any() else 0)
        draw = Draw.start(terms, corpus, eligible, answered, guess=panel.screen_doubt)
    judges = sorted({*draw.terms.judges, *(judge.name for judge in paid)})
    return Placement(replace(draw, terms=replace(draw.terms, judges=judges)).grown(sample, seed), corpus)


def _draw_meanwhile(corpus: Corpus, store: Store, jobs: Sequence[Job]) -> Placement | None:
    """What stands for the file if a run over every row stops early: an earlier sample, or the rows it got to."""
    if not any(job.left or job.pending for job in jobs):
        return None
    panel, every = Panel(corpus, store), np.ones(len(corpus), dtype=bool)
    earlier = panel.draw
    if earlier and not earlier.draw.terms.census and not panel.spent:
        return earlier
    if earlier and not panel.spent:
        draw = earlier.draw.extended(corpus, earlier.added, guess=0.5)
    else:
        terms = Terms("panel", 0, judges=[job.name for job in jobs], census=True)
        draw = Draw.start(terms, corpus, every, _answered(panel), guess=0.5)
    return Placement(draw.grown(len(draw.rows), 0), corpus)


def _answered(panel: Panel) -> np.ndarray:
    """The rows that a new draw takes as certain: no judge would be paid for them again."""
    paid = [judge for judge in panel.judges if judge.kind == "hosted"]
    return np.all([judge.asked & (judge.state != State.ERROR) for judge in paid], 0) if paid else panel.votes.asked


def _keep(draw: Placement, store: Store, buying: bool = False) -> None:
    judges = [judge for judge in read_answers(draw.corpus, store) if judge.kind != "local"]
    shelf.save_draw(draw.keeping(judges, buying), draw.corpus.owner, store)


def _retire(corpus: Corpus, store: Store, specs: Sequence[JudgeSpec]) -> None:
    """After a run over every row nothing is left to estimate, provided that the draw's own judges were in it."""
    panel = {spec.name for spec in specs if not isinstance(spec, Local)}
    if not shelf.load_draw("panel", corpus, store):
        Panel(corpus, store)  # adopts a format 1 draw
    draw = shelf.load_draw("panel", corpus, store)
    if panel and draw and panel >= set(draw.terms.judges):
        shelf.retire_draw("panel", corpus, store)


def _jobs(
    corpus: Corpus,
    store: Store,
    specs: Sequence[JudgeSpec],
    draw: Placement | None,
    seed: int | None,
    spending: Spending,
) -> list[Job]:
    outgoing = cache(lambda max_chars: Outgoing.of(corpus.rows["text"], max_chars))
    rows = draw.drawn if draw else slice(None)
    jobs = []
    for spec in specs:
        if isinstance(spec, Hosted):
            texts = outgoing(spec.max_chars)
            job = Job.plan(
                Question(spec, corpus.rubric), texts, store, rows, seed or 0, spending.retry_failed, spending.batch
            )
            job.remasked = _remasked(job, corpus, texts, store)
            if not spending.keep_going:
                job.failed_floors = partial(_failed_floors, corpus, store, draw, job, texts)
            jobs.append(job)
    return jobs


def _remasked(job: Job, corpus: Corpus, texts: Outgoing, store: Store) -> int:
    """How many of the texts left have a reply from when less was masked."""
    if not job.left or not (replies := store.replies(job.client.question)):
        return 0
    rows = pd.Index(texts.keys).isin(job.left)[texts.of_row]
    before = Outgoing.of(corpus.source_texts()[rows], job.client.judge.max_chars, mask_fixed_shapes)
    answered = np.array([key in replies and key not in job.left for key in before.keys])
    return len(np.unique(texts.of_row[rows][answered[before.of_row]]))


def _failed_floors(
    corpus: Corpus, store: Store, draw: Placement | None, job: Job, texts: Outgoing
) -> JudgeFloors | None:
    """The judge's floors so far, if they are a reason to stop. Failures that are about to be retried do not count."""
    judges = read_answers(corpus, store)
    at = [judge.name for judge in judges].index(job.name)
    state = judges[at].state
    state[(state == State.ERROR) | pd.Index(texts.keys).isin(job.left)[texts.of_row]] = State.NOT_ASKED
    floors, pairs = certified(judges, corpus, draw)
    backed = any(pair.close and job.name in (pair.a, pair.b) for pair in pairs)
    return floors[at] if floors[at].status == "failed" or (floors[at].margin_missed and not backed) else None
