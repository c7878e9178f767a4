"""The rate overall, by the values of a column, and at each level of the taxonomy: the panel's, or people's."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from casekit.audit.contrasts import Sides, against_the_others
from casekit.corpus.periods import Periods
from casekit.evidence.shown_verdicts import ShownVerdicts
from casekit.quality.history import Relabelled
from casekit.sampling.frame import Frame
from casekit.sampling.survey import Breakdown, Survey
from casekit.stats.intervals import Rate, WeightedCounts, ratio
from casekit.stats.votes import lifted

PANEL = "panel"
PEOPLE = "people"
PART_ALPHA = 0.05  # the chance that any part of a column is called worse or could be called better, if none is


@dataclass(frozen=True)
class Level:
    """The rate at one level of a codebook."""

    level: int
    """The level, which is 1 at the top."""
    classes: int
    """The number of entries at that level."""
    unsupported: Rate
    """The share of labels for which no class under the same heading is acceptable."""
    name: str
    """The level's name."""


@dataclass(frozen=True, kw_only=True)
class ParentBreakdown(Breakdown):
    """The rate of the classes under one parent."""

    wrong_parent: Rate
    """The share of labels for which none of the parent's classes is acceptable."""


@dataclass(frozen=True, kw_only=True)
class ComparedPart(Breakdown):
    """A part that is compared with the others."""

    according_to: str | None = None
    """If it is `worse`, on whose word: `people` or `panel`. `observed` and `expected` are then theirs too."""


@dataclass(frozen=True)
class Filings:
    """By line, labels as they were filed: one that has since been corrected is wrong, and has the class that it had.

    `weight` is what each stands for, and 0 without a verdict. The lines of a `unit` are one observation.
    `topic` is the class that the text belongs to: its label if that was accepted, or else the replacement, or -1.
    """

    code: np.ndarray
    topic: np.ndarray
    wrong: np.ndarray
    weight: np.ndarray
    unit: np.ndarray

    def tally(self, cell: np.ndarray, cells: int) -> WeightedCounts:
        """A line whose `cell` is negative is left out."""
        lines = (self.weight > 0) & (cell >= 0)
        return WeightedCounts.of(self.wrong[lines], self.weight[lines], cell[lines], cells, self.unit[lines])

    def strata(self, part: np.ndarray, lines: np.ndarray) -> np.ndarray:
        """The class in which each of these lines is compared with other parts' lines: its `topic`.

        A text that has none goes by its label if that is a topic of its part, and otherwise by the part's commonest.
        """
        table = pd.DataFrame({"part": part[lines], "topic": self.topic[lines], "label": self.code[lines]})
        known = table[table["topic"] >= 0].value_counts(["part", "topic"])
        commonest = known.reset_index().drop_duplicates("part").set_index("part")["topic"]
        homeless = table[table["topic"] < 0]
        is_a_topic = pd.MultiIndex.from_frame(homeless[["part", "label"]]).isin(known.index)
        stand_in = homeless["part"].map(commonest).mask(is_a_topic).fillna(homeless["label"])
        table.loc[homeless.index, "topic"] = stand_in.astype(table["topic"].dtype)
        return table["topic"].to_numpy()


@dataclass(frozen=True)
class Rates:
    """The panel's or people's."""

    survey: Survey
    shown: ShownVerdicts
    corrected: Relabelled

    @property
    def frame(self) -> Frame:
        return self.survey.frame

    @property
    def whose(self) -> str:
        return PEOPLE if self.survey.by_people else PANEL

    def by(self, column: str) -> list[Breakdown]:
        return self.among(*self.frame.facet(column)) if column in self.frame.corpus.rows else []

    def by_group(self) -> list[ComparedPart]:
        return self._compared(*self.frame.facet("group")) if "group" in self.frame.corpus.rows else []

    def by_values(self, part: np.ndarray, names: list[str]) -> list[ComparedPart]:
        """For a column that samples do not keep. `part` is by label.

        Rows that were deleted for being wrong may have been any part's, so each upper bound allows for them all.
        """
        survey = self.survey
        part = self.frame.by_line(part)
        weight_for_others = survey.row_weight * (survey.selection.sampling_weight - 1).clip(0)
        deleted = (weight_for_others * survey.votes.doubted)[part < 0].sum()
        sizes = np.bincount(part[self.frame.today], survey.row_weight[self.frame.today], len(names))
        return [
            replace(own, unsupported=replace(rate, high=rate.high and min(1.0, rate.high + float(allowance))))
            for own, allowance in zip(self._compared(part, names), ratio(deleted, sizes), strict=True)
            for rate in [own.unsupported]
        ]

    def among(self, part: np.ndarray, names: list[str]) -> list[Breakdown]:
        """For each of `names`. `part` has each line's place among them, or -1."""

        def counts(marked: np.ndarray) -> list[int]:
            return np.bincount(part[self.frame.today][marked] + 1, minlength=len(names) + 1)[1:].tolist()

        parts = self.survey.rates(part, names)
        return [
            replace(own, flagged=confirmed + suspected, confirmed=confirmed, suspected=suspected)
            for own, confirmed, suspected in zip(
                parts, counts(self.shown.confirmed), counts(self.shown.suspected), strict=True
            )
        ]

    def sides(self, side: np.ndarray, name: str | None = None) -> Sides:
        """The estimates, as the labels were filed, for the lines of `side` 0 and 1: under this class, or under any."""
        frame = self.frame
        weight = self.survey.row_weight
        corrected = self.corrected.labels
        today, as_filed = (self.under(name, side, code) for code in (frame.code, self.filings.code))

        def totals(part: np.ndarray, lines: np.ndarray | slice) -> np.ndarray:
            return np.bincount(part[lines] + 1, weight[lines], 3)[1:]

        parts = self.survey.rates(today, ["first", "second"])
        rejected_again = totals(today, corrected[self.survey.votes.unsupported[corrected]])
        sizes = totals(today, frame.today), totals(today, corrected), totals(as_filed, corrected), rejected_again
        rates = tuple(map(_as_filed, [part.unsupported for part in parts], *sizes))
        lines = frame.present & (as_filed >= 0)
        in_the_file = WeightedCounts.of(np.zeros(lines.sum()), weight[lines], as_filed[lines], 2, frame.text[lines])
        return Sides(rates, in_the_file.size)

    def under(self, name: str | None, side: np.ndarray, code: np.ndarray) -> np.ndarray:
        """`side`, with -1 for the lines whose `code` is not of this class."""
        return side if name is None else np.where(code == self.frame.corpus.rubric.names.index(name), side, -1)

    def _compared(self, part: np.ndarray, names: list[str]) -> list[ComparedPart]:
        filings = self.filings
        classes = len(self.frame.corpus.rubric.classes)
        lines = (filings.weight > 0) & (part >= 0) & (filings.code >= 0)
        cell = np.full(len(part), -1)
        cells, cell[lines] = np.unique(part[lines] * classes + filings.strata(part, lines), return_inverse=True)
        tally = filings.tally(cell, max(1, len(cells))).at(slice(len(cells)))
        standing = against_the_others(tally, cells // classes, len(names), cells % classes, PART_ALPHA)
        parts = [ComparedPart(**vars(own)) for own in self.among(part, names)]
        for k in np.flatnonzero(~np.isnan(standing.expected)):
            parts[k] = replace(parts[k], observed=float(standing.observed[k]), expected=float(standing.expected[k]))
            if standing.worse[k]:
                parts[k] = replace(parts[k], worse=True, according_to=self.whose)
        return parts

    @cached_property
    def filings(self) -> Filings:
        """Otherwise the months that were corrected would make any new one look like a rise."""
        survey = self.survey
        frame = self.frame
        corrected = self.corrected
        decided = survey.votes.decided if survey.by_people else survey.votes.judged
        selection = survey.selection
        # A line that has gone still stands for others. For itself, the corrected label does, as far as that line did:
        # the sample already stands for those that were not drawn.
        weight = decided * (selection.sampling_weight - ~frame.present).clip(0)
        for_itself = np.where(selection.actively_selected | selection.unanswered, selection.credit, 1)
        inherited = np.ones(len(frame))
        has_heir = frame.namesakes >= 0
        inherited[frame.namesakes[has_heir]] = for_itself[~frame.present][has_heir]
        code = frame.code.copy()
        wrong = survey.votes.unsupported.copy()
        if decided.any():
            code[corrected.labels] = corrected.before
            wrong[corrected.labels] = True
            weight[corrected.labels] = inherited[corrected.labels]

        # A sample is of texts. In a whole file, each row was filed anew.
        unit = pd.factorize(frame.text)[0] if survey.design else frame.corpus.labels.spread(frame.corpus.items)
        topic = np.where(survey.votes.unsupported, survey.votes.best, frame.code)
        return Filings(code, topic, wrong, weight * survey.row_weight, unit)

    def period_by_line(self, periods: Periods) -> np.ndarray:
        gone = self.frame.attrition.groupby(["month", "file"], observed=True)
        places = np.array([periods.place_of(month, file) for month, file in gone.size().index], dtype=int)
        return np.concatenate([periods.of_label, places[gone.ngroup().to_numpy(dtype=int)]])

    def by_parent(self) -> list[ParentBreakdown]:
        """For the labels of the classes right under each parent."""
        parent, names = pd.factorize(pd.Series([name or None for name in self.frame.corpus.rubric.parent_names]))
        if not len(names):
            return []
        part = np.append(parent, -1)[self.frame.code]
        parent_or_itself = np.where(parent >= 0, parent, len(names) + np.arange(len(parent)))
        above = self._lifted(parent_or_itself).rates(part, list(names))
        return [
            ParentBreakdown(**vars(own), wrong_parent=as_parent.unsupported)
            for own, as_parent in zip(self.among(part, list(names)), above, strict=True)
        ]

    def by_top_level(self) -> list[Breakdown]:
        """Under each top heading, named with its code. Empty where those are the parents."""
        rubric = self.frame.corpus.rubric
        if len(rubric.levels) < 2:
            return []
        tops = dict(zip(rubric.levels[0].tolist(), rubric.entries_by_level[0], strict=True))
        names = [top.coded_name if rubric.codebook else top.name for top in tops.values()]
        return self.among(np.append(rubric.levels[0], -1)[self.frame.code], names)

    def by_level(self) -> list[Level]:
        """Ending with the classes themselves; empty if they have no parents."""
        rubric = self.frame.corpus.rubric
        levels = []
        for number, ancestor in enumerate(rubric.levels, 1):
            rate = self._lifted(ancestor).overall.unsupported
            levels.append(Level(number, int(ancestor.max()) + 1, rate, level_name(number, len(rubric.levels))))
        last = len(levels) + 1
        rate = self.survey.overall.unsupported
        return levels and [*levels, Level(last, len(rubric.classes), rate, level_name(last, len(levels)))]

    def _lifted(self, ancestor: np.ndarray) -> Survey:
        return replace(self.survey, votes=lifted(self.survey.votes, self.survey.voters, self.frame.code, ancestor))


def _as_filed(rate: Rate, size: float, came: float, went: float, rejected_again: float) -> Rate:
    """The rate before corrections, by which some labels `came` into a part of this `size`, and wrong ones `went`.

    Of those that came, some are `rejected_again`, and so already in the rate.
    """
    if rate.rate is None or not (came or went) or size - came + went <= 0:
        return rate
    shares = rate.rate, rate.low or 0, rate.high or 0
    return Rate.of(*(min(1, (max(0, share * size - rejected_again) + went) / (size - came + went)) for share in shares))


def level_name(number: int, levels_of_headings: int) -> str:
    if number > levels_of_headings:
        return f"level {number}, the classes"
    return "level 1, the top" if number == 1 else f"level {number}"
