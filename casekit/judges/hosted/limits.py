"""What holds calls back: a vendor's batch queue, and each judge's rate limits."""

import asyncio
import math
import re
import time
from dataclasses import dataclass

from casekit.web import backoff

_MARGIN = 0.8  # tokens are only estimated
PATIENCE = 150  # seconds: more than two of a vendor's minutes
_LONGEST_GUESS = 10  # seconds of pause after a 429 that names none
_PROBE_SECONDS = 5  # how long the other calls wait to hear what became of a probe
_POLL_SECONDS = 0.2  # a waiting call looks again this often, since a reply may end its wait early
_QUICKENING = 0.97  # so that a passing limit slows down only the next hundred calls


@dataclass
class BatchQueue:
    """How many tokens a vendor lets a model's open batches hold. Being turned away costs nothing, so it is learnt."""

    tokens: float = _MARGIN * 2_000_000  # OpenAI's smallest
    limit_known: bool = False

    def passed(self) -> None:
        """A batch got through: try twice as much, until the limit has been met."""
        self.tokens *= 1 if self.limit_known else 2

    def full(self, queued: float, message: str) -> None:
        """A batch was turned away at `queued` tokens: take the stated limit if it explains that, or else half."""
        stated = re.search(r"Limit: (\d[\d,]*)", message)
        limit = _MARGIN * int(stated[1].replace(",", "")) if stated else math.inf
        self.tokens = limit if limit < queued else queued / 2
        self.limit_known = True


class Pace:
    """Spaces one judge's calls under its per-minute limits, or at the pace that the vendor turns out to allow.

    After a 429 all calls wait, and then go one at a time until one gets through. From the second such spell on,
    they are spaced as the calls since the last spell were on average, and each reply quickens that a little.
    """

    def __init__(self, rpm: float | None, tpm: float | None) -> None:
        self._rpm = rpm or math.inf
        self._tpm = tpm or math.inf
        self._free_at = self._probe_at = self._throttled_at = self._spacing = 0.0
        self._refusals = self._replies = 0
        self._spell_began = 0.0
        self._recovered_at: float | None = None

    async def turn(self, tokens: float) -> None:
        """Wait until a call of this many tokens may start."""
        while (wait := max(self._free_at, self._probe_at) - time.monotonic()) > 0:
            await asyncio.sleep(min(wait, _POLL_SECONDS))
        now = time.monotonic()
        self._free_at = now + max(self._spacing, 60 / self._rpm, 60 * tokens / self._tpm)
        self._probe_at = now + _PROBE_SECONDS if self._refusals else 0.0

    def throttled(self, started: float, pause: float | None) -> None:
        """A call that began at `started` got a 429, which asked for `pause` seconds or did not say."""
        now = time.monotonic()
        if started > self._throttled_at:  # not one of those that were already on their way
            self._spell_began = self._spell_began if self._refusals else now
            self._throttled_at = now
            self._probe_at = 0.0
            self._refusals += 1
            pause = min(_LONGEST_GUESS, backoff(self._refusals - 1)) if pause is None else pause
        self._free_at = max(self._free_at, now + (pause or 0))

    def replied(self, started: float) -> None:
        """A call that began at `started` got through, which ends a spell if it began after the last 429."""
        self._replies += 1
        self._spacing *= _QUICKENING
        if self._refusals and started > self._throttled_at:
            if self._recovered_at is not None:
                self._spacing = (started - self._recovered_at) / self._replies
            self._recovered_at = started
            self._refusals = 0
            self._replies = 0
            self._probe_at = 0.0

    @property
    def hopeless(self) -> bool:
        """Whether the vendor has refused every call for longer than a limit by the minute explains."""
        return self._refusals > 2 and self._throttled_at - self._spell_began > PATIENCE
