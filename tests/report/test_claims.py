"""Each sentence on the report's first screen follows from its tables, and doing what it advises changes something."""

import itertools
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import casekit
from casekit.store.log import RULE
from tests.conftest import SHARED
from tests.support import planted, sheets, trades
from tests.support.packages import KEYWORDS
from tests.support.report_page import numbers, read, table, words

SHAPES = ["plain", "weights", "several", "codebook"]
JUDGES = ["none", "local", "sample", "panel"]
PEOPLE = ["nobody", "gold", "blind", "settled", "rules", "fixed"]
STATES = [state for state in itertools.product(SHAPES, JUDGES, PEOPLE) if state[:2] != ("codebook", "local")]
# These have each kind of judge and of answer. The slow tests add some others, and the fuzz profile all.
QUICK = [
    ("plain", "panel", "settled"),
    ("plain", "none", "blind"),
    ("plain", "local", "nobody"),
    ("plain", "sample", "rules"),
    ("weights", "sample", "gold"),
    ("several", "panel", "blind"),
    ("several", "sample", "settled"),
    ("codebook", "panel", "fixed"),
]
MORE = [state for state in STATES[:: 1 if os.environ.get("HYPOTHESIS_PROFILE") == "fuzz" else 11] if state not in QUICK]


def generated(shape, judges, people):
    """The panel is biased: it rejects every label of one class, which people keep."""
    seed = STATES.index((shape, judges, people))
    rng = np.random.default_rng(seed)
    rows, wrong = int(rng.integers(200, 300)), rng.uniform(0.05, 0.3)
    settings = {"classes": planted.TOPICS, "columns": {"id": "id"}}
    if shape == "codebook":
        trades.codebook().to_csv("book.csv", index=False)
        frame, settings = trades.ads(rows, seed, wrong), {"rubric": "book.csv", "columns": {"id": "id"}, "strip": False}
    elif shape == "several":
        frame = planted.several(rows, seed, wrong)
        frame["label"], settings["separator"] = frame["label"].str.join("|"), "|"
    else:
        frame = planted.corpus(rows, seed, flips=wrong)
    frame["panel"] = frame["truth"].replace("Noise", "Roads", regex=True)
    frame = frame[["id", "text", "label", "truth", "panel"]].assign(weight=rng.integers(1, 6, rows))
    if shape == "weights":
        settings["columns"]["weight"] = "weight"
    Path("ours.py").write_text(KEYWORDS)
    kinds = {"none": [], "local": [{"plugin": "./ours.py", "role": "screen"}]}
    settings["judges"] = kinds.get(judges, [{"name": "model", "column": "panel"}])

    study = casekit.from_frame(frame, **settings)
    if judges in ("local", "sample"):
        study.judge(sample=120 if judges == "sample" else None)
    if people == "gold":
        sheets.give_gold(study, frame.sample(80, random_state=seed), random=True)
    elif people == "blind":
        sheets.answer_once(study, frame, rows=80)
    elif people != "nobody":
        sheets.answer(study, frame, rows=80, reason=RULE if people == "rules" else None)
    if people == "fixed":
        study = casekit.from_frame(study.fix().frame, **settings)
    return study, frame


def count(pattern, text):
    return (numbers(pattern, text) or [0])[0]


def check_the_sentences(audit, rows, page):
    top = words(page.css_first("#findings"))
    classes = table(page, r"By class(?!, summed)")
    confirmed, suspected = (rows[rows["standing"] == word] for word in ("confirmed", "suspected"))
    waiting = int((suspected["source"] == "human").sum())
    assert count(r"confirmed (\d+) as wrong", top) == audit.confirmed == len(confirmed)
    assert count(r"(\d+) labels? \w+ suspected", top) == audit.suspected == len(suspected)
    assert count(r"of which (\d+) waits? for a second look", top) == waiting
    for word, labels in {"confirmed": confirmed, "suspected": suspected}.items():
        assert sum(map(int, classes.get(word, []))) == len(labels) == len(page.css(f"#rows tr[data-verdict={word}]"))
    assert "undecided" not in [words(header) for header in page.css("#rates th")], "that word is a row's verdict"

    if rate := audit.measured_rate:
        assert f"{rate.rate:.1%}" in top and "may not hold" not in top
        assert count(r"is (?:about )?(\d+) of the \d+ labels", top) == audit.wrong.estimate
        assert audit.weighted_by or audit.wrong.low <= max(audit.confirmed, rate.low * audit.labels + 1)
        if left := numbers(r"about (\d+) (?:is|are) still to be found", top):
            assert left[0] + audit.confirmed == audit.wrong.estimate
    else:
        assert "not measured yet" in top
    if audit.bias:
        assert f"panel rejects {audit.unsupported.rate:.1%}" in top and f"{100 * audit.bias.rate:+.1f} points" in top
    if audit.calibrated:
        assert audit.confirmed + audit.suspected <= audit.wrong.high
        others = rows[(rows["source"] != "human") & (rows["standing"] == "") & (rows["cause"] != "policy")]
        assert not (suspected["p_wrong"][suspected["source"] != "human"] < others["p_wrong"].max()).any()

    for line in page.css(".worst"):
        [part] = classes[classes["class"] == words(line.css_first("span"))].to_dict("records")
        assert part.get("unsupported") != "0.0%"
        for word in ("confirmed", "suspected"):
            assert count(rf"(\d+) {word}", words(line)) == int(part.get(word, 0))


def follow_the_advice(study, frame, audit, page):
    """`fix` changes no input, so it goes first. Each sheet is then made before the answers to the next are in."""
    advice = " ".join(words(title) for title in page.css("#actions > ol > li > b"))
    assert count(r"Correct (\d+) rows?", advice) == (fixed := study.fix()).changed
    assert count(r"Give (\d+) rows? a second look", advice) == fixed.second_look
    assert ("Measure the rate" in advice) == (not audit.measured)

    if checks := count(r"check the (?:other )?(\d+) suspected", advice):
        rows = study.rows()
        assert checks == ((rows["standing"] == "suspected") & (rows["source"] != "human")).sum()
        assert study.review_out("worst.csv", worst=checks)
    if fixed.second_look:
        assert sheets.answer_once(study, frame, "again.csv", queue="second-look") == fixed.second_look
        assert study.fix().changed > fixed.changed
    elif not audit.measured:
        sheets.answer_once(study, frame, "measure.csv", rows=50)
        assert study.headline().measured
    elif checks:
        sheets.answer_once(study, frame, "checks.csv", worst=checks)
        assert study.fix().changed > fixed.changed


@pytest.mark.parametrize(
    "state", [*QUICK, *(pytest.param(state, marks=pytest.mark.slow) for state in MORE)], ids="-".join
)
def test_the_first_screen_holds_and_its_advice_works(state):
    study, frame = generated(*state)
    audit, page = study.report("report.html"), read()
    check_the_sentences(audit, study.rows(), page)
    follow_the_advice(study, frame, audit, page)


def test_people_clear_a_class_that_the_panel_rejects_and_its_verdicts_stay():
    study, frame = generated("plain", "panel", "settled")
    audit, rows = study.report("report.html"), study.rows()
    kept = rows[(frame["truth"] == "Noise") & (frame["label"] == "Noise") & (rows["source"] == "panel")]

    assert len(kept) > 15 and set(kept["verdict"]) == {"unsupported"} and set(kept["support"]) == {0}
    assert (kept["standing"] == "suspected").sum() <= 2
    assert audit.unsupported.rate > audit.human.corrected.high


def test_the_chart_names_the_classes_with_errors_however_few_their_rows():
    frame = planted.corpus(300).groupby("label").head(40)
    frame = pd.concat([frame.query("label in ['Waste', 'Trees']"), frame.query("label == 'Roads'")[:6]])
    frame = pd.concat([frame, planted.corpus(40, seed=1).query("label == 'Water'")[:3]], ignore_index=True)
    frame.loc[[80, 81, 86, 87], "truth"] = "Noise"
    casekit.from_frame(frame, **planted.PLAIN).report("report.html")
    chart = read().css_first("#rates svg")

    assert "Roads" in chart.text() and "Water" in chart.text()
    assert len({dot.attributes["cx"] for dot in chart.css("circle")}) == 2


@pytest.mark.slow
@pytest.mark.shared
def test_on_uk_acts_the_advice_agrees_with_the_number_of_wrong_labels():
    frame = pd.read_csv(SHARED / "panels/uk-acts.csv", dtype=str).rename(columns={"gold": "truth"})
    models = ["gpt-4.1-mini-2025-04-14", "claude-3-5-haiku-20241022", "gemini-2.0-flash"]
    judges = [{"name": f"judge{n}", "column": column} for n, column in enumerate(models)]
    study = casekit.from_frame(frame, classes=sorted(set(frame["truth"])), columns={"id": "id"}, judges=judges)
    sheets.answer(study, frame, rows=150)
    audit, rows = study.report("report.html"), study.rows()

    assert audit.wrong.low <= audit.probably_wrong <= audit.wrong.high < (rows["verdict"] == "unsupported").sum() / 2
    assert (frame["label"] != frame["truth"])[rows["standing"] == "suspected"].mean() > 0.6
