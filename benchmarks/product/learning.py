"""What a reviewer's answers buy: python -m benchmarks.product.learning DATA

Each corpus's reference stands in for the reviewer. Run `first_run` before it, for the scores and cleanlab's order.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from benchmarks.common import data_folder
from benchmarks.corpora import NAMES, Referenced, referenced
from benchmarks.product.first_run import OUT, cleanlab_support
from benchmarks.product.stand_in import StandIn
from casekit.evidence.evidence import Evidence
from casekit.evidence.loading import read_evidence
from casekit.review.queues.worst import worst_labels
from casekit.store.store import Store

DRAWS = 10
ANSWERS = 150


def stand_in(start: Evidence, corpus: Referenced, seed: int = 0) -> StandIn:
    return StandIn(start.corpus, start.witnesses.for_sampling, corpus.frame["reference"].tolist(), seed)


def ranking(start: Evidence, corpus: Referenced) -> dict[str, float]:
    """Average precision on the rows that were not answered, before and after."""
    figures = []
    wrong = corpus.wrong
    for seed in range(DRAWS):
        reviewer = stand_in(start, corpus, seed)
        reviewer.measure(int(ANSWERS / corpus.known.mean()))  # it skips the rows that have no reference
        after = replace(start, people=reviewer.people, queue=reviewer.review)
        others = corpus.known & ~after.answered.by_people
        figures.append([average_precision_score(wrong[others], -at.shown.support[others]) for at in (start, after)])
    return dict(zip(["precision before", "precision after"], np.mean(figures, axis=0), strict=True))


def wrong_labels_found(start: Evidence, corpus: Referenced) -> dict[str, float]:
    """Among the rows that have a reference."""
    reviewer = stand_in(start, corpus)
    wrong = corpus.wrong
    known = corpus.known
    theirs = wrong[known][np.argsort(cleanlab_support(corpus, OUT)[known])]
    figures = {}
    for read in range(10, 201, 10):
        queue = worst_labels(replace(start, people=reviewer.people, queue=reviewer.review))
        reviewer.decide(queue[known[queue]][:10])
        if read in (50, 200):
            rejected = sum(review.label not in review.accepted for review in reviewer.reviews)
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
        table[corpus.name] = ranking(start, corpus) | wrong_labels_found(start, corpus)
    print(pd.DataFrame(table).round(3).to_string())
    print("Mean after, on the four:", round(pd.DataFrame(table).loc["precision after"].iloc[[0, 1, 4, 5]].mean(), 3))
