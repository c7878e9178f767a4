"""Agreement between reviewers."""

import numpy as np
import pytest

from casekit.stats.answers import Answers, set_matrix
from casekit.stats.reliability import krippendorff_alpha


def test_alpha_on_a_worked_case():
    """One disagreement in four items: 1 - (2/8) / (2*3*5 / (8*7)) = 8/15. The fifth item has one reviewer."""
    a = Answers("a", "human", np.array([1, 1, 1, 1, 1]), set_matrix([[0], [0], [1], [1], [0]], 2))
    b = Answers("b", "human", np.array([1, 1, 1, 1, 0]), set_matrix([[0], [1], [1], [1], []], 2))

    assert krippendorff_alpha([a, b], np.ones(5)) == pytest.approx(8 / 15)
    assert krippendorff_alpha([a], np.ones(5)) is None
