"""One call to a hosted model through litellm."""

import asyncio
import json
import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from casekit.judges.hosted.faults import BAD_REQUEST, CallError
from casekit.judges.hosted.meter import Meter
from casekit.judges.hosted.prompt import Explaining, Question
from casekit.judges.hosted.replies import Reply, chat_reply
from casekit.judges.hosted.vendor import litellm, resolve
from casekit.progress import log
from casekit.stats.answers import State

THINKING_ROOM = 4096  # tokens added to the limit for a model that thinks
_LEAST_ROOM = 256  # a context that leaves less for thinking is too small
_SENTENCE_TOKENS = 150  # added for the one sentence of an explanation
_OLLAMA_CONTEXT = 4096  # its default


class Form(NamedTuple):
    """How a request is put: its limit of tokens, and whether it has a reply schema and a system message."""

    max_tokens: int
    schema: bool
    system: bool


class Client:
    """`thinks` says that replies need room for thinking. `texts` are those to be asked."""

    def __init__(self, question: Question, thinks: bool = False, texts: Collection[str] = ()) -> None:
        self.question = question
        self.vendor = resolve(question.judge)
        if question.is_partial:
            self.vendor = replace(self.vendor, cache=self.vendor.cache.for_changing_prompts())
        self.judge = question.judge.suited_to_ollama() if self.vendor.ollama else question.judge
        self.structured = self.vendor.structured
        self._system = True
        self._fitted: dict[int, int] = {}  # by a lower limit of tokens, the smallest text that needed it, in bytes
        self.thinks = thinks or self.vendor.thinks
        self._answer_tokens = self._room_for_the_answer()
        self.meter = Meter(question, self.vendor, self._limit(), self.thinks)
        self._longest = max(texts, key=self.meter.own_bytes, default="") if self.vendor.ollama else ""

    def _room_for_the_answer(self) -> int:
        """For twice the largest set that the floors allow."""
        rubric = self.question.rubric
        shortlists = self.question.shortlists
        names = [item.coded_name for item in rubric.classes] if shortlists else rubric.names
        shown = max(len(shortlist.shown) for shortlist in shortlists.values()) if shortlists else len(names)
        name_bytes = sorted((len(name.encode()) for name in names), reverse=True)
        answer_tokens = 64 + sum(name_bytes[: 2 * max(3, math.isqrt(shown))]) // 2
        return answer_tokens + _SENTENCE_TOKENS if isinstance(self.question, Explaining) else answer_tokens

    def _limit(self) -> int:
        thinking = max(THINKING_ROOM, self.vendor.thinking_budget) if self.thinks else 0
        return self.judge.max_tokens or self._answer_tokens + thinking

    def form(self, text: str = "") -> Form:
        """The one that is known to work, as far as any is."""
        size = self.meter.own_bytes(text) if self._fitted else 0
        lowered = [limit for limit, smallest in self._fitted.items() if size >= smallest]
        return Form(min([self.meter.max_tokens, *lowered]), self.structured, self._system)

    def another_form(self, form: Form, error: CallError, schema_is_cleared: bool) -> Form | None:
        """What to try in place of a form that the server refused.

        The schema is cleared of blame once a text has been answered, or has failed without it too.
        """
        if error.exceeds_context:
            room = (form.max_tokens - self._answer_tokens) // 2
            can_think_less = room >= _LEAST_ROOM and not self.judge.max_tokens and not self.vendor.thinking_budget
            return form._replace(max_tokens=self._answer_tokens + room) if can_think_less else None
        if error.lacks_system_role and form.system:
            return form._replace(system=False)
        # Servers word their lack of schemas in every way, so it is simply tried. Only a reply shows that it was that.
        may_be_the_schema = form.schema and error.status in BAD_REQUEST and not schema_is_cleared
        return form._replace(schema=False) if may_be_the_schema else None

    def adopt(self, form: Form, first: Form, text: str) -> None:
        """Keep to a form that got a reply where the `first` did not."""
        if self.structured and not form.schema:
            log.info("%s: the server takes no reply schema, so it is asked without one.", self.judge.name)
            self.structured = False
        if self._system and not form.system:
            log.info("%s: the model has no system role, so the classes go in the user's message.", self.judge.name)
            self._system = False
        if form.max_tokens < first.max_tokens:
            size = self.meter.own_bytes(text)
            self._fitted[form.max_tokens] = min(size, self._fitted.get(form.max_tokens, size))

    def makes_room(self, reply: Reply, limit: int, text: str = "") -> bool:
        """Whether a reply that was asked under `limit` is worth asking again, with the higher limit now in force.

        A listed model that is cut off in the middle of its JSON is repeating itself, and would only go on.
        """
        rambling = self.vendor.listed and reply.raw.lstrip().startswith("{")
        if reply.state != State.CUT_OFF or self.judge.max_tokens:
            return False
        if not self.thinks and not rambling:
            self.thinks = self.meter.thinks = True
            self.meter.max_tokens = self._limit()
        return limit < self.form(text).max_tokens

    def messages(self, text: str, form: Form | None = None) -> list[dict[str, Any]]:
        prompt: Any = self.question.prompt_for(text)
        if not (form or self.form(text)).system:
            return [{"role": "user", "content": f"{prompt}\n\n{self.question.about(text)}"}]
        if marker := self.vendor.cache.marker:
            prompt = [{"type": "text", "text": prompt, **marker}]
        return [{"role": "system", "content": prompt}, {"role": "user", "content": self.question.about(text)}]

    def parameters(self, form: Form) -> dict[str, Any]:
        parameters: dict[str, Any] = {"max_tokens": form.max_tokens}
        if not (self.vendor.claude and self.vendor.thinks):  # Claude takes none while it thinks
            parameters["temperature"] = self.judge.temperature
        if self.judge.reasoning_effort:
            parameters["reasoning_effort"] = self.judge.reasoning_effort
        if self.judge.base_model:
            parameters["base_model"] = self.judge.base_model
        if options := self.vendor.cache.options:  # the key sends all of a question's requests to one cache
            parameters |= options | {"prompt_cache_key": self.question.key}
        if form.schema:
            schema = {"name": "labels", "strict": True, "schema": self.question.schema()}
            parameters["response_format"] = {"type": "json_schema", "json_schema": schema}
        if self.vendor.ollama:  # one size for the run, since a change reloads the model
            needed = sum(self.meter.worst_tokens(self._longest))
            parameters["num_ctx"] = math.ceil(needed / _OLLAMA_CONTEXT) * _OLLAMA_CONTEXT
            parameters["extra_body"] = {"truncate": False, "shift": False}  # should the model's own be smaller
        return parameters

    def effective_parameters(self, form: Form) -> dict[str, Any]:
        """The parameters as they are sent: litellm drops or renames those that a model does not take."""
        sent = litellm().get_optional_params(
            model=self.vendor.model,
            custom_llm_provider=self.vendor.provider,
            drop_params=True,
            **self.parameters(form),
        )
        sent |= sent.pop("extra_body", {})
        return {key: value for key, value in sent.items() if key not in ("stream", "json_mode")}

    def record(self, form: Form) -> dict[str, Any]:
        """What the store keeps of how a reply was asked for. A later run reads `thinks` from it."""
        sent = self.effective_parameters(form)
        if self.thinks:
            sent["thinks"] = True
        return sent if form.system else sent | {"system_role": False}

    @cached_property
    def problem(self) -> str | None:
        """Why the judge cannot be called, if it cannot."""
        tokens = self.meter.prompt_tokens
        context = self.vendor.context
        if context and tokens > context:
            return (
                f"Its prompt, with {len(self.question.rubric.classes):,} classes, is about {tokens:,.0f} tokens, and "
                f"{self.vendor.model} takes {context:,}. Shorten the descriptions, audit the level above, or choose a "
                "model with a longer context."
            )
        return self.vendor.problem

    def cleaned(self, reply: Reply) -> Reply:
        """As it can be stored: valid Unicode, and without the key should a server echo it."""
        raw = reply.raw.encode(errors="replace").decode()
        key = self.vendor.key
        return replace(reply, raw=raw.replace(key, "[key]") if key and len(key) >= 12 else raw)

    async def ask(self, text: str, form: Form) -> Reply:
        """One attempt. litellm's own retries are off: they ignore Retry-After and the budget."""
        call: dict[str, Any] = {}
        try:
            async with asyncio.timeout(self.judge.timeout + 5):
                response = await litellm().acompletion(
                    model=self.vendor.route,
                    messages=self.messages(text, form),
                    api_base=self.vendor.api_base,
                    api_key=self.vendor.key,
                    api_version=self.judge.api_version,
                    timeout=self.judge.timeout,
                    num_retries=0,
                    max_retries=0,
                    drop_params=True,
                    logger_fn=call.update,
                    **self.parameters(form),
                )
            return self.cleaned(chat_reply(response.model_dump(), _vendors_body(call).get("stop_reason")))
        except Exception as error:  # litellm raises its own types, its clients' and plain ones
            # It cannot read content that comes as a list of parts, but has logged the body.
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                return self.cleaned(chat_reply(_vendors_body(call)))
            raise self._call_error(error) from None

    def _call_error(self, error: Exception) -> CallError:
        headers = getattr(error, "litellm_response_headers", None)
        status = getattr(error, "status_code", None)
        # litellm's own error may drop the vendor's code and status; those that it was raised from have them.
        cause = error.__context__
        details = [str(error)]
        while cause:
            details += [str(cause), json.dumps(getattr(cause, "body", None), default=str)]
            if self.vendor.ollama and (cause_status := getattr(cause, "status_code", 500)) < 500:
                status = cause_status
            cause = cause.__context__
        lost = isinstance(error, litellm().Timeout | litellm().APIConnectionError) and status in (None, 408, 500)
        unanswered = lost or (status == 500 and not headers)
        message = self.vendor.scrub(str(error) or type(error).__name__)
        return CallError(None if unanswered else status, message, headers, " ".join(details))


def _vendors_body(call: dict[str, Any]) -> dict[str, Any]:
    """The response as it came, from what litellm logged of the call; empty if that is no JSON object."""
    body = call.get("original_response")
    with suppress(ValueError):
        body = json.loads(body) if isinstance(body, str) else body
    return body if isinstance(body, dict) else {}
