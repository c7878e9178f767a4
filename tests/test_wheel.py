"""The wheel, installed outside the checkout, has everything that the main job needs."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import ROOT


@pytest.mark.wheel
def test_the_wheel(tmp_path):
    def run(*arguments, **options):
        return subprocess.run(
            [sys.executable, *arguments], check=True, stdout=subprocess.PIPE, text=True, **options
        ).stdout

    shutil.copytree(ROOT, "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "out", "data"))
    run("-m", "build", "--outdir", "dist", "source")
    run("-m", "pip", "install", "-q", "--no-deps", "--target", "site", *map(str, Path("dist").glob("*.whl")))
    assert {path.name for path in Path("site").iterdir() if "-" not in path.name} == {
        "bin",
        "casekit",
        "casekit_adapters",
        "casekit_rubrics",
    }

    # -S leaves out the checkout's editable install; the dependencies come from this environment.
    libraries = [path for path in sys.path if path.endswith("site-packages")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path / "site"), *libraries])}
    city = {"file": "source/examples/requests.csv", "text": "text", "category": "category", "id": "id"}
    Path("corpus.yaml").write_text(json.dumps({"adapter": "mc311", "options": {"cities": {"Example": city}}}))
    assert json.loads(run("-S", "-m", "casekit", "judge", "--json", env=environment))["judged"] > 250
    run("-S", "-m", "casekit", "report", env=environment)
    assert "Label audit" in Path("report.html").read_text()
