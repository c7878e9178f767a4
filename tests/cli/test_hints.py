"""A hint names the step that works here: in this shell, and with what is installed."""

import sys
from pathlib import Path

import pytest

from casekit import extras, shell
from tests.support import planted


@pytest.fixture
def light_install(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)


@pytest.mark.parametrize("judge", ["nli", {"local": "local", "models": ["some/model"]}], ids=str)
def test_a_judge_that_needs_the_extra_says_so_before_anything_is_bought(cli, write, vendor, light_install, judge):
    write(planted.corpus(9), classes=planted.CLASSES, judges=[vendor.judge(), judge])

    assert 'pip install ".[models]"' in cli("judge", "--dry-run", status=1)
    assert 'pip install ".[models]"' in cli("judge", "--yes", status=2)
    assert not vendor.requests


@pytest.mark.parametrize("learner", ["encoder", "nli", "nearest:some/model"])
def test_a_learner_that_needs_the_extra_says_so(cli, write, light_install, learner):
    write(planted.corpus(60), **planted.GROUPED)
    assert 'pip install ".[models]"' in cli("transfer", "--learner", learner, status=2)


@pytest.mark.parametrize(
    ("platform", "program", "setting", "path"),
    [
        ("linux", "/bin/bash", "export KEY=x", "'my files/a.csv'"),
        ("darwin", "/bin/tcsh", "setenv KEY x", "'my files/a.csv'"),
        ("win32", "", '$env:KEY = "x" (PowerShell), or set KEY=x (cmd)', '"my files/a.csv"'),
        ("win32", "/usr/bin/bash", "export KEY=x", "'my files/a.csv'"),
    ],
)
def test_hints_suit_the_shell(monkeypatch, platform, program, setting, path):
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(sys, "platform", platform)
        elsewhere.setenv("SHELL", program)
        hints = shell.set_variable("KEY", "x"), shell.argument("my files/a.csv")
    assert hints == (setting, path)


def test_a_hint_keeps_the_corpus_that_was_named(cli, write):
    write(planted.corpus(60), **planted.GROUPED)
    Path("corpus.yaml").rename("my city.yaml")
    hint = cli("review", "my city.yaml", "--out", "my sheet.csv")

    assert "casekit review 'my city.yaml' --in 'my sheet.csv' --reviewer NAME" in hint
    assert "`casekit report 'my city.yaml'`" in cli("audit", "my city.yaml")
