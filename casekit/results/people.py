"""What people's answers say: the corrected rate, and how far judges and reviewers agree."""

from dataclasses import dataclass

import numpy as np

from casekit.analysis.answers import Answers
from casekit.analysis.floors import Agreement, agreement
from casekit.analysis.intervals import Rate
from casekit.analysis.reliability import krippendorff_alpha
from casekit.analysis.votes import count_votes
from casekit.results.evidence import Evidence


@dataclass(frozen=True)
class HumanCheck:
    """`corrected` estimates the rate that the reviewers would give on every row that the judges stand for.

    Of the `reviewed` rows, `at_random` came from the blind draw and `rejected` have a label that people reject.
    `set_aside` counts, by reason, the answers that cannot be used.
    """

    reviewers: list[str]
    drawn: int
    reviewed: int
    at_random: int
    rejected: int
    corrected: Rate
    measured: bool
    spent: bool
    set_aside: dict[str, int]
    alpha: float | None
    agreement: list[Agreement]


def human_check(evidence: Evidence) -> HumanCheck | None:
    corpus, people, review = evidence.corpus, evidence.people, evidence.review
    survey, draw = review.survey, review.draw.draw if review.draw else None
    if not people.votes.judged.any() and not (survey and survey.then.judged.any()):
        return None
    blind = count_votes(people.blind_sets, corpus.labels.code, len(corpus.rubric.classes))
    together = Answers("reviewers", "human", blind.judged.astype(np.int8), blind.consensus)
    weight, judges = np.maximum(blind.judged, review.weight), evidence.panel.certification.chosen
    return HumanCheck(
        reviewers=[person.name for person in people.reviewers],
        drawn=len(np.unique(draw.unit[draw.drawn])) if draw else 0,
        reviewed=corpus.labels.count_rows(people.votes.judged),
        at_random=review.random_answers,
        rejected=int(people.votes.unsupported.sum()),
        corrected=survey.overall.unsupported if survey else Rate(None, None, None),
        measured=review.measured,
        spent=bool(survey and survey.spent),
        set_aside=review.set_aside,
        alpha=krippendorff_alpha(people.blind_sets, weight) if people.blind_sets else None,
        agreement=[pair for judge in judges if (pair := agreement(judge, together, weight))],
    )
