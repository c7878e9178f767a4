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
from casekit.evidence.sentences import human_tables, next_step, rate_lines, sorting_lines
from casekit.judges.people import UNSORTED
from casekit.result import Result, Summary
from casekit.sampling.survey import Count, Survey
from casekit.stats.answers import State
from casekit.stats.intervals import Rate, difference
from casekit.stats.votes import Verdict

_MOST_HINTS = 100  # each may compare a name with all of the codebook's


@dataclass(frozen=True)
class InvalidCode:
    """A label that is not in the codebook. Its `rows` have no part in any rate."""

    code: str
    rows: int
    hint: str


@dataclass(frozen=True, kw_only=True, repr=False)
class Headline(Estimate, Result):
    """The panel's rate, over `labels`, of which a row may have several; and people's, under `human`.

    `rate_by` says which of the two is the answer, and `measured` is about that one. Of the `unknown` labels,
    `self_corrected` are a panel's own corrections. `failed` counts the rows on which every judge failed.
    `probably_wrong` and `doubtful` count the labels taken to be wrong and shown as undecided, on anyone's word. Of
    the first, people have `confirmed` some, and the others are `suspected`. Once the rate is measured, `wrong` is the
    number of labels that goes with it, with every row counting alike. So many are known to be `relabelled`.

    `bias` is the panel's rate less the mistakes. Until there is one, `usual_filing` is the share of its rejections
    that similar texts are filed like. `calibrated` says whether p_wrong is a probability.
    `unseen_classes` were added after some of the panel's votes. Of the rows that need a class, people have
    `sorted_rows`, and the others are `left_to_sort`.
    """

    rows: int
    labels: int
    judged: int
    failed: int
    unsupported: Rate
    multi_label: float | None
    rate_by: Literal["people", "panel"] | None
    self_corrected: int
    screen_only: bool
    probably_wrong: int
    confirmed: int
    suspected: int
    doubtful: int
    wrong: Count | None
    weighted_by: str | None
    relabelled: int
    voters: list[str]
    human: Reviewed | None
    bias: Rate | None
    usual_filing: float | None
    calibrated: bool
    dropped: dict[str, int]
    invalid_codes: list[InvalidCode]
    unseen_classes: list[str]
    sorted_rows: int
    left_to_sort: int
    ok: bool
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
        about_the_rate = rate_lines(self) + next_step(self) if self.rows or not self.sorted_rows else []
        return Summary(sorting_lines(self) + about_the_rate, human_tables(self))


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
