"""Cleaning a file with `judge --worst`: python -m benchmarks.product.worst_first DATA

The reference is the panel, so only rows that have one can be asked. The 100 random rows are left aside.
Run `first_run` before it, for the scores and cleanlab's order.
"""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import casekit
from benchmarks.common import data_folder
from benchmarks.corpora import NAMES, Referenced, referenced
from benchmarks.product.first_run import OUT, cleanlab_support
from casekit.evidence.loading import read_evidence
from casekit.store.store import Store

FOUND = 0.8


def share_to_ask(wrong_in_order: np.ndarray) -> float:
    return (np.argmax(np.cumsum(wrong_in_order) >= FOUND * wrong_in_order.sum()) + 1) / len(wrong_in_order)


def figures(corpus: Referenced, folder: Path) -> dict[str, float]:
    """Two runs for a quarter of the rows each, and a third for the rest."""
    shutil.copytree(OUT / corpus.name / ".casekit", folder / ".casekit")
    sets = corpus.frame["reference"].map(lambda names: "" if names is None else json.dumps(list(names)))
    settings = corpus.settings | {"judges": ["local", {"name": "reference", "column": "reference"}]}
    study = casekit.from_frame(corpus.frame[["text", "label"]].assign(reference=sets), folder, **settings)
    quarter = int(corpus.known.sum() / 4)
    wrong = corpus.wrong
    after_one = study.judge(worst=quarter).worst_first
    study.judge(worst=quarter)
    study.judge(worst=len(wrong))

    active = read_evidence(study.corpus, Store(folder / ".casekit")).panel.design.active.texts
    turn = pd.Index(active).get_indexer(study.corpus.source_keys)
    rows = np.flatnonzero((turn >= 0) & corpus.known)
    orders = {"casekit": turn, "cleanlab": cleanlab_support(corpus, OUT)}
    shares = {name: share_to_ask(wrong[rows[np.argsort(order[rows])]]) for name, order in orders.items()}
    shuffles = np.random.default_rng(1)
    shares["random"] = np.mean([share_to_ask(shuffles.permutation(wrong[rows])) for _ in range(100)])
    left = {"left, said": after_one.left, "left, true": wrong.sum() - after_one.found}
    return shares | (left if corpus.known.all() else {})


if __name__ == "__main__":
    by_corpus = {}
    for name in NAMES:
        with TemporaryDirectory() as folder:
            by_corpus[name] = figures(referenced(name, data_folder()), Path(folder))
    table = pd.DataFrame(by_corpus)
    print(table.assign(mean=table.mean(axis=1)).T.round(3).to_string())
