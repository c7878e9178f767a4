"""The judges' side of the evidence: who passed the floors, who votes, and how much each row's vote counts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property

import numpy as np

from casekit.analysis.answers import Answers
from casekit.analysis.floors import Agreement, JudgeFloors, certify
from casekit.analysis.label_features import LabelFeatures, label_features, weighed_verdicts
from casekit.analysis.sets import only_rows, sizes
from casekit.analysis.votes import Votes, count_votes
from casekit.corpus.corpus import Corpus
from casekit.results.classes import ClassReading, class_readings
from casekit.results.practice import Practice
from casekit.sampling.aligned import AlignedSample
from casekit.sampling.survey import Survey


@dataclass(frozen=True)
class Floors:
    """The judges, best first. `ok` is false if one failed its floors or has rows left to judge."""

    judges: list[JudgeFloors]
    agreement: list[Agreement]
    classes: list[ClassReading]
    ok: bool
    notes: list[str] = field(default_factory=list)


class NoVotes(Enum):
    """Why no row has a vote."""

    ALL_FAILED = auto()
    NOT_RUN = auto()
    NO_ANSWERS = auto()


class Panel:
    """A judge's status comes from `everyone`, so `only` changes who votes and nothing else.

    `draw` says how the voters' answers came about, if they are a sample.
    """

    def __init__(
        self, corpus: Corpus, everyone: Sequence[Answers], draw: AlignedSample | None = None, only: Sequence[str] = ()
    ) -> None:
        self.corpus, self.everyone = corpus, everyone
        self.classes = len(corpus.rubric.classes)
        asked = [_drawn_only(judge, draw) for judge in everyone]
        # Against the labels as drawn: taking a judge's corrections must not be what certifies it.
        labels, weight = (draw.labels_as_drawn, draw.weight) if draw else (corpus.labels, np.ones(len(corpus)))
        floors, pairs = certify(asked, labels, weight, float(sizes(corpus.recorded).mean()))

        self.judges = [judge for judge in asked if not only or judge.name in only]
        names = {judge.name for judge in self.judges}
        self.failed = {item.name for item in floors if item.status == "failed"}
        self.standing = {item.name: item for item in floors if item.name in names}
        self.pairs = [pair for pair in pairs if {pair.a, pair.b} <= names]
        self.screen_only = all(judge.screens for judge in self.judges)
        self._candidates = [judge for judge in self.judges if self.screen_only or not judge.screens]
        self.voters = [judge for judge in self._candidates if judge.name not in self.failed]
        self.screen = next((judge for judge in [*self.judges, *everyone] if judge.screens and judge.asked.all()), None)
        self.draw = None if self.screen_only else draw

    @cached_property
    def blind(self) -> Votes:
        """What the voters' sets alone say."""
        return count_votes(self.voters, self.corpus.labels, self.classes)

    @cached_property
    def votes(self) -> Votes:
        """The votes that rates come from. Practice is heard where only a screen has voted, never beside a panel."""
        if not self.screen_only or self.problem:
            return self.blind
        support = np.where(self.blind.judged, 1 - self.label_features.doubt, np.nan)
        return replace(
            self.blind,
            verdict=weighed_verdicts(self.blind.verdict, self.label_features.confirmed, self.label_features.doubt),
            support=support,
        )

    @cached_property
    def practice(self) -> Practice:
        return Practice(self.corpus, self.screen.embeddings if self.screen else None)

    @cached_property
    def label_features(self) -> LabelFeatures:
        return label_features(self.screen, self.practice.scores(), self.corpus.labels, self.corpus.recorded)

    @cached_property
    def askable(self) -> np.ndarray:
        """The rows that a sample can be drawn from: where all sets are recorded, those that have one."""
        every = np.ones(len(self.corpus), dtype=bool)
        reach = [judge.asked if judge.given else every for judge in self.everyone if not judge.screens]
        return np.any(reach, axis=0) if reach else every

    @cached_property
    def survey(self) -> Survey | None:
        """The judges' estimate, from the draw."""
        if not self.draw:
            return None
        return self.draw.survey(self.answers_then, self.votes, self.askable)

    @cached_property
    def answers_then(self) -> list[Answers]:
        return [self.draw.answers_then(judge) for judge in self.voters] if self.draw else []

    @cached_property
    def screen_doubt(self) -> np.ndarray:
        """The screen's guess that each label is unsupported; the same for all rows unless it has read them all."""
        return self.label_features.doubt if self.screen else np.full(len(self.corpus), 0.5)

    @cached_property
    def row_weight(self) -> np.ndarray:
        """How many rows of the corpus each row stands for."""
        return self.draw.weight if self.draw else np.ones(len(self.corpus))

    @cached_property
    def heaviest(self) -> float:
        """The most rows that any row could have stood for."""
        probability = self.draw.draw.probability if self.draw else np.ones(1)
        return float(1 / probability[probability > 0].min(initial=1))

    @cached_property
    def weight(self) -> np.ndarray:
        """`row_weight` on the judged rows, and 0 on the others."""
        return self.row_weight * self.blind.judged

    @cached_property
    def left(self) -> dict[str, int]:
        """For each voter, the rows that another `judge` run would ask it about."""
        wanted = self.row_weight > 0
        counts = {judge.name: self.corpus.count_rows(judge.open & wanted) for judge in self.voters if not judge.given}
        return {name: count for name, count in counts.items() if count}

    @cached_property
    def undrawn(self) -> int:
        """Rows that came after the draw."""
        return (
            self.corpus.count_rows(self.askable & self.draw.added & ~self.corpus.whole_rows(self.draw.drawn))
            if self.draw
            else 0
        )

    @property
    def spent(self) -> bool:
        return bool(self.survey and self.survey.spent)

    @property
    def representative(self) -> bool:
        """Whether the drawn rows as they are today, weighted, still stand for the file."""
        return not (self.draw and self.draw.edited)

    @property
    def measured(self) -> bool:
        """Whether a certified judge of the panel, or two that agree, stand behind the judges' rate."""
        if self.screen_only or self.problem or self.spent:
            return False
        voters = {judge.name for judge in self.voters}
        certified = any(self.standing[name].status == "certified" for name in voters)
        return certified or any(pair.close and {pair.a, pair.b} <= voters for pair in self.pairs)

    @cached_property
    def problem(self) -> NoVotes | None:
        if self.weight.any() or (self.survey and (self.survey.weight * self.survey.then.judged).any()):
            return None
        if not self.voters and any(judge.answered.any() for judge in self._candidates):
            return NoVotes.ALL_FAILED
        return NoVotes.NOT_RUN if self.left else NoVotes.NO_ANSWERS

    @property
    def ok(self) -> bool:
        failed = self.failed & self.standing.keys()
        return not (failed or self.left or self.undrawn or self.problem or self.spent)

    def floors(self) -> Floors:
        rank = {"certified": 0, "inconclusive": 1, "failed": 2}
        ranked = sorted(self.standing.values(), key=lambda item: (rank[item.status], -(item.margin or 0)))
        return Floors(ranked, self.pairs, self.readings, self.ok)

    @cached_property
    def readings(self) -> list[ClassReading]:
        every = np.ones(len(self.corpus))
        return class_readings(self.corpus, [(own, every if own.screens else self.row_weight) for own in self.judges])


def _drawn_only(judge: Answers, draw: AlignedSample | None) -> Answers:
    """Answers that came with the data count as asked only on the drawn rows."""
    if not draw or not judge.given:
        return judge
    drawn = draw.corpus.whole_rows(draw.drawn)
    return replace(judge, state=judge.state * drawn, accept=only_rows(judge.accept, drawn))
