"""Writing a file whole or not at all, and as private as its sources; and telling whether one has changed."""

import glob
import hashlib
import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from casekit.errors import InputError

IN_USE = "If it is open in Excel or another program, close it there; otherwise check its permissions."
_PARTIAL = ".partial"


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
    """Yield a scratch path that replaces `path` once the block has ended well.

    Args:
        path: The file to write.
        inputs: It must be none of these, and whoever cannot read one of them cannot read it either.

    Example:
        with casekit.whole_file(Path("rows.csv")) as scratch:
            scratch.write_text("text,label")
    """
    inputs = list(inputs)
    check_output(path, inputs)
    with _explained(path):
        for leftover in path.parent.glob(f"{glob.escape(path.name)}.*{_PARTIAL}"):  # of a run that was killed
            shutil.rmtree(leftover, ignore_errors=True)
        # Not tempfile's folder: on Windows, a file that is made in one stays readable by its owner alone.
        folder = path.with_name(f"{path.name}.{secrets.token_hex(4)}{_PARTIAL}")
        folder.mkdir(0o755 & ~closed_to([path, *inputs]))
        try:
            yield (scratch := folder / path.name)
            restrict(scratch, closed_to([path, *inputs]))
            scratch.replace(path)
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def whole_stream(path: Path, inputs: Iterable[Path] = ()) -> Iterator[IO[bytes]]:
    """`whole_file` for long work. Until the block ends the file has no name, so even a kill leaves nothing behind."""
    inputs = list(inputs)
    check_output(path, inputs)
    with _explained(path), tempfile.TemporaryFile(dir=path.parent) as stream:
        yield stream
        stream.seek(0)
        with whole_file(path, inputs) as scratch, scratch.open("wb") as file:
            shutil.copyfileobj(stream, file)


def closed_to(sources: Iterable[Path]) -> int:
    """The permission bits of the group and of others, if they cannot read one of these files."""
    closed = 0
    for mode in (source.stat().st_mode for source in sources if os.path.isfile(source)):
        if not mode & stat.S_IRGRP:
            closed |= stat.S_IRWXG
        if not mode & stat.S_IROTH:
            closed |= stat.S_IRWXO
    return closed


def restrict(path: Path, closed: int) -> None:
    if (mode := stat.S_IMODE(path.stat().st_mode)) & closed:
        path.chmod(mode & ~closed)


def content_hash(path: Path) -> str:
    """Empty for a file that cannot be read. A file's size and time can stay as they were through an edit."""
    from xxhash import xxh3_128  # ten times as quick as hashlib's own, and nobody forges their own export

    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, xxh3_128).hexdigest()  # type: ignore[arg-type]
    except OSError:
        return ""


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        if isinstance(error, PermissionError) and path.exists():  # Windows lets nobody replace an open file
            raise InputError(f"Cannot write {path}. {IN_USE}") from error
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Free some space or choose another folder."
        ) from error
