"""No reply is paid for twice."""

import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pandas as pd
import pytest

from tests.support import planted
from tests.support.vendor import RUN, honest

JUDGE = [sys.executable, "-m", "casekit", "judge", "--yes"]


@pytest.fixture
def two_judges(vendor):
    return [vendor.judge("openai"), vendor.judge("anthropic")]


def test_each_vendor_is_paid_once_for_each_distinct_text(cli, write, vendor, two_judges):
    frame = planted.corpus(60, flips=0.1)
    write(pd.concat([frame, frame]), classes=planted.CLASSES, judges=two_judges)

    run = cli(*RUN)

    assert run["unsupported"]["rate"] == frame["flipped"].mean()
    assert run["calls"] == 120
    assert run["cost"] == pytest.approx(60 * (100 * (0.15 + 1) + 10 * (0.6 + 5)) / 1e6)
    assert all("response_format" in body or "tools" in body or "output_format" in body for body in vendor.bodies)
    assert Path(".casekit/.gitignore").read_text() == "*\n"


def test_only_a_new_row_is_bought_whatever_the_order(cli, write, two_judges):
    write(planted.corpus(60, flips=0.1), classes=planted.CLASSES, judges=two_judges)
    cli(*RUN)

    write(planted.corpus(61, flips=0.1)[::-1], classes=planted.CLASSES, judges=two_judges)

    assert cli(*RUN)["calls"] == 2


def test_replies_do_not_count_under_new_descriptions(cli, write, two_judges):
    frame = planted.corpus(60, flips=0.1)
    write(frame, classes=planted.CLASSES, judges=two_judges)
    cli(*RUN)

    write(frame, classes=dict.fromkeys(planted.CLASSES, "new words"), judges=two_judges)

    assert cli("audit", "--json", status=1)["judged"] == 0


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_kill_loses_only_calls_in_flight(cli, clean_corpus, vendor, how):
    clean_corpus(120, concurrency=4)
    halfway = threading.Event()

    def reply_slowly(text):
        if len(vendor.asked) >= 50:
            halfway.set()
        time.sleep(0.05)
        return honest(text)

    vendor.answer = reply_slowly
    with subprocess.Popen(JUDGE, stderr=subprocess.PIPE, text=True) as process:
        assert halfway.wait(120)
        process.send_signal(how)
        assert "Traceback" not in process.communicate()[1]
    assert 46 <= cli("audit", "--json", status=1)["judged"] < 120

    assert cli(*RUN)["judged"] == 120
    assert vendor.asked.total() <= 120 + (4 if how == signal.SIGKILL else 0)


def test_two_runs_at_once_pay_once(cli, clean_corpus, vendor):
    clean_corpus(80)

    def reply_slowly(text):
        time.sleep(0.1)
        return honest(text)

    vendor.answer = reply_slowly
    runs = [subprocess.Popen(JUDGE) for _ in range(2)]

    assert [run.wait() for run in runs] == [0, 0]
    assert vendor.asked.total() == cli("audit", "--json")["judged"] == 80


def test_the_order_and_spacing_of_the_rubric_buy_nothing(cli, noisy_corpus):
    noisy_corpus(classes=dict.fromkeys(planted.CLASSES, "one,two three"))
    before = cli(*RUN)

    noisy_corpus(classes=dict.fromkeys(planted.CLASSES[::-1], " one, two\n three "))
    after = cli(*RUN)

    assert (after["calls"], after["unsupported"]) == (0, before["unsupported"])


def test_a_new_description_is_named_with_the_replies_and_the_batch_that_it_sets_aside(cli, noisy_corpus, vendor):
    noisy_corpus(30, classes=dict.fromkeys(planted.CLASSES, "one,two three"))
    cli(*RUN)
    noisy_corpus(40, classes=dict.fromkeys(planted.CLASSES[::-1], "one, two three"))
    vendor.finished = False
    assert cli(*RUN, "--batch", "--no-wait", status=1)["calls"] == 10

    noisy_corpus(40, classes=dict.fromkeys(planted.CLASSES, "one, two three") | {"Noise": "four"})
    notes = " ".join(cli("judge", "--dry-run", "--json")["notes"])

    assert "30 earlier replies are set aside" in notes
    assert "changed ('Noise')" in notes
    assert "batch batch-0" in notes
