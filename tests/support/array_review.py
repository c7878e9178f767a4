"""A review on bare arrays, which takes milliseconds."""

import numpy as np

from benchmarks.product.stand_in import Habits
from casekit.sampling.estimator import Sample, estimate_unknown
from casekit.sampling.strata import inclusion_probabilities, queue_order
from casekit.stats.intervals import Rate


class ArrayReviewer:
    """It has the product's order, chances and estimator, with no corpus, log or survey around them.

    Given a corpus's text keys and the same seed, it draws, slips and reports just as a `StandIn` does.
    """

    def __init__(self, texts, p_wrong, wrong, seed):
        self.habits = Habits()
        self._p_wrong, self._wrong = p_wrong, wrong
        self._rng = np.random.default_rng(seed)
        self._position, self._size = queue_order(texts, p_wrong, "review 0", seed)
        self._one_label = np.unique(self._position, return_index=True)[1]
        self._assigned = 0
        # By position: whether the text has an answer, and whether that rejects its label, blind and at a second look.
        self._answered, self._doubted, self._rejected = np.zeros((3, len(self._size)), dtype=bool)

    @property
    def blind_answers(self):
        return self._answered.sum()

    def record_assignment(self, texts, batch=None):
        self._assigned += texts
        return np.arange(self._assigned - texts, self._assigned)

    def measure(self, texts):
        self.answer(self.record_assignment(texts))

    def answer(self, positions, reviewer=None):
        self._answered[positions] = True
        for position, wrong in zip(positions, self._wrong[self._one_label[positions]].tolist(), strict=True):
            if wrong != self._happens(self.habits.slips):
                self._doubted[position] = True
                keeps = wrong == self._happens(self.habits.slips) or self._happens(self.habits.defers)
                self._rejected[position] = not keeps

    @property
    def rate(self):
        rate, low, high = self._shares(self._rejected).ravel()
        slips = min((self._doubted & ~self._rejected).sum() / max(1, (self._answered & ~self._rejected).sum()), 0.1)
        return Rate.of(rate, max(low - slips**2 * (1 - low), 0), min(high / (1 - slips) ** 2, 1))

    @property
    def blind_rate(self):
        return Rate.of(*self._shares(self._doubted).ravel())

    def rates(self, part):
        """`part` has each label's number. One with under five answers has no rate."""
        rate, low, high = self._shares(self._rejected, part)
        enough = np.bincount(part, self._answered[self._position]) >= 5
        return [Rate.of(*values) for values in zip(np.where(enough, rate, np.nan), low, high, strict=True)]

    def _shares(self, hit, part=None):
        """Each part's share of labels whose position is a `hit`, its low and its high."""
        position = self._position
        part = np.zeros(len(position), dtype=int) if part is None else part
        drawn, found = self._answered[position], 1.0 * hit[position]
        chance = inclusion_probabilities(self._size, self._answered, self._size[position])
        coarseness = np.full(len(position), len(position) / self.blind_answers)
        guessed = ~drawn | (np.bincount(position)[position] <= 3 * coarseness)  # a very large text stands for no other
        by_label = position, self._p_wrong, chance, drawn, 1.0 * ~drawn, coarseness
        sample = Sample(*(values[guessed] for values in by_label))
        unknown = np.array(estimate_unknown(sample, found[guessed], part[guessed], part.max() + 1))
        return (np.bincount(part, found) + unknown) / np.bincount(part)

    def _happens(self, chance):
        return self._rng.random() < chance
