"""Leave-one-group-out TF-IDF, against refitting scikit-learn with saga: python -m benchmarks.product.training DATA

Seven groups of 8,000 training and 500 test rows are made from the release's texts. Each row mixes the words of two
texts of one class and one of any class; test rows come from texts that no training row uses.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.common import CASEKIT, data_folder, timed


def write_corpus(release: Path, folder: Path) -> None:
    source = pd.read_csv(release / "data/eval_split.csv")
    rng = np.random.default_rng(0)
    rows = []
    held_out = rng.random(len(source)) < 0.25
    for split, pool, count in (("train", source[~held_out], 8000), ("test", source[held_out], 500)):
        words = [text.split() for text in pool["text"]]
        labels = pool["label"].to_numpy()
        alike = {label: np.flatnonzero(labels == label) for label in set(labels)}
        for group in range(7):
            for i in rng.integers(len(pool), size=count):
                parts = words[i][:12], words[rng.choice(alike[labels[i]])][:8], words[rng.integers(len(pool))][:4]
                text = " ".join(word for part in parts for word in part if rng.random() < 0.8)
                rows.append((f"group {group}", split, labels[i], text or "empty"))
    pd.DataFrame(rows, columns=["group", "split", "label", "text"]).to_csv(folder / "rows.csv", index=False)
    (folder / "corpus.yaml").write_text("data: rows.csv\ncolumns: {group: group, split: split}\nrubric: mc311\n")


def baseline() -> None:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import f1_score
    from sklearn.pipeline import make_pipeline, make_union

    rows = pd.read_csv("rows.csv", keep_default_na=False)
    shared = {"sublinear_tf": True, "min_df": 3, "max_features": 30000}
    test = rows[rows["split"] == "test"].copy()
    for group, own in test.groupby("group"):
        train = rows[(rows["split"] == "train") & (rows["group"] != group)]
        words = TfidfVectorizer(ngram_range=(1, 2), **shared)
        characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), **shared)
        model = LogisticRegression(C=4, class_weight="balanced", solver="saga", random_state=0)
        pipeline = make_pipeline(make_union(words, characters), model).fit(train["text"], train["label"])
        test.loc[own.index, "predicted"] = pipeline.predict(own["text"])
    Path("baseline.txt").write_text(f"{f1_score(test['label'], test['predicted'], average='macro'):.4f}")


if __name__ == "__main__" and sys.argv[1:] == ["--baseline"]:
    baseline()
elif __name__ == "__main__":
    import casekit

    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_corpus(data_folder() / "mc311-release", folder)
        cost = timed([*CASEKIT, "transfer", "--protocol", "cross-group", "--targets", "raw"], folder)
        print(
            "casekit: {:.0f} s, {:.2f} GB, macro-F1 {:.4f}".format(
                *cost, casekit.load(folder).score().models[0].macro_f1
            ),
            flush=True,
        )
        cost = timed([sys.executable, "-W", "ignore", "-m", "benchmarks.product.training", "--baseline"], folder)
        print("scikit-learn: {:.0f} s, {:.2f} GB, macro-F1 {}".format(*cost, (folder / "baseline.txt").read_text()))
