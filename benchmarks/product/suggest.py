"""Suggestions for held-out texts, and their promise: python -m benchmarks.product.suggest DATA [NAME ...]

Embeddings are kept in benchmarks/product/out, so a second run is quick. fastText is compared if it is installed.
"""

import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binom
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_union

import casekit
from benchmarks.common import data_folder
from benchmarks.product.classifications import job_ads
from casekit.suggest.promise import RISK

OUT = Path(__file__).parent / "out" / "suggest"
NAMES = ["Banking77", "Gainesville", "Konstanz", "MSHA", "JobAds"]
HELD_OUT = 0.3
SPLITS = 10
COMPARED_SPLITS = 2  # the baselines are slow with hundreds of classes
LIMITS = (0.05, 0.1, 0.2)
MANY_TEXTS = 100_000


def labelled(name: str, data: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The office's own labels, without catch-alls, and with a `date` where the file has one; and the class list."""
    if name == "JobAds":
        return job_ads(data), {"rubric": str(data / "classifications/kzis.tsv"), "strip": False}
    file, names = {
        "Banking77": ("banking77/test.csv", {"category": "label"}),
        "Gainesville": ("portals/gainesville.csv", {"description": "text", "request_type": "label", "created": "date"}),
        "Konstanz": ("konstanz/reports.csv", {}),
        "MSHA": ("msha/injuries.csv", {}),
    }[name]
    frame = casekit.read_table(data / file).rename(columns=names).filter(["text", "label", "date"])
    frame = frame[(frame["text"].str.strip() != "") & ~frame["label"].isin(["", "Other", "Hinweise"])]
    frame = frame.assign(label=frame["label"].groupby(frame["label"].str.lower().str.strip()).transform("first"))
    return frame.reset_index(drop=True), {"classes": sorted(set(frame["label"]))}


def study_of(name: str, train: pd.DataFrame, settings: dict[str, Any]) -> casekit.Study:
    """With an empty store, so that the local judge is fitted to these rows alone."""
    for path in (OUT / name / ".casekit").glob("store.sqlite*"):
        path.unlink()
    return casekit.from_frame(train, OUT / name, **settings)


def outcome(study: casekit.Study, test: pd.DataFrame) -> dict[str, float]:
    figures = {}
    for limit in LIMITS:
        result = study.suggest(test["text"], max_error=limit)
        rubric = study.corpus.rubric
        wrong = rubric.codes(result.frame["suggested"]) != rubric.codes(test["label"])
        auto = (result.frame["route"] == "auto").to_numpy()
        figures[f"auto {limit:.0%}"] = auto.mean()
        figures[f"wrong {limit:.0%}"] = wrong[auto].mean() if auto.any() else np.nan
        figures[f"over {limit:.0%}"] = binom.sf(wrong[auto].sum() - 1, auto.sum(), limit) <= RISK
    return {"accuracy": 1 - wrong.mean(), "as it said": result.accuracy, **figures, "drifted": result.drifted}


def tfidf(train: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    """Its threshold for 5% is chosen with hindsight, on the held-out rows themselves."""
    vectoriser = make_union(
        TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), max_features=15_000, sublinear_tf=True),
    )
    model = LogisticRegression(C=30, max_iter=200).fit(vectoriser.fit_transform(train["text"]), train["label"])
    probabilities = model.predict_proba(vectoriser.transform(test["text"]))
    wrong = model.classes_[probabilities.argmax(axis=1)] != test["label"].to_numpy()
    counts = np.arange(1, len(test) + 1)
    within = np.cumsum(wrong[np.argsort(-probabilities.max(axis=1))]) <= LIMITS[0] * counts
    return {"TF-IDF": 1 - wrong.mean(), "TF-IDF auto 5%": counts[within].max(initial=0) / len(test)}


def fasttext_accuracy(train: pd.DataFrame, test: pd.DataFrame) -> float:
    """Its defaults barely learn from a few thousand rows, so it gets more epochs and a higher rate."""
    import fasttext

    def words(texts: pd.Series) -> list[str]:
        return [" ".join(words) for words in texts.str.lower().str.findall(r"\w+")]

    codes, names = pd.factorize(train["label"])
    with tempfile.TemporaryDirectory() as folder:
        lines = [f"__label__{code} {text}\n" for code, text in zip(codes, words(train["text"]), strict=True)]
        (path := Path(folder) / "train.txt").write_text("".join(lines), "utf-8")
        model = fasttext.train_supervised(str(path), epoch=50, lr=0.7, thread=10, verbose=0)
    best = [int(labels[0].removeprefix("__label__")) for labels in model.predict(words(test["text"]))[0]]
    return float((names[best] == test["label"].to_numpy()).mean())


def compare(name: str, data: Path) -> None:
    frame, settings = labelled(name, data)
    study_of(name, frame, settings).suggest([])  # which reads every text once
    runs = []
    for seed in range(SPLITS):
        held = np.random.default_rng(seed).random(len(frame)) < HELD_OUT
        train, test = frame[~held], frame[held]
        runs.append(outcome(study_of(name, train, settings), test))
        if seed < COMPARED_SPLITS:
            runs[-1] |= tfidf(train, test)
            runs[-1] |= {"fastText": fasttext_accuracy(train, test)} if find_spec("fasttext") else {}
    means = {count: pd.DataFrame(runs[:count]).astype(float).mean() for count in (COMPARED_SPLITS, SPLITS)}
    rows = {f"{count} random splits": mean for count, mean in means.items()}

    largest = frame["label"] == frame["label"].mode()[0]
    rows["largest class held back"] = outcome(study_of(name, frame[~held & ~largest], settings), frame[held])
    if "date" in frame:
        latest = frame["date"].rank(pct=True) > 1 - HELD_OUT
        dated = study_of(name, frame[~latest], settings | {"columns": {"time": "date"}})
        rows["by date"] = outcome(dated, frame[latest])
    print(f"{name}, {len(frame):,} rows", pd.DataFrame(rows).astype(float).round(3).to_string(), sep="\n", flush=True)


def times(data: Path) -> None:
    """On texts that no cache has."""
    frame, settings = labelled("Banking77", data)
    study = study_of("Banking77", frame, settings)
    study.suggest("Where is my card?")
    seconds = []
    for text in frame["text"][:100] + " Thanks.":
        start = time.perf_counter()
        study.suggest(text)
        seconds.append(time.perf_counter() - start)
    print(f"One text, from a warm study: a median of {1000 * np.median(seconds):.0f} ms", flush=True)

    many = frame.sample(MANY_TEXTS, replace=True, random_state=0)
    many["text"] += [f" Case {number}." for number in range(MANY_TEXTS)]
    start = time.perf_counter()
    casekit.from_frame(frame, OUT / "Banking77", **settings).suggest(many["text"])
    suggested = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        casekit.from_frame(many, folder, **settings).judge()
    judged = time.perf_counter()
    print(f"{MANY_TEXTS:,} texts: suggest {suggested - start:.1f} s with its fit, judge {judged - suggested:.1f} s")


if __name__ == "__main__":
    for name in sys.argv[2:] or [*NAMES, "times"]:
        times(data_folder()) if name == "times" else compare(name, data_folder())
