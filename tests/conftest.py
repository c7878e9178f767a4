import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from click.testing import CliRunner
from hypothesis import settings

from casekit.cli import main
from casekit.extras import missing_extra
from tests.support import planted
from tests.support.vendor import Vendor

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.register_profile("fuzz", deadline=None, max_examples=10_000, database=None)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"


def pytest_addoption(parser):
    parser.addoption("--wheel", action="store_true", help="also build, install and run the wheel")
    parser.addoption("--slow", action="store_true", help="also run the coverage grids, Ray and long checks on data")
    parser.addoption("--real-server", action="store_true", help="also install Ollama, and judge through it")


def pytest_configure(config):
    """Give each parallel worker one thread, since BLAS and PyTorch would each take every core. Workers inherit it."""
    if config.getoption("numprocesses", None):
        for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
            os.environ.setdefault(name, "1")


def pytest_collection_modifyitems(items):
    """Files with long tests go first, so that no worker is left alone with one at the end."""
    long = {item.path for item in items if item.get_closest_marker("slow") or item.get_closest_marker("wheel")}
    items.sort(key=lambda item: item.path not in long)


def pytest_runtest_setup(item):
    if item.get_closest_marker("shared") and not SHARED.exists():
        pytest.skip("needs ../shared/data")
    if item.get_closest_marker("models") and (problem := missing_extra("models", "This test")):
        pytest.skip(problem)
    for marker in ("slow", "wheel", "real_server"):
        if item.get_closest_marker(marker) and not item.config.getoption(marker):
            pytest.skip(f"run with --{marker.replace('_', '-')}")


@pytest.fixture(autouse=True, scope="session")
def commits_do_not_wait_for_the_disk():
    """That wait is most of a commit's time, and guards only against a power cut. Subprocesses still wait."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("casekit.store.database._SYNCHRONOUS", "OFF")
        yield


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder, with no real key or vendor address in reach."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL", "_AUTH_TOKEN")):
            monkeypatch.delenv(name)


@pytest.fixture
def cli():
    """Run a command and check its exit status. With --json, return the document; otherwise the output."""

    def run(*arguments, status=0, **options):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
        assert result.exit_code == status, result.output[-3000:]
        if "--json" in arguments:
            return json.loads(result.stdout, parse_constant=lambda word: pytest.fail(f"{word} in JSON"))
        return result.output

    return run


@pytest.fixture
def write():
    """Write corpus.yaml, and a DataFrame as rows.csv."""

    def write_files(frame=None, **settings):
        if frame is not None:
            frame.to_csv("rows.csv", index=False)
            settings = {"data": "rows.csv"} | settings
        Path("corpus.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))

    return write_files


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def vendor():
    with Vendor() as server:
        yield server


@pytest.fixture
def clean_corpus(write, vendor):
    """Write a corpus whose labels are all right (or `frame`), and one judge at the mock vendor. Return its rows."""

    def write_files(rows=40, kind="openai", frame=None, **settings):
        frame = planted.corpus(rows) if frame is None else frame
        write(frame, classes=planted.CLASSES, judges=[vendor.judge(kind, **settings)])
        return frame

    return write_files


@pytest.fixture
def voted(write):
    """Four odd rows, then enough plain ones to certify three judges."""
    odd = [
        ["=1+1 [red]\x1b[2J", "Waste", "Waste|Trees", "Waste|Trees", "Waste|Roads"],
        ["rejected", "Waste", "Trees", "Trees", "Waste"],
        ["never asked", "Roads", "", "", ""],
        ["fits nothing", "Noise", "[]", "[]", "[]"],
    ]
    plain = planted.corpus(60)[["text", "label", "truth", "truth", "truth"]].values.tolist()
    frame = pd.DataFrame(odd + plain, columns=["text", "label", "a", "b", "c"]).assign(city="[/x]\x1b[2J")
    frame.loc[8:, "city"] = "B"
    write(frame, classes=planted.CLASSES, columns={"group": "city"}, judges=[{"name": n, "column": n} for n in "abc"])
