"""Calling hosted judges concurrently. Every reply is committed as it arrives."""

import asyncio
import gc
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

from casekit.analysis.answers import State
from casekit.judges.hosted.client import CallError
from casekit.judges.hosted.jobs import Job
from casekit.judges.hosted.limits import Budget, Pace
from casekit.judges.hosted.vendor import litellm
from casekit.judges.protocol import total
from casekit.progress import Advance, bars, log
from casekit.store.store import Reply, Store
from casekit.web import LONGEST_WAIT, backoff

_PROBES = 2  # calls in flight until a judge has replied once
_FAILURES_AT_START = 3
_FAILURES_IN_A_ROW = 20
_GRACE_SECONDS = 3
_STAGGER_SECONDS = 0.002
_BAD_REQUEST = (400, 413, 422)


def run_calls(jobs: Sequence[Job], store: Store, budget: Budget) -> None:
    """Work through each job's texts. On Ctrl-C, calls in flight get a moment to arrive."""
    jobs = [job for job in jobs if job.left and not job.stopped]
    if not jobs:
        return
    with bars() as new_bar, _deferred_interrupt() as interrupted, ExitStack() as stack:
        run = _Run(store, budget, (total(job.estimate().cost for job in jobs) or 0) > budget.cap / 2)
        run.callers = [_Caller(job, run, new_bar(job.name, len(job.left))) for job in jobs]
        gc.freeze()  # otherwise the collector walks all of litellm's objects again and again
        stack.callback(gc.unfreeze)
        if not _loop_is_running():
            return asyncio.run(run.until(interrupted))
        with ThreadPoolExecutor(1) as thread:  # as in a notebook
            thread.submit(asyncio.run, run.until(interrupted)).result()


def _loop_is_running() -> bool:
    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C sets the event, and is raised when the block has ended."""
    interrupted = threading.Event()
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, lambda *_: interrupted.set()))
        yield interrupted
    if interrupted.is_set():
        raise KeyboardInterrupt


class _Run:
    """What the judges of one run share. If the cap may cut it short, they keep `in_step` on the same rows."""

    def __init__(self, store: Store, budget: Budget, in_step: bool) -> None:
        self.store, self.budget, self.in_step = store, budget, in_step
        self.callers: list[_Caller] = []
        self.in_flight = 0
        self._moved = asyncio.Event()
        self._starting = asyncio.Lock()

    async def until(self, interrupted: threading.Event) -> None:
        work = asyncio.gather(*(caller.work(slot) for caller in self.callers for slot in range(caller.slots)))
        while not work.done() and not interrupted.is_set():
            await asyncio.wait([work], timeout=0.1)
        if not work.done():
            for caller in self.callers:
                caller.stop("Interrupted.")
            await asyncio.wait([work], timeout=_GRACE_SECONDS)
            work.cancel()
        try:
            with suppress(asyncio.CancelledError):
                await work
        finally:
            await litellm().close_litellm_async_clients()
            litellm().in_memory_llm_clients_cache.flush_cache()

    def moved(self) -> None:
        self._moved.set()
        self._moved = asyncio.Event()

    async def next_move(self) -> None:
        await self._moved.wait()

    async def stagger(self) -> None:
        """Calls that start together also wait together, leaving the CPU idle, and then queue for it."""
        async with self._starting:
            await asyncio.sleep(_STAGGER_SECONDS)

    def ahead(self, caller: "_Caller") -> bool:
        """Whether another judge that is still going has many more texts left."""
        going = (len(other.job.left) for other in self.callers if not other.job.stopped)
        return self.in_step and max(going) - len(caller.job.left) >= caller.slots


class _Caller:
    def __init__(self, job: Job, run: _Run, advance: Advance) -> None:
        self.job, self.run, self.advance = job, run, advance
        self.client, self.judge = job.client, job.client.judge
        self.slots = self.judge.concurrency
        self.pace = Pace(self.judge.rpm, self.judge.tpm)
        self.queue = iter(list(job.left))
        self.question = run.store.add_question(self.client.question.asked, self.client.effective_parameters())
        self.proven = False
        self.failures = 0
        self.unsaved: list[tuple[str, Reply, float | None]] = []

    def stop(self, reason: str) -> None:
        self.job.stopped = self.job.stopped or reason
        self.run.moved()

    async def work(self, slot: int) -> None:
        job = self.job
        while job.left and not job.stopped:
            if (slot >= _PROBES and not self.proven) or self.run.ahead(self):
                await self.run.next_move()
                continue
            key = next(self.queue)
            await self._ask(key, job.left.pop(key))
            self.advance(1)
            self.run.moved()

    async def _ask(self, key: str, text: str) -> None:
        """Get and store one text's reply, or its last error. Stores nothing if the judge is stopped first."""
        attempt = 0
        while True:
            structured = self.client.structured
            try:
                if outcome := await self._call(text):
                    await self._replied(key, *outcome)
                return
            except CallError as error:
                wait = backoff(attempt, error.headers)
                if fix := self._fatal(error, wait):
                    return self.stop(fix)
                if error.status in _BAD_REQUEST and structured and not self.proven:
                    self._without_schema()
                    continue
                if error.status in _BAD_REQUEST or attempt == self.judge.retries:
                    return self._failed(key, error)
                if error.status == 429:
                    self.pace.hold(wait)
            await asyncio.sleep(wait)
            attempt += 1

    async def _call(self, text: str) -> tuple[Reply, float | None] | None:
        job, run, client = self.job, self.run, self.client
        worst = client.dollars(*client.worst_tokens(text)) or 0.0
        while not job.stopped and not run.budget.reserve(worst):
            if not run.in_flight:
                self.stop(run.budget.reached)
            else:
                await run.next_move()
        if job.stopped:
            return None
        cost = 0.0
        run.in_flight += 1
        try:
            await run.stagger()
            await self.pace.turn(client.expected_tokens(text)[0] + client.max_tokens)
            if job.stopped:
                return None
            job.calls += 1
            reply = await client.ask(text)
            cost = (bill := client.bill(text, reply)) or 0.0
            return reply, bill
        except CallError as error:
            cost = worst if error.status is None else 0.0
            raise
        finally:
            run.budget.settle(worst, cost)
            job.cost += cost
            run.in_flight -= 1
            run.moved()

    async def _replied(self, key: str, reply: Reply, cost: float | None) -> None:
        self.unsaved.append((key, reply, cost))
        try:
            await asyncio.sleep(0)  # replies that arrive together share a commit, which is slow on a network drive
        finally:
            if self.unsaved:
                self.run.store.add_replies(self.question, self.unsaved)
                self.unsaved.clear()
        self.proven, self.failures = True, 0
        self.job.replied += 1
        self.job.check_floors()

    def _failed(self, key: str, error: CallError) -> None:
        self.run.store.add_replies(self.question, [(key, Reply(State.ERROR, error.message), None)])
        self.failures += 1
        # On a later run, the texts left over may be just the ones that the vendor will not take.
        working = self.proven or (self.job.replied and error.status in _BAD_REQUEST)
        if self.failures >= (_FAILURES_IN_A_ROW if working else _FAILURES_AT_START):
            self.stop(
                f"{self.failures} texts in a row got no reply from {self.client.vendor.host}. Check its "
                f"`model` and `api_base`, and that the server is up. The last error: {error.message}"
            )

    def _without_schema(self) -> None:
        if self.client.structured:
            log.info("%s: the server refused a request with a reply schema; asking without one.", self.job.name)
            self.client.structured = False
            self.question = self.run.store.add_question(self.client.question.asked, self.client.effective_parameters())

    def _fatal(self, error: CallError, wait: float) -> str | None:
        """The fix for an error that trying again cannot cure."""
        vendor = self.client.vendor
        if error.status == 401 or (error.status == 403 and not self.proven):
            if vendor.key_variable:
                return f"{vendor.host} refused the key in {vendor.key_variable}. Set it to a valid key."
            return f"{vendor.host} wants a key. Name the variable that holds it with api_key_env."
        if error.status == 404:
            return f"{vendor.host} does not know the model {vendor.model!r}. Check `model` and `api_base`."
        if error.status == 402 or any(sign in error.message for sign in ("current quota", "credit balance")):
            return f"The account at {vendor.host} is out of credit. Add some, and run again."
        if wait > LONGEST_WAIT:
            return f"{vendor.host} asks for a pause of {wait / 60:.0f} minutes. Run again after it."
        return None
