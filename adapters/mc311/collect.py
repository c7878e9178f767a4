"""Collectors for Socrata and Open311 portals. Every page is kept as it arrives, so a rerun resumes."""

import json
import logging
import os
import shutil
import time
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from hashlib import sha256
from itertools import count, islice
from pathlib import Path
from typing import Any

import httpx

from casekit import IncompleteError, bars, get_json, whole_file

from .options import City

Record = dict[str, Any]

_WINDOW = timedelta(days=89)  # the standard allows 90
_OPEN311_CAP = 1000  # the most requests that the standard returns for one query


def collect(name: str, city: City, path: Path) -> None:
    """Write the city's requests to `path`, unless an earlier run finished that."""
    if path.exists():
        return
    headers = {}
    if token := os.environ.get(city.token_env or ""):
        headers = {"X-App-Token": token} if city.socrata else {"Authorization": f"Bearer {token}"}
    # Redirects are not followed with a token, which would go along to the new host.
    with httpx.Client(headers=headers, timeout=120, follow_redirects=not headers) as client, bars() as new_bar:
        pages = _Pages(client, city, path.with_suffix(".pages"))
        advance = new_bar(name, None)
        rows = 0
        with whole_file(path) as scratch, scratch.open("w") as file:
            for record in islice(_socrata(pages, city) if city.socrata else _open311(pages, city), city.limit):
                file.write(json.dumps(record) + "\n")
                advance(1)
                rows += 1
            if not rows:
                raise IncompleteError(f"{name}: the portal returned no requests. Check its address and dates.")
    shutil.rmtree(pages.folder)
    logging.getLogger("casekit").info(
        "%s: %s requests%s.", name, f"{rows:,}", ", which is its `limit`" if rows == city.limit else ""
    )


class _Pages:
    """A portal's pages, fetched at its pace and kept in `folder`."""

    def __init__(self, client: httpx.Client, city: City, folder: Path) -> None:
        self.folder = folder
        self._client = client
        self._fields = {city.text, city.category, *city.id, *city.time, ":id"}
        self._gap = 60 / (city.calls_per_minute or (60 if city.socrata else 10))
        self._free_at = 0.0

    def get(self, url: str, params: dict[str, Any]) -> list[Record]:
        """A page's records, with only the fields that the corpus uses: the others may be personal."""
        path = self.folder / (sha256(f"{url} {params} {sorted(self._fields)}".encode()).hexdigest()[:24] + ".json")
        if not path.exists():
            time.sleep(max(0, self._free_at - time.monotonic()))
            self._free_at = time.monotonic() + self._gap
            page = get_json(self._client, url, params=params)
            page = page.get("service_requests") if isinstance(page, dict) else page
            if not isinstance(page, list):
                raise IncompleteError(f"{url} did not answer with a list of requests. Check the address.")
            with whole_file(path) as scratch:
                scratch.write_text(json.dumps([{k: v for k, v in row.items() if k in self._fields} for row in page]))
        return json.loads(path.read_text())


def _socrata(pages: _Pages, city: City) -> Iterator[Record]:
    """Until a page is empty: a short one may only mean that the server has a lower limit."""
    offset = 0
    query = {"$order": ":id", "$limit": city.page_size, "$where": f"{city.text} IS NOT NULL"}
    while page := pages.get(str(city.socrata), query | {"$offset": offset}):
        yield from page
        offset += len(page)


def _open311(pages: _Pages, city: City) -> Iterator[Record]:
    windows = _windows(city)
    url = str(city.open311).rstrip("/") + "/requests.json"
    seen: set[str] = set()
    longest_page = 2
    while windows:  # the latest first
        first, last = windows.pop()
        query: dict[str, Any] = {"start_date": f"{first:%Y-%m-%dT%H:%M:%SZ}", "end_date": f"{last:%Y-%m-%dT%H:%M:%SZ}"}
        query |= {"jurisdiction_id": city.jurisdiction_id} if city.jurisdiction_id else {}
        by_id: dict[str, Record] = {}
        previous: list[Record] = []
        for number in count(1):
            page = pages.get(url, query | {"page": number, "page_size": city.page_size})
            if not page or page == previous or number > city.limit:
                break
            previous = page
            by_id |= {str(row[city.id[0]]): row for row in page if row.get(city.id[0]) is not None}
            yield from (by_id[key] for key in sorted(by_id.keys() - seen))
            seen |= by_id.keys()
        # A server that ignores paging repeats itself, and its cap is unknown: a response as long as any so
        # far may have been cut, and so may one of exactly the standard's cap.
        longest_page = max(longest_page, len(page))
        if (len(page) == longest_page or len(by_id) == _OPEN311_CAP) and last - first > timedelta(minutes=1):
            middle = first + (last - first) / 2
            windows += [(first, middle), (middle, last)]


def _windows(city: City) -> list[tuple[datetime, datetime]]:
    """The city's dates, by default last year and this, in spans short enough for one query."""
    today = date.today()
    days = (city.since or date(today.year - 1, 1, 1), (city.until or date(today.year, 12, 31)) + timedelta(days=1))
    start, end = (datetime(day.year, day.month, day.day, tzinfo=UTC) for day in days)
    return [(start + i * _WINDOW, min(end, start + (i + 1) * _WINDOW)) for i in range(-((start - end) // _WINDOW))]
