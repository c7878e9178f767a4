"""`make demo` prints what the README quotes, from files that are what the examples' README says."""

import re
import runpy
import shlex
import shutil
import socket
from pathlib import Path

import pandas as pd
import pytest

from tests.conftest import ROOT
from tests.support.docs import blocks, is_printed

DEMO = ROOT / "examples/demo"


@pytest.fixture(autouse=True)
def offline_copy(empty_folder, monkeypatch):
    shutil.copytree(DEMO, "examples/demo", ignore=shutil.ignore_patterns(".casekit"))
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("The demo used the network."))


def test_make_demo_prints_what_the_readme_quotes(cli):
    recipe = re.search(r"^demo:.*\n((?:\t.*\n)+)", (ROOT / "Makefile").read_text(), re.M)[1]
    commands = re.findall(r"\$\(BIN\)/casekit (.*)", recipe)
    output = "".join(cli(*shlex.split(command)) for command in commands)

    prompt, *quoted = blocks(ROOT / "README.md", "console")[0].splitlines()
    assert prompt == "$ make demo" and quoted
    assert [line for line in quoted if line and not is_printed(line, output)] == [], output
    assert "differ from gold" in Path("examples/report.html").read_text("utf-8")


def test_one_command_without_make_reports_on_the_panel(cli):
    cli("report", "examples/demo")
    page = Path("report.html").read_text("utf-8")
    for part in ("according to the panel", "narrow", "Classes that are acceptable together", "Leaderboard"):
        assert part in page


def test_the_rows_are_the_examples_and_the_predictions_are_the_scripts():
    rows = pd.read_csv(ROOT / "examples/requests.csv")
    recorded = pd.read_csv(DEMO / "requests.csv")
    assert recorded[rows.columns].equals(rows)

    recorded.drop(columns=["naive_bayes", "svm"]).to_csv("examples/demo/requests.csv", index=False)
    runpy.run_path("examples/demo/predict.py", run_name="__main__")
    same = pd.read_csv("examples/demo/requests.csv").fillna("") == recorded.fillna("")
    assert same.mean().min() > 0.98  # another release of scikit-learn may break a few ties differently
