"""p_wrong, and which of a panel's changes are taken."""

import numpy as np
import pandas as pd
import pytest

import casekit
from tests.support import page, planted
from tests.support.sheets import answer, give_gold

PANEL = {"classes": planted.CLASSES, "columns": {"id": "id"}, "judges": [{"name": "model", "column": "model"}]}


def with_yard_waste(belongs_under):
    """Yard waste is always filed under Waste, and the judge always reads it as Trees."""
    frame = planted.corpus(600, yard=0.12, flips=0.08)
    yard = frame["truth"] == "Waste|Trees"
    frame = frame.assign(model=frame["truth"].mask(yard, "Trees"), truth=frame["truth"].mask(yard, belongs_under))
    return frame.assign(yard=yard & ~frame["flipped"], slip=frame["flipped"] & ~yard)


def wrong(frame):
    return int((frame["label"] != frame["truth"]).sum())


@pytest.mark.parametrize(("rows", "flips"), [(60, 0.1), (60, 0.2), (90, 0.3), (300, 0.02), (300, 0.2), (1000, 0.35)])
def test_a_faultless_judge_on_plainly_separate_classes_gets_all_its_changes(rows, flips):
    frame = planted.corpus(rows, flips=flips)
    fixed = casekit.from_frame(frame, **planted.PLAIN).fix(accept="panel")

    assert wrong(frame) > 0
    assert (wrong(fixed.frame), fixed.held_back) == (0, 0)


def test_a_convention_that_the_panel_does_not_know_is_left_and_the_slips_are_mended(cli, write):
    frame = with_yard_waste("Waste")
    write(frame, **PANEL)
    output = cli("fix", "--accept", "panel", "-o", "fixed.csv")
    fixed, rows = pd.read_csv("fixed.csv"), casekit.load().rows()

    assert (fixed["label"][frame["yard"]] == "Waste").all()
    assert (fixed["label"] == frame["truth"])[frame["slip"]].all()
    assert f"change is left out for {frame['yard'].sum()} labels" in output
    assert (rows["verdict"][frame["yard"]] == "unsupported").all(), "the paper's measure keeps its meaning"
    assert (rows["support"][frame["yard"]] == 0).all()
    assert rows["p_wrong"][frame["yard"]].max() < rows["p_wrong"][frame["slip"]].min()


@pytest.mark.parametrize("how", ["replace", "drop"])
def test_targets_leave_that_convention_too(how):
    frame = with_yard_waste("Waste")
    study = casekit.from_frame(frame, **PANEL)
    targets = study.export_targets(unsupported=how)
    yard = targets.frame.loc[frame.index[frame["yard"]]]

    assert all("Waste" in labels for labels in yard["labels"])
    assert targets.held_back == len(yard)
    assert yard["weight"].to_numpy() == pytest.approx(1 - study.rows()["p_wrong"][yard.index], abs=1e-3)


def test_fix_and_targets_hold_back_the_same_labels_where_no_replacement_is_clear():
    frame = with_yard_waste("Waste")
    study = casekit.from_frame(frame.assign(model=frame["model"].mask(frame["yard"], "Trees|Water")), **PANEL)

    assert study.export_targets(unsupported="replace").held_back == study.fix(accept="panel").held_back > 0


def test_the_page_offers_the_rows_that_were_left():
    frame = with_yard_waste("Waste")
    with page.opened(casekit.from_frame(frame, **PANEL), 0) as session:
        [(text, _)] = page.answer_on(session, lambda *_: ["Waste"], 1, "patterns")
    assert text in set(frame["text"][frame["yard"]])


@pytest.mark.parametrize("belongs_under", ["Waste", "Trees"])
def test_a_few_answers_settle_whether_the_usual_filing_is_a_convention_or_an_error(belongs_under):
    frame = with_yard_waste(belongs_under)
    study = casekit.from_frame(frame, **PANEL)
    give_gold(study, frame[frame["yard"]][:5])

    assert (study.fix(accept="panel").frame["label"][frame["yard"]] == belongs_under).all()


def test_rejecting_one_misfiled_kind_of_text_raises_no_trust_in_the_panel_elsewhere():
    frame = with_yard_waste("Trees")
    misread = ~frame["flipped"] & ~frame["yard"] & (frame.index % 15 == 0) & (frame["label"] != "Noise")
    frame.loc[misread, "model"] = "Noise"
    study = casekit.from_frame(frame, **PANEL)
    give_gold(study, frame[frame["yard"]][:5])
    fixed = study.fix(accept="panel").frame

    assert (fixed["label"] == frame["truth"])[frame["yard"] | misread].all()


def test_the_wrong_labels_left_fall_by_what_the_panel_has_mended():
    frame = planted.corpus(800, flips=0.12)
    frame["model"] = frame["truth"]
    study = casekit.from_frame(frame, **PANEL)
    answer(study, frame, rows=100)
    before = study.headline().human.left.estimate
    fixed = study.fix(accept="panel").frame

    assert wrong(fixed) == 0
    assert casekit.from_frame(fixed, **PANEL).headline().human.left.estimate < before / 5


def test_fixing_again_and_again_takes_no_more_of_a_convention():
    frame = with_yard_waste("Waste")
    for _ in range(3):
        frame = casekit.from_frame(frame, **PANEL).fix(accept="panel").frame
    assert (frame["label"][frame["yard"]] == "Waste").all()


def test_judges_that_err_together_at_random_break_no_more_than_they_mend():
    frame = planted.corpus(600, flips=0.05)
    rng = np.random.default_rng(0)
    frame["model"] = frame["truth"].mask(rng.random(600) < 0.25, rng.choice(planted.CLASSES, 600))

    assert wrong(casekit.from_frame(frame, **PANEL).fix(accept="panel").frame) < wrong(frame) / 2


def test_on_a_row_with_no_vote_support_is_the_rest_of_p_wrong():
    frame = planted.corpus(300, flips=0.1)
    rows = casekit.from_frame(frame.assign(model=frame["truth"][:150]), **PANEL).rows()[150:]

    assert (rows["support"] + rows["p_wrong"]).to_numpy() == pytest.approx(1, abs=1e-3)
    assert rows["p_wrong"][frame["flipped"][150:]].min() > rows["p_wrong"][~frame["flipped"][150:]].max()


def test_p_wrong_is_calibrated_only_once_people_have_answered_at_random():
    frame = with_yard_waste("Waste")
    study = casekit.from_frame(frame, **PANEL)
    give_gold(study, frame[:60])
    assert not study.headline().calibrated

    answer(study, frame, rows=80)
    assert study.headline().calibrated
    assert study.rows()["p_wrong"].mean() == pytest.approx(wrong(frame) / len(frame), abs=0.02)
