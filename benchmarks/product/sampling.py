"""The interval's width and coverage on seven corpora: python -m benchmarks.product.sampling DATA

Each is cut down to the rows that have a reference, which stands in for the reviewer. The doubt is the whole corpus's.
"""

from collections import defaultdict

import numpy as np
import pandas as pd

import casekit
from benchmarks.common import data_folder
from benchmarks.corpora import NAMES, Referenced, referenced
from benchmarks.product.first_run import OUT
from benchmarks.product.stand_in import StandIn
from casekit.stats.intervals import wilson

SEEDS = 300
ANSWERS = 100
COUNTS = [30, ANSWERS, 200, 400]  # for a tenth of the seeds, the width is taken at each


def figures(corpus: Referenced, p_wrong: np.ndarray, seeds: int = SEEDS) -> dict[str, float]:
    """Beside Wilson's interval on plain random samples of as many rows. `p_wrong` is for every row of the corpus."""
    frame = corpus.frame[corpus.known]
    wrong = corpus.wrong[corpus.known]
    classes = sorted({*frame["label"], *(name for names in frame["reference"] for name in names)})
    labelled = casekit.from_frame(frame, classes=classes, judges=[]).corpus
    rates = []
    reference = frame.groupby("text")["reference"].transform("first").tolist()  # one answer settles a text's copies
    truth = np.mean([label not in fitting for label, fitting in zip(frame["label"], reference, strict=True)])
    widths = defaultdict(list)
    for seed in range(seeds):
        reviewer = StandIn(labelled, p_wrong[corpus.known], reference, seed)
        for count in COUNTS if seed < seeds // 10 else [ANSWERS]:
            reviewer.measure(count - len(reviewer.reviews))
            widths[count].append(reviewer.rate.width)
            if count == ANSWERS:
                rates.append((reviewer.rate.low, reviewer.rate.high))
    low, high = np.array(rates).T
    plain = np.random.default_rng(0).hypergeometric(wrong.sum(), (~wrong).sum(), ANSWERS, 20_000) / ANSWERS
    plain_low, plain_high = wilson(plain, ANSWERS)
    return {
        "rows": len(frame),
        "truth": truth,
        "coverage": np.mean((low <= truth + 1e-9) & (truth - 1e-9 <= high)),
        "width": np.mean(high - low),
        "plain width": np.mean(plain_high - plain_low),
        "ratio": np.mean(high - low) / np.mean(plain_high - plain_low),
        **{f"width at {count}": np.mean(at_count) for count, at_count in widths.items()},
    }


def screened(corpus: Referenced) -> np.ndarray:
    study = corpus.study(OUT)
    study.judge()
    return 1 - study.rows()["support"].to_numpy()


if __name__ == "__main__":
    corpora = (referenced(name, data_folder()) for name in NAMES)
    table = pd.DataFrame({corpus.name: figures(corpus, screened(corpus)) for corpus in corpora})
    print(table.assign(mean=table.mean(axis=1)).round(3).to_string())
