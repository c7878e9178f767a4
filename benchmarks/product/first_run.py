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
from casekit.loading import read_panel
from casekit.store.store import Store

OUT = Path(__file__).parent / "out"


def figures(corpus: Referenced, out: Path) -> dict[str, float]:
    study = corpus.study(out)
    run, rows = study.judge(), study.rows()
    known, wrong, verdict = corpus.known, corpus.wrong, rows["verdict"].to_numpy()
    flagged = known & (verdict == "unsupported")
    return {
        "average precision": average_precision_score(wrong[known], -rows["support"][known]),
        "reference": wrong[known].mean(),
        "low": run.unsupported.low,
        "high": run.unsupported.high,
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


def fitted_weights(cases: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Logistic regression on (values, wrong) pairs. Each corpus has its own intercept and the same weight of errors."""
    corpus = np.repeat(np.arange(len(cases)), [len(wrong) for _, wrong in cases])
    features = np.hstack([np.vstack([values for values, _ in cases]), 10 * np.eye(len(cases))[corpus]])
    weight = np.array([100 / wrong.sum() for _, wrong in cases])[corpus]
    model = LogisticRegression(C=3, solver="newton-cholesky")
    return model.fit(features, np.concatenate([wrong for _, wrong in cases]), weight).coef_[0, : -len(cases)]


if __name__ == "__main__":
    corpora = [referenced(name, data_folder()) for name in NAMES]
    table = pd.DataFrame({corpus.name: figures(corpus, OUT) for corpus in corpora})
    cases = []
    for corpus in corpora:
        panel = read_panel(corpus.study(OUT).corpus, Store(OUT / corpus.name / ".casekit"))
        cases.append((panel.label_features.values[corpus.known, :-1], corpus.wrong[corpus.known]))
    for i, (corpus, (values, wrong)) in enumerate(zip(corpora, cases, strict=True)):
        left_out = values @ fitted_weights(cases[:i] + cases[i + 1 :])
        table.loc["left out", corpus.name] = average_precision_score(wrong, left_out)
        table.loc["cleanlab", corpus.name] = average_precision_score(
            wrong, -cleanlab_support(corpus, OUT)[corpus.known]
        )
    print(table.assign(mean=table.mean(axis=1)).round(3).to_string())
    four = table.iloc[:, :4].sum(axis=1)
    print(f"First four: mean width {(four['high'] - four['low']) / 4:.3f}", end="; ")
    print(f"{four['flagged and wrong'] / four['flagged']:.0%} of flags are right", end=", ")
    print(f"and they are {four['flagged and wrong'] / four['wrong']:.0%} of the wrong labels.")
    print("Weights fitted to all seven:", fitted_weights(cases).round(2))
