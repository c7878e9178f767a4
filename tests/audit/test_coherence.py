"""Figures that a reader sets side by side agree with each other."""

import numpy as np
import pytest

import casekit
from casekit.sampling.estimator import Sample, estimate_unknown
from tests.audit.test_origins import with_errors
from tests.sampling.test_house_rules import erring
from tests.sampling.test_house_rules import planted as with_rules
from tests.support import planted, sheets


def test_correcting_labels_that_were_found_outside_the_sample_changes_no_comparison():
    frame = with_errors(planted.corpus(300), 0.25)
    options = {"classes": planted.CLASSES, "columns": {"id": "id"}, "judges": []}
    study = casekit.from_frame(frame, **options)
    sheets.answer(study, frame, rows=100)
    sheets.give_gold(study, frame[frame["flipped"]])
    before = study.audit(by=["city"]).by_people.by_column["city"]

    after = casekit.from_frame(frame.assign(label=frame["truth"]), **options).audit(by=["city"])
    for old, new in zip(before, after.by_people.by_column["city"], strict=True):
        assert old.observed > 0
        assert (new.observed, new.expected) == pytest.approx((old.observed, old.expected))


def test_a_part_where_no_error_was_drawn_keeps_its_share_of_the_estimate():
    place = np.arange(400)
    part = place // 200
    drawn = place % 4 == 0
    wrong = np.where(part == 0, place % 5 == 0, place % 20 == 1)
    sample = Sample(place, np.where(wrong, 0.9, 0.01), np.full(400, 0.25), drawn, ~drawn * 1.0, np.full(400, 4.0))
    parts = estimate_unknown(sample, wrong * 1.0, part, 2)
    whole = estimate_unknown(sample, wrong * 1.0, part * 0, 1)
    assert parts.estimate.sum() == pytest.approx(whole.estimate[0], abs=0.5)
    assert parts.low[1] == 0
    assert not estimate_unknown(sample, np.zeros(400), part, 2).estimate.any()


def test_the_count_has_the_bounds_of_the_rate_when_people_slip():
    reviewer = erring(with_rules(0.15, 0.1, 400), 0)
    reviewer.look(reviewer.ask(200))
    review = reviewer.review
    rate = review.overall.unsupported
    assert review.slips and review.wrong.low < review.votes.unsupported.sum()
    assert (review.wrong.low, review.wrong.high) == (round(400 * rate.low), round(400 * rate.high))
