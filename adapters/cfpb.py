"""Consumer complaints from the CFPB's CSV or zip exports, mapped to nine products."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

import httpx
import pandas as pd

from casekit import InputError, Settings, Source, collect, download, get, read_chunks, validate

ARCHIVE = (
    "https://www.consumerfinance.gov/foia-requests/foia-electronic-reading-room/"
    "cfpb-consumer-complaint-database-narratives-archive/"
)
_NARRATIVE = "Consumer complaint narrative"
_COLUMNS = {_NARRATIVE: "text", "Complaint ID": "id", "Company": "group", "Date received": "time"}


class Options(Settings):
    """`path` is a file or a folder of them. `fetch` takes the files at `url` whose names contain `match`."""

    path: str = "data"
    url: str = ARCHIVE
    match: str = ""


def recognises(columns: list[str]) -> bool:
    return {"product", "subproduct", "complaintid"} <= {re.sub(r"[\W_]", "", name.lower()) for name in columns}


def load(options: dict[str, Any], folder: Path) -> Source:
    path = folder / validate(Options, options, "cfpb options").path
    files = (
        sorted(file for file in path.iterdir() if file.suffix.lower() in (".csv", ".zip")) if path.is_dir() else [path]
    )
    dropped: Counter[str] = Counter()
    rows = collect(_narratives(path, files, dropped), str(path))
    if "id" in rows and (repeated := rows["id"].duplicated() & (rows["id"] != "")).any():
        rows = rows[~repeated]
        dropped["repeated complaint id"] = int(repeated.sum())  # exports overlap
    return Source(rows, {"rubric": "cfpb", "rules": "cfpb"}, +dropped, files)


def _narratives(path: Path, files: list[Path], dropped: Counter[str]) -> Iterator[pd.DataFrame]:
    narrative_count = 0
    for file in files:
        for chunk in read_chunks(file, ["Product"], ["Sub-product", *_COLUMNS]):
            if _NARRATIVE not in chunk:
                raise _no_narratives(file, f"has no column {_NARRATIVE!r}")
            rows = chunk.rename(columns=_COLUMNS)
            rows["text"] = rows["text"].str.strip()
            rows = rows[rows["text"] != ""]
            dropped["no text"] += len(chunk) - len(rows)
            narrative_count += len(rows)
            native = (rows["Product"] + " / " + rows.get("Sub-product", "")).str.removesuffix(" / ")
            yield rows.drop(columns=["Product", "Sub-product"], errors="ignore").assign(native=native)
    if not narrative_count:
        raise _no_narratives(path, "holds no narrative")


def fetch(options: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Download the frozen archive: the live database is reported to carry narratives no longer."""
    settings = validate(Options, options, "cfpb options")
    with httpx.Client(timeout=60, follow_redirects=True) as client:
        links = re.findall(r"""href=["']([^"']+\.zip)["']""", get(client, settings.url).text)
    url_by_name = {Path(urlsplit(link).path).name: urljoin(settings.url, link) for link in links}
    chosen = {name: url for name, url in url_by_name.items() if settings.match.lower() in name.lower()}
    if not chosen:
        raise InputError(
            f"{settings.url} links to no zip file with {settings.match!r} in its name: {', '.join(url_by_name)}"
        )
    for name, url in chosen.items():
        download(url, folder / settings.path / name)
    return options | {"path": settings.path}


def _no_narratives(path: Path, problem: str) -> InputError:
    return InputError(
        f"{path} {problem}, so there is no text to judge. CFPB is reported to have removed narratives from its "
        "live database; `casekit fetch cfpb` downloads the archive, which has them."
    )
