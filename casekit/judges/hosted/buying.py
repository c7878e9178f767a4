"""Showing what a run would cost, getting consent, and then running its hosted jobs."""

import time
from collections.abc import Sequence

from casekit.corpus.masking import NOT_MASKED
from casekit.errors import InputError, listed
from casekit.judges.hosted.batches import Batcher
from casekit.judges.hosted.calls import run_calls
from casekit.judges.hosted.jobs import Job
from casekit.judges.protocol import Budget, Spending, total
from casekit.progress import log
from casekit.store.store import Store
from casekit.web import without_proxy_for_loopback

_DAY = 86400  # a batch's time limit: until then, even another question's batch may still be billed


def approve(jobs: Sequence[Job], spending: Spending, budget: Budget) -> None:
    """Mark the budget as agreed to if new calls may be made. Raises if some are needed and may not."""
    _stop_unable(jobs)
    active = [job for job in jobs if not job.stopped]
    unpriced = [job.name for job in active if (job.left or job.pending) and not job.client.vendor.price]
    if unpriced and spending.max_cost is not None:
        raise InputError(
            f"--max-cost cannot be kept for {listed(unpriced)}: the price is unknown. Give the judge "
            "`price: {input: 0.15, output: 0.60}` in dollars for a million tokens, or 0 if it is free. "
            "For a deployment, name its `base_model`."
        )
    plans = [job.estimate() for job in active if job.left]
    if plans:
        for note in [NOT_MASKED, *(note for job in active for note in job.notes)]:
            log.warning(note)
        if not (spending.confirm(plans) if spending.confirm else spending.unattended):
            cost = total(plan.cost for plan in plans)
            price = "at an unknown price" if cost is None else f"for about ${cost:,.2f}"
            calls = sum(plan.calls for plan in plans)
            if (most := sum(plan.most_calls for plan in plans)) > calls:
                price += f" (or {most:,} at most)"
            raise InputError(f"Nothing was sent. To make {calls:,} calls {price}, add --yes or --max-cost DOLLARS.")
    budget.agreed = bool(plans) or spending.unattended


def buy(jobs: Sequence[Job], store: Store, spending: Spending, budget: Budget) -> None:
    """Run the jobs. Batches that are already at a vendor are collected even without consent."""
    _stop_unable(jobs)
    for job in jobs:
        if budget.agreed and job.left and not job.stopped:
            job.store_preliminaries(store)
    with without_proxy_for_loopback(job.client.vendor.api_base or f"//{job.client.vendor.host}" for job in jobs):
        _buy(jobs, store, spending, budget)


def _stop_unable(jobs: Sequence[Job]) -> None:
    for job in jobs:
        if job.unfinished:
            job.stopped = job.stopped or job.client.problem


def _buy(jobs: Sequence[Job], store: Store, spending: Spending, budget: Budget) -> None:
    question_keys = {key for job in jobs for key in job.listed}
    open_batches = [
        batch for batch in store.open_batches() if batch.key in question_keys or batch.at > time.time() - _DAY
    ]
    budget.reserved = sum(batch.reserved for batch in open_batches)
    batchers = [
        Batcher(job, store, budget, spending.adopt_batch)
        for job in jobs
        if (job.batch or any(batch.key in job.listed for batch in open_batches)) and not job.client.problem
    ]

    def exchange() -> None:
        for batcher in batchers:
            batcher.collect()
            if budget.agreed and batcher.job.batch:
                batcher.submit()

    try:
        exchange()
        run_calls([job for job in jobs if budget.agreed and not job.batch], store, budget)
        pause = 0.0
        while spending.wait and any(batcher.open and batcher.job.batch for batcher in batchers):
            if not pause:
                log.info("Waiting for the batches, up to a day. Ctrl-C is safe: run the command again later.")
            time.sleep(pause := min(60, 0.5 + 1.3 * pause))
            exchange()
        for job in jobs:
            job.review_replies(store)
    finally:
        for batcher in batchers:
            batcher.api.http.close()
