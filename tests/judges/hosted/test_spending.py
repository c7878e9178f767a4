"""Consent, the cap, and judges that are stopped before they cost more."""

import json

import pytest

from tests.support import planted

PRICE = {"input": 100, "output": 100}


def test_spending_needs_consent_and_a_cap_needs_a_price(cli, clean_corpus, vendor):
    clean_corpus(model="openai/unheard-of")

    assert cli("judge", "--dry-run", "--json")["cost"] is None
    assert "--yes or --max-cost" in cli("judge", status=2)
    assert "the price is unknown" in cli("judge", "--max-cost", 5, status=2)
    assert "0 or more" in cli("judge", "--max-cost", "nan", status=2)
    assert not vendor.requests


def test_the_cap_holds_when_every_call_is_dear(cli, write, vendor):
    judges = [vendor.judge(kind, price=PRICE, concurrency=16, max_tokens=50) for kind in ("openai", "anthropic")]
    write(planted.corpus(200), classes=planted.CLASSES, judges=judges)
    vendor.usage = 700, 50
    run = cli("judge", "--max-cost", 3, "--json", status=1)

    assert 2.6 < run["cost"] == pytest.approx(vendor.asked.total() * 0.075)
    assert run["cost"] <= 3
    assert 0 < run["judged"] < 200
    assert "--max-cost 3" in run["notes"][0]
    assert max(int(text.split()[-1]) for text in vendor.asked) > 150  # in random order, not from the top


def test_a_judge_that_fails_its_floors_is_stopped(cli, clean_corpus, vendor):
    clean_corpus(260, concurrency=4)
    vendor.answer = lambda text: json.dumps({"labels": planted.CLASSES})
    assert "It failed its checks" in cli("judge", "--yes", status=1)
    assert 200 <= len(vendor.asked) <= 204
    assert cli("judge", "--yes", "--json", status=1)["calls"] == 0

    cli("judge", "--yes", "--keep-going", status=1)
    assert vendor.asked.total() == 260


def test_spending_pauses_when_only_the_margin_is_missed(cli, clean_corpus, vendor):
    clean_corpus(frame=planted.corpus(260, flips=0.5), concurrency=4)
    run = cli("judge", "--yes", "--json", status=1)

    assert "Spending is paused" in run["notes"][0]
    assert run["calls"] <= 204
    assert run["unsupported"]["rate"] > 0.4
    assert not run["measured"]
    assert cli("judge", "--yes", "--keep-going", "--json")["judged"] == 260


@pytest.mark.parametrize("usage", [(100, 10, 3000), (100, 3010)], ids=["only in the total", "past max_tokens"])
def test_the_cap_holds_against_tokens_that_were_not_allowed(cli, noisy_corpus, vendor, usage):
    noisy_corpus(200, price={"input": 1, "output": 2}, concurrency=32)
    vendor.usage = usage
    run = cli("judge", "--max-cost", 0.1, "--json", status=1)

    assert 0.09 < run["cost"] == pytest.approx(vendor.asked.total() * 0.00612)
    assert run["cost"] <= 0.1
