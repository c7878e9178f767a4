"""The judges' side of the evidence: their floors, the panel's votes and sample, and what is left to do."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property

import numpy as np

from casekit.analysis.answers import Answers
from casekit.analysis.votes import Votes, count_votes
from casekit.corpus.corpus import Corpus
from casekit.results.certification import Certification
from casekit.results.history import History
from casekit.sampling.design import Design
from casekit.sampling.kept_sets import KeptSets, answers_by_line
from casekit.sampling.selection import Selection, current_frame
from casekit.sampling.strata import EXACT
from casekit.sampling.survey import Survey


class NoVotes(Enum):
    """Why no row has a vote."""

    ALL_FAILED = auto()
    NOT_RUN = auto()
    NO_ANSWERS = auto()


class Panel:
    """`by_row` has every judge's answers. `design` says how the voters' came about, if they are a sample.

    `everyone` and `voters` have theirs by line of the `frame`, and `votes` are on today's labels.
    """

    def __init__(
        self,
        corpus: Corpus,
        by_row: Sequence[Answers],
        design: Design,
        kept: Mapping[str, KeptSets],
        history: History,
        only: Sequence[str] = (),
    ) -> None:
        self.corpus, self.design = corpus, design
        self.frame = current_frame(corpus, design, _asked_texts(corpus, by_row, kept) if design else np.zeros(0))
        self.own_corrections = np.zeros(len(self.frame), dtype=bool)  # by line: the labels that a panel put there
        self.own_corrections[history.by_panel] = True
        self._all_answers = [answers_by_line(judge, self.frame, kept.get(judge.name)) for judge in by_row]
        self.everyone = [judge.only_on(self.wanted) if judge.given and design else judge for judge in self._all_answers]

        # Against the labels as they were: taking a judge's corrections must not be what certifies it.
        codes, weight = self.frame.code.clip(0), self._selection(self.everyone).stands_for * (self.frame.code >= 0)
        changed = history.by_fix
        codes[changed.labels[changed.before >= 0]] = changed.before[changed.before >= 0]
        self.certification = Certification(corpus, self.everyone, codes, weight, only)
        self.voters = self.certification.heard if self.certification.has_panel else []

    @cached_property
    def wanted(self) -> np.ndarray:
        """The lines that the voters are to answer: all, or those of the texts that were drawn or picked."""
        frame = self.frame
        if not self.design:
            return np.ones(len(frame), dtype=bool)
        drawn = [stratum.texts[self.design.handed_out(stratum)] for stratum in self.design.strata]
        exact = frame.text[(frame.stratum >= 0) & (frame.position == EXACT)]
        return np.isin(frame.text, np.concatenate([*drawn, exact, self.design.picks.texts]))

    @cached_property
    def askable(self) -> np.ndarray:
        """Today's labels that a sample can be drawn from: where all sets are recorded, those that have one."""
        voters = [judge for judge in self._all_answers if not judge.screens]
        if voters and all(judge.given for judge in voters):
            return np.any([judge.asked for judge in voters], axis=0)[self.frame.today]
        return np.ones(len(self.corpus.labels), dtype=bool)

    @cached_property
    def blind_votes(self) -> Votes:
        """What the voters' sets say of today's labels, those that they put there included."""
        return self._count(self.voters).take(self.frame.today) if self.own_corrections.any() else self.votes

    @cached_property
    def impartial_voters(self) -> list[Answers]:
        """Without their word on the labels that a panel put there."""
        if not self.own_corrections.any():
            return self.voters
        return [judge.only_on(~self.own_corrections) for judge in self.voters]

    @cached_property
    def survey(self) -> Survey:
        selection = replace(self._selection(self.voters), barred=self.own_corrections)
        return Survey(selection, self._count(self.impartial_voters), by_people=False)

    @cached_property
    def votes(self) -> Votes:
        return self.survey.votes.take(self.frame.today) if len(self.frame.gone) else self.survey.votes

    @cached_property
    def stands_for(self) -> np.ndarray:
        """For each of today's labels, how many its answer stands for."""
        if not self.voters:
            return np.ones(len(self.corpus.labels))
        selection = self._selection(self.voters) if self.own_corrections.any() else self.survey.selection
        return selection.stands_for[self.frame.today]

    @cached_property
    def left(self) -> dict[str, int]:
        """For each judge that is heard, the rows that another `judge` run would ask it about."""
        counts = {
            judge.name: self.corpus.labels.count_rows((judge.open & (self.wanted | judge.screens))[self.frame.today])
            for judge in self.certification.heard
            if not judge.given
        }
        return {name: count for name, count in counts.items() if count}

    @cached_property
    def undrawn(self) -> int:
        """Rows that came after the sample was drawn."""
        if not (self.design and self.voters):
            return 0
        in_no_stratum = ~np.isin(self.frame.text, self.frame.text[self.frame.stratum >= 0])
        return self.corpus.labels.count_rows(self.askable & (in_no_stratum & ~self.wanted)[self.frame.today])

    @cached_property
    def problem(self) -> NoVotes | None:
        heard = self.certification.heard
        if not self.corpus.config.judges or any(judge.answered.any() for judge in heard):
            return None
        if not heard and any(judge.answered.any() for judge in self.certification.candidates):
            return NoVotes.ALL_FAILED
        return NoVotes.NOT_RUN if self.left else NoVotes.NO_ANSWERS

    @property
    def ok(self) -> bool:
        failed = self.certification.failed & self.certification.floors.keys()
        return not (failed or self.left or self.undrawn or self.problem or self.survey.spent)

    @property
    def measured(self) -> bool:
        """Whether a trusted panel's rate stands for every row."""
        has_rate = self.survey.overall.unsupported.rate is not None
        return self.certification.panel_is_trusted and has_rate and self.survey.stands_for_every_row

    def selection_for_drawing(self) -> Selection:
        """A text is answered once no judge would be paid for it again."""
        paid = [judge for judge in self.everyone if judge.paid and judge.name not in self.certification.failed]
        if not paid:
            return self._selection(self.everyone if self.design else [])
        answered = np.all([~judge.open for judge in paid], axis=0)
        return Selection(self.design, self.frame, answered, blind=answered)

    def _selection(self, judges: Sequence[Answers]) -> Selection:
        asked = np.any([np.zeros(len(self.frame)), *(judge.asked for judge in judges if not judge.screens)], axis=0)
        return Selection(self.design, self.frame, asked & (self.frame.code >= 0), blind=asked)

    def _count(self, voters: Sequence[Answers]) -> Votes:
        return count_votes(voters, self.frame.code, len(self.corpus.rubric.classes))


def _asked_texts(corpus: Corpus, by_row: Sequence[Answers], kept: Mapping[str, KeptSets]) -> np.ndarray:
    today = [corpus.source_keys[np.flatnonzero(judge.asked)] for judge in by_row if not judge.screens]
    return np.concatenate([*today, *(sets.text[sets.state > 0] for sets in kept.values())])
