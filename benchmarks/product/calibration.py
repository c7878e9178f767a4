"""p_wrong and `fix --accept panel` with real models as the panel: python -m benchmarks.product.calibration DATA

Each corpus gets the panel weights that were fitted to the other four. Its reference stands in for the reviewer.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

from benchmarks.common import data_folder
from benchmarks.corpora import Referenced
from benchmarks.panels import JUDGES, with_panel
from benchmarks.product.first_run import OUT
from benchmarks.product.stand_in import StandIn
from casekit.evidence.corrections import corrections
from casekit.evidence.evidence import Evidence
from casekit.evidence.loading import read_evidence
from casekit.quality.witnesses import WITNESSES, Witness
from casekit.sampling.survey import expected_width
from casekit.stats.sets import at
from casekit.store.store import Store

DRAWS = 60
ANSWERS = 100


def judged(corpus: Referenced, out: Path) -> Evidence:
    study = corpus.study(out)
    study.judge()
    return read_evidence(study.corpus, Store(out / corpus.name / ".casekit"))


def fitted_weights(cases: Sequence[tuple[Referenced, Evidence]]) -> np.ndarray:
    """Logistic regression on each Witness, in which every corpus counts the same."""
    values = []
    wrong = []
    weight = []
    for corpus, evidence in cases:
        prior = evidence.witnesses.prior
        values.append(prior.values[prior.voted, : len(Witness)])
        wrong.append(corpus.wrong[prior.voted])
        weight.append(np.full(prior.voted.sum(), 1000 / prior.voted.sum()))
    model = LogisticRegression(C=10, fit_intercept=False, solver="newton-cholesky")
    return model.fit(*map(np.concatenate, (values, wrong, weight))).coef_[0]


def wrong_after_fix(corpus: Referenced, evidence: Evidence) -> float:
    """Over the number before."""
    wrong = corpus.wrong
    names = evidence.corpus.rubric.names
    for row, [after] in corrections(evidence, accept_panel=True).classes.items():
        wrong[row] = names[after] not in corpus.frame["reference"][row]
    return wrong.sum() / corpus.wrong.sum()


def best_single_witness(corpus: Referenced, evidence: Evidence) -> float:
    codes = evidence.corpus.labels.code
    scores = [evidence.witnesses.local.log_odds, 1 - np.nan_to_num(evidence.panel.votes.support, nan=1)]
    scores += [1 - at(judge.accept, codes) for judge in evidence.panel.voters]
    return max(average_precision_score(corpus.wrong, score) for score in scores)


def with_no_answers(corpus: Referenced, evidence: Evidence) -> dict[str, float]:
    return {
        "best witness": best_single_witness(corpus, evidence),
        "precision": average_precision_score(corpus.wrong, evidence.model.p_wrong),
        "wrong after fix": wrong_after_fix(corpus, evidence),
    }


def with_answers(corpus: Referenced, start: Evidence, seed: int) -> dict[str, float]:
    """Precision and the Brier score are on the rows that were not answered."""
    reviewer = StandIn(start.corpus, start.witnesses.for_sampling, corpus.frame["reference"].tolist(), seed)
    reviewer.measure(ANSWERS)
    evidence = replace(start, people=reviewer.people, queue=reviewer.review)
    others = ~evidence.answered.by_people
    truth = corpus.wrong.mean()
    wrong = corpus.wrong[others]
    p_wrong = evidence.model.p_wrong[others]
    rate = evidence.review.overall.unsupported
    return {
        "precision, after": average_precision_score(wrong, p_wrong),
        "wrong after fix, after": wrong_after_fix(corpus, evidence),
        "Brier score": np.mean((p_wrong - wrong) ** 2),
        "width over plain": rate.width / expected_width(truth, len(others), ANSWERS),
        "covered": rate.low <= truth <= rate.high,
    }


def figures(corpus: Referenced, evidence: Evidence, weights: Sequence[float], draws: int) -> dict[str, float]:
    evidence = replace(evidence, witnesses=replace(evidence.witnesses, panel_weights=weights))
    after = pd.DataFrame([with_answers(corpus, evidence, seed) for seed in range(draws)])
    return with_no_answers(corpus, evidence) | after.mean().to_dict()


if __name__ == "__main__":
    cases = [(corpus, judged(corpus, OUT)) for corpus in (with_panel(name, data_folder()) for name in JUDGES)]
    table = pd.DataFrame(
        {name: figures(*cases[i], fitted_weights(cases[:i] + cases[i + 1 :]), DRAWS) for i, name in enumerate(JUDGES)}
    )
    print(table.assign(**{"mean of four": table.iloc[:, :4].mean(axis=1)}).round(3).to_string())
    print("Weights fitted to all five:", fitted_weights(cases).round(2), "shipped:", WITNESSES.panel_weights)
