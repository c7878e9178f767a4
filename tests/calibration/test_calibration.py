"""`calibrate`, and what the headline says of a panel."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import casekit
from casekit.store.log import RULE
from tests.support import planted
from tests.support.sheets import answer, give_gold


def corpus():
    """`sharp` is right but for yard waste, which is rightly under Waste. `lax` passes every other wrong label."""
    frame = planted.corpus(900, yard=0.1, flips=0.15)
    yard = frame["truth"] == "Waste|Trees"
    truth = frame["truth"].mask(yard, "Waste")
    passed = frame["flipped"] & (np.arange(len(frame)) % 2 == 0)
    sharp = truth.mask(yard, "Trees")
    return frame.assign(truth=truth, exact=truth, sharp=sharp, lax=sharp.mask(passed, frame["label"]))


FRAME = corpus()
TRUE_RATE = FRAME["flipped"].mean()


def settings(*judges):
    return {"classes": planted.CLASSES, "columns": {"id": "id"}, "judges": [{"name": j, "column": j} for j in judges]}


def covers(share, value):
    return share["low"] <= value <= share["high"]


def test_each_judge_is_measured_against_people_whatever_the_chances_of_their_rows(cli, write):
    write(FRAME, **settings("lax", "sharp", "exact"))
    answer(casekit.load(), FRAME, rows=250)
    result = cli("calibrate", "--json")

    for judge in result["judges"]:
        rejected = FRAME[judge["name"]] != FRAME["label"]
        assert judge["compared"] == 250
        assert covers(judge["sensitivity"], rejected[FRAME["flipped"]].mean())
        assert covers(judge["specificity"], 1 - rejected[~FRAME["flipped"]].mean())
        assert covers(judge["bias"], rejected.mean() - TRUE_RATE)
        assert judge["cost_per_1000"] is None
    lax, sharp, exact = (judge["kappa"] for judge in result["judges"])
    assert lax < sharp < exact == pytest.approx(1)
    assert result["recommended"] == ["exact"]
    assert [(item["label"], item["instead"]) for item in result["conventions"]] == [("Waste", "Trees")]
    assert all(set(example["text"].split()) & set(planted.YARD) for example in result["conventions"][0]["examples"])
    assert sum(item["labels"] for item in result["reliability"]) == 250
    assert "Recommended: 'exact'" in cli("calibrate")


def test_it_says_how_much_of_the_bias_is_house_rules(cli, write):
    frame = FRAME[~FRAME["flipped"]]
    write(frame, **settings("sharp"))
    answer(casekit.load(), frame.assign(truth=frame["sharp"]), rows=150, reason=RULE)
    result, human = cli("calibrate", "--json", status=1), cli("audit", "--json")["human"]

    by_rule = (frame["sharp"] != frame["label"]).mean()
    assert human["corrected"]["rate"] == 0 and result["panel"]["bias"]["rate"] == pytest.approx(by_rule)
    assert result["bias_by_rule"] == human["by_rule"] and covers(human["unsupported"], by_rule)
    assert "House rules" in cli("calibrate", status=1)
    mistakes, rules = casekit.load().headline().summary().lines[:2]
    assert mistakes.startswith("0.0% of recorded labels are mistakes") and "not supported by their text" in rules


def test_gold_says_nothing_of_house_rules():
    study = casekit.from_frame(FRAME, **settings("sharp"))
    give_gold(study, FRAME.sample(100, random_state=0), random=True)
    human = study.headline().human
    assert human.measured and (human.by_rule, human.unsupported, study.calibrate().bias_by_rule) == (None,) * 3


def test_with_too_few_answers_it_says_how_many_more_and_recommends_nothing(cli, write):
    write(FRAME, **settings("lax", "sharp"))
    assert "About 50 more are needed" in cli("calibrate", status=1)

    answer(casekit.load(), FRAME, rows=35)
    result = cli("calibrate", "--json", status=1)
    assert (result["needed"], result["recommended"], result["calibrated"]) == (15, [], False)


def test_rows_that_people_picked_measure_no_judge():
    study = casekit.from_frame(FRAME, **settings("sharp"))
    give_gold(study, FRAME[FRAME["sharp"] != FRAME["label"]])
    result = study.calibrate()

    assert (result.at_random, result.panel.sensitivity.rate) == (0, None)
    assert result.conventions


def test_the_headline_says_whose_word_it_is_and_then_the_panels_bias(cli, write):
    write(FRAME, **settings("sharp"))
    alone = " ".join(cli("audit").split())
    assert "Nobody has checked the panel" in alone and "follow the usual filing" in alone
    assert cli("audit", "--json")["usual_filing"] == pytest.approx(0.4, abs=0.1)

    answer(casekit.load(), FRAME, rows=150)
    result = cli("audit", "--json")
    assert covers(result["human"]["corrected"], TRUE_RATE)
    assert covers(result["bias"], result["unsupported"]["rate"] - TRUE_RATE) and result["bias"]["low"] > 0
    assert covers(result["human"]["left"], FRAME["flipped"].sum() - result["human"]["rejected"])
    assert "so its bias is +" in " ".join(cli("audit").split())

    cli("report")
    assert "Judges against people" in Path("report.html").read_text()


def test_a_panel_that_comes_after_peoples_answers_narrows_their_interval():
    before = casekit.from_frame(FRAME, **settings())
    answer(before, FRAME, rows=80)
    alone = before.headline().human.corrected
    assisted = casekit.from_frame(FRAME, **settings("exact")).headline().human.corrected

    assert assisted.width < 0.8 * alone.width
    assert assisted.low <= TRUE_RATE <= assisted.high


def test_a_judge_is_tested_on_the_labels_as_they_were_before_its_corrections():
    Path("corrected").mkdir()
    study = casekit.from_frame(FRAME, **settings("lax"))
    corrected = casekit.from_frame(study.fix(accept="panel").frame, "corrected", **settings("lax"))
    for each in (study, corrected):
        give_gold(each, FRAME[:200], random=True)

    before, after = (each.calibrate().judges[0] for each in (study, corrected))
    assert (after.sensitivity, after.kappa) == (before.sensitivity, before.kappa)


def test_rejections_without_a_second_look_are_named(cli, write):
    write(FRAME, **settings("sharp"))
    cli("review", "--out", "sheet.csv")
    sheet = pd.read_csv("sheet.csv")
    sheet.assign(**{"class 1": sheet["text"].map(FRAME.set_index("text")["truth"])}).to_csv("sheet.csv", index=False)
    cli("review", "--in", "sheet.csv", "--reviewer", "model")

    assert cli("calibrate", "--json")["second_look"] == FRAME["flipped"][FRAME["text"].isin(sheet["text"])].sum()
    assert "These figures may change" in cli("calibrate")


def weighted():
    """`lax` passes the wrong labels of the heavy rows, which are a quarter of all."""
    heavy = FRAME.index % 4 == 0
    return FRAME.assign(weight=np.where(heavy, 15, 1), lax=FRAME["truth"].mask(heavy, FRAME["label"]))


WEIGHTED = settings("lax") | {"columns": {"id": "id", "weight": "weight"}}


def weighted_sensitivity(frame):
    return np.average(frame["lax"] != frame["label"], weights=frame["weight"] * frame["flipped"])


def test_a_judge_is_measured_by_the_rows_weights():
    frame = weighted()
    study = casekit.from_frame(frame, **WEIGHTED)
    give_gold(study, frame)
    assert study.calibrate().judges[0].sensitivity.rate == pytest.approx(weighted_sensitivity(frame))


def test_weighted_sensitivity_is_covered_where_a_sample_meets_few_heavy_rows():
    frame = weighted()
    covered = 0
    for seed in range(20):
        Path(str(seed)).mkdir()
        study = casekit.from_frame(frame, str(seed), **WEIGHTED)
        give_gold(study, frame.sample(60, random_state=seed), random=True)
        covered += covers(vars(study.calibrate().judges[0].sensitivity), weighted_sensitivity(frame))
    assert covered >= 18
