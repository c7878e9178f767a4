"""Editing the user's corpus.yaml and rubric, all or nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from casekit.files import whole_file
from casekit.tables.decoding import open_text


def edit(file: Path, change: Callable[[str], str]) -> None:
    with open_text(file) as stream:
        text = stream.read()
    _write(file, change(text).encode())


@contextmanager
def all_or_nothing(*files: Path) -> Iterator[None]:
    """If the block fails, the files are put back."""
    before = {file: file.read_bytes() for file in files}
    try:
        yield
    except BaseException:
        for file, content in before.items():
            if file.read_bytes() != content:
                _write(file, content)
        raise


def _write(file: Path, content: bytes) -> None:
    with whole_file(file.resolve()) as scratch:
        scratch.write_bytes(content)
