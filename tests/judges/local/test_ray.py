"""Local judging on a real Ray with two workers, on loopback."""

import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

import casekit
from tests.support.studies import EXAMPLE, example_study

pytestmark = pytest.mark.slow


def ray_workers(parent):
    """The pids of Ray Data actors under our own process."""
    titles = (
        (child.pid, " ".join(child.as_dict(["cmdline"], [])["cmdline"]))
        for child in psutil.Process(parent).children(True)
    )
    return [pid for pid, title in titles if title.startswith("ray::MapWorker")]


RAY_RUN = """
import casekit, casekit.judges.local.embedding, casekit.judges.local.runner
casekit.judges.local.embedding.BOTH_MODELS_UP_TO = 0  # each model starts workers of its own
casekit.judges.local.runner._CHUNK = 4
casekit.load().judge(engine="ray")
"""


def test_ray_gives_the_same_verdicts_though_a_worker_is_killed(write, monkeypatch):
    monkeypatch.setattr("casekit.judges.local.embedding.BOTH_MODELS_UP_TO", 0)
    judges = ["local"]
    write(EXAMPLE, rubric="mc311", judges=judges)
    environment = {key: value for key, value in os.environ.items() if key != "RAY_ADDRESS"}
    environment["RAY_OVERRIDE_RESOURCES"] = '{"CPU": 2, "GPU": 0}'
    with subprocess.Popen([sys.executable, "-c", RAY_RUN], env=environment) as run:
        done = 0
        deadline = time.monotonic() + 240
        while not done and run.poll() is None:
            if time.monotonic() > deadline:
                run.terminate()
            time.sleep(0.02)
            with (
                suppress(sqlite3.Error),
                closing(sqlite3.connect("file:.casekit/cache.sqlite?mode=ro", uri=True)) as db,
            ):
                [done] = db.execute("SELECT count(*) FROM outputs").fetchone()
        workers = ray_workers(run.pid)
        os.kill(workers[0], signal.SIGKILL)
    assert run.returncode == 0
    assert len(workers) == 2
    assert done < len(EXAMPLE)

    Path("alone").mkdir()
    alone = example_study(folder="alone", judges=judges)
    alone.judge()
    columns = ["verdict", "acceptable"]
    pd.testing.assert_frame_equal(casekit.load().rows()[columns], alone.rows()[columns].reset_index(drop=True))
