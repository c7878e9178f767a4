"""The wheel, in a fresh environment without any extra, takes a raw export to a corrected file."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.conftest import ROOT, SHARED

pytestmark = pytest.mark.wheel


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment's folder of programs."""
    folder = tmp_path_factory.mktemp("wheel")
    shutil.copytree(ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "out", "data"))
    subprocess.run([sys.executable, "-m", "build", "--outdir", "dist", "source"], cwd=folder, check=True)
    subprocess.run([sys.executable, "-m", "venv", "venv"], cwd=folder, check=True)
    [wheel] = (folder / "dist").glob("*.whl")
    subprocess.run([folder / "venv/bin/pip", "install", "-q", "--no-compile", wheel], check=True)
    return folder / "venv/bin"


def test_it_brings_no_pytorch_and_only_its_own_packages(installed):
    [libraries] = installed.parent.glob("lib/*/site-packages")
    names = {path.name for path in libraries.iterdir() if "-" not in path.name}

    assert not names & {"torch", "transformers", "sentence_transformers", "nvidia", "tests", "benchmarks", "adapters"}
    assert "vl_convert" not in names
    assert {name for name in names if "casekit" in name} == {"casekit", "casekit_adapters", "casekit_rubrics"}


@pytest.fixture
def casekit(installed):
    def run(*arguments, status=0):
        environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        command = [installed / "casekit", *map(str, arguments), "--json"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout)

    return run


def test_an_export_goes_from_init_to_fix(casekit, installed):
    export = SHARED / "portals/gainesville.csv" if SHARED.exists() else ROOT / "examples/requests.csv"
    pd.read_csv(export, dtype=str).head(500).to_csv(export.name, index=False)  # the local judge has its own tests
    casekit("init", export.name)
    assert len(casekit("judge")["worst"]) == 8

    casekit("review", "--out", "worst.csv", "--worst", 20)
    pd.read_csv("worst.csv").dropna(subset="item").assign(**{"class 1": "accept"}).to_csv("worst.csv", index=False)
    assert casekit("review", "--in", "worst.csv", "--reviewer", "stand-in")["human"]["rejected"] >= 20
    assert casekit("taxonomy")["catch_alls"] > 0

    casekit("report")
    assert f"The labels of {export.name}" in Path("report.html").read_text()
    assert '".[pdf]"' in casekit("report", "--bundle", "paper")["notes"][-1]
    assert casekit("export-targets", "-o", "targets.parquet")["rows"] > 300
    assert casekit("fix", "-o", "fixed.csv")["changed"] >= 20

    with subprocess.Popen([installed / "casekit", "review", "--no-open"], stdout=subprocess.PIPE) as page:
        assert b"Review at http://127.0.0.1" in page.stdout.readline()
        page.kill()


def test_adapters_are_installed_and_a_judge_that_needs_the_extra_says_so(casekit):
    city = {"file": str(ROOT / "examples/requests.csv"), "text": "text", "category": "category", "id": "id"}
    settings = {"adapter": "mc311", "options": {"cities": {"Example": city}}}
    Path("corpus.yaml").write_text(json.dumps(settings | {"judges": ["nli"]}))

    assert casekit("judge", "--dry-run", status=1)["rows"] > 250
    assert '".[models]"' in casekit("judge", status=2)["error"]
