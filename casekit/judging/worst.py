"""`judge --worst`: a random sample for the floors, and then the most doubtful texts, in rounds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from casekit.judges.protocol import Judge, Request, spent_by
from casekit.judges.run import Assignment, approve, run
from casekit.judging.draws import PanelDraw, assign_voters, draw_texts, run_drawn
from casekit.loading import read_evidence
from casekit.progress import log
from casekit.results.evidence import Evidence
from casekit.results.worst_first import most_doubtful
from casekit.sampling.picks import Picks

RANDOM_TEXTS = 100  # enough to fail a bad judge before it is paid for the rest
# Each round ranks the whole file again, and a batch may take a day.
_ROUNDS, _BATCH_ROUNDS, _SMALLEST_ROUND = 10, 3, 20


@dataclass(frozen=True)
class Rounds:
    """`draw` has the random texts, and `picks` the others. Those that have their answers cost nothing again."""

    request: Request
    voters: Sequence[Judge]
    draw: PanelDraw
    picks: Picks
    evidence: Evidence
    unanswered_picks: int

    @classmethod
    def of(
        cls, request: Request, voters: Sequence[Judge], worst: int, sample: int | None, seed: int | None
    ) -> "Rounds":
        corpus = request.corpus
        evidence = read_evidence(corpus, request.store)
        if not request.spending.keep_going:  # a judge that failed in an earlier run has no picks to catch up on
            voters = [judge for judge in voters if judge.name not in evidence.panel.certification.failed] or voters
        names = {judge.name for judge in voters}
        draw = draw_texts(request, max(sample or 0, RANDOM_TEXTS), seed, screened=True)
        panel, keys = evidence.panel, corpus.labels.spread(corpus.source_keys)
        waiting = [judge.open[panel.frame.today] for judge in panel.voters if judge.paid and judge.name in names]
        unanswered = len(
            np.intersect1d(keys[np.any([np.zeros(len(keys)), *waiting], axis=0)], panel.design.picks.texts)
        )
        return cls(request, voters, draw, panel.design.picks.for_run(worst, unanswered), evidence, unanswered)

    @property
    def to_ask(self) -> int:
        return self.unanswered_picks + len(self._next(self.evidence, self.picks, self.picks.to_pick))

    def foreseen(self) -> list[Assignment]:
        """The whole run, were no answer to change the ranking. It is what the plan prices, and what is consented to."""
        picks = self.picks.with_round(self._next(self.evidence, self.picks, self.picks.to_pick))
        foreseen = assign_voters(self.voters, self.request, self.draw, self._rows(picks))
        if self.draw.new_texts:
            for _, work in foreseen[:1]:
                work.notes.append(f"It first asks {self.draw.new_texts:,} random texts, for the floors and the rate.")
        return foreseen

    def run(self) -> list[Assignment]:
        foreseen, store, picks = self.foreseen(), self.request.store, self.picks
        approve(foreseen, self.request)
        done = last = self._ask(self.voters, picks, [], first=True)
        size = max(
            _SMALLEST_ROUND, math.ceil(picks.wanted / (_BATCH_ROUNDS if self.request.spending.batch else _ROUNDS))
        )
        while picks.to_pick and (voters := _going_on(last)):
            # Only the answers are new, so what the screen and practice worked out is kept.
            evidence = replace(read_evidence(self.request.corpus, store), screening=self.evidence.screening)
            texts = self._next(evidence, picks, min(size, picks.to_pick))
            picks = picks.with_round(texts)
            if len(texts):
                log.info("Asking about the next %d most doubtful texts.", len(texts))
            last = self._ask(voters, picks, done, first=False)
            done = done + last
        return done

    def _ask(
        self, voters: Sequence[Judge], picks: Picks, earlier: Sequence[Assignment], first: bool
    ) -> list[Assignment]:
        """Whatever is unanswered of the random texts and the `picks`, under the consent and cap of the whole run."""
        corpus, store = self.request.corpus, self.request.store
        spending = replace(self.request.spending, spent=spent_by(work for _, work in earlier))
        request = replace(self.request, spending=spending)
        voting = assign_voters(voters, request, self.draw, self._rows(picks))
        approve(voting, replace(request, spending=replace(spending, yes=True, confirm=None, announced=True)))
        if first:
            run_drawn(voting, request, replace(self.draw, design=replace(self.draw.design, picks=picks)))
            for _, work in voting:
                work.stop_if_failed()
        else:
            picks.save(corpus.owner, store)
            run(voting, request)
        return voting

    def _next(self, evidence: Evidence, picks: Picks, count: int) -> np.ndarray:
        return most_doubtful(evidence, count, taken=self._rows(picks))

    def _rows(self, picks: Picks) -> np.ndarray:
        corpus = self.request.corpus
        return self.draw.rows | np.isin(corpus.source_keys[: len(corpus)], picks.texts)


def _going_on(voting: Sequence[Assignment]) -> list[Judge]:
    """The judges of the next round. There is none while one has stopped short, or has a batch out."""
    if not all(work.finished for _, work in voting):
        return []
    return [judge for judge, work in voting if not work.disqualified]
