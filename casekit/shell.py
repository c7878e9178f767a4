"""The user's shell: hints that can be pasted into it, its environment variables, and whether anyone is at it."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TextIO

_DEFAULT_CORPUS = Path("corpus.yaml")
_corpus = ContextVar("corpus", default=_DEFAULT_CORPUS)
# Git Bash's window is a pipe of this name. Those between two of its commands are named otherwise.
_PSEUDO_TERMINAL = re.compile(r"\\(msys|cygwin)-[0-9a-f]+-pty\d+-(from|to)-master")
_FILE_NAME_INFO = 2  # Windows' number for a handle's name: its length in four bytes, and then UTF-16


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Within the block, the process has just these variables. Some libraries take a setting in no other way."""
    before = dict(os.environ)
    _set_environment(variables)
    try:
        yield
    finally:
        _set_environment(before)


def _set_environment(variables: Mapping[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)


@contextmanager
def hints_for(corpus: Path) -> Iterator[None]:
    """Within the block, each `hint` names this corpus."""
    token = _corpus.set(corpus)
    try:
        yield
    finally:
        _corpus.reset(token)


def hint(command: str, options: str = "") -> str:
    """A casekit command in backquotes, on the corpus that the user is working on."""
    corpus = "" if _corpus.get() == _DEFAULT_CORPUS else argument(_corpus.get())
    return "`" + " ".join(filter(None, ["casekit", command, corpus, options])) + "`"


def set_variable(name: str, value: str) -> str:
    shell = Path(os.environ.get("SHELL", "")).name
    if _is_windows_shell():  # nothing tells PowerShell from cmd for sure
        return f'$env:{name} = "{value}" (PowerShell), or set {name}={value} (cmd)'
    return f"setenv {name} {value}" if shell.endswith("csh") else f"export {name}={value}"


def argument(path: Path | str) -> str:
    """A path as one word of a command."""
    return subprocess.list2cmdline([str(path)]) if _is_windows_shell() else shlex.quote(str(path))


def is_terminal(stream: TextIO) -> bool:
    """Whether a person is at the other end. On Windows, `isatty` is true of NUL, and false in Git Bash."""
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        with suppress(OSError):  # a stream without a descriptor, as in an editor
            handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
            kernel32 = ctypes.windll.kernel32
            if kernel32.GetConsoleMode(handle, ctypes.byref(ctypes.c_ulong())):
                return True
            name = ctypes.create_string_buffer(1024)  # it stays empty if the handle has no name
            kernel32.GetFileInformationByHandleEx(handle, _FILE_NAME_INFO, name, len(name))
            return bool(_PSEUDO_TERMINAL.match(name.raw[4:].decode("utf-16-le", "replace")))
    return stream.isatty()


def _is_windows_shell() -> bool:
    """Git Bash and MSYS run on Windows too, and set SHELL."""
    return sys.platform == "win32" and not os.environ.get("SHELL")
