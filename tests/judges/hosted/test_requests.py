"""Requests keep each vendor's rules, as the mock enforces them."""

import asyncio
import json

import pytest

import casekit
from casekit.judges.hosted.settings import RECOMMENDED
from tests.support import planted
from tests.support.vendor import LONG_RUBRIC, RUN, WAYS, error, honest


@pytest.mark.usefixtures("short_sleeps")
@WAYS
@pytest.mark.parametrize("settings", [{}, {"reasoning_effort": "high"}, {"model": "anthropic/claude-sonnet-5-5"}])
def test_claude_takes_every_request(cli, noisy_corpus, vendor, way, settings):
    noisy_corpus(10, "anthropic", **settings)
    vendor.thinking = 1000 if settings else 0
    run = cli(*RUN, *way)

    assert run["judged"] == run["calls"] == 10
    assert all("json_schema" in json.dumps(body) for body in vendor.bodies)


@pytest.mark.usefixtures("short_sleeps")
@WAYS
def test_the_recommended_claude_has_room_to_think_within_the_cap(cli, noisy_corpus, vendor, way):
    noisy_corpus(20, "anthropic", model=RECOMMENDED[1])
    vendor.thinking, vendor.usage = 4000, (100, 4010)  # nearly all of its room, so that 20 calls would pass the cap
    run = cli(*RUN, *way, "--max-cost", 0.01, status=1)

    assert 0 < run["judged"] == run["calls"] < 20
    assert 0.005 < run["cost"] <= 0.01
    assert not any("temperature" in body for body in vendor.bodies)


def test_the_plan_allows_for_the_recommended_claudes_thinking(cli, noisy_corpus, vendor):
    noisy_corpus(10, "anthropic", model=RECOMMENDED[1])
    vendor.thinking, vendor.usage, vendor.cached = 280, (300, 300), set()
    plan = cli("judge", "--dry-run", "--json")

    assert 0.7 < cli(*RUN)["cost"] / plan["cost"] <= 1


@pytest.mark.usefixtures("short_sleeps")
@WAYS
def test_an_unlisted_thinker_gets_room_at_once_and_keeps_it(cli, noisy_corpus, vendor, way):
    vendor.thinking = 1000
    noisy_corpus(model="openai/qwen3")
    run = cli(*RUN, *way)
    assert run["judged"] == 30
    assert run["calls"] <= (60 if way else 32)

    noisy_corpus(35, model="openai/qwen3")
    assert cli(*RUN, *way)["calls"] == 5


def test_ollama_needs_no_key_and_gets_the_schema_and_a_context(cli, noisy_corpus, vendor):
    noisy_corpus(10, "ollama", LONG_RUBRIC)
    vendor.thinking = 500
    vendor.answer = lambda text: json.dumps(json.loads(honest(text))["labels"])
    run = cli("judge", "--max-cost", 0, "--json")

    assert (run["judged"], run["cost"]) == (10, 0)


@pytest.mark.usefixtures("short_sleeps")
@WAYS
def test_a_class_name_with_a_quote_keeps_the_schema(cli, noisy_corpus, vendor, way):
    noisy_corpus(10, classes=[*planted.CLASSES, '6" pipe'])

    assert cli(*RUN, *way)["calls"] == 10
    assert all("response_format" in body for body in vendor.bodies)


@pytest.mark.usefixtures("short_sleeps")
def test_a_batch_carries_the_cache_breakpoint_too(cli, noisy_corpus, vendor):
    noisy_corpus(30, classes=LONG_RUBRIC, model="openai/gpt-6-luna", max_tokens=20)
    vendor.cached = set()

    assert cli(*RUN, "--batch")["judged"] == 30
    assert len(vendor.cached) == 1


def test_an_azure_deployment_needs_its_base_model(cli, noisy_corpus, vendor, monkeypatch):
    monkeypatch.setenv("MY_KEY", "key")
    noisy_corpus(10, "azure", api_key_env="MY_KEY")
    assert "`base_model" in cli(*RUN, status=1)["notes"][0]
    assert len(vendor.requests) <= 2

    noisy_corpus(10, "azure", api_key_env="MY_KEY", base_model="gpt-6-lunar")
    assert "does not know the base_model" in cli("judge", "--dry-run")

    noisy_corpus(10, "azure", api_key_env="MY_KEY", base_model="gpt-6-luna")
    run = cli("judge", "--max-cost", 1, "--json")
    assert run["judged"] == run["calls"] == 10
    assert run["cost"] > 0


def test_a_server_without_schemas_costs_one_extra_call(cli, clean_corpus, vendor):
    clean_corpus(10, concurrency=1)
    vendor.answer = lambda text: error(400) if "response_format" in vendor.bodies[-1] else honest(text)

    run = cli(*RUN)

    assert (run["judged"], run["calls"]) == (10, 11)


def test_a_long_text_is_cut_and_a_note_says_so(cli, clean_corpus, vendor):
    frame = planted.corpus(10)
    frame.loc[0, "text"] += " and so on" * 50
    clean_corpus(frame=frame, max_chars=100)

    run = cli(*RUN)

    assert run["judged"] == 10
    assert max(map(len, vendor.asked)) == 100
    assert "only part of 1 long" in " ".join(run["notes"])


def test_judging_works_inside_a_running_event_loop(clean_corpus):
    clean_corpus(5)

    async def notebook():
        return casekit.load().judge(yes=True).judged

    assert asyncio.run(notebook()) == 5
