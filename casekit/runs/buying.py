"""Showing what a run would cost, getting consent, and then running its hosted jobs."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from casekit.corpus.masking import NOT_MASKED
from casekit.errors import InputError, listed
from casekit.progress import log
from casekit.runs.batches import Batcher
from casekit.runs.calls import run_calls
from casekit.runs.jobs import Job, JudgePlan, total
from casekit.runs.limits import Budget
from casekit.runs.store import Store

_DAY = 86400


@dataclass(frozen=True)
class Spending:
    """How a run may spend. `confirm` sees the plan before any call, and returns whether to go on.

    Without `confirm`, spending needs `yes` or a `max_cost`.
    """

    yes: bool = False
    max_cost: float | None = None
    confirm: Callable[[list[JudgePlan]], bool] | None = None
    retry_failed: bool = False
    keep_going: bool = False
    batch: bool = False
    wait: bool = True
    adopt_batch: str | None = None

    def __post_init__(self) -> None:
        if self.max_cost is not None and not 0 <= self.max_cost < math.inf:
            raise InputError("--max-cost is a number of dollars, 0 or more.")

    @property
    def unattended(self) -> bool:
        return self.yes or self.max_cost is not None


@dataclass(frozen=True)
class Bought:
    """What one judge did in this run. `cost` counts a call that got no response at its worst case."""

    name: str
    calls: int
    cost: float | None
    pending: int
    stopped: str | None


def unfinished(bought: Sequence[Bought]) -> list[str]:
    """A sentence for each judge that stopped early or has batches pending."""
    stops = [f"{item.name} stopped. {item.stopped}" for item in bought if item.stopped]
    return stops + [
        f"{item.name}: {item.pending:,} texts are in batches at the vendor." for item in bought if item.pending
    ]


def approve(jobs: Sequence[Job], spending: Spending) -> bool:
    """Whether new calls may be made. Raises if some are needed and may not."""
    for job in jobs:
        job.stopped = job.client.vendor.problem if job.left or job.pending else None
        job.check_floors()
    going = [job for job in jobs if not job.stopped]
    unpriced = [job.name for job in going if (job.left or job.pending) and not job.client.vendor.price]
    if unpriced and spending.max_cost is not None:
        raise InputError(
            f"--max-cost cannot be kept for {listed(unpriced)}: the price is unknown. Give the judge "
            "`price: {input: 0.15, output: 0.60}` in dollars for a million tokens, or 0 if it is free."
        )
    plans = [job.estimate() for job in going if job.left]
    if not plans:
        return spending.unattended
    log.warning(NOT_MASKED)
    for job in going:
        if job.remasked:
            log.warning(job.remasked_note)
    if not (spending.confirm(plans) if spending.confirm else spending.unattended):
        cost = total(plan.cost for plan in plans)
        price = "at an unknown price" if cost is None else f"for about ${cost:,.2f}"
        calls = sum(plan.calls for plan in plans)
        raise InputError(f"Nothing was sent. To make {calls:,} calls {price}, add --yes or --max-cost DOLLARS.")
    return True


def buy(jobs: Sequence[Job], store: Store, spending: Spending, approved: bool) -> list[Bought]:
    """Run the jobs. Batches that are already at a vendor are collected even without approval."""
    keys = {job.client.question.key for job in jobs}
    away = [batch for batch in store.open_batches() if batch.key in keys or batch.at > time.time() - _DAY]
    cap = math.inf if spending.max_cost is None else spending.max_cost
    budget = Budget(cap, reserved=sum(batch.reserved for batch in away))
    batchers = [
        Batcher(job, store, budget, spending.adopt_batch)
        for job in jobs
        if (job.batch or any(batch.key == job.client.question.key for batch in away)) and not job.client.vendor.problem
    ]

    def exchange() -> None:
        for batcher in batchers:
            batcher.collect()
            if approved and batcher.job.batch:
                batcher.submit()

    try:
        exchange()
        if approved:
            run_calls([job for job in jobs if not job.batch], store, budget)
        pause = 0.0
        while spending.wait and any(batcher.open and batcher.job.batch for batcher in batchers):
            if not pause:
                log.info("Waiting for the batches, up to a day. Ctrl-C is safe: run the command again later.")
            time.sleep(pause := min(60, 0.5 + 1.3 * pause))
            exchange()
    finally:
        for batcher in batchers:
            batcher.api.http.close()
    return [
        Bought(
            job.name,
            job.calls,
            job.cost if job.client.vendor.price or not job.calls else None,
            len(job.pending),
            job.stopped,
        )
        for job in jobs
    ]
