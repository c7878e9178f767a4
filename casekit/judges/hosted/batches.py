"""Taking one judge's texts through a batch API, so that a kill at any point buys nothing twice.

The intent is stored before a batch is submitted, its id before it is polled, and its replies in the same
transaction that closes it.
"""

import json
import time
from collections import Counter
from dataclasses import replace
from itertools import islice
from uuid import uuid4

from casekit.analysis.answers import State
from casekit.errors import IncompleteError, listed
from casekit.judges.hosted.batch_apis import Ended, batch_api
from casekit.judges.hosted.client import CallError
from casekit.judges.hosted.jobs import BATCH_DISCOUNT, Job
from casekit.judges.hosted.limits import Budget
from casekit.judges.hosted.vendor import litellm
from casekit.judges.protocol import FLOORS_AFTER
from casekit.progress import log
from casekit.store.store import Batch, Store

_MAX_BYTES = 150_000_000
_TRIES = 3
_RESULTS_KEPT = 31 * 86400
_PILOT_OVER = 1000  # a job this large sends FLOORS_AFTER texts first, so that a bad judge is caught cheaply


class Batcher:
    def __init__(self, job: Job, store: Store, budget: Budget, adopt: str | None = None) -> None:
        self.job, self.store, self.budget, self.adopt = job, store, budget, adopt
        client = job.client
        if job.batch:  # a batch cannot try a schema and fall back
            client.structured = litellm().supports_response_schema(client.judge.model)
        self.api = batch_api(client)
        self.open = [batch for batch in store.open_batches() if batch.key == client.question.key]
        self._tries: Counter[str] = Counter()
        # An id differs between questions, so that a batch of another question can never answer this one.
        self._mark = client.question.key[:16] + "-"

    def submit(self) -> None:
        """Send what is left, as far as the cap allows."""
        job = self.job
        job.check_floors()
        pilot = job.replied < FLOORS_AFTER and len(job.left) > _PILOT_OVER and job.failed_floors is not None
        while job.left and not job.stopped and not (pilot and self.open):
            if not self._submit_one(min(job.client.judge.batch_size, FLOORS_AFTER if pilot else len(job.left))):
                return

    def collect(self) -> None:
        """Look once at every open batch, and store the replies of those that have ended."""
        for batch in list(self.open):
            try:
                found = batch if batch.vendor_id else self._reconcile(batch)
                ended = self.api.poll(found.vendor_id) if found.vendor_id else Ended({})
            except IncompleteError as error:
                if batch.at < time.time() - _RESULTS_KEPT:
                    self._close(batch, Ended({}))
                    continue
                self.job.stopped = f"{self.job.client.vendor.host}: {error}"
                self.open.remove(batch)  # it stays open in the store, and its texts are not bought again
                continue
            self.open[self.open.index(batch)] = found
            if ended:
                self._close(found, ended)

    def _submit_one(self, most: int) -> bool:
        job, client = self.job, self.job.client
        requests, keys, reserved, size = [], [], 0.0, 0
        for key, text in islice(job.left.items(), most):
            worst = BATCH_DISCOUNT * (client.dollars(*client.worst_tokens(text)) or 0)
            if size > _MAX_BYTES or not self.budget.reserve(worst):
                break
            requests.append(self.api.request(self._mark + key, text))
            keys.append(key)
            reserved, size = reserved + worst, size + len(json.dumps(requests[-1]))
        if not keys:
            job.stopped = None if self.open else self.budget.reached
            return False
        question = self.store.add_question(client.question.asked, client.effective_parameters() | {"batch": True})
        batch = Batch(uuid4().hex, question, client.question.key, keys, reserved, time.time(), None)
        self.store.put_batch(batch)
        job.pending |= {key: job.left.pop(key) for key in keys}
        try:
            batch = replace(batch, vendor_id=self.api.submit(batch.intent, requests))
        except CallError as error:
            job.stopped = (
                f"{client.vendor.host} did not confirm the batch ({error.message}). Check the key and the model, "
                "and run again; for a server without a batch API, give this judge `batch: false`."
            )
            if error.status:  # refused for certain; otherwise the next run looks for it
                self.open.append(batch)
                self._close(batch, Ended({}))
            return False
        self.store.put_batch(batch)
        self.open.append(batch)
        self._tries.update(keys)
        job.calls += len(keys)
        log.info("%s: submitted batch %s of %s texts.", job.name, batch.vendor_id, f"{len(keys):,}")
        return True

    def _reconcile(self, batch: Batch) -> Batch:
        """Find out what became of an interrupted submission. Without an id, it never reached the vendor."""
        found = sorted(set(self.api.candidates(batch)) - self.store.batch_ids())
        if len(found) > 1:
            if self.adopt not in [*found, "none"]:
                raise IncompleteError(
                    f"a submission of {len(batch.texts):,} texts was interrupted, and {listed(found)} all match "
                    "it. Look at them in the vendor's console, then run again with --adopt-batch ID, or with "
                    "--adopt-batch none to submit it anew."
                )
            found = [] if self.adopt == "none" else [str(self.adopt)]
        if found:
            batch = replace(batch, vendor_id=found[0])
            self.store.put_batch(batch)
        return batch

    def _close(self, batch: Batch, ended: Ended) -> None:
        job = self.job
        rows, missing = [], {}
        for key in batch.texts:
            reply, text = ended.replies.get(self._mark + key), job.pending.pop(key, None)
            if reply and reply.state != State.ERROR:
                bill = job.client.bill(text or "", reply)
                rows.append((key, reply, bill and BATCH_DISCOUNT * bill))
                continue
            if reply:
                rows.append((key, reply, None))
            if text is not None and self._tries[key] < _TRIES:
                missing[key] = text
        self.store.add_replies(batch.question, rows, closing=batch)
        self.open.remove(batch)
        cost = sum(cost or 0 for _, _, cost in rows)
        self.budget.settle(batch.reserved, cost)
        errors = [reply.raw for _, reply, _ in rows if reply.state == State.ERROR]
        job.cost += cost
        job.replied += len(rows) - len(errors)
        job.left = missing | job.left
        problem = ended.problem or (errors[0] if errors and not job.replied else None)
        if problem and not self._tries:
            log.warning("%s: batch %s of an earlier run failed: %s.", job.name, batch.vendor_id, problem)
        elif problem:
            job.stopped = (
                f"Batch {batch.vendor_id} failed: {problem}. Run again to resubmit what is missing; if the "
                "vendor's queue is the limit, lower this judge's `batch_size`."
            )
