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
    people, survey = evidence.human, evidence.survey
    if not people.judged.any() and not (survey and survey.then.judged.any()):
        return None
    blind = count_votes(evidence.blind_reviewers, evidence.corpus.labels, evidence.panel.classes)
    together = Answers("reviewers", "human", blind.judged.astype(np.int8), blind.consensus)
    weight = np.maximum(blind.judged, evidence.human_weight)
    return HumanCheck(
        reviewers=[person.name for person in evidence.reviewers],
        drawn=len(np.unique(evidence.review.draw.unit[evidence.review.draw.drawn])) if evidence.review else 0,
        reviewed=evidence.corpus.count_rows(people.judged),
        at_random=evidence.random_answers,
        rejected=int(people.unsupported.sum()),
        corrected=survey.overall.unsupported if survey else Rate(None, None, None),
        measured=evidence.people_measured,
        spent=bool(survey and survey.spent),
        set_aside=evidence.set_aside,
        alpha=krippendorff_alpha(evidence.blind_reviewers, weight) if evidence.blind_reviewers else None,
        agreement=[pair for judge in evidence.panel.judges if (pair := agreement(judge, together, weight))],
    )
