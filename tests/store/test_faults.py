"""Faults of the disk and the store."""

import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import planted
from tests.support.vendor import honest

STORE = Path(".casekit/store.sqlite")


@pytest.fixture
def judged(cli, write, vendor):
    write(planted.corpus(30), classes=planted.CLASSES, judges=[vendor.judge()])
    cli("judge", "--yes")


def test_a_newer_or_damaged_store_is_left_alone(cli, judged, vendor):
    with closing(sqlite3.connect(STORE)) as db:
        db.execute("PRAGMA user_version = 99")
    for content, cause in [(STORE.read_bytes(), "from a newer casekit"), (b"junk" * 2000, "is damaged")]:
        STORE.write_bytes(content)
        assert cause in cli("judge", "--yes", status=2)
        assert cause in cli("audit", status=2)
        assert STORE.read_bytes() == content
        assert vendor.asked.total() == 30


def test_reading_writes_nothing(cli, judged):
    before = {path: path.stat().st_mtime_ns for path in Path(".casekit").iterdir() if path.name != "cache.sqlite"}
    cli("audit")

    assert before == {path: path.stat().st_mtime_ns for path in before}
    assert STORE.read_bytes()[18] == 1  # not left in WAL mode, which a read-only folder could not open


def test_an_unusable_folder_is_found_before_spending(cli, write, vendor):
    write(planted.corpus(5), classes=planted.CLASSES, judges=[vendor.judge()])
    Path(".casekit").write_text("in the way")

    assert "the folder can be written" in cli("judge", "--yes", status=2)
    assert not vendor.requests


def with_little_room(size, *arguments):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return subprocess.run(
        [sys.executable, "-B", "-m", "casekit", *arguments], preexec_fn=limit, capture_output=True, text=True
    )


def test_a_full_disk_stops_spending_and_keeps_what_was_stored(cli, write, vendor):
    write(planted.corpus(150), classes=planted.CLASSES, judges=[vendor.judge(concurrency=4)])
    vendor.answer = lambda text: honest(text) + " " * 2000

    run = with_little_room(200_000, "judge", "--yes")
    assert run.returncode == 2
    assert "disk has room" in run.stderr
    assert "Traceback" not in run.stderr
    assert 0 < vendor.asked.total() < 150

    assert cli("judge", "--yes", "--json")["judged"] == 150
    assert vendor.asked.total() <= 154


def test_a_full_disk_leaves_the_earlier_output_and_no_partial_file(judged):
    Path("out.csv").write_text("earlier")

    run = with_little_room(1000, "audit", "--rows", "out.csv")

    assert run.returncode == 2
    assert "Cannot write out.csv" in run.stderr
    assert Path("out.csv").read_text() == "earlier"
    assert not list(Path().glob(".*.out.csv"))


def test_a_copy_of_the_one_file_after_a_kill_has_every_reply(cli, write, vendor):
    write(planted.corpus(120), classes=planted.CLASSES, judges=[vendor.judge(concurrency=4)])
    process = subprocess.Popen([sys.executable, "-m", "casekit", "judge", "--yes"])

    def kill_halfway(text):
        if len(vendor.asked) >= 60:
            process.kill()
        return honest(text)

    vendor.answer = kill_halfway
    assert process.wait() < 0

    backup = STORE.read_bytes()
    shutil.rmtree(".casekit")
    STORE.parent.mkdir()
    STORE.write_bytes(backup)
    assert backup[18] == 1 and cli("audit", "--json", status=1)["judged"] >= 56  # never in WAL mode


def test_the_store_is_as_private_as_the_input(cli, clean_corpus):
    clean_corpus()
    cli("judge", "--sample", 10, "--yes")
    assert Path(".casekit/store.sqlite").stat().st_mode & 0o004
    Path("rows.csv").chmod(0o600)
    cli("judge", "--yes")
    assert not any(path.stat().st_mode & 0o077 for path in [Path(".casekit"), *Path(".casekit").iterdir()])
