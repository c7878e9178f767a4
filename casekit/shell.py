"""Hints that can be pasted into the user's own shell."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_DEFAULT_CORPUS = Path("corpus.yaml")
_corpus = ContextVar("corpus", default=_DEFAULT_CORPUS)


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


def _is_windows_shell() -> bool:
    """Git Bash and MSYS run on Windows too, and set SHELL."""
    return sys.platform == "win32" and not os.environ.get("SHELL")
