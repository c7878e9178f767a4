"""Sets of classes, written in one cell."""

import pytest

from casekit.corpus.rubric import Rubric
from casekit.corpus.sets import parse_set

RUBRIC = Rubric(classes=["Parking", "Park", "Street_Lights", "7", "A|B"])


@pytest.mark.parametrize(
    "cell", ["Park|7", " park | 7 ", "Park; 7", "Park,7,", "Park\n7", '["Park", 7]', "['Park' '7']", "[Park, 7]"]
)
def test_sets_are_read_as_people_type_them(cell):
    assert list(map(RUBRIC.find, parse_set(cell, RUBRIC))) == [1, 3]


@pytest.mark.parametrize("cell", ["['1' '2']", "[1 2]", "['1'\n '2']", "[np.str_('1'), np.str_('2')]", "[1.0, 2.0]"])
def test_lists_are_read_as_numpy_prints_them(cell):
    rubric = Rubric(classes=["1", "2", "12"])
    assert rubric.find_set(parse_set(cell, rubric)) == [0, 1]
