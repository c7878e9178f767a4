"""Whatever the user does next: random sequences of commands and edits, on a corpus whose truth is known."""

from collections import Counter

import pytest
from scipy.stats import binom

from tests.support.world import World

# Answering is the more frequent, so that there is an estimate for the edits to break.
ACTIONS = [
    *["page", "return_sheet", "sample", "worst", "add_file", "fix", "second_look", "edit_in_steps", "each_group"] * 2,
    *["judge", "send_sheet", "fix_queue", "relabel", "delete", "duplicate", "exclude", "merge", "rename"],
    *["add_house_rule", "decide_in_bulk", "decide_in_bulk"],
]
STEPS = 8


def three_rates(human, world):
    """Each with its truth. Without house rules, the other two would only count the first again."""
    mistakes = (human.corrected, world.rate - world.by_rule)
    return [mistakes, (human.by_rule, world.by_rule), (human.unsupported, world.rate)] if world.ruled else [mistakes]


def check(world, covered):
    """What must hold after any step. Whether each interval covers is counted, since some are bound to miss."""
    study, rows = world.study(), world.rows
    result, source = study.headline(), study.rows()["source"].to_numpy() if world.seen else None
    if world.seen and rows["text"].isin(world.seen).any():
        settled = [label in world.seen.get(text, ()) for text, label in zip(rows["text"], rows["label"], strict=True)]
        assert (source[settled] == "human").all(), "an answer was lost"

    human = result.human if result.human and result.human.measured else None
    if result.measured:
        rate = human.corrected if human else result.unsupported
        for estimate, truth in three_rates(human, world) if human else [(rate, world.rate)]:
            covered["people" if human else "panel", estimate.low - 1e-9 <= truth <= estimate.high + 1e-9] += 1
        heard = rows["text"].isin(world.seen if human else world.vendor.asked)
        unheard_files = ~heard.groupby(rows["file"]).transform("any")
        assert unheard_files.mean() <= rate.high + 1e-9, "a measured rate leaves out a file"


def run(folder, vendor, seed, covered):
    folder.mkdir()
    vendor.asked.clear()
    world = World(folder, vendor, seed)
    for action in world.rng.choice(ACTIONS, STEPS):
        print(seed, action)  # shown if the test fails
        getattr(world, action)()
        check(world, covered)

    world.send_sheet(rows=100), world.return_sheet()
    check(world, covered)
    assert world.study().headline().human.measured, "100 answers gave no rate"

    world.send_sheet(rows=10_000), world.return_sheet(), world.second_look()
    if world.slips:
        return check(world, covered)
    for rate, truth in three_rates(world.study().headline().human, world):
        assert (rate.low, rate.rate, rate.high) == pytest.approx((truth,) * 3), "every row is answered"


@pytest.mark.parametrize("seeds", [range(4), pytest.param(range(4, 10), marks=pytest.mark.slow)], ids=str)
def test_any_sequence_gives_a_valid_rate_or_says_what_is_missing(seeds, vendor, tmp_path):
    covered = Counter()
    for seed in seeds:
        run(tmp_path / str(seed), vendor, seed, covered)
    hits = covered["people", True] + covered["panel", True]
    assert hits and binom.cdf(hits, covered.total(), 0.92) > 0.05, f"significantly under 92%: {covered}"


@pytest.mark.slow
def test_house_rules_outlast_fix_and_are_not_called_mistakes(vendor, tmp_path):
    world = World(tmp_path, vendor, 0)
    world.add_house_rule(), world.page(60), world.fix_queue(), world.fix()
    world.send_sheet(rows=10_000), world.return_sheet(), world.second_look()

    result = world.study().headline()
    assert all(rate.rate == pytest.approx(truth) for rate, truth in three_rates(result.human, world))
    first, second = result.summary().lines[:2]
    assert "mistakes" in first and "not supported" not in first
    assert f"Another {world.by_rule:.1%}" in second and f"in all {world.rate:.1%}" in second


@pytest.mark.parametrize("before", ["page", "sample"])
def test_rows_that_a_model_has_filled_leave_the_rate_as_it_was(before, vendor, tmp_path):
    world = World(tmp_path, vendor, 0)
    world.page(50) if before == "page" else world.sample()
    rate = world.study().headline().measured_rate

    world.fill()

    assert rate and world.study().headline().measured_rate == rate
