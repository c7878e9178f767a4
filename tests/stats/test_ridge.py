"""Leave-one-out scores from the recorded labels."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from casekit.stats.ridge import out_of_sample_scores
from casekit.stats.sets import one_hot


@pytest.mark.parametrize("rows", [12, 60])
def test_the_out_of_sample_model_scores_a_row_as_a_model_that_never_saw_it(rows):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(rows + 1, 20)).astype(np.float32)
    labels = rng.integers(3, size=rows + 1)
    every_row = np.arange(rows + 1)
    training_rows = every_row[:-1]

    blocks = list(out_of_sample_scores(lambda at: features[at], one_hot(labels, 3), training_rows, every_row, 2.0))

    assert sum(len(block.rows) for block in blocks) == rows + 1
    for block in blocks:
        for row, scores in zip(*block, strict=True):
            others = np.setdiff1d(training_rows, [row])
            ridge = Ridge(alpha=2.0).fit(features[others], np.eye(3)[labels[others]])
            assert scores == pytest.approx(ridge.predict(features[[row]])[0], abs=2e-3)
