"""People's sample: how many labels each of their blind answers stands for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casekit.analysis.answers import Answers
from casekit.corpus.corpus import Corpus
from casekit.judges.people import People
from casekit.sampling.aligned import AlignedSample
from casekit.sampling.survey import Survey

ENOUGH_ANSWERS = 30  # with fewer, the interval is valid but too wide to be a headline


@dataclass(frozen=True)
class ReviewSample:
    corpus: Corpus
    draw: AlignedSample | None
    people: People

    @cached_property
    def answers_then(self) -> list[Answers]:
        return self.people.answers(self.draw.draw.rows["text"].to_numpy(), self.draw.labels_then) if self.draw else []

    @cached_property
    def survey(self) -> Survey | None:
        if not self.draw:
            return None
        inside = ~(self.draw.added & self.draw.draw.spec.partial)
        picked = self.people.picked(self.draw.draw.rows["text"].to_numpy(), self.draw.labels_then)
        return self.draw.survey(self.answers_then, self.people.votes, inside, picked)

    @property
    def random_answers(self) -> int:
        """How many rows of the random draw are answered."""
        if not (self.survey and self.draw):
            return 0
        return len(np.unique(self.draw.draw.unit[(self.survey.weight > 0) & (self.draw.draw.wave > 0)]))

    @property
    def measured(self) -> bool:
        """Whether people's answers give the rate. It is then the only one shown."""
        survey = self.survey
        if not survey or survey.overall.unsupported.rate is None or survey.spent:
            return False
        return self.random_answers >= ENOUGH_ANSWERS or bool(self.people.votes.judged[survey.inside].all())

    @cached_property
    def weight(self) -> np.ndarray:
        """How many labels each one stands for that people answered in the random draw; 0 for the others."""
        if not self.draw or not self.survey:
            return np.zeros(len(self.corpus.labels))
        return self.people.votes.judged * self.draw.today(self.survey.weight)

    @cached_property
    def set_aside(self) -> dict[str, int]:
        """People's answers that count nowhere, by reason. One on a drawn row that has gone still counts."""
        if not self.people:
            return {}
        keys, codes = self.corpus.labels.spread(self.corpus.source_keys), self.corpus.labels.code
        if self.draw:
            drawn = self.draw.draw.drawn
            keys = np.concatenate([keys, self.draw.draw.rows["text"][drawn]])
            codes = np.concatenate([codes, self.draw.labels_then[drawn]])
        return self.people.set_aside(keys, codes)
