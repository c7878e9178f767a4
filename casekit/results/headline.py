"""The overall rate, and the counts that go with it."""

from dataclasses import dataclass, field

from casekit.analysis.intervals import Rate
from casekit.analysis.votes import Verdict
from casekit.results.evidence import Evidence
from casekit.results.people import HumanCheck, human_check


@dataclass(frozen=True)
class Headline:
    """The panel's rate, over `labels`, of which a row may have several. With only a screen there is none.

    `scope` says what it is about: "this file" after a sample, "rows like these" if every row was judged, and
    "measured rows" if it leaves out `unmeasured` rows. `unknown` labels are within its scope but have no evidence, and
    widen the interval; `self_corrected` of them are the panel's own corrections. `failed` counts the rows on which
    every judge failed. `spent` says that edits have about doubled the interval's width.
    `probably_wrong` and `doubtful` count the labels shown as unsupported and as undecided, on anyone's word.
    """

    rows: int
    labels: int
    judged: int
    failed: int
    unsupported: Rate
    undecided: float | None
    multi_label: float | None
    scope: str
    unmeasured: int
    unknown: int
    self_corrected: int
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
    def measured_rate(self) -> Rate | None:
        """People's once they have measured it, and until then the panel's, if that is measured."""
        if self.human and self.human.measured:
            return self.human.corrected
        return self.unsupported if self.measured else None

    @property
    def lowest(self) -> float | None:
        """The lower bound for the whole file: people's once they have measured it, and until then the higher one."""
        human = self.human
        sides = [(self.unsupported, self.unmeasured), *([(human.corrected, human.unmeasured)] if human else [])]
        bounds = [rate.low * (1 - unmeasured / self.rows) for rate, unmeasured in sides if rate.low is not None]
        return bounds[-1] if human and human.measured else max(bounds, default=None)


def headline(evidence: Evidence) -> Headline:
    corpus, panel, survey = evidence.corpus, evidence.panel, evidence.panel.survey
    overall, votes = survey.overall, panel.blind_votes if panel.certification.has_panel else evidence.screening.votes
    return Headline(
        rows=len(corpus),
        labels=len(corpus.labels),
        judged=corpus.labels.count_rows(votes.judged),
        failed=corpus.labels.count_rows(votes.failed),
        unsupported=overall.unsupported,
        undecided=overall.undecided,
        multi_label=overall.multi_label,
        scope=survey.scope,
        unmeasured=survey.unmeasured,
        unknown=int(survey.unknown.sum()),
        self_corrected=int(panel.own_corrections.sum()) if panel.voters else 0,
        screen_only=not panel.certification.has_panel,
        probably_wrong=evidence.shown.count(Verdict.UNSUPPORTED),
        doubtful=evidence.shown.count(Verdict.UNDECIDED),
        measured=panel.measured or evidence.review.measured,
        spent=survey.spent,
        voters=[judge.name for judge in panel.certification.heard if judge.answered.any()],
        human=human_check(evidence),
        dropped=corpus.dropped,
        ok=panel.ok,
    )
