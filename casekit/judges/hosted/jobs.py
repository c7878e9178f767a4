"""What one hosted judge has answered, what is left for it, and what that would cost."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from casekit.analysis.answers import OPEN, State
from casekit.corpus.outgoing import Outgoing
from casekit.judges.hosted.client import Client
from casekit.judges.hosted.faults import keeps_failing
from casekit.judges.hosted.limits import Pace
from casekit.judges.hosted.prompt import Question
from casekit.judges.hosted.prompt_history import as_first_asked
from casekit.judges.hosted.replies import Reply
from casekit.judges.logged import logged_answers
from casekit.judges.protocol import FLOORS_AFTER, Bought, JudgePlan, Spending, Work
from casekit.store.log import NO_ROW, Answer
from casekit.store.store import Shortlist, Store

BATCH_VENDORS = ("openai", "anthropic")
BATCH_DISCOUNT = 0.5  # both charge half for a batch


_PILOT_OVER = 1000  # a job this large sends a small batch first, so that a bad judge is caught cheaply


class Asking(NamedTuple):
    """A question, the texts that it is about, and the replies that count, by those texts' keys."""

    question: Question
    outgoing: Outgoing
    replies: Mapping[str, Answer]
    new_lists: Sequence[Shortlist] = ()  # which are stored before the first call


@dataclass(kw_only=True)
class Job(Work):
    """`left` maps the key of each text still to be asked to that text, in the order of asking.

    `pending` has those that are in a batch at the vendor. `why` and `owner` go into the log with each reply.
    """

    client: Client
    outgoing: Outgoing
    new_lists: Sequence[Shortlist]
    left: dict[str, str]
    pending: dict[str, str]
    batch: bool
    pace: Pace
    outdated: int = 0  # of the texts left, those that it answered in another wording
    shortlist: int | None = None
    why: str = ""
    owner: str | None = None
    proven: bool = False  # whether it has replied in this run
    calls: int = 0
    cost: float = 0.0

    @classmethod
    def plan(
        cls,
        asking: Asking,
        store: Store,
        spending: Spending,
        rows: np.ndarray | slice = slice(None),
        seed: int = 0,
    ) -> "Job":
        """The texts of `rows` that have no reply."""
        question, outgoing = as_first_asked(asking.question, store), asking.outgoing
        states, _ = logged_answers(asking.replies, outgoing, question.rubric, question.read)
        to_ask = states != State.ANSWERED if spending.retry_failed else np.isin(states, OPEN)
        wanted = np.unique(outgoing.of_row[rows])
        left = outgoing.in_random_order(wanted[to_ask[wanted]], seed)
        in_batches = [key for batch in store.open_batches() if batch.key == question.key for key in batch.texts]
        pending = {key: left.pop(key) for key in in_batches if key in left}
        thinks = any(parameters.get("thinks") for parameters in store.questions().get(question.asked, []))
        client = Client(question, thinks, left.values())
        retirement = client.vendor.retirement if left else None
        return cls(
            name=question.judge.name,
            client=client,
            outgoing=outgoing,
            new_lists=asking.new_lists,
            left=left,
            pending=pending,
            pace=Pace(question.judge.rpm, question.judge.tpm),
            outdated=int((states[wanted] == State.OUTDATED).sum()),
            notes=[f"{question.judge.name}: {retirement}"] if retirement else [],
            replied=int((~to_ask[wanted]).sum()),
            batch=spending.batch and question.judge.batch and client.vendor.provider in BATCH_VENDORS,
        )

    @property
    def unfinished(self) -> bool:
        return bool(self.left or self.pending)

    def next_pause(self) -> float:
        """A batch may take a day, so there is only one pause: when the pilot has come back."""
        if not self.batch:
            return super().next_pause()
        is_large = len(self.left) + len(self.pending) > _PILOT_OVER
        return self.replied + 1 if is_large and self.replied < FLOORS_AFTER // 2 else math.inf

    def answer(self, question: int, key: str, text: str, reply: Reply, cost: float | None) -> Answer:
        """A reply as the log keeps it."""
        asked = self.client.question
        state, classes = asked.read(reply.raw, text) if reply.state == State.ANSWERED else (reply.state, [])
        shortlist = asked.shortlist(text)
        return Answer(
            who=self.name,
            text=self.outgoing.source_of.get(key, NO_ROW),
            accepted=tuple(asked.rubric.names[k] for k in classes) if state == State.ANSWERED else None,
            shown=asked.shown(text),
            lineup=shortlist.lineup if shortlist else None,
            label=asked.label_in(text),
            why=self.why,
            owner=self.owner,
            wording=key,
            by_model=True,
            state=reply.state,
            question=question,
            raw=reply.raw,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            cost=cost,
        )

    def rows_left(self) -> np.ndarray:
        return self.outgoing.rows_with(self.left)

    def estimate(self) -> JudgePlan:
        vendor, meter = self.client.vendor, self.client.meter
        cost = meter.expected(self.left.values())
        saving = 0.0 if self.batch else meter.saving(len(self.left))  # a batch finds the cache only by luck
        return JudgePlan(
            name=self.name,
            host=vendor.host,
            key_variable=vendor.key_variable,
            calls=len(self.left),
            cost=cost and (cost - saving) * (BATCH_DISCOUNT if self.batch else 1),
            cache_saving=saving,
            batch=self.batch,
            pending=len(self.pending),
            problem=self.client.problem,
            shortlist=self.shortlist,
        )

    def review_replies(self, store: Store) -> None:
        """Give advice if many of the stored replies are unusable."""
        question = self.client.question
        stored = store.log.replies(question.asked)
        states, _ = logged_answers(stored, self.outgoing, question.rubric, question.read)
        replied = np.flatnonzero(~np.isin(states, OPEN))
        self.advice = keeps_failing((State(states[i]), stored[self.outgoing.keys[i]].raw) for i in replied)

    def receipt(self) -> Bought:
        priced = self.client.vendor.price or not self.calls
        return Bought(self.name, self.calls, self.cost if priced else None, len(self.pending), self.stopped)
