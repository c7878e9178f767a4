"""Which texts other reviewers have before them, also in another process, so that each gets different rows."""

import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress

from casekit.corpus.keys import digest
from casekit.store.store import Store

SECONDS_HELD = 600  # after that, somebody has walked away
_REMEMBERED = 12  # texts: another process may take a moment to learn that the last few were answered


class Claims:
    """A small file for each reviewer. They only save work, so one that cannot be read or written is passed over."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._folder = store.folder / "claims"
        self._latest = dict[str, deque[int]]()

    def add(self, reviewer: str, texts: Iterable[int]) -> None:
        latest = self._latest.setdefault(digest(reviewer), deque(maxlen=_REMEMBERED))
        latest.extend(texts)
        with suppress(OSError):
            self._store.make_folder()
            self._folder.mkdir(exist_ok=True)
            (self._folder / digest(reviewer)).write_text(" ".join(map(str, latest)))

    def elsewhere(self, reviewer: str) -> set[int]:
        """Those of the reviewers that this process has not served."""
        texts: set[int] = set()
        for path in self._folder.glob("*"):
            with suppress(OSError, ValueError):
                if (
                    path.name not in (digest(reviewer), *self._latest)
                    and time.time() - path.stat().st_mtime < SECONDS_HELD
                ):
                    texts.update(map(int, path.read_text().split()))
        return texts
