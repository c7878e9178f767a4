"""What people's answers say: the corrected rate, and how far judges and reviewers agree."""

from dataclasses import dataclass

import numpy as np

from casekit.analysis.answers import Answers
from casekit.analysis.floors import Agreement, agreement
from casekit.analysis.intervals import Rate
from casekit.analysis.reliability import krippendorff_alpha
from casekit.results.evidence import Evidence


@dataclass(frozen=True)
class HumanCheck:
    """`corrected` estimates the rate that the reviewers would give on every row that the judges stand for.

    `set_aside` counts, by reason, the answers that cannot be used.
    """

    reviewers: list[str]
    drawn: int
    reviewed: int
    corrected: Rate
    spent: bool
    set_aside: dict[str, int]
    alpha: float | None
    agreement: list[Agreement]


def human_check(evidence: Evidence) -> HumanCheck | None:
    people, survey = evidence.human, evidence.survey
    if not people.judged.any() and not (survey and survey.then.judged.any()):
        return None
    corrected, weight = Rate(None, None, None), people.judged.astype(float)
    if survey and survey.overall.unsupported.rate is not None:
        corrected = survey.overall.unsupported
        weight = np.maximum(weight, evidence.human_weight)
    together = Answers("reviewers", "human", people.judged.astype(np.int8), people.consensus)
    return HumanCheck(
        reviewers=[person.name for person in evidence.reviewers],
        drawn=int(evidence.review.draw.drawn.sum()) if evidence.review else 0,
        reviewed=int(people.judged.sum()),
        corrected=corrected,
        spent=bool(survey and survey.spent),
        set_aside=evidence.set_aside,
        alpha=krippendorff_alpha(evidence.reviewers, weight),
        agreement=[pair for judge in evidence.panel.judges if (pair := agreement(judge, together, weight))],
    )
