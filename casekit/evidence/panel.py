"""The judges' side of the evidence: their floors, the panel's votes and sample, and what is left to do."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property

import numpy as np

from casekit.corpus.corpus import Corpus
from casekit.corpus.keys import is_among
from casekit.evidence.certification import Certification
from casekit.quality.history import History
from casekit.quality.proxy_model import ProxyModel
from casekit.quality.witnesses import Witnesses
from casekit.sampling.frame import Frame
from casekit.sampling.selection import Selection, current_frame
from casekit.sampling.survey import Survey
from casekit.stats.answers import Answers
from casekit.stats.votes import HeadCount, Votes, count_votes
from casekit.store.design import Design
from casekit.store.log import Answer
from casekit.store.stratum import EXACT


class NoVotes(Enum):
    """Why no row has a vote."""

    ALL_FAILED = auto()
    NOT_RUN = auto()
    ONLY_REVIEWED = auto()
    NO_ANSWERS = auto()


class Panel:
    """`by_row` has every judge's answers. `design` says how the voters' came about, if they are a sample.

    `logged` has each voter's answers by text, for the rows that have gone, and `only` the judges to hear, if not all.
    `everyone` and `voters` have theirs by line of the `frame`, and `votes` are on today's labels. `wanted` marks
    the lines that the voters are to answer: those that the rate needs, and any that were actively selected.
    `own_corrections` marks those whose label a panel put there, and `unsettled` the actively selected ones on which the
    voters' majority is not yet certain, as after a cascade. `survey` and `votes` leave out both; `blind_votes` do not.
    `sampling_weight` is how many of today's labels each one's answer stands for. `on_unsorted` has the answers on the
    rows that need a class, which count in their suggestions and in nothing here.
    """

    def __init__(
        self,
        corpus: Corpus,
        by_row: Sequence[Answers],
        design: Design,
        logged: Mapping[str, Mapping[int, Answer]],
        history: History,
        only: Sequence[str] = (),
        on_unsorted: Sequence[Answers] = (),
    ) -> None:
        self.corpus = corpus
        self.by_row = by_row
        self.design = design
        self.logged = logged
        self.history = history
        self.only = only
        self.on_unsorted = on_unsorted

        self.frame = _frame(corpus, by_row, design, logged)
        self.own_corrections = np.isin(np.arange(len(self.frame)), history.by_panel)
        self._needed = _needed_for_the_rate(self.frame, design)
        self.wanted = self._needed | is_among(self.frame.text, design.active.texts) if design else self._needed
        counted = [_without_unwanted_replies(judge, self.frame, self.wanted) for judge in by_row]
        self._all_answers = [self.frame.answers_by_line(judge, logged.get(judge.name, {})) for judge in counted]
        self.everyone = [judge.only_on(self.wanted) if judge.given and design else judge for judge in self._all_answers]

        self.certification = self._certify()
        self.voters = self.certification.heard if self.certification.has_panel else []
        self.unsettled = self._unsettled_by(self.voters)
        selection = self._selection(self.voters)
        today = self.frame.today
        self.sampling_weight = selection.sampling_weight[today] if self.voters else np.ones(len(corpus.labels))

        left_out = self.own_corrections | self.unsettled
        impartial = [judge.only_on(~left_out) for judge in self.voters] if left_out.any() else self.voters
        if self.own_corrections.any():
            selection = replace(selection, barred=self.own_corrections)
        votes = self._count(impartial)
        self.survey = Survey(selection, impartial, votes, certified=self.certification.panel_is_trusted)
        self.votes = votes.take(today) if len(self.frame.attrition) else votes
        self.blind_votes = self._count(self.voters).take(today) if left_out.any() else self.votes

    def with_answers(self, by_row: Sequence[Answers]) -> "Panel":
        return Panel(self.corpus, by_row, self.design, self.logged, self.history, self.only, self.on_unsorted)

    def with_design(self, design: Design) -> "Panel":
        return Panel(self.corpus, self.by_row, design, self.logged, self.history, self.only, self.on_unsorted)

    def narrowed(self, only: Sequence[str]) -> "Panel":
        if not only:
            return self
        return Panel(self.corpus, self.by_row, self.design, self.logged, self.history, only, self.on_unsorted)

    @property
    def voters_on_unsorted(self) -> list[Answers]:
        chosen = [judge for judge in self.on_unsorted if not self.only or judge.name in self.only]
        return [judge for judge in chosen if judge.name not in self.certification.failed]

    def beside(self, proxy_model: ProxyModel) -> Witnesses:
        barred = self.own_corrections[self.frame.today]
        return Witnesses(proxy_model, self.voters, self.blind_votes, barred, self.sampling_weight)

    def _certify(self) -> Certification:
        """Against the labels as they were: taking a judge's corrections must not be what certifies it."""
        codes = self.frame.code.clip(0)
        changed = self.history.by_fix
        codes[changed.labels[changed.before >= 0]] = changed.before[changed.before >= 0]
        weight = self._selection(self.everyone).sampling_weight * (self.frame.code >= 0)
        return Certification(self.corpus, self.everyone, codes, weight, self.only)

    @property
    def askable(self) -> np.ndarray:
        """Today's labels that a sample can be drawn from: where all sets are recorded, those that have one."""
        voters = [judge for judge in self._all_answers if not judge.is_proxy]
        if voters and all(judge.given for judge in voters):
            return np.any([judge.asked for judge in voters], axis=0)[self.frame.today]
        return np.ones(len(self.corpus.labels), dtype=bool)

    def _unsettled_by(self, judges: Sequence[Answers]) -> np.ndarray:
        if not len(self.design.active.texts):
            return np.zeros(len(self.frame), dtype=bool)
        at_work = [judge for judge in judges if not judge.is_proxy and judge.answered.any()]
        count = HeadCount.of(at_work, self.frame.code)
        has_votes = count.accepts + count.rejects > 0
        return is_among(self.frame.text, self.design.active.texts) & has_votes & ~count.certain

    @cached_property
    def asked_regardless(self) -> np.ndarray:
        """Marks today's labels that have votes by chance or because all have, and not for anything that people did."""
        votes = self.blind_votes
        return votes.judged & (self.sampling_weight > 0) & bool(self.design or votes.asked.all())

    @cached_property
    def left(self) -> dict[str, int]:
        """For each judge that is heard, the rows that another `judge` run would ask it about."""
        counts = {
            judge.name: self.corpus.labels.count_rows((judge.open & (self._needed | judge.is_proxy))[self.frame.today])
            for judge in self.certification.heard
            if not judge.given
        }
        return {name: count for name, count in counts.items() if count}

    @cached_property
    def undrawn(self) -> int:
        """Rows that came after the sample was drawn."""
        if not (self.design and self.voters):
            return 0
        in_no_stratum = ~is_among(self.frame.text, self.frame.text[self.frame.stratum >= 0])
        return self.corpus.labels.count_rows(self.askable & (in_no_stratum & ~self.wanted)[self.frame.today])

    @cached_property
    def problem(self) -> NoVotes | None:
        heard = self.certification.heard
        if not (self.corpus.config.judges and len(self.corpus)) or any(judge.answered.any() for judge in heard):
            return None
        if not heard and any(judge.answered.any() for judge in self.certification.candidates):
            return NoVotes.ALL_FAILED
        if any(judge.reviewed is not None and judge.reviewed.any() for judge in self.by_row):
            return NoVotes.ONLY_REVIEWED
        return NoVotes.NOT_RUN if self.left else NoVotes.NO_ANSWERS

    @property
    def ok(self) -> bool:
        failed = self.certification.failed & self.certification.floors.keys()
        return not (failed or self.left or self.undrawn or self.problem or self.survey.spent)

    def selection_for_drawing(self) -> Selection:
        """A text is answered once no judge would be paid for it again."""
        paid = [judge for judge in self.everyone if judge.paid and judge.name not in self.certification.failed]
        if not paid:
            return self._selection(self.everyone if self.design else [])
        answered = np.all([~judge.open for judge in paid], axis=0)
        return Selection(self.design, self.frame, answered, blind=answered)

    def _selection(self, judges: Sequence[Answers]) -> Selection:
        asked = np.any([np.zeros(len(self.frame)), *(judge.asked for judge in judges if not judge.is_proxy)], axis=0)
        asked &= ~self._unsettled_by(judges)
        return Selection(self.design, self.frame, asked & (self.frame.code >= 0), blind=asked)

    def _count(self, voters: Sequence[Answers]) -> Votes:
        return count_votes(voters, self.frame.code, len(self.corpus.rubric.classes))


def _frame(
    corpus: Corpus, by_row: Sequence[Answers], design: Design, logged: Mapping[str, Mapping[int, Answer]]
) -> Frame:
    asked = [np.zeros(0, dtype=np.int64), *(np.array([*texts], dtype=np.int64) for texts in logged.values())]
    if design:
        asked += [corpus.source_keys[np.flatnonzero(judge.asked)] for judge in by_row if not judge.is_proxy]
    return current_frame(corpus, design, np.concatenate(asked))


def _needed_for_the_rate(frame: Frame, design: Design) -> np.ndarray:
    if not design:
        return np.ones(len(frame), dtype=bool)
    drawn = [stratum.texts[design.assigned(stratum)] for stratum in design.strata]
    exact = frame.text[(frame.stratum >= 0) & (frame.position == EXACT)]
    return is_among(frame.text, np.concatenate([*drawn, exact]))


def _without_unwanted_replies(judge: Answers, frame: Frame, wanted: np.ndarray) -> Answers:
    """Replies to `--reviewed` are no sample. They count once a run that wanted them anyway has been finished."""
    if judge.reviewed is None or not judge.reviewed.any():
        return judge
    wanted_rows = frame.corpus.labels.rows_with(wanted[frame.today])
    is_finished = not (judge.open & wanted_rows).any()
    return judge.only_on(~judge.reviewed | (wanted_rows & is_finished))
