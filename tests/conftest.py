import json
import os
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner
from hypothesis import settings

from casekit.cli import main
from casekit.extras import missing_extra
from tests.vendor import Vendor

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.register_profile("fuzz", deadline=None, max_examples=10_000, database=None)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"


def pytest_addoption(parser):
    parser.addoption("--wheel", action="store_true", help="also build, install and run the wheel")


def pytest_runtest_setup(item):
    if item.get_closest_marker("shared") and not SHARED.exists():
        pytest.skip("needs ../shared/data")
    if item.get_closest_marker("models") and (problem := missing_extra("models", "This test")):
        pytest.skip(problem)
    if item.get_closest_marker("wheel") and not item.config.getoption("--wheel"):
        pytest.skip("run with --wheel")


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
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
        assert result.exit_code == status, result.output
        if "--json" in arguments:
            return json.loads(result.stdout, parse_constant=lambda word: pytest.fail(f"{word} in JSON"))
        return result.output

    return run


@pytest.fixture
def write():
    """Write corpus.yaml, and a DataFrame as rows.csv."""

    def files(frame=None, **settings):
        if frame is not None:
            frame.to_csv("rows.csv", index=False)
            settings = {"data": "rows.csv"} | settings
        Path("corpus.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))

    return files


@pytest.fixture
def vendor():
    with Vendor() as server:
        yield server
