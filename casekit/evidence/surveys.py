"""People's answers, laid over the sample that the blind ones come from, or over a random sample of gold."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from casekit.corpus.indices import ByLabel, ByLine, ByVersion
from casekit.corpus.keys import scramble
from casekit.judges.people import Outcomes, People
from casekit.quality.proxy_model import ProxyModel
from casekit.sampling.frame import Frame
from casekit.sampling.selection import Selection, current_frame
from casekit.sampling.survey import Counted, Survey
from casekit.stats.intervals import Rate
from casekit.store.design import Design

_NOTHING_NEW = 0.02  # the mean change of a prediction; a panel's votes move it by 0.05 or more
_STANDARD_ERRORS = 3
# More rejections than this are overturned by a reviewer who ticks only the best class, and that is no slip.
_MOST_SLIPS = 0.1


class BesideMistakes(NamedTuple):
    """Shares of all labels. `unsupported` is the mistakes and those kept `by_rule` together."""

    by_rule: Rate | None = None
    unsupported: Rate | None = None
    too_little: Rate | None = None


def queue_survey(people: People, design: Design, last: Frame | None = None) -> Survey:
    """The `last` frame is used again if it still holds."""
    frame = current_frame(people.corpus, design, people.blindly_answered_texts, last)
    said = _outcomes(people, frame)
    selection = Selection(design, frame, said.answered_at >= 0, said.first_was_blind, said.answered_at)
    kept = said.blind.judged & said.votes.supported & ~said.by_rule & ~said.too_little
    slips = min(said.slipped.sum() / max(1, kept.sum()), _MOST_SLIPS)
    return replace(
        _survey(people, selection, said),
        accepted_blind=said.blind.supported,
        by_rule=said.by_rule,
        unexplained=said.unexplained,
        slips=slips,
    )


def beside_mistakes(people: People, survey: Survey) -> BesideMistakes:
    """None of them from gold, which gives no reason."""
    said = _outcomes(people, survey.frame)
    if survey.design.purpose == "gold" or said.has_gold[said.votes.judged].all():
        return BesideMistakes()
    mistakes = survey.rejected
    rules = survey.ruled
    by_rule = survey.share(rules)
    together = survey.share(Counted(mistakes.rate | rules.rate, mistakes.low | rules.low, mistakes.high | rules.high))
    too_little = survey.share(Counted(said.too_little, said.too_little, said.too_little))
    return BesideMistakes(by_rule, _as_sum(together, survey.overall.unsupported, by_rule), too_little)


def _as_sum(whole: Rate, *parts: Rate) -> Rate:
    """Each estimate has its own fit. But published figures must add up, and no part may pass the whole."""
    table = np.array([[share.rate, share.low, share.high] for share in (whole, *parts)], dtype=float)
    rate = np.minimum(table[1:, 0].sum(), 1)
    return Rate.of(rate, np.minimum(table[:, 1].max(), rate), np.maximum(table[:, 2].max(), rate))


def blind_survey(people: People, survey: Survey) -> Survey:
    """As if nobody had taken a second look."""
    said = _outcomes(people, survey.frame)
    votes = said.votes.overruled(said.blind, said.blind.judged)
    return Survey(survey.selection, said.voters, votes, by_people=True)


def gold_survey(people: People, design: Design, last: Frame | None = None) -> Survey:
    """The gold was drawn from all rows, answered or not. So no other answer is taken as having come before it."""
    frame = current_frame(people.corpus, design, people.blindly_answered_texts, last)
    said = _outcomes(people, frame)
    selection = Selection(design, frame, said.answered_at >= 0, said.has_gold)
    return replace(_survey(people, selection, said), whole_sets=False)


def assisted(survey: Survey, proxy_model: ProxyModel, log_odds: Callable[[], ByVersion], voted: ByLabel) -> Survey:
    """With the panel's word among its predictions, also where that came after the draw: prediction-powered inference.

    `voted` marks the labels that would have had their votes whether or not people drew them. No prediction owes
    anything to people's answers. Any other label keeps the prediction that it had at the draw.
    """
    frame = survey.frame
    drawn = survey.selection.drawn
    if not (voted.any() and drawn.any()):
        return survey
    versions = proxy_model.versions
    today = len(voted)
    earlier = scramble(frame.text[versions.label[today:]], versions.code[today:])
    filed, first = np.unique(earlier, return_index=True)
    place = pd.Index(filed).get_indexer(scramble(frame.text[today:], frame.code[today:]))
    version = np.concatenate([np.arange(today), np.append(today + first, -1)[place]])
    if (drawn & (version < 0)).any():  # a drawn row was deleted, perhaps for being wrong, and has no new prediction
        return survey
    has_votes = (version >= 0) & voted[versions.label[version]]
    predicted = np.where(has_votes, expit(log_odds()[version]), frame.p_wrong)
    queued = survey.selection.inclusion_probability > 0
    # The draw's own predictions are stored, so no later edit moves them. They stay if they knew the votes already.
    if np.abs(predicted - frame.p_wrong)[queued].mean() < _NOTHING_NEW or not _is_balanced(survey.selection, has_votes):
        return survey
    return replace(survey, selection=replace(survey.selection, predicted=predicted))


def _is_balanced(selection: Selection, has_votes: ByLine) -> bool:
    """Whether votes are as common in people's sample as outside it. Some stored samples were drawn from a panel's."""
    weight = selection.sampling_weight[selection.drawn]
    everywhere = has_votes[selection.inclusion_probability > 0].mean()
    in_sample = np.average(has_votes[selection.drawn], weights=weight)
    variance = everywhere * (1 - everywhere) * (weight @ weight) / weight.sum() ** 2
    return bool(abs(in_sample - everywhere) <= _STANDARD_ERRORS * np.sqrt(variance) + 1e-9)


def _outcomes(people: People, frame: Frame) -> Outcomes:
    return people.outcomes(frame.text, frame.code) if len(frame.attrition) else people.today


def _survey(people: People, selection: Selection, said: Outcomes) -> Survey:
    """A rejected label that has since been changed or deleted needs no second look: somebody has acted on it."""
    pending = said.pending & selection.frame.present
    return Survey(selection, said.voters, said.votes, True, pending=pending, whole_sets=people.gives_whole_sets)
