"""Judging what is not yet judged."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pandas as pd

from casekit.analysis.estimate import expected_width
from casekit.analysis.floors import certify
from casekit.api.audit import Headline, headline
from casekit.api.panel import Floors, Panel, askable, chosen_judges, read_answers
from casekit.corpus.config import Hosted, JudgeSpec, Local, Recorded
from casekit.corpus.corpus import Corpus
from casekit.errors import InputError, listed
from casekit.judges.answers import State
from casekit.judges.prompt import Outgoing, Question
from casekit.progress import log
from casekit.runs import cluster, local
from casekit.runs.buying import Bought, Spending, approve, buy, unfinished
from casekit.runs.draws import Draw, screen_doubt
from casekit.runs.inference import Inference
from casekit.runs.jobs import Job, JudgePlan, total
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
    draw = _draw(corpus, store, specs, sample, seed)
    plans = [job.estimate() for job in _jobs(corpus, store, specs, draw, seed, spending)]
    unread = [(spec, local.texts_left(spec, corpus, store)) for spec in specs if isinstance(spec, Local)]
    notes = [f"{item.name}: {item.problem}" for item in plans if item.problem]
    if draw and unread and len(unread[0][1]):
        notes.append("The screen has not read every row yet, so these figures are for a uniform draw.")
    known = Panel(corpus, store, only)
    rate = _ASSUMED_RATE if known.problem else float(np.average(known.votes.unsupported, weights=known.weight))
    return Plan(
        rows=len(corpus),
        sampled=int(draw.drawn.sum()) if draw else None,
        calls=sum(item.calls for item in plans),
        cost=total(item.cost for item in plans),
        judges=plans,
        interval_width=expected_width(rate, len(corpus), draw.probability.sum() if draw else None),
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
        draw = _draw(corpus, store, specs, sample, seed)
        jobs = _jobs(corpus, store, specs, draw, seed, spending)
        approved = approve(jobs, spending)
        if draw:
            draw.save(store)
        if not sample:
            _run_local(corpus, store, specs, refit, engine)
        bought = buy(jobs, store, spending, approved)
        if not draw and not only and all(job.finished for job in jobs):
            store.remove("draw/panel")  # every row has been asked, so nothing is left to estimate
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


def _draw(
    corpus: Corpus, store: Store, specs: Sequence[JudgeSpec], sample: int | None, seed: int | None
) -> Draw | None:
    if sample is None or sample >= len(corpus):
        return None
    screen = local.stored_answers(specs[0], corpus, store) if isinstance(specs[0], Local) else None
    doubt = np.where(askable(corpus), screen_doubt(screen, corpus.labels), np.nan)
    draw = Draw.grow("panel", corpus, store, sample, doubt, seed)
    # Rows already paid for all count. Not after an earlier draw, which chose them by the same random numbers.
    if corpus.config.of_kind(Hosted) and not Draw.load("panel", corpus, store):
        hosted = [judge.answered for judge in read_answers(corpus, store, None) if judge.kind == "hosted"]
        return replace(draw, probability=np.maximum(draw.probability, np.all(hosted, axis=0)))
    return draw


def _jobs(
    corpus: Corpus, store: Store, specs: Sequence[JudgeSpec], draw: Draw | None, seed: int | None, spending: Spending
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
            if not spending.keep_going:
                job.failed_floors = partial(_failed_floors, corpus, store, draw, job, texts)
            jobs.append(job)
    return jobs


def _failed_floors(corpus: Corpus, store: Store, draw: Draw | None, job: Job, texts: Outgoing) -> str | None:
    """Why the judge has failed so far, if it has. Failures that are about to be retried do not count."""
    judges = read_answers(corpus, store, draw)
    at = [judge.name for judge in judges].index(job.name)
    state = judges[at].state
    state[(state == State.ERROR) | pd.Index(texts.keys).isin(job.left)[texts.of_row]] = State.NOT_ASKED
    floors = certify(judges, corpus.labels, draw.weight if draw else np.ones(len(corpus)))[0][at]
    return floors.reason if floors.status == "failed" else None
