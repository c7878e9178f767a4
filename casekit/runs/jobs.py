"""What one hosted judge has answered, what is left for it, and what that would cost."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from casekit.analysis.floors import JudgeFloors
from casekit.corpus.keys import uniform
from casekit.judges.answers import Answers, State, set_matrix
from casekit.judges.hosted import Client
from casekit.judges.prompt import Outgoing, Question, parse_reply
from casekit.runs.store import Store

FLOORS_AFTER = 200
BATCH_VENDORS = ("openai", "anthropic")
BATCH_DISCOUNT = 0.5


def read_replies(question: Question, outgoing: Outgoing, store: Store) -> tuple[np.ndarray, list[list[int]]]:
    """The state and the classes of each distinct text, from the raw replies."""

    @cache
    def read(state: State, raw: str) -> tuple[State, list[int]]:
        return parse_reply(raw, question.rubric) if state == State.ANSWERED else (state, [])

    stored = store.replies(question)
    parsed = [read(*stored.get(key, (State.NOT_ASKED, ""))) for key in outgoing.keys]
    return np.array([state for state, _ in parsed], dtype=np.int8), [classes for _, classes in parsed]


def hosted_answers(question: Question, outgoing: Outgoing, store: Store) -> Answers:
    states, sets = read_replies(question, outgoing, store)
    accept = set_matrix(sets, len(question.rubric.classes))[outgoing.of_row]
    return Answers(question.judge.name, "hosted", states[outgoing.of_row], accept, cut=outgoing.cut)


@dataclass(frozen=True)
class JudgePlan:
    name: str
    host: str
    key_variable: str | None
    calls: int
    cost: float | None
    batch: bool
    pending: int
    problem: str | None


@dataclass
class Job:
    """`left` maps the key of each text still to be asked to that text, in the order of asking."""

    client: Client
    left: dict[str, str]
    pending: dict[str, str]
    replied: int
    batch: bool
    failed_floors: Callable[[], JudgeFloors | None] | None = None
    stopped: str | None = None
    disqualified: bool = False
    remasked: int = 0
    calls: int = 0
    cost: float = 0.0
    _next_check: int = field(default=FLOORS_AFTER, repr=False)

    @classmethod
    def plan(
        cls,
        question: Question,
        outgoing: Outgoing,
        store: Store,
        rows: np.ndarray | slice = slice(None),
        seed: int = 0,
        retry_failed: bool = False,
        batch: bool = False,
    ) -> "Job":
        """The texts of `rows` that have no reply, in a seeded random order, so that stopping early is fair."""
        states = read_replies(question, outgoing, store)[0]
        again = states != State.ANSWERED if retry_failed else np.isin(states, [State.NOT_ASKED, State.ERROR])
        wanted = np.unique(outgoing.of_row[rows])
        replied, wanted = int((~again[wanted]).sum()), wanted[again[wanted]]
        numbers = np.array([int(key[:15], 16) for key in outgoing.keys[wanted]], dtype=np.int64)
        wanted = wanted[np.argsort(uniform(numbers, "order", seed))]
        left = dict(zip(outgoing.keys[wanted], outgoing.texts.iloc[wanted], strict=True))
        away = [
            key for open_batch in store.open_batches() if open_batch.key == question.key for key in open_batch.texts
        ]
        pending = {key: left.pop(key) for key in away if key in left}
        client = Client(question)
        batch = batch and question.judge.batch and client.vendor.provider in BATCH_VENDORS
        return cls(client, left, pending, replied, batch)

    @property
    def name(self) -> str:
        return self.client.judge.name

    @property
    def finished(self) -> bool:
        """Whether the judge has been asked about every text, or has failed its floors and will not be."""
        return self.disqualified or not (self.left or self.pending or self.stopped)

    @property
    def remasked_note(self) -> str:
        return (
            f"{self.name}: {self.remasked:,} texts that it has answered are bought again, because more of their "
            "numbers are now masked."
        )

    def estimate(self) -> JudgePlan:
        vendor = self.client.vendor
        cost = total(self.client.dollars(*self.client.expected_tokens(text)) for text in self.left.values())
        cost = cost and cost * (BATCH_DISCOUNT if self.batch else 1)
        return JudgePlan(
            self.name,
            vendor.host,
            vendor.key_variable,
            len(self.left),
            cost,
            self.batch,
            len(self.pending),
            vendor.problem,
        )

    def check_floors(self) -> None:
        """Stop the judge if it has failed its floors: after 200 replies, then each time they double."""
        if self.failed_floors and self.replied >= self._next_check and self.left and not self.stopped:
            self._next_check = 2 * self.replied
            if floors := self.failed_floors():
                self.disqualified = floors.status == "failed"
                cause = "It failed its floors" if self.disqualified else "Spending is paused"
                self.stopped = f"{cause}: {floors.reason}. --keep-going overrides this."


def total(costs: Iterable[float | None]) -> float | None:
    """A sum that is unknown if any of its parts is."""
    known = 0.0
    for cost in costs:
        if cost is None:
            return None
        known += cost
    return known
