"""The vendors' own rules, as the mock enforces them."""

import json
from pathlib import Path

import pandas as pd
import pytest

import casekit
from casekit.judges.hosted import limits
from casekit.judges.hosted.settings import RECOMMENDED
from tests import planted
from tests.conftest import ROOT
from tests.server import Server
from tests.test_hosted import KINDS, error
from tests.vendor import honest

RUN = ["judge", "--yes", "--json"]
WAYS = pytest.mark.parametrize("way", [[], ["--batch"]], ids=["direct", "batch"])
LONG_RUBRIC = dict.fromkeys(planted.CLASSES, "a long description, " * 250)


@pytest.fixture
def setup(write, vendor):
    def files(rows=30, kind="openai", classes=planted.CLASSES, **settings):
        write(frame := planted.corpus(rows, flips=0.1), classes=classes, judges=[vendor.judge(kind, **settings)])
        return frame

    return files


@WAYS
@pytest.mark.parametrize("settings", [{}, {"reasoning_effort": "high"}, {"model": "anthropic/claude-sonnet-5-5"}])
def test_claude_takes_every_request(cli, setup, vendor, way, settings):
    setup(10, "anthropic", **settings)
    vendor.thinking = 1000 if settings else 0
    run = cli(*RUN, *way)
    assert run["judged"] == run["calls"] == 10 and all("json_schema" in json.dumps(body) for body in vendor.bodies)


@WAYS
def test_an_unlisted_thinker_gets_room_at_once_and_keeps_it(cli, setup, vendor, way):
    vendor.thinking = 1000
    setup(model="openai/qwen3")
    run = cli(*RUN, *way)
    assert run["judged"] == 30 and run["calls"] <= (60 if way else 32)
    setup(35, model="openai/qwen3")
    assert cli(*RUN, *way)["calls"] == 5


@pytest.mark.parametrize(("thinking", "fix"), [(10**6, "Raise this judge's `max_tokens`"), (0, "'I like trains'")])
def test_replies_that_keep_failing_stop_the_judge_and_one_is_shown(cli, setup, vendor, thinking, fix):
    setup(150, model="openai/qwen3")
    vendor.thinking, vendor.answer = thinking, lambda text: "I like trains"
    run = cli(*RUN, status=1)
    assert run["calls"] < 35 and fix in " ".join(run["notes"])


@pytest.mark.parametrize("usage", [(100, 10, 3000), (100, 3010)], ids=["only in the total", "past max_tokens"])
def test_the_cap_holds_against_tokens_that_were_not_allowed(cli, setup, vendor, usage):
    setup(200, price={"input": 1, "output": 2}, concurrency=32)
    vendor.usage = usage
    run = cli("judge", "--max-cost", 0.1, "--json", status=1)
    assert 0.09 < run["cost"] == pytest.approx(vendor.asked.total() * 0.00612) and run["cost"] <= 0.1


def test_the_recommended_models_are_priced_and_stand_in_the_manual(cli, write):
    write(planted.corpus(5), classes=planted.CLASSES, judges=list(RECOMMENDED))
    assert cli("judge", "--dry-run", "--json")["cost"] > 0
    assert all(model in (ROOT / "docs/judges.md").read_text() for model in RECOMMENDED)


def test_a_bare_429_sets_the_pace(cli, setup, vendor):
    setup(40, retries=1, concurrency=16)
    vendor.per_second = 8
    assert cli(*RUN)["judged"] == 40 and len(vendor.requests) < 80


def test_a_vendor_that_only_throttles_is_given_up(cli, setup, vendor, monkeypatch):
    monkeypatch.setattr(limits, "PATIENCE", 0)
    setup()
    vendor.per_second = 0
    assert "slow down" in cli(*RUN, status=1)["notes"][0]


def test_a_quota_by_the_minute_is_not_an_empty_account(cli, setup, vendor):
    setup(5, concurrency=1)
    quota = {"message": "You exceeded your current quota. " + "More words. " * 50, "details": [{"retryDelay": "1s"}]}
    faults = [(429, {"error": quota})]
    vendor.answer = lambda text: faults.pop() if faults else honest(text)
    assert cli(*RUN)["judged"] == 5 and vendor.requests[1].at - vendor.requests[0].at >= 1
    setup(9)
    vendor.answer = lambda text: (429, {"error": {"message": "Top up, please", "code": "insufficient_quota"}})
    note = cli(*RUN, status=1)["notes"][0]
    assert "out of credit" in note and "Top up, please" in note


def test_batches_wait_for_room_in_the_queue(cli, setup, vendor):
    setup(100)
    vendor.queue_limit = 6000
    run = cli(*RUN, "--batch")
    assert run["judged"] == run["calls"] == vendor.asked.total() == 100 and len(vendor.batches) <= 8


def test_a_binding_cap_takes_few_rounds(cli, setup, vendor):
    setup(400, price={"input": 1, "output": 4})
    vendor.usage = 220, 10
    run = cli(*RUN, "--batch", "--max-cost", 0.04, status=1)
    assert len(vendor.batches) == 3 and 0.025 < run["cost"] <= 0.04 and "go out together" in run["notes"][0]


def test_ollama_needs_no_key_and_gets_the_schema_and_a_context(cli, setup, vendor):
    setup(10, "ollama", LONG_RUBRIC)
    vendor.thinking, vendor.answer = 500, lambda text: json.dumps(json.loads(honest(text))["labels"])
    run = cli("judge", "--max-cost", 0, "--json")
    assert (run["judged"], run["cost"]) == (10, 0)


@WAYS
def test_refusals_are_counted_once(cli, setup, vendor, way):
    texts = setup(60)["text"]
    faults = {
        texts[0]: {"content": None, "refusal": "I cannot help", "cut_off": False},
        texts[1]: (400, {"error": {"message": "The response was filtered", "code": "content_filter"}}),
    }
    vendor.answer = lambda text: faults.get(text) or honest(text)
    assert cli(*RUN, *way)["floors"]["judges"][0]["failures"] == {"refused": 2}
    assert cli(*RUN, *way)["calls"] == 0


@WAYS
def test_a_class_name_with_a_quote(cli, setup, vendor, way):
    setup(10, classes=[*planted.CLASSES, '6" pipe'])
    assert cli(*RUN, *way)["calls"] == 10 and all("response_format" in body for body in vendor.bodies)


def test_what_azure_and_vertex_lack_is_named(cli, write, vendor, monkeypatch):
    monkeypatch.setattr("casekit.judges.hosted.vendor.find_spec", lambda name: None)
    write(planted.corpus(5), classes=planted.CLASSES, judges=[vendor.judge(model="azure/x"), "vertex_ai/gemini-x"])
    notes = cli("judge", "--dry-run", "--json")["notes"]
    assert "api_key_env: AZURE_API_KEY" in notes[0] and "pip install google-auth" in notes[1]


def test_a_fatal_error_keeps_the_vendors_words(cli, setup, vendor):
    setup()
    vendor.answer = lambda text: error(403, "Not available in your region")
    assert "Not available in your region" in cli(*RUN, status=1)["notes"][0]


@KINDS
def test_caching_is_planned_and_billed(cli, setup, vendor, kind):
    setup(60, kind, LONG_RUBRIC, **({"model": RECOMMENDED[0], "max_tokens": 20} if kind == "openai" else {}))
    vendor.cached = set()
    [plan] = cli("judge", "--dry-run", "--json")["judges"]
    assert plan["cache_saving"] > 3 * plan["cost"] and "saved by caching" in cli("judge", "--dry-run")
    assert 0.6 < cli(*RUN)["cost"] / plan["cost"] < 1.1


def test_order_and_spacing_buy_nothing_and_a_real_change_is_explained(cli, setup, vendor):
    setup(classes=dict.fromkeys(planted.CLASSES, "one,two three"))
    before = cli(*RUN)
    setup(classes=dict.fromkeys(planted.CLASSES[::-1], " one, two\n three "))
    after = cli(*RUN)
    assert (after["calls"], after["unsupported"]) == (0, before["unsupported"])
    setup(40, classes=dict.fromkeys(planted.CLASSES[::-1], "one, two three"))
    vendor.finished = False
    assert cli(*RUN, "--batch", "--no-wait", status=1)["calls"] == 10
    setup(40, classes=dict.fromkeys([*planted.CLASSES, "Pets"], "one, two three"))
    notes = " ".join(cli("judge", "--dry-run", "--json")["notes"])
    assert "30 earlier replies are set aside" in notes and "added ('Pets')" in notes and "batch batch-0" in notes


def test_explanations_reach_rows_and_report_and_are_bought_once(cli, setup, vendor):
    frame = setup(60, concurrency=1)
    vendor.answer = lambda text: (
        '{"reason": "It is <b>odd</b>."}' if "filed_under" in str(vendor.bodies[-1]) else honest(text)
    )
    assert cli(*RUN, "--explain")["calls"] == 60 + frame["flipped"].sum()
    assert cli(*RUN, "--explain")["calls"] == 0
    cli("audit", "--rows", "out.csv")
    assert pd.read_csv("out.csv")["reason"].eq("It is <b>odd</b>.").equals(frame["flipped"])
    cli("report")
    assert "It is &lt;b&gt;odd" in Path("report.html").read_text()


def test_explanations_share_the_cap_and_need_consent(cli, setup, vendor):
    setup(60, price={"input": 100, "output": 0})
    vendor.usage = 1000, 10
    run = cli("judge", "--explain", "--max-cost", 6.25, "--json", status=1)
    assert run["judged"] == 60 and 6 < run["cost"] <= 6.25
    assert "Nothing was sent" in cli("judge", "--explain", status=2)
    with pytest.raises(casekit.InputError, match="needs a hosted judge"):
        casekit.from_frame(planted.corpus(9), classes=planted.CLASSES, judges=planted.JUDGE).judge(explain=True)


@pytest.mark.parametrize(
    ("kind", "settings", "saves"),
    [
        ("openai", {"model": "openai/gpt-6-luna"}, True),
        ("openai", {"model": "openai/gpt-4o-mini"}, True),
        ("azure", {"base_model": "gpt-6-luna", "api_key_env": "MY_KEY"}, False),
        ("gemini", {"model": "gemini/gemini-3.5-flash"}, True),
        ("gemini", {"model": "gemini/gemini-3.5-flash-lite"}, False),
    ],
    ids=str,
)
def test_the_plans_price_is_the_bill(cli, setup, vendor, monkeypatch, kind, settings, saves):
    monkeypatch.setenv("MY_KEY", "key")
    setup(60, kind, LONG_RUBRIC, max_tokens=20, **settings)
    vendor.cached = set()
    [plan] = cli("judge", "--dry-run", "--json")["judges"]
    assert bool(plan["cache_saving"]) == saves
    assert 0.75 < cli(*RUN)["cost"] / plan["cost"] < 1.05


def test_a_rubric_just_under_the_caches_minimum_saves_nothing(cli, setup):
    """By its bytes it would be over 1,024 tokens, but its words are long."""
    setup(60, classes=dict.fromkeys(planted.CLASSES, "information " * 70), model="openai/gpt-6-luna")
    assert cli("judge", "--dry-run", "--json")["judges"][0]["cache_saving"] == 0


def test_a_batch_carries_the_cache_breakpoint_too(cli, setup, vendor):
    setup(30, classes=LONG_RUBRIC, model="openai/gpt-6-luna", max_tokens=20)
    vendor.cached = set()
    assert cli(*RUN, "--batch")["judged"] == 30 and len(vendor.cached) == 1


def test_an_azure_deployment_needs_its_base_model(cli, setup, vendor, monkeypatch):
    monkeypatch.setenv("MY_KEY", "key")
    setup(10, "azure", api_key_env="MY_KEY")
    assert "`base_model" in cli(*RUN, status=1)["notes"][0] and len(vendor.requests) <= 2
    setup(10, "azure", api_key_env="MY_KEY", base_model="gpt-6-lunar")
    assert "does not know the base_model" in cli("judge", "--dry-run")
    setup(10, "azure", api_key_env="MY_KEY", base_model="gpt-6-luna")
    run = cli("judge", "--max-cost", 1, "--json")
    assert run["judged"] == run["calls"] == 10 and run["cost"] > 0


def google_error(code, status, message):
    return code, {"error": {"code": code, "status": status, "message": message}}


ACCOUNT_FAULTS = [
    ("gemini", google_error(429, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted."), "out of credit"),
    ("gemini", google_error(400, "INVALID_ARGUMENT", "API key expired. Please renew the API key."), "has expired"),
    ("anthropic", error(400, "You have reached your specified API usage limits."), "spending limit"),
    ("anthropic", error(400, "Your credit balance is too low."), "out of credit"),
]


@pytest.mark.parametrize("replies_before", [0, 5])
@pytest.mark.parametrize(("kind", "fault", "cause"), ACCOUNT_FAULTS, ids=lambda value: str(value)[:20])
def test_an_account_that_cannot_pay_stops_the_judge_at_once(cli, setup, vendor, kind, fault, cause, replies_before):
    setup(30, kind, concurrency=1)
    vendor.answer = lambda text: fault if vendor.asked.total() > replies_before else honest(text)
    assert cause in cli(*RUN, status=1)["notes"][0] and vendor.asked.total() == replies_before + 1


def test_a_spending_limit_inside_a_batch_is_not_resubmitted(cli, setup, vendor):
    setup(30, "anthropic")
    vendor.answer = lambda text: ACCOUNT_FAULTS[2][1] if vendor.asked.total() > 5 else honest(text)
    assert "spending limit" in cli(*RUN, "--batch", status=1)["notes"][0] and len(vendor.batches) == 1


@pytest.mark.parametrize(
    ("message", "failure"),
    [("This model requires moderation. Your input was flagged for violence", "refused"), ("No.", "error")],
)
def test_one_moderated_text_does_not_stop_the_judge_even_if_it_comes_first(cli, setup, vendor, message, failure):
    setup(30, "openrouter", concurrency=1)
    vendor.answer = lambda text: error(403, message) if vendor.asked.total() == 1 else honest(text)
    run = casekit.load().judge(yes=True)
    assert (run.judged, run.calls, run.floors.judges[0].failures) == (29, 30, {failure: 1})


@pytest.mark.parametrize(("kind", "way"), [("ollama", []), ("openai", []), ("openai", ["--batch"])])
def test_texts_for_this_machine_never_go_to_a_proxy(cli, setup, vendor, monkeypatch, kind, way):
    setup(5, kind, retries=0)
    with Server(lambda request: (400, {})) as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.setenv(name, "intranet.test")
        for name in ("http_proxy", "HTTP_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        assert cli(*RUN, *way)["judged"] == 5 and not proxy.requests


def test_a_model_that_is_told_not_to_think_is_not_priced_for_it(cli, setup):
    setup(10, model="openai/gpt-6-luna", reasoning_effort="none", price={"input": 0, "output": 1000})
    assert cli("judge", "--dry-run", "--json")["cost"] == pytest.approx(10 * 20 * 1000 / 1e6)
