"""ChaosNLI (Nie, Zhou and Bansal 2020): inference items that 100 people each labelled."""

import re
import zipfile
from pathlib import Path
from typing import Any

import httpx

from casekit import IncompleteError, InputError, Settings, Source, download, get, read_table, validate, whole_file

README = "https://raw.githubusercontent.com/easonnie/ChaosNLI/HEAD/README.md"
_LABELS = {"e": "entailment", "n": "neutral", "c": "contradiction", "1": "hyp1", "2": "hyp2"}
_PARTS = {"chaosnli": ["premise", "hypothesis"], "chaosnli-abductive": ["obs1", "obs2", "hyp1", "hyp2"]}


class Options(Settings):
    """`path` is one of the three files. `fetch` takes the archive that the page at `url` links to."""

    path: str = "data/chaosNLI_snli.jsonl"
    url: str = README


def recognises(columns: list[str]) -> bool:
    return {"uid", "label_dist", "majority_label"} <= set(columns)


def load(options: dict[str, Any], folder: Path) -> Source:
    """The recorded label is the people's majority. `label_dist` (in rubric order) and `entropy` are kept."""
    path = folder / validate(Options, options, "chaosnli options").path
    parts = [f"example.{part}" for names in _PARTS.values() for part in names]
    rows = read_table(path, ["uid", "majority_label", "label_dist", "label_count", "entropy"], parts)
    rows = rows.rename(columns=lambda name: name.removeprefix("example.")).rename(columns={"uid": "id"})
    rubric = "chaosnli-abductive" if "obs1" in rows else "chaosnli"
    rows["label"] = rows.pop("majority_label").replace(_LABELS)
    return Source(rows, {"rubric": rubric, "columns": {"text": _PARTS[rubric]}}, inputs=[path])


def fetch(options: dict[str, Any], folder: Path) -> dict[str, Any]:
    settings = validate(Options, options, "chaosnli options")
    with httpx.Client(timeout=60, follow_redirects=True) as client:
        link = re.search(r"https?://[^\s()\"']+\.zip[^\s()\"']*", get(client, settings.url).text)
    archive = (folder / settings.path).with_name("chaosnli.zip")
    by_hand = (
        "Get ChaosNLI in a browser from github.com/easonnie/ChaosNLI, unzip it, and run: "
        "casekit init chaosNLI_snli.jsonl"
    )
    if not link:
        raise InputError(f"{settings.url} links to no zip file. {by_hand}")
    try:
        # Dropbox shows a page unless it is asked for the file.
        download(link[0].partition("?")[0] + "?dl=1" if "dropbox" in link[0] else link[0], archive)
    except IncompleteError as error:
        raise IncompleteError(f"{error} {by_hand}") from None
    if not zipfile.is_zipfile(archive):
        archive.unlink()
        raise IncompleteError(f"{link[0]} gave a web page or another file instead of the archive. {by_hand}")
    _unpack(archive)
    return options | {"path": settings.path}


def _unpack(archive: Path) -> None:
    """The data files go beside the archive, whatever folders it has them in."""
    with zipfile.ZipFile(archive) as members:
        for member in members.namelist():
            if re.fullmatch(r"chaosNLI_\w+\.jsonl", Path(member).name):
                with whole_file(archive.with_name(Path(member).name)) as scratch:
                    scratch.write_bytes(members.read(member))
