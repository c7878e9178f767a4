"""The rate overall, by the values of a column, and at each level of the taxonomy: the judges', or people's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from casekit.analysis.answers import Answers
from casekit.analysis.intervals import Rate
from casekit.analysis.label_features import weighed_verdicts
from casekit.analysis.levels import lifted
from casekit.analysis.votes import Votes
from casekit.corpus.corpus import Corpus
from casekit.results.evidence import Evidence
from casekit.results.screening import Screening
from casekit.sampling.aligned import AlignedSample
from casekit.sampling.survey import Breakdown, Survey, observed_rates
from casekit.sampling.waves import cluster_effect


@dataclass(frozen=True)
class Level:
    """`level` is 1 at the top. A label is unsupported there if no class under the same heading is acceptable."""

    level: int
    classes: int
    unsupported: Rate


@dataclass(frozen=True)
class RateEstimator:
    """One side's rates: from a draw's `survey` if there is one, and otherwise from the `votes` as they are."""

    corpus: Corpus
    votes: Votes
    judges: Sequence[Answers]
    draw: AlignedSample | None = None
    survey: Survey | None = None
    judges_then: Sequence[Answers] = ()
    design_effect: float = 1.0

    @classmethod
    def of_judges(cls, evidence: Evidence) -> "RateEstimator":
        """The panel's or, with none, the screen's bracket."""
        corpus, panel, sample = evidence.corpus, evidence.panel, evidence.panel.sample
        votes = panel.votes if panel.certification.has_panel else _bracket_votes(evidence.screening)
        judged_texts = corpus.text_keys[: len(corpus)][corpus.labels.rows_with(votes.judged)]
        effect = cluster_effect(judged_texts) if panel.left else 1.0
        return cls(corpus, votes, panel.certification.heard, sample.draw, sample.survey, sample.answers_then, effect)

    @classmethod
    def of_people(cls, evidence: Evidence) -> "RateEstimator":
        people, review = evidence.people, evidence.review
        return cls(evidence.corpus, people.votes, people.reviewers, review.draw, review.survey, review.answers_then)

    def overall(self) -> Breakdown:
        return (
            self.survey.overall
            if self.survey
            else self._observed(np.zeros(len(self.corpus.labels), dtype=int), ["all"])[0]
        )

    def by(self, column: str) -> list[Breakdown]:
        corpus = self.corpus
        if column not in corpus.rows:
            return []
        domain, names = corpus.facet(column)
        if self.draw and self.survey:
            return self.survey.rates(domain, self.draw.domain_then(column, names), names)
        return self._observed(domain, names)

    def among(self, part: np.ndarray, names: list[str], by_class: bool = False) -> list[Breakdown]:
        """For each of `names`, or `by_class` for each of them within each class. A row's `part` is -1 for none."""
        parts, names = len(names), [*names * (len(self.corpus.rubric.classes) if by_class else 1), ""]

        def domain_of(part: np.ndarray, labels: np.ndarray) -> np.ndarray:
            return np.where((part < 0) | (labels < 0), len(names) - 1, part + by_class * parts * labels)

        domain = domain_of(part, self.corpus.labels.code)
        if not (self.draw and self.survey):
            return self._observed(domain, names)[:-1]
        then, stayed = np.full(len(self.draw.labels_then), -1), ~self.draw.added
        then[self.draw.origin[stayed]] = part[stayed]
        return self.survey.rates(domain, domain_of(then, self.draw.labels_then), names)[:-1]

    @property
    def lost_drawn_rows(self) -> bool:
        """Whether drawn rows were deleted. A draw does not keep the period that they were in."""
        return bool(self.draw and self.survey and self.draw.drawn.sum() < self.draw.draw.drawn.sum())

    def by_level(self) -> list[Level]:
        """Ending with the classes themselves; empty if they have no parents."""
        rubric = self.corpus.rubric
        levels: list[Level] = []
        for ancestor in rubric.levels:
            above = replace(self, votes=lifted(self.votes, self.judges, self.corpus.labels.code, ancestor))
            if self.draw and self.survey:
                then = lifted(self.survey.then, self.judges_then, self.draw.labels_then.clip(0), ancestor)
                above = replace(above, survey=replace(self.survey, then=then, now=above.votes))
            levels.append(Level(len(levels) + 1, int(ancestor.max()) + 1, above.overall().unsupported))
        return levels and [*levels, Level(len(levels) + 1, len(rubric.classes), self.overall().unsupported)]

    def _observed(self, domain: np.ndarray, names: list[str]) -> list[Breakdown]:
        unit = self.corpus.labels.row if self.corpus.labels.several_a_row else None
        return observed_rates(self.votes, domain, names, self.design_effect, unit)


def _bracket_votes(screening: Screening) -> Votes:
    votes = screening.votes
    if not votes.judged.any():
        return votes
    features = screening.features
    return replace(votes, verdict=weighed_verdicts(votes.verdict, features.confirmed, features.doubt))
