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
    """`corrected` estimates the rate that the reviewers would give on every row in its `scope`; see `Headline`.

    They have `reviewed` so many rows and `rejected` so many labels. `at_random` counts the texts of the blind sample.
    `set_aside` counts, by reason, the answers that cannot be used.
    """

    reviewers: list[str]
    drawn: int
    reviewed: int
    at_random: int
    rejected: int
    corrected: Rate
    undecided: float | None
    scope: str
    unmeasured: int
    unknown: int
    measured: bool
    spent: bool
    set_aside: dict[str, int]
    alpha: float | None
    agreement: list[Agreement]


def human_check(evidence: Evidence) -> HumanCheck | None:
    corpus, people, review = evidence.corpus, evidence.people, evidence.review
    if not people or not (review.survey.votes.judged.any() or review.set_aside):
        return None
    blind = count_votes(people.blind_sets, corpus.labels.code, len(corpus.rubric.classes))
    together = Answers("reviewers", "human", blind.judged.astype(np.int8), blind.consensus)
    weight, judges = np.maximum(blind.judged, review.weight), evidence.panel.certification.chosen
    return HumanCheck(
        reviewers=[person.name for person in people.reviewers],
        drawn=sum(int(review.design.handed_out(stratum).sum()) for stratum in review.design.strata),
        reviewed=corpus.labels.count_rows(people.votes.judged),
        at_random=review.random_answers,
        rejected=int(people.votes.unsupported.sum()),
        corrected=review.survey.overall.unsupported,
        undecided=review.survey.overall.undecided,
        scope=review.survey.scope,
        unmeasured=review.survey.unmeasured,
        unknown=int(review.survey.unknown.sum()),
        measured=review.measured,
        spent=review.survey.spent,
        set_aside=review.set_aside,
        alpha=krippendorff_alpha(people.blind_sets, weight) if people.blind_sets else None,
        agreement=[pair for judge in judges if (pair := agreement(judge, together, weight))],
    )
