"""People's interval in its hardest cases: a thousand seeds on arrays, and whole reviews that must give the same."""

from collections import defaultdict
from dataclasses import astuple

import numpy as np
import pytest

from benchmarks.product import coverage
from benchmarks.product.stand_in import StandIn
from tests.support.array_review import ArrayReviewer

CELLS = coverage.cells()
SEEDS = 1000  # an interval that covers 90% reaches 92% of these once in fifty times
HARDEST = [
    "1% wrong, useless screen",
    "one text is 20% of the rows",
    "15% of 600 wrong, 1 slip in 20",
]
HARD = [
    "15% wrong, backwards screen",
    "stopping, good screen",
    "thin classes, useless screen",
    "two reviewers and a lost sheet",
    "a third of the labels in view are waved through",
]
CASES = pytest.mark.parametrize("cell", [*HARDEST, *(pytest.param(cell, marks=pytest.mark.slow) for cell in HARD)])


def on_arrays(cell, seeds):
    """For each seed, the cell's checks: what is estimated, its estimate, and the truth."""
    file, review = CELLS[cell]
    arrays = file.corpus.source_keys, file.frame["doubt"].to_numpy(), file.frame["wrong"].to_numpy()
    classes = file.frame["label"].map(coverage.CLASSES.index).to_numpy()
    truths = file.frame.groupby(classes)["wrong"].mean().tolist()
    for seed in seeds:
        reviewer = ArrayReviewer(*arrays, seed)
        if review is coverage.thin_classes:
            reviewer.measure(100)
            yield list(zip(coverage.CLASSES[:3], reviewer.rates(classes), truths, strict=True))
        else:
            yield list(review(file, reviewer))


@CASES
def test_the_interval_covers(cell):
    covered = defaultdict(list)
    for checks in on_arrays(cell, range(SEEDS)):
        for check, rate, truth in checks:
            if rate.rate is not None:
                covered[check].append(rate.low - 1e-9 <= truth <= rate.high + 1e-9)
    shares = {check: np.mean(hits) for check, hits in covered.items()}
    assert min(shares.values()) >= 0.92, shares


@CASES
def test_a_whole_review_gives_the_same_interval(cell):
    file, review = CELLS[cell]
    for seed, checks in enumerate(on_arrays(cell, range(2))):
        whole = review(file, StandIn(*file.for_review, seed))
        for (check, rate, _), (_, of_arrays, _) in zip(whole, checks, strict=True):
            assert astuple(rate) == pytest.approx(astuple(of_arrays), abs=1e-6), check


@pytest.mark.slow
@pytest.mark.parametrize("cell", ["fixing between rounds", "a thin month"])
def test_the_interval_covers_when_the_file_changes(cell):
    """Matching an earlier draw to today's rows takes a corpus, so these have no form on arrays."""
    table = coverage.coverage(cell, seeds=60)
    assert len(table) and coverage.significantly_low(table).empty, table


@pytest.mark.slow
def test_with_slips_few_changes_break_a_right_label():
    assert coverage.broken_share(0.05, seeds=20) <= 0.1
