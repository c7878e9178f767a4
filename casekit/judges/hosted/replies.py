"""Reading a hosted judge's reply."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from casekit.corpus.rubric import Rubric
from casekit.stats.answers import State

# A reply with more characters or JSON objects than these is unparsable, which bounds the time to read it.
_MAX_REPLY = 100_000
_MOST_OBJECTS = 20
_REASON_CHARS = 400  # one short sentence was asked for
_OBJECT = re.compile(r'\{\s*"')
# As DeepSeek and Qwen, Mistral, gpt-oss (with and without its special tokens) and Gemma write it.
_END_OF_THINKING = re.compile(
    r"</(?:think|thinking|thought|reasoning|analysis)>|\[/THINK\]|<\|channel\|>final\b[^{\[]{0,40}?<\|message\|>|assistantfinal|<channel\|>"
)
_THINKING = (
    "<think",
    "<thought>",
    "<reasoning>",
    "<analysis>",
    "[THINK]",
    "<|channel|>analysis",
)  # a reply that still starts so has only drafts
_END_MARK = re.compile(r"<\|(?:return|end|im_end|eot_id)\|>")
_PADDED_LIST = re.compile(r"\]\s{8,}\Z")
_SERVER_FAULTS = (  # finish reasons, which litellm turns into "stop"
    "error",
    "abort",
    "insufficient_system_resource",
    "schema_enforcement_failed",  # Anthropic
    "ERROR",  # Cohere
    "network_error",  # Zhipu
)
_DECODER = json.JSONDecoder(object_pairs_hook=tuple)  # as pairs, so that a repeated key is seen


@dataclass(frozen=True)
class Reply:
    """`state` is ANSWERED for any whole reply, whatever it says."""

    state: State
    raw: str
    input_tokens: int | None = None
    output_tokens: int | None = None
    # Parts of `input_tokens` that have their own price. Only the cost is stored.
    cached_tokens: int = 0
    written_tokens: int = 0
    model: str | None = None  # the version that answered, as the server names it


def finish_state(reason: str | None, refusal: str | None = None) -> State:
    if reason in ("length", "max_tokens", "model_context_window_exceeded"):
        return State.CUT_OFF
    if reason in _SERVER_FAULTS:
        return State.ERROR
    return State.REFUSED if refusal or reason in ("content_filter", "refusal") else State.ANSWERED


def reply_of(reason: str | None, content: str, refusal: str | None = None) -> Reply:
    """Some models go on after their answer, with spaces or the same again, until they are cut off."""
    state = finish_state(reason, refusal)
    if state == State.CUT_OFF and (answer := _before_padding(content)):
        return Reply(State.ANSWERED, answer)
    if state in (State.REFUSED, State.ERROR):
        return Reply(state, refusal or f"finish reason {reason}. {content}".strip())
    return Reply(state, content)


def chat_reply(completion: dict[str, Any], stop_reason: str | None = None) -> Reply:
    """From a completion in OpenAI's form, as a server sends it or as litellm has converted it.

    `stop_reason` is Anthropic's own, which that conversion loses.
    """
    choice = completion["choices"][0]
    message = choice["message"]
    reason = stop_reason or (choice.get("provider_specific_fields") or {}).get("native_finish_reason")
    reason = reason if finish_state(reason) == State.ERROR else choice.get("finish_reason")
    refusal = message.get("refusal") or (message.get("provider_specific_fields") or {}).get("refusal")

    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content if part.get("type") in ("text", "output_text"))
    reasoning = str(message.get("reasoning_content") or message.get("reasoning") or "").strip()
    # A schema leaves a model no way to end its thinking, so the server takes the answer for thought.
    if not content.strip() and finish_state(reason) == State.ANSWERED and _before_padding(reasoning) == reasoning:
        content = reasoning
    return replace(
        reply_of(reason, content, refusal), **_usage(completion.get("usage") or {}), model=completion.get("model")
    )


def _usage(usage: dict[str, Any]) -> dict[str, Any]:
    """Some servers count thinking only in the total, and some leave what they had cached out of the prompt."""
    input_tokens = usage.get("prompt_tokens") or 0
    details = usage.get("prompt_tokens_details") or {}
    cached = details.get("cached_tokens") or usage.get("cache_read_input_tokens") or 0
    written = usage.get("cache_creation_input_tokens") or details.get("cache_write_tokens") or 0
    if input_tokens < cached + written:
        input_tokens += cached + written
    output_tokens = max(usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - input_tokens)
    return {
        "input_tokens": input_tokens or None,
        "output_tokens": output_tokens or None,
        "cached_tokens": cached,
        "written_tokens": written,
    }


def _before_padding(content: str) -> str:
    """The answer's one JSON object, if only padding or copies of it follow; otherwise nothing."""
    reply = _answer_part(content)
    if _PADDED_LIST.search(content):  # a schema allows any white space before the closing brace
        reply += "}"
    try:
        _, end = _DECODER.raw_decode(reply)
    except (ValueError, RecursionError):
        return ""
    answer = reply[:end]
    rest = re.sub(r"<[^<>]*>?|```(json)?", "", reply[end:].replace(answer, "")).strip()
    is_padding = answer.startswith(rest) or not re.search(r"\w", rest)
    return answer if is_padding and _OBJECT.match(answer) else ""


def parse_reply(raw: str, rubric: Rubric, text: str = "") -> tuple[State, list[int]]:
    """The classes in a reply about `text`. One name off the list fails the whole reply; none is dropped quietly."""
    reply = _answer_part(raw)
    if not reply or reply.startswith(_THINKING):
        return State.EMPTY, []
    lists = _label_lists(reply, text) if len(reply) <= _MAX_REPLY else []
    if not lists or any(labels != lists[0] for labels in lists) or not isinstance(lists[0], list):
        return State.UNPARSABLE, []
    if not all(type(name) in (str, int) for name in lists[0]):
        return State.UNPARSABLE, []
    classes = rubric.find_set([str(name) for name in lists[0]])
    return (State.OFF_LIST, []) if classes is None else (State.ANSWERED, classes)


def parse_reason(raw: str) -> str:
    """The sentence in an explanation, which a model without a schema may give bare; empty if there is none."""
    reply = _answer_part(raw)[:_MAX_REPLY]
    reasons = _values(reply, "reason") if _OBJECT.search(reply) else [reply]
    return " ".join(reasons[0].split())[:_REASON_CHARS] if reasons and isinstance(reasons[0], str) else ""


def _answer_part(raw: str) -> str:
    """What follows the model's thinking."""
    reply = _END_MARK.sub("", _END_OF_THINKING.split(raw)[-1]).strip()
    return reply.removeprefix("```json").strip("`").strip()


def _label_lists(reply: str, text: str) -> list[Any]:
    """The lists that the reply gives, without those that it only repeats from the text."""
    with suppress(ValueError, RecursionError):
        if isinstance(bare := json.loads(reply), list):
            return [] if bare and "".join(reply.split()) in "".join(text.split()) else [bare]
    quoted = list(_lists_in_text(text))
    return [labels for labels in _values(reply, "labels") if labels not in quoted]


def _lists_in_text(text: str) -> Iterator[Any]:
    for key in re.finditer(r'(?i)"labels"\s*:\s*', text):
        with suppress(ValueError, RecursionError):
            yield _DECODER.raw_decode(text, key.end())[0]


def _values(reply: str, wanted: str) -> list[Any]:
    """The value of that key in every object; models wrap their JSON in code fences and prose."""
    values: list[Any] = []
    start = 0
    for _ in range(_MOST_OBJECTS):
        if not (opening := _OBJECT.search(reply, start)):
            return values
        try:
            pairs, start = _DECODER.raw_decode(reply, opening.start())
        except (ValueError, RecursionError):
            return []
        values += [value for key, value in pairs if key.lower() == wanted]
    return []
