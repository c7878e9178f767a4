"""Everything that is known about a corpus's rows: each judge's answers, who votes, and with what weight."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from casekit.analysis.floors import Agreement, JudgeFloors, certify
from casekit.analysis.rates import Survey
from casekit.analysis.sets import only_rows
from casekit.analysis.votes import Votes, count_votes
from casekit.corpus.config import Hosted, JudgeSpec, Local, Recorded
from casekit.corpus.corpus import Corpus
from casekit.errors import IncompleteError, InputError, listed, quoted
from casekit.judges.answers import Answers, State
from casekit.judges.human import People
from casekit.judges.prompt import Outgoing, Question
from casekit.judges.recorded import recorded_answers
from casekit.runs import shelf
from casekit.runs.jobs import hosted_answers
from casekit.runs.local import stored_answers
from casekit.runs.placement import Placement
from casekit.runs.store import Store

_SET_ASIDE = {
    "label_not_offered": "are set aside, because the row's label was not among the classes that the reviewer saw. If "
    "that class was renamed, add its old name to `mapping`",
    "text_gone": "are set aside, because their texts are no longer among the audited rows",
}


@dataclass(frozen=True)
class Floors:
    """The judges, best first. `ok` is false if one failed its floors or has rows left to judge."""

    judges: list[JudgeFloors]
    agreement: list[Agreement]
    notes: list[str]
    ok: bool


def chosen_judges(corpus: Corpus, only: Sequence[str]) -> list[JudgeSpec]:
    specs = corpus.config.judges
    names = [spec.name for spec in specs]
    for name in only:
        if name not in names:
            raise InputError(f"--judge {quoted(name)} is not among this corpus's judges: {listed(names)}.")
    return [spec for spec in specs if not only or spec.name in only]


def read_answers(corpus: Corpus, store: Store) -> list[Answers]:
    """Every configured judge's answers."""
    config = corpus.config
    found = {judge.name: judge for judge in recorded_answers(config.of_kind(Recorded), corpus.table, corpus.rubric)}
    outgoing = cache(lambda max_chars: Outgoing.of(corpus.rows["text"], max_chars))
    for spec in config.of_kind(Hosted):
        found[spec.name] = hosted_answers(Question(spec, corpus.rubric), outgoing(spec.max_chars), store)
    for spec in config.of_kind(Local):
        found[spec.name] = stored_answers(spec, corpus, store)
    return [found[spec.name] for spec in config.judges]


def askable(judges: Sequence[Answers]) -> np.ndarray:
    """The rows that a sample can be drawn from: for a panel of recorded judges, those with a recorded set."""
    every = np.ones(len(judges[0].state), dtype=bool)
    return np.any([judge.asked if judge.kind == "recorded" else every for judge in judges if judge.kind != "local"], 0)


def drawn_only(judges: Sequence[Answers], draw: Placement | None) -> list[Answers]:
    """Recorded judges count as asked only on the drawn rows."""
    return [
        replace(judge, state=judge.state * draw.drawn, accept=only_rows(judge.accept, draw.drawn))
        if draw and judge.kind == "recorded"
        else judge
        for judge in judges
    ]


def panel_draw(corpus: Corpus, store: Store, judges: Sequence[Answers]) -> Placement | None:
    """The draw that says how the panel's answers came about, unless they are no sample."""
    paid = [judge for judge in judges if judge.kind == "hosted"]
    if all(judge.kind == "local" for judge in judges) or (paid and all(judge.asked.all() for judge in paid)):
        return None
    draw = shelf.load_draw("panel", corpus, store)
    if not draw and (draw := shelf.format_1_draw("panel", corpus, store)):
        draw = replace(draw, terms=replace(draw.terms, judges=[judge.name for judge in paid]))
        draw = Placement(draw, corpus).keeping([judge for judge in judges if judge.kind != "local"])
        shelf.adopt(draw, corpus, store)
    if not draw and any(judge.asked.any() for judge in paid):
        draw = shelf.neighbours_draw(corpus, store)
    return Placement(draw, corpus) if draw and (paid or not draw.terms.judges) else None


def certified(
    judges: Sequence[Answers], corpus: Corpus, draw: Placement | None
) -> tuple[list[JudgeFloors], list[Agreement]]:
    """Against the labels as drawn: taking a judge's corrections must not be what certifies it."""
    if draw:
        return certify(drawn_only(judges, draw), draw.labels_as_drawn, draw.weight)
    return certify(judges, corpus.labels, np.ones(len(corpus)))


class Panel:
    """A judge's status comes from all the configured judges, so `only` changes who votes and nothing else."""

    def __init__(self, corpus: Corpus, store: Store, only: Sequence[str] = ()) -> None:
        self.corpus, self.store = corpus, store
        self.classes = len(corpus.rubric.classes)
        names = {spec.name for spec in chosen_judges(corpus, only)}
        self.everyone = read_answers(corpus, store)
        draw = panel_draw(corpus, store, self.everyone)
        floors, pairs = certified(self.everyone, corpus, draw)
        self._floors = [item for item in floors if item.name in names]
        self._pairs = [pair for pair in pairs if {pair.a, pair.b} <= names]
        self.judges = [judge for judge in drawn_only(self.everyone, draw) if judge.name in names]
        panel = [judge for judge in self.judges if judge.kind != "local"]
        self.local_only = not panel
        self.screen = next((judge for judge in self.everyone if judge.kind == "local" and judge.asked.all()), None)
        self.draw = draw if panel else None
        self._failed = [item.name for item in self._floors if item.status == "failed"]
        self.voters = [judge for judge in panel or self.judges if judge.name not in self._failed]
        self.people = People(store.reviews(), corpus.rubric)
        review = shelf.load_draw("review", corpus, store)
        if not review and (review := shelf.format_1_draw("review", corpus, store)):
            shelf.adopt(review, corpus, store)
        self.review = Placement(review, corpus) if review else None

    @cached_property
    def votes(self) -> Votes:
        """The judges' own votes. Rates come from these."""
        return count_votes(self.voters, self.corpus.labels, self.classes)

    @property
    def _answer_keys(self) -> list[np.ndarray]:
        return [self.corpus.source_keys, *([self.corpus.format_1_keys] if self.people.has_format_1 else [])]

    @cached_property
    def reviewers(self) -> list[Answers]:
        return self.people.answers(self._answer_keys, self.corpus.labels)

    @cached_property
    def set_aside(self) -> dict[str, int]:
        """People's answers that count nowhere, by reason. One on a drawn row that has gone still counts."""
        keys, labels = self._answer_keys, self.corpus.labels
        if self.review:
            rows = self.review.draw.rows[self.review.draw.drawn]
            keys = [np.concatenate([own, rows[key]]) for own, key in zip(keys, ("text", "masked_text"), strict=False)]
            labels = np.concatenate([labels, self.review.labels_then[self.review.draw.drawn]])
        return self.people.set_aside(keys, labels, self.corpus.owner)

    @cached_property
    def review_survey(self) -> Survey | None:
        """People's estimate, from the review's draw."""
        if not self.review:
            return None
        rows, partial = self.review.draw.rows, self.review.draw.terms.partial
        then = self.people.answers([rows[key].to_numpy() for key in ("text", "masked_text")], self.review.labels_then)
        return self.review.survey(then, self.human, ~(self.review.added & partial))

    @cached_property
    def human(self) -> Votes:
        return count_votes(self.reviewers, self.corpus.labels, self.classes)

    @cached_property
    def final(self) -> Votes:
        """The judges' votes, except where a person has answered."""
        return self.votes.overruled(self.human, self.human.judged) if self.reviewers else self.votes

    @cached_property
    def source(self) -> np.ndarray:
        """Whose set each row has."""
        source = np.full(len(self.corpus), "recorded", dtype=object)
        source[self.votes.judged] = "local" if self.local_only else "panel"
        source[self.human.judged] = "human"
        return source

    @cached_property
    def survey(self) -> Survey | None:
        """The judges' estimate, from the panel's draw."""
        if not self.draw:
            return None
        then = [self.draw.answers_then(judge) for judge in self.voters]
        return self.draw.survey(then, self.votes, askable(self.everyone))

    @cached_property
    def screen_doubt(self) -> np.ndarray:
        """The screen's guess that each label is unsupported; the same for all rows unless it has read them all."""
        labels = self.corpus.labels
        if self.screen is None or self.screen.support is None:
            return np.full(len(labels), 0.5)
        return 1 - self.screen.support[np.arange(len(labels)), labels].astype(float)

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
        return self.row_weight * self.votes.judged

    @cached_property
    def left(self) -> dict[str, int]:
        """For each voter, the rows that another `judge` run would ask it about."""
        counts = {
            judge.name: int((np.isin(judge.state, [State.NOT_ASKED, State.ERROR]) & (self.row_weight > 0)).sum())
            for judge in self.voters
            if judge.kind != "recorded"
        }
        return {name: count for name, count in counts.items() if count}

    @cached_property
    def undrawn(self) -> int:
        """Rows that came after the draw."""
        return int((askable(self.everyone) & self.draw.added).sum()) if self.draw else 0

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
        if self.local_only or self.problem or self.spent:
            return False
        voters = {judge.name for judge in self.voters}
        certain = any(item.status == "certified" and item.name in voters for item in self._floors)
        return certain or any(pair.close and {pair.a, pair.b} <= voters for pair in self._pairs)

    @property
    def problem(self) -> str | None:
        """Why there are no votes, if there are none."""
        if self.weight.any() or (self.survey and (self.survey.weight * self.survey.then.judged).any()):
            return None
        if not self.voters and any(
            judge.answered.any() for judge in self.judges if self.local_only or judge.kind != "local"
        ):
            return (
                "There is no rate: every judge failed its floors. Check that `columns` names the right text and "
                "label, describe the classes, merge those that overlap, or add a stronger hosted judge."
            )
        return "No row is judged yet. Run `casekit judge`." if self.left else "No judge has answered any row."

    def require_votes(self) -> None:
        if self.problem:
            raise IncompleteError(self.problem)

    def require_sets(self) -> None:
        """For results by row, where people's answers are enough."""
        if not self.human.judged.any():
            self.require_votes()

    @property
    def ok(self) -> bool:
        return not (self._failed or self.left or self.undrawn or self.problem or self.spent)

    @property
    def notes(self) -> list[str]:
        notes = [self.problem] if self.problem else []
        for item in self._floors:
            if item.status == "failed":
                notes.append(f"{item.name} failed its floors and does not vote: {item.reason}.")
            elif item.status == "inconclusive" and item.answered:
                notes.append(f"{item.name} is not certified: {item.reason}.")
            if item.read_in_part:
                notes.append(f"{item.name} read only the start of {item.read_in_part:,} long texts.")
        if self.left and not self.problem:
            left = ", ".join(f"{name} {count:,}" for name, count in self.left.items())
            notes.append(f"Rows still to judge: {left}. Run `casekit judge` again, with the same options.")
        if self.undrawn and not self.problem:
            notes.append(
                f"{self.undrawn:,} rows came after the sample was drawn, and the interval allows for any verdict on "
                "them. Run `casekit judge --sample N` again to take them in."
            )
        if self.spent:
            notes.append(
                "The sample is spent: so many rows without an answer were changed, added or deleted that the "
                "interval is at least twice as wide. `casekit judge --sample N` renews it, and keeps every answer."
            )
        notes += [f"{count:,} of people's answers {_SET_ASIDE[reason]}." for reason, count in self.set_aside.items()]
        return notes

    def floors(self) -> Floors:
        rank = {"certified": 0, "inconclusive": 1, "failed": 2}
        ranked = sorted(self._floors, key=lambda item: (rank[item.status], -(item.margin or 0)))
        return Floors(ranked, self._pairs, self.notes, self.ok)
