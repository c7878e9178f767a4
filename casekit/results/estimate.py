"""What is said of a rate, whether it is the panel's or people's."""

from dataclasses import dataclass

from casekit.sampling.survey import Survey


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """`scope` says what the rate is about: "this file" after a sample, "rows like these" if every row was judged, and
    "measured rows" if it leaves out `unmeasured` rows.

    `unknown` labels are within its scope but have no evidence, and widen the interval. `spent` says that edits have
    about doubled the interval's width.
    """

    undecided: float | None
    scope: str
    unmeasured: int
    unknown: int
    measured: bool
    spent: bool


def estimate_of(survey: Survey) -> Estimate:
    return Estimate(
        undecided=survey.overall.undecided,
        scope=survey.scope,
        unmeasured=survey.unmeasured,
        unknown=int(survey.unknown.sum()),
        measured=survey.measured,
        spent=survey.spent,
    )
