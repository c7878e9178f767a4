"""The adapter's options, and the cities that it knows."""

import re
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import Field

from casekit import InputError, Names, Settings, read_yaml, validate


class City(Settings):
    """Where a city's requests are, and their fields. The default fields are Open311's."""

    file: str | None = None
    socrata: str | None = None
    open311: str | None = None
    text: str = "description"
    category: str = "service_name"
    id: Names = ["service_request_id"]
    time: Names = ["requested_datetime"]
    limit: int = Field(default=60_000, ge=1)
    page_size: int = Field(default=1000, ge=1)
    calls_per_minute: float | None = Field(default=None, gt=0)
    token_env: str | None = None
    jurisdiction_id: str | None = None
    since: date | None = None
    until: date | None = None


class Options(Settings):
    """`cities` adds to, or changes, the built-in ones; `only` picks among them."""

    path: str = "data"
    cities: dict[str, dict[str, Any]] = {}
    only: Names = []


def read_options(options: dict[str, Any]) -> tuple[Options, dict[str, City]]:
    settings = validate(Options, options, "mc311 options")
    built_in = read_yaml(Path(__file__).with_name("cities.yaml"))
    cities = {}
    for name in settings.only or {**built_in, **settings.cities}:
        overrides = settings.cities.get(name, {})
        defaults = built_in.get(name, {})
        if {"socrata", "open311"} & set(overrides):
            defaults = {key: value for key, value in defaults.items() if key not in ("socrata", "open311")}
        city = cities[name] = validate(City, defaults | overrides, f"mc311 options: cities.{name}")
        if not (city.file or city.socrata or city.open311) or not re.fullmatch(r"\w[\w .-]*", name):
            raise InputError(
                f"mc311 options: city {name!r} needs a plain name and, under `cities`, a `file`, `socrata` or "
                f"`open311`. The built-in cities are {', '.join(built_in)}."
            )
    return settings, cities
