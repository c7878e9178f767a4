"""Doubtful rows go to the cheapest judge first, and to dearer ones only while the answer is open.

Most of them turn out right. One judge's acceptance lets a row pass, unless it still looks wrong. Any other row goes on
until the panel's majority is certain and, if the label is rejected, until `fix` has a class to put in its place.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from casekit.evidence.evidence import Evidence
from casekit.stats.sets import sizes
from casekit.stats.votes import HeadCount, Votes

# An accepted label goes on from this p_wrong. `benchmarks.product.cascade` has what other values find and cost.
STILL_HIGH = 0.15
_MISSES = 0.15  # assumed: the share of wrong labels that one small model accepts
# Assumed in the plan: the share of right labels that get a second judge, and how often two judges differ. That
# benchmark has the plan beside the bill.
_RIGHT_BUT_SENT_ON = 0.25
_SPLIT = 0.3


class Cascade:
    """`names` are the judges to ask, the cheapest first. None is asked twice about a row, even after an error."""

    def __init__(self, names: Sequence[str], rows: int) -> None:
        self.names = names
        self._tried = {name: np.zeros(rows, dtype=bool) for name in names}

    def due(self, evidence: Evidence, rows: np.ndarray, also_doubted: bool = True) -> dict[str, np.ndarray]:
        """For each judge, those of the marked rows that it is to be asked about now."""
        labels = evidence.corpus.labels
        panel = evidence.panel
        voters = {judge.name: judge for judge in panel.voters if judge.name in self.names}
        can_answer = {
            name: voters[name].open[panel.frame.today] & ~labels.spread(self._tried[name])
            for name in self.names
            if name in voters
        }
        count = HeadCount.of(list(voters.values()), panel.frame.code).take(panel.frame.today)
        count = count._replace(open=sum(can_answer.values(), np.zeros(len(labels), int)))

        in_play = labels.spread(rows) & ~count.certain
        passes = in_play & (count.accepts > 0) & (count.rejects == 0)
        if also_doubted and passes.any():
            passes &= _p_wrong_once_accepted(evidence) < STILL_HIGH
        wanted = np.where(count.accepts + count.rejects == 0, 1, count.fewest_to_settle) * (in_play & ~passes)
        wanted += labels.spread(rows) & count.certain & _lacks_a_replacement(panel.blind_votes)

        due = {}
        for name, is_open in can_answer.items():
            due[name] = labels.rows_with(is_open & (wanted > 0))
            wanted = wanted - is_open
        return {name: own for name, own in due.items() if own.any()}

    def note_asked(self, due: dict[str, np.ndarray]) -> None:
        for name, rows in due.items():
            self._tried[name] |= rows

    def chance_of_reaching(self, name: str, p_wrong: np.ndarray) -> np.ndarray:
        """For the plan: that this judge will be asked about a row which no judge has read yet."""
        place = self.names.index(name)
        majority = len(self.names) // 2 + 1
        if place == 0:
            return np.ones(len(p_wrong))
        sent_on = p_wrong + _RIGHT_BUT_SENT_ON * (1 - p_wrong)
        return sent_on * _SPLIT ** max(0, place + 1 - majority)


def _lacks_a_replacement(votes: Votes) -> np.ndarray:
    """Marks the rejected labels for which the judges so far name different classes."""
    return votes.unsupported & (sizes(votes.consensus) == 0) & (sizes(votes.share) > 0)


def _p_wrong_once_accepted(evidence: Evidence) -> np.ndarray:
    """`p_wrong` takes a lone vote for a whole panel's, so this is also worked out from the chance before that vote."""
    before = evidence.model.witnesses.local.log_odds[: len(evidence.corpus.labels)]
    return np.maximum(evidence.model.p_wrong, expit(before + np.log(_MISSES)))
