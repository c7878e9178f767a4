"""The estimator's intervals, checked against a planted truth."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import casekit
from casekit.sampling.estimator import Sample, draw_probabilities, estimate_shares
from tests.support import planted


def draw(guess, size, rng, among=None):
    probability, among = np.ones(len(guess)), np.ones(len(guess), bool) if among is None else among
    probability[among] = draw_probabilities(guess[among], size)
    return Sample(among & (rng.random(len(guess)) < probability), probability, guess)


@pytest.mark.parametrize("rate", [0.01, 0.15, 0.6])
@pytest.mark.parametrize("screen", ["good", "noise", "backwards", "none"])
def test_sample_intervals_cover_overall_and_by_group(rate, screen):
    rng = np.random.default_rng(0)
    chance = rng.beta(rate, 1 - rate, 3000)
    hit, group = rng.random(3000) < chance, (np.arange(3000) % 5 == 0).astype(int)
    guess = {"good": chance, "noise": rng.random(3000), "backwards": 1 - chance, "none": np.full(3000, 0.5)}[screen]
    truth, covered, errors = np.array([hit.mean(), hit[group == 0].mean(), hit[group == 1].mean()]), [], []
    for _ in range(300):
        sample = draw(guess, 150, rng)
        share, low, high = np.hstack(
            [estimate_shares(hit, sample, group * 0, 1), estimate_shares(hit, sample, group, 2)]
        )
        assert (high > low).all()
        covered.append((low <= truth) & (truth <= high))
        errors.append(share[0] - truth[0])
    assert np.mean(covered, axis=0).min() >= 0.92 and abs(np.mean(errors)) < 0.01


@pytest.mark.parametrize("first_size", [3000, 400])
def test_corrected_intervals_cover(first_size):
    rng = np.random.default_rng(0)
    chance = rng.beta(0.3, 1.5, 3000)
    panel = rng.random(3000) < chance
    people = np.where(panel, rng.random(3000) < 0.7, rng.random(3000) < 0.08)
    covered = []
    for _ in range(300):
        first = draw(chance, first_size, rng)
        second = draw(0.1 + 0.8 * panel, 100, rng, first.seen)
        _, low, high = estimate_shares(people & second.seen, first, np.zeros(3000, int), 1, second)
        covered.append(low[0] <= people.mean() <= high[0])
    assert np.mean(covered) >= 0.92


@given(st.lists(st.floats(0, 1), min_size=2, max_size=40), st.integers(1, 50))
def test_probabilities_sum_to_the_size(guess, size):
    probability = draw_probabilities(np.array(guess), size)
    assert probability.sum() == pytest.approx(min(size, len(guess))) and 0 < probability.min() <= probability.max() <= 1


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
