"""Every interval, over a grid that holds its hardest cases: few events, errors all one way, a useless proxy."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import binom

from casekit.evidence.floors import discrimination
from casekit.sampling.strata import inclusion_probabilities, spread
from casekit.stats.intervals import weighted_shares, wilson
from casekit.stats.sets import one_hot
from casekit.training import tallies
from casekit.training.scores import difference, f1_bounds, mean_of, scores_of
from casekit.training.tallies import Predictions, tally

ROWS, RUNS = 1500, 300
# 300 runs of a true 95% fall under 92% once in a hundred cells. The seeds are fixed, so that is seen at once.
ENOUGH = 0.92


def covers(bounds, truth):
    low, high = np.array(bounds, dtype=float).reshape(len(bounds), 2, -1).transpose(1, 0, 2)
    return ((low <= np.add(truth, 1e-9)) & (np.subtract(truth, 1e-9) <= high)).mean(axis=0).min()


@pytest.mark.parametrize("rows", [10, 17, 30, 100, 1000])
def test_wilson_exactly(rows):
    low, high = wilson(np.arange(rows + 1) / rows, rows)
    for rate in [0.0005, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.3, 0.5, 0.9, 0.99]:
        assert binom.pmf(np.arange(rows + 1), rows, rate)[(low <= rate) & (rate <= high)].sum() >= ENOUGH


def weights(proxy, hard, size, rng):
    """A draw that is uniform, or favours the hard rows, or passes over them."""
    guess = {"none": np.full(ROWS, 0.5), "good": 0.5 * hard, "backwards": 0.5 * ~hard}[proxy]
    probability = inclusion_probabilities(spread(guess), np.arange(ROWS) < size, spread(guess))
    return (((rng.random(ROWS) < probability) / probability, 1 / probability.min()) for _ in range(RUNS))


DRAWS = pytest.mark.parametrize(("proxy", "size"), list(product(["none", "good", "backwards"], [40, 200])))


@DRAWS
def test_weighted_shares(proxy, size):
    rng = np.random.default_rng(0)
    for rate in (0.005, 0.03, 0.15, 0.6):
        hit = rng.random(ROWS) < rate
        shares = (
            weighted_shares(hit, own, np.zeros(ROWS, int), 1, most) for own, most in weights(proxy, hit, size, rng)
        )
        assert covers([wilson(*share) for share in shares], hit.mean()) >= ENOUGH, rate


@pytest.mark.slow
@DRAWS
@pytest.mark.parametrize("mix", [[0.5, 0.5], [0.85, 0.1, 0.05], [1 / 14] * 14], ids=len)
def test_the_floors_bounds(proxy, size, mix):
    rng = np.random.default_rng(0)
    labels = rng.choice(len(mix), ROWS, p=mix)
    for wrong in (0.01, 0.05, 0.35):
        missed = rng.random(ROWS) < wrong
        accept = one_hot(np.where(missed, (labels + 1) % len(mix), labels), len(mix))
        truth = [found.value for found in discrimination(accept, labels, np.full(ROWS, 1 / ROWS))[1:]]
        bounds = []
        for own, _ in weights(proxy, missed, size, rng):
            _, lift, margin = discrimination(accept[own > 0], labels[own > 0], own[own > 0] / own.sum())
            bounds.append([[lift.low, margin.low], [lift.high, margin.high]])
        assert covers(bounds, truth) >= ENOUGH, wrong


@pytest.fixture
def few_resamples(monkeypatch):
    monkeypatch.setattr(tallies, "RESAMPLES", 100)


@pytest.mark.slow
@DRAWS
def test_sampled_defensible_accuracy(proxy, size, few_resamples):
    rng, labels = np.random.default_rng(0), np.zeros(ROWS, int)
    for errors, rescued in [(0.03, 0.5), (0.25, 0.03), (0.25, 0.5), (0.25, 0.97)]:
        wrong = rng.random(ROWS) < errors
        defensible = ~wrong | (rng.random(ROWS) < rescued)
        models = (
            Predictions(labels, wrong * 1, defensible, w, True, most)
            for w, most in weights(proxy, ~defensible, size, rng)
        )
        found = [scores_of("m", tally([model], np.arange(ROWS), 2, 0)[0]).intervals for model in models]
        assert covers([own["defensible_accuracy"] for own in found], defensible.mean()) >= ENOUGH
        assert covers([own["rescued"] for own in found if "rescued" in own], defensible[wrong].mean()) >= ENOUGH


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "errors"), list(product([40, 300], [0.005, 0.03, 0.3])))
def test_strict_scores_their_means_and_differences(rows, errors, few_resamples):
    rng, mix = np.random.default_rng(0), np.array([0.5, 0.3, 0.15, 0.05])
    f1 = 2 * mix * (1 - errors) / (mix + mix * (1 - errors) + np.roll(mix, 1) * errors)
    found = {key: [] for key in ("accuracy", "macro_f1", "class", "mean", "gap")}
    for _ in range(RUNS):
        labels = rng.choice(4, rows, p=mix)
        guesses = np.where(rng.random(rows) < errors, (labels + 1) % 4, labels), labels
        models = [Predictions(labels, own, own == labels, np.ones(rows), False) for own in guesses]
        own, perfect = tally(models, np.arange(rows), 4, 0)
        for key in ("accuracy", "macro_f1"):
            found[key].append(scores_of("m", own).intervals[key])
        found["class"].append([bound[1] for bound in f1_bounds(own)])
        halves = [tally(models[:1], half, 4, 1)[0] for half in np.array_split(np.arange(rows), 2)]
        found["mean"].append(mean_of("m", halves).intervals["accuracy"])
        found["gap"].append(difference("a", "b", own, perfect).scores.intervals["accuracy"])
    truths = {"accuracy": 1 - errors, "macro_f1": f1.mean(), "class": f1[1], "mean": 1 - errors, "gap": -errors}
    assert {key: covers(found[key], truth) for key, truth in truths.items() if covers(found[key], truth) < ENOUGH} == {}
