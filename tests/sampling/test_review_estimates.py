"""The rate that people's answers give."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import casekit
from benchmarks.product.learning import Reviewer
from casekit.judges.people import People
from casekit.loading import read_evidence
from casekit.sampling.aligned import AlignedSample
from casekit.store.store import Store
from tests.support import planted
from tests.support.planted import PLAIN, several
from tests.support.sheets import answer
from tests.support.truth import corrected, holds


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


@pytest.mark.slow
@pytest.mark.parametrize("plan", ["stop at a width", "measure, fix, measure", "fix the file between rounds"])
def test_coverage_however_a_reviewer_goes_about_it(plan):
    """The panel misses a policy that the answers then teach, so the fix queue depends on the sample."""
    frame = planted.corpus(800, yard=0.08, flips=0.08).replace({"truth": {"Waste|Trees": "Trees"}})
    frame["panel"] = frame["label"].mask(frame["flipped"], frame["truth"])
    settings = {"classes": planted.CLASSES, "judges": [{"column": "panel"}]}

    def evidence(rows):
        return read_evidence(casekit.from_frame(rows, **settings).corpus, Store(Path("unused")))

    start, covered = evidence(frame.assign(panel=frame["panel"].mask(frame.index % 2 == 0, frame["label"]))), []
    for seed in range(60):
        reviewer, now = Reviewer(start, [[name] for name in frame["truth"]]).draw(400, seed), frame
        reviewer.measure(40)
        if plan == "stop at a width":
            while reviewer.evidence.review.survey.overall.unsupported.width > 0.13:
                reviewer.measure(15)
        else:
            reviewer.fix(60)
            if plan == "fix the file between rounds":
                verdict = np.where(reviewer.evidence.people.votes.unsupported, "unsupported", "")
                now, before = corrected(frame, frame.assign(verdict=verdict), "relabel"), reviewer.evidence
                after = evidence(now)
                draw = AlignedSample(before.review_draw.draw, after.corpus)
                reviewer.evidence = replace(after, people=People(reviewer.reviews, after.corpus), review_draw=draw)
            reviewer.measure(60)
        covered.append(holds(reviewer.evidence.review.survey.overall.unsupported, now))
    assert np.mean(covered) >= 0.92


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
