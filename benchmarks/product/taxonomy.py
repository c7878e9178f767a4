"""Merges, catch-all suggestions and hidden classes: python -m benchmarks.product.taxonomy DATA

A class is hidden by relabelling it `Other`, beside the corpus's own catch-alls and a random twentieth of all rows.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import casekit
from benchmarks.common import data_folder
from benchmarks.corpora import gainesville, referenced

OUT = Path(__file__).parent / "out"
HIDDEN = 5  # classes of each corpus, evenly spaced by size among those with 20 rows or more


def advice(frame: pd.DataFrame, folder: Path, added: Sequence[str] = ()) -> tuple[object, pd.DataFrame]:
    """The advice, and the catch-all rows beside the frame's own columns. `added` are classes without rows."""
    folder.mkdir(parents=True, exist_ok=True)
    frame[["text", "label"]].to_csv(folder / "rows.csv", index=False)
    casekit.init(folder / "rows.csv", folder / "corpus.yaml", force=True)
    if added:
        settings = yaml.safe_load((folder / "corpus.yaml").read_text("utf-8"))
        settings["classes"] |= dict.fromkeys(added, "")
        (folder / "corpus.yaml").write_text(yaml.safe_dump(settings), "utf-8")
    study = casekit.load(folder)
    study.judge()
    found = study.taxonomy(rows=folder / "vague.parquet")
    rows = pd.read_parquet(folder / "vague.parquet")
    return found, frame.iloc[rows["id"].astype(int) - 1].assign(
        **{k: rows[k].array for k in ("suggested", "new_class")}
    )


def suggestions(rows: pd.DataFrame) -> tuple[float, int, int]:
    """The share of `Other` with a suggestion; how many of those the reference accepts, and how many it has."""
    rows = rows[rows["label"] == "Other"]
    checked = rows[(rows["suggested"] != "") & (rows["reference"] != "")].map(lambda cell: re.sub(r" ?/ ?", "/", cell))
    right = sum(own in json.loads(names) for own, names in zip(checked["suggested"], checked["reference"], strict=True))
    return (rows["suggested"] != "").mean(), right, len(checked)


def hidden(frame: pd.DataFrame, folder: Path) -> None:
    sizes = frame["label"].value_counts().drop("Other", errors="ignore")
    sizes = sizes[sizes >= 20]
    noise = np.random.default_rng(0).random(len(frame)) < 0.05
    for name in sizes.index[np.linspace(1, len(sizes) - 1, HIDDEN).astype(int)]:
        secret = frame["label"] == name
        _, rows = advice(frame.assign(secret=secret, label=frame["label"].mask(secret | noise, "Other")), folder)
        candidates = rows[rows["new_class"] != ""].groupby("new_class")["secret"].agg(["sum", "size"])
        its_own = candidates[2 * candidates["sum"] > candidates["size"]].sort_values("sum", ascending=False)
        print(f"  {name} ({sizes[name]}): most of", its_own.head(3).to_dict("index"), flush=True)


if __name__ == "__main__":
    data = data_folder()
    frames = {"Gainesville": gainesville(data)} | {name: referenced(name, data).frame for name in ("MSHA", "Konstanz")}
    for name, frame in frames.items():
        found, rows = advice(frame, OUT / name)
        print(name, "merges:", [merge.classes for merge in found.merges], [own.name for own in found.new_classes])
        if name == "Gainesville":
            print("  Other: {:.0%} get a suggestion; the reference accepts {} of {}".format(*suggestions(rows)))
        hidden(frame, OUT / name)
