"""What a reviewer's answers buy: python -m benchmarks.product.learning DATA

Each corpus's reference stands in for the reviewer. Run `first_run` before it, for the scores and cleanlab's order.
"""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from benchmarks.common import data_folder
from benchmarks.corpora import NAMES, Referenced, referenced
from benchmarks.product.first_run import OUT, cleanlab_support
from casekit.judges.people import People
from casekit.loading import read_evidence
from casekit.results.evidence import Evidence
from casekit.review import drawing, queues
from casekit.sampling.aligned import AlignedSample
from casekit.store.store import Review, Store

DRAWS, ANSWERS = 10, 150


class Reviewer:
    """Answers in memory, as the page would store them."""

    def __init__(self, evidence: Evidence, reference: list[list[str] | None]) -> None:
        self.evidence, self.reference, self.reviews = evidence, reference, []

    def draw(self, size: int, seed: int) -> "Reviewer":
        draw = drawing.review_draw(self.evidence, seed).grown(size, seed)
        self.evidence = replace(self.evidence, review_draw=AlignedSample(draw, self.evidence.corpus))
        return self

    def measure(self, answers: int) -> None:
        self._answer(queues.measure_queue(self.evidence), answers, blind=True)

    def fix(self, answers: int) -> None:
        self._answer(queues.fix_queue(self.evidence, len(self.reference)), answers, blind=False)

    def _answer(self, queue: np.ndarray, answers: int, blind: bool) -> None:
        corpus, names = self.evidence.corpus, self.evidence.corpus.rubric.names
        for row in [row for row in queue if self.reference[row] is not None][:answers]:
            label, right = names[corpus.labels.code[row]], self.reference[row]
            chosen = right if blind else [label] if label in right else right[:1]
            offered = json.dumps(names if blind else [label, *chosen])
            self.reviews.append(
                Review("reference", int(corpus.source_keys[row]), json.dumps(chosen), offered, "", blind)
            )
        self.evidence = replace(self.evidence, people=People(self.reviews, corpus))


def ranking(start: Evidence, corpus: Referenced) -> dict[str, float]:
    """Average precision on the rows that were not answered, before and after."""
    figures, wrong = [], corpus.wrong
    for seed in range(DRAWS):
        reviewer = Reviewer(start, corpus.frame["reference"].tolist()).draw(
            int(1.3 * ANSWERS / corpus.known.mean()), seed
        )
        reviewer.measure(ANSWERS)
        others = corpus.known & ~reviewer.evidence.answered.by_people
        figures.append(
            [average_precision_score(wrong[others], -at.shown.support[others]) for at in (start, reviewer.evidence)]
        )
    return dict(zip(["precision before", "precision after"], np.mean(figures, axis=0), strict=True))


def widths(start: Evidence, corpus: Referenced) -> dict[str, float]:
    """Where the reference covers only some rows, those answered are still a fair sample, but a thinner one."""
    figures = {answers: [] for answers in (30, 100, 200, 400)}
    for seed in range(DRAWS):
        reviewer = Reviewer(start, corpus.frame["reference"].tolist()).draw(int(480 / corpus.known.mean()), seed)
        for answers, widths in figures.items():
            reviewer.measure(answers - len(reviewer.reviews))
            widths.append(reviewer.evidence.review.survey.overall.unsupported.width)
    return {f"width at {answers}": np.mean(widths) for answers, widths in figures.items()}


def wrong_labels_found(start: Evidence, corpus: Referenced) -> dict[str, float]:
    """Among the rows that have a reference."""
    reviewer, wrong, known = Reviewer(start, corpus.frame["reference"].tolist()), corpus.wrong, corpus.known
    theirs, figures = wrong[known][np.argsort(cleanlab_support(corpus, OUT)[known])], {}
    for read in range(10, 201, 10):
        reviewer.fix(10)
        if read in (50, 200):
            rejected = sum(
                json.loads(review.offered)[0] not in json.loads(review.labels) for review in reviewer.reviews
            )
            figures |= {
                f"{read} read": rejected,
                f"{read}, cleanlab": theirs[:read].sum(),
                f"{read}, random": read * wrong[known].mean(),
            }
    return figures


if __name__ == "__main__":
    table = {}
    for corpus in (referenced(name, data_folder()) for name in NAMES):
        study = corpus.study(OUT)
        study.judge()
        start = read_evidence(study.corpus, Store(OUT / corpus.name / ".casekit"))
        table[corpus.name] = ranking(start, corpus) | widths(start, corpus) | wrong_labels_found(start, corpus)
    print(pd.DataFrame(table).round(3).to_string())
    print("Mean after, on the four:", round(pd.DataFrame(table).loc["precision after"].iloc[[0, 1, 4, 5]].mean(), 3))
