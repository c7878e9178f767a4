"""The local judge on 20,000 texts in 10,000 classes: python -m benchmarks.product.many_classes DATA

Each class is named by three of Banking77's words, and each text holds two of its class's among six others.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import casekit
from benchmarks.common import CASEKIT, data_folder, timed

TEXTS = 20_000
CLASSES = 10_000


def write_corpus(folder: Path, words: np.ndarray) -> None:
    rng = np.random.default_rng(0)
    names = np.array([rng.choice(words, 3, replace=False) for _ in range(CLASSES)])
    labels = rng.integers(CLASSES, size=TEXTS)
    texts = [" ".join(["the", *rng.permutation([*names[k][:2], *rng.choice(words, 6)]), "is in it"]) for k in labels]
    codes = np.array([f"C{k:04}" for k in range(CLASSES)])
    pd.DataFrame({"text": texts, "label": codes[labels]}).to_csv(folder / "rows.csv", index=False)
    pd.DataFrame({"code": codes, "name": map(" ".join, names)}).to_csv(folder / "codebook.csv", index=False)
    (folder / "corpus.yaml").write_text("data: rows.csv\nrubric: codebook.csv\nstrip: {}\n")


if __name__ == "__main__":
    banking = casekit.read_table(data_folder() / "banking77/test.csv", ["text"])["text"]
    with TemporaryDirectory() as scratch:
        write_corpus(Path(scratch), np.unique(banking.str.lower().str.findall("[a-z]{4,}").explode().dropna()))
        print("judge: {:.0f} s, {:.1f} GB".format(*timed([*CASEKIT, "judge"], Path(scratch))))
