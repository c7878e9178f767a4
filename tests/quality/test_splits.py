import numpy as np

from casekit.quality.out_of_sample import unit_vectors
from casekit.quality.splits import self_trained


def test_neighbours_mend_a_noisy_and_biased_reading():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=200)
    vectors = unit_vectors(rng.normal(size=(3, 20))[truth] + 0.5 * rng.normal(size=(200, 20)))
    log_odds = 1.5 * np.eye(3)[truth] + rng.normal(size=(200, 3)) + [0.7, 0, 0]
    guess = self_trained(log_odds, vectors, np.zeros((0, 3)))
    assert (log_odds.argmax(axis=1) == truth).mean() < 0.8
    assert (guess.argmax(axis=1) == truth).mean() > 0.95
