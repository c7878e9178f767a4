"""Opening a text file, plain, gzipped or alone in a zip, in the encoding it was saved in."""

import codecs
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from charset_normalizer import from_bytes

from casekit.errors import InputError, listed

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # by preference: nearly any bytes are valid Windows-1252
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
        raise InputError(f"{path} mixes text encodings. Save it as UTF-8.") from None
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError):
        raise InputError(f"{path} is cut off, or is not the kind of file its name says.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None


@contextmanager
def open_text(path: Path, max_bytes: int | None = None) -> Iterator[IO[str]]:
    with readable(path), _open_bytes(path) as raw:
        if max_bytes and len(raw.read(max_bytes + 1)) > max_bytes:
            raise InputError(f"{path} is over the limit of {max_bytes / 1e6:g} MB.")
        raw.seek(0)
        encoding = _encoding(raw.read(_SAMPLE_BYTES), path)
        raw.seek(0)
        yield io.TextIOWrapper(raw, encoding, newline="")


def _encoding(sample: bytes, path: Path) -> str:
    if len(sample) == _SAMPLE_BYTES:
        sample = sample[: sample.rfind(b"\n")]  # end on a whole character
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    if not matches:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return min((match.encoding for match in matches), key=_ENCODINGS.index).replace("utf_8", "utf_8_sig")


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


def written_encoding(path: Path) -> str:
    """The encoding in which to write a copy: with a byte-order mark only if the file has one."""
    with readable(path), _open_bytes(path) as raw:
        sample = raw.read(_SAMPLE_BYTES)
    encoding = _encoding(sample, path)
    return "utf_8" if encoding == "utf_8_sig" and not sample.startswith(codecs.BOM_UTF8) else encoding
