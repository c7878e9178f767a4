"""Whose draw is whose. A draw belongs to its YAML file's name, and a DataFrame's to its folder."""

from collections.abc import Sequence

from casekit.analysis.answers import Answers
from casekit.corpus.corpus import Corpus
from casekit.sampling.aligned import AlignedSample, overlap
from casekit.sampling.draws import Draw
from casekit.store.store import Store

# A draw that is not this corpus's by name is taken for it only if at least this share of their rows is the same.
SAME_ROWS = 0.5


def load_draw(purpose: str, corpus: Corpus, store: Store) -> Draw | None:
    stored = store.get(f"draws/{purpose}/{corpus.owner}")
    return Draw.from_arrays(stored) if stored else None


def save_draw(draw: Draw, owner: str, store: Store) -> None:
    store.put(f"draws/{draw.spec.purpose}/{owner}", draw.to_arrays())


def neighbours_draw(purpose: str, corpus: Corpus, store: Store) -> Draw | None:
    """Another file's sample of these rows. Replies and answers are shared, so a copy must share their weights."""
    for stored in filter(None, map(store.get, store.names(f"draws/{purpose}/"))):
        draw = Draw.from_arrays(stored)
        if (draw.spec.judges or purpose == "review") and overlap(
            draw.rows["text"].to_numpy(), corpus.source_keys
        ) >= SAME_ROWS:
            return draw
    return None


def review_draw(corpus: Corpus, store: Store, has_answers: bool) -> AlignedSample | None:
    draw = load_draw("review", corpus, store) or (neighbours_draw("review", corpus, store) if has_answers else None)
    return AlignedSample(draw, corpus) if draw else None


def panel_draw(corpus: Corpus, store: Store, judges: Sequence[Answers]) -> AlignedSample | None:
    """The draw that says how the voters' answers came about, unless they are no sample."""
    voters, paid = [judge for judge in judges if not judge.screens], [judge for judge in judges if judge.paid]
    if not voters or (paid and all(judge.asked.all() for judge in paid)):
        return None
    draw = load_draw("panel", corpus, store)
    if not draw and any(judge.asked.any() for judge in paid):
        draw = neighbours_draw("panel", corpus, store)
    return AlignedSample(draw, corpus) if draw and (paid or not draw.spec.judges) else None


def save_with_answers(draw: AlignedSample, by_row: Sequence[Answers], store: Store, buying: bool = False) -> None:
    voters = [judge.take(draw.corpus.labels.rows) for judge in by_row if not judge.screens]
    save_draw(draw.keeping(voters, buying), draw.corpus.owner, store)


def retire_panel_draw(corpus: Corpus, store: Store) -> None:
    """After a run over every row nothing is left to estimate, provided that the draw's own judges were in it."""
    panel = {judge.name for judge in corpus.config.judges if judge.role == "voter"}
    draw = load_draw("panel", corpus, store)
    if panel and draw and panel >= set(draw.spec.judges):
        store.delete(f"draws/panel/{corpus.owner}")
