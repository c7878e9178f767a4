"""What is said of any rate, and what people's answers add: the corrected rate, and how far they and judges agree."""

from dataclasses import dataclass, replace

import numpy as np

from casekit.evidence.evidence import Evidence
from casekit.evidence.floors import Agreement, agreement
from casekit.evidence.surveys import beside_mistakes, blind_survey
from casekit.judges.people import People
from casekit.judges.reviewer_floors import ReviewerFloors
from casekit.sampling.survey import Count, Survey
from casekit.stats.answers import Answers
from casekit.stats.intervals import Rate
from casekit.stats.reliability import krippendorff_alpha
from casekit.stats.sets import ones, sizes
from casekit.stats.votes import Verdict, count_votes

# If several classes fit this share of texts, so many answers in a row with one tick happen under 4% of the time.
_SEVERAL_OFTEN_FIT = 0.15
_ENOUGH_TO_TELL = 20


@dataclass(frozen=True, kw_only=True, repr=False)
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


@dataclass(frozen=True, kw_only=True)
class Reviewed(Estimate):
    """`corrected` estimates the mistakes: the share of the labels in its `scope` that the reviewers would change.

    They would keep another share `by_rule`. Both together are `unsupported` by their text, which is the paper's
    measure. `too_little` is the share whose text does not tell its class. Gold gives none of those three.

    They have `reviewed` so many rows and `rejected` so many labels. `at_random` counts the texts of the random sample,
    which is one of `gold` or of blind answers. `blind` is the rate by the first answers alone, and `overturned` counts
    the rejections that a second look took back, among them the reviewers' `slips`. `second_look` counts the rows that
    wait for one, among them the `conflicts`; if all their rejections held, the lower bound would be `low_if_confirmed`.
    `set_aside` counts, by reason, the answers that cannot be used. `left` counts the wrong labels among those that they
    have not answered. `agreement` is over the classes that the reviewers saw.
    """

    reviewers: list[str]
    drawn: int
    reviewed: int
    at_random: int
    rejected: int
    corrected: Rate
    by_rule: Rate | None
    unsupported: Rate | None
    too_little: Rate | None
    left: Count | None
    set_aside: dict[str, int]
    conflicts: int
    gold: bool
    gold_labels: int
    differ_from_gold: int
    blind: Rate
    overturned: int
    slips: int
    second_look: int
    low_if_confirmed: float | None
    floors: list[ReviewerFloors]
    tick_just_one: list[str]
    alpha: float | None
    agreement: list[Agreement]


def reviewed(evidence: Evidence) -> Reviewed | None:
    corpus = evidence.corpus
    people = evidence.people
    review = evidence.review
    if not people or not (review.votes.judged.any() or evidence.set_aside):
        return None
    said = people.today
    ticks, seen = people.blind_ticks
    blind = count_votes(ticks, corpus.labels.code, len(corpus.rubric.classes))
    together = Answers("reviewers", "human", blind.judged.astype(np.int8), blind.consensus)
    weight = np.maximum(blind.judged, evidence.queue.weight)
    judges = [replace(judge, accept=ones(judge.accept.multiply(seen))) for judge in evidence.panel.certification.chosen]
    names = [person.name for person in people.reviewers]
    pairs = [(repeat.first, repeat.second) for repeat in people.repeats]
    names += [name for pair in pairs if set(pair) & set(names) for name in pair]  # of whom only one is a voter
    return Reviewed(
        **vars(estimate_of(review)),
        reviewers=list(dict.fromkeys(names)),
        drawn=sum(int(review.design.assigned(stratum).sum()) for stratum in review.design.strata),
        reviewed=corpus.labels.count_rows(people.votes.judged),
        at_random=review.random_answers,
        rejected=int(people.votes.unsupported.sum()),
        corrected=review.overall.unsupported,
        **beside_mistakes(people, review)._asdict(),
        set_aside=evidence.set_aside,
        conflicts=int(people.conflicts.sum()),
        left=review.left,
        gold=review.design.purpose == "gold",
        gold_labels=int(said.has_gold.sum()),
        differ_from_gold=int((said.has_gold & said.votes.unsupported).sum()),
        blind=blind_survey(people, evidence.assisted_queue).overall.unsupported,
        overturned=int(np.delete(said.overturned, evidence.proxy_model.relabelled.labels).sum()),
        slips=int(np.delete(said.slipped, evidence.proxy_model.relabelled.labels).sum()),
        second_look=corpus.labels.count_rows(people.need_a_second_look),
        low_if_confirmed=if_confirmed(review, people).overall.unsupported.low,
        floors=people.floors,
        tick_just_one=_tick_just_one(evidence, blind.judged),
        alpha=krippendorff_alpha(ticks, weight) if ticks else None,
        agreement=[pair for judge in judges if (pair := agreement(judge, together, weight))],
    )


def if_confirmed(review: Survey, people: People) -> Survey:
    """As if every second look that is due rejected its label."""
    due = np.flatnonzero(people.today.pending | people.conflicts)
    if not len(due):
        return review
    verdict = review.votes.verdict.copy()
    verdict[due] = Verdict.UNSUPPORTED
    return replace(review, votes=replace(review.votes, verdict=verdict), pending=np.False_)


def _tick_just_one(evidence: Evidence, answered: np.ndarray) -> list[str]:
    """The reviewers who never tick two classes, although the panel or another reviewer often finds that several fit."""
    floors = [item for item in evidence.people.floors if item.answers >= _ENOUGH_TO_TELL and not item.failure]
    shares = [item.several for item in floors]
    panel = evidence.panel.votes
    if (compared := panel.judged & answered).sum() >= _ENOUGH_TO_TELL:
        shares.append(float((sizes(panel.consensus)[compared] > 1).mean()))
    return [item.name for item in floors if not item.several and max(shares) >= _SEVERAL_OFTEN_FIT]
