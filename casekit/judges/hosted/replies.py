"""Reading a hosted judge's reply."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from casekit.analysis.answers import State
from casekit.corpus.rubric import Rubric

# A reply with more characters or JSON objects than these is unparsable, which bounds the time to read it.
_MAX_REPLY = 100_000
_MOST_OBJECTS = 20
_REASON_CHARS = 400  # one short sentence was asked for
_OBJECT = re.compile(r'\{\s*"')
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


def parse_reply(raw: str, rubric: Rubric, text: str = "") -> tuple[State, list[int]]:
    """The classes in a reply about `text`. One name off the list fails the whole reply; none is dropped quietly."""
    reply = _answer_part(raw)
    if not reply:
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
    reply = raw.rpartition("</think>")[2].strip()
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
