"""Which classes a line-up has, and that their order gives nothing away."""

import numpy as np
import pytest

from casekit.quality.lineups import line_up

SIZES = np.full(30, 10.0)


@pytest.mark.parametrize(
    ("recorded", "rivals_shown"), [([20], [0, 1, 2]), ([1], [0, 2, 3]), ([20, 21, 22, 23, 24], [0, 1])]
)
def test_it_has_every_recorded_label_the_best_rivals_and_a_decoy(recorded, rivals_shown):
    shown, [decoy] = line_up(-7, recorded, range(30), 5, SIZES)

    assert sorted(shown) == sorted({*recorded, *rivals_shown, decoy})
    assert decoy not in recorded + rivals_shown
    assert line_up(-7, recorded, range(30), 5, SIZES) == (shown, [decoy])


def test_the_recorded_label_is_in_each_place_equally_often():
    places = [line_up(text, [20], range(30), 5, SIZES)[0].index(20) for text in range(1000)]

    assert np.bincount(places) / 1000 == pytest.approx([0.2] * 5, abs=0.04)


def test_a_class_is_a_decoy_as_often_as_it_is_a_label():
    sizes = np.array([50, 50, 50, 50, 30, 10, 0])
    decoys = [line_up(text, [0], [1, 2, 3], 5, sizes)[1][0] for text in range(1000)]

    assert np.bincount(decoys, minlength=7) / 1000 == pytest.approx([0, 0, 0, 0, 0.75, 0.25, 0], abs=0.04)
    assert 6 not in decoys


def test_with_no_class_to_spare_there_is_no_decoy():
    shown, decoys = line_up(0, [1], [0, 2], 5, np.ones(3))

    assert (sorted(shown), decoys) == ([0, 1, 2], [])
