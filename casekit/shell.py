"""Hints that can be pasted into the user's own shell."""

import os
import shlex
import subprocess
import sys
from pathlib import Path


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
