"""Judges that do not discriminate fail, and good ones pass."""

import numpy as np
import pytest

from tests.support.studies import recorded_study


def status(labels, classes, **judges):
    return {judge.name: judge.status for judge in recorded_study(labels, classes, **judges).floors().judges}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("classes", [2, 3, 14])
def test_accepting_everything_or_guessing_fails(rng, classes):
    labels = rng.integers(classes, size=300)
    every = [range(classes)] * 300
    guess = rng.integers(classes, size=(300, 1))

    assert set(status(labels, classes, a=every, b=every, c=guess, d=guess).values()) == {"failed"}


@pytest.mark.parametrize("classes", [2, 14])
def test_always_the_biggest_class_fails(rng, classes):
    labels = np.where(rng.random(200) < 0.85, 0, rng.integers(1, classes, size=200))
    statuses = status(labels, classes, lazy=[[0]] * 200, twin=[[0]] * 200, good=labels[:, None])

    assert statuses == {"lazy": "failed", "twin": "failed", "good": "certified"}


@pytest.mark.parametrize("classes", [14, 77, 1000])
def test_the_right_label_and_a_third_of_the_others_fails(rng, classes):
    labels = rng.integers(classes, size=200)
    sets = [{label, *np.flatnonzero(rng.random(classes) < 1 / 3)} for label in labels]

    assert status(labels, classes, wide=sets) == {"wide": "failed"}


def test_failing_38_percent_of_calls_fails_and_does_not_vote(rng):
    labels = rng.integers(5, size=300)
    flaky = [None if i % 100 < 38 else [label] for i, label in enumerate(labels)]
    both = recorded_study(labels, 5, flaky=flaky, good=labels[:, None])
    assert [(j.name, j.status, j.failed) for j in both.floors().judges] == [
        ("good", "certified", 0),
        ("flaky", "failed", 114),
    ]
    assert both.audit().voters == ["good"]

    alone = both.audit(judges=["flaky"])
    assert alone.unsupported.rate is None
    assert not alone.ok
    assert "no judge could tell" in alone.notes[0]


def test_a_perfect_judge_needs_enough_rows():
    for rows, expected in [(4, "inconclusive"), (60, "certified")]:
        labels = np.arange(rows) % 2
        assert status(labels, 2, good=labels[:, None]) == {"good": expected}
    assert status([0] * 300, 5, good=[[0]] * 300) == {"good": "inconclusive"}


def test_two_judges_that_agree_do_not_make_a_rate_measured(rng):
    truth = rng.integers(14, size=600)
    labels = np.where(rng.random(600) < 0.5, rng.integers(14, size=600), truth)
    alone = recorded_study(labels, 14, a=truth[:, None]).audit()
    assert (alone.unsupported.rate, alone.measured, alone.ok) == (np.mean(labels != truth), False, True)
    assert "`casekit calibrate`, will settle it" in alone.notes[0]

    audit = recorded_study(labels, 14, a=truth[:, None], b=truth[:, None]).audit()
    assert audit.unsupported.rate == np.mean(labels != truth)
    assert not audit.measured
