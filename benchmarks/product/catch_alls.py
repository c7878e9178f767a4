"""Advice on a large catch-all: python -m benchmarks.product.catch_alls DATA

The four largest classes stay named. The rest, and a random tenth of those four, are filed under `Other`.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import casekit
from benchmarks.common import data_folder
from benchmarks.corpora import gainesville, referenced
from benchmarks.product.taxonomy import OUT, advice

NAMED = 4
MISFILED = 0.1


def with_large_catch_all(frame: pd.DataFrame) -> pd.DataFrame:
    """`truth` has the labels as they were. The corpus's own catch-alls have no known topic, and are left out."""
    frame = frame[~frame["label"].str.casefold().isin(["other", "sonstiges"])].reset_index(drop=True)
    has_home = frame["label"].isin(frame["label"].value_counts().index[:NAMED])
    stays = has_home & (np.random.default_rng(0).random(len(frame)) >= MISFILED)
    return frame.assign(truth=frame["label"], has_home=has_home, label=frame["label"].where(stays, "Other"))


def figures(rows: pd.DataFrame) -> dict[str, float]:
    suggested = rows[rows["suggested"] != ""]
    remaining = rows[rows["suggested"] == ""]
    right = (suggested["suggested"] == suggested["truth"]).sum()
    grouped = remaining[remaining["new_class"] != ""]
    commonest = grouped.groupby("new_class")["truth"].agg(lambda truth: truth.value_counts().iloc[0])
    return {
        "suggestions right": right / len(suggested),
        "homes found": right / rows["has_home"].sum(),
        "new classes": len(commonest),
        "remaining rows held": len(grouped) / len(remaining),
        "purity": commonest.sum() / len(grouped),
    }


def added_classes(frame: pd.DataFrame, folder: Path) -> dict[str, float]:
    """The next four classes are added by name, with no row."""
    added = list(frame["truth"][~frame["has_home"]].value_counts().index[:NAMED])
    rows = advice(frame, folder, added)[1]
    right = (rows["truth"].isin(added) & (rows["suggested"] == rows["truth"])).sum()
    return {
        "added: right": right / rows["suggested"].isin(added).sum(),
        "found": right / rows["truth"].isin(added).sum(),
    }


def frames() -> dict[str, pd.DataFrame]:
    data = data_folder()
    whole = {
        "Gainesville": gainesville(data),
        "Konstanz": referenced("Konstanz", data).frame,
        "Banking77": casekit.read_table(data / "banking77/test.csv").rename(columns={"category": "label"}),
    }
    return {name: with_large_catch_all(frame) for name, frame in whole.items()}


if __name__ == "__main__":
    by_corpus = {}
    for name, frame in frames().items():
        found, rows = advice(frame, OUT / f"{name}-other")
        print(name, [(new.name, new.rows) for new in found.new_classes[:8]], flush=True)
        by_corpus[name] = figures(rows) | added_classes(frame, OUT / f"{name}-other")
    table = pd.DataFrame(by_corpus)
    print(table.assign(mean=table.mean(axis=1)).T.round(2).to_string())
