"""The overall rate, and the counts that go with it."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from casekit.corpus.corpus import Corpus
from casekit.corpus.stray_labels import masked_labels
from casekit.evidence.added_classes import unseen_classes
from casekit.evidence.causes import share_filed_as_usual
from casekit.evidence.evidence import Evidence
from casekit.evidence.people import Estimate, Reviewed, estimate_of, reviewed
from casekit.evidence.sentences import agreement_lines, next_step, rate_lines, sorting_lines
from casekit.judges.people import UNSORTED
from casekit.result import Result, Summary
from casekit.sampling.survey import Count, Survey
from casekit.stats.answers import State
from casekit.stats.intervals import Rate, difference
from casekit.stats.votes import Verdict

_MOST_HINTS = 100  # each may compare a name with all of the codebook's


@dataclass(frozen=True)
class InvalidCode:
    """A label that is not in the codebook."""

    code: str
    """The label."""
    rows: int
    """Its rows, which have no part in any rate."""
    hint: str
    """Where in the codebook it may belong. Empty after the first 100."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Headline(Estimate, Result):
    """The overall rate: the panel's, and people's under `human`.

    `measured` and `wrong` are about the rate that `rate_by` names. `undecided`, `scope`, `unmeasured`, `unknown` and
    `spent` are always the panel's. With only the local judge there are counts, and every rate is null.
    """

    rows: int
    """The rows that are audited."""
    labels: int
    """Their labels, of which a row may have several."""
    judged: int
    """The rows on which the panel has voted or, with no panel, that the local judge has read."""
    failed: int
    """The rows on which every judge that was asked failed."""
    unsupported: Rate
    """The panel's rate: the share of labels that most of the answering judges reject. A tie is wrong only in `high`. A
    label on which all failed is left out of `rate`, and is wrong in `high`."""
    multi_label: float | None
    """Of the labels that the panel judged, the share whose text fits several classes by its majority."""
    rate_by: Literal["people", "panel"] | None
    """Whose rate is the answer: `people` once theirs is measured, or while only they have one; otherwise `panel`. Null
    with no rate."""
    self_corrected: int
    """The `unknown` labels that are the panel's own corrections."""
    screen_only: bool
    """Whether there is no panel."""
    probably_wrong: int
    """`confirmed` plus `suspected`. From the local judge, these are the labels to check first."""
    confirmed: int
    """The labels that people have settled as wrong."""
    suspected: int
    """The rejected labels that wait for a second look, and the `unsupported` ones that no person has answered and no
    house rule covers. Once `calibrated`, the highest `p_wrong` decides instead of the verdict, and picks about as many
    as `human.left`."""
    doubtful: int
    """The labels whose verdict is `undecided`. From the local judge, these are the ones to check next."""
    wrong: Count | None
    """The number of wrong labels in the file, with no weights. Null until the rate is measured. If a panel was asked
    about every row, it is the count of those rejected, and so are its bounds."""
    weighted_by: str | None
    """The column of weights, if any."""
    relabelled: int
    """The labels that are known to have been corrected."""
    voters: list[str]
    """The judges whose answers count: the panel's that have not failed their floors, or else the local judge."""
    human: Reviewed | None
    """People's findings. Null until they answer."""
    bias: Rate | None
    """The panel's rate minus people's rate of mistakes. Null until both stand for every row, and in a file that has the
    panel's own corrections."""
    usual_filing: float | None
    """Of the labels that the panel rejects, the share that similar texts have too. Null unless `rate_by` is `panel`."""
    calibrated: bool
    """Whether `p_wrong` is a probability, and not just an order. That takes 50 labels that people have decided, 30 of
    them drawn at random."""
    dropped: dict[str, int]
    """The rows left out, by reason."""
    invalid_codes: list[InvalidCode]
    """The labels that the codebook lacks, the commonest first."""
    unseen_classes: list[str]
    """The classes that were added after some of the panel's votes."""
    sorted_rows: int
    """Of the rows that need a class, those that people have sorted."""
    left_to_sort: int
    """The rest of them, including those that a model has filled."""
    ok: bool
    """False if a judge failed its floors, rows are left to judge, or the panel's sample needs renewing."""
    notes: list[str] = field(default_factory=list)

    @property
    def leading(self) -> tuple[Rate, Estimate]:
        """The rate that is the answer, with what is said of it."""
        if self.human and self.rate_by == "people":
            return self.human.corrected, self.human
        return self.unsupported, self

    @property
    def measured_rate(self) -> Rate | None:
        return self.leading[0] if self.measured else None

    @property
    def lowest(self) -> float | None:
        """The lower bound for the whole file: the measured rate's, and until then the higher one."""
        sides = [self.leading]
        if self.human and not self.human.measured:
            sides = [(self.unsupported, self), (self.human.corrected, self.human)]
        bounds = [rate.low * (1 - about.unmeasured / self.rows) for rate, about in sides if rate.low is not None]
        return max(bounds, default=None)

    def summary(self) -> Summary:
        about_the_rate = rate_lines(self) + agreement_lines(self) + next_step(self)
        if self.sorted_rows and not self.rows:
            about_the_rate = []
        return Summary(sorting_lines(self) + about_the_rate, [])


def headline(evidence: Evidence) -> Headline:
    corpus = evidence.corpus
    panel = evidence.panel
    survey = panel.survey
    votes = panel.blind_votes if panel.certification.has_panel else evidence.proxy_model.votes
    leading = evidence.headline
    outdated = np.zeros(len(corpus.labels), dtype=bool)
    for judge in panel.voters:
        outdated |= judge.state[panel.frame.today] == State.OUTDATED
    is_left = evidence.people.sorted_into[corpus.needing_a_class] == UNSORTED
    return Headline(
        **vars(replace(estimate_of(survey), measured=bool(leading and leading.measured))),
        rate_by=None if not leading else "people" if leading.by_people else "panel",
        rows=len(corpus),
        labels=len(corpus.labels),
        judged=corpus.labels.count_rows(votes.judged & ~panel.unsettled[panel.frame.today]),
        failed=corpus.labels.count_rows(votes.failed & ~outdated),
        unsupported=survey.overall.unsupported,
        multi_label=survey.overall.multi_label,
        self_corrected=int(panel.own_corrections.sum()) if panel.voters else 0,
        screen_only=not panel.certification.has_panel,
        probably_wrong=int((evidence.shown.confirmed | evidence.shown.suspected).sum()),
        confirmed=int(evidence.shown.confirmed.sum()),
        suspected=int(evidence.shown.suspected.sum()),
        wrong=leading.wrong if leading and leading.measured else None,
        relabelled=len(evidence.proxy_model.relabelled.labels),
        weighted_by=corpus.config.columns.weight,
        doubtful=evidence.shown.count(Verdict.UNDECIDED),
        voters=[judge.name for judge in panel.certification.heard if judge.answered.any()],
        human=reviewed(evidence),
        bias=bias_of(survey, evidence),
        usual_filing=share_filed_as_usual(evidence) if leading is survey else None,
        calibrated=evidence.calibrated,
        dropped=corpus.dropped,
        invalid_codes=invalid_codes(corpus),
        unseen_classes=[corpus.rubric.names[k] for k in np.unique(unseen_classes(evidence).indices)],
        sorted_rows=int((~is_left).sum()),
        left_to_sort=int(is_left.sum()),
        ok=panel.ok,
    )


def invalid_codes(corpus: Corpus) -> list[InvalidCode]:
    """The commonest first."""
    masked = masked_labels(corpus.invalid_codes, corpus.rubric)
    return [
        InvalidCode(masked[code], rows, corpus.rubric.hint(code) if place < _MOST_HINTS else "")
        for place, (code, rows) in enumerate(corpus.invalid_codes.items())
    ]


def bias_of(survey: Survey, evidence: Evidence) -> Rate | None:
    """Some judges' rate, less the share of mistakes. None unless both stand for every row.

    Judges that have read them all have no sampling error in this file.
    """
    if not (evidence.review.measured and survey.has_rate and survey.covers_every_row):
        return None
    if evidence.panel.own_corrections.any():  # which people count, and the panel does not
        return None
    rate = survey.overall.unsupported
    exact = Rate(rate.rate, rate.rate, rate.rate)
    return difference(rate if survey.sampled else exact, evidence.review.overall.unsupported)
