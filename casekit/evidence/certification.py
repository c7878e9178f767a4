"""Which judges passed their floors, and so whose sets are heard."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from casekit.corpus.corpus import Corpus
from casekit.corpus.derived import Cache
from casekit.evidence.class_readings import ClassReading, class_readings
from casekit.evidence.floor_sentences import (
    certification_lines,
    floor_tables,
    misread_lines,
    misread_tables,
)
from casekit.evidence.floors import Agreement, JudgeFloors, certify
from casekit.result import Result, Summary, more_in_report
from casekit.shell import hint
from casekit.stats.answers import Answers
from casekit.stats.sets import sizes

_STATUS_ORDER = ["certified", "inconclusive", "failed"]


@dataclass(frozen=True, repr=False)
class Floors(Result):
    """The checks that each judge can tell right labels from wrong."""

    judges: list[JudgeFloors]
    """The certified judges first, and the failed ones last. Within those, by `margin`."""
    agreement: list[Agreement]
    """Between each pair of them."""
    classes: list[ClassReading]
    """How they read each class."""
    ok: bool
    """False if a judge failed its floors, rows are left to judge, or the panel's sample needs renewing."""
    notes: list[str] = field(default_factory=list)

    def summary(self) -> Summary:
        tables = floor_tables(self)[:1] + misread_tables(self)
        onward = more_in_report("how far the judges agree") if self.agreement else f"Next: {hint('review')}"
        return Summary([*certification_lines(self), *misread_lines(self), onward], tables)


def _certified(
    cache: Cache, judges: Sequence[Answers], codes: np.ndarray, weight: np.ndarray, labels_a_row: float
) -> tuple[list[JudgeFloors], list[Agreement]]:
    answers = [(j.name, j.kind, j.role, j.state, j.accept, j.unsure, j.cut, j.shown) for j in judges]
    inputs = answers, codes, weight, labels_a_row
    kept = cache.text("floors", inputs, lambda: json.dumps(certify(judges, codes, weight, labels_a_row), default=vars))
    floors, pairs = json.loads(kept)
    return [JudgeFloors(**fields) for fields in floors], [Agreement(**fields) for fields in pairs]


class Certification:
    """`everyone` has each judge's answers by line of a frame, to be tested against `codes`. `weight` undoes the draw.

    A judge's status comes from everyone, so `only` changes which are `chosen` and nothing else.
    """

    def __init__(
        self, corpus: Corpus, everyone: Sequence[Answers], codes: np.ndarray, weight: np.ndarray, only: Sequence[str]
    ) -> None:
        self._corpus = corpus
        self._weight = weight
        labels_a_row = float(corpus.labels.spread(sizes(corpus.recorded)).mean()) if len(corpus) else 1.0
        floors, pairs = _certified(corpus.cache, everyone, codes, weight, labels_a_row)
        self._chosen = [judge for judge in everyone if not only or judge.name in only]
        names = {judge.name for judge in self._chosen}
        self.failed = {item.name for item in floors if item.status == "failed"}
        self.floors = {item.name: item for item in floors if item.name in names}
        self.pairs = [pair for pair in pairs if {pair.a, pair.b} <= names]

    @cached_property
    def chosen(self) -> list[Answers]:
        """With their answers on today's labels."""
        return [judge.take(slice(len(self._corpus.labels))) for judge in self._chosen]

    @property
    def has_panel(self) -> bool:
        return not all(judge.is_proxy for judge in self._chosen)

    @property
    def candidates(self) -> list[Answers]:
        """The panel or, if there is none, the proxies."""
        return [judge for judge in self._chosen if judge.is_proxy != self.has_panel]

    @property
    def heard(self) -> list[Answers]:
        return [judge for judge in self.candidates if judge.name not in self.failed]

    @property
    def panel_is_trusted(self) -> bool:
        """Whether it has a certified judge. Models share their mistakes, so that two agree proves nothing."""
        return any(self.floors[judge.name].status == "certified" for judge in self.heard if not judge.is_proxy)

    def class_readings(self) -> list[ClassReading]:
        weight = self._weight[: len(self._corpus.labels)]
        return class_readings(self._corpus, [(j, np.ones(len(weight)) if j.is_proxy else weight) for j in self.chosen])

    def result(self, ok: bool) -> Floors:
        ranked = sorted(self.floors.values(), key=lambda item: (_STATUS_ORDER.index(item.status), -(item.margin or 0)))
        return Floors(ranked, self.pairs, self.class_readings() if len(self._corpus) else [], ok)
