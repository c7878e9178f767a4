"""Calling hosted judges concurrently. Every reply is committed as it arrives."""

import asyncio
import gc
import signal
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from casekit.judges.hosted.client import Form
from casekit.judges.hosted.faults import BAD_REQUEST, EVIDENCE, FORBIDDEN, CallError, fatal, what_to_check
from casekit.judges.hosted.jobs import Job
from casekit.judges.hosted.meter import PROBES
from casekit.judges.hosted.replies import Reply
from casekit.judges.hosted.vendor import litellm
from casekit.judges.protocol import Budget, total
from casekit.progress import Advance, bars
from casekit.stats.answers import State
from casekit.store.log import Answer
from casekit.store.store import Store
from casekit.web import backoff

# Failures in a row that stop a judge: few until it has replied once, since its settings are then the likely cause.
_FAILURES_AT_START = 3
_FAILURES_IN_A_ROW = 20
_BAD_GATEWAY = 502  # what a server should have said, instead of ending a reply with a fault
_GRACE_SECONDS = 3  # after Ctrl-C, for the replies that are already paid for
_STAGGER_SECONDS = 0.002  # between the starts of two calls; see `_Run.stagger`


def run_calls(jobs: Sequence[Job], store: Store, budget: Budget) -> None:
    """Work through each job's texts. On Ctrl-C, calls in flight get a moment to arrive."""
    jobs = [job for job in jobs if job.left and not job.stopped and not job.paused]
    if not jobs:
        return
    with bars() as new_bar, _deferred_interrupt() as interrupted, ExitStack() as stack:
        expected_cost = total(job.estimate().cost for job in jobs) or 0
        run = _Run(store, budget, in_step=expected_cost > budget.cap / 2)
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
        self.store = store
        self.budget = budget
        self.in_step = in_step
        self.callers: list[_Caller] = []
        self.in_flight = 0
        self._changed = asyncio.Event()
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

    def notify_change(self) -> None:
        """Wake every worker that waits for budget, for a first reply or for a slower judge."""
        self._changed.set()
        self._changed = asyncio.Event()

    async def next_change(self) -> None:
        await self._changed.wait()

    async def stagger(self) -> None:
        """Calls that start together also wait together, leaving the CPU idle, and then queue for it."""
        async with self._starting:
            await asyncio.sleep(_STAGGER_SECONDS)

    def ahead(self, caller: "_Caller") -> bool:
        """Whether another judge that is still going has many more texts left."""
        texts_left = (len(other.job.left) for other in self.callers if not (other.job.stopped or other.job.paused))
        return self.in_step and max(texts_left) - len(caller.job.left) >= caller.slots


class _Caller:
    """One judge's calls, in `slots` concurrent workers. Only PROBES of them work until the judge is `proven`."""

    def __init__(self, job: Job, run: _Run, advance: Advance) -> None:
        self.job = job
        self.run = run
        self.advance = advance
        self.client = job.client
        self.judge = job.client.judge
        self.slots = self.judge.concurrency
        self.queue = iter(list(job.left))
        self._questions: dict[tuple[Form, bool], int] = {}
        self._prompt_tokens: Counter[int] = Counter()
        self.failures = self.unusable = 0
        self.unsaved: list[Answer] = []

    def stop(self, reason: str) -> None:
        self.job.stopped = self.job.stopped or reason
        self.run.notify_change()

    async def work(self, slot: int) -> None:
        job = self.job
        while job.left and not job.stopped and not job.paused:
            if (slot >= PROBES and not self.job.proven) or self.run.ahead(self):
                await self.run.next_change()
                continue
            key = next(self.queue)
            await self._ask(key, job.left.pop(key))
            self.advance(1)
            self.run.notify_change()

    async def _ask(self, key: str, text: str) -> None:
        """Get and store one text's reply, or its last error. Stores nothing if the judge is stopped first."""
        attempt = 0
        client = self.client
        while True:
            try:
                if not (outcome := await self._call_in_any_form(text)):
                    return
                reply, cost, form = outcome
                is_a_fault = reply.state == State.ERROR
                if not is_a_fault and not client.makes_room(reply, form.max_tokens, text):
                    return await self._replied(key, text, reply, cost, form)
                # Stored as an error, so that the text stays open if the cap ends the run here.
                self.run.store.log.append([self._answer(key, text, replace(reply, state=State.ERROR), cost, form)])
                if is_a_fault:
                    raise CallError(_BAD_GATEWAY, client.vendor.scrub(reply.raw))
                continue
            except CallError as error:
                # A request that is too long is this text's fault only if others have fitted.
                if error.refuses_text or (error.exceeds_context and (self.job.proven or self.job.replied)):
                    return await self._replied(key, text, Reply(State.REFUSED, error.message), None, client.form(text))
                if fix := fatal(error, client.vendor):
                    return self.stop(fix)
                if error.status == 429 and self.judge.retries:  # the pace holds it back; it uses up no retry
                    if self.job.pace.hopeless:
                        self.stop(f"{client.vendor.host} has refused every call for minutes. It said: {error.message}")
                    continue
                if error.status in (*BAD_REQUEST, FORBIDDEN) or error.exceeds_context or attempt == self.judge.retries:
                    return self._failed(key, text, error)
                wait = backoff(attempt, error.headers)
            await asyncio.sleep(wait)
            attempt += 1

    async def _call_in_any_form(self, text: str) -> tuple[Reply, float | None, Form] | None:
        """The reply, its cost and the form that got it. A form that the server refuses costs nothing."""
        first = form = self.client.form(text)
        schema_is_cleared = self.job.proven or self.failures > 0
        while True:
            try:
                outcome = await self._call(text, form)
            except CallError as error:
                is_about_the_form = not error.refuses_text and not fatal(error, self.client.vendor)
                if not (is_about_the_form and (another := self.client.another_form(form, error, schema_is_cleared))):
                    raise
                form = another
                continue
            if outcome:
                self.client.adopt(form, first, text)
            return outcome and (*outcome, form)

    async def _call(self, text: str, form: Form) -> tuple[Reply, float | None] | None:
        job = self.job
        run = self.run
        meter = self.client.meter
        await run.stagger()
        await self.job.pace.turn(meter.expected_tokens(text)[0] + form.max_tokens)
        while not job.stopped and not run.budget.reserve(worst := meter.worst(text)):
            if not run.in_flight:
                self.stop(run.budget.reached)
            else:
                await run.next_change()
        if job.stopped:
            return None
        cost = 0.0
        started = time.monotonic()
        run.in_flight += 1
        job.calls += 1
        try:
            reply = await self.client.ask(text, form)
            cost = (bill := meter.bill(text, reply)) or 0.0
            self.job.pace.replied(started)
            return reply, bill
        except CallError as error:
            cost = worst if error.status is None else 0.0
            if error.status == 429 and not fatal(error, self.client.vendor):
                self.job.pace.throttled(started, error.pause)
            raise
        finally:
            run.budget.settle(worst, cost)
            job.cost += cost
            run.in_flight -= 1
            run.notify_change()

    async def _replied(self, key: str, text: str, reply: Reply, cost: float | None, form: Form) -> None:
        answer = self.job.bought[key] = self._answer(key, text, reply, cost, form)
        self.unsaved.append(answer)
        try:
            await asyncio.sleep(0)  # replies that arrive together share a commit, which is slow on a network drive
        finally:
            if self.unsaved:
                self.run.store.log.append(self.unsaved)
                self.unsaved.clear()
        self.job.proven = self.job.proven or reply.state != State.REFUSED
        self.failures = 0
        self.job.replied += 1
        self.unusable = self.unusable + 1 if answer.accepted is None else 0
        if self.unusable >= _FAILURES_IN_A_ROW and self.job.watched and self.job.left:
            self.stop(f"{self.unusable} replies in a row were unusable. --keep-going overrides this.")

        self._prompt_tokens[reply.input_tokens or 0] += 1
        repeats = self._prompt_tokens[reply.input_tokens or 0]
        is_the_most = reply.input_tokens == max(self._prompt_tokens)
        if is_the_most and repeats >= EVIDENCE and repeats.bit_count() == 1:  # each time that they have doubled
            self.job.stop_if_prompts_are_cut()

    def _failed(self, key: str, text: str, error: CallError) -> None:
        failure = self._answer(key, text, Reply(State.ERROR, error.message), None, self.client.form(text))
        self.run.store.log.append([failure])
        self.job.bought[key] = failure
        self.failures += 1
        # On a later run, the texts left over may be just the ones that the vendor will not take.
        working = self.job.proven or (self.job.replied and error.status in BAD_REQUEST)
        if self.failures >= (_FAILURES_IN_A_ROW if working else _FAILURES_AT_START):
            vendor = self.client.vendor
            self.stop(
                f"{self.failures} texts in a row got no reply from {vendor.host}. {what_to_check(error, vendor)} "
                f"The last error: {error.message}"
            )

    def _answer(self, key: str, text: str, reply: Reply, cost: float | None, form: Form) -> Answer:
        store = self.run.store
        if (form, self.client.thinks) not in self._questions:
            number = store.add_question(self.client.question.asked, self.client.record(form))
            self._questions[form, self.client.thinks] = number
        question = store.answered_by(self._questions[form, self.client.thinks], reply.model)
        return self.job.answer(question, key, text, reply, cost)
