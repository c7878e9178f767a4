"""311 requests of seven US cities: the MC311 release, or the corpus built from the cities' portals."""

from pathlib import Path
from typing import Any

from casekit import Source

from . import collect, portals, release
from .options import read_options


def load(options: dict[str, Any], folder: Path) -> Source:
    settings, cities = read_options(options)
    if (folder / settings.path / release.ROWS).exists():
        return release.read(folder / settings.path)
    return portals.read(cities, folder, folder / settings.path)


def fetch(options: dict[str, Any], folder: Path) -> dict[str, Any]:
    settings, cities = read_options(options)
    for name, city in cities.items():
        if not city.file:
            collect.collect(name, city, folder / settings.path / f"{name}.jsonl")
    return options | {"path": settings.path}
