"""Which texts are asked about next, of a panel or of people."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from casekit.corpus.corpus import Corpus
from casekit.corpus.derived import hash_of
from casekit.sampling.frame import NO_STRATUM, Frame
from casekit.sampling.groups import regrouped, taking_turns
from casekit.sampling.selection import ENOUGH_ANSWERS, Selection
from casekit.sampling.strata import queue_order, spread
from casekit.store.design import PAGE, Design
from casekit.store.stratum import EXACT, Stratum, label_entries

# A renewal takes over at this share of the worn stratum's answers. Its interval is then twice as wide as that one's
# was, and so no wider than edits have made it.
_TAKES_OVER_AT = 0.25
_NEVER_DEFERRED = 0.01  # a text with this share of the labels is asked even if it is out on a sheet


def up_to_date(
    selection: Selection,
    eligible: np.ndarray,
    p_wrong: np.ndarray,
    seed: int,
    afresh: bool = False,
    each_group: bool = False,
) -> Design:
    """The design, with a stratum for the `eligible` labels that none holds, and a renewal of each worn one.

    With `afresh`, one new stratum takes in every label. `eligible` and `p_wrong` are for today's labels.
    For `each_group`, a stratum that does not know today's groups is renewed too.
    """
    design = selection.design
    corpus = selection.frame.corpus
    answered = selection.answered[selection.frame.today]
    frame = selection.frame.with_strata(design.strata)  # the estimate's leaves out a renewal with too few answers
    stratum_of = frame.stratum[frame.today]
    position = frame.position[frame.today]

    def members(stratum: Stratum) -> np.ndarray:
        return stratum_of == design.strata.index(stratum)

    outdated = dict(selection.worn())
    if each_group:
        answers_in = dict(zip(selection.frame.strata, selection.answers.tolist(), strict=True))
        outdated |= {frame.strata[i]: answers_in.get(frame.strata[i], 0) for i in regrouped(frame)}
    new = [
        (members(stratum), max(int(_TAKES_OVER_AT * answers), min(answers, ENOUGH_ANSWERS)))
        for stratum, answers in outdated.items()
    ]
    arrivals = eligible & ((stratum_of == NO_STRATUM) | ((position == EXACT) & ~answered))
    if (arrivals & ~answered).any():
        for stratum in _idle(selection):  # daily exports would otherwise leave a stratum a day
            arrivals |= members(stratum)
        new = [(labels & ~arrivals, answers) for labels, answers in new] + [(arrivals, 0)]
    for labels, takes_over_at in [(eligible, 0)] if afresh else new:
        if (labels & ~answered).any():
            stream = f"{design.purpose} {len(design.strata)}"
            stratum = _stratum(corpus, labels, answered, p_wrong, stream, seed)
            design = replace(design, strata=(*design.strata, replace(stratum, takes_over_at=takes_over_at)))
    return design


def _idle(selection: Selection) -> list[Stratum]:
    """The strata that have no answer, and no text out on a sheet or with a panel."""
    design = selection.design
    used = {stratum for stratum, answers in zip(selection.frame.strata, selection.answers, strict=True) if answers}
    elsewhere = design.batches - {PAGE}
    return [s for s in selection.frame.strata if s not in used and not design.assigned(s, elsewhere).any()]


def _stratum(
    corpus: Corpus, labels: np.ndarray, answered: np.ndarray, p_wrong: np.ndarray, stream: str, seed: int
) -> Stratum:
    entries = label_entries(corpus).assign(doubt=p_wrong.astype(np.float32), position=EXACT)
    queued = labels & ~answered
    texts = entries["text"][queued].to_numpy()
    weight = corpus.weights[queued] / corpus.weights.mean()
    entries.loc[queued, "position"], size = queue_order(texts, p_wrong[queued], stream, seed, weight)
    # Two pages that make the same stratum before either has stored it must give it one name.
    name = hash_of((stream, seed, entries[["text", "position"]][labels].to_numpy(), corpus.labels.code[labels], size))
    return Stratum(name, entries[labels].reset_index(drop=True), size, seed, corpus.rubric.names)


@dataclass(frozen=True, eq=False)
class SampleQueue:
    """All strata's texts in one order. A new stratum comes first, until it has its share. `frame` has every stratum.

    With `each_group`, the groups take turns.
    """

    design: Design
    frame: Frame
    each_group: bool = False

    @classmethod
    def of(cls, design: Design, frame: Frame, each_group: bool = False) -> "SampleQueue":
        return cls(design, frame.with_strata(design.strata), each_group)

    @classmethod
    def ahead_of(cls, selection: Selection, p_wrong: np.ndarray, seed: int, each_group: bool = False) -> "SampleQueue":
        """With a place for every one of today's labels. `p_wrong` sets the chances of the new ones."""
        design = up_to_date(selection, np.ones(len(p_wrong), dtype=bool), p_wrong, seed, each_group=each_group)
        return cls.of(design, selection.frame, each_group)

    @cached_property
    def _lines(self) -> np.ndarray:
        """Every line that has a position, in the order of asking."""
        frame = self.frame
        turn = np.zeros(len(self.frame))
        for stratum, lines in zip(frame.strata, frame.queued, strict=True):
            # Positions on a scale that all strata share: Neyman's allocation between them.
            p_wrong = stratum.entries["doubt"][stratum.entries["position"] != EXACT].to_numpy()
            mean_weight = frame.weight[lines].mean() if len(lines) else 1
            turn[lines] = frame.position[lines] / max(spread(p_wrong).sum() * mean_weight, 1e-9)
        lines = np.flatnonzero(frame.position != EXACT)
        return lines[np.lexsort((frame.stratum[lines], turn[lines]))]

    def first(self, count: int) -> np.ndarray:
        """The lines of the first `count` texts, whether or not they are answered or have gone since."""
        lines = taking_turns(self.frame, self._lines) if self.each_group else self._lines
        place = pd.factorize(self.frame.stratum[lines].astype(np.int64) << 32 | self.frame.position[lines])[0]
        return lines[place < count]

    def waiting(self, answered: np.ndarray, batch: str) -> np.ndarray:
        """One label for each of today's texts that is not `answered`. Those that are out on another sheet come last."""
        frame = self.frame
        is_waiting = np.append(~answered, np.zeros(len(frame.attrition), dtype=bool))
        lines = self._lines
        if self.each_group:  # a text that was answered for looking wrong, or has gone unasked, uses up no turn
            lines = taking_turns(frame, lines[(is_waiting | frame.assigned(self.design))[lines]])
        labels = lines[is_waiting[lines]]
        text = pd.factorize(frame.text[labels])[0]
        heavy = np.bincount(text)[text] > max(1, _NEVER_DEFERRED * len(answered))
        elsewhere = frame.assigned(self.design, list(self.design.batches - {batch, PAGE}))
        deferred = (elsewhere & ~frame.assigned(self.design, [batch]))[labels] & ~heavy
        labels = labels[np.argsort(deferred, kind="stable")]
        return labels[~pd.Index(frame.text[labels]).duplicated()]

    def assigning(self, lines: np.ndarray, batch: str) -> "SampleQueue":
        design = self.design
        for i in np.unique(self.frame.stratum[lines]):
            positions = self.frame.position[lines[self.frame.stratum[lines] == i]]
            design = design.with_drawn(self.frame.strata[i], positions, batch)
            if self.each_group:
                design = design.by_group(self.frame.strata[i])
        return replace(self, design=design)
