"""What holds calls back: the spending cap, and each judge's rate limits."""

import asyncio
import math
import time
from dataclasses import dataclass


@dataclass
class Budget:
    """A hard cap. A call's worst case is reserved before it is made, and settled at its real cost."""

    cap: float = math.inf
    spent: float = 0.0
    reserved: float = 0.0

    def reserve(self, worst: float) -> bool:
        if self.spent + self.reserved + worst > self.cap:
            return False
        self.reserved += worst
        return True

    def settle(self, worst: float, cost: float) -> None:
        self.reserved -= worst
        self.spent += cost

    @property
    def reached(self) -> str:
        return f"The next call could pass --max-cost {self.cap:g}. Run again to go on."


class Pace:
    """Spaces one judge's calls evenly under its per-minute limits, and holds them all after a 429."""

    def __init__(self, rpm: float | None, tpm: float | None) -> None:
        self._rpm, self._tpm = rpm or math.inf, tpm or math.inf
        self._free_at = 0.0

    async def turn(self, tokens: float) -> None:
        while (wait := self._free_at - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        self._free_at = time.monotonic() + 60 * max(1 / self._rpm, tokens / self._tpm)

    def hold(self, seconds: float) -> None:
        self._free_at = max(self._free_at, time.monotonic() + seconds)
