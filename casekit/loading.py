"""From the store to the evidence that results are computed from. Nothing here writes."""

import json
from collections.abc import Sequence

import numpy as np

from casekit.analysis.answers import Answers
from casekit.corpus.corpus import Corpus
from casekit.judges.protocol import judges_of
from casekit.results.evidence import Evidence
from casekit.results.history import History
from casekit.results.panel import Panel
from casekit.results.review import PeoplesReview
from casekit.results.screening import Screening
from casekit.sampling.design import Design, load_design
from casekit.sampling.kept_sets import KeptSets
from casekit.store.store import Store


def read_answers(corpus: Corpus, store: Store) -> list[Answers]:
    """Each judge's, by row."""
    return [judge.answers(corpus, store) for judge in judges_of(corpus)]


def read_evidence(corpus: Corpus, store: Store, only: Sequence[str] = ()) -> Evidence:
    """`only` names the judges that are heard, if not all."""
    judges_of(corpus, only)  # refuses an unknown name
    by_row, history = read_answers(corpus, store), History.of(corpus, store.corrections())
    panel = read_panel(corpus, store, by_row, history, only)
    reviews = store.reviews()
    review = PeoplesReview.of(corpus, reviews, load_design("review", corpus, store, borrow=bool(reviews)))

    chosen_first = sorted(by_row, key=lambda judge: bool(only) and judge.name not in only)
    screen = next((judge for judge in chosen_first if judge.screens and judge.asked[: len(corpus)].all()), None)
    heard = {judge.name for judge in panel.certification.heard}
    flagging = [judge.take(corpus.labels.rows) for judge in by_row if judge.screens and judge.name in heard]
    relabelled = history.relabelled(corpus, reviews, [panel.frame, review.frame])
    return Evidence(corpus, panel, Screening(corpus, screen, flagging, relabelled), review, _reasons(corpus, store))


def read_panel(
    corpus: Corpus,
    store: Store,
    by_row: Sequence[Answers],
    history: History,
    only: Sequence[str] = (),
    design: Design | None = None,
) -> Panel:
    """Under the stored design, unless another is given."""
    design = _panel_design(corpus, store, by_row) if design is None else design
    kept = {judge.name: sets for judge in by_row if design and (sets := KeptSets.load(judge.name, store))}
    return Panel(corpus, by_row, design, kept, history, only)


def paid_judges(design: Design) -> set[str]:
    """Those who were paid for the sample alone. A panel's batch is their names."""
    return {name for batch in design.batches for name in json.loads(batch)}


def _panel_design(corpus: Corpus, store: Store, judges: Sequence[Answers]) -> Design:
    """The design that says how the voters' answers came about; an empty one if they are no sample."""
    paid = [judge for judge in judges if judge.paid]
    if all(judge.screens for judge in judges) or (paid and all(judge.asked.all() for judge in paid)):
        return Design("panel")
    design = load_design("panel", corpus, store, borrow=any(judge.asked.any() for judge in paid))
    return design if paid or not paid_judges(design) else Design("panel")


def _reasons(corpus: Corpus, store: Store) -> np.ndarray | None:
    """For each label, the first explanation that any judge has given."""
    by_judge = [reasons for judge in judges_of(corpus) if (reasons := judge.reasons(corpus, store)) is not None]
    return np.select([reasons != "" for reasons in by_judge], by_judge, "") if by_judge else None
