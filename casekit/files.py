"""Writing a file whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from casekit.errors import InputError

IN_USE = "If it is open in Excel or another program, close it there; otherwise check its permissions."


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, a path that cannot or must not be written."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if ".casekit" in path.resolve().parts[-2:]:
        raise InputError(f"{path} is inside the store. Write somewhere else.")
    if path.exists() and any(os.path.exists(source) and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is one of this corpus's inputs. Write to another file.")


@contextmanager
def whole_file(path: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` once the block has ended well."""
    check_output(path, inputs)
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        if isinstance(error, PermissionError) and path.exists():  # Windows lets nobody replace an open file
            raise InputError(f"Cannot write {path}. {IN_USE}") from error
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Free some space or choose another folder."
        ) from error
