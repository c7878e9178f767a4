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
    """What a rate covers."""

    undecided: float | None
    """Of the judged labels, the share on which the answers are split or unsure."""
    scope: str
    """What the interval is about: `this file` for a sample, and always for people; `rows like these` if a panel was
    asked about every row, since the file's own rate is then exact; `measured rows` if some are `unmeasured`."""
    unmeasured: int
    """The rows that the rate leaves out, since no answer or sample reaches them. While they hold at most a tenth of the
    labels, they are `unknown` instead."""
    unknown: int
    """The labels within its scope that have no evidence. They count as wrong in the upper bound only."""
    measured: bool
    """Whether the rate stands for every row, from people or from a panel with a judge that passed its floors."""
    spent: bool
    """Whether edits of unanswered labels have about doubled the interval's width."""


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
    """What people found.

    Its rates are of today's labels, so they fall once corrections are in the file. Decisions on many rows at once count
    in no rate. Gold gives no `by_rule`, `unsupported` or `too_little`.
    """

    reviewers: list[str]
    """Their names."""
    drawn: int
    """The texts of the random sample that have been handed out, answered or not."""
    reviewed: int
    """The rows that they have answered, at random or not, "cannot tell" included."""
    at_random: int
    """The texts of the random sample that they have decided."""
    rejected: int
    """Today's labels that they have rejected, with or without a second look."""
    corrected: Rate
    """The rate of mistakes: the share of labels that they would change. A tie or "cannot tell" is left out of `rate`,
    and is wrong in `high`. A rejection that waits for a second look is wrong except in `low`."""
    by_rule: Rate | None
    """The share that they would keep as a house rule."""
    unsupported: Rate | None
    """Both together: the share that the text does not support, which is the paper's measure."""
    too_little: Rate | None
    """The share where nobody could tell, or where no class fitted blind and the label did once in view."""
    left: Count | None
    """The mistakes among the labels that they have not answered. Null with no rate, or with `unmeasured` rows."""
    set_aside: dict[str, int]
    """The answers that cannot be used, by reason."""
    conflicts: int
    """The labels on which they are tied, or choose different replacements. These wait for a second look."""
    gold: bool
    """Whether the random sample is one of gold, and not of blind answers."""
    gold_labels: int
    """The labels that have gold."""
    differ_from_gold: int
    """Those that differ from it."""
    blind: Rate
    """The rate as if nobody had taken a second look, so a house rule that was rejected blind is wrong."""
    overturned: int
    """The labels that were rejected blind and then kept in view, for any reason."""
    slips: int
    """Those that were kept neither as a house rule nor because the text says too little."""
    second_look: int
    """The rows that wait for a second look."""
    low_if_confirmed: float | None
    """The lower bound of `corrected` if every such second look rejected its label."""
    floors: list[ReviewerFloors]
    """The checks on each reviewer."""
    tick_just_one: list[str]
    """The reviewers who never tick two classes, although others often find that several fit."""
    alpha: float | None
    """Krippendorff's alpha between reviewers' blind sets, with Jaccard distance. Null until two answer one text."""
    agreement: list[Agreement]
    """Of each judge with the reviewers, over the classes that they saw."""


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
