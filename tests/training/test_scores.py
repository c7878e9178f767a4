"""A model's scores and their bootstrap intervals."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from casekit.training.scores import scores_of
from casekit.training.tallies import Predictions, tally


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 5)), min_size=1, max_size=30))
def test_macro_f1_matches_scikit_learn(pairs):
    labels, predicted = np.array(pairs).T
    model = Predictions(labels, predicted, labels == predicted, np.ones(len(labels)), False)
    [counts] = tally([model], np.arange(len(labels)), 6, 0)

    assert counts.metrics()["macro_f1"][0] == pytest.approx(f1_score(labels, predicted, average="macro"))


def test_bootstrap_intervals_cover():
    rng = np.random.default_rng(0)
    covered = []
    for seed in range(100):
        labels = rng.integers(2, size=300)
        predicted = np.where(rng.random(300) < 0.2, 1 - labels, labels)
        [counts] = tally(
            [Predictions(labels, predicted, labels == predicted, np.ones(300), False)], np.arange(300), 2, seed
        )
        intervals = scores_of("m", counts).intervals
        covered.append([low <= 0.8 <= high for low, high in (intervals["accuracy"], intervals["macro_f1"])])

    assert np.mean(covered, axis=0).min() >= 0.9


def macro_f1_interval(labels, predicted, seed=0):
    model = Predictions(labels, predicted, labels == predicted, np.ones(len(labels)), False)
    return scores_of("m", tally([model], np.arange(len(labels)), 13, seed)[0]).intervals["macro_f1"]


@pytest.mark.parametrize("named", [1, 2])
@pytest.mark.parametrize("common", [40, 1000])
def test_macro_f1_cannot_pass_the_share_of_classes_that_a_model_names(named, common):
    labels = np.repeat(np.arange(13), [common, common // 4, *range(1, 12)])
    low, high = macro_f1_interval(labels, np.where(labels < named, labels, 0))
    assert 0 < low < high <= named / 13


@pytest.mark.parametrize("recall", [0, 0.03, 0.15], ids=["constant", "nearly constant", "weak"])
def test_macro_f1_covers_for_a_model_that_mostly_names_one_class(recall):
    rng = np.random.default_rng(0)
    mix = 1 / np.arange(1, 14)
    joint = np.diag(mix * recall)
    joint[:, 0] += mix * (1 - recall)
    joint /= joint.sum()
    truth = np.mean(2 * np.diag(joint) / (joint.sum(axis=0) + joint.sum(axis=1)))
    samples = (np.divmod(rng.choice(13 * 13, 200, p=joint.ravel()), 13) for _ in range(100))
    assert np.mean([low <= truth <= high for low, high in (macro_f1_interval(*own) for own in samples)]) >= 0.92
