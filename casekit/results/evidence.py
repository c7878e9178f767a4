"""Everything that is known about a corpus's rows: the panel's votes, and people's answers over them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casekit.analysis.answers import Answers
from casekit.analysis.rates import Survey
from casekit.analysis.votes import Votes, count_votes
from casekit.corpus.corpus import Corpus
from casekit.judges.human import People
from casekit.results.panel import Panel
from casekit.store.placement import Placement


@dataclass(frozen=True)
class Evidence:
    """`review` is the draw that people's answers come from.

    To take in a new answer, replace `people`: the panel, with all that it has worked out, stays.
    """

    panel: Panel
    people: People
    review: Placement | None = None

    @property
    def corpus(self) -> Corpus:
        return self.panel.corpus

    @property
    def _keys(self) -> list[np.ndarray]:
        return [self.corpus.source_keys, *([self.corpus.format_1_keys] if self.people.has_format_1 else [])]

    @cached_property
    def reviewers(self) -> list[Answers]:
        return self.people.answers(self._keys, self.corpus.labels) if self.people else []

    @cached_property
    def human(self) -> Votes:
        return count_votes(self.reviewers, self.corpus.labels, self.panel.classes)

    @cached_property
    def final(self) -> Votes:
        """The judges' votes, except where a person has answered."""
        return self.panel.votes.overruled(self.human, self.human.judged) if self.reviewers else self.panel.votes

    @cached_property
    def source(self) -> np.ndarray:
        """Whose set each row has."""
        source = np.full(len(self.corpus), "recorded", dtype=object)
        source[self.panel.votes.judged] = "local" if self.panel.screen_only else "panel"
        source[self.human.judged] = "human"
        return source

    @cached_property
    def survey(self) -> Survey | None:
        """People's estimate, from the review's draw."""
        if not self.review:
            return None
        rows, partial = self.review.draw.rows, self.review.draw.terms.partial
        then = self.people.answers([rows[key].to_numpy() for key in ("text", "masked_text")], self.review.labels_then)
        return self.review.survey(then, self.human, ~(self.review.added & partial))

    @cached_property
    def set_aside(self) -> dict[str, int]:
        """People's answers that count nowhere, by reason. One on a drawn row that has gone still counts."""
        if not self.people:
            return {}
        keys, labels = self._keys, self.corpus.labels
        if self.review:
            drawn = self.review.draw.drawn
            rows = self.review.draw.rows[drawn]
            keys = [np.concatenate([own, rows[key]]) for own, key in zip(keys, ("text", "masked_text"), strict=False)]
            labels = np.concatenate([labels, self.review.labels_then[drawn]])
        return self.people.set_aside(keys, labels, self.corpus.owner)
