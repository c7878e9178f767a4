"""Exports of annotation tools: the labels that people gave, never a model's suggestion, and where each lies.

An export is read as a plain table. Its one question is the column `label`; several are columns under their own names.
Where nobody's label stands, the cell is empty and LEFT_OUT says why.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from casekit.errors import InputError
from casekit.tables.cells import cell_text, list_items, parsed, typed_like, written_like
from casekit.tables.columns import LEFT_OUT, TASK
from casekit.tables.names import fold_header
from casekit.tables.records import Place, Record, with_cells, with_value

TOOLS = ("label-studio", "argilla", "prodigy")
TIED = "annotators disagree"
_SKIPPED = "skipped by the annotator"
_REJECTED = "rejected by the annotator"


class Annotation(NamedTuple):
    """One person's, to one question. `items` has each label as the record writes it, at `place`."""

    question: str
    items: dict[str, Any]
    place: Place
    is_list: bool = True

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted(self.items))


class Task(NamedTuple):
    """A record's other `fields`, its `answers`, why it has none, and the `options` that it offered."""

    fields: Record
    answers: list[Annotation]
    unanswered: str = ""
    options: Mapping[str, Any] = {}


def recognise(record: Record) -> str:
    """The tool whose marks the record bears, or "none"."""
    return next((tool for tool, is_marked, _ in _SHAPES if is_marked(record)), "none")


class Export:
    """All records of one export. The `wanted` columns say which question is being audited."""

    def __init__(self, tool: str, records: Iterable[Record], wanted: Sequence[str], where: str) -> None:
        self._tool = tool
        self._where = where
        self._tasks = [*map(self._task, records)]
        answers: dict[str, list[Annotation]] = {}
        for answer in (answer for task in self._tasks for answer in task.answers):
            answers.setdefault(answer.question, []).append(answer)
        self._items = {
            (a.question, label): item for same in answers.values() for a in same for label, item in a.items.items()
        }

        def repeats(question: str) -> int:
            """Labels repeat, while comments do not."""
            return len(answers[question]) - len({answer.labels for answer in answers[question]})

        self._question_of = {question: question for question in answers if len(answers) > 1}
        asked = {fold_header(name) for name in wanted}
        if answers and (len(answers) == 1 or ("label" in asked and "label" not in answers)):
            self._question_of["label"] = max(sorted(answers), key=repeats)
        self._audited = [column for column in self._question_of if fold_header(column) in asked or len(answers) == 1]

    def rows(self) -> Iterable[Record]:
        for task in self._tasks:
            agreed = {column: _agreed(task, question) for column, question in self._question_of.items()}
            cells = {
                column: labels[0] if len(labels) == 1 else list(labels) or None for column, labels in agreed.items()
            }
            reason = ""
            if self._audited and not agreed[self._audited[0]]:
                answered = any(answer.question == self._question_of[self._audited[0]] for answer in task.answers)
                reason = TIED if answered else task.unanswered
            yield task.fields | cells | {LEFT_OUT: reason}

    def outvoted(self) -> float:
        """Over the tasks that have a label, the sum of each one's share of answers that differ from it."""
        total = 0.0
        for question in (self._question_of[column] for column in self._audited[:1]):
            for task in self._tasks:
                if agreed := _agreed(task, question):
                    differ = [answer.labels != agreed for answer in task.answers if answer.question == question]
                    total += sum(differ) / len(differ)
        return total

    def is_a_question(self, column: str) -> bool:
        return fold_header(column) in map(fold_header, self._question_of)

    def with_cells(self, texts: Mapping[str, str], record: Record) -> Record:
        """A copy that reads as these texts. The answers that made a label change; a dissenting one stays."""
        task = self._task(record)
        questions = {fold_header(column): q for column, q in self._question_of.items()}
        for column, text in texts.items():
            if (question := questions.get(fold_header(column))) is None:
                record = with_cells({column: text}, record)
                continue
            agreed = _agreed(task, question)
            labels = list_items(text) or [text]
            for answer in (answer for answer in task.answers if (answer.question, answer.labels) == (question, agreed)):
                items = [self._item(label, task, answer) for label in labels]
                value: Any = items if answer.is_list or len(items) > 1 else items[0]
                if len(answer.place) == 1 and isinstance(old := record[str(answer.place[0])], str) and answer.is_list:
                    value = written_like(value, old)
                record = with_value(record, answer.place, value)
        return record

    def _item(self, label: str, task: Task, answer: Annotation) -> Any:
        """The label as this task offers it, or as other tasks write it."""
        example = next(iter(answer.items.values()))
        unseen = [label] if isinstance(example, list) else typed_like(label, example)
        return task.options.get(label, self._items.get((answer.question, label), unseen))

    def _task(self, record: Record) -> Task:
        shapes = [(is_marked, read) for tool, is_marked, read in _SHAPES if tool == self._tool]
        read = next((read for is_marked, read in shapes if is_marked(record)), shapes[0][1])
        try:
            task = read(record)
        except (AttributeError, KeyError, TypeError, IndexError) as error:
            raise InputError(
                f"{self._where} is read as an export of {self._tool}, but a record is not one ({error}). "
                "If it is an ordinary table, add `format: {export: none}`."
            ) from None
        return task._replace(answers=[answer for answer in task.answers if answer.items])


def _agreed(task: Task, question: str) -> tuple[str, ...]:
    """The commonest answer; none in a tie."""
    ranked = Counter(answer.labels for answer in task.answers if answer.question == question).most_common(2)
    return () if not ranked or (len(ranked) == 2 and ranked[0][1] == ranked[1][1]) else ranked[0][0]


def _answer(question: str, value: Any, place: Place) -> Annotation:
    items = value if isinstance(value, list) else [value]
    return Annotation(
        question, {cell_text(item): item for item in items if cell_text(item)}, place, isinstance(value, list)
    )


def _label_studio(record: Record) -> Task:
    annotations = parsed(record["annotations"]) or []
    answers = []
    for i, annotation in enumerate(annotations):
        cancelled = annotation.get("was_cancelled") or annotation.get("skipped")
        for j, result in enumerate([] if cancelled else annotation.get("result") or []):
            control = result.get("from_name", "label")
            value = result.get("value") or {}
            place = ("annotations", i, "result", j, "value")
            answers.append(_answer(control, value.get("choices") or [], (*place, "choices")))
            paths = {str(path[-1]): path for path in value.get("taxonomy") or []}
            answers.append(Annotation(control, paths, (*place, "taxonomy")))
    return Task({"id": record.get("id"), **(parsed(record["data"]) or {})}, answers, _SKIPPED if annotations else "")


def _label_studio_flat(record: Record) -> Task:
    """Its CSV and JSON-MIN have a row for each annotation, and a plain column for each control."""
    fields = {name: value for name, value in record.items() if name not in ("annotation_id", "lead_time")}
    return Task(fields | {TASK: record.get("id")}, [])


def _argilla(record: Record) -> Task:
    """Nested by question, or flattened to `question.responses`."""
    responses: list[tuple[str, Any, Any, Place]] = []
    for name in (name for name in record if name.endswith(".responses")):
        values, statuses = (parsed(record.get(key)) or [] for key in (name, f"{name}.status"))
        question = name.removesuffix(".responses")
        responses += [(question, value, (statuses[i:] or [None])[0], (name, i)) for i, value in enumerate(values)]
    for question, given in (parsed(record.get("responses")) or {}).items():
        for i, response in enumerate(given or []):
            place = ("responses", question, i, "value")
            responses.append((question, response.get("value"), response.get("status"), place))
    answers = [_answer(name, value, place) for name, value, status, place in responses if status in (None, "submitted")]

    def is_a_field(name: str) -> bool:
        words = set(name.split("."))
        return not words & {"suggestion", "suggestions", "responses", "vectors", "_server_id", "status", "fields"}

    fields = {name: value for name, value in record.items() if is_a_field(name)} | (parsed(record.get("fields")) or {})
    return Task(fields, answers, _SKIPPED if responses or record.get("status") == "discarded" else "")


def _argilla_1(record: Record) -> Task:
    fields = {key: value for key, value in record.items() if not key.startswith(("prediction", "annotation", "status"))}
    if record.get("status") == "Discarded":
        return Task(fields, [], _SKIPPED)
    return Task(fields, [_answer("label", parsed(record["annotation"]), ("annotation",))])


def _prodigy(record: Record) -> Task:
    """A choice task lists the ids of its options under `accept`; a binary one asks about its `label`."""
    hidden = ("accept", "answer", "options", "config", "label")
    fields = {name: value for name, value in record.items() if not name.startswith("_") and name not in hidden}
    if record.get("answer") != "accept":
        return Task(fields, [], _REJECTED if record.get("answer") == "reject" else _SKIPPED)
    if "accept" not in record:
        return Task(fields, [_answer("label", record.get("label"), ("label",))])
    # An id that is a number says nothing, so such an option goes by its text.
    offered = [(option["id"], option.get("text")) for option in parsed(record.get("options")) or []]
    names = {key: text for key, text in offered if text and cell_text(key).isdigit()}
    chosen = {names.get(key, cell_text(key)): key for key in parsed(record["accept"]) or []}
    return Task(fields, [Annotation("label", chosen, ("accept",))], options={name: key for key, name in names.items()})


def _is(kind: type, record: Record, name: str) -> bool:
    return isinstance(parsed(record.get(name)), kind)


# Each shape with its tool, what marks it, and its reader.
_SHAPES: list[tuple[str, Callable[[Record], bool], Callable[[Record], Task]]] = [
    ("label-studio", lambda r: _is(list, r, "annotations") and _is(dict, r, "data"), _label_studio),
    ("label-studio", lambda r: {"annotation_id", "lead_time"} <= r.keys(), _label_studio_flat),
    ("argilla", lambda r: _is(dict, r, "responses") and _is(dict, r, "fields"), _argilla),
    ("argilla", lambda r: any(name.endswith(".responses") for name in r), _argilla),
    ("argilla", lambda r: {"annotation", "prediction", "annotation_agent"} <= r.keys(), _argilla_1),
    ("prodigy", lambda r: "answer" in r and bool({"_task_hash", "_input_hash"} & r.keys()), _prodigy),
    ("prodigy", lambda r: r.get("answer") in ("accept", "reject", "ignore") and _is(list, r, "accept"), _prodigy),
]
