"""How often the interval holds the truth, in its hardest cases: python -m benchmarks.product.coverage [SEEDS]

A cell is a simulated corpus and a way of reviewing it. Each seed draws a new sample of the same corpus.
"""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import binom

import casekit
from benchmarks.product.stand_in import Habits, StandIn
from casekit.corpus.corpus import Corpus
from casekit.stats.intervals import Rate

ROWS = 1500
SEEDS = 1000
ENOUGH = 0.92
CLASSES = ["large", "middle", "thin", "other"]
Checks = Iterator[tuple[str, Rate, float]]  # what is estimated, its estimate, and the truth


@dataclass(frozen=True)
class File:
    """`frame` has each row's text, label, month and doubt, and whether the label is `wrong`."""

    frame: pd.DataFrame

    @cached_property
    def corpus(self) -> Corpus:
        return casekit.from_frame(self.frame, classes=CLASSES, columns={"time": "month"}, judges=[]).corpus

    @cached_property
    def for_review(self) -> tuple[Corpus, np.ndarray, list[list[str]]]:
        right = self.frame["label"].mask(self.frame["wrong"], "other")
        return self.corpus, self.frame["doubt"].to_numpy(), [[name] for name in right]

    @property
    def rate(self) -> float:
        return self.frame["wrong"].mean()


def simulated(rate: float, proxy: str, rows: int = ROWS, month: int = 1) -> File:
    """A `good` proxy knows each label's chance of being wrong. A `blind` one misses a third of the errors."""
    rng = np.random.default_rng(month)
    chance = rng.beta(rate, 1 - rate, rows)
    wrong = rng.random(rows) < chance
    p_wrong = {
        "good": chance,
        "blind": np.where(rng.random(rows) < 1 / 3, 0, chance),
        "useless": rng.beta(0.3, 1.7, rows),
        "backwards": 1 - chance,
        "none": np.full(rows, 0.15),
    }[proxy]
    label = rng.choice(CLASSES[:3], rows, p=[0.7, 0.25, 0.05])
    texts = [f"text {i} of month {month}" for i in range(rows)]
    columns = {"text": texts, "label": label, "month": f"2026-{month:02}-15", "doubt": p_wrong.clip(0.005, 0.995)}
    return File(pd.DataFrame(columns | {"wrong": wrong}))


def stop_at_any_count(file: File, reviewer: StandIn) -> Checks:
    for count in (30, 100, 400):
        reviewer.measure(count - reviewer.blind_answers)
        yield f"{count} answers", reviewer.rate, file.rate


def slipping(file: File, reviewer: StandIn) -> Checks:
    reviewer.habits = Habits(slips=1 / 20)
    yield from stop_at_any_count(file, reviewer)


def deferring(file: File, reviewer: StandIn) -> Checks:
    reviewer.habits = Habits(defers=1 / 3)
    for check, _, truth in stop_at_any_count(file, reviewer):
        yield f"blind, {check}", reviewer.blind_rate, truth


def stop_at_a_width(file: File, reviewer: StandIn) -> Checks:
    reviewer.measure(30)
    while reviewer.rate.width > 0.15:
        reviewer.measure(15)
    yield "width 0.15", reviewer.rate, file.rate


def thin_classes(file: File, reviewer: StandIn) -> Checks:
    reviewer.measure(100)
    truth = file.frame.groupby("label")["wrong"].mean()
    for part in reviewer.review.rates(*reviewer.review.frame.facet("label"))[:3]:
        yield part.name, part.unsupported, truth[part.name]


def two_reviewers_and_a_lost_sheet(file: File, reviewer: StandIn) -> Checks:
    first, _, second = (reviewer.record_assignment(60, f"sheet {seed}") for seed in range(3))
    reviewer.answer(first[:35], "first")
    reviewer.answer(np.concatenate([second, first[:20]]), "second")
    yield "sheets", reviewer.rate, file.rate
    reviewer.measure(30)
    yield "then the page", reviewer.rate, file.rate


def fix_between_rounds(file: File, reviewer: StandIn) -> Checks:
    """The picks are far better than the proxy, as if the answers had taught where the errors are."""
    reviewer.measure(50)
    unanswered = ~reviewer.people.votes.judged
    reviewer.decide(np.flatnonzero(unanswered & file.frame["wrong"])[:60])
    yield "picked", reviewer.rate, file.rate
    rejected = reviewer.people.votes.unsupported
    fixed = File(
        file.frame.assign(label=file.frame["label"].mask(rejected, "other"), wrong=file.frame["wrong"] & ~rejected)
    )
    reviewer.go_on_with(*fixed.for_review)
    reviewer.measure(50)
    yield "fixed", reviewer.rate, fixed.rate


def next_month(rows: int) -> Callable[[File, StandIn], Checks]:
    """A month that is three times as bad as the first, which no proxy has read."""
    added = simulated(0.45, "none", rows, month=2)
    both = {}

    def review(file: File, reviewer: StandIn) -> Checks:
        after = both.setdefault("file", File(pd.concat([file.frame, added.frame], ignore_index=True)))
        reviewer.measure(100)
        reviewer.go_on_with(*after.for_review)
        reviewer.measure(50)
        yield "both months", reviewer.rate, after.rate
        month = np.repeat([0, 1], [len(file.frame), rows])
        yield "new month", reviewer.review.rates(month, ["old", "new"])[1].unsupported, added.rate

    return review


def with_copies(file: File, sizes: list[int]) -> File:
    """Some texts repeated so many times, of which every other one is misfiled. The proxy is sure of them all."""
    repeated = file.frame[: len(sizes)].assign(wrong=np.arange(len(sizes)) % 2 == 0, doubt=0.01)
    frame = pd.concat([repeated.loc[repeated.index.repeat(sizes)], file.frame[len(sizes) :]], ignore_index=True)
    return replace(file, frame=frame)


def cells() -> dict[str, tuple[File, Callable[[File, StandIn], Checks]]]:
    grid = {
        f"{rate:.0%} wrong, {proxy} screen": (simulated(rate, proxy), stop_at_any_count)
        for rate, proxy in product([0.01, 0.15, 0.6], ["good", "blind", "useless", "backwards"])
    }
    usual = simulated(0.15, "good")
    useless = simulated(0.15, "useless")
    for rate, rows in product([0.05, 0.15], [600, ROWS, 5000]):
        grid[f"{rate:.0%} of {rows} wrong, 1 slip in 20"] = simulated(rate, "good", rows), slipping
    return grid | {
        "a third of the labels in view are waved through": (usual, deferring),
        "no screen": (simulated(0.15, "none"), stop_at_any_count),
        "one text is 10% of the rows": (with_copies(usual, [ROWS // 9]), stop_at_any_count),
        "one text is 20% of the rows": (with_copies(usual, [ROWS // 4]), stop_at_any_count),
        "many repeated texts": (with_copies(usual, [60 // k + 3 for k in range(1, 60)]), stop_at_any_count),
        "stopping, good screen": (usual, stop_at_a_width),
        "stopping, useless screen": (useless, stop_at_a_width),
        "thin classes, good screen": (usual, thin_classes),
        "thin classes, useless screen": (useless, thin_classes),
        "two reviewers and a lost sheet": (usual, two_reviewers_and_a_lost_sheet),
        "fixing between rounds": (useless, fix_between_rounds),
        "a thin month": (usual, next_month(100)),
        "a full month": (usual, next_month(ROWS)),
    }


def coverage(cell: str, seeds: int = SEEDS) -> pd.DataFrame:
    """For each check of a cell: the share of seeds that gave an interval, how many of those hold, and their width."""
    file, review = cells()[cell]
    runs = []
    for seed in range(seeds):
        for check, rate, truth in review(file, StandIn(*file.for_review, seed)):
            if rate.rate is not None:
                runs.append((cell, check, rate.low - 1e-9 <= truth <= rate.high + 1e-9, rate.width, rate.rate - truth))
    table = pd.DataFrame(runs, columns=["cell", "check", "coverage", "width", "bias"]).groupby(
        ["cell", "check"], sort=False
    )
    return table.mean().assign(intervals=table.size())


def broken_share(rate: float, seeds: int) -> float:
    """Of the changes that `fix` may make after 400 answers with 1 slip in 20, the share that break a right label."""
    file = simulated(rate, "good")
    changed = []
    for seed in range(seeds):
        reviewer = StandIn(*file.for_review, seed, Habits(slips=1 / 20))
        reviewer.measure(400)
        changed += file.frame["wrong"][reviewer.people.votes.unsupported & reviewer.people.today.confirmed].tolist()
    return 1 - float(np.mean(changed))


def significantly_low(table: pd.DataFrame, level: float = 0.01) -> pd.DataFrame:
    return table[binom.cdf((table["coverage"] * table["intervals"]).round(), table["intervals"], ENOUGH) < level]


if __name__ == "__main__":
    seeds = int(sys.argv[1]) if sys.argv[1:] else SEEDS
    names = list(cells())
    tables = []
    with ProcessPoolExecutor() as pool:
        for table in pool.map(coverage, names, [seeds] * len(names)):
            print(table.round(3).to_string(header=not tables), flush=True)
            tables.append(table)
    every = pd.concat(tables)
    print(f"{len(every)} checks; least coverage {every['coverage'].min():.3f}, mean {every['coverage'].mean():.3f}.")
    print(f"Significantly under {ENOUGH:.0%}: {significantly_low(every, 0.05).index.tolist()}")
    print("Changes that break a right label:", {rate: round(broken_share(rate, 100), 3) for rate in (0.05, 0.15)})
