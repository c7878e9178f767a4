"""Opening a text file, plain, gzipped or alone in a zip, in the encoding it was saved in; and copying it."""

import codecs
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import chardet

from casekit.errors import InputError, listed, quoted
from casekit.files import IN_USE

# What Windows, spreadsheets and the web save text in. Rarer encodings would only steal short Western files.
_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "koi8-r", "cp874"),
    *(f"cp{page}" for page in range(1250, 1259)),
    *("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949"),
]
_MAX_LINE = 16_000_000
_SAMPLE_BYTES = 32_000_000
_BLOCK_BYTES = 8_000_000
_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def inner_suffix(path: Path) -> str:
    """The suffix of the content: `.csv` for `a.csv`, `a.csv.gz` and a zip that holds one."""
    return Path(_inner_name(path)).suffix.lower()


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


def byte_blocks(path: Path) -> Iterator[bytes]:
    with readable(path), _open_bytes(path) as raw:
        yield from iter(lambda: raw.read(_BLOCK_BYTES), b"")


def utf8_blocks(path: Path, encoding: str, after: str) -> Iterator[bytes]:
    """What follows `after`, which is the start of the file's text. UTF-8 is handed on as it is, and unchecked."""
    if not codecs.lookup(encoding).name.startswith("utf-8"):
        with open_text(path, encoding) as stream:
            stream.read(len(after))
            yield from map(str.encode, iter(lambda: stream.read(_BLOCK_BYTES), ""))
        return
    with readable(path), _open_bytes(path) as raw:
        has_mark = raw.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8
        raw.seek(len(after.removeprefix("\ufeff").encode("utf-8-sig" if has_mark else "utf-8")))
        yield from iter(lambda: raw.read(_BLOCK_BYTES), b"")


def count_lines(path: Path, most: int) -> int:
    """As far as to pass `most`."""
    lines = 0
    for block in byte_blocks(path):
        if (lines := lines + block.count(b"\n")) > most:
            break
    return lines


def has_one_spelling(encoding: str) -> bool:
    """Whether decoding and encoding again gives the same bytes. East Asian encodings may give others."""
    return codecs.lookup(encoding).name.startswith(("utf-8", "utf-16", "ascii", "cp125", "iso8859"))


def copy_text(path: Path, encoding: str, pieces: Iterable[tuple[str, str]], out: IO[bytes]) -> None:
    """`pieces` has all of the file's text in order, each with what becomes of it.

    One that stays is copied as bytes, since some encodings have two spellings of a character.
    """
    with readable(path), _open_bytes(path) as raw:
        if codecs.lookup(encoding).name in ("utf-8-sig", "utf-16"):  # these read past the byte-order mark
            start = raw.read(len(codecs.BOM_UTF8))
            mark = next(filter(start.startswith, _MARKS), b"")
            encoding = _MARKS.get(mark, "utf-8")
            raw.seek(out.write(mark))
        for old, new in pieces:
            old_bytes = raw.read(len(old.encode(encoding)))
            try:
                out.write(old_bytes if new == old else new.encode(encoding))
            except UnicodeEncodeError as error:
                foreign = quoted(new[error.start : error.end])
                raise InputError(f"{path} is in {encoding}, which cannot hold {foreign}. Save it as UTF-8.") from None


@contextmanager
def compressing(out: IO[bytes], path: Path, source: Path) -> Iterator[IO[bytes]]:
    """A stream into `out`, packed as the name of `path` says. A zip's one file is called as that of `source` is."""
    if path.suffix.lower() == ".gz":
        with gzip.GzipFile(path.name, "wb", fileobj=out) as stream:
            yield cast(IO[bytes], stream)
    elif path.suffix.lower() == ".zip":
        archive = zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED)
        with archive, archive.open(_inner_name(source), "w", force_zip64=True) as member:
            yield member
    else:
        yield out


def _inner_name(path: Path) -> str:
    if path.suffix.lower() == ".zip":
        with readable(path), zipfile.ZipFile(path) as archive:
            return _member(archive, path)
    return path.stem if path.suffix.lower() == ".gz" else path.name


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
