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
