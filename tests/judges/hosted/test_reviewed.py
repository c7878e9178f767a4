"""`judge --reviewed`, and trying another description."""

import json

import pytest

import casekit
from tests.support import planted
from tests.support.sheets import answer

PRICE = {"input": 100, "output": 100}


@pytest.fixture
def frame(vendor):
    """Yard waste is rightly filed under Waste, and the judge reads it as Trees."""
    frame = planted.corpus(600, yard=0.25, flips=0.15)
    yard = frame["truth"] == "Waste|Trees"
    reads(vendor, frame, frame["truth"].mask(yard, "Trees"))
    return frame.assign(truth=frame["truth"].mask(yard, "Waste"))


def reads(vendor, frame, classes):
    by_text = dict(zip(frame["text"], classes, strict=True))
    vendor.answer = lambda text: json.dumps({"labels": [by_text[text]]})


def study_of(frame, vendor, **descriptions):
    classes = dict.fromkeys(planted.CLASSES, "") | descriptions
    return casekit.from_frame(frame, classes=classes, judges=[vendor.judge(price=PRICE)])


def test_it_buys_only_peoples_texts_and_those_replies_serve_calibrate_alone(frame, vendor):
    study = study_of(frame, vendor)
    answer(study, frame, rows=80)
    before, order = study.headline(), study.rows()["p_wrong"]

    assert study.plan(reviewed=True).calls == 80
    run = study.judge(reviewed=True, yes=True)
    after, [judge] = study.headline(), study.calibrate().judges

    assert run.ok and vendor.asked.total() == 80
    assert (after.human.corrected, after.unsupported.rate) == (before.human.corrected, None)
    assert study.rows()["p_wrong"].equals(order)
    assert (judge.compared, judge.cost_per_1000) == (80, pytest.approx(1000 * run.cost / 80))


def test_a_later_run_does_not_buy_them_again(frame, vendor):
    study = study_of(frame, vendor)
    answer(study, frame, rows=80)
    study.judge(reviewed=True, yes=True)
    run = study.judge(yes=True, keep_going=True)

    assert run.ok and run.judged == vendor.asked.total() == 600


def test_a_new_description_is_set_beside_the_old_one_on_the_same_texts(frame, vendor):
    study = study_of(frame, vendor)
    answer(study, frame, rows=100)
    study.judge(reviewed=True, yes=True)
    assert [(item.label, item.instead) for item in study.calibrate().conventions] == [("Waste", "Trees")]

    reads(vendor, frame, frame["truth"])
    described = study_of(frame, vendor, Waste="also leaves and clippings")
    described.judge(reviewed=True, yes=True)
    result = described.calibrate()
    [wording] = result.wordings

    assert vendor.asked.total() == 200 and not result.conventions
    assert "Waste" in wording.changed and wording.before.compared == wording.after.compared == 100
    assert 0 < wording.gain.low < 0.85 * 0.25 < wording.gain.high


def test_it_needs_answers_and_chooses_its_own_rows(frame, vendor):
    study = study_of(frame, vendor)
    with pytest.raises(casekit.IncompleteError, match="casekit review"):
        study.judge(reviewed=True, yes=True)
    with pytest.raises(casekit.InputError, match="--sample"):
        study.judge(reviewed=True, sample=50, yes=True)
    assert not vendor.asked
