"""What training on casekit's targets gains, with no key: python -m benchmarks.product.targets DATA

Repeated, paired cross-validation. casekit is told each fold's split, and so learns nothing from its test labels. A
prediction is right if the reference accepts it. Run `first_run` before it, for the scores. Needs the `bench` extra.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from cleanlab.classification import CleanLearning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedKFold

import casekit
from benchmarks.common import data_folder
from benchmarks.corpora import NAMES, Referenced, referenced
from benchmarks.product.first_run import OUT
from casekit.quality.out_of_sample import unit_vectors

FOLDS = 3
REPEATS = 2


def classifier() -> LogisticRegression:
    return LogisticRegression(C=10, max_iter=200, tol=1e-3)


def fit_to_targets(x: Any, targets: np.ndarray, weight: np.ndarray | None = None) -> LogisticRegression:
    """A row counts once for each of its classes, at that class's share. This is cross-entropy on soft targets."""
    rows, classes = targets.nonzero()
    share = targets[rows, classes] / targets.sum(axis=1)[rows]
    return classifier().fit(x[rows], classes, share * (1 if weight is None else weight[rows]))


def clean_learning(x: Any, y: np.ndarray, test: Any) -> np.ndarray:
    """It needs its classes numbered without gaps, and a row of each in every one of its folds."""
    kept = np.bincount(y)[y] >= FOLDS
    classes, numbered = np.unique(y[kept], return_inverse=True)
    model = CleanLearning(classifier(), cv_n_folds=FOLDS, seed=0, find_label_issues_kwargs={"n_jobs": 1})
    return classes[model.fit(x[kept], numbered).predict(test)]


def accuracies(corpus: Referenced) -> Iterator[dict[str, Any]]:
    whole = corpus.study(OUT)
    frame = corpus.frame
    whole.judge()
    embeddings = unit_vectors(whole._workspace.evidence().proxy_model.out_of_sample.embeddings)
    names = whole.corpus.rubric.names
    acceptable = np.array([[name in (reference or ()) for name in names] for reference in frame["reference"]])
    for fold, (train, test) in enumerate(RepeatedKFold(n_splits=FOLDS, n_repeats=REPEATS, random_state=0).split(frame)):
        split = frame[["text", "label"]].assign(split=np.where(frame.index.isin(test), "test", "train"))
        study = casekit.from_frame(split, OUT / corpus.name, columns={"split": "split"}, **corpus.settings)
        default, soft = (study.export_targets(soft=soft).frame.iloc[train] for soft in (False, True))
        y = whole.corpus.labels.code[train]
        test = test[corpus.known[test]]
        recipes = {
            "raw": (np.eye(len(names))[y], None),
            "default": (np.stack(default["targets"]), None),
            "weight": (np.stack(default["targets"]), default["weight"].to_numpy()),
            "soft": (np.stack(soft["targets"]), None),
        }
        words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True).fit(frame["text"].iloc[train])
        for model, x in {"TF-IDF": words.transform(frame["text"]), "embeddings": embeddings}.items():
            predicted = {name: fit_to_targets(x[train], *recipe).predict(x[test]) for name, recipe in recipes.items()}
            predicted["CleanLearning"] = clean_learning(x[train], y, x[test])
            right = {name: 100 * acceptable[test, classes].mean() for name, classes in predicted.items()}
            yield {"corpus": corpus.name, "model": model, "fold": fold, **right}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    runs = pd.DataFrame(run for name in NAMES for run in accuracies(referenced(name, data_folder())))
    runs = runs.set_index(["model", "corpus", "fold"])
    gains = (
        runs.drop(columns="raw")
        .sub(runs["raw"], axis=0)
        .assign(raw=runs["raw"])
        .groupby(["model", "corpus"], sort=False)
    )
    print(
        "Accuracy on raw labels, and gains over it, in points:",
        gains.mean().sort_index(level=0, sort_remaining=False).round(1),
        sep="\n",
    )
    print("Standard deviation of the gains over folds:", gains.std().round(1), sep="\n")
    print(gains.mean().groupby("model").mean().round(2), gains.mean().mean().round(2), sep="\n")
