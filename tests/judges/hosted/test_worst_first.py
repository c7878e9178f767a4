"""`judge --worst`."""

import json
from collections import Counter
from pathlib import Path

import pytest

import casekit
from casekit.errors import InputError
from casekit.store.store import Store
from tests.support import page, planted
from tests.support.packages import KEYWORDS
from tests.support.vendor import Vendor


@pytest.fixture
def frame(vendor):
    frame = planted.corpus(800, flips=0.1)
    truth = dict(zip(frame["text"], frame["truth"], strict=True))
    vendor.answer = lambda text: json.dumps({"labels": [truth[text]]})
    return frame


@pytest.fixture
def study(frame, vendor):
    return casekit.from_frame(
        frame, classes=planted.CLASSES, judges=[vendor.judge(price={"input": 100, "output": 100})]
    )


@pytest.mark.parametrize("batch", [False, True])
def test_it_is_planned_consented_to_once_and_finds_the_wrong_labels(study, frame, vendor, batch):
    plan, asked = study.plan(worst=120, batch=batch), []
    with pytest.raises(InputError, match="Nothing was sent. To make 220 calls"):
        study.judge(worst=120, batch=batch)
    run = study.judge(worst=120, batch=batch, confirm=lambda plans: not asked.append(plans[0].calls))

    assert "first asks 100 random texts" in " ".join(plan.notes)
    assert [plan.calls] == asked == [run.calls] == [vendor.asked.total()] == [220]
    assert run.worst_first.found >= 0.95 * frame["flipped"].sum()
    assert run.worst_first.found / len(frame) <= run.unsupported.low <= frame["flipped"].mean() <= run.unsupported.high
    assert study.fix(accept="panel").changed == run.worst_first.found


def test_picked_rows_change_no_floor_and_need_no_second_sample(study, vendor):
    before = study.judge(sample=100, yes=True).floors.judges[0]
    assert "random texts" not in " ".join(study.plan(worst=60).notes)
    after = study.judge(worst=60, yes=True).floors.judges[0]

    assert vendor.asked.total() == 160
    assert (after.answered, after.status) == (before.answered, before.status)
    assert after.recorded_acceptance == pytest.approx(before.recorded_acceptance, abs=0.01)


def test_one_cap_holds_over_the_rounds_and_the_same_command_resumes(study, vendor):
    capped = study.judge(worst=120, max_cost=1.7)
    assert capped.cost <= 1.7 and not capped.ok and capped.worst_first.to_follow
    assert vendor.asked.total() + study.plan(worst=120).calls == 220

    assert study.judge(worst=120, yes=True).ok
    assert vendor.asked.total() == len(vendor.asked) == 220
    assert study.plan(worst=120).calls == 120, "a run that is over is followed by a new one"


def test_a_batch_that_is_left_at_the_vendor_is_not_bought_twice(study, vendor):
    vendor.finished = False
    assert not study.judge(worst=60, yes=True, batch=True, wait=False).ok
    vendor.finished = True
    assert study.judge(worst=60, yes=True, batch=True).ok
    assert vendor.asked.total() == 160


def test_a_judge_that_fails_its_floors_is_not_paid_for_the_worst(study, vendor):
    vendor.answer = lambda text: json.dumps({"labels": list(planted.CLASSES)})
    assert not study.judge(worst=200, yes=True).ok
    assert vendor.asked.total() == 100


def test_nor_is_it_paid_by_the_next_run_beside_a_good_judge(frame, vendor):
    with Vendor() as lenient:
        lenient.answer = lambda text: json.dumps({"labels": list(planted.CLASSES)})
        study = casekit.from_frame(frame, classes=planted.CLASSES, judges=[vendor.judge(), lenient.judge(name="bad")])
        study.judge(worst=40, yes=True)
        study.judge(worst=20, yes=True)
    assert (vendor.asked.total(), lenient.asked.total()) == (160, 100)


def test_rows_that_split_the_panel_follow_those_that_it_rejects_in_the_fix_queue():
    frame = planted.corpus(300, flips=0.1)
    frame = frame.assign(second=frame["truth"])
    split = frame.index[frame["flipped"]][:3]
    frame.loc[split, "second"] = frame["label"]
    judges = [*planted.JUDGE, {"name": "second", "column": "second"}]
    with page.opened(casekit.from_frame(frame, classes=planted.CLASSES, judges=judges), 0) as session:
        shown = [text for text, _ in page.answer_on(session, page.truthful(frame), frame["flipped"].sum(), "fix")]
    assert set(shown[-3:]) == set(frame["text"][split])


def test_a_judge_that_is_added_later_finishes_with_the_sample(study, frame, vendor):
    study.judge(worst=40, yes=True)
    judges = [vendor.judge(), vendor.judge("anthropic")]
    run = casekit.from_frame(frame, classes=planted.CLASSES, judges=judges).judge(sample=100, yes=True)
    assert run.ok and run.measured and run.calls == 100


def test_the_log_says_why_each_text_was_asked_about(study, tmp_path):
    study.judge(worst=40, yes=True)
    answers = Store(tmp_path / ".casekit").log.of_judge("openai").values()
    assert Counter(answer.why for answer in answers) == {"random": 100, "worst": 40}
    assert {answer.shown for answer in answers} == {tuple(planted.CLASSES)}


def test_a_plug_in_and_a_hosted_judge_share_a_store(frame, vendor):
    Path("ours.py").write_text(KEYWORDS)
    study = casekit.from_frame(frame, classes=planted.TOPICS, judges=[{"plugin": "./ours.py"}, vendor.judge()])
    assert len(study.judge(worst=20, yes=True).voters) == 2
