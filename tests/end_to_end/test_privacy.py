"""Nothing leaves the machine, or the corpus's folder, unasked."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from huggingface_hub.constants import HF_HUB_CACHE

from casekit.judges.local.embedding import ENGLISH_MODELS
from tests.conftest import ROOT
from tests.support.server import Server

WITHOUT_A_NETWORK = """
import os, sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        print(event, arguments, flush=True)
        os._exit(9)

sys.addaudithook(refuse)
import casekit

casekit.init("requests.csv")
study = casekit.load()
study.judge(), study.report("report.html"), study.export_targets("targets.parquet"), study.fix("fixed.csv")
"""


def as_a_new_user(home):
    """An environment with an empty home, and none of the variables that would silence a library for casekit."""
    home.mkdir()
    silencing = ("TELEMETRY", "DO_NOT_TRACK", "OFFLINE", "XDG_")
    kept = {key: value for key, value in os.environ.items() if key != "CI" and not any(s in key for s in silencing)}
    return kept | {"HOME": str(home), "HF_HOME": str(home), "TMPDIR": str(home), "PYTHONDONTWRITEBYTECODE": "1"}


def files_under(folder):
    return {path: path.stat().st_mtime_ns for path in Path(folder).rglob("*")}


def test_a_default_run_opens_no_connection_and_writes_only_in_its_folder(tmp_path):
    for model in ENGLISH_MODELS:
        model(["This downloads the model, if it is not at hand."])
    models = tmp_path / "models"
    for model in ENGLISH_MODELS:
        name = "models--" + model.name.replace("/", "--")
        shutil.copytree(Path(HF_HUB_CACHE) / name / "snapshots", models / name / "snapshots")
    before = files_under(models)
    Path("work").mkdir()
    shutil.copy(ROOT / "examples/requests.csv", "work")

    environment = as_a_new_user(tmp_path / "home") | {"HF_HUB_CACHE": str(models)}
    subprocess.run([sys.executable, "-c", WITHOUT_A_NETWORK], cwd="work", env=environment, check=True)

    assert Path("work/fixed.csv").exists()
    assert files_under("home") == {}
    assert files_under(models) == before


def test_a_download_asks_for_the_pinned_files_and_says_nothing_of_the_machine(tmp_path):
    shutil.copy(ROOT / "examples/requests.csv", ".")
    code = "import huggingface_hub.constants, casekit; casekit.init('requests.csv'); casekit.load().judge()"
    with Server(lambda request: (404, {})) as hub:
        environment = as_a_new_user(tmp_path / "home") | {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": "empty"}
        subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert hub.requests

    for request in hub.requests:
        assert "/resolve/1110a243fdf4706b3f48f1d95db1a4f5529b4d41/" in request.path
        assert "torch" not in request.headers["user-agent"]
        assert "agent/" not in request.headers["user-agent"]
