"""Unsupported-label rates, overall or by any grouping, for a panel and for people alike.

Each of today's labels is answered, and counts exactly; or is estimated from the sample; or is unknown. `low` counts
only labels that were rejected. `high` also counts unknown and undecided ones, and those on which every judge failed:
a content filter may refuse just the rows that are misfiled.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from casekit.corpus.indices import ByLabel, ByLine
from casekit.corpus.keys import is_among
from casekit.sampling.estimator import Totals, estimate_unknown, recalibrated
from casekit.sampling.frame import Frame
from casekit.sampling.selection import ENOUGH_ANSWERS, Selection, is_worn
from casekit.stats.answers import Answers
from casekit.stats.intervals import Rate, WeightedCounts, design_effects, ratio, weighted_shares, wilson
from casekit.stats.sets import sizes
from casekit.stats.votes import Votes
from casekit.store.design import Design

FEW_UNKNOWN = 0.1  # up to this share, labels that no sample could reach only widen the bounds
_FEWEST_IN_A_PART = 5  # drawn texts; with fewer, a class or a period has no rate


@dataclass(frozen=True)
class Breakdown:
    """The rate in one part of the file."""

    name: str
    """The part."""
    rows: int
    """Its labels, of which a row may have several."""
    judged: int
    """Those that the panel has judged or, in people's rates, that they have answered."""
    unsupported: Rate
    """Its rate. After a sample, it takes 5 drawn texts, or answers on nine tenths of its labels."""
    undecided: float | None
    """Of its judged labels, the share on which the answers are split or unsure."""
    multi_label: float | None
    """Of its judged labels, the share whose text fits several classes. Null for people who saw only some classes."""
    flagged: int = 0
    """`confirmed` plus `suspected`."""
    confirmed: int = 0
    """The labels that people have settled as wrong."""
    suspected: int = 0
    """The other labels that are taken to be wrong."""
    observed: float | None = None
    """Its rate as the labels were filed, among the texts whose class the other parts have too. Null if most are not,
    and for any part but a group, a coder or a `--by` column's value."""
    expected: float | None = None
    """The other parts' rate there, standardised to its mix of classes."""
    worse: bool = False
    """Whether `observed` is over `expected`, at 0.05 corrected for the number of parts."""


@dataclass(frozen=True)
class Count:
    """An estimated number of labels, with its 95% interval."""

    estimate: int
    """The estimate."""
    low: int
    """The lower bound."""
    high: int
    """The upper bound."""


class Counted(NamedTuple):
    """The lines that count in a share's `rate`, in its `low` and in its `high`.

    One wrong key at a second look would have made those that are `one_slip_away` count.
    """

    rate: ByLine
    low: ByLine
    high: ByLine
    one_slip_away: ByLine | np.bool_ = np.False_


@dataclass(frozen=True, eq=False)
class Survey:
    """The panel's or people's. `voters` have their answers by line of the frame, and `votes` counts those.

    People's answers are drawn or actively selected. A panel that has no sample was asked about whole rows of the file,
    and its interval is then for rows like them.

    A rejection that is `pending` its second look counts as wrong, except in the lower bound. A label that was
    `accepted_blind` gets no second look, so any later decision on it counts for its own row alone. `slips` is the share
    of keystrokes that the second looks show to be wrong. A label that is kept `by_rule` is no mistake, and nor is an
    `unexplained` one, which was kept with no reason.
    """

    selection: Selection
    voters: Sequence[Answers]
    votes: Votes
    by_people: bool = False
    certified: bool = False  # whether a panel has shown that it can judge
    pending: ByLine | np.bool_ = np.False_
    accepted_blind: ByLine | np.bool_ = np.False_
    by_rule: ByLine | np.bool_ = np.False_
    unexplained: ByLine | np.bool_ = np.False_
    slips: float = 0.0
    whole_sets: bool = True
    by_weight: bool = True  # whether rates go by `columns.weight`

    @property
    def design(self) -> Design:
        return self.selection.design

    @property
    def frame(self) -> Frame:
        return self.selection.frame

    @cached_property
    def row_weight(self) -> ByLine:
        return self.frame.weight if self.by_weight else np.ones(len(self.frame))

    @cached_property
    def random_answers(self) -> int:
        """The texts of the random sample that were decided."""
        decided = self.selection.drawn & self.votes.decided
        return len(np.unique(self.frame.text[decided])) if decided.any() else 0

    @cached_property
    def has_rate(self) -> bool:
        """Whether there is one to show, though it may stand for only some of the rows."""
        if not self.voters or self.overall.unsupported.rate is None:
            return False
        enough = self.random_answers >= ENOUGH_ANSWERS or bool(self.votes.judged[self.frame.today].all())
        return enough or not self.by_people

    @property
    def measured(self) -> bool:
        """Whether it can be trusted, and stands for every row."""
        return self.has_rate and (self.by_people or self.certified) and self.covers_every_row

    @cached_property
    def weight(self) -> ByLabel:
        """For each of today's labels, how many its answer stands for."""
        if self.sampled and not self.design:
            return np.zeros(len(self.frame.corpus.labels))
        return (self.votes.judged * self.selection.sampling_weight)[self.frame.today]

    @property
    def sampled(self) -> bool:
        return self.by_people or bool(self.selection.design)

    @cached_property
    def inside(self) -> ByLine:
        """Today's labels that the rate stands for: all, unless many are in no stratum that has answers."""
        selection = self.selection
        frame = self.frame
        reached = is_among(frame.text, frame.text[selection.counts]) if self.sampled else selection.answered
        reached = reached | selection.barred
        unreached = frame.present & ~reached & ~selection.answered
        return frame.present & (reached | (unreached.sum() <= FEW_UNKNOWN * frame.present.sum()))

    @property
    def unmeasured(self) -> int:
        """The number of rows that the rate does not stand for."""
        return self.frame.corpus.labels.count_rows(~self.inside[self.frame.today]) if self.inside.any() else 0

    @property
    def scope(self) -> str:
        return "measured rows" if self.unmeasured else "this file" if self.sampled else "rows like these"

    @cached_property
    def unknown(self) -> ByLine:
        """The labels `inside` that have no answer, and that the sample says nothing of."""
        return self.inside & ~self.votes.asked & ~(self.selection.estimated & self.selection.unanswered)

    @property
    def covers_every_row(self) -> bool:
        return not self.unmeasured and bool(self.unknown.sum() <= FEW_UNKNOWN * self.inside.sum())

    @cached_property
    def spent(self) -> bool:
        """Whether edits of labels without an answer have about doubled the interval's width."""
        selection = self.selection
        frame = self.frame
        if not selection.design:
            return False
        lost = selection.estimated & selection.unanswered & ~frame.present
        reached = is_among(frame.text, frame.text[selection.counts])
        changed = self.unknown & reached & ~selection.answered & ~selection.barred
        return is_worn((lost | changed).sum() / max(1, self.inside.sum()), int(selection.answers.sum()))

    @cached_property
    def overall(self) -> Breakdown:
        return self.rates(np.zeros(len(self.inside), dtype=int), ["all"])[0]

    @cached_property
    def wrong(self) -> Count:
        """The rate and its bounds as numbers of labels, with every row counting alike. Without a sample it is exact."""
        if not self.sampled:
            return Count(self._found, self._found, self._found)
        rate = (replace(self, by_weight=False) if "weight" in self.frame.corpus.rows else self).overall.unsupported
        estimate, low, high = (
            round((share or 0) * int(self.inside.sum())) for share in (rate.rate, rate.low, rate.high)
        )
        return Count(min(max(estimate, self._found), self._found + self._waiting), low, high)

    @cached_property
    def left(self) -> Count | None:
        """How many of the labels that have no answer would be rejected. It is the rate, less what has been found."""
        if not (self.has_rate and self.sampled) or self.unmeasured:
            return None
        return Count(*(np.array(astuple(self.wrong)) - self._found).clip(0, self._waiting).tolist())

    @property
    def _found(self) -> int:
        return int((self.inside & self.votes.unsupported).sum())

    @property
    def _waiting(self) -> int:
        return int((self.inside & ~self.votes.judged).sum())

    @property
    def rejected(self) -> Counted:
        """What the survey's own rates count. For people, that is the mistakes."""
        votes = self.votes
        return Counted(votes.unsupported, votes.unsupported & ~self.pending, votes.doubted, self.by_rule)

    @property
    def ruled(self) -> Counted:
        """The house rules. A rejection that waits for its second look, and a keep with no reason, may yet be one."""
        mistakes = self.rejected
        rule = self.by_rule & self.votes.supported
        return Counted(rule, rule, rule | self.unexplained | (mistakes.high & ~mistakes.low), mistakes.low)

    def share(self, counted: Counted) -> Rate:
        """Of all labels, estimated from the sample as `overall` is."""
        return Rate.of(*(values[0] for values in self._estimated(counted, np.zeros(len(self.frame), dtype=int), 1)))

    def rates(self, domain: ByLine, names: list[str]) -> list[Breakdown]:
        """`domain` has each line's place among `names`, or -1."""
        count = len(names) + 1
        votes = self.votes
        present = self.frame.present
        domain = np.where(domain < 0, len(names), domain)  # one more domain takes what is left over
        totals = self._estimated(self.rejected, domain, count) if self.sampled else self._observed(domain, count)
        rate, low, high = totals
        weight = self.row_weight * self.selection.sampling_weight * votes.judged * (self.inside | ~present)
        undecided = weighted_shares(votes.undecided, weight, domain, count)[0]
        multi_label = weighted_shares(sizes(votes.consensus) > 1, weight * self.whole_sets, domain, count)[0]
        rows = np.bincount(domain, present, count)
        judged = np.bincount(domain, present & votes.judged, count)
        return [
            Breakdown(
                name,
                int(rows[i]),
                int(judged[i]),
                Rate.of(rate[i], low[i], high[i]),
                None if np.isnan(undecided[i]) else float(undecided[i]),
                None if np.isnan(multi_label[i]) else float(multi_label[i]),
            )
            for i, name in enumerate(names)
        ]

    def _observed(self, domain: ByLine, count: int) -> Totals:
        """The share among the labels that were asked, with Wilson's bounds for rows like these."""
        votes = self.votes
        corpus = self.frame.corpus
        weight = self.row_weight
        asked = votes.asked * weight
        unit = corpus.labels.spread(corpus.items)

        def bounds(hit: ByLine) -> tuple[np.ndarray, np.ndarray]:
            share, size = weighted_shares(hit, asked, domain, count)
            if "weight" in corpus.rows:
                size = WeightedCounts.of(hit, asked, domain, count).size
            if corpus.labels.several_a_row or "coder" in corpus.rows:
                size = size / design_effects(hit - np.nan_to_num(share)[domain], asked, domain, count, unit)
            return wilson(share, size)

        rate = weighted_shares(votes.unsupported, votes.judged * weight, domain, count)[0]
        unknown = weighted_shares(self.unknown, self.inside * weight, domain, count)[0]
        low = bounds(votes.unsupported)[0]
        high = bounds(votes.doubted)[1]
        return Totals(rate, low * (1 - unknown), high * (1 - unknown) + unknown)

    def _estimated(self, counted: Counted, domain: ByLine, count: int) -> Totals:
        selection = self.selection
        votes = self.votes
        total = partial(self._weight_in, domain, count)

        # A failure or a "cannot tell" leaves the point estimate to the other labels, and widens the bounds.
        abstained = (votes.failed | (votes.undecided & self.by_people)) & ~counted.rate
        rejected = self._total(counted.rate, domain, count)
        confirmed, doubted = (
            self._total(lines, domain, count) if (lines != counted.rate).any() else rejected
            for lines in (counted.low, counted.high)
        )
        abstentions = self._total(abstained, domain, count).estimate if abstained.any() else 0

        labels = total(self.inside)
        unknown = total(self.unknown)
        answered = votes.asked & ~abstained  # unlike `votes.decided`, this has a panel's ties
        low = ratio(confirmed.low, labels)
        high = ratio(np.maximum(doubted.high, rejected.high) + unknown, labels)
        # A wrong label escapes by a slip at either look, and a right one is condemned by a slip at both.
        if self.slips and (near := counted.one_slip_away & votes.judged).any():
            low = low - self.slips * ratio(self._total(near, domain, count).estimate, labels)
        low = np.maximum(low - self.slips**2 * (1 - low), 0)
        high = np.minimum(high / (1 - self.slips) ** 2, 1)
        rate = np.clip(ratio(rejected.estimate, labels - unknown - abstentions), low, high)

        texts = np.unique(np.column_stack([domain, selection.frame.text])[selection.drawn & answered], axis=0)
        nearly_all_answered = total(self.inside & ~votes.asked) <= FEW_UNKNOWN * labels
        enough = (np.bincount(texts[:, 0], minlength=count) >= _FEWEST_IN_A_PART) | nearly_all_answered
        return Totals(np.where(enough & (total(answered) > 0), rate, np.nan), low, high)

    def _weight_in(self, domain: ByLine, count: int, lines: ByLine) -> np.ndarray:
        return np.bincount(domain, lines * self.row_weight, count)

    def _total(self, hit: ByLine, domain: ByLine, count: int) -> Totals:
        """How many labels of each domain are a `hit`, among those `inside` that are answered or estimated."""
        selection = self.selection
        lines = selection.estimated
        present = self.frame.present
        total = partial(self._weight_in, domain, count)

        answered = total(self.inside & hit)
        if not lines.any():
            return Totals(answered, answered, answered)
        # The sample also stands for some labels that are not wanted: actively selected ones, which are known, and
        # unanswered ones that have gone. Any number of those may have been hits.
        actively_selected = total(lines * selection.actively_selected * (1 - selection.credit) * hit)
        waiting, lost = (total(lines & selection.unanswered & side) for side in (present, ~present))
        hit = hit & ~(selection.drawn & self.accepted_blind)
        sample = selection.sample(self.row_weight)
        wrong = hit[lines] * 1.0
        estimate, low, high = (
            values - actively_selected for values in estimate_unknown(sample, wrong, domain[lines], count)
        )
        # Rows are edited because they look wrong, so those that have gone take their predicted share of the hits.
        predicted = np.zeros(len(lines))
        predicted[lines] = recalibrated(sample, wrong) if lost.any() else 1
        predicted *= selection.unanswered
        estimate = np.nan_to_num(estimate * ratio(total(predicted * present), total(predicted)))
        low = np.nan_to_num(low - lost)
        high = np.where(np.isnan(high), waiting, high)
        return Totals(*(answered + np.clip(values, 0, waiting) for values in (estimate, low, high)))


def expected_width(rate: float, rows: int, sample: float | None) -> float:
    """The interval's width for a plain sample of this size, which a useful proxy then narrows."""
    low, high = wilson(rate, rows if sample is None else sample / max(1 - sample / rows, 1e-9))
    return float(high - low)
