"""The batch APIs: left, killed, expired and partly failed, with nothing bought twice."""

import subprocess
import sys

import pytest

from casekit.store.store import Store
from tests.support import planted
from tests.support.vendor import KINDS, RUN, SPENDING_LIMIT, error, honest

pytestmark = pytest.mark.usefixtures("short_sleeps")
BATCH = ["judge", "--batch", "--yes", "--json"]


@pytest.fixture
def frame(write, vendor, kind):
    rows = planted.corpus(40, flips=0.1)
    write(rows, classes=planted.CLASSES, judges=[vendor.judge(kind, price={"input": 10, "output": 10})])
    return rows


@KINDS
def test_results_join_by_id_at_half_price(cli, vendor, frame):
    assert cli(*BATCH, "--dry-run")["cost"] == pytest.approx(cli("judge", "--dry-run", "--json")["cost"] / 2)

    run = cli(*BATCH)
    assert (run["judged"], run["unsupported"]["rate"], len(vendor.batches)) == (40, frame["flipped"].mean(), 1)
    assert run["cost"] == pytest.approx(40 * 110 * 10 / 1e6 / 2)


@KINDS
def test_only_what_is_missing_is_resubmitted(cli, vendor, frame):
    fates = dict(zip(frame["text"], ["expired", "expired", "error"], strict=False))
    vendor.fate = lambda text: fates.pop(text, "ok")

    assert cli(*BATCH)["judged"] == vendor.asked.total() == 40
    assert [len(batch["lines"]) for batch in vendor.batches.values()] == [40, 3]


@KINDS
def test_a_batch_that_only_fails_stops_the_judge(cli, vendor, frame):
    vendor.fate = lambda text: "error"

    assert "overloaded" in cli(*BATCH, status=1)["notes"][0]
    assert len(vendor.batches) == 1


@KINDS
def test_requests_that_keep_failing_among_others_show_the_vendors_reason(cli, vendor, frame):
    failing = set(frame["text"][10:])
    vendor.answer = lambda text: error(400, "Grammar compilation rate limit") if text in failing else honest(text)

    run = cli(*BATCH, status=1)
    assert "failed on 30 of the texts" in run["notes"][0]
    assert "Grammar compilation rate limit" in run["notes"][0]
    assert "`columns`" not in " ".join(run["notes"])

    vendor.answer = honest
    assert cli(*BATCH)["calls"] == 30


@KINDS
@pytest.mark.parametrize("earlier", [False, True], ids=["this run's", "an earlier run's"])
def test_failures_that_a_second_batch_mends_are_shown_too(cli, vendor, frame, earlier):
    fates = dict.fromkeys(frame["text"][:3], "error")
    vendor.fate = lambda text: fates.pop(text, "ok")
    if earlier:
        vendor.finished = False
        cli(*BATCH, "--no-wait", status=1)
        vendor.finished = True

    output = " ".join(cli("judge", "--batch", "--yes").split())
    assert "3 of the 40 requests in batch batch-0 failed" in output
    assert "overloaded" in output


@KINDS
def test_a_batch_that_was_left_is_collected_later(cli, vendor, frame):
    vendor.finished = False
    assert cli(*BATCH, "--no-wait", status=1)["hosted"][0]["pending"] == 40
    assert cli("judge", "--yes", "--json", status=1)["calls"] == 0  # not bought directly either

    vendor.finished = True
    assert cli("judge", "--batch", "--json")["judged"] == vendor.asked.total() == 40


@KINDS
def test_pending_batches_count_against_the_cap(cli, vendor, frame):
    vendor.finished = False
    first, second = (cli(*BATCH, "--no-wait", "--max-cost", 0.06, status=1)["calls"] for _ in range(2))

    assert 0 < first < 40
    assert second == 0


@KINDS
def test_a_batch_is_recovered_after_a_kill_before_its_id_is_stored(cli, vendor, frame):
    process = subprocess.Popen([sys.executable, "-m", "casekit", *BATCH])
    vendor.on_batch = process.kill

    assert process.wait() < 0
    assert cli(*BATCH)["judged"] == vendor.asked.total() == 40


@KINDS
def test_a_batch_that_never_reached_the_vendor_is_sent_again(cli, vendor, frame):
    def lose_the_batch():
        vendor.batches.clear()
        return 502, {}

    vendor.on_batch = lose_the_batch
    cli(*BATCH, status=1)

    vendor.on_batch = lambda: None
    assert cli(*BATCH)["judged"] == 40
    assert len(vendor.batches) == 1


@pytest.mark.parametrize("kind", ["anthropic"])
def test_an_ambiguous_restart_stops_and_asks(cli, vendor, frame, tmp_path):
    vendor.on_batch = lambda: (502, {})
    cli(*BATCH, status=1)
    vendor.batches["batch-1"] = vendor.batches["batch-0"]

    assert "--adopt-batch" in cli(*BATCH, status=1)["notes"][0]
    assert cli(*BATCH, "--adopt-batch", "batch-0")["judged"] == vendor.asked.total() == 40
    assert not Store(tmp_path / ".casekit").open_batches()


def test_a_judge_without_a_batch_api_runs_directly(cli, write, vendor):
    write(
        planted.corpus(20), classes=planted.CLASSES, judges=[vendor.judge(), vendor.judge(name="m", model="mistral/x")]
    )

    assert [judge["batch"] for judge in cli(*BATCH, "--dry-run")["judges"]] == [True, False]
    assert cli(*BATCH)["voters"] == ["openai", "m"]
    assert len(vendor.batches) == 1


def test_a_bad_judge_is_caught_by_its_first_batch(cli, write, vendor, monkeypatch):
    monkeypatch.setattr("casekit.judges.hosted.jobs._PILOT_OVER", 250)
    write(planted.corpus(300), classes=planted.CLASSES, judges=[vendor.judge()])
    vendor.answer = lambda text: '{"labels": ["Waste"]}'

    assert "failed its checks" in cli(*BATCH, status=1)["notes"][0]
    assert vendor.asked.total() == 200


def test_batches_wait_for_room_in_the_queue(cli, noisy_corpus, vendor):
    noisy_corpus(100)
    vendor.queue_limit = 6000
    run = cli(*RUN, "--batch")

    assert run["judged"] == run["calls"] == vendor.asked.total() == 100
    assert len(vendor.batches) <= 8


def test_a_binding_cap_takes_few_rounds(cli, noisy_corpus, vendor):
    noisy_corpus(400, price={"input": 1, "output": 4})
    vendor.usage = 220, 10
    run = cli(*RUN, "--batch", "--max-cost", 0.04, status=1)

    assert len(vendor.batches) == 3
    assert 0.025 < run["cost"] <= 0.04
    assert "go out together" in run["notes"][0]


def test_a_spending_limit_inside_a_batch_is_not_resubmitted(cli, noisy_corpus, vendor):
    noisy_corpus(30, "anthropic")
    vendor.answer = lambda text: SPENDING_LIMIT if vendor.asked.total() > 5 else honest(text)

    assert "spending limit" in cli(*RUN, "--batch", status=1)["notes"][0]
    assert len(vendor.batches) == 1
