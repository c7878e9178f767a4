"""The rate that people's answers give."""

from pathlib import Path

import pandas as pd
import pytest

import casekit
from tests.support import planted
from tests.support.planted import PLAIN, several
from tests.support.sheets import answer
from tests.support.truth import holds


@pytest.mark.parametrize("drawn_before", [True, False])
def test_rows_fixed_first_count_exactly_and_the_draw_estimates_the_rest(drawn_before):
    frame = planted.corpus(1000, flips=0.15)
    study = casekit.from_frame(frame, **PLAIN)
    if drawn_before:
        study.review_out("still-out.csv", rows=100)
    answer(study, frame, "fix.csv", worst=200)
    answer(study, frame, rows=100)
    rate = study.headline().human.corrected
    assert rate.rate == rate.low == pytest.approx(frame["flipped"].mean())


def test_peoples_headline_is_the_only_one_and_what_they_contradict_is_gone(cli, write):
    frame = planted.corpus(600, flips=0.05)
    write(frame.assign(truth=frame["truth"].mask(frame["native"] == "Water 1", "Noise")), **planted.GROUPED)
    assert cli("audit", "--json")["suspect_mappings"][0]["native"] == "Water 1"
    answer(casekit.load(), frame, rows=100)
    audit, said = cli("audit", "--json"), cli("audit") + cli("report") + Path("report.html").read_text()
    assert f"{audit['human']['corrected']['rate']:.1%} of recorded" in said and not audit["suspect_mappings"]
    assert f"{audit['unsupported']['rate']:.1%} of recorded" not in said


def test_every_sheet_counts_whatever_its_seed():
    frame = planted.corpus(2000, flips=0.2)
    study = casekit.from_frame(frame, **PLAIN)
    first = answer(study, frame, rows=190)
    before = study.headline().human.corrected
    study.review_out("out.csv", rows=100, seed=7)
    assert vars(study.headline().human.corrected) == pytest.approx(vars(before))
    second = answer(study, frame, "second.csv", first=60, rows=100, seed=7)
    human = study.headline().human
    assert human.reviewed == first + second and human.corrected.width < before.width and holds(human.corrected, frame)


def test_people_review_whole_rows():
    frame = several(600, wrong=0.3)
    study = casekit.from_frame(frame, classes=planted.CLASSES, judges=planted.JUDGE)
    answers, labels = answer(study, frame, rows=100), frame["label"].map(len).sum()
    human = study.headline().human
    assert 80 < answers == human.reviewed == human.at_random < 120
    assert human.corrected.low < (frame["fate"] == "extra").sum() / labels < human.corrected.high
    answer(study, frame.assign(truth="none"), "worst.csv", worst=5)
    study.fix("b.jsonl")
    fixed = pd.read_json("b.jsonl", lines=True).query("casekit_source == 'human'")
    assert len(fixed) > 5 and fixed["label"].map(set).equals(fixed["truth"].str.split("|").map(set))
