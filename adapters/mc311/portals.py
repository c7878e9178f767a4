"""The corpus from the cities' own files. casekit's reader, rules, filter, masking and split do the rest."""

import logging
from pathlib import Path
from typing import Any

from casekit import InputError, Source, read_chunks

from .options import City

_SETTINGS = {
    "rubric": "mc311",
    "rules": "mc311",
    "filter": {"min_chars": 12, "min_words": 3, "shorthand": ["b/u", "o.w.", "no sticker", "test"]},
    "mask": True,
    "split": {"test_rows": 500},
}


def read(cities: dict[str, City], folder: Path, downloads: Path) -> Source:
    files = {name: folder / city.file if city.file else downloads / f"{name}.jsonl" for name, city in cities.items()}
    absent = [name for name, file in files.items() if not cities[name].file and not file.exists()]
    if len(absent) == len(files):
        raise InputError(
            f"{downloads} holds neither the release (data/eval_split.csv) nor a city's requests. Set options.path, "
            "give a city its `file`, or run: casekit fetch mc311"
        )
    if absent and downloads.exists():
        logging.getLogger("casekit").info("Not fetched, and so left out: %s.", ", ".join(absent))
    data = [_entry(name, cities[name], file) for name, file in files.items() if name not in absent]
    columns = {role: role for entry in data for role in [*entry["columns"], "group"]}
    if "id" in columns:
        columns["ticket"] = "id"  # a portal may list a request again, even with its text edited
    return Source(None, _SETTINGS | {"data": data, "columns": columns}, inputs=list(files.values()))


def _entry(name: str, city: City, file: Path) -> dict[str, Any]:
    """For `data`. Of the fields that a portal may use for the id or the time, the first that it has."""
    first_rows = next(read_chunks(file, [city.text, city.category], [*city.id, *city.time]), ())
    columns = {"text": city.text, "native": city.category}
    for role, fields in (("id", city.id), ("time", city.time)):
        if present := [field for field in fields if field in first_rows]:
            columns[role] = present[0]
    return {"file": str(file.absolute()), "group": name, "columns": columns, "format": {"empty": []}}
