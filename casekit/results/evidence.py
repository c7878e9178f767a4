"""Everything that is known about a corpus's rows: the panel's votes, and people's answers over them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from casekit.analysis.answers import Answers
from casekit.analysis.rates import Survey
from casekit.analysis.votes import Votes, best_other, count_votes
from casekit.corpus.corpus import Corpus
from casekit.judges.human import People
from casekit.results.panel import NoVotes, Panel
from casekit.store.placement import Placement

_WORTH_A_LOOK = 0.7  # the support under which a row without a verdict is flagged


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
    def human_weight(self) -> np.ndarray:
        """How many rows each row stands for that people answered in the random draw; 0 for the others."""
        if not self.review or not self.survey:
            return np.zeros(len(self.corpus))
        return self.human.judged * self.review.today(self.survey.weight)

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

    @cached_property
    def rejected(self) -> np.ndarray:
        """The labels that a panel or a person rejected. The screen's word alone changes nothing."""
        return self.final.unsupported & (self.human.judged | (not self.panel.screen_only))

    @cached_property
    def contested(self) -> np.ndarray:
        """The labels that the screen alone rejects, and practice confirms."""
        panel = self.panel
        if not panel.screen_only or panel.problem:
            return np.zeros(len(self.corpus), dtype=bool)
        return panel.blind.unsupported & panel.testimony.confirmed & ~self.human.judged

    @cached_property
    def _witnesses_speak(self) -> bool:
        """Whether the screen and practice have a part in ranking. Where a panel has no rate, they are all there is."""
        panel = self.panel
        return bool(panel.screen or panel.problem is NoVotes.ALL_FAILED or (panel.screen_only and not panel.problem))

    @property
    def ranked(self) -> bool:
        """Whether there is anything to order rows by."""
        return bool(self.final.judged.any() or self._witnesses_speak)

    def worst(self, most: int) -> np.ndarray:
        """The rows most in need of a look, least supported first."""
        if not self.ranked:
            return np.zeros(0, dtype=int)
        rows = np.flatnonzero(self.flagged)
        return rows[np.lexsort((self.corpus.row_keys[rows], self.support[rows]))[:most]]

    @cached_property
    def flagged(self) -> np.ndarray:
        """Unsupported and undecided rows, and rows without a verdict that the screen and practice doubt."""
        votes = self.final
        return np.where(votes.judged, ~votes.supported, self.support < _WORTH_A_LOOK)

    @cached_property
    def support(self) -> np.ndarray:
        """The share of votes for each label or, for a row without any, what the screen and practice make of it."""
        votes = self.final
        if votes.judged.all() or not self._witnesses_speak:
            return votes.support
        return np.where(votes.judged, votes.support, 1 - self.panel.testimony.doubt)

    @cached_property
    def suggested(self) -> np.ndarray:
        """The best other class for a label that is in doubt, or -1."""
        votes, labels = self.final, self.corpus.labels
        voted = self.human.judged | (votes.judged & (not self.panel.screen_only))
        suggested = np.where(voted, best_other(votes.share, labels), -1)
        if self._witnesses_speak and not voted.all():
            suggested = np.where(voted, suggested, self.panel.testimony.suggested)
        return np.where(self.flagged, suggested, -1)
