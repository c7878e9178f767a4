"""HTTP requests that wait and try again when the server asks for it."""

import os
import random
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies

import httpx

from casekit.errors import IncompleteError
from casekit.files import whole_file
from casekit.progress import bars
from casekit.shell import environment

LONGEST_WAIT = 600  # seconds; if a server asks for more, the command ends and says to come back
_TRIES = 6  # with `backoff`, about 15 seconds of waiting in all


@contextmanager
def without_proxy_for_loopback(urls: Iterable[str]) -> Iterator[None]:
    """Within the block, clients reach those of `urls` that are on this machine directly, whatever HTTP_PROXY says."""
    hosts = [host for url in urls if (host := urlsplit(url).hostname) and _is_loopback(host)]
    proxies = getproxies()
    variables = {}
    if hosts and proxies and proxies.get("no") != "*":
        # All are written out: on macOS and Windows, one variable in the environment hides the system's settings.
        proxies["no"] = ",".join(filter(None, [proxies.get("no"), *hosts]))
        variables = {f"{scheme}_proxy": value for scheme, value in proxies.items()} | {"NO_PROXY": proxies["no"]}
    with environment(os.environ | variables):
        yield


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"


def retry_after(headers: Mapping[str, str] | None) -> float | None:
    """The seconds that a response asks for, if it does. OpenAI's and Azure's finer header comes first."""
    given = httpx.Headers(headers or {})
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        value = given.get(name, "")
        with suppress(ValueError):
            if value[:1].isdigit():
                return float(value) * unit
            return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None


def backoff(attempt: int, headers: Mapping[str, str] | None = None) -> float:
    """Seconds before the next try: what the response asks for, else exponential backoff with jitter."""
    seconds = retry_after(headers)
    return min(30, 0.5 * 2**attempt) * random.uniform(0.75, 1.25) if seconds is None else seconds


def get(client: httpx.Client, url: str, stream: bool = False, **request: Any) -> httpx.Response:
    """A successful response. Throttling, server errors and a 202 ("still working") are tried again.

    Args:
        client: Holds the headers, the timeout and perhaps a base URL.
        url: The address, which error messages quote.
        stream: Leave the body unread. The caller then closes the response.
        **request: Passed to `httpx.Client.build_request`, such as `params`.

    Raises:
        IncompleteError: The server refused the request, or kept failing.

    Example:
        with httpx.Client() as client:
            text = casekit.get(client, "https://example.org/rows.csv", params={"year": 2024}).text
    """
    for attempt in range(_TRIES):
        try:
            response = client.send(client.build_request("GET", url, **request), stream=stream)
        except httpx.RequestError as error:
            problem = f"could not be reached ({type(error).__name__})"
            wait = backoff(attempt)
        else:
            if response.is_success and response.status_code != 202:
                return response
            response.close()
            problem = f"answered {response.status_code}"
            wait = backoff(attempt, response.headers)
            if response.status_code not in (202, 408, 429) and not response.is_server_error:
                raise IncompleteError(f"{url} {problem}. Check the address, and the key if it needs one.")
        if wait > LONGEST_WAIT or attempt == _TRIES - 1:
            break
        time.sleep(wait)
    raise IncompleteError(f"{url} {problem}. Run the command again later; it goes on from here.")


def get_json(client: httpx.Client, url: str, **request: Any) -> Any:
    """The parsed body of `get(client, url, **request)`. A body that is not JSON raises IncompleteError.

    Example:
        with httpx.Client() as client:
            rows = casekit.get_json(client, "https://example.org/rows.json", params={"offset": 1000})
    """
    try:
        return get(client, url, **request).json()
    except ValueError:
        raise IncompleteError(f"{url} did not answer with JSON. Check the address.") from None


def download(url: str, path: Path) -> None:
    """Fetch `url` to `path` with a progress bar, unless it is there already.

    The file appears whole or not at all. A download that fails, or gives a web page, raises IncompleteError.

    Example:
        casekit.download("https://example.org/rows.csv", Path("data/rows.csv"))
    """
    if path.exists():
        return
    with httpx.Client(timeout=60, follow_redirects=True) as client, whole_file(path) as scratch, bars() as bar:
        response = get(client, url, stream=True)
        advance = bar(path.name, int(response.headers.get("content-length", 0)) or None)
        try:
            if "html" in response.headers.get("content-type", ""):
                raise IncompleteError(f"{url} gave a web page instead of the data, which has to be fetched by hand.")
            with scratch.open("wb") as file:
                for block in response.iter_bytes():
                    advance(file.write(block))
        except httpx.RequestError:
            raise IncompleteError(f"The download of {url} broke off. Run the command again.") from None
        finally:
            response.close()
