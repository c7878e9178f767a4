"""A console that is not UTF-8, and files that Excel opens or holds."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import planted


@pytest.fixture
def chinese_class(write):
    frame = planted.corpus(60, flips=0.2).replace("Noise", "噪音 é", regex=True)
    write(frame, classes=sorted(set(frame["label"])), judges=planted.JUDGE)


def test_a_legacy_console_gets_what_it_can_show_and_a_csv_gets_a_byte_order_mark(chinese_class):
    command = [sys.executable, "-m", "casekit", "audit", "--rows", "out.csv"]

    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)

    assert done.returncode == 0
    assert "?? é" in done.stdout.decode("cp1252")
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_a_locked_file_is_said_to_be_open_in_excel(cli, chinese_class, monkeypatch):
    def locked(*_):
        raise PermissionError(13, "Access is denied")

    cli("audit", "--rows", "out.csv")
    monkeypatch.setattr(Path, "replace", locked)

    assert "open in Excel" in cli("audit", "--rows", "out.csv", status=2)
