"""Everything that is known about a corpus's rows: the panel's votes, and people's answers over them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from casekit.analysis.answers import Answers
from casekit.analysis.label_features import weighed_verdicts
from casekit.analysis.sets import without
from casekit.analysis.votes import Votes, best_other, count_votes
from casekit.corpus.corpus import Corpus
from casekit.judges.people import STAYS, UNSORTED, People
from casekit.results.panel import NoVotes, Panel
from casekit.results.ranking import Ranking
from casekit.sampling.aligned import AlignedSample
from casekit.sampling.survey import Survey

ENOUGH_ANSWERS = 30  # with fewer, the interval is valid but too wide to be a headline
_WORTH_A_LOOK = 0.7  # the support under which a row without a verdict is flagged


@dataclass(frozen=True)
class Evidence:
    """`review` is the draw that people's answers come from. `reasons` has what a judge said of each label.

    To take in a new answer, replace `people`: the panel, with all that it has worked out, stays.
    """

    panel: Panel
    people: People
    review: AlignedSample | None = None
    reasons: np.ndarray | None = None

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
    def blind_reviewers(self) -> list[Answers]:
        """The answers that are whole sets, given without seeing the label."""
        return self.people.answers(self._keys, self.corpus.labels, sets_only=True) if self.people else []

    @cached_property
    def sets(self) -> Votes:
        """Blind sets only, people's over the judges'. The graph and defensible scores come from these."""
        people = count_votes(self.blind_reviewers, self.corpus.labels, self.panel.classes)
        return self.panel.blind.overruled(people, people.judged) if self.blind_reviewers else self.panel.blind

    @cached_property
    def answered(self) -> Votes:
        """The panel's votes, with people's over them. The screen's are not among them."""
        if self.panel.screen_only:
            return self.human
        return self.panel.blind.overruled(self.human, self.human.judged) if self.reviewers else self.panel.blind

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.panel.practice, self.panel.label_features, self.answered)

    @cached_property
    def final(self) -> Votes:
        """Each row's verdict: a person's, else the panel's, else the screen's as practice and the answers weigh it."""
        panel = self.panel
        if not panel.screen_only or panel.problem:
            return self.answered
        if not self.reviewers:
            return panel.votes
        doubt = self.ranking.doubt
        verdict = weighed_verdicts(panel.blind.verdict, panel.label_features.confirmed, doubt, taught=True)
        learnt = replace(panel.blind, verdict=verdict, support=np.where(panel.blind.judged, 1 - doubt, np.nan))
        return learnt.overruled(self.human, self.human.judged)

    @cached_property
    def source(self) -> np.ndarray:
        """Whose set each row has."""
        source = np.full(len(self.corpus), "recorded", dtype=object)
        source[self.panel.blind.judged] = "local" if self.panel.screen_only else "panel"
        source[self.human.judged] = "human"
        return source

    @cached_property
    def survey(self) -> Survey | None:
        """People's estimate, from the review's draw."""
        if not self.review:
            return None
        inside = ~(self.review.added & self.review.draw.spec.partial)
        return self.review.survey(self.answers_then, self.human, inside, self.people.picked(*_as_drawn(self.review)))

    @cached_property
    def answers_then(self) -> list[Answers]:
        return self.people.answers(*_as_drawn(self.review)) if self.review else []

    @property
    def random_answers(self) -> int:
        """How many rows of the review's random draw are answered."""
        if not (self.survey and self.review):
            return 0
        return len(np.unique(self.review.draw.unit[(self.survey.weight > 0) & (self.review.draw.wave > 0)]))

    @property
    def people_measured(self) -> bool:
        """Whether people's answers give the rate. It is then the only one shown."""
        survey = self.survey
        if not survey or survey.overall.unsupported.rate is None or survey.spent:
            return False
        return self.random_answers >= ENOUGH_ANSWERS or bool(self.human.judged[survey.inside].all())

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
        return self.people.set_aside(keys, labels, self.corpus.owner, self._catch_all_keys)

    @property
    def _catch_all_keys(self) -> np.ndarray:
        return self.corpus.catch_alls.source_keys if self.corpus.catch_alls else np.zeros(0, dtype=np.int64)

    @cached_property
    def sorted_into(self) -> np.ndarray:
        """For each catch-all row, the class that a person moved it to; or STAYS, or UNSORTED."""
        if not (aside := self.corpus.catch_alls) or not self.people:
            return np.full(len(aside or ()), UNSORTED)
        into = self.people.sorted_into(aside.source_keys, aside.rows["label"])
        return np.where(into == aside.rubric.codes(aside.rows["label"]), STAYS, into)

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
        return panel.blind.unsupported & panel.label_features.confirmed & self.final.undecided & ~self.human.judged

    @cached_property
    def _witnesses_speak(self) -> bool:
        """Whether the screen and practice have a part in ranking. Where a panel has no rate, they are all there is."""
        panel = self.panel
        taught = self.answered.judged.any()
        return bool(taught or panel.screen or panel.problem is NoVotes.ALL_FAILED or panel.blind.judged.any())

    @property
    def ranked(self) -> bool:
        """Whether there is anything to order rows by."""
        return bool(self.final.judged.any() or self._witnesses_speak)

    def worst(self, most: int) -> np.ndarray:
        """The rows most in need of a look, least supported first."""
        if not self.ranked:
            return np.zeros(0, dtype=int)
        rows = np.flatnonzero(self.answered.unsupported)
        if len(rows) >= most:  # no guess could come before these
            return rows[np.lexsort((self.corpus.row_keys[rows], self.answered.support[rows]))[:most]]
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
        return np.where(votes.judged, votes.support, 1 - self.ranking.doubt)

    @cached_property
    def missing(self) -> csr_array:
        """For each line, the classes that are acceptable for its row and were not recorded."""
        return without(self.sets.consensus, self.corpus.recorded)

    @cached_property
    def suggested(self) -> np.ndarray:
        """The best other class for a label that is in doubt, or -1."""
        suggested, rows = np.full(len(self.corpus), -1), np.flatnonzero(self.flagged)
        suggested[rows] = self.suggestions(rows)
        return suggested

    def suggestions(self, rows: np.ndarray) -> np.ndarray:
        """The best other class for each of `rows`: by the votes on it, or without any by the ranking."""
        votes = self.answered.take(rows)
        suggested = best_other(votes.share, self.corpus.recorded[rows])
        if self._witnesses_speak and not votes.judged.all():
            suggested[~votes.judged] = self.ranking.suggested(rows[~votes.judged])
        return suggested


def _as_drawn(review: AlignedSample) -> tuple[list[np.ndarray], np.ndarray]:
    """The keys and the labels of the review's rows as they were drawn."""
    return [review.draw.rows[key].to_numpy() for key in ("text", "masked_text")], review.labels_then
