"""What every kind of judge does: say what it has answered, plan what is left, and run that."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence, Sized
from dataclasses import dataclass, field
from typing import Any, ClassVar, cast

import numpy as np

from casekit.corpus.corpus import Corpus
from casekit.corpus.kinds import JudgeSettings
from casekit.errors import InputError, listed, quoted
from casekit.stats.answers import Answers
from casekit.store.store import Store

# Enough replies for the floors' bounds to fail a bad judge, and few enough to cost little.
FLOORS_AFTER = 200


@dataclass(frozen=True)
class JudgePlan:
    """What one judge would send where, and at what cost."""

    name: str
    """The judge."""
    host: str
    """Where the texts go."""
    key_variable: str | None
    """The environment variable with its key."""
    calls: int
    """The likely number of calls."""
    cost: float | None
    """Their likely cost in dollars. Null if the price is unknown."""
    most_calls: int
    """The calls if a cascade saves none, without retries."""
    most_cost: float | None
    """Their likely cost."""
    cache_saving: float
    """The dollars that the vendor's cache should save. They are already taken off `cost`."""
    batch: bool
    """Whether the texts go in a batch."""
    pending: int
    """The texts that wait in a batch at the vendor."""
    problem: str | None
    """Why it cannot run, if so."""
    shortlist: int | None = None
    """The number of classes shown with each text, if not all."""


@dataclass(frozen=True)
class Bought:
    """What one judge did in this run."""

    name: str
    """The judge."""
    calls: int
    """Its calls."""
    cost: float | None
    """Their cost in dollars. A call that got no response counts at its worst case. Null if the price is unknown."""
    pending: int
    """The texts that wait in a batch at the vendor."""
    stopped: str | None
    """Why it stopped early, if it did."""


@dataclass(frozen=True)
class Spending:
    """How a run may spend. `Study.judge` takes these as keywords, and `Study.transfer` as one object.

    Args:
        yes: Spend without asking. Without `confirm`, a run needs this or `max_cost`.
        max_cost: A hard cap, in dollars.
        confirm: Sees the plan before any call, and returns whether to go on.
        retry_failed: Buy again the replies that were unusable.
        keep_going: Do not stop a judge that fails its floors.
        batch: Use the vendors' batch APIs.
        wait: Wait for batches to end, instead of leaving them for a later run.
        adopt_batch: The id of the batch that an interrupted submission made, or "none".

    Example:
        study.transfer(learners=["llm:ours"], spending=Spending(max_cost=2, batch=True))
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


@dataclass
class Budget:
    """A run's one cap, and whether spending was `agreed` to. A call's worst case is reserved before it is made."""

    cap: float = math.inf
    spent: float = 0.0
    reserved: float = 0.0
    agreed: bool = False

    @classmethod
    def of(cls, spending: Spending) -> "Budget":
        return cls(math.inf if spending.max_cost is None else spending.max_cost)

    def reserve(self, worst: float) -> bool:
        if self.spent + self.reserved + worst > self.cap:
            return False
        self.reserved += worst
        return True

    def settle(self, worst: float, cost: float) -> None:
        self.reserved -= worst
        self.spent += cost

    @property
    def reached(self) -> str:
        return f"The next call could pass --max-cost {self.cap:g}. Run again to go on."


# From a row and the classes that must be shown with it, to its shortlist in order and the decoys on that.
LineUpMaker = Callable[[int, Sequence[int]], tuple[list[int], list[int]]]


def _no_line_up(row: int, recorded: Sequence[int]) -> tuple[list[int], list[int]]:
    raise RuntimeError("Shortlists need the evidence; see `asking.loop.with_line_ups`.")


@dataclass(frozen=True)
class Request:
    """What a run asks of a judge. `rows` picks the rows to answer, `why` says how, and `seed` orders them."""

    corpus: Corpus
    store: Store
    spending: Spending
    budget: Budget
    why: str = ""
    rows: np.ndarray | slice = field(default_factory=lambda: slice(None))
    seed: int = 0
    refit: bool = False
    engine: str = "process"
    line_up: LineUpMaker = _no_line_up
    afresh: bool = False  # ask only where a class has been added since the reply


@dataclass(kw_only=True)
class Work:
    """One judge's part in a run. It keeps count as the run goes on.

    `left` holds whatever is still to be asked, and `seconds` guesses how long that takes on this machine.
    `notes` are shown with the plan. `stopped` says why the judge ended early, and `advice` why its replies fail.
    A kind that counts its texts as `replied` can return from `run` once it is `paused`, so that its floors are checked.

    Example:
        Work(name=self.name, left=unanswered_texts)  # returned by `Judge.plan`, and handed to `Judge.run`
    """

    name: str
    left: Sized = ()
    seconds: float = 0.0
    notes: list[str] = field(default_factory=list)
    replied: int = 0
    stopped: str | None = None
    advice: str | None = None
    refusals: str | None = None  # which leave the run complete
    missing_extra: bool = False
    disqualified: bool = False
    watched: bool = False  # whether it may be stopped for bad answers
    pause_at: float = math.inf
    likely_share: float = 1.0  # of what is left, that the run will need

    @property
    def unfinished(self) -> bool:
        return bool(self.left)

    @property
    def finished(self) -> bool:
        """Whether the judge has been asked about every text, or has failed its floors and will not be."""
        return self.disqualified or not (self.unfinished or self.stopped)

    def rows_left(self) -> np.ndarray | bool:
        """The rows that this run has yet to ask about, whatever failure is stored for them."""
        return False

    @property
    def price(self) -> float:
        """The dollars for a usual text, to put judges in order. It is infinite if it is unknown."""
        return 0.0

    def estimate(self) -> JudgePlan | None:
        """What it would cost; None for a judge that sends nothing."""
        return None

    def receipt(self) -> Bought | None:
        return None

    @property
    def paused(self) -> bool:
        return self.replied >= self.pause_at and bool(self.left) and not self.stopped

    def next_pause(self) -> float:
        """After 200 replies, and then each time that they have doubled."""
        return max(FLOORS_AFTER, 2 * self.replied)


class Judge(JudgeSettings):
    """A kind of judge. Its fields are its keys in corpus.yaml. It is blind: it may not look at a recorded label.

    A subclass gives `answers`; and `plan` and `run` if it has work to do. docs/plugins.md has a whole one.

    Example:
        class Keywords(Judge):
            keywords_in: str

            def answers(self, corpus, store): ...
    """

    takes_shortlists: ClassVar[bool] = False
    takes_unsorted: ClassVar[bool] = False  # whether it can be given `Corpus.unsorted`, since it goes text by text

    @abstractmethod
    def answers(self, corpus: Corpus, store: Store) -> Answers:
        """What it has answered so far, for every row. This loads no model and sends nothing."""

    def plan(self, request: Request) -> Work:
        """What is left to ask. This loads no model and sends nothing either."""
        return Work(name=self.name)

    @classmethod
    def approve(cls, works: Sequence[Any], request: Request) -> None:
        """Get consent for the work of all judges of this kind, before any judge starts; or raise."""

    @classmethod
    def run(cls, works: Sequence[Any], request: Request) -> None:
        """Do the work of all judges of this kind, together, storing answers as they come."""

    def plan_reasons(self, request: Request, labels: np.ndarray) -> Work | None:
        """The work of saying why the marked `labels` are in doubt; None if this judge cannot."""
        return None

    def reasons(self, corpus: Corpus, store: Store) -> np.ndarray | None:
        """What it has said of each label, empty where nothing; None if it has explained none."""
        return None

    def earlier_wordings(self, corpus: Corpus, store: Store) -> list[tuple[str, Answers]]:
        """What it answered to other wordings of its question, the latest first, each with what has changed since."""
        return []

    def cost_per_text(self, corpus: Corpus, store: Store) -> float | None:
        """The mean that its answers have cost, in dollars; None if that is not known."""
        return None

    def describe(self) -> str:
        """What it is, for the report's provenance."""
        return type(self).__name__.lower()

    def as_sent(self, corpus: Corpus, store: Store) -> list[str]:
        """What the store knows of how its answers came about, for the same."""
        return []

    def prompt(self, corpus: Corpus, store: Store) -> str | None:
        """What it is told before each text, if it is a model that is prompted."""
        return None

    @property
    def aliases(self) -> list[str]:
        """The names by which a classifier could be this same model."""
        return [self.name]


def judges_of(corpus: Corpus, only: Sequence[str] = ()) -> list[Judge]:
    """The corpus's judges or, given names, those of them."""
    judges = cast(list[Judge], corpus.config.judges)
    names = [judge.name for judge in judges]
    for name in only:
        if name not in names:
            raise InputError(f"--judge {quoted(name)} is not among this corpus's judges: {listed(names)}.")
    return [judge for judge in judges if not only or judge.name in only]


def total(costs: Iterable[float | None]) -> float | None:
    """A sum that is unknown if any of its parts is."""
    dollars = 0.0
    for cost in costs:
        if cost is None:
            return None
        dollars += cost
    return dollars
