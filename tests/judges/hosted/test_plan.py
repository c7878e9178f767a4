"""What a dry run says, and how near its price is to the bill."""

from pathlib import Path

import pandas as pd
import pytest

from casekit.judges.hosted.settings import RECOMMENDED
from tests.conftest import ROOT
from tests.support import planted
from tests.support.vendor import KINDS, LONG_RUBRIC, RUN


def test_the_plan_names_hosts_keys_and_problems(cli, write, vendor, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", vendor.url)
    write(
        planted.corpus(20),
        classes=planted.CLASSES,
        judges=["local", "openai/gpt-4o-mini", "anthropic/claude-haiku-4-5"],
    )
    plan = cli("judge", "--dry-run", "--json")

    assert (plan["rows"], plan["calls"], plan["local_texts"]) == (20, 40, 20)
    assert 0 < plan["cost"] < 0.1
    assert [(j["host"], j["key_variable"]) for j in plan["judges"]] == [
        ("api.openai.com", "OPENAI_API_KEY"),
        ("api.anthropic.com", "ANTHROPIC_API_KEY"),
    ]
    assert "gpt-4o-mini w" in plan["notes"][2]
    assert "retired on 2027-01-14" in plan["notes"][2]
    assert "OPENAI_BASE_URL is set" in plan["notes"][0]
    assert "export ANTHROPIC_API_KEY" in plan["notes"][1]
    assert not vendor.requests
    assert not Path(".casekit").exists()


def test_the_recommended_models_are_priced_and_stand_in_the_manual(cli, write):
    write(planted.corpus(5), classes=planted.CLASSES, judges=list(RECOMMENDED))

    assert cli("judge", "--dry-run", "--json")["cost"] > 0
    assert all(model in (ROOT / "docs/judges.md").read_text() for model in RECOMMENDED)


def test_what_azure_and_vertex_lack_is_named(cli, write, vendor, monkeypatch):
    monkeypatch.setattr("casekit.judges.hosted.vendor.find_spec", lambda name: None)
    write(planted.corpus(5), classes=planted.CLASSES, judges=[vendor.judge(model="azure/x"), "vertex_ai/gemini-x"])
    notes = cli("judge", "--dry-run", "--json")["notes"]

    assert "api_key_env: AZURE_API_KEY" in notes[0]
    assert "pip install google-auth" in notes[1]


@KINDS
def test_caching_is_planned_and_billed(cli, noisy_corpus, vendor, kind):
    noisy_corpus(60, kind, LONG_RUBRIC, **({"model": RECOMMENDED[0], "max_tokens": 20} if kind == "openai" else {}))
    vendor.cached = set()
    [plan] = cli("judge", "--dry-run", "--json")["judges"]

    assert plan["cache_saving"] > 3 * plan["cost"]
    assert "saved by caching" in cli("judge", "--dry-run")
    assert 0.6 < cli(*RUN)["cost"] / plan["cost"] < 1.1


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
def test_the_plans_price_is_the_bill(cli, noisy_corpus, vendor, monkeypatch, kind, settings, saves):
    monkeypatch.setenv("MY_KEY", "key")
    noisy_corpus(60, kind, LONG_RUBRIC, max_tokens=20, **settings)
    vendor.cached = set()
    [plan] = cli("judge", "--dry-run", "--json")["judges"]

    assert bool(plan["cache_saving"]) == saves
    assert 0.75 < cli(*RUN)["cost"] / plan["cost"] < 1.05


def test_a_rubric_just_under_the_caches_minimum_saves_nothing(cli, noisy_corpus):
    """By its bytes it would be over 1,024 tokens, but its words are long."""
    noisy_corpus(60, classes=dict.fromkeys(planted.CLASSES, "information " * 70), model="openai/gpt-6-luna")
    assert cli("judge", "--dry-run", "--json")["judges"][0]["cache_saving"] == 0


def test_a_model_that_is_told_not_to_think_is_not_priced_for_it(cli, noisy_corpus):
    noisy_corpus(10, model="openai/gpt-6-luna", reasoning_effort="none", price={"input": 0, "output": 1000})
    assert cli("judge", "--dry-run", "--json")["cost"] == pytest.approx(10 * 20 * 1000 / 1e6)


def test_a_prompt_that_does_not_fit_is_priced_and_refused(cli, write, vendor):
    classes = {f"Class {k}": "words that describe it at some length, " * 2 for k in range(6000)}
    write(
        pd.DataFrame({"text": ["a", "b"], "label": "Class 1"}),
        classes=classes,
        judges=[vendor.judge()],
        shortlist=False,
    )
    plan = cli("judge", "--dry-run", "--json")

    assert plan["classes"] == 6000
    assert plan["cost"] > 0.01
    assert "takes 128,000" in plan["notes"][0]
    assert "takes 128,000" in cli("judge", "--yes", status=1)
    assert not vendor.requests
