"""What becomes of the panel's findings once people have measured the rate."""

import numpy as np
import pytest

import casekit
from casekit.audit.contrasts import Sides
from casekit.audit.findings import according_to
from casekit.sampling.estimator import Sample, estimate_unknown
from casekit.stats.intervals import Rate, WeightedCounts, wilson
from tests.support import planted, sheets


def year(panel_is_right=True, rise=0.2, night=0.15, rows=2400):
    """The night shift is worse, and everyone is from July: to the panel, and in truth if it is right."""
    rng = np.random.default_rng(0)
    frame = planted.corpus(rows)
    month = rng.integers(1, 13, rows)
    frame["date"] = [f"2026-{number:02}-15" for number in month]
    frame["shift"] = rng.choice(["day", "late", "night"], rows)
    frame["w"] = rng.lognormal(0, 0.5, rows)
    lot = rng.random(rows)
    other = np.take(planted.CLASSES, frame["label"].map(planted.CLASSES.index) + rng.integers(1, 5, rows), mode="wrap")
    rejected = lot < 0.04 + rise * (month >= 7) + night * (frame["shift"] == "night")
    frame["panel"] = frame["label"].mask(rejected, other)
    frame["truth"] = frame["panel"] if panel_is_right else frame["label"].mask(lot < 0.04, other)
    return frame


def study_of(frame, **columns):
    columns = {"id": "id", "time": "date", **columns}
    judges = [{"name": "panel", "column": "panel"}]
    return casekit.from_frame(frame, classes=planted.CLASSES, columns=columns, judges=judges)


def with_gold(frame, rows, **columns):
    study = study_of(frame, **columns)
    sheets.give_gold(study, frame.sample(rows, random_state=0), random=True)
    return study.audit(by=["shift"])


def said(audit):
    return " ".join(audit.summary().lines)


@pytest.mark.parametrize("columns", [{}, {"weight": "w", "coder": "shift"}])
def test_gold_that_agrees_with_the_panel_keeps_its_findings(columns):
    audit = with_gold(year(), 100, **columns)
    assert [part.name for part in audit.by_people.by_column["shift"] if part.worse] == ["night"]
    assert [part.name for part in audit.coders if part.worse] == (["night"] if columns else [])
    change = audit.changes[0]
    assert (change.name, change.direction, change.since) == (None, "rose", "2026-07")
    assert "no part differs" not in said(audit) and "no rate has changed" not in said(audit)


def test_enough_gold_confirms_them():
    audit = with_gold(year(), 400)
    assert audit.changes[0].according_to == audit.by_people.by_column["shift"][2].according_to == "people"
    assert audit.changes[0].since_from <= "2026-07" <= audit.changes[0].since_to


def test_a_few_blind_answers_leave_them_on_the_panels_word():
    frame = year(rise=0.08, night=0.08)
    study = study_of(frame)
    assert study.audit().changes[0].according_to == "panel"
    sheets.answer(study, frame, rows=40)
    audit = study.audit(by=["shift"])
    [night] = [part for part in audit.by_people.by_column["shift"] if part.worse]
    assert night.according_to == audit.changes[0].according_to == "panel"
    assert said(audit).count("neither confirm nor refute") >= 2


def test_what_people_refute_goes():
    audit = with_gold(year(panel_is_right=False), 600)
    assert not [change for change in audit.changes if change.name is None or change.according_to == "people"]
    assert not any(part.worse for part in audit.by_people.by_column["shift"])


def test_rates_that_lie_apart_are_not_said_to_be_alike():
    frame = planted.corpus(1500)
    is_hard = frame["label"] == "Water"
    lot = np.random.default_rng(1).random((2, len(frame)))
    frame["desk"] = np.where(lot[0] < np.where(is_hard, 0.8, 0.1), "water desk", "front")
    frame["label"] = frame["label"].mask(is_hard & (lot[1] < 0.4), "Roads")
    lines = said(casekit.from_frame(frame, **planted.PLAIN).audit(by=["desk"]))
    assert "“water desk” has a higher rate than “front”" in lines and "no part differs" not in lines


def test_a_rise_that_only_people_see_is_given_a_range_of_months():
    frame = year()
    study = casekit.from_frame(frame, classes=planted.CLASSES, columns={"id": "id", "time": "date"}, judges=[])
    sheets.give_gold(study, frame.sample(300, random_state=0), random=True)
    audit = study.audit()
    change = audit.changes[0]
    assert change.since_from <= "2026-07" <= change.since_to and change.according_to == "people"
    assert f"from {change.since_from} to {change.since_to}, most likely {change.since}" in said(audit)


@pytest.mark.parametrize("panel_is_right", [True, False])
@pytest.mark.parametrize("skew", [0, 0.8])
def test_people_seldom_confirm_a_false_finding_or_refute_a_true_one(panel_is_right, skew):
    """On the estimator itself, with the panel's word as its prediction and two labels a text that err together."""
    rng = np.random.default_rng(0)
    text = np.arange(2000) // 2
    side = text % 2
    words = []
    for _ in range(200):
        weight = rng.lognormal(0, skew, 1000)[text]
        lot = rng.random(1000)[text]
        rejected = lot < 0.08 + 0.17 * side
        wrong = rejected if panel_is_right else lot < 0.08
        drawn = (rng.permutation(1000) < 150)[text]
        chance = np.full(2000, 0.15)
        sample = Sample(text, np.where(rejected, 0.8, 0.03), chance, drawn, 1.0 * ~drawn, 1 / chance, weight)
        totals = estimate_unknown(sample, 1.0 * wrong * drawn, side, 2) + np.bincount(side, weight * wrong * drawn)
        panel = WeightedCounts.of(rejected, weight, side, 2, text)
        by_people = Sides(tuple(map(Rate.of, *(totals / panel.weight))), panel.size)
        by_panel = Sides(tuple(map(Rate.of, panel.rate, *wilson(panel.rate, panel.size))), panel.size)
        words.append(according_to(by_panel, by_people, 0.05))
    right, mistaken = ("people", None) if panel_is_right else (None, "people")
    assert words.count(mistaken) <= 10 and words.count(right) >= 40
