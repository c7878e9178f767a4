"""The queue's chances and the estimator, checked against a planted truth."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import casekit
from casekit.sampling.estimator import Sample, estimate_unknown
from casekit.sampling.strata import inclusion_probabilities, queue_order, spread
from casekit.stats.intervals import wilson
from tests.support import planted


def estimated(wrong, p_wrong, answers, seed):
    """The share of wrong labels, with its bounds, from the first `answers` of the queue."""
    rows = len(wrong)
    position, size = queue_order(np.arange(rows), p_wrong, "test", seed)
    drawn, chance = position < answers, inclusion_probabilities(size, np.arange(rows) < answers, size[position])
    sample = Sample(position, p_wrong, chance, drawn, 1.0 * ~drawn, np.full(rows, rows / answers))
    return (np.ravel(estimate_unknown(sample, 1.0 * wrong * drawn, np.zeros(rows, int), 1)) + wrong[drawn].sum()) / rows


@pytest.mark.parametrize("rate", [0.01, 0.15, 0.6])
@pytest.mark.parametrize("proxy", ["good", "noise", "backwards", "none"])
def test_intervals_cover_whatever_the_proxy(rate, proxy):
    rng = np.random.default_rng(0)
    chance = rng.beta(rate, 1 - rate, 1500)
    wrong = rng.random(1500) < chance
    p_wrong = {"good": chance, "noise": rng.random(1500), "backwards": 1 - chance, "none": np.full(1500, 0.15)}[proxy]
    share, low, high = np.transpose([estimated(wrong, p_wrong, 100, seed) for seed in range(200)])
    assert np.mean((low <= wrong.mean()) & (wrong.mean() <= high)) >= 0.92
    assert share.mean() == pytest.approx(wrong.mean(), abs=0.01)


def test_with_no_screen_the_interval_is_about_wilsons():
    wrong = np.random.default_rng(0).random(100_000) < 0.2
    share, *bounds = estimated(wrong, np.full(len(wrong), 0.15), 200, seed=0)
    assert bounds == pytest.approx(wilson(share, 200), abs=0.002)


def test_a_text_is_drawn_as_often_as_its_chance_says():
    texts = np.repeat(np.arange(200), np.where(np.arange(200) < 5, 8, 1))
    p_wrong = (texts % 10) / 10
    orders = [queue_order(texts, p_wrong, "test", seed) for seed in range(1000)]
    position, size = orders[0]
    for answered in (np.arange(200) < 40, np.arange(200) // 20 % 3 == 0):  # a prefix, and one with lost sheets
        drawn = np.mean([answered[position] for position, _ in orders], axis=0)
        assert drawn == pytest.approx(inclusion_probabilities(size, answered, size[position]), abs=0.06)


@given(st.lists(st.floats(0, 1), min_size=2, max_size=40), st.integers(1, 50))
def test_chances_add_up_to_the_number_of_answers(p_wrong, answers):
    size = spread(np.array(p_wrong))
    chance = inclusion_probabilities(size, np.arange(len(size)) < answers, size)
    assert chance.sum() == pytest.approx(min(answers, len(size)))
    assert 0 < chance.min() <= chance.max() <= 1


@pytest.mark.slow
@pytest.mark.parametrize("sample", [None, 120])
def test_intervals_take_the_row_as_the_unit(sample, tmp_path):
    """The hardest case: all four labels of a row are wrong together."""
    covered, classes = [], [f"c{k}" for k in range(8)]
    for seed in range(80):
        wrong = np.random.default_rng(0 if sample else seed).random(600 if sample else 120) < 0.2
        half = np.arange(len(wrong)) % 2
        labels, truth = ([classes[4 * first : 4 * first + 4] for first in side] for side in (half, half ^ wrong))
        frame = pd.DataFrame({"text": [f"t{i}" for i in range(len(wrong))], "label": labels, "truth": truth})
        (folder := tmp_path / str(seed)).mkdir()
        run = casekit.from_frame(frame, folder, classes=classes, judges=planted.JUDGE).judge(sample=sample, seed=seed)
        if run.unsupported.rate is not None:
            covered.append(run.unsupported.low <= (wrong.mean() if sample else 0.2) <= run.unsupported.high)
    assert np.mean(covered) >= 0.92 and len(covered) > 70
