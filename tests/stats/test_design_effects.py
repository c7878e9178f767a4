"""How much a rate's variance grows when several lines, such as the labels of one text, are drawn as a unit."""

import numpy as np
import pytest

from casekit.stats.intervals import design_effects


def effect(errors, weight=1.0):
    """The design effect of one domain. `errors` has a row for each unit, and a column for each of its lines."""
    units, lines = errors.shape
    weights = np.broadcast_to(weight, errors.shape).ravel()
    unit = np.repeat(np.arange(units), lines)
    return design_effects(errors.ravel(), weights, np.zeros(errors.size, dtype=int), 1, unit)[0]


def coin_tosses(*shape):
    return np.random.default_rng(0).choice([-0.5, 0.5], shape)


def test_units_of_one_line_have_no_effect():
    assert effect(coin_tosses(100, 1)) == pytest.approx(1)


def test_four_lines_that_always_err_together_are_worth_one():
    assert effect(coin_tosses(100, 1).repeat(4, axis=1)) == pytest.approx(4)


def test_lines_that_err_independently_have_almost_no_effect():
    assert effect(coin_tosses(5000, 4)) == pytest.approx(1, abs=0.05)


def test_partly_shared_errors_follow_kishs_formula():
    rng, lines, correlation = np.random.default_rng(0), 4, 0.3
    shared = rng.normal(0, correlation**0.5, (5000, 1))
    separate = rng.normal(0, (1 - correlation) ** 0.5, (5000, lines))

    assert effect(shared + separate) == pytest.approx(1 + (lines - 1) * correlation, rel=0.05)


def test_a_sample_with_no_error_assumes_the_worst():
    assert effect(np.zeros((100, 4))) == pytest.approx(4)


def test_errors_that_cancel_within_units_earn_no_narrower_interval():
    assert effect(np.tile([0.5, -0.5], (100, 1))) == 1


def test_units_that_were_not_drawn_do_not_count():
    errors, drawn = coin_tosses(100, 4), np.arange(100) < 20

    assert effect(errors, weight=5.0 * drawn[:, None]) == pytest.approx(effect(errors[drawn]))


def test_each_domain_counts_only_its_lines_of_a_unit():
    # Every unit has two lines in domain 0 and one in domain 1. Domain 2 is empty.
    unit, domain = np.repeat(np.arange(50), 3), np.tile([0, 0, 1], 50)

    effects = design_effects(coin_tosses(50)[unit], np.ones(150), domain, 3, unit)

    assert effects == pytest.approx([2, 1, 1])
