"""Adapters that others write, installed or named by their file."""

from pathlib import Path

import pytest

import casekit
from tests.support.docs import python_blocks
from tests.support.packages import install


def test_a_broken_adapter_is_listed_with_its_problem_beside_those_that_work(cli, monkeypatch):
    install(monkeypatch, "helpdesk", python_blocks("adapters.md")[0])
    install(monkeypatch, "broken", "raise SystemExit('no licence')")

    problems = {adapter["name"]: adapter["problem"] for adapter in cli("adapters", "--json")["adapters"]}

    assert "no licence" in problems.pop("broken")
    assert problems == dict.fromkeys(["cfpb", "chaosnli", "helpdesk", "mc311"])


@pytest.mark.parametrize("adapter", ["helpdesk", "./site/helpdesk.py"])
def test_the_documented_adapter_works_beside_a_broken_one(write, monkeypatch, adapter):
    install(monkeypatch, "helpdesk", python_blocks("adapters.md")[0])
    install(monkeypatch, "broken", "raise SystemExit('no licence')")
    Path("tickets.csv").write_text("ticket,body,queue\n1,I was charged twice,Billing\n2,I am locked out,Access\n")

    write(adapter=adapter, options={"path": "tickets.csv"})

    assert casekit.load().corpus.rows["label"].tolist() == ["Billing", "Access"]


def test_an_adapter_that_raises_is_named_with_its_error(cli, write, monkeypatch):
    install(monkeypatch, "helpdesk", python_blocks("adapters.md")[0])

    write(adapter="helpdesk")  # without the option `path`

    assert "Adapter 'helpdesk' failed: KeyError" in cli("audit", status=2)
