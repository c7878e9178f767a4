"""Bad replies, errors and refusals: which are retried, which are counted, and which stop the judge."""

import time
from pathlib import Path

import pytest

import casekit
from tests.support.vendor import KINDS, RUN, SPENDING_LIMIT, WAYS, error, google_error, honest


@KINDS
def test_bad_replies_are_failures_and_are_not_bought_again(cli, clean_corpus, vendor, kind):
    texts = clean_corpus(60, kind)["text"]
    bad = [
        "",
        {"content": '{"labels": ["Wa', "cut_off": True},
        '{"labels": ["Wast"]}',
        "I think Waste",
        '{"labels": []}',
    ]
    vendor.answer = lambda text: dict(zip(texts, bad, strict=False)).get(text, honest(text))
    run = cli("judge", "--yes", "--json")
    assert run["floors"]["judges"][0]["failures"] == {"empty": 1, "cut_off": 1, "off_list": 1, "unparsable": 1}
    assert (run["judged"], run["unsupported"]["rate"]) == (56, 1 / 56)

    vendor.answer = honest
    assert cli("judge", "--yes", "--json")["calls"] == 0
    assert cli("judge", "--yes", "--json", "--retry-failed")["judged"] == 60


@KINDS
def test_429_500_and_hangs_are_retried(cli, clean_corpus, vendor, kind):
    throttled, broken, hanging = clean_corpus(12, kind, timeout=1.5)["text"][:3]
    first_replies = {throttled: error(429, **{"retry-after": 2}), broken: error(500)}

    def reply(text):
        if text == hanging and vendor.asked[text] == 1:
            time.sleep(3)
        return first_replies.pop(text, honest(text))

    vendor.answer = reply
    assert cli(*RUN)["judged"] == 12
    assert [vendor.asked[text] for text in (throttled, broken, hanging)] == [2, 2, 2]

    first, second = (request.at for request in vendor.requests if throttled.encode() + b"\\" in request.body)
    assert second - first >= 2


def test_the_next_run_retries_errors(cli, clean_corpus, vendor):
    down = clean_corpus(30, retries=0)["text"][7]
    vendor.answer = lambda text: error(503) if text == down else honest(text)
    assert cli("judge", "--yes", "--json", status=1)["floors"]["judges"][0]["failures"] == {"error": 1}

    vendor.answer = honest
    assert cli("judge", "--yes", "--json")["calls"] == 1


@KINDS
@pytest.mark.parametrize(
    ("status", "fix"), [(401, "the key in MY_KEY"), (404, "Check `model`"), (400, "Check its `model`")]
)
def test_a_bad_key_or_model_stops_soon_and_leaks_nothing(cli, clean_corpus, vendor, monkeypatch, kind, status, fix):
    monkeypatch.setenv("MY_KEY", "very-secret-key-123")
    clean_corpus(200, kind, api_key_env="MY_KEY", concurrency=32)
    vendor.answer = lambda text: error(status, "bad: very-secret-key-123")
    output = cli("judge", "--yes", status=1)

    assert fix in output
    assert len(vendor.requests) <= 6
    assert "very-secret-key-123" in str(vendor.requests[0].headers)
    assert "secret" not in output
    assert b"secret" not in Path(".casekit/store.sqlite").read_bytes()


@pytest.mark.parametrize(("thinking", "fix"), [(10**6, "Raise this judge's `max_tokens`"), (0, "'I like trains'")])
def test_replies_that_keep_failing_stop_the_judge_and_one_is_shown(cli, noisy_corpus, vendor, thinking, fix):
    noisy_corpus(150, model="openai/qwen3")
    vendor.thinking = thinking
    vendor.answer = lambda text: "I like trains"
    run = cli(*RUN, status=1)

    assert run["calls"] < 35
    assert fix in " ".join(run["notes"])


@pytest.mark.usefixtures("short_sleeps")
@WAYS
def test_refusals_are_counted_once(cli, noisy_corpus, vendor, way):
    texts = noisy_corpus(60)["text"]
    faults = {
        texts[0]: {"content": None, "refusal": "I cannot help", "cut_off": False},
        texts[1]: (400, {"error": {"message": "The response was filtered", "code": "content_filter"}}),
    }
    vendor.answer = lambda text: faults.get(text) or honest(text)

    assert cli(*RUN, *way)["floors"]["judges"][0]["failures"] == {"refused": 2}
    assert cli(*RUN, *way)["calls"] == 0


def test_a_fatal_error_keeps_the_vendors_words(cli, noisy_corpus, vendor):
    noisy_corpus()
    vendor.answer = lambda text: error(403, "Not available in your region")

    assert "Not available in your region" in cli(*RUN, status=1)["notes"][0]


ACCOUNT_FAULTS = [
    ("gemini", google_error(429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."), "out of credit"),
    ("gemini", google_error(400, "INVALID_ARGUMENT", "API key expired. Please renew the API key."), "has expired"),
    ("anthropic", SPENDING_LIMIT, "spending limit"),
    ("anthropic", error(400, "Your credit balance is too low."), "out of credit"),
]


@pytest.mark.parametrize("replies_before", [0, 5])
@pytest.mark.parametrize(("kind", "fault", "cause"), ACCOUNT_FAULTS, ids=lambda value: str(value)[:20])
def test_an_account_that_cannot_pay_stops_the_judge_at_once(
    cli, noisy_corpus, vendor, kind, fault, cause, replies_before
):
    noisy_corpus(30, kind, concurrency=1)
    vendor.answer = lambda text: fault if vendor.asked.total() > replies_before else honest(text)

    assert cause in cli(*RUN, status=1)["notes"][0]
    assert vendor.asked.total() == replies_before + 1


@pytest.mark.parametrize(
    ("message", "failure"),
    [("This model requires moderation. Your input was flagged for violence", "refused"), ("No.", "error")],
)
def test_one_moderated_text_does_not_stop_the_judge_even_if_it_comes_first(cli, noisy_corpus, vendor, message, failure):
    noisy_corpus(30, "openrouter", concurrency=1)
    vendor.answer = lambda text: error(403, message) if vendor.asked.total() == 1 else honest(text)
    run = casekit.load().judge(yes=True)

    assert (run.judged, run.calls, run.floors.judges[0].failures) == (29, 30, {failure: 1})
