"""One call to a hosted model through litellm, and what it may cost."""

import asyncio
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from casekit.analysis.answers import State
from casekit.judges.hosted.prompt import Question
from casekit.judges.hosted.vendor import litellm, resolve
from casekit.store.store import Reply

_BYTES_A_TOKEN = 3.6
_REPLY_TOKENS = 20
_REASONING_TOKENS = 300
# What a vendor may add to a request's own tokens: chat markup and its preamble for tools.
_HIDDEN_TOKENS = {"anthropic": 700}


@dataclass
class CallError(Exception):
    """A call without a reply. `status` is None when it may have been served, and so billed."""

    status: int | None
    message: str
    headers: Mapping[str, str] | None = None


def finish_state(reason: str | None) -> State:
    if reason in ("length", "max_tokens", "model_context_window_exceeded"):
        return State.CUT_OFF
    return State.REFUSED if reason in ("content_filter", "refusal") else State.ANSWERED


class Client:
    def __init__(self, question: Question) -> None:
        self.question = question
        self.judge = question.judge
        self.vendor = resolve(question.judge)
        self.structured = self.vendor.structured

    @cached_property
    def max_tokens(self) -> int:
        """Room for twice the largest set that the floors allow, and for thinking if the model does."""
        names = sorted((len(name.encode()) for name in self.question.rubric.names), reverse=True)
        largest = sum(names[: 2 * max(3, math.isqrt(len(names)))]) // 2
        return self.judge.max_tokens or 64 + largest + (4096 if self.vendor.reasons else 0)

    def parameters(self) -> dict[str, Any]:
        given: dict[str, Any] = {"temperature": self.judge.temperature, "max_tokens": self.max_tokens}
        if self.judge.reasoning_effort:
            given["reasoning_effort"] = self.judge.reasoning_effort
        if self.structured:
            schema = {"name": "labels", "strict": True, "schema": self.question.schema()}
            given["response_format"] = {"type": "json_schema", "json_schema": schema}
        return given

    def effective_parameters(self) -> dict[str, Any]:
        """The parameters as they are sent: litellm drops or renames those that a model does not take."""
        sent = litellm().get_optional_params(
            model=self.vendor.model, custom_llm_provider=self.vendor.provider, drop_params=True, **self.parameters()
        )
        return {key: value for key, value in sent.items() if key not in ("stream", "extra_body", "json_mode")}

    @cached_property
    def _fixed_bytes(self) -> int:
        return len((self.question.prompt + json.dumps(self.question.schema())).encode())

    def _request_bytes(self, text: str) -> int:
        return self._fixed_bytes + len(self.question.messages(text)[1]["content"].encode())

    def expected_tokens(self, text: str) -> tuple[float, float]:
        hidden = _HIDDEN_TOKENS.get(self.vendor.provider, 0) / 2
        output = _REPLY_TOKENS + (_REASONING_TOKENS if self.vendor.reasons else 0)
        return self._request_bytes(text) / _BYTES_A_TOKEN + hidden, min(output, self.max_tokens)

    def worst_tokens(self, text: str) -> tuple[int, int]:
        """No tokenizer makes more than a token a byte."""
        return self._request_bytes(text) + _HIDDEN_TOKENS.get(self.vendor.provider, 100), self.max_tokens

    @cached_property
    def problem(self) -> str | None:
        """Why the judge cannot be called, if it cannot."""
        tokens, context = self._fixed_bytes / _BYTES_A_TOKEN, self.vendor.context
        if context and tokens > context:
            return (
                f"Its prompt, with {len(self.question.rubric.classes):,} classes, is about {tokens:,.0f} tokens, and "
                f"{self.vendor.model} takes {context:,}. Shorten the descriptions, audit the level above, or choose a "
                "model with a longer context."
            )
        return self.vendor.problem

    def dollars(self, input_tokens: float, output_tokens: float) -> float | None:
        price = self.vendor.price
        return (input_tokens * price.input + output_tokens * price.output) / 1e6 if price else None

    def bill(self, text: str, reply: Reply) -> float | None:
        """What a reply cost; its worst case if the server did not count tokens."""
        if reply.input_tokens:
            return self.dollars(reply.input_tokens, reply.output_tokens or 0)
        return self.dollars(*self.worst_tokens(text))

    def clean(self, content: str | None) -> str:
        """A reply as it can be stored: valid Unicode, and without the key should a server echo it."""
        raw, key = (content or "").encode(errors="replace").decode(), self.vendor.key
        return raw.replace(key, "[key]") if key and len(key) >= 12 else raw

    async def ask(self, text: str) -> Reply:
        """One attempt. litellm's own retries are off: they ignore Retry-After and the budget."""
        try:
            async with asyncio.timeout(self.judge.timeout + 5):
                response = await litellm().acompletion(
                    model=self.judge.model,
                    messages=self.question.messages(text),
                    api_base=self.judge.api_base,
                    api_key=self.vendor.key,
                    api_version=self.judge.api_version,
                    timeout=self.judge.timeout,
                    num_retries=0,
                    max_retries=0,
                    drop_params=True,
                    **self.parameters(),
                )
            choice, usage = response.choices[0], getattr(response, "usage", None)
        except Exception as error:  # litellm raises its own types, its clients' and plain ones
            headers = getattr(error, "litellm_response_headers", None)
            status = getattr(error, "status_code", None)
            lost = isinstance(error, litellm().Timeout | litellm().APIConnectionError)
            unanswered = lost or (status == 500 and not headers)
            message = self.vendor.scrub(str(error) or type(error).__name__)
            raise CallError(None if unanswered else status, message, headers) from None
        tokens = getattr(usage, "prompt_tokens", None), getattr(usage, "completion_tokens", None)
        return Reply(finish_state(choice.finish_reason), self.clean(choice.message.content), *tokens)
