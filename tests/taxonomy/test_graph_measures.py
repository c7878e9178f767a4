"""The correlation between the graph of classes and a model's confusions."""

import numpy as np
import pytest
from scipy.stats import spearmanr

from casekit.taxonomy.graph_measures import correlate


def test_correlation_matches_scipy_and_its_p_is_calibrated():
    rng = np.random.default_rng(0)
    pairs = np.triu_indices(7, 1)
    correlations = []
    for seed in range(60):
        graph, confusion = rng.poisson(1, (2, 7, 7))
        graph = graph + graph.T
        correlations.append(correlate("m", graph, confusion, rng.integers(1, 50, 7), seed))
        assert correlations[-1].rho == pytest.approx(
            spearmanr(graph[pairs], (confusion + confusion.T)[pairs]).statistic
        )

    assert np.mean([item.p < 0.05 for item in correlations]) <= 0.12
    assert 0.35 < np.mean([item.p for item in correlations]) < 0.65
    assert correlate("m", graph, graph, np.ones(7), 0).p < 0.01
