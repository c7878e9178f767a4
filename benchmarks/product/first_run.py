"""A first run on seven corpora, beside cleanlab: python -m benchmarks.product.first_run DATA

Scores are kept in benchmarks/product/out, so a second run is quick. Needs the `bench` extra.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

from benchmarks.common import data_folder, timed
from benchmarks.corpora import NAMES, Referenced, referenced
from casekit.evidence.loading import read_evidence
from casekit.quality.label_features import P_WRONG, Feature
from casekit.store.store import Store

OUT = Path(__file__).parent / "out"
RANKING_FEATURES = [Feature.PROXY_AGAINST, Feature.OUT_OF_SAMPLE_FOR, Feature.RIVAL_LEAD]

# A corpus's `LabelFeatures.values`, and which labels the reference rejects, on the rows that it covers.
Case = tuple[np.ndarray, np.ndarray]


def figures(corpus: Referenced, out: Path) -> dict[str, float]:
    study = corpus.study(out)
    study.judge()
    rows = study.rows()
    referenced_rows = corpus.known
    wrong = corpus.wrong
    verdict = rows["verdict"].to_numpy()
    flagged = referenced_rows & (verdict == "unsupported")
    return {
        "average precision": average_precision_score(wrong[referenced_rows], -rows["support"][referenced_rows]),
        "reference": wrong[referenced_rows].mean(),
        "flagged": flagged.sum(),
        "flagged and wrong": (flagged & wrong).sum(),
        "wrong": wrong.sum(),
        "wrong but supported": (verdict[wrong] == "supported").mean(),
        "undecided": (verdict == "undecided").mean(),
    }


def cleanlab_support(corpus: Referenced, out: Path) -> np.ndarray:
    folder = out / corpus.name
    if not (folder / "cleanlab.csv").exists():
        corpus.frame[["text", "label"]].to_csv(folder / "rows.csv", index=False)
        script = Path(__file__).with_name("cleanlab_pipeline.py")
        timed([sys.executable, "-W", "ignore", script, "rows.csv", "cleanlab.csv"], folder, statuses=[0])
    return pd.read_csv(folder / "cleanlab.csv")["support"].to_numpy()


def ranking_weights(cases: list[Case]) -> np.ndarray:
    """Logistic regression on RANKING_FEATURES. Each corpus has its own intercept and the same weight of errors."""
    corpus = np.repeat(np.arange(len(cases)), [len(wrong) for _, wrong in cases])
    intercepts = 10 * np.eye(len(cases))[corpus]  # large, so that the penalty hardly holds them back
    features = np.hstack([np.vstack([values[:, RANKING_FEATURES] for values, _ in cases]), intercepts])
    weight = np.array([100 / wrong.sum() for _, wrong in cases])[corpus]
    model = LogisticRegression(C=3, solver="newton-cholesky")
    return model.fit(features, np.concatenate([wrong for _, wrong in cases]), weight).coef_[0, : -len(cases)]


def calibration(cases: list[Case], weights: np.ndarray) -> tuple[float, float, float]:
    """The scale of the ranking `weights`, the weight of crowding, and the one intercept that all corpora share.

    This is Platt scaling with crowding as a second input. Each corpus counts equally, so the mean p_wrong over
    corpora equals the references' mean rate.
    """
    values, wrong = (np.concatenate(arrays) for arrays in zip(*cases, strict=True))
    features = np.column_stack([values[:, RANKING_FEATURES] @ weights, values[:, Feature.CROWDING]])
    rows = np.array([len(case_values) for case_values, _ in cases])
    weight = np.repeat(rows.mean() / rows, rows)
    model = LogisticRegression(C=1e6, solver="newton-cholesky").fit(features, wrong, weight)  # all but unpenalised
    scale, crowding = model.coef_[0]
    return float(scale), float(crowding), float(model.intercept_[0])


def coefficients(cases: list[Case]) -> pd.DataFrame:
    """The five coefficients of p_wrong as fitted to `cases`, beside those that casekit ships."""
    weights = ranking_weights(cases)
    scale, crowding, intercept = calibration(cases, weights)
    columns = {
        "for ranking": [*weights, np.nan, np.nan, np.nan],
        "calibrated": [*(scale * weights), crowding, intercept, scale],
        "shipped": [*P_WRONG.weights, P_WRONG.intercept, np.nan],
    }
    return pd.DataFrame(columns, index=[*(feature.name.lower() for feature in Feature), "intercept", "scale"])


if __name__ == "__main__":
    corpora = [referenced(name, data_folder()) for name in NAMES]
    table = pd.DataFrame({corpus.name: figures(corpus, OUT) for corpus in corpora})
    cases = []
    for corpus in corpora:
        features = read_evidence(corpus.study(OUT).corpus, Store(OUT / corpus.name / ".casekit")).proxy_model.features
        cases.append((features.values[corpus.known], corpus.wrong[corpus.known]))
    for i, (corpus, (values, wrong)) in enumerate(zip(corpora, cases, strict=True)):
        left_out = values[:, RANKING_FEATURES] @ ranking_weights(cases[:i] + cases[i + 1 :])
        table.loc["left out", corpus.name] = average_precision_score(wrong, left_out)
        table.loc["cleanlab", corpus.name] = average_precision_score(
            wrong, -cleanlab_support(corpus, OUT)[corpus.known]
        )
    print(table.assign(mean=table.mean(axis=1)).round(3).to_string())
    four = table.iloc[:, :4].sum(axis=1)
    print(f"First four: {four['flagged and wrong'] / four['flagged']:.0%} of flags are right", end=", ")
    print(f"and they are {four['flagged and wrong'] / four['wrong']:.0%} of the wrong labels.")
    print("Coefficients fitted to all seven:")
    print(coefficients(cases).round(2).to_string(na_rep=""))
