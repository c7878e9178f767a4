"""An equal share of the sample for each group: the shares, and the intervals of the groups and of the whole."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import casekit
from casekit.errors import InputError
from casekit.sampling.frame import Frame
from casekit.sampling.queue import SampleQueue
from casekit.sampling.selection import Selection
from casekit.sampling.survey import Survey
from casekit.stats.votes import count_votes
from casekit.store.design import Design
from tests.support import page, planted

CITIES = [900, 300, 80, 20]
GROUPED = {"classes": planted.CLASSES, "columns": {"id": "id", "group": "city"}}


def cities(sizes=CITIES, rates=(0.05, 0.2, 0.4, 0.6)):
    """Each city has just its rate of wrong labels."""
    rng = np.random.default_rng(0)
    frame = planted.corpus(sum(sizes)).assign(city=np.repeat([f"city {i:03}" for i in range(len(sizes))], sizes))
    wrong = np.concatenate([rng.permutation(n) < round(rate * n) for n, rate in zip(sizes, rates, strict=True)])
    other = dict(zip(planted.CLASSES, np.roll(planted.CLASSES, 1).tolist(), strict=True))
    return frame.assign(label=frame["label"].mask(wrong, frame["label"].map(other)), flipped=wrong)


def simulated(frame, steps, folder, runs, returned=1.0):
    """For each run, the rate and its bounds: of the whole, and then of each city. A step is (texts, each_group)."""
    study = casekit.from_frame(frame, folder, **GROUPED, judges=planted.JUDGE)
    corpus, [judge] = study.corpus, study._workspace.evidence().panel.voters
    nothing = np.zeros(len(frame), dtype=bool)
    empty = Selection(Design("panel"), Frame.of(corpus, ()), nothing, nothing)
    rng = np.random.default_rng(0)
    useless = rng.beta(1, 5, len(frame))
    found = []
    for seed in range(runs):
        queue = SampleQueue.ahead_of(empty, useless, seed)
        for texts, each_group in steps:
            queue = SampleQueue(queue.design, queue.frame, each_group)
            queue = queue.assigning(queue.first(texts), "[]")
        answered = queue.frame.assigned(queue.design) & (rng.random(len(frame)) < returned)
        voters = [judge.only_on(answered)]
        votes = count_votes(voters, queue.frame.code, len(planted.CLASSES))
        survey = Survey(Selection(queue.design, queue.frame, answered, answered), voters, votes)
        parts = [survey.overall, *survey.rates(*queue.frame.facet("group"))]
        found.append([[part.unsupported.rate, part.unsupported.low, part.unsupported.high] for part in parts])
    return np.array(found, dtype=float).transpose(2, 0, 1)


# Small groups err most, and so a rate that was not weighted would be far too high.
MANY = [600, *[12] * 20, *[3] * 200], [0.05, *[0.25] * 20, *[2 / 3] * 200]
HARD_CASES = {
    "rates that differ, and a tiny group": (CITIES, [0.05, 0.2, 0.4, 0.6], [(120, True)], 1),
    "few events": (CITIES, [0.02, 0, 0.0125, 0.05], [(120, True)], 1),
    "more groups than answers": (*MANY, [(100, True)], 1),
    "only the largest errs": (CITIES, [0.4, 0.01, 0, 0], [(120, True)], 1),
    "only the small ones err": (CITIES, [0.002, 0.5, 0.9, 0.9], [(60, True)], 1),
    "levelled up": (CITIES, [0.05, 0.2, 0.4, 0.6], [(120, False), (120, True)], 1),
    "gone on without": (CITIES, [0.05, 0.2, 0.4, 0.6], [(80, True), (120, False)], 1),
    "stopped midway": (CITIES, [0.05, 0.2, 0.4, 0.6], [(120, True)], 0.5),
    "many groups, levelled a little": (*MANY, [(100, False), (70, True)], 1),
    "one large group among a hundred": ([3000, *[10] * 100], [0.4, *[0] * 100], [(150, True)], 1),
    "two answers a group": (*MANY, [(450, True)], 1),
}


@pytest.mark.parametrize(
    "case", [pytest.param(case, marks=[pytest.mark.slow] * (i > 0)) for i, case in enumerate(HARD_CASES)]
)
def test_the_whole_and_each_group_are_covered(case, tmp_path, runs=80):
    sizes, rates, steps, returned = HARD_CASES[case]
    frame = cities(sizes, rates)
    truth = np.array([frame["flipped"].mean(), *frame.groupby("city")["flipped"].mean()])
    rate, low, high = simulated(frame, steps, tmp_path, runs, returned)
    covered = ((low <= truth + 1e-9) & (truth - 1e-9 <= high)).sum(axis=0)
    with_a_rate = np.isfinite(rate).sum(axis=0)
    assert with_a_rate[: 5 if sizes == CITIES and returned == 1 else 1].min() == runs
    assert binom.cdf(covered, with_a_rate, 0.95).min() > 0.005, covered
    assert rate[:, 0].mean() == pytest.approx(truth[0], abs=3 * rate[:, 0].std() / runs**0.5)


def shares(audit):
    return [group.judged for group in (audit.by_people or audit).by_group]


def is_covered(audit, frame):
    rate = audit.measured_rate
    return rate.low <= (frame["label"] != frame["truth"]).mean() <= rate.high


def by_sheet(study, frame, path, filled=None, **options):
    study.review_out(path, **options)
    sheet = pd.read_csv(path, dtype=str)
    truth = sheet["text"].map(dict(zip(frame["text"], frame["truth"], strict=True)))
    sheet.assign(**{"class 1": truth[:filled]}).to_csv(path, index=False)
    study.review_in(path, reviewer="model")
    return study.audit()


def test_audit_names_the_option_which_then_levels_the_groups_up(tmp_path):
    frame = cities()
    study = casekit.from_frame(frame, tmp_path, **GROUPED)
    plain = by_sheet(study, frame, tmp_path / "1.csv", rows=40)
    assert "--each-group" in " ".join(plain.summary().lines)

    half = by_sheet(study, frame, tmp_path / "2.csv", 20, rows=100, each_group=True)
    assert np.ptp(shares(half)[1:]) <= 1 and shares(half)[0] == shares(plain)[0]
    level = by_sheet(study, frame, tmp_path / "3.csv", rows=65, each_group=True)
    assert shares(level) == [35, 35, 35, 20] and is_covered(level, frame)
    assert "--each-group" not in " ".join(level.summary().lines)


def test_the_page_takes_turns_and_can_go_on_without(tmp_path):
    frame = cities()
    study = casekit.from_frame(frame, tmp_path, **GROUPED)
    with page.opened(study, each_group=True) as session:
        page.answer_on(session, page.truthful(frame), 32)
        assert "78 more answers" in page.settled(session).standings["measure"].said
    assert shares(study.audit()) == [8] * 4
    with page.opened(study) as session:
        page.answer_on(session, page.truthful(frame), 10)
    assert shares(audit := study.audit())[0] > 14 and is_covered(audit, frame)


def test_a_panel_buys_only_what_the_shares_lack(tmp_path, vendor):
    frame = cities([400, 100, 40, 10])
    truth = dict(zip(frame["text"], frame["truth"], strict=True))
    vendor.answer = lambda text: json.dumps({"labels": [truth[text]]})

    def study(frame):
        return casekit.from_frame(frame, tmp_path, **GROUPED, judges=[vendor.judge()])

    options = {"sample": 70, "each_group": True, "keep_going": True}
    plan = study(frame).plan(**options)
    assert plan.calls == 70 and plan.interval_width > study(frame).plan(sample=70).interval_width
    assert study(frame).judge(**options, yes=True).calls == 70
    assert shares(study(frame).audit()) == [20, 20, 20, 10]
    assert study(frame).plan(**options).calls == 0

    renamed = frame.replace({"city": {"city 000": "capital"}})
    assert study(renamed).plan(**options).calls == 0
    without_one = frame[frame["city"] != "city 001"]
    assert study(without_one).plan(**options).calls == 20
    assert study(frame).plan(**options | {"sample": 100}).calls == 30


def test_a_new_group_gets_its_share_first(tmp_path):
    frame = cities()
    earlier = frame[frame["city"] != "city 002"]
    by_sheet(casekit.from_frame(earlier, tmp_path, **GROUPED), frame, tmp_path / "1.csv", rows=45, each_group=True)
    study = casekit.from_frame(frame, tmp_path, **GROUPED)
    audit = by_sheet(study, frame, tmp_path / "2.csv", rows=15, each_group=True)
    assert shares(audit) == [15] * 4 and is_covered(audit, frame)


def test_a_sample_from_before_the_groups_were_named_is_renewed(tmp_path):
    frame = cities()
    ungrouped = casekit.from_frame(frame.drop(columns="city"), tmp_path, classes=planted.CLASSES)
    with pytest.raises(InputError, match=r"columns\.group"):
        ungrouped.review_out(tmp_path / "1.csv", each_group=True)
    by_sheet(ungrouped, frame, tmp_path / "1.csv", rows=40)

    study = casekit.from_frame(frame, tmp_path, **GROUPED)
    before = shares(study.audit())
    audit = by_sheet(study, frame, tmp_path / "2.csv", rows=60, each_group=True)
    assert np.subtract(shares(audit), before).tolist() == [15] * 4 and is_covered(audit, frame)


def test_a_text_in_two_groups_is_asked_once_for_the_smaller(tmp_path):
    frame = cities()
    copies = frame[:40].assign(city="copies", id="copy " + frame["id"][:40])
    frame = pd.concat([frame, copies], ignore_index=True)
    study = casekit.from_frame(frame, tmp_path, **GROUPED, judges=planted.JUDGE)
    study.judge(sample=100, each_group=True)
    assert shares(audit := study.audit()) == [40, 20, 20, 20, 20] and is_covered(audit, frame)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["weights", "coders", "several labels"])
def test_other_kinds_of_corpus(kind, tmp_path):
    frame = cities([400, 100, 40, 10])
    columns = {"id": "id", "group": "city"}
    if kind == "weights":
        frame["weight"] = np.where(frame["city"] == "city 002", 20, 1 + np.arange(len(frame)) % 3)
        columns["weight"] = "weight"
    elif kind == "coders":
        frame = pd.concat([frame.assign(coder="a"), frame.assign(coder="b", label=frame["truth"])], ignore_index=True)
        frame["id"] += frame["coder"]
        columns["coder"] = "coder"
    else:
        frame = planted.several(len(frame), wrong=0.3).assign(city=frame["city"])
    study = casekit.from_frame(frame, tmp_path, classes=planted.CLASSES, columns=columns, judges=planted.JUDGE)
    study.judge(sample=100, each_group=True)
    audit = study.audit()
    rows = study.rows().query("verdict != 'unjudged'")
    assert frame[frame["id"].isin(rows["id"])].groupby("city")["text"].nunique().tolist() == [30, 30, 30, 10]

    whole = study.judge().unsupported.rate
    assert audit.unsupported.low < whole < audit.unsupported.high


@pytest.mark.slow
def test_a_run_that_its_cap_stopped_goes_on(cli, write, vendor):
    frame = cities([400, 100, 40, 10])
    truth = dict(zip(frame["text"], frame["truth"], strict=True))
    vendor.answer = lambda text: json.dumps({"labels": [truth[text]]})
    write(frame, **GROUPED, judges=[vendor.judge()])
    command = "judge", "--sample", 100, "--each-group", "--keep-going", "--json"
    cost = cli(*command, "--dry-run")["cost"]
    stopped = cli(*command, "--max-cost", cost / 4, status=1)
    assert 30 < stopped["calls"] < 70
    assert stopped["unsupported"]["rate"] and not stopped["unknown"] and min(shares(casekit.load().audit())) > 0
    assert cli(*command, "--yes")["calls"] == 100 - stopped["calls"]
    assert shares(casekit.load().audit()) == [30, 30, 30, 10]


@pytest.mark.slow
def test_an_edited_mapping_keeps_the_sample(tmp_path):
    frame = cities()
    frame.loc[frame.index % 10 == 0, "label"] = "Misc"

    def study(misc):
        return casekit.from_frame(frame, tmp_path, **GROUPED, mapping={"Misc": misc})

    by_sheet(study("Waste"), frame, tmp_path / "1.csv", rows=110, each_group=True)
    audit = by_sheet(study("Trees"), frame, tmp_path / "2.csv", rows=30, each_group=True)
    assert is_covered(audit, frame.replace({"Misc": "Trees"})) and shares(audit) == [40, 40, 40, 20]
