"""Which class names may stand for the same class."""

import pytest

from casekit.analysis.overlap import name_words


@pytest.mark.parametrize(
    ("a", "b"), [("Wrist", "Hand (not wrist)"), ("Ward 1", "Ward 2"), ("Hazardous waste", "Non-hazardous waste")]
)
def test_a_negation_or_a_number_makes_another_name(a, b):
    assert not name_words(a) <= name_words(b)
