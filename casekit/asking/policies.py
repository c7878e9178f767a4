"""Which texts a panel is asked about: every row, a random sample, the most doubtful first, people's own, or afresh."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from casekit.asking.cascade import Cascade
from casekit.asking.loop import Assignment, Policy, Round, RunProgress
from casekit.asking.result import likeliest_wrong
from casekit.corpus.keys import is_among
from casekit.errors import IncompleteError
from casekit.evidence.evidence import Evidence
from casekit.evidence.loading import paid_judges
from casekit.judges.protocol import Judge, Request
from casekit.progress import log
from casekit.quality.class_model import USUAL_RATE
from casekit.sampling.queue import SampleQueue, up_to_date
from casekit.shell import hint
from casekit.stats.sets import sizes
from casekit.store.design import ActiveSelection, Design, delete_design, load_design
from casekit.store.log import REVIEWED

RANDOM_TEXTS = 100  # before the worst: enough to fail a bad judge before it is paid for the rest
# Each round ranks the whole file again, and a batch may take a day.
_ROUNDS = 10
_BATCH_ROUNDS = 3
_SMALLEST_ROUND = 20


class EveryRowPolicy(Policy):
    """A run over every row is a sample too, for as long as it is unfinished."""

    def __init__(self, request: Request, whole_panel: bool) -> None:
        self._request = request
        self._whole_panel = whole_panel
        self.foreseen = np.ones(len(request.corpus), dtype=bool)

    def rounds(self, progress: RunProgress) -> Iterator[Round]:
        corpus = self._request.corpus
        store = self._request.store
        if any(work.unfinished for _, work in progress.planned):
            everything = SamplePolicy(self._request, progress.evidence, len(corpus), None, ranked=False)
            for drawn in everything.rounds(progress):
                yield Round(self.foreseen, "all", drawn.design)
        else:
            yield Round(self.foreseen, "all")

        # Nothing is left to estimate, provided that the sample's own judges were in this run.
        asked = {judge.name for judge, _ in progress.planned}
        if self._whole_panel and paid_judges(load_design("panel", corpus, store, borrow=False)) <= asked:
            delete_design("panel", corpus.dataset_id, store)


class AfreshPolicy(Policy):
    """The texts whose replies are older than a class. The sample stays as it was drawn."""

    def __init__(self, evidence: Evidence) -> None:
        self.foreseen, self._reviewed = np.zeros((2, len(evidence.corpus)), dtype=bool)
        for judge in evidence.panel.by_row:
            if judge.added is not None and not judge.is_proxy:
                self.foreseen |= sizes(judge.added) > 0
                self._reviewed |= False if judge.reviewed is None else judge.reviewed

    def rounds(self, progress: RunProgress) -> Iterator[Round]:
        yield Round(self.foreseen & ~self._reviewed, "afresh")
        if self._reviewed.any():  # which are still no sample
            yield Round(self.foreseen & self._reviewed, REVIEWED)


class SamplePolicy(Policy):
    """The first `texts` of the panel's queue. With a new seed, that queue starts afresh."""

    def __init__(
        self,
        request: Request,
        evidence: Evidence,
        texts: int,
        seed: int | None,
        ranked: bool = True,
        each_group: bool = False,
    ) -> None:
        corpus = request.corpus
        panel = evidence.panel
        seed = panel.design.seed if seed is None else seed
        paid = sorted(judge.name for judge in panel.everyone if judge.paid)
        afresh = seed != panel.design.seed
        if afresh and not paid:  # recorded sets cost nothing, so another seed is simply another sample
            panel = panel.with_design(Design("panel"))

        p_wrong = evidence.proxy_model.p_wrong_for_sampling if ranked else np.full(len(corpus.labels), USUAL_RATE)
        selection = panel.selection_for_drawing()
        design = up_to_date(selection, panel.askable, p_wrong, seed, afresh, each_group)
        queue = SampleQueue.of(design, panel.frame, each_group)
        queue = queue.assigning(queue.first(texts), batch=json.dumps(paid))

        self._request = request
        self._replaces_stored = not panel.design
        self.design = queue.design
        assigned = queue.frame.assigned(queue.design)
        self.drawn_rows = corpus.labels.count_rows(assigned[queue.frame.today])
        # By text, since a drawn row that has been relabelled may need a new shortlist.
        self.foreseen = is_among(corpus.source_keys[: len(corpus)], queue.frame.text[assigned])
        unanswered = corpus.labels.spread(self.foreseen) & ~selection.answered[panel.frame.today]
        self.new_texts = len(np.unique(corpus.labels.spread(corpus.source_keys)[unanswered]))

    def rounds(self, progress: RunProgress) -> Iterator[Round]:
        if self._replaces_stored:
            delete_design("panel", self._request.corpus.dataset_id, self._request.store)
        yield Round(self.foreseen, "random", self.design)


class WorstFirstPolicy(Policy):
    """A random sample for the floors and the rate, and then the most doubtful texts, ranked anew for each round.

    Those go through a cascade. A round gives new texts to its first judge, and earlier ones to whoever is next.
    """

    floors_from = RANDOM_TEXTS // 2  # some of the random texts may be alike once masked, or get no reply

    def __init__(
        self, request: Request, evidence: Evidence, voters: Sequence[Judge], sample: SamplePolicy, texts: int
    ) -> None:
        self._request = request
        # Under the sample, a recorded judge's sets count only on the rows that the others are asked about.
        is_sampled = evidence.panel.design or not any(judge.given for judge in evidence.panel.by_row)
        evidence = evidence if is_sampled else evidence.with_panel(evidence.panel.with_design(sample.design))
        self._evidence = evidence
        self._sample = sample
        self._texts = request.corpus.source_keys[: len(request.corpus)]  # by row
        self._cascade = Cascade([judge.name for judge in voters], len(request.corpus))

        # What an earlier run left open. A row that it let pass stays so, unless it now looks wrong.
        active = evidence.panel.design.active
        earlier = self._rows_of(active.texts) & ~sample.foreseen
        unfinished = self._any_due(earlier, also_doubted=False)
        self._cascading = self._any_due(earlier, also_doubted=True)
        self._active = active.for_run(texts, self._texts_among(unfinished))
        likely = self._next(evidence, self._active, self._active.to_select)
        # Were no answer to change the ranking.
        self.foreseen = sample.foreseen | self._cascading | self._rows_of(likely)

        self.drawn_rows = sample.drawn_rows
        self.worst_texts = self._texts_among(self._cascading) + len(likely)
        if sample.new_texts:
            self.notes = [f"It first asks {sample.new_texts:,} random texts, to check the judges and for the rate."]

    def prepare(self, planned: Sequence[Assignment]) -> None:
        corpus = self._request.corpus
        cheapest_first = sorted((work for _, work in planned if not work.stopped), key=lambda work: work.price)
        self._cascade = Cascade([work.name for work in cheapest_first], len(corpus))
        p_wrong = np.maximum.reduceat(self._evidence.model.p_wrong, corpus.labels.first)
        for work in cheapest_first:
            if (left := np.asarray(work.rows_left())).any():
                chance = self._cascade.chance_of_reaching(work.name, p_wrong)
                work.likely_share = float(np.where(self._sample.foreseen, 1, chance)[left].mean())

    def rounds(self, progress: RunProgress) -> Iterator[Round]:
        active = self._active
        design = self._sample.design
        for drawn in self._sample.rounds(progress):
            yield drawn._replace(design=replace(design, active=active))

        rounds = _BATCH_ROUNDS if self._request.spending.batch else _ROUNDS
        size = max(_SMALLEST_ROUND, math.ceil(active.wanted / rounds))
        while True:
            if is_selecting := active.to_select > 0:
                texts = self._next(progress.evidence, active, min(size, active.to_select))
                active = active.with_round(texts)
                self._cascading = self._cascading | self._rows_of(texts)
                if len(texts):
                    log.info("Asking about the next %d likeliest mistakes.", len(texts))
            due = self._cascade.due(progress.evidence, self._cascading)
            if not due and not is_selecting:
                return
            self._cascade.note_asked(due)
            yield Round(self._cascading, "worst", replace(design, active=active), due)

    def spared(self) -> np.ndarray:
        return self._cascading

    def _any_due(self, rows: np.ndarray, also_doubted: bool) -> np.ndarray:
        due = self._cascade.due(self._evidence, rows, also_doubted) if rows.any() else {}
        return np.any([np.zeros(len(rows), dtype=bool), *due.values()], axis=0)

    def _next(self, evidence: Evidence, active: ActiveSelection, count: int) -> np.ndarray:
        return likeliest_wrong(evidence, count, taken=self._sample.foreseen | self._rows_of(active.texts))

    def _rows_of(self, texts: np.ndarray) -> np.ndarray:
        return is_among(self._texts, texts)

    def _texts_among(self, rows: np.ndarray) -> int:
        return len(np.unique(self._texts[rows]))


class ReviewedPolicy(Policy):
    """The texts that people have answered, to measure the judges against."""

    def __init__(self, evidence: Evidence) -> None:
        corpus = evidence.corpus
        self.foreseen = is_among(corpus.source_keys[: len(corpus)], [answer.text for answer in evidence.people.reviews])
        if not self.foreseen.any():
            raise IncompleteError(f"--reviewed asks about the texts that people have answered. Run {hint('review')}.")
        self.reviewed_rows = int(self.foreseen.sum())

    def rounds(self, progress: RunProgress) -> Iterator[Round]:
        yield Round(self.foreseen, REVIEWED)
