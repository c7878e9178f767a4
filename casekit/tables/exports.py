"""Exports of annotation tools: the label that a person gave, never a model's suggestion.

Each gains a plain `label` field. Where nobody's label stands, that is empty and LEFT_OUT says why.
"""

import ast
import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from typing import Any

from casekit.tables.jsonfile import Record

LEFT_OUT = "casekit_left_out"
_SKIPPED, _REJECTED, _TIED = "skipped by the annotator", "rejected by the annotator", "annotators disagree"

Reader = Callable[[Record], Record]


def export_reader(fields: Collection[str]) -> Reader | None:
    """The reader for records that have these fields, if they are a tool's."""
    if {"annotations", "data"} <= set(fields):
        return _label_studio
    if {"annotation_id", "annotator", "lead_time"} <= set(fields):
        return _label_studio_flat
    if {"responses", "fields"} <= set(fields) or any(name.endswith(".responses") for name in fields):
        return _argilla
    if {"annotation", "prediction", "annotation_agent"} <= set(fields):
        return _argilla_1
    return _prodigy if {"answer", "_task_hash"} <= set(fields) or {"answer", "accept"} <= set(fields) else None


def _label_studio(record: Record) -> Record:
    annotations = _parsed(record["annotations"]) or []
    completed = [
        annotation
        for annotation in annotations
        if not annotation.get("was_cancelled") and not annotation.get("skipped")
    ]
    answers = [_choices(part.get("value", {}) for part in annotation.get("result", [])) for annotation in completed]
    return {"id": record.get("id"), **(_parsed(record["data"]) or {})} | _agreed(
        answers, _SKIPPED if annotations else ""
    )


def _label_studio_flat(record: Record) -> Record:
    """Its CSV and JSON-MIN exports name the label's field after the project's own control, and may nest the choices."""
    plain = {}
    for name, value in record.items():
        nested = _parsed(value) if str(value).startswith(('{"choices"', "{'choices'", '[{"taxonomy"')) else None
        plain[name] = _choices(nested if isinstance(nested, list) else [nested]) if nested else value
    return {name: value for name, value in plain.items() if name not in ("annotation_id", "lead_time")}


def _choices(values: Iterable[Record]) -> list[str]:
    """The first control's. A taxonomy's choice is a path, of which the end counts."""
    for value in values:
        if chosen := value.get("choices") or [path[-1] for path in value.get("taxonomy", [])]:
            return chosen
    return []


def _argilla(record: Record) -> Record:
    """Nested by question, or flattened to `question.responses`. The first question that has labels counts."""
    questions = []
    for name in [name for name in record if name.endswith(".responses")]:
        values, statuses = (_parsed(record.get(key)) or [] for key in (name, f"{name}.status"))
        questions.append([{"value": value, "status": (statuses[i:] or [None])[0]} for i, value in enumerate(values)])
    nested = _parsed(record.get("responses"))
    questions += list(nested.values()) if isinstance(nested, dict) else []
    responses = next((question for question in questions if question), [])
    submitted = [
        response["value"]
        for response in responses
        if response.get("status") in (None, "submitted") and response.get("value") is not None
    ]
    model = ("suggestion", "response", "vectors", "_server_id", "status")
    rest = {name: value for name, value in record.items() if not any(word in name for word in model)}
    fields = _parsed(rest.pop("fields", None)) or {}
    discarded = responses or record.get("status") == "discarded"
    return (
        rest
        | fields
        | _agreed([value if isinstance(value, list) else [value] for value in submitted], _SKIPPED if discarded else "")
    )


def _argilla_1(record: Record) -> Record:
    annotation, discarded = _parsed(record["annotation"]), record.get("status") == "Discarded"
    answers = [] if discarded or not annotation else [annotation if isinstance(annotation, list) else [annotation]]
    rest = {
        name: value for name, value in record.items() if not name.startswith(("prediction", "annotation", "status"))
    }
    return rest | _agreed(answers, _SKIPPED if discarded else "")


def _prodigy(record: Record) -> Record:
    """A choice task lists its labels under `accept`; a binary one asks about its `label`."""
    chosen = _parsed(record.get("accept")) if "accept" in record else [record.get("label")]
    answer = record.get("answer")
    rest = {
        name: value
        for name, value in record.items()
        if name[0] != "_" and name not in ("accept", "answer", "options", "config")
    }
    if answer != "accept":
        return rest | _agreed([], _REJECTED if answer == "reject" else _SKIPPED)
    return rest | _agreed([[label for label in chosen or [] if label is not None]], "")


def _agreed(answers: list[list[Any]], otherwise: str) -> Record:
    """The commonest of the annotators' answers."""
    ranked = Counter(tuple(sorted(map(str, answer))) for answer in answers if answer).most_common(2)
    if not ranked or (len(ranked) == 2 and ranked[0][1] == ranked[1][1]):
        return {"label": None, LEFT_OUT: _TIED if ranked else otherwise}
    labels = ranked[0][0]
    return {"label": labels[0] if len(labels) == 1 else list(labels), LEFT_OUT: ""}


def _parsed(value: Any) -> Any:
    """A nested field, which a CSV file holds as JSON or as Python writes it."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(value)
    return None if isinstance(value, str) and not value else value
