"""Splitting merged classes again: python -m benchmarks.product.recoding DATA

A corpus's classes are merged, and a mapping splits each merged class into those that it had. Every row then needs a
class, unless its class was left on its own. A simulated sorter answers Sort's sheets, and gives each row its own class.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.feature_extraction.text import TfidfVectorizer

import casekit
from benchmarks.common import data_folder
from benchmarks.corpora import gainesville
from casekit.evidence.workspace import Workspace

OUT = Path(__file__).parent / "out"
SHEETS = 3
SHEET_ROWS = 50


def alike(frame: pd.DataFrame, size: int) -> pd.Series:
    """For each class, its merged one. Those with the most similar words go together, which is the hard case."""
    documents = frame.groupby("truth")["text"].agg(" ".join)
    vectors = TfidfVectorizer(sublinear_tf=True).fit_transform(documents).toarray()
    return pd.Series(fcluster(linkage(vectors, "ward"), size, "maxclust"), documents.index)


def at_random(frame: pd.DataFrame, size: int) -> pd.Series:
    classes = sorted(set(frame["truth"]))
    return pd.Series(np.random.default_rng(0).permutation(len(classes)) % size, classes)


def figures(frame: pd.DataFrame, merged: pd.Series, folder: Path) -> dict[str, float]:
    """Shares of the rows in splits that get their own class. The sorted rows count too."""
    merged = "old " + merged.astype("str")
    folder.mkdir(parents=True, exist_ok=True)
    pd.DataFrame({"category": merged.array, "class": merged.index}).to_csv(folder / "mapping.csv", index=False)
    rows = pd.DataFrame({"text": frame["text"].array, "label": merged[frame["truth"]].array})
    settings = {"classes": list(merged.index), "mapping": "mapping.csv"}
    casekit.from_frame(rows, folder, **settings).judge(refit=True)
    answered = folder.with_name(f"{folder.name}-answered")
    shutil.rmtree(answered, ignore_errors=True)
    shutil.copytree(folder, answered)
    study = casekit.from_frame(rows, answered, **settings)

    corpus = study.corpus
    in_splits = corpus.needing_a_class
    truth = frame["truth"].to_numpy()[corpus.position]
    own = corpus.rubric.codes(pd.Series(truth[in_splits]))
    support = Workspace(settings, answered, frame=rows).evidence().proxy_model.proxy.support[in_splits]
    among_candidates = np.where(corpus.candidates[in_splits].toarray(), support, -1)

    def is_right() -> pd.Series:
        suggested = study.suggest().frame["suggested"]
        return suggested == frame["truth"].to_numpy()[suggested.index]

    found = {
        "rows in splits": len(in_splits),
        "local judge, whole list": (support.argmax(axis=1) == own).mean(),
        "local judge, candidates": (among_candidates.argmax(axis=1) == own).mean(),
        "no answers": is_right().mean(),
    }
    truth_of = dict(zip(corpus.texts["text"], truth, strict=True))
    for number in range(SHEETS):
        path = answered / f"sheet-{number}.csv"
        study.review_out(path, rows=SHEET_ROWS, catch_alls=True)
        sheet = casekit.read_table(path)
        sheet["class 1"] = sheet["text"].map(truth_of).fillna("")
        sheet.to_csv(path, index=False)
        study.review_in(path, reviewer="simulated")
    found[f"after {SHEETS * SHEET_ROWS}"] = is_right().mean()
    return found


if __name__ == "__main__":
    data = data_folder()
    banking = casekit.read_table(data / "banking77/test.csv").rename(columns={"category": "truth"})
    city = gainesville(data).rename(columns={"label": "truth"}).query("truth != 'Other'")
    city = city[city.groupby("truth")["text"].transform("size") >= 10]
    by_case = {}
    for name, frame, size in [("Banking77", banking, 20), ("Gainesville", city, 10)]:
        for merge in (alike, at_random):
            case = f"{name}, {merge.__name__}"
            by_case[case] = figures(frame, merge(frame, size), OUT / f"{name}-recoded")
            print(case, {name: round(float(value), 3) for name, value in by_case[case].items()}, flush=True)
    print(pd.DataFrame(by_case).round(3).to_string())
