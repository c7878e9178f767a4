"""Opening a text file, plain, gzipped or alone in a zip, in the encoding it was saved in."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import chardet

from casekit.errors import InputError, listed
from casekit.files import IN_USE

# What Windows, spreadsheets and the web save text in. Rarer encodings would only steal short Western files.
_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "koi8-r", "cp874"),
    *(f"cp{page}" for page in range(1250, 1259)),
    *("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
]
_MAX_LINE = 16_000_000
_SAMPLE_BYTES = 32_000_000


def inner_suffix(path: Path) -> str:
    """The suffix of the content: `.csv` for `a.csv`, `a.csv.gz` and a zip that holds one."""
    name = path.name.lower()
    if name.endswith(".zip"):
        with readable(path), zipfile.ZipFile(path) as archive:
            name = _member(archive, path).lower()
    return Path(name.removesuffix(".gz")).suffix


@contextmanager
def readable(path: Path) -> Iterator[None]:
    """Turn the ways that reading `path` can fail into messages."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Paths in corpus.yaml are relative to that file.") from None
    except UnicodeError:
        raise InputError(
            f"{path} mixes text encodings, or is in another than `format.encoding` says. Save it as UTF-8."
        ) from None
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError):
        raise InputError(f"{path} is cut off, or is not the kind of file its name says.") from None
    except PermissionError:
        raise InputError(f"Cannot read {path}. {IN_USE}") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None


@contextmanager
def open_text(path: Path, encoding: str | None = None, max_bytes: int | None = None) -> Iterator[IO[str]]:
    with readable(path), _open_bytes(path) as raw:
        if max_bytes and len(raw.read(max_bytes + 1)) > max_bytes:
            raise InputError(f"{path} is over the limit of {max_bytes / 1e6:g} MB.")
        raw.seek(0)
        yield io.TextIOWrapper(raw, encoding or detect_encoding(path), newline="")


def detect_encoding(path: Path) -> str:
    with readable(path), _open_bytes(path) as raw:
        sample = raw.read(_SAMPLE_BYTES)
    detected = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS, compat_names=False)
    encoding = detected["encoding"]
    return "utf-8" if encoding in ("ascii", None) else str(encoding)


def bounded_lines(stream: IO[str], path: Path) -> Iterator[str]:
    """The stream's lines. An endless one is refused before it fills the memory."""
    while line := stream.readline(_MAX_LINE):
        if len(line) == _MAX_LINE:
            raise InputError(f"{path} has a line of over 16 MB; that is over the limit of 1 MB a text.")
        yield line


def _open_bytes(path: Path) -> IO[bytes]:
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            return archive.open(_member(archive, path))
    return cast(IO[bytes], gzip.open(path)) if path.suffix.lower() == ".gz" else path.open("rb")


def _member(archive: zipfile.ZipFile, path: Path) -> str:
    names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
    if len(names) != 1:
        raise InputError(f"{path} must hold exactly one file, but holds {listed(names) or 'none'}. Unzip it.")
    return names[0]
