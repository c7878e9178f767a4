"""The overall rate, and the counts that go with it."""

from dataclasses import dataclass, field

from casekit.analysis.intervals import Rate
from casekit.analysis.votes import Verdict
from casekit.results.evidence import Evidence
from casekit.results.people import HumanCheck, human_check
from casekit.results.rates import RateEstimator


@dataclass(frozen=True)
class Headline:
    """The rate. `scope` says what its interval is about: "this file" after a sample, else "rows like these".

    Rates are over `labels`, of which a row may have several.
    `failed` counts the rows on which every judge failed. `spent` says that edits have used up the sample.
    `probably_wrong` and `doubtful` count the unsupported and the undecided rows. If `screen_only`, `low` to `high`
    is a bracket and not a confidence interval.
    """

    rows: int
    labels: int
    judged: int
    failed: int
    unsupported: Rate
    undecided: float | None
    multi_label: float | None
    scope: str
    screen_only: bool
    probably_wrong: int
    doubtful: int
    measured: bool
    spent: bool
    voters: list[str]
    human: HumanCheck | None
    dropped: dict[str, int]
    ok: bool
    notes: list[str] = field(default_factory=list)

    @property
    def lowest(self) -> float | None:
        """The lower bound to act on: people's once they have measured the rate, and until then the higher one."""
        people = self.human.corrected.low if self.human else None
        if self.human and self.human.measured:
            return people
        return max((low for low in (people, self.unsupported.low) if low is not None), default=None)


def headline(evidence: Evidence) -> Headline:
    corpus, panel, judges = evidence.corpus, evidence.panel, RateEstimator.of_judges(evidence)
    overall = judges.overall()
    return Headline(
        rows=len(corpus),
        labels=len(corpus.labels),
        judged=corpus.labels.count_rows(judges.votes.judged),
        failed=corpus.labels.count_rows(judges.votes.failed),
        unsupported=overall.unsupported,
        undecided=overall.undecided,
        multi_label=overall.multi_label,
        scope="this file" if panel.sample.draw else "rows like these",
        screen_only=not panel.certification.has_panel,
        probably_wrong=evidence.shown.count(Verdict.UNSUPPORTED),
        doubtful=evidence.shown.count(Verdict.UNDECIDED),
        measured=panel.measured or evidence.review.measured,
        spent=panel.sample.spent,
        voters=[judge.name for judge in panel.certification.heard if judge.answered.any()],
        human=human_check(evidence),
        dropped=corpus.dropped,
        ok=panel.ok,
    )
