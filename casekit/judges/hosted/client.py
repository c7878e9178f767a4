"""One call to a hosted model through litellm."""

import asyncio
import json
import math
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import Any

from casekit.analysis.answers import State
from casekit.judges.hosted.faults import CallError
from casekit.judges.hosted.meter import Meter
from casekit.judges.hosted.prompt import Explaining, Question
from casekit.judges.hosted.replies import Reply
from casekit.judges.hosted.vendor import litellm, resolve

THINKING_ROOM = 4096  # tokens added to the limit for a model that thinks
_SENTENCE_TOKENS = 150  # and for the one sentence of an explanation
_OLLAMA_CONTEXT = 4096  # its default; a longer prompt is cut without an error


def finish_state(reason: str | None, refusal: str | None = None) -> State:
    if reason in ("length", "max_tokens", "model_context_window_exceeded"):
        return State.CUT_OFF
    return State.REFUSED if refusal or reason in ("content_filter", "refusal") else State.ANSWERED


def openai_usage(usage: dict[str, Any]) -> tuple[int | None, int | None, int, int]:
    """Tokens in, out, read from the cache and written to it. Some servers count thinking only in the total."""
    input_tokens, details = usage.get("prompt_tokens") or 0, usage.get("prompt_tokens_details") or {}
    output_tokens = max(usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - input_tokens)
    written = usage.get("cache_creation_input_tokens") or details.get("cache_write_tokens") or 0
    return input_tokens or None, output_tokens or None, details.get("cached_tokens") or 0, written


class Client:
    """`thinks` says that replies need room for thinking. `texts` are those to be asked."""

    def __init__(self, question: Question, thinks: bool = False, texts: Collection[str] = ()) -> None:
        self.question = question
        self.vendor = resolve(question.judge)
        if question.is_partial:
            self.vendor = replace(self.vendor, cache=self.vendor.cache.for_changing_prompts())
        self.judge = question.judge.suited_to_ollama() if self.vendor.ollama else question.judge
        self.structured = self.vendor.structured
        self.thinks = thinks or self.vendor.thinks
        self.meter = Meter(question, self.vendor, self._limit(), self.thinks)
        self._longest = max(texts, key=self.meter.own_bytes, default="") if self.vendor.ollama else ""

    def _limit(self) -> int:
        """Room for twice the largest set that the floors allow, and for thinking if the model does."""
        rubric, shortlists = self.question.rubric, self.question.shortlists
        names = [item.coded_name for item in rubric.classes] if shortlists else rubric.names
        shown = max(len(shortlist.shown) for shortlist in shortlists.values()) if shortlists else len(names)
        name_bytes = sorted((len(name.encode()) for name in names), reverse=True)
        answer_tokens = 64 + sum(name_bytes[: 2 * max(3, math.isqrt(shown))]) // 2
        answer_tokens += _SENTENCE_TOKENS * isinstance(self.question, Explaining)
        return self.judge.max_tokens or answer_tokens + self.thinks * max(THINKING_ROOM, self.vendor.thinking_budget)

    def makes_room(self, reply: Reply, limit: int) -> bool:
        """Whether a reply that was asked under `limit` is worth asking again, with the higher limit now in force.

        A listed model that is cut off in the middle of its JSON is repeating itself, and would only go on.
        """
        rambling = self.vendor.listed and reply.raw.lstrip().startswith("{")
        if reply.state != State.CUT_OFF or self.judge.max_tokens:
            return False
        if not self.thinks and not rambling:
            self.thinks = self.meter.thinks = True
            self.meter.max_tokens = self._limit()
        return limit < self.meter.max_tokens

    def messages(self, text: str) -> list[dict[str, Any]]:
        prompt: Any = self.question.prompt_for(text)
        if marker := self.vendor.cache.marker:
            prompt = [{"type": "text", "text": prompt, **marker}]
        return [{"role": "system", "content": prompt}, {"role": "user", "content": self.question.about(text)}]

    def parameters(self, text: str = "") -> dict[str, Any]:
        parameters: dict[str, Any] = {"max_tokens": self.meter.max_tokens}
        if not (self.vendor.claude and self.vendor.thinks):  # Claude takes none while it thinks
            parameters["temperature"] = self.judge.temperature
        if self.judge.reasoning_effort:
            parameters["reasoning_effort"] = self.judge.reasoning_effort
        if self.judge.base_model:
            parameters["base_model"] = self.judge.base_model
        if options := self.vendor.cache.options:  # the key sends all of a question's requests to one cache
            parameters |= options | {"prompt_cache_key": self.question.key}
        if self.structured:
            schema = {"name": "labels", "strict": True, "schema": self.question.schema(text)}
            parameters["response_format"] = {"type": "json_schema", "json_schema": schema}
        if self.vendor.ollama:  # one size for the run, since a change reloads the model
            needed = sum(self.meter.worst_tokens(self._longest))
            parameters["num_ctx"] = math.ceil(needed / _OLLAMA_CONTEXT) * _OLLAMA_CONTEXT
        return parameters

    def effective_parameters(self, text: str = "") -> dict[str, Any]:
        """The parameters as they are sent: litellm drops or renames those that a model does not take."""
        sent = litellm().get_optional_params(
            model=self.vendor.model, custom_llm_provider=self.vendor.provider, drop_params=True, **self.parameters(text)
        )
        sent |= sent.pop("extra_body", {})
        return {key: value for key, value in sent.items() if key not in ("stream", "json_mode")}

    def record(self) -> dict[str, Any]:
        """What the store keeps of how a reply was asked for. A later run reads `thinks` from it."""
        return self.effective_parameters() | ({"thinks": True} if self.thinks else {})

    @cached_property
    def problem(self) -> str | None:
        """Why the judge cannot be called, if it cannot."""
        tokens, context = self.meter.prompt_tokens, self.vendor.context
        if context and tokens > context:
            return (
                f"Its prompt, with {len(self.question.rubric.classes):,} classes, is about {tokens:,.0f} tokens, and "
                f"{self.vendor.model} takes {context:,}. Shorten the descriptions, audit the level above, or choose a "
                "model with a longer context."
            )
        return self.vendor.problem

    def clean(self, content: str | None) -> str:
        """A reply as it can be stored: valid Unicode, and without the key should a server echo it."""
        raw, key = (content or "").encode(errors="replace").decode(), self.vendor.key
        return raw.replace(key, "[key]") if key and len(key) >= 12 else raw

    async def ask(self, text: str) -> Reply:
        """One attempt. litellm's own retries are off: they ignore Retry-After and the budget."""
        try:
            async with asyncio.timeout(self.judge.timeout + 5):
                response = await litellm().acompletion(
                    model=self.vendor.route,
                    messages=self.messages(text),
                    api_base=self.vendor.api_base,
                    api_key=self.vendor.key,
                    api_version=self.judge.api_version,
                    timeout=self.judge.timeout,
                    num_retries=0,
                    max_retries=0,
                    drop_params=True,
                    **self.parameters(text),
                )
            choice, usage = response.choices[0], getattr(response, "usage", None)
        except Exception as error:  # litellm raises its own types, its clients' and plain ones
            raise self._call_error(error) from None
        message = choice.message
        refusal = getattr(message, "refusal", None) or (message.provider_specific_fields or {}).get("refusal")
        return Reply(
            finish_state(choice.finish_reason, refusal),
            self.clean(message.content or refusal),
            *openai_usage(usage.model_dump() if usage else {}),
        )

    def _call_error(self, error: Exception) -> CallError:
        headers = getattr(error, "litellm_response_headers", None)
        status = getattr(error, "status_code", None)
        # litellm's own error may drop the vendor's code and status; those that it was raised from have them.
        cause, details = error.__context__, [str(error)]
        while cause:
            details += [str(cause), json.dumps(getattr(cause, "body", None), default=str)]
            if self.vendor.ollama and (cause_status := getattr(cause, "status_code", 500)) < 500:
                status = cause_status
            cause = cause.__context__
        lost = isinstance(error, litellm().Timeout | litellm().APIConnectionError) and status in (None, 408, 500)
        unanswered = lost or (status == 500 and not headers)
        message = self.vendor.scrub(str(error) or type(error).__name__)
        return CallError(None if unanswered else status, message, headers, " ".join(details))
