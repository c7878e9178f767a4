"""What one hosted judge has answered, what is left for it, and what that would cost."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from casekit.analysis.answers import OPEN, State
from casekit.corpus.outgoing import Outgoing
from casekit.judges.hosted.client import Client
from casekit.judges.hosted.faults import keeps_failing
from casekit.judges.hosted.prompt import Question
from casekit.judges.hosted.prompt_history import as_first_asked
from casekit.judges.protocol import Bought, JudgePlan, Spending, Work
from casekit.store.store import Store

BATCH_VENDORS = ("openai", "anthropic")
BATCH_DISCOUNT = 0.5  # both charge half for a batch


def read_replies(question: Question, outgoing: Outgoing, store: Store) -> tuple[np.ndarray, list[list[int]]]:
    """The state and the classes of each distinct text, from the raw replies."""

    @cache
    def read(state: State, raw: str, text: str) -> tuple[State, list[int]]:
        return question.read(raw, text) if state == State.ANSWERED else (state, [])

    stored = store.replies(as_first_asked(question, store).asked)
    # Only a text with a list in it bears on how its reply is read; the others share their parsed replies.
    texts = outgoing.texts.where(outgoing.texts.str.contains("[", regex=False), "")
    parsed = [
        read(*stored.get(key, (State.NOT_ASKED, "")), text) for key, text in zip(outgoing.keys, texts, strict=True)
    ]
    return np.array([state for state, _ in parsed], dtype=np.int8), [classes for _, classes in parsed]


@dataclass(kw_only=True)
class Job(Work):
    """`left` maps the key of each text still to be asked to that text, in the order of asking.

    `pending` has those that are in a batch at the vendor. No new call is made until the job is `approved`.
    """

    client: Client
    outgoing: Outgoing
    left: dict[str, str]
    pending: dict[str, str]
    batch: bool
    approved: bool = False
    calls: int = 0
    cost: float = 0.0

    @classmethod
    def plan(
        cls,
        question: Question,
        outgoing: Outgoing,
        store: Store,
        spending: Spending,
        rows: np.ndarray | slice = slice(None),
        seed: int = 0,
    ) -> "Job":
        """The texts of `rows` that have no reply."""
        question = as_first_asked(question, store)
        states = read_replies(question, outgoing, store)[0]
        to_ask = states != State.ANSWERED if spending.retry_failed else np.isin(states, OPEN)
        wanted = np.unique(outgoing.of_row[rows])
        left = outgoing.in_random_order(wanted[to_ask[wanted]], seed)
        in_batches = [key for batch in store.open_batches() if batch.key == question.key for key in batch.texts]
        pending = {key: left.pop(key) for key in in_batches if key in left}
        thinks = any(parameters.get("thinks") for parameters in store.questions().get(question.asked, []))
        client = Client(question, thinks, max((len(text.encode()) for text in left.values()), default=0))
        retirement = client.vendor.retirement if left else None
        return cls(
            name=question.judge.name,
            client=client,
            outgoing=outgoing,
            left=left,
            pending=pending,
            notes=[f"{question.judge.name}: {retirement}"] if retirement else [],
            replied=int((~to_ask[wanted]).sum()),
            batch=spending.batch and question.judge.batch and client.vendor.provider in BATCH_VENDORS,
        )

    @property
    def unfinished(self) -> bool:
        return bool(self.left or self.pending)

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
        )

    def review_replies(self, store: Store) -> None:
        """Give advice if many of the stored replies are unusable."""
        question = self.client.question
        stored, states = store.replies(question.asked), read_replies(question, self.outgoing, store)[0]
        replied = np.flatnonzero(~np.isin(states, OPEN))
        self.advice = keeps_failing((State(states[i]), stored[self.outgoing.keys[i]][1]) for i in replied)

    def receipt(self) -> Bought:
        priced = self.client.vendor.price or not self.calls
        return Bought(self.name, self.calls, self.cost if priced else None, len(self.pending), self.stopped)
