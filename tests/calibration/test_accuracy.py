"""A judge against people, on a weighted sample."""

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from casekit.calibration.accuracy import Comparison, cheapest_good_panel


def plain(wrong):
    return Comparison(wrong, np.ones(len(wrong)), np.arange(len(wrong)), heaviest=1)


@pytest.mark.parametrize(("rate", "misses", "answers"), [(0.1, 0.2, 100), (0.03, 0.1, 100), (0.3, 0.5, 50)])
def test_the_intervals_cover_although_a_judges_misses_are_seldom_drawn(rate, misses, answers):
    rng = np.random.default_rng(0)
    wrong = rng.random(3000) < rate
    rejected = np.where(wrong, rng.random(3000) > misses, rng.random(3000) < 0.1)
    size = np.where(rejected, 3.0, 1.0)
    chance = answers * size / size.sum()
    truth = [rejected[wrong].mean(), 1 - rejected[~wrong].mean(), rejected.mean() - wrong.mean()]
    covered = []
    for _ in range(400):
        drawn = rng.random(3000) < chance
        sample = Comparison(wrong[drawn], 1 / chance[drawn], np.arange(drawn.sum()), 1 / chance.min())
        said = rejected[drawn]
        shares = sample.sensitivity(said), sample.specificity(said), sample.gap(said, sample.wrong)
        covered.append([s.rate is None or s.low <= value <= s.high for s, value in zip(shares, truth, strict=True)])

    assert np.mean(covered, axis=0).min() >= 0.92


def test_copies_of_one_text_are_one_observation():
    hit = np.arange(20) < 15
    once = plain(np.ones(20, dtype=bool))
    copied = Comparison(np.ones(200, dtype=bool), np.ones(200), np.repeat(np.arange(20), 10), heaviest=10)

    assert copied.sensitivity(np.repeat(hit, 10)).width == pytest.approx(once.sensitivity(hit).width)


def test_kappa_is_cohens():
    rng = np.random.default_rng(1)
    wrong, rejected, weight = rng.random(80) < 0.3, rng.random(80) < 0.4, rng.random(80)

    kappa = Comparison(wrong, weight, np.arange(80), 1).kappa(rejected)

    assert kappa == pytest.approx(cohen_kappa_score(wrong, rejected, sample_weight=weight))


@pytest.mark.parametrize(
    ("prices", "chosen"),
    [([1, 6, 4], (2,)), ([1, 4, 6], (1,)), ([None, None, None], (1,)), ([1, None, 4], (1,)), ([0, 0, 0], (1,))],
)
def test_the_cheapest_judge_that_is_not_clearly_worse_is_recommended_and_at_one_price_the_best(prices, chosen):
    wrong = np.arange(200) < 40
    poor, best, nearly = wrong ^ (np.arange(200) % 4 == 0), wrong, wrong ^ (np.arange(200) == 7)
    rejected = np.array([poor, best, nearly])

    assert cheapest_good_panel(rejected, np.ones_like(rejected), prices, plain(wrong)) == chosen


def test_three_judges_are_recommended_if_only_their_majority_is_good():
    wrong = np.arange(300) < 60
    rejected = np.array([wrong ^ (np.arange(300) % 5 == own) for own in range(3)])

    assert cheapest_good_panel(rejected, np.ones_like(rejected), [1, 1, 1], plain(wrong)) == (0, 1, 2)
