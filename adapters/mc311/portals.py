"""The corpus from the cities' own files. casekit's rules, filter, masking and split do the rest."""

import logging
from pathlib import Path

import pandas as pd

from casekit import InputError, Source, read_table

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
    tables = [_city(name, cities[name], file) for name, file in files.items() if name not in absent]
    rows = pd.concat(tables, ignore_index=True).fillna("")
    repeated = rows["id"].duplicated() & (rows["id"] != "")
    dropped = {"repeated id": int(repeated.sum())} if repeated.any() else {}
    return Source(rows[~repeated], _SETTINGS, dropped, list(files.values()))


def _city(name: str, city: City, file: Path) -> pd.DataFrame:
    table = read_table(file, [city.text, city.category], [*city.id, *city.time])
    blank = pd.Series("", index=table.index, dtype="str")
    ids, times = (next((table[field] for field in fields if field in table), blank) for fields in (city.id, city.time))
    columns = {"id": (f"{name}-" + ids).where(ids != "", ""), "text": table[city.text], "native": table[city.category]}
    return pd.DataFrame(columns | {"group": name, "time": times})
