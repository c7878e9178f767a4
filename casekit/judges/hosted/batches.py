"""Taking one judge's texts through a batch API, so that a kill at any point buys nothing twice.

The intent is stored before a batch is submitted, its id before it is polled, and its replies in the same
transaction that closes it.
"""

import json
import math
import time
from collections import Counter
from dataclasses import replace
from itertools import islice
from typing import Any
from uuid import uuid4

from casekit.errors import IncompleteError, listed
from casekit.judges.hosted.batch_apis import Ended, batch_api
from casekit.judges.hosted.faults import CallError, account_fault, commonest_reasons
from casekit.judges.hosted.jobs import BATCH_DISCOUNT, Job
from casekit.judges.hosted.limits import BatchQueue
from casekit.judges.hosted.replies import Reply
from casekit.judges.hosted.vendor import litellm
from casekit.judges.protocol import FLOORS_AFTER, Budget
from casekit.progress import log
from casekit.stats.answers import State
from casekit.store.log import Answer
from casekit.store.store import Batch, Store

_MAX_BYTES = 150_000_000  # a batch is closed past this, well before a vendor would refuse its size
_TRIES = 3  # batches that one text may go out in, in one run
_CAPPED_ROUNDS = 3  # batches in turn that the cap cuts short; later ones would be ever smaller
_QUEUE_FULL = "token_limit_exceeded"  # OpenAI's code for a batch that its queue has no room for
_RESULTS_KEPT = 31 * 86400  # seconds; an older batch that cannot be read is given up


class Batcher:
    """Submits and collects one job's batches. `adopt` is the user's answer to an ambiguous interrupted submission."""

    def __init__(self, job: Job, store: Store, budget: Budget, adopt: str | None = None) -> None:
        self.job = job
        self.store = store
        self.budget = budget
        self.adopt = adopt
        client = job.client
        if job.batch:  # a batch cannot try a schema and fall back
            client.structured = litellm().supports_response_schema(client.vendor.route)
        self.api = batch_api(client)
        self.open = [batch for batch in store.open_batches() if batch.key in job.listed]
        self._tries: Counter[str] = Counter()
        self._queue = BatchQueue() if client.vendor.provider == "openai" else BatchQueue(math.inf)
        self._capped_rounds = 0
        self._waiting = False  # for every open batch to end, so that what is left goes out in one piece
        self._first_limit = client.meter.max_tokens
        self._limits: dict[str, int] = {}  # by intent: the `max_tokens` that a batch of this run went out with

    def submit(self) -> None:
        """Send what is left, as far as the cap and the vendor's queue allow."""
        job = self.job
        pilot = job.pause_at < math.inf
        while job.left and not job.stopped and not job.paused and not (pilot and self.open):
            if not self._submit_one(min(job.client.judge.batch_size, FLOORS_AFTER if pilot else len(job.left))):
                return

    def collect(self) -> None:
        """Look once at every open batch, and store the replies of those that have ended."""
        for batch in list(self.open):
            try:
                identified = batch if batch.vendor_id else self._reconcile(batch)
                ended = self.api.poll(identified.vendor_id) if identified.vendor_id else Ended({})
            except IncompleteError as error:
                if batch.at < time.time() - _RESULTS_KEPT:
                    self._close(batch, Ended({}))
                    continue
                self.job.stopped = f"{self.job.client.vendor.host}: {error}"
                self.open.remove(batch)  # it stays open in the store, and its texts are not bought again
                continue
            self.open[self.open.index(batch)] = identified
            if ended:
                self._close(identified, ended)

    def _next_requests(self, most: int) -> tuple[dict[str, dict[str, Any]], float, int]:
        """The requests of the next batch by their texts' keys, the dollars reserved for them, and their bytes."""
        meter = self.job.client.meter
        requests: dict[str, dict[str, Any]] = {}
        room = self._queue.tokens - self._queued_tokens()
        reserved = 0.0
        size = 0
        question_key = self.job.client.question.key
        for key, text in islice(self.job.left.items(), most):
            room -= meter.expected_tokens(text)[0]
            if size > _MAX_BYTES or (room < 0 and (requests or self.open)):
                break
            if not self.budget.reserve(worst := BATCH_DISCOUNT * meter.worst(text)):
                self._capped_rounds += bool(requests)
                break
            requests[key] = self.api.request(_custom_id(question_key, key), text)
            reserved += worst
            size += len(json.dumps(requests[key]))
        return requests, reserved, size

    def _queued_tokens(self) -> float:
        texts = (self.job.pending.get(key, "") for batch in self.open for key in batch.texts)
        return sum(self.job.client.meter.expected_tokens(text)[0] for text in texts)

    def _submit_one(self, most: int) -> bool:
        """Submit a batch of up to `most` texts, and say whether another may follow at once."""
        job = self.job
        client = job.client
        if self.open and self._waiting:
            return False
        by_key, reserved, size = self._next_requests(most) if self._capped_rounds < _CAPPED_ROUNDS else ({}, 0.0, 0)
        keys = list(by_key)
        self._waiting = len(keys) < min(most, len(job.left)) and size <= _MAX_BYTES
        if not keys:
            job.stopped = None if self.open else self._cap_reached()
            return False
        question = self.store.add_question(client.question.asked, client.record(client.form()) | {"batch": True})
        batch = Batch(uuid4().hex, question, client.question.key, keys, reserved, time.time(), None)
        self.store.put_batch(batch)
        self._limits[batch.intent] = client.meter.max_tokens
        job.pending |= {key: job.left.pop(key) for key in keys}
        try:
            batch = replace(batch, vendor_id=self.api.submit(batch.intent, list(by_key.values())))
        except CallError as error:
            return self._submission_failed(batch, error)
        self.store.put_batch(batch)
        self.open.append(batch)
        self._tries.update(keys)
        job.calls += len(keys)
        log.info("%s: submitted batch %s of %s texts.", job.name, batch.vendor_id, f"{len(keys):,}")
        return True

    def _submission_failed(self, batch: Batch, error: CallError) -> bool:
        """Whether a smaller batch may follow at once. Any cause but a full queue stops the job."""
        vendor = self.job.client.vendor
        if error.status:  # refused for certain; otherwise the next run looks for it
            queue_full = _QUEUE_FULL in error.message
            self.open.append(batch)
            self._close(batch, Ended({}, error.message if queue_full else None))
            if queue_full:
                return not self.open
        fix = account_fault(error.message, vendor) or (
            "Check the key and the model, and run again; for a server without a batch API, give this judge "
            "`batch: false`."
        )
        self.job.stopped = f"{vendor.host} did not confirm the batch ({error.message}). {fix}"
        return False

    def _reconcile(self, batch: Batch) -> Batch:
        """Find out what became of an interrupted submission. Without an id, it never reached the vendor."""
        vendor_ids = sorted(set(self.api.candidates(batch)) - self.store.batch_ids())
        if len(vendor_ids) > 1:
            if self.adopt not in [*vendor_ids, "none"]:
                raise IncompleteError(
                    f"a submission of {len(batch.texts):,} texts was interrupted, and {listed(vendor_ids)} all match "
                    "it. Look at them in the vendor's console, then run again with --adopt-batch ID, or with "
                    "--adopt-batch none to submit it anew."
                )
            vendor_ids = [] if self.adopt == "none" else [str(self.adopt)]
        if vendor_ids:
            batch = replace(batch, vendor_id=vendor_ids[0])
            self.store.put_batch(batch)
        return batch

    def _cap_reached(self) -> str:
        meter = self.job.client.meter
        texts = self.job.left.values()
        worst = sum(map(meter.worst, texts))
        likely = meter.expected(texts) or 0
        return (
            f"A batch must fit --max-cost {self.budget.cap:g} at its worst case, and each round may take a day. The "
            f"{len(texts):,} texts that are left should cost ${BATCH_DISCOUNT * likely:,.2f}, and go out together "
            f"under --max-cost {math.ceil(100 * BATCH_DISCOUNT * worst) / 100:g}."
        )

    def _close(self, batch: Batch, ended: Ended) -> None:
        """Store an ended batch's replies, pay for them, and put the texts that got none back in line."""
        turned_away = _QUEUE_FULL in (ended.problem or "")
        if turned_away:
            self._note_full_queue(batch, ended)
        elif ended.replies:
            self._queue.passed()
        rows, to_retry, errors = self._sort_replies(batch, ended)
        self.store.log.append(rows, closing_batch=batch.intent)
        self.open.remove(batch)
        cost = sum(answer.cost or 0 for answer in rows)
        self.budget.settle(batch.reserved, cost)
        self.job.cost += cost
        self.job.replied += sum(answer.state != State.ERROR for answer in rows)
        self.job.left = to_retry | self.job.left
        self._report_problem(batch, ended, errors, turned_away)
        self.job.stop_if_prompts_are_cut()

    def _note_full_queue(self, batch: Batch, ended: Ended) -> None:
        """Learn the queue's size. A batch that was turned away counts neither as calls nor as a try."""
        self._queue.full(self._queued_tokens(), ended.problem or "")
        self._waiting = True
        if batch.vendor_id:  # one that was refused on submission was never counted
            self.job.calls -= sum(self._tries[key] > 0 for key in batch.texts)
            self._tries -= Counter(batch.texts)

    def _sort_replies(self, batch: Batch, ended: Ended) -> tuple[list[Answer], dict[str, str], list[str]]:
        """Take the batch's texts out of `pending`: the rows to store, the texts to retry, and the vendor's errors."""
        rows: list[Answer] = []
        to_retry = {}
        errors = []
        limit = self._limits.get(batch.intent, self._first_limit)
        classes = self.job.listed[batch.key]
        lacks_shortlists = bool(classes) and self.job.client.question.is_partial  # which the next run makes
        for key in batch.texts:
            reply = ended.replies.get(_custom_id(batch.key, key))
            text = self.job.pending.pop(key, None)
            if reply:
                cost = self._cost(text or "", reply)
                if reply.state == State.ERROR:
                    errors.append(reply.raw)
                elif self.job.client.makes_room(reply, limit):  # as an error, it is asked again under the new limit
                    reply = replace(reply, state=State.ERROR)
                question = self.store.answered_by(batch.question, reply.model)
                rows.append(self.job.answer(question, key, text or "", reply, cost, classes))
                self.job.bought[key] = rows[-1]
            unanswered = not reply or reply.state == State.ERROR
            if unanswered and text is not None and self._tries[key] < _TRIES and not lacks_shortlists:
                to_retry[key] = text
        return rows, to_retry, errors

    def _cost(self, text: str, reply: Reply) -> float | None:
        if reply.state in (State.REFUSED, State.ERROR) and not reply.input_tokens:  # before the model read it
            return None
        bill = self.job.client.meter.bill(text, reply)
        return bill and BATCH_DISCOUNT * bill

    def _report_problem(self, batch: Batch, ended: Ended, errors: list[str], turned_away: bool) -> None:
        """Log what went wrong, and stop the job if sending more would go the same way."""
        job = self.job
        if turned_away and (self.open or len(batch.texts) > 1):
            log.info("%s: the vendor's queue is full. Sending less at a time; that batch cost nothing.", job.name)
            return
        if errors:
            share = f"{len(errors):,} of the {len(batch.texts):,} requests"
            log.warning("%s: %s in batch %s failed: %s", job.name, share, batch.vendor_id, commonest_reasons(errors))
        if ended.problem:
            log.warning("%s: batch %s failed: %s.", job.name, batch.vendor_id, ended.problem)
        if not self._tries and not turned_away:  # an earlier run's fault may be mended by now
            return

        problem = ended.problem or (errors[0] if errors and not job.replied else None)
        if fix := account_fault(" ".join([*errors, problem or ""]), job.client.vendor):
            job.stopped = fix
        elif problem:
            job.stopped = f"Batch {batch.vendor_id} failed: {problem}. Run again to resubmit what is missing."


def _custom_id(question_key: str, text_key: str) -> str:
    """It differs between questions, so that a batch of another question can never answer this one."""
    return f"{question_key[:16]}-{text_key}"
