"""A judge that is someone's function: `judge(texts, classes, options) -> list[list[str] | None]`.

Its module is imported only when there is something for it to judge.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib.machinery import PathFinder
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import PrivateAttr

from casekit.corpus.adapter import guarded, import_file
from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import digest
from casekit.corpus.masked_inputs import MaskedInputs
from casekit.corpus.rubric import Rubric
from casekit.corpus.yamlfile import PlainScalar
from casekit.errors import InputError, listed, quoted
from casekit.judges.logged import Listed, answers_by_row, holding, to_ask
from casekit.judges.protocol import Judge, Request, Work
from casekit.progress import bars, log
from casekit.stats.answers import Answers, State
from casekit.store.arrays import classes_today
from casekit.store.log import NO_ROW, Answer
from casekit.store.store import Store
from casekit.tables.csvfile import MAX_TEXT_BYTES

GROUP = "casekit.judges"
_BATCH = 32  # enough for a model to work efficiently, and little to lose to a kill
_FAILURES_IN_A_ROW = 64  # texts come in random order, so only a judge that would fail its floors gets this far

_JSON_SCALAR = re.compile(r"true|false|-?(0|[1-9]\d{0,17})(\.\d+)?([eE][+-]?\d{1,2})?", re.ASCII)

Function = Callable[[list[str], dict[str, str], dict[str, Any]], Any]


class PluginReply(NamedTuple):
    state: State
    raw: str
    accepted: tuple[str, ...] | None = None


@dataclass(kw_only=True)
class PluginWork(Work):
    judge: "Plugin"
    masked_inputs: MaskedInputs
    left: dict[str, str] = field(default_factory=dict)

    def rows_left(self) -> np.ndarray:
        return self.masked_inputs.rows_with(self.left)


class Plugin(Judge):
    """`plugin` is the path of a Python file, or a name in the entry point group `casekit.judges`."""

    takes_unsorted = True

    plugin: str
    options: dict[str, Any] = {}
    _file: Path | None = PrivateAttr(None)
    _loaded: tuple[str, Function] | None = PrivateAttr(None)  # with its version: a run has many rounds

    def settled(self, rubric: Rubric, folder: Path) -> Self:
        settled = self.model_copy()
        if self.plugin.endswith(".py"):
            settled._file = folder / self.plugin
        return settled

    def files(self) -> list[Path]:
        return [self._file] if self._file else []

    def describe(self) -> str:
        return f"plug-in {self.plugin}, {self._version()}"

    def answers(self, corpus: Corpus, store: Store) -> Answers:
        masked_inputs = corpus.masked_inputs(MAX_TEXT_BYTES)
        rubric = corpus.rubric

        def read(raw: str, text: str) -> tuple[State, list[int]]:
            classes = rubric.find_set(json.loads(raw))
            return (State.OFF_LIST, []) if classes is None else (State.ANSWERED, classes)

        replies = holding(self._standing(rubric, store), masked_inputs, corpus, store)
        return replace(answers_by_row(self.name, "plugin", replies, masked_inputs, rubric, read), role=self.role)

    def plan(self, request: Request) -> PluginWork:
        masked_inputs = request.corpus.masked_inputs(MAX_TEXT_BYTES)
        answers = self.answers(request.corpus, request.store)
        again = to_ask(answers.state, answers.added if request.afresh else None, request.spending.retry_failed)
        wanted = masked_inputs.of_row[request.rows]
        left = masked_inputs.in_random_order(np.unique(wanted[again[request.rows]]), request.seed)
        replied = len(np.unique(wanted)) - len(left)
        return PluginWork(name=self.name, judge=self, masked_inputs=masked_inputs, left=left, replied=replied)

    @classmethod
    def run(cls, works: Sequence[PluginWork], request: Request) -> None:
        for work in works:
            if work.left and not work.stopped:
                work.judge._work_through(work, request)

    def _work_through(self, work: PluginWork, request: Request) -> None:
        """Failures are held back until an answer follows them. If none does, the fault is not the texts'."""
        rubric = request.corpus.rubric
        store = request.store
        function = self._function()
        question = store.add_question(self._asked(rubric), {})
        blank = Answer(self.name, NO_ROW, None, tuple(rubric.names), None, request.why, request.corpus.dataset_id)
        blank = blank._replace(by_model=True, question=question)
        held: list[Answer] = []
        with bars() as new_bar:
            advance = new_bar(self.name, len(work.left))
            while work.left and not work.stopped and not work.paused:
                keys = list(islice(work.left, _BATCH))
                replies = self._ask(function, [work.left.pop(key) for key in keys], rubric)
                for key, reply in zip(keys, replies, strict=True):
                    held.append(blank._replace(text=work.masked_inputs.source_of[key], wording=key, **reply._asdict()))
                answered = any(reply.state == State.ANSWERED for reply in replies)
                if answered or (not work.left and work.replied and len(held) < _FAILURES_IN_A_ROW):
                    store.log.append(held)
                    work.replied += len(held)
                    held.clear()
                elif len(held) >= _FAILURES_IN_A_ROW or not work.left:
                    work.stopped = f"It failed on {len(held):,} texts in a row. The last: {held[-1].raw}"
                advance(len(keys))

    def _ask(self, function: Function, texts: list[str], rubric: Rubric) -> list[PluginReply]:
        """One text that raises must not fail the rest of its batch, so each is then tried alone."""
        classes = {item.name: item.description for item in rubric.classes}
        try:
            sets = list(function(list(texts), classes, _typed(self.options)))
            if len(sets) != len(texts):
                raise ValueError(f"judge() returned {len(sets)} sets for {len(texts)} texts")
        except (Exception, SystemExit) as error:
            if len(texts) > 1:
                return [reply for text in texts for reply in self._ask(function, [text], rubric)]
            return [
                PluginReply(State.EXCEPTION, f"{type(error).__name__}: {error}"[:400].encode(errors="replace").decode())
            ]
        return [_reply(names, rubric) for names in sets]

    def _asked(self, rubric: Rubric) -> str:
        """Everything that decides an answer, apart from the text."""
        classes = [(item.name, item.description) for item in rubric.classes]
        about = {"plugin": self._version(), "options": _typed(self.options), "classes": classes}
        return json.dumps(about, sort_keys=True, default=str)

    def _standing(self, rubric: Rubric, store: Store) -> Iterator[Listed]:
        """Its questions in the store whose classes are all still there as they were described, the oldest first."""
        now = json.loads(self._asked(rubric))
        for asked in reversed(store.questions()):
            then = json.loads(asked)
            if then | {"classes": now["classes"]} == now:
                described = dict(then["classes"])
                classes = classes_today(described, rubric) or []
                if [rubric.classes[k].description for k in classes] == list(described.values()):
                    yield Listed(asked, tuple(described))

    def _version(self) -> str:
        """Its code's hash and, if it is installed, its version; found without running any of it."""
        if self._file:
            if not self._file.is_file():
                raise InputError(f"Plug-in {quoted(self.plugin)}: {self._file} does not exist.")
            return f"code {digest(self._file.read_text('latin-1'))}"
        point = self._entry_point()
        top, *rest = point.module.split(".")
        spec = find_spec(top)
        for part in rest:
            spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or []))
        code = (
            digest(Path(spec.origin).read_text("latin-1")) if spec and spec.has_location and spec.origin else "unknown"
        )
        return f"{point.value} {point.dist.version if point.dist else ''}, code {code}"

    def _entry_point(self) -> EntryPoint:
        points = entry_points(group=GROUP)
        if self.plugin not in points.names:
            installed = listed(sorted(points.names)) or "none"
            raise InputError(f"No judge plug-in {quoted(self.plugin)}. Name a .py file; installed are: {installed}.")
        return points[self.plugin]

    def _function(self) -> Function:
        if self._loaded and self._loaded[0] == self._version():
            return self._loaded[1]
        log.info("%s: running %s.", self.name, self.plugin)
        with guarded(self.plugin, "Plug-in"):
            module = import_file(self._file) if self._file else self._entry_point().load()
        function = getattr(module, "judge", module)
        if not callable(function):
            raise InputError(f"Plug-in {quoted(self.plugin)} has no function judge(texts, classes, options).")
        self._loaded = self._version(), function
        return function


def _reply(names: Any, rubric: Rubric) -> PluginReply:
    if names is None:
        return PluginReply(State.EMPTY, "it returned None")
    if not isinstance(names, list | tuple | set | frozenset | np.ndarray):
        return PluginReply(State.UNPARSABLE, f"it returned {quoted(names)}, not a list of class names")
    names = [str(name) for name in names]
    if (classes := rubric.find_set(names)) is None:
        return PluginReply(
            State.OFF_LIST, f"it named {rubric.explain(name for name in names if rubric.find(name) < 0)}"
        )
    return PluginReply(State.ANSWERED, json.dumps(names), tuple(rubric.names[k] for k in classes))


def _typed(value: Any) -> Any:
    """corpus.yaml is read as text; a plug-in expects `level: 2` to be a number, and `true` to be True."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    return json.loads(value) if isinstance(value, PlainScalar) and _JSON_SCALAR.fullmatch(value) else value
