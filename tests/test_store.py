"""Faults of the disk and the store."""

import resource
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from casekit.corpus.config import Hosted
from casekit.corpus.keys import key_of, uniform
from casekit.corpus.rubric import Rubric
from casekit.judges.prompt import Outgoing, Question
from tests import planted

STORE = Path(".casekit/store.sqlite")


@pytest.fixture
def judged(cli, write, vendor):
    write(planted.corpus(30), classes=planted.CLASSES, judges=[vendor.judge()])
    cli("judge", "--yes")


def test_stored_keys_do_not_drift():
    """If one of these changes, users' stores stop matching and they pay again. That needs a migration."""
    question = Question(Hosted(name="a", model="openai/x"), Rubric(domain="D", classes={"A": "first", "B": ""}))
    assert question.key == "397c07a3e533be0de584556dafe7356d"
    sent = Outgoing.of(pd.Series(["Call 808-555-0100 or write to a@example.org about the café."]), 8000)
    assert sent.keys[0] == "fe624ab19457591872cf85a4d99943ee"
    assert key_of("café") == -2028992364774525097
    assert uniform(np.array([1]), "panel", 0)[0] == 0.73576267813386


def test_a_newer_or_damaged_store_is_left_alone(cli, judged, vendor):
    with closing(sqlite3.connect(STORE)) as db:
        db.execute("PRAGMA user_version = 99")
    for content, cause in [(STORE.read_bytes(), "from a newer casekit"), (b"junk" * 2000, "is damaged")]:
        STORE.write_bytes(content)
        assert cause in cli("judge", "--yes", status=2) and cause in cli("audit", status=2)
        assert STORE.read_bytes() == content and vendor.asked.total() == 30


def test_reading_writes_nothing(cli, judged):
    before = {path: path.stat().st_mtime_ns for path in [Path(".casekit"), *Path(".casekit").iterdir()]}
    cli("audit")
    assert before == {path: path.stat().st_mtime_ns for path in before}
    assert STORE.read_bytes()[18] == 1  # not left in WAL mode, which a read-only folder could not open


def test_an_unusable_folder_is_found_before_spending(cli, write, vendor):
    write(planted.corpus(5), classes=planted.CLASSES, judges=[vendor.judge()])
    Path(".casekit").write_text("in the way")
    assert "the folder can be written" in cli("judge", "--yes", status=2) and not vendor.requests


def with_little_room(size, *arguments):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return subprocess.run(
        [sys.executable, "-B", "-m", "casekit", *arguments], preexec_fn=limit, capture_output=True, text=True
    )


def test_a_full_disk_stops_spending_and_keeps_what_was_stored(cli, write, vendor):
    write(planted.corpus(150), classes=planted.CLASSES, judges=[vendor.judge(concurrency=4)])
    run = with_little_room(300_000, "judge", "--yes")
    assert run.returncode == 2 and "disk has room" in run.stderr and "Traceback" not in run.stderr
    assert 0 < vendor.asked.total() < 150
    assert cli("judge", "--yes", "--json")["judged"] == 150 and vendor.asked.total() <= 154

    Path("out.csv").write_text("earlier")
    run = with_little_room(1000, "audit", "--rows", "out.csv")
    assert run.returncode == 2 and "Cannot write out.csv" in run.stderr
    assert Path("out.csv").read_text() == "earlier" and not list(Path().glob(".*.out.csv"))
