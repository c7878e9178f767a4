"""Which texts a panel is asked about: every row, a random sample, the most doubtful first, or people's own."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from casekit.asking.loop import Policy, Progress, Round
from casekit.errors import IncompleteError
from casekit.judges.protocol import Judge, Request
from casekit.loading import paid_judges
from casekit.progress import log
from casekit.quality.screening import USUAL_RATE
from casekit.results.evidence import Evidence
from casekit.results.worst_first import most_doubtful
from casekit.sampling.queue import Queue, up_to_date
from casekit.store.design import Design, delete_design, load_design
from casekit.store.log import REVIEWED
from casekit.store.picks import Picks

RANDOM_TEXTS = 100  # before the worst: enough to fail a bad judge before it is paid for the rest
# Each round ranks the whole file again, and a batch may take a day.
_ROUNDS = 10
_BATCH_ROUNDS = 3
_SMALLEST_ROUND = 20


class EveryRow(Policy):
    """A run over every row is a sample too, for as long as it is unfinished."""

    def __init__(self, request: Request, whole_panel: bool) -> None:
        self._request = request
        self._whole_panel = whole_panel

    def foreseen(self) -> np.ndarray:
        return np.ones(len(self._request.corpus), dtype=bool)

    def rounds(self, progress: Progress) -> Iterator[Round]:
        corpus, store = self._request.corpus, self._request.store
        if any(work.unfinished for _, work in progress.planned):
            everything = Sample(self._request, progress.evidence, len(corpus), None, ranked=False)
            for drawn in everything.rounds(progress):
                yield Round(self.foreseen(), "all", drawn.design)
        else:
            yield Round(self.foreseen(), "all")

        # Nothing is left to estimate, provided that the sample's own judges were in this run.
        asked = {judge.name for judge, _ in progress.planned}
        if self._whole_panel and paid_judges(load_design("panel", corpus, store, borrow=False)) <= asked:
            delete_design("panel", corpus.owner, store)


class Sample(Policy):
    """The first `texts` of the panel's queue. With a new seed, that queue starts afresh."""

    def __init__(self, request: Request, evidence: Evidence, texts: int, seed: int | None, ranked: bool = True) -> None:
        corpus, panel = request.corpus, evidence.panel
        seed = panel.design.seed if seed is None else seed
        paid = sorted(judge.name for judge in panel.everyone if judge.paid)
        afresh = seed != panel.design.seed
        if afresh and not paid:  # recorded sets cost nothing, so another seed is simply another sample
            panel = panel.with_design(Design("panel"))

        doubt = evidence.screening.doubt_for_sampling if ranked else np.full(len(corpus.labels), USUAL_RATE)
        selection = panel.selection_for_drawing()
        queue = Queue.of(up_to_date(selection, panel.askable, doubt, seed, afresh), panel.frame)
        queue = queue.handing_out(queue.first(texts), batch=json.dumps(paid))

        self._request = request
        self._replaces_stored = not panel.design
        self.design = queue.design
        handed_out = queue.frame.handed_out(queue.design)
        self.drawn_rows = corpus.labels.count_rows(handed_out[queue.frame.today])
        # By text, since a drawn row that has been relabelled may need a new shortlist.
        self.rows = np.isin(corpus.source_keys[: len(corpus)], queue.frame.text[handed_out])
        unanswered = corpus.labels.spread(self.rows) & ~selection.answered[panel.frame.today]
        self.new_texts = len(np.unique(corpus.labels.spread(corpus.source_keys)[unanswered]))

    def foreseen(self) -> np.ndarray:
        return self.rows

    def rounds(self, progress: Progress) -> Iterator[Round]:
        if self._replaces_stored:
            delete_design("panel", self._request.corpus.owner, self._request.store)
        yield Round(self.rows, "random", self.design)


class WorstFirst(Policy):
    """A random sample for the floors and the rate, and then the most doubtful texts, ranked anew for each round."""

    floors_from = RANDOM_TEXTS // 2  # some of the random texts may be alike once masked, or get no reply

    def __init__(
        self, request: Request, evidence: Evidence, voters: Sequence[Judge], sample: Sample, texts: int
    ) -> None:
        corpus, panel = request.corpus, evidence.panel
        names = {judge.name for judge in voters}
        waiting = np.zeros(len(corpus.labels), dtype=bool)
        for judge in panel.voters:
            if judge.paid and judge.name in names:
                waiting |= judge.open[panel.frame.today]
        unanswered = len(np.intersect1d(corpus.labels.spread(corpus.source_keys)[waiting], panel.design.picks.texts))

        self._request = request
        self._sample = sample
        self._picks = panel.design.picks.for_run(texts, unanswered)
        self._likely = self._next(evidence, self._picks, self._picks.to_pick)
        self.drawn_rows = sample.drawn_rows
        self.worst_texts = unanswered + len(self._likely)
        if sample.new_texts:
            self.notes = [f"It first asks {sample.new_texts:,} random texts, for the floors and the rate."]

    def foreseen(self) -> np.ndarray:
        """Were no answer to change the ranking."""
        return self._rows(self._picks.with_round(self._likely))

    def rounds(self, progress: Progress) -> Iterator[Round]:
        picks, design = self._picks, self._sample.design
        for drawn in self._sample.rounds(progress):
            yield drawn._replace(design=replace(design, picks=picks))
        if len(picks.texts):  # those that an earlier run left, or that a new judge has not read
            yield Round(self._rows(picks), "worst", replace(design, picks=picks))

        rounds = _BATCH_ROUNDS if self._request.spending.batch else _ROUNDS
        size = max(_SMALLEST_ROUND, math.ceil(picks.wanted / rounds))
        while picks.to_pick:
            texts = self._next(progress.evidence, picks, min(size, picks.to_pick))
            picks = picks.with_round(texts)
            if len(texts):
                log.info("Asking about the next %d most doubtful texts.", len(texts))
            yield Round(self._rows(picks), "worst", replace(design, picks=picks))

    def _next(self, evidence: Evidence, picks: Picks, count: int) -> np.ndarray:
        return most_doubtful(evidence, count, taken=self._rows(picks))

    def _rows(self, picks: Picks) -> np.ndarray:
        corpus = self._request.corpus
        return self._sample.rows | np.isin(corpus.source_keys[: len(corpus)], picks.texts)


class Reviewed(Policy):
    """The texts that people have answered, to measure the judges against."""

    def __init__(self, evidence: Evidence) -> None:
        corpus = evidence.corpus
        self._rows = np.isin(corpus.source_keys[: len(corpus)], [answer.text for answer in evidence.people.reviews])
        if not self._rows.any():
            raise IncompleteError("--reviewed asks about the texts that people have answered. Run `casekit review`.")
        self.reviewed_rows = int(self._rows.sum())

    def foreseen(self) -> np.ndarray:
        return self._rows

    def rounds(self, progress: Progress) -> Iterator[Round]:
        yield Round(self._rows, REVIEWED)
