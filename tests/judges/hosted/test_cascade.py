"""`judge --worst` asks the cheapest judge first."""

import json
from contextlib import ExitStack

import numpy as np
import pytest

import casekit
from tests.support import planted
from tests.support.vendor import Vendor

PRICES = {"dear": 600, "cheap": 100, "middle": 400}
RANDOM, WORST = 100, 150


@pytest.fixture
def frame():
    return planted.corpus(600, flips=0.1)


@pytest.fixture
def servers(frame):
    truth = dict(zip(frame["text"], frame["truth"], strict=True))
    with ExitStack() as stack:
        servers = {name: stack.enter_context(Vendor()) for name in PRICES}
        for server in servers.values():
            server.answer = lambda text: json.dumps({"labels": [truth[text]]})
        yield servers


@pytest.fixture
def study(frame, servers):
    judges = [servers[name].judge(name=name, price={"input": price, "output": price}) for name, price in PRICES.items()]
    return casekit.from_frame(frame, classes=planted.CLASSES, judges=judges)


def calls(servers):
    return {name: server.asked.total() for name, server in servers.items()}


@pytest.mark.parametrize("batch", [False, True])
def test_dearer_judges_read_only_what_is_still_open(study, frame, servers, batch):
    plan, run = study.plan(worst=WORST, batch=batch), study.judge(worst=WORST, yes=True, batch=batch)

    asked = calls(servers)
    assert (asked["cheap"], asked["dear"]) == (RANDOM + WORST, RANDOM)
    assert asked["middle"] < RANDOM + WORST / 2
    assert plan.calls < plan.most_calls == run.calls + run.calls_saved == 3 * (RANDOM + WORST)
    assert plan.cost < plan.most_cost and run.saved > run.cost / 2

    assert run.ok and {judge.status for judge in run.floors.judges} == {"certified"}
    assert run.worst_first.found >= 0.95 * frame["flipped"].sum()
    assert run.unsupported.low <= frame["flipped"].mean() <= run.unsupported.high
    assert study.fix(accept="panel").changed == run.worst_first.found


def test_the_cheapest_judges_false_rejections_are_outvoted(study, frame, servers):
    right = set(frame["text"][~frame["flipped"] & (frame.index % 8 == 0)])
    honest = servers["cheap"].answer
    servers["cheap"].answer = lambda text: '{"labels": []}' if text in right else honest(text)
    study.judge(worst=WORST, yes=True)

    assert right & set(servers["cheap"].asked) <= set(servers["dear"].asked)
    assert not (study.rows()["verdict"] == "unsupported")[~frame["flipped"]].any()


def test_a_row_that_one_judge_let_pass_is_not_settled_and_can_be_drawn(study, frame, servers):
    """The cheapest judge accepts every label of the doubtful rows, and is right about the random ones."""
    study.judge(sample=RANDOM, yes=True)
    label = dict(zip(frame["text"], frame["label"], strict=True))
    servers["cheap"].answer = lambda text: json.dumps({"labels": [label[text]]})
    run = study.judge(worst=WORST, yes=True)

    passed = set(servers["cheap"].asked) - set(servers["middle"].asked)
    assert run.worst_first.passed == len(passed) > 0
    assert run.unsupported.low <= frame["flipped"].mean() <= run.unsupported.high
    assert run.worst_first.found >= 0.9 * frame["flipped"].sum(), "they still looked wrong, and so went on"

    study.judge(sample=300, yes=True)
    assert passed & set(servers["dear"].asked)
    assert max(servers["cheap"].asked.values()) == 1


def test_a_capped_run_resumes_where_it_stopped(study, servers):
    study.judge(sample=RANDOM, yes=True)
    capped = study.judge(worst=WORST, max_cost=1.5)
    assert capped.cost <= 1.5 and not capped.ok

    assert study.judge(worst=WORST, yes=True).ok
    assert calls(servers)["cheap"] == RANDOM + WORST
    assert all(max(server.asked.values()) == 1 for server in servers.values())
    assert not np.any(study.rows()["verdict"] == "undecided")


def test_the_next_judge_steps_in_where_the_cheapest_has_no_answer(study, frame, servers):
    wrong = set(frame["text"][frame["flipped"]][::5])
    honest = servers["cheap"].answer
    servers["cheap"].answer = lambda text: "I cannot say" if text in wrong else honest(text)
    run = study.judge(worst=WORST, yes=True)
    assert run.worst_first.found >= 0.95 * frame["flipped"].sum()


def test_a_third_judge_decides_between_two_replacements(study, frame, servers):
    truth = dict(zip(frame["text"], frame["truth"], strict=True))
    another = {
        text: next(name for name in planted.CLASSES if name not in (label, truth[text]))
        for text, label in frame.loc[frame["flipped"], ["text", "label"]].to_numpy()
    }
    servers["cheap"].answer = lambda text: json.dumps({"labels": [another.get(text, truth[text])]})
    run = study.judge(worst=WORST, yes=True)
    assert study.fix(accept="panel").changed == run.worst_first.found > 50


def test_beside_a_recorded_judge_the_plan_has_the_doubtful_texts_too(frame, servers):
    judges = [*planted.JUDGE, servers["cheap"].judge(name="cheap"), servers["dear"].judge(name="dear")]
    study = casekit.from_frame(frame, classes=planted.CLASSES, judges=judges)
    plan, run = study.plan(worst=WORST), study.judge(worst=WORST, yes=True)
    assert plan.worst == WORST and run.calls <= plan.most_calls
    assert run.judged + run.worst_first.unanswered == len(frame)
