"""A console that is not UTF-8, what counts as a terminal, and files that Excel or other users open."""

import ctypes
import io
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from casekit import shell
from casekit.cli import common, init
from casekit.files import whole_file
from tests.support import planted


@pytest.fixture
def chinese_class(write):
    frame = planted.corpus(60, flips=0.2).replace("Noise", "噪音 é", regex=True)
    write(frame, classes=sorted(set(frame["label"])), judges=planted.JUDGE)


def test_a_legacy_console_gets_what_it_can_show_and_a_csv_gets_a_byte_order_mark(chinese_class):
    command = [sys.executable, "-m", "casekit", "audit", "--rows", "out.csv", "--by", "class"]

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


@pytest.mark.parametrize(("source_mode", "is_owners_alone"), [(0o644, False), (0o600, True)])
def test_an_output_is_made_in_a_private_folder_only_if_its_source_is_private(source_mode, is_owners_alone):
    """On Windows, a file keeps the permissions of a folder that was made with the mode 0o700."""
    (source := Path("rows.csv")).touch()
    source.chmod(source_mode)

    with whole_file(Path("out.csv"), [source]) as scratch:
        scratch.write_text("text")
        assert (scratch.parent.stat().st_mode & 0o777 == 0o700) == is_owners_alone
    assert sorted(os.listdir()) == ["out.csv", "rows.csv"]


# What Windows says of standard input: isatty(), whether it has a console mode, and its name if it has one.
STREAMS = {
    "console": (True, True, None),
    "NUL": (True, False, None),
    "Git Bash": (False, False, r"\msys-dd50a72ab4668b33-pty0-from-master"),
    "Git Bash, for native programs": (False, False, r"\msys-dd50a72ab4668b33-pty1-from-master-nat"),
    "a pipe in Git Bash": (False, False, r"\msys-dd50a72ab4668b33-1234-pipe-nt-0x1"),
    "a pipe in cmd": (False, False, None),
    "a file": (False, False, r"\answers\msys-dd50a72ab4668b33-pty0-from-master"),
}
TERMINALS = ("console", "Git Bash", "Git Bash, for native programs")


@pytest.fixture(params=STREAMS)
def is_someone_there(request, monkeypatch):
    """Standard input is one of the STREAMS, on a mock of Windows, and has "y" to read."""
    isatty, has_mode, name = STREAMS[request.param]

    def file_information(handle, kind, buffer, size):
        if name is None or kind != 2:
            return 0
        encoded = name.encode("utf-16-le")
        buffer.raw = len(encoded).to_bytes(4, "little") + encoded
        return 1

    kernel32 = SimpleNamespace(GetConsoleMode=lambda *_: has_mode, GetFileInformationByHandleEx=file_information)
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(kernel32=kernel32), raising=False)
    monkeypatch.setitem(sys.modules, "msvcrt", SimpleNamespace(get_osfhandle=lambda descriptor: 7))
    monkeypatch.setattr(shell, "sys", SimpleNamespace(platform="win32"))

    stdin = io.StringIO("y\n")
    stdin.isatty, stdin.fileno = lambda: isatty, lambda: 0
    monkeypatch.setattr(sys, "stdin", stdin)
    return request.param in TERMINALS


def test_consent_is_asked_only_of_a_person(is_someone_there):
    assert common.confirmation(yes=False, max_cost=None)([]) == is_someone_there


def test_init_asks_only_a_person(is_someone_there, monkeypatch):
    describers = []
    monkeypatch.setattr("casekit.init", lambda *arguments: describers.append(arguments[5]) or sys.exit())

    with pytest.raises(SystemExit):
        init.command.main(["rows.csv"])
    assert [callable(describe) for describe in describers] == [is_someone_there]
