"""Several processes at one store, with the worst timing forced."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import casekit
from casekit.store.store import Store
from tests.store.test_compatibility import STORE, released_store

TRY_TO_WRITE = f"""
import sqlite3
try:
    sqlite3.connect({str(STORE)!r}, timeout=0).execute("BEGIN IMMEDIATE")
except sqlite3.OperationalError as error:
    print(error)
"""

# It stops just before it stores the answers of an older format anew, and goes on when its input is closed.
OPEN_WITH_A_PAUSE = """
import sys
import casekit
from casekit.store.log import Log

append = Log.append

def append_after_a_pause(log, answers):
    print("about to append", flush=True)
    sys.stdin.read()
    append(log, answers)

Log.append = append_after_a_pause
casekit.load().audit()
"""

# Python tells its audit hooks of every file that it opens, and SQLite does not open files through Python.
WATCHING_OPENS = """
import sys
import casekit

def watch(event, arguments):
    if event == "open" and str(arguments[0]).endswith("store.sqlite") and ".partial" not in str(arguments[0]):
        print(arguments[0])

sys.addaudithook(watch)
casekit.load().report(bundle="bundle")
casekit.load("bundle/corpus.yaml").audit()
"""


def python(code):
    return subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True, check=True).stdout


def answers():
    with closing(sqlite3.connect(STORE)) as db:
        return sorted(db.execute("SELECT who, text, why, by_model FROM answers"), key=str)


def test_taking_the_stamp_lets_no_other_process_into_a_transaction():
    with closing(Store(STORE.parent)) as store, closing(store.another()) as page:
        with store.database.write() as db:
            db.execute("INSERT INTO arrays VALUES ('ours', x'')")
            page.stamp()
            assert "locked" in python(TRY_TO_WRITE)
        assert store.names("ours") == ["ours"]


def test_the_stamp_tells_of_each_commit_even_where_the_files_time_does_not():
    store = Store(STORE.parent)
    assert store.stamp() is None
    assert not STORE.parent.exists()

    stamps = set()
    for writer in [store, store.another(), store]:
        with closing(writer):
            writer.put("same", {"values": [1]})
        os.utime(STORE, (0, 0))
        stamps.add(store.stamp())
    assert len(stamps) == 3

    with closing(store):
        store.get("same")
    assert store.stamp() in stamps


def test_only_sqlite_opens_a_store_or_a_bundles_copy_of_one():
    released_store(7)
    assert python(WATCHING_OPENS) == ""


@pytest.mark.parametrize("version", [1, 4])
def test_two_first_opens_at_once_give_the_store_that_one_gives(version, monkeypatch):
    released_store(version)
    casekit.load().audit()
    expected = answers()
    shutil.rmtree(STORE.parent)
    released_store(version)

    def connect(path, real_connect=sqlite3.connect, **options):
        """The first process goes on only when this one has finished, or has to wait for it."""
        connection = real_connect(path, **options)
        if Path(path).name == STORE.name:
            connection.set_trace_callback(lambda sql: sql == "BEGIN IMMEDIATE" and first.stdin.close())
        return connection

    command = [sys.executable, "-c", OPEN_WITH_A_PAUSE]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as first:
        assert first.stdout.readline() == "about to append\n"
        monkeypatch.setattr(sqlite3, "connect", connect)
        casekit.load().audit()
        first.stdin.close()
        first.stdout.read()

    assert first.returncode == 0
    assert answers() == expected


def test_a_first_open_that_is_interrupted_duplicates_nothing(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    released_store(4)
    casekit.load().audit()
    expected = answers()
    shutil.rmtree(STORE.parent)
    released_store(4)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Store, "delete", interrupt)
        casekit.load().audit()
    casekit.load().audit()
    assert answers() == expected


def test_a_copy_never_replaces_a_store_that_another_process_has_begun():
    with closing(Store(Path("record"))) as record:
        record.put("theirs", {"values": [1]})

    for name in ("first", "second"):
        with closing(Store(Path(".casekit/copy"))) as store:
            store.begin_as_copy_of(Path("record/store.sqlite"))
            store.put(name, {"values": [1]})
            names = store.names("")
    assert names == ["theirs", "first", "second"]
