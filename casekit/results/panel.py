"""The judges' side of the evidence: their floors, the panel's votes, and what is left to do."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property

import numpy as np

from casekit.analysis.answers import Answers
from casekit.analysis.sets import only_rows
from casekit.analysis.votes import Votes, count_votes
from casekit.corpus.corpus import Corpus
from casekit.results.certification import Certification
from casekit.sampling.aligned import AlignedSample
from casekit.sampling.panel import PanelSample


class NoVotes(Enum):
    """Why no row has a vote."""

    ALL_FAILED = auto()
    NOT_RUN = auto()
    NO_ANSWERS = auto()


class Panel:
    """`everyone` has each judge's answers by label. `draw` says how the voters' came about, if they are a sample."""

    def __init__(
        self, corpus: Corpus, everyone: Sequence[Answers], draw: AlignedSample | None = None, only: Sequence[str] = ()
    ) -> None:
        self.corpus = corpus
        # Against the labels as drawn: taking a judge's corrections must not be what certifies it.
        codes, weight = corpus.labels.code, np.ones(len(corpus.labels))
        if draw:
            codes, weight = draw.labels_as_drawn, draw.weight
        self.certification = Certification(corpus, [_drawn_only(j, draw) for j in everyone], codes, weight, only)
        self.voters = self.certification.heard if self.certification.has_panel else []
        self.votes: Votes = count_votes(self.voters, corpus.labels.code, len(corpus.rubric.classes))
        draw = draw if self.certification.has_panel else None
        self.sample = PanelSample(corpus, draw, everyone, self.voters, self.votes)

    @cached_property
    def left(self) -> dict[str, int]:
        """For each judge that is heard, the rows that another `judge` run would ask it about."""
        wanted, labels = self.sample.stands_for > 0, self.corpus.labels
        counts = {j.name: labels.count_rows(j.open & wanted) for j in self.certification.heard if not j.given}
        return {name: count for name, count in counts.items() if count}

    @cached_property
    def problem(self) -> NoVotes | None:
        heard, survey = self.certification.heard, self.sample.survey
        if any((judge.answered * self.sample.stands_for).any() for judge in heard):
            return None
        if survey and (survey.weight * survey.then.judged).any():
            return None
        if not heard and any(judge.answered.any() for judge in self.certification.candidates):
            return NoVotes.ALL_FAILED
        return NoVotes.NOT_RUN if self.left else NoVotes.NO_ANSWERS

    @property
    def ok(self) -> bool:
        failed = self.certification.failed & self.certification.floors.keys()
        return not (failed or self.left or self.sample.undrawn or self.problem or self.sample.spent)

    @property
    def measured(self) -> bool:
        return self.certification.panel_is_trusted and not (self.problem or self.sample.spent)


def _drawn_only(judge: Answers, draw: AlignedSample | None) -> Answers:
    """Answers that came with the data count as asked only on the drawn rows."""
    if not draw or not judge.given:
        return judge
    drawn = draw.corpus.labels.spread(draw.corpus.labels.rows_with(draw.drawn))
    return replace(judge, state=judge.state * drawn, accept=only_rows(judge.accept, drawn))
