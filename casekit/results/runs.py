"""What a run of the judges would do, and what it did."""

from dataclasses import dataclass

from casekit.judges.protocol import Bought, JudgePlan
from casekit.results.certification import Floors
from casekit.results.examples import Example
from casekit.results.headline import Headline
from casekit.results.worst_first import WorstFirst


@dataclass(frozen=True)
class Plan:
    """What `judge` would do. `cost` is None if any price is unknown. It is the likely one, up to `most_cost`.

    `sampled` rows are asked at random, and after them the `worst` texts; or only the rows that were `reviewed`.
    `shortlist` is the number of classes that hosted judges are shown with a text, if not all.
    It is not `ok` if a judge needs an extra that is not installed.
    """

    rows: int
    classes: int
    screen_only: bool
    sampled: int | None
    calls: int
    cost: float | None
    most_calls: int
    most_cost: float | None
    judges: list[JudgePlan]
    interval_width: float
    assumed_rate: float
    local_texts: int
    local_seconds: float
    dropped: dict[str, int]
    notes: list[str]
    worst: int | None = None
    reviewed: int | None = None
    shortlist: int | None = None
    ok: bool = True


@dataclass(frozen=True, kw_only=True)
class Run(Headline):
    """The headline and the floors after a run, the least supported rows, and what each hosted judge did in it.

    A cascade did without `calls_saved`, which would have cost about `saved`.
    """

    floors: Floors
    worst: list[Example]
    calls: int
    cost: float | None
    hosted: list[Bought]
    calls_saved: int = 0
    saved: float | None = 0.0
    worst_first: WorstFirst | None = None
    reviewed: int | None = None
