"""Who may use the review page: the owner, who started it, and colleagues, who each have a private link."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from typing import Any, TypeVar
from urllib.parse import urlsplit

from filelock import FileLock
from pydantic import BaseModel, HttpUrl, ValidationError

from casekit.corpus.keys import digest
from casekit.errors import InputError, listed
from casekit.evidence.workspace import Workspace
from casekit.files import whole_file
from casekit.progress import log
from casekit.review.items import known_as
from casekit.shell import hint

HOST = "127.0.0.1"

Action = TypeVar("Action", bound=Callable[..., Any])


def for_colleagues(action: Action) -> Action:
    """Open an action to the whole team. Any other is the owner's alone."""
    action.for_colleagues = True  # type: ignore[attr-defined]
    return action


def is_for_colleagues(action: object) -> bool:
    return getattr(action, "for_colleagues", False)


def new_token() -> str:
    """In hex, since a mail program may take a last `-` or `_` for punctuation."""
    return secrets.token_hex(24)


def link(token: str, port: int, url: str = "") -> str:
    """The token is in the fragment, which no browser sends, and so no proxy logs."""
    return f"{url or f'http://{HOST}:{port}'}/#token={token}"


class Roster(BaseModel):
    """`hashes` has that of each colleague's token, by name. The `port` and the proxy's `url` are part of the links."""

    owner: str = "Owner"
    port: int = 0
    url: str = ""
    hashes: dict[str, str] = {}

    def holder_of(self, token: str) -> str | None:
        given = _hash(token)
        return next((name for name, kept in self.hashes.items() if secrets.compare_digest(given, kept)), None)

    def new_link(self, name: str) -> str:
        token = new_token()
        self.hashes[name] = _hash(token)
        return link(token, self.port, self.url)


class Team:
    """One corpus's colleagues. The server reads the roster for every request, so a change holds at once."""

    def __init__(self, workspace: Workspace) -> None:
        self._store = workspace.store
        self.path = self._store.folder / "team" / f"{digest(workspace.corpus.dataset_id)}.json"

    def roster(self) -> Roster:
        try:
            return Roster.model_validate_json(self.path.read_bytes())
        except FileNotFoundError:
            return Roster()
        except (OSError, ValidationError):
            raise InputError(
                f"The team's links cannot be read from {self.path}. Its owner can delete it, and start with --team "
                "for new links. No answer is lost by that."
            ) from None

    def assemble(self, names: Sequence[str], owner: str | None, port: int, url: str | None) -> dict[str, str | None]:
        """Make these the team. Returns each one's link, or None where that was given out before."""
        with self._changing() as roster:
            address = roster.url or roster.port
            roster.owner = (owner or "").strip() or roster.owner
            roster.port = port
            roster.url = roster.url if url is None else url
            spelt = [known_as(name, [roster.owner, *roster.hashes]) for name in names]
            colleagues = [name for name in spelt if name != roster.owner]
            for name in [name for name in roster.hashes if name not in colleagues]:
                del roster.hashes[name]
                log.warning("%s is no longer among the colleagues, so that link is withdrawn.", name)
            if roster.hashes and address != (roster.url or roster.port):
                log.warning("The address has changed, so everybody has a new link, and the earlier ones have ended.")
                roster.hashes.clear()
            return {name: None if name in roster.hashes else roster.new_link(name) for name in colleagues}

    def new_link(self, name: str) -> str:
        with self._changing() as roster:
            if not roster.port:
                raise InputError(f"This corpus has no team yet. Start one with {hint('review', '--team NAMES')}.")
            [name] = checked_names([name])
            name = known_as(name, [roster.owner, *roster.hashes])
            if name == roster.owner:
                raise InputError(f"{name} is the owner, who gets a new link at each start.")
            return roster.new_link(name)

    def withdraw(self, name: str) -> None:
        with self._changing() as roster:
            if not roster.hashes.pop(known_as(name, list(roster.hashes)), None):
                others = f"Those who have one are {listed(roster.hashes)}." if roster.hashes else "Nobody has one."
                raise InputError(f"“{name}” has no link. {others}")

    @contextmanager
    def _changing(self) -> Iterator[Roster]:
        with self._store.database.explained():
            self._store.make_folder()
            self.path.parent.mkdir(0o700, exist_ok=True)
        with FileLock(self.path.with_suffix(".lock")):
            yield (roster := self.roster())
            with whole_file(self.path) as scratch:
                scratch.touch(0o600)
                scratch.write_text(roster.model_dump_json(indent=2), "utf-8")


def checked_names(names: Sequence[str]) -> list[str]:
    names = [name.strip() for name in names]
    for place, name in enumerate(names):
        if not name or not name.isprintable() or "," in name:
            raise InputError("Each colleague needs a plain name of their own, as in --team Ann,Bob,Cara.")
        if known_as(name, names[:place]) in names[:place]:
            raise InputError(f"{name} is in the team twice. Give each colleague a name of their own.")
    return names


def checked_url(url: str) -> str:
    """As a browser writes it, and without a last slash."""
    try:
        parts = urlsplit(str(HttpUrl(url)))
    except ValidationError:
        parts = urlsplit("")
    if parts.scheme != "https" or parts.username or parts.password or parts.query or parts.fragment:
        raise InputError(
            "--url is the proxy's address, such as https://review.example.org or https://example.org/review. It must "
            "be https, or the links and the texts would cross the network in the clear."
        )
    return f"https://{parts.netloc}{parts.path.rstrip('/')}"


def _hash(token: str) -> str:
    """A token is too long to guess, so it needs neither salt nor a slow hash."""
    return sha256(token.encode()).hexdigest()
