"""The panel's sample: how many labels each of its answers stands for, and how its draw is made and grown."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from casekit.analysis.answers import Answers
from casekit.analysis.votes import Votes
from casekit.corpus.corpus import Corpus
from casekit.sampling.aligned import AlignedSample
from casekit.sampling.draws import Draw, SampleSpec
from casekit.sampling.survey import Survey


@dataclass(frozen=True)
class PanelSample:
    """Without a `draw`, the voters were asked about every row. Answers and arrays are by label."""

    corpus: Corpus
    draw: AlignedSample | None
    everyone: Sequence[Answers]
    voters: Sequence[Answers]
    votes: Votes

    @cached_property
    def askable(self) -> np.ndarray:
        """What a sample can be drawn from: where all sets are recorded, the rows that have one."""
        every = np.ones(len(self.corpus.labels), dtype=bool)
        reach = [judge.asked if judge.given else every for judge in self.everyone if not judge.screens]
        return np.any(reach, axis=0) if reach else every

    @cached_property
    def answers_then(self) -> list[Answers]:
        return [self.draw.answers_then(judge) for judge in self.voters] if self.draw else []

    @cached_property
    def survey(self) -> Survey | None:
        return self.draw.survey(self.answers_then, self.votes, self.askable) if self.draw else None

    @cached_property
    def stands_for(self) -> np.ndarray:
        return self.draw.weight if self.draw else np.ones(len(self.corpus.labels))

    @cached_property
    def heaviest(self) -> float:
        """The most rows that any row could have stood for."""
        probability = self.draw.draw.probability if self.draw else np.ones(1)
        return float(1 / probability[probability > 0].min(initial=1))

    @cached_property
    def undrawn(self) -> int:
        """Rows that came after the draw."""
        if not self.draw:
            return 0
        labels = self.corpus.labels
        return int((labels.rows_with(self.askable & self.draw.added) & ~labels.rows_with(self.draw.drawn)).sum())

    @property
    def spent(self) -> bool:
        return bool(self.survey and self.survey.spent)

    @property
    def representative(self) -> bool:
        """Whether the drawn rows as they are today, weighted, still stand for the file."""
        return not (self.draw and self.draw.edited)

    def grown(self, size: int, seed: int | None, doubt: np.ndarray) -> AlignedSample:
        """The draw so far, grown to this size; or a fresh one if that is spent or the seed is new."""
        earlier, survey, corpus = self.draw, self.survey, self.corpus
        paid = [judge.name for judge in self.everyone if judge.paid]
        if seed is None:
            seed = earlier.draw.spec.seed if earlier else 0
        spent = bool(earlier and survey and replace(survey, inside=survey.inside & ~earlier.added).spent)
        if earlier and not spent and not earlier.draw.spec.census and seed == earlier.draw.spec.seed:
            draw = earlier.draw.extended(corpus, earlier.added & self.askable, guess=doubt)
        else:
            # Recorded sets cost nothing, so there another seed is simply another sample.
            answered = self._answered() & bool(paid or spent or not self.representative)
            spec = SampleSpec("panel", seed, earlier.draw.spec.round + 1 if earlier and answered.any() else 0)
            draw = Draw.start(spec, corpus, self.askable, answered, guess=doubt)
        spec = replace(draw.spec, judges=sorted({*draw.spec.judges, *paid}))
        return AlignedSample(replace(draw, spec=spec).grown(size, seed), corpus)

    def census(self) -> AlignedSample:
        """What stands for the file if a run over every row stops early: an earlier sample, or the rows it got to."""
        earlier, corpus = self.draw, self.corpus
        if earlier and not earlier.draw.spec.census and not self.spent:
            return earlier
        if earlier and not self.spent:
            draw = earlier.draw.extended(corpus, earlier.added, guess=0.5)
        else:
            spec = SampleSpec("panel", 0, judges=[judge.name for judge in self.everyone if judge.paid], census=True)
            draw = Draw.start(spec, corpus, np.ones(len(corpus.labels), dtype=bool), self._answered(), guess=0.5)
        return AlignedSample(draw.grown(len(draw.rows), 0), corpus)

    def _answered(self) -> np.ndarray:
        """What a new draw takes as certain: no judge would be paid for it again."""
        paid = [judge for judge in self.everyone if judge.paid]
        return np.all([~judge.open for judge in paid], 0) if paid else self.votes.asked
