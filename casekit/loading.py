"""From the store to the evidence that results are computed from. Nothing here writes."""

from collections.abc import Sequence

import numpy as np

from casekit.analysis.answers import Answers
from casekit.corpus.corpus import Corpus
from casekit.judges.people import People
from casekit.judges.protocol import judges_of
from casekit.results.evidence import Evidence
from casekit.results.panel import Panel
from casekit.results.screening import Screening
from casekit.sampling import storage
from casekit.store.store import Store


def read_answers(corpus: Corpus, store: Store) -> list[Answers]:
    """Each judge's, by row."""
    return [judge.answers(corpus, store) for judge in judges_of(corpus)]


def read_evidence(corpus: Corpus, store: Store, only: Sequence[str] = ()) -> Evidence:
    """`only` names the judges that are heard, if not all."""
    judges_of(corpus, only)  # refuses an unknown name
    by_row = read_answers(corpus, store)
    by_label = [judge.take(corpus.labels.rows) for judge in by_row]
    panel = Panel(corpus, by_label, storage.panel_draw(corpus, store, by_label), only)

    chosen_first = sorted(by_row, key=lambda judge: bool(only) and judge.name not in only)
    screen = next((judge for judge in chosen_first if judge.screens and judge.asked[: len(corpus)].all()), None)
    flagging = [judge for judge in panel.certification.heard if judge.screens]

    people = People(store.reviews(), corpus)
    review_draw = storage.review_draw(corpus, store, has_answers=bool(people))
    return Evidence(corpus, panel, Screening(corpus, screen, flagging), people, review_draw, _reasons(corpus, store))


def _reasons(corpus: Corpus, store: Store) -> np.ndarray | None:
    """For each label, the first explanation that any judge has given."""
    by_judge = [reasons for judge in judges_of(corpus) if (reasons := judge.reasons(corpus, store)) is not None]
    return np.select([reasons != "" for reasons in by_judge], by_judge, "") if by_judge else None
