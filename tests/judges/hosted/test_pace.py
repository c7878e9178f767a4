"""When a judge's calls may start, on a clock that moves only while a call sleeps."""

import asyncio
from types import SimpleNamespace

import pytest

from casekit.judges.hosted import limits
from casekit.judges.hosted.limits import PATIENCE, Pace


class FakeClock:
    def __init__(self):
        self.now = 1000.0

    def monotonic(self):
        return self.now

    async def sleep(self, seconds):
        self.now += seconds

    def wait_for_turn(self, pace, tokens=0):
        """The seconds that a call waits before it may start."""
        before = self.now
        asyncio.run(pace.turn(tokens))
        return round(self.now - before, 6)


@pytest.fixture
def clock(monkeypatch):
    clock = FakeClock()
    monkeypatch.setattr(limits, "time", clock)
    monkeypatch.setattr(limits, "asyncio", SimpleNamespace(sleep=clock.sleep))
    return clock


def refused_call(clock, pace, pause):
    clock.wait_for_turn(pace)
    pace.throttled(started=clock.now, pause=pause)


def successful_call(clock, pace):
    waited = clock.wait_for_turn(pace)
    pace.replied(started=clock.now)
    return waited


def test_without_limits_no_call_waits(clock):
    pace = Pace(rpm=None, tpm=None)

    assert [clock.wait_for_turn(pace, tokens=10_000) for _ in range(3)] == [0, 0, 0]


def test_requests_a_minute_are_spread_evenly(clock):
    pace = Pace(rpm=30, tpm=None)

    assert [clock.wait_for_turn(pace) for _ in range(3)] == [0, 2, 2]


def test_a_call_holds_back_the_next_by_its_tokens_or_by_the_request_limit(clock):
    pace = Pace(rpm=60, tpm=6000)

    assert [clock.wait_for_turn(pace, tokens) for tokens in (500, 10, 10)] == [0, 5, 1]


def test_after_a_429_calls_wait_as_long_as_the_vendor_asks(clock):
    pace = Pace(None, None)
    refused_call(clock, pace, pause=30)

    assert clock.wait_for_turn(pace) == 30


def test_a_429_that_names_no_pause_gets_a_growing_one_of_ten_seconds_at_most(clock, monkeypatch):
    monkeypatch.setattr("random.uniform", lambda low, high: 1)  # no jitter
    pace, waits = Pace(None, None), []
    for _ in range(7):
        pace.throttled(started=clock.now, pause=None)
        waits.append(clock.wait_for_turn(pace))

    assert waits == [0.5, 1, 2, 4, 8, 10, 10]


def test_after_a_429_calls_go_one_at_a_time_until_one_gets_through(clock):
    pace = Pace(None, None)
    refused_call(clock, pace, pause=1)
    clock.wait_for_turn(pace)  # the probe, whose reply does not come

    assert successful_call(clock, pace) == 5
    assert [clock.wait_for_turn(pace) for _ in range(3)] == [0, 0, 0]


def test_a_reply_to_a_call_from_before_the_429_does_not_end_the_spell(clock):
    pace, earlier = Pace(None, None), clock.now - 1
    refused_call(clock, pace, pause=1)

    pace.replied(started=earlier)

    assert [clock.wait_for_turn(pace) for _ in range(2)] == [1, 5]


def test_a_second_spell_sets_the_pace_that_the_vendor_allowed_and_replies_quicken_it(clock):
    pace = Pace(None, None)
    for _ in range(2):  # the vendor lets ten calls through every 20 seconds
        refused_call(clock, pace, pause=20)
        waits = [successful_call(clock, pace) for _ in range(10)]

    assert waits[:4] == pytest.approx([20, 0, 2, 2 * 0.97])


def test_refusals_are_hopeless_only_once_they_outlast_a_limit_by_the_minute(clock):
    pace, began = Pace(None, None), clock.now
    while clock.now - began <= PATIENCE:
        assert not pace.hopeless
        refused_call(clock, pace, pause=60)
    assert pace.hopeless

    successful_call(clock, pace)

    assert not pace.hopeless


def test_calls_that_were_refused_together_count_as_one_refusal(clock):
    pace, started = Pace(None, None), clock.now
    for _ in range(8):
        clock.now += 60
        pace.throttled(started, pause=1)

    assert not pace.hopeless
