"""Calls are spaced by the limits that are set, or by those that the vendor enforces."""

import time

import pytest

from casekit.judges.hosted import limits
from tests.support.vendor import RUN, honest


@pytest.mark.parametrize("limit", [{"rpm": 300}, {"tpm": 300 * 1000, "max_tokens": 1000}])
def test_rate_limits_space_the_calls(cli, clean_corpus, vendor, limit):
    clean_corpus(6, **limit)
    start = time.time()
    cli("judge", "--yes")

    assert vendor.requests[-1].at - start >= 5 * 0.2


def test_a_bare_429_sets_the_pace(cli, noisy_corpus, vendor):
    noisy_corpus(40, retries=1, concurrency=16)
    vendor.per_second = 8

    assert cli(*RUN)["judged"] == 40
    assert len(vendor.requests) < 80


def test_a_vendor_that_only_throttles_is_given_up(cli, noisy_corpus, vendor, monkeypatch):
    monkeypatch.setattr(limits, "PATIENCE", 0)
    monkeypatch.setattr(limits, "backoff", lambda attempt: 0.05)
    noisy_corpus()
    vendor.per_second = 0

    assert "slow down" in cli(*RUN, status=1)["notes"][0]


def test_a_quota_by_the_minute_is_waited_for(cli, noisy_corpus, vendor):
    noisy_corpus(5, concurrency=1)
    quota = {"message": "You exceeded your current quota. " + "More words. " * 50, "details": [{"retryDelay": "1s"}]}
    faults = [(429, {"error": quota})]
    vendor.answer = lambda text: faults.pop() if faults else honest(text)

    assert cli(*RUN)["judged"] == 5
    assert vendor.requests[1].at - vendor.requests[0].at >= 1


def test_a_429_from_an_empty_account_is_not_waited_for(cli, noisy_corpus, vendor):
    noisy_corpus(9)
    vendor.answer = lambda text: (429, {"error": {"message": "Top up, please", "code": "insufficient_quota"}})

    note = cli(*RUN, status=1)["notes"][0]

    assert "out of credit" in note
    assert "Top up, please" in note
