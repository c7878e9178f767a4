"""The promise and the test for drift, on simulated suggestions whose true error is known."""

import numpy as np
import pytest
from scipy.stats import binom

from casekit.suggest.promise import (
    FALSE_ALARMS,
    RISK,
    Promise,
    Trial,
    after_drift,
    has_drifted,
    is_surely_over,
    promise_of,
)

LIMIT = 0.05
SEEDS = 400
POPULATION = np.random.default_rng(0).beta(4, 0.5, 20_000)
# From the stated probability to the true chance of an error.
WORLDS = {
    "calibrated": lambda p: 1 - p,
    "overconfident": lambda p: np.minimum(1, 3 * (1 - p)),
    "underconfident": lambda p: (1 - p) / 2,
    "clerks slip": lambda p: 1 - 0.98 * p,
    "just over the limit throughout": lambda p: np.full(len(p), LIMIT + 0.001),
    "the surest are the worst": lambda p: 0.08 * p**4,
}


def trial_in(world, texts, seed, population=POPULATION):
    rng = np.random.default_rng(seed)
    p_right = rng.choice(population, texts)
    return Trial(p_right, rng.random(texts), rng.random(texts) < WORLDS[world](p_right))


def is_plausibly_at_most(events, chance, seeds=SEEDS):
    return events <= binom.ppf(0.99, seeds, chance)


@pytest.mark.parametrize("texts", [100, 2000])
@pytest.mark.parametrize("population", [POPULATION, POPULATION.round(1)], ids=["smooth", "ties"])
@pytest.mark.parametrize("world", WORLDS)
def test_the_promise_fails_no_more_often_than_it_says(world, population, texts):
    errors = WORLDS[world](population)
    broken = 0
    for seed in range(SEEDS):
        covered = population >= promise_of(trial_in(world, texts, seed, population), LIMIT).p_right
        broken += covered.any() and errors[covered].mean() > LIMIT
    assert is_plausibly_at_most(broken, RISK)


@pytest.mark.parametrize("world", ["calibrated", "clerks slip", "overconfident"])
def test_it_covers_most_of_what_hindsight_would(world):
    errors = WORLDS[world](np.sort(POPULATION)[::-1])
    possible = (np.cumsum(errors) <= LIMIT * np.arange(1, len(errors) + 1)).mean()
    shares = [(promise_of(trial_in(world, 2000, seed), LIMIT).p_right <= POPULATION).mean() for seed in range(100)]
    assert np.mean(shares) > 0.6 * possible


@pytest.mark.parametrize("texts, covered", [(0, False), (58, False), (59, True)])
def test_a_trial_without_an_error_needs_59_texts(texts, covered):
    promise = promise_of(Trial(np.full(texts, 0.99), np.ones(texts), np.zeros(texts, dtype=bool)), LIMIT)
    assert promise.covers(np.array([0.99, 0.9]), np.ones(2)).tolist() == [covered, False]


def test_an_unfamiliar_text_is_not_covered_however_sure_the_model_is():
    promise = promise_of(trial_in("calibrated", 2000, 0), LIMIT)
    assert promise.covers(np.ones(3), np.array([0.5, 0.001, np.nan])).tolist() == [True, False, False]


@pytest.mark.parametrize("tried, new", [(20, 20), (1000, 20), (100, 3000)])
def test_drift_has_its_rate_of_false_alarms(tried, new):
    rng = np.random.default_rng(0)
    trials = (trial_in("calibrated", tried, seed + 1) for seed in range(1000))
    alarms = sum(has_drifted(trial, rng.choice(POPULATION, new), rng.random(new)) for trial in trials)
    assert is_plausibly_at_most(alarms, FALSE_ALARMS, 1000)


@pytest.mark.parametrize(
    "p_right, familiarity, drifted", [(1, 0, True), (0.3, 1, True), (1, 1, False)], ids=["strange", "unsure", "easy"]
)
def test_only_less_familiar_or_less_certain_texts_have_drifted(p_right, familiarity, drifted):
    usual = trial_in("calibrated", 400, 1)
    with_others = np.append(usual.p_right, [p_right] * 80), np.append(usual.familiarity, [familiarity] * 80)
    assert has_drifted(trial_in("calibrated", 1000, 0), *with_others) == drifted


def test_a_batch_is_over_the_limit_only_beyond_chance():
    assert [is_surely_over(errors, 100, LIMIT) for errors in (0, 11, 12)] == [False, False, True]


def test_after_drift_texts_of_another_kind_are_left_out_and_the_usual_ones_stay():
    rng = np.random.default_rng(0)
    trial = Trial(np.ones(2000), rng.random(2000), np.zeros(2000, dtype=bool))
    promise = Promise(0.5, 0.02)
    foreign = rng.uniform(0, 0.2, 100)
    usual = rng.random(300)
    assert not after_drift(promise, trial, foreign).covers(np.ones(100), foreign).any()
    assert after_drift(promise, trial, np.append(foreign, usual)).covers(np.ones(300), usual).mean() > 0.75
    assert after_drift(promise, trial, 0.01 + usual) == promise
