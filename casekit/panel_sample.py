"""Which rows the panel is asked about: making, growing, keeping and retiring its draw."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from casekit.corpus.corpus import Corpus
from casekit.judges.protocol import Work
from casekit.loading import read_answers, read_panel
from casekit.results.panel import Panel
from casekit.sampling import storage
from casekit.sampling.aligned import AlignedSample
from casekit.sampling.draws import Draw, SampleSpec
from casekit.store.store import Store


def sample_draw(corpus: Corpus, store: Store, sample: int | None, seed: int | None) -> AlignedSample | None:
    """The earlier draw, grown to this size; or a fresh one if that is spent or the seed is new."""
    if sample is None or sample >= corpus.count_rows():
        return None
    panel = read_panel(corpus, store)
    earlier, survey, eligible = panel.draw, panel.survey, panel.askable
    paid = [judge for judge in panel.everyone if judge.paid]
    if seed is None:
        seed = earlier.draw.spec.seed if earlier else 0
    spent = bool(earlier and survey and replace(survey, inside=survey.inside & ~earlier.added).spent)
    if earlier and not spent and not earlier.draw.spec.census and seed == earlier.draw.spec.seed:
        draw = earlier.draw.extended(corpus, earlier.added & eligible, guess=panel.screen_doubt)
    else:
        # Recorded sets cost nothing, so there another seed is simply another sample.
        answered = _answered(panel) if paid or spent or not panel.representative else np.zeros(len(corpus), dtype=bool)
        spec = SampleSpec("panel", seed, earlier.draw.spec.round + 1 if earlier and answered.any() else 0)
        draw = Draw.start(spec, corpus, eligible, answered, guess=panel.screen_doubt)
    judges = sorted({*draw.spec.judges, *(judge.name for judge in paid)})
    return AlignedSample(replace(draw, spec=replace(draw.spec, judges=judges)).grown(sample, seed), corpus)


def draw_meanwhile(corpus: Corpus, store: Store, works: Sequence[Work]) -> AlignedSample | None:
    """What stands for the file if a run over every row stops early: an earlier sample, or the rows it got to."""
    if not any(work.unfinished for work in works):
        return None
    panel, every = read_panel(corpus, store), np.ones(len(corpus), dtype=bool)
    earlier = panel.draw
    if earlier and not earlier.draw.spec.census and not panel.spent:
        return earlier
    if earlier and not panel.spent:
        draw = earlier.draw.extended(corpus, earlier.added, guess=0.5)
    else:
        spec = SampleSpec("panel", 0, judges=[judge.name for judge in panel.everyone if judge.paid], census=True)
        draw = Draw.start(spec, corpus, every, _answered(panel), guess=0.5)
    return AlignedSample(draw.grown(len(draw.rows), 0), corpus)


def _answered(panel: Panel) -> np.ndarray:
    """The rows that a new draw takes as certain: no judge would be paid for them again."""
    paid = [judge for judge in panel.judges if judge.paid]
    return np.all([~judge.open for judge in paid], 0) if paid else panel.votes.asked


def keep_draw(draw: AlignedSample, store: Store, buying: bool = False) -> None:
    judges = [judge for judge in read_answers(draw.corpus, store) if not judge.screens]
    storage.save_draw(draw.keeping(judges, buying), draw.corpus.owner, store)


def retire_draw(corpus: Corpus, store: Store) -> None:
    """After a run over every row nothing is left to estimate, provided that the draw's own judges were in it."""
    panel = {judge.name for judge in corpus.config.judges if judge.role == "voter"}
    if not storage.load_draw("panel", corpus, store):
        read_panel(corpus, store)  # adopts a format 1 draw
    draw = storage.load_draw("panel", corpus, store)
    if panel and draw and panel >= set(draw.spec.judges):
        storage.retire_draw("panel", corpus, store)
