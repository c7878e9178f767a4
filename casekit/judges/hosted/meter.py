"""What a call is expected to cost, what it could cost, and what it did."""

import json
import math
from collections.abc import Collection

from casekit.judges.hosted.prompt import Question
from casekit.judges.hosted.replies import Reply
from casekit.judges.hosted.vendor import Vendor, litellm

# For estimates; a reservation under the cap starts from `worst_tokens`.
_BYTES_A_TOKEN = 3.6  # on the low side, so that a price errs high
_REPLY_TOKENS = 20  # a short JSON list of names
_REASONING_TOKENS = 300
# What a vendor may add to a request's own tokens: chat markup and its preamble for tools.
_HIDDEN_TOKENS = {"anthropic": 700}
PROBES = 2  # calls in flight until a judge has replied once; these also fill the vendor's cache


class Meter:
    """Dollars are None where the price is unknown."""

    def __init__(self, question: Question, vendor: Vendor, max_tokens: int, thinks: bool) -> None:
        self.max_tokens = max_tokens
        self.thinks = thinks
        self._question = question
        self._vendor = vendor
        self._fixed_bytes = len((question.prompt + json.dumps(question.schema())).encode())
        self.prompt_tokens = self._fixed_bytes / _BYTES_A_TOKEN
        self._dearest = 0.0
        self._shortest_input = math.inf

    def own_bytes(self, text: str) -> int:
        """What this text adds to a request: itself, and any shortlist."""
        question = self._question
        return len((question.about(text) + question.listing(question.shortlist(text))).encode())

    def expected_tokens(self, text: str) -> tuple[float, float]:
        hidden = _HIDDEN_TOKENS.get(self._vendor.provider, 0) / 2
        output = min(_REPLY_TOKENS + _REASONING_TOKENS * self.thinks, self.max_tokens)
        return self.prompt_tokens + self.own_bytes(text) / _BYTES_A_TOKEN + hidden, output

    def worst_tokens(self, text: str) -> tuple[int, int]:
        """No tokenizer makes more than a token a byte."""
        hidden = _HIDDEN_TOKENS.get(self._vendor.provider, 100)
        return self._fixed_bytes + self.own_bytes(text) + hidden, self.max_tokens

    def expected(self, texts: Collection[str]) -> float | None:
        """Before any `saving`."""
        if not texts:
            return 0.0
        tokens = [self.expected_tokens(text) for text in texts]
        cache = self._vendor.cache
        written = sum(tokens_in for tokens_in, _ in tokens if cache.always_writes and tokens_in >= cache.minimum)
        total_in, total_out = (sum(counts) for counts in zip(*tokens, strict=True))
        return self._dollars(total_in, total_out, 0, written)

    def saving(self, calls: int) -> float:
        """What caching the prompt takes off that many calls."""
        cache = self._vendor.cache
        prompt = self._question.prompt
        tokens = len(prompt.encode()) / _BYTES_A_TOKEN
        # That estimate runs high, which is safe for a price but not for a minimum, so the tokens are counted too.
        if cache.always_writes or tokens < cache.minimum or litellm().token_counter(text=prompt) < cache.minimum:
            return 0.0
        total_tokens = tokens * calls
        written = tokens * min(calls, PROBES)
        without_cache = self._dollars(total_tokens, 0) or 0
        with_cache = self._dollars(total_tokens, 0, total_tokens - written, written) or 0
        return max(0.0, without_cache - with_cache)

    def worst(self, text: str) -> float:
        """What to reserve for a call. A server that ignores `max_tokens` shows that by its bills."""
        tokens_in, tokens_out = self.worst_tokens(text)
        # Any request that was counted held the whole prompt, so only this text can add to that.
        counted = min(tokens_in, self._shortest_input + self.own_bytes(text))
        written = counted if counted >= self._vendor.cache.minimum else 0
        return max(self._dollars(counted, tokens_out, 0, written) or 0.0, self._dearest)

    def bill(self, text: str, reply: Reply) -> float | None:
        """What a reply cost. What the server did not count is taken at its worst case."""
        tokens_in, tokens_out = self.worst_tokens(text)
        if reply.input_tokens:
            tokens_in = reply.input_tokens
            tokens_out = reply.output_tokens or 0
            if tokens_in >= self.prompt_tokens / 2:  # a smaller count leaves something out
                self._shortest_input = min(self._shortest_input, tokens_in)
        elif reply.output_tokens:
            tokens_out = reply.output_tokens
        else:
            tokens_out = max(tokens_out, math.ceil(len(reply.raw.encode()) / _BYTES_A_TOKEN))
        cost = self._dollars(tokens_in, tokens_out, reply.cached_tokens, reply.written_tokens)
        self._dearest = max(self._dearest, cost or 0.0)
        return cost

    def _dollars(self, tokens_in: float, tokens_out: float, cached: float = 0, written: float = 0) -> float | None:
        if not (price := self._vendor.price):
            return None
        read_price = price.input if price.cached is None else price.cached
        write_price = price.input if price.cache_write is None else price.cache_write
        plain = max(0, tokens_in - cached - written)
        return (plain * price.input + cached * read_price + written * write_price + tokens_out * price.output) / 1e6
