"""Everything that is known about a corpus's rows: each judge's answers, who votes, and with what weight."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd

from casekit.analysis.estimate import Sample
from casekit.analysis.floors import Agreement, JudgeFloors, certify
from casekit.analysis.sets import only_rows
from casekit.analysis.votes import Votes, count_votes
from casekit.corpus.config import Hosted, JudgeSpec, Local, Recorded
from casekit.corpus.corpus import Corpus
from casekit.errors import IncompleteError, InputError, listed, quoted
from casekit.judges.answers import Answers, State, set_matrix
from casekit.judges.prompt import Outgoing, Question
from casekit.judges.recorded import recorded_answers
from casekit.runs.draws import Draw
from casekit.runs.jobs import hosted_answers
from casekit.runs.local import stored_answers
from casekit.runs.store import Store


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


def read_answers(corpus: Corpus, store: Store, draw: Draw | None) -> list[Answers]:
    """Every configured judge's answers. Recorded judges count as asked only on the drawn rows."""
    config, found = corpus.config, {}
    for judge in recorded_answers(config.of_kind(Recorded), corpus.table, corpus.rubric):
        if draw:
            judge = replace(judge, state=judge.state * draw.drawn, accept=only_rows(judge.accept, draw.drawn))
        found[judge.name] = judge
    outgoing = cache(lambda max_chars: Outgoing.of(corpus.rows["text"], max_chars))
    for spec in config.of_kind(Hosted):
        found[spec.name] = hosted_answers(Question(spec, corpus.rubric), outgoing(spec.max_chars), store)
    for spec in config.of_kind(Local):
        found[spec.name] = stored_answers(spec, corpus, store)
    return [found[spec.name] for spec in config.judges]


def askable(corpus: Corpus) -> np.ndarray:
    """The rows that a sample can be drawn from: for a panel of recorded judges, those with a recorded set."""
    config = corpus.config
    if config.of_kind(Hosted):
        return np.ones(len(corpus), dtype=bool)
    return np.any([j.asked for j in recorded_answers(config.of_kind(Recorded), corpus.table, corpus.rubric)], axis=0)


class Panel:
    """A judge's status comes from all the configured judges, so `only` changes who votes and nothing else."""

    def __init__(self, corpus: Corpus, store: Store, only: Sequence[str] = ()) -> None:
        self.corpus, self.store = corpus, store
        self.classes = len(corpus.rubric.classes)
        names = {spec.name for spec in chosen_judges(corpus, only)}
        draw = Draw.load("panel", corpus, store)
        everyone = read_answers(corpus, store, draw)
        floors, pairs = certify(everyone, corpus.labels, draw.weight if draw else np.ones(len(corpus)))
        self._floors = [item for item in floors if item.name in names]
        self._pairs = [pair for pair in pairs if {pair.a, pair.b} <= names]
        self.judges = [judge for judge in everyone if judge.name in names]
        panel = [judge for judge in self.judges if judge.kind != "local"]
        self.local_only = not panel
        self.screen = next((judge for judge in everyone if judge.kind == "local" and judge.asked.all()), None)
        self.draw = draw if panel else None
        self._failed = [item.name for item in self._floors if item.status == "failed"]

        self.voters = [judge for judge in panel or self.judges if judge.name not in self._failed]

    @cached_property
    def votes(self) -> Votes:
        """The judges' own votes. Rates come from these."""
        return count_votes(self.voters, self.corpus.labels, self.classes)

    @cached_property
    def reviewers(self) -> list[Answers]:
        """People's answers, where they chose among at least today's classes."""
        rubric = self.corpus.rubric

        @cache
        def covers(offered: str) -> bool:
            return set(map(rubric.find, json.loads(offered))) >= set(range(self.classes))

        latest: dict[str, dict[int, list[int]]] = {}
        for reviewer, text, labels, offered in self.store.reviews():
            if covers(offered):
                latest.setdefault(reviewer, {})[text] = [k for k in map(rubric.find, json.loads(labels)) if k >= 0]
        people = []
        for reviewer, sets in latest.items():
            at = pd.Index(list(sets)).get_indexer(self.corpus.text_keys)
            accept = set_matrix([[], *sets.values()], self.classes)[at + 1]
            people.append(Answers(reviewer, "human", (at >= 0).astype(np.int8), accept))
        return people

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
    def sample(self) -> Sample | None:
        return self.draw.sample(self.votes.judged) if self.draw else None

    @cached_property
    def row_weight(self) -> np.ndarray:
        """How many rows of the corpus each row stands for."""
        return self.draw.weight if self.draw else np.ones(len(self.corpus))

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
        if not self.draw or self.draw.probability.all():
            return 0
        return int((askable(self.corpus) & (self.draw.probability == 0)).sum())

    @property
    def problem(self) -> str | None:
        """Why there are no votes, if there are none."""
        if self.weight.any():
            return None
        if not self.voters and any(
            judge.answered.any() for judge in self.judges if self.local_only or judge.kind != "local"
        ):
            return (
                "There is no rate: every judge failed its floors. Check that `columns` names the right text and "
                "label, describe the classes, merge those that overlap, or add a stronger hosted judge."
            )
        if self.undrawn and self.draw and not self.draw.probability.any():
            return "The rows have changed since the sample was drawn. Run `casekit judge` again."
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
        return not (self._failed or self.left or self.undrawn or self.problem)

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
                f"{self.undrawn:,} rows came after the sample was drawn and are outside the estimate. "
                "Run `casekit judge --sample N` again to take them in."
            )
        return notes

    def floors(self) -> Floors:
        rank = {"certified": 0, "inconclusive": 1, "failed": 2}
        ranked = sorted(self._floors, key=lambda item: (rank[item.status], -(item.margin or 0)))
        return Floors(ranked, self._pairs, self.notes, self.ok)
