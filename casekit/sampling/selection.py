"""How each label of a frame came to be answered, or not, and so how it counts towards a rate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.indices import ByLine
from casekit.corpus.keys import is_among
from casekit.sampling.estimator import Sample
from casekit.sampling.frame import NO_STRATUM, Frame
from casekit.sampling.strata import chances_by_cell
from casekit.store.design import Design
from casekit.store.stratum import EXACT, Stratum

ENOUGH_ANSWERS = 30  # with fewer, an interval is valid but too wide to be a headline
# A stratum counts from this part of its share of those. Neyman's allocation gives one with few errors less.
_PART_OF_ITS_SHARE = 2 / 3
# A text with this many times the labels that an answer stands for is too large to be guessed at.
_TOO_LARGE_TO_GUESS = 3


def current_frame(corpus: Corpus, design: Design, answered_texts: np.ndarray, last: Frame | None = None) -> Frame:
    """The frame of the strata that count. The `last` one is used again if they are the same."""

    def has_taken_over(stratum: Stratum) -> bool:
        answered = is_among(stratum.texts[design.assigned(stratum)], answered_texts)
        return answered.sum() >= min(stratum.takes_over_at, len(stratum.size))

    strata = tuple(stratum for stratum in design.strata if not stratum.takes_over_at or has_taken_over(stratum))
    return Frame.of(corpus, strata) if last is None else last.with_strata(strata)


@dataclass(eq=False)
class Selection:
    """Of the `answered` lines, those whose first answer was `blind` can be random.

    Any other was actively selected, perhaps because it looked wrong. `answered_at` puts the first answers in order, if
    that is known. No answer can speak for a `barred` line, and the sample says nothing of it. `predicted` replaces the
    p_wrong that the lines were drawn by.

    The lines of the random sample are `drawn`, and `answers` is their number of texts in each stratum. `answers_due`
    is how many each stratum lacks of its share, and `counts` marks the lines of those that lack none.

    Chances are worked out within a *cell*: a whole stratum or, once that has been drawn by group, one group of it.
    """

    design: Design
    frame: Frame
    answered: ByLine
    blind: ByLine
    answered_at: ByLine | None = None
    barred: ByLine | np.bool_ = np.False_
    predicted: ByLine | None = None

    def __post_init__(self) -> None:
        frame = self.frame
        self.assigned = frame.assigned(self.design)
        self._queued = (frame.position != EXACT) & ~frame.removed_whole(self.answered)
        self.drawn = self._queued & self.assigned & self.answered & self.blind
        self.actively_selected = self._queued & self.answered & ~self.drawn
        self.unanswered = self._queued & ~self.answered

        drawn_texts = (np.unique(frame.position[lines[self.drawn[lines]]]) for lines in frame.queued)
        self.answers = np.fromiter(map(len, drawn_texts), dtype=int)
        self._waiting = self._by_stratum(self.unanswered & frame.present)
        self.answers_due = _answers_due(self.answers, self._waiting / len(frame.corpus.labels))
        self.counts = np.append(self.answers_due == 0, False)[frame.stratum]

    def _cells_of(self, stratum: Stratum) -> np.ndarray:
        """By position."""
        return stratum.groups if self.design.is_by_group(stratum) else np.zeros(len(stratum.size), dtype=int)

    @property
    def inclusion_probability(self) -> ByLine:
        return self._chances[0]

    @cached_property
    def _chances(self) -> tuple[ByLine, ByLine]:
        """That the line's text would be drawn, and that any text of its cell would be.

        Actively selected texts are taken out of the order: the queue passed over them.
        """
        frame = self.frame
        chance = np.zeros(len(frame))
        reached = np.ones(len(frame))
        for stratum, lines in zip(frame.strata, frame.queued, strict=True):
            position = frame.position[lines]
            texts = len(stratum.size)
            answered = np.bincount(position, (self.assigned & self.answered & self.blind)[lines], texts) > 0
            in_order = answered | (np.bincount(position, ~self.actively_selected[lines], texts) > 0)
            cell = self._cells_of(stratum)
            remains = np.isin(cell, cell[position[self._queued[lines]]])  # a group may have been removed whole
            by_position = chances_by_cell(stratum.size, answered & remains, in_order & remains, cell)
            chance[lines], reached[lines] = (values[position] for values in by_position)
        return np.where(self.drawn & (chance == 0), 1, chance), reached

    @cached_property
    def credit(self) -> ByLine:
        """How far an actively selected line counts for itself, and is no longer left to the sample.

        Say that a share e of its cell's sample was answered before it. Those answers already stand for it, so it
        counts at (1 - e) / (1 - e × inclusion probability): in full if it came first. That keeps the estimate
        unbiased however the line was chosen, even by a model that was fitted to those answers.
        """
        earlier = np.ones(len(self.frame))
        if self.answered_at is not None:
            in_cells = pd.Series(self._cell).groupby(self._cell).indices.values()
            # A cell with no answer goes by its stratum, whose answers stand for it.
            for lines in [*self.frame.queued, *(lines for lines in in_cells if self.drawn[lines].any())]:
                sample = np.unique(self.answered_at[lines[self.drawn[lines]]])
                earlier[lines] = np.searchsorted(sample, self.answered_at[lines]) / max(1, len(sample))
        return self.actively_selected * (1 - earlier) / np.maximum(1 - earlier * self.inclusion_probability, 1e-9)

    @cached_property
    def sampling_weight(self) -> ByLine:
        """How many labels each answered one stands for in a weighted share; 1 for all if there is no sample."""
        if not self.design:
            return np.ones(len(self.frame))
        exact = (self.frame.stratum != NO_STRATUM) & (self.frame.position == EXACT)
        return np.divide(1, self.inclusion_probability, out=exact + self.credit, where=self.drawn)

    @cached_property
    def heaviest(self) -> float:
        """The most labels that one text's answer could have stood for."""
        return self.heaviest_by(np.ones(len(self.frame)))

    def heaviest_by(self, weight: ByLine) -> float:
        """The same, where each line has a `weight`."""
        size = np.bincount(self._text, self._queued * weight)[self._text]
        uncertain = (self.inclusion_probability > 0) & (self.inclusion_probability < 1)
        return float((size[uncertain] / self.inclusion_probability[uncertain]).max(initial=1))

    @property
    def edited(self) -> bool:
        """Whether a drawn label was changed or deleted. Today's drawn labels are then no random sample."""
        return bool((self.drawn & ~self.frame.present).any())

    @cached_property
    def estimated(self) -> ByLine:
        """The lines that the estimator is given. It can say nothing of a text that the sample could not have met."""
        lines = self._queued & ~self.barred & self.counts & np.append(self._waiting > 0, False)[self.frame.stratum]
        size = np.bincount(self._text, self._queued * self.frame.weight)[self._text]
        return lines & (self.inclusion_probability > 0) & (size <= _TOO_LARGE_TO_GUESS * self._coarseness)

    def sample(self, weight: ByLine) -> Sample:
        """The `estimated` lines, for the estimator."""
        lines = self.estimated
        unknown = self.unanswered + self.actively_selected * (1 - self.credit)
        p_wrong = self.frame.p_wrong if self.predicted is None else self.predicted
        by_line = self._text, p_wrong, self.inclusion_probability, self.drawn, unknown, self._coarseness, weight
        return Sample(*(values[lines] for values in by_line))

    def worn(self) -> list[tuple[Stratum, int]]:
        """The strata that have lost too many unanswered labels, with their numbers of answers."""
        lost = self._by_stratum(self.unanswered & ~self.frame.present)
        kept = self._by_stratum(self.frame.present)
        strata = zip(self.frame.strata, self.answers.tolist(), lost / np.maximum(kept, 1), strict=True)
        return [(stratum, answers) for stratum, answers, share in strata if is_worn(share, answers)]

    @cached_property
    def _text(self) -> ByLine:
        """A number for each text of each stratum."""
        return pd.factorize(self.frame.stratum.astype(np.int64) << 32 | (self.frame.position + 1))[0]

    @cached_property
    def _cell(self) -> ByLine:
        """A number for each cell of each stratum, and one more for the lines that have no position."""
        frame = self.frame
        cell = np.full(len(frame), -1)
        for i, (stratum, lines) in enumerate(zip(frame.strata, frame.queued, strict=True)):
            cell[lines] = i << 32 | self._cells_of(stratum)[frame.position[lines]]
        return pd.factorize(cell)[0]

    @cached_property
    def _coarseness(self) -> ByLine:
        """The mean number of labels for each answer, by their weight, in the line's cell."""
        labels = np.bincount(self._cell, self._queued * self.frame.weight)
        first = np.unique(self._text[self.drawn], return_index=True)[1]
        answers = np.bincount(self._cell[self.drawn][first], minlength=len(labels))
        _, reached = self._chances
        return (labels / np.maximum(answers, 1))[self._cell] / reached

    def _by_stratum(self, values: ByLine) -> np.ndarray:
        return np.bincount(self.frame.stratum + 1, values, len(self.frame.strata) + 1)[1:]


def _answers_due(answers: np.ndarray, waiting_share: np.ndarray) -> np.ndarray:
    """By stratum, from the share of all labels that wait in it. None are due if it has nothing left to answer."""
    wanted = _PART_OF_ITS_SHARE * waiting_share * min(ENOUGH_ANSWERS, answers.sum())
    due = np.ceil(np.maximum(wanted, 1)) - answers
    return np.where(waiting_share > 0, due.clip(0), 0).astype(int)


def is_worn(edited_share: float, answers: int) -> bool:
    """Whether edits of unanswered labels widen an interval by more than its sampling does, which is about 1 / √n."""
    return bool(edited_share > max(answers, ENOUGH_ANSWERS) ** -0.5)
