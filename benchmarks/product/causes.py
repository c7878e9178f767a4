"""Telling policy from slips on real texts: python -m benchmarks.product.causes DATA

A policy is planted by filing three whole native categories under a wrong class, and slips by giving a tenth
of the other rows a random one. The judge is the labels as they were.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import casekit
from benchmarks.common import data_folder, plant

SEEDS = 10


def marked_policy(rows: pd.DataFrame, seed: int, folder: Path) -> list[float]:
    """The share of the planted policy's rows that are marked `policy`, and that of the slips."""
    rng = np.random.default_rng(seed)
    classes = sorted(set(rows["label"]))
    frame, slip = plant(rows.assign(truth=rows["label"]), 0.1, seed)
    sizes = rows["native"].value_counts(normalize=True)
    natives = rng.choice(sizes.index[sizes.between(0.01, 0.08)], 3, replace=False)
    for native in natives:
        own = rows["native"] == native
        frame.loc[own, "label"] = str(rng.choice([name for name in classes if name not in set(rows["label"][own])]))
    policy = rows["native"].isin(natives).to_numpy()
    study = casekit.from_frame(frame, folder, classes=classes, judges=[{"column": "truth"}])
    marked = study.rows()["cause"] == "policy"
    return [marked[policy].mean(), marked[slip & ~policy].mean()]


if __name__ == "__main__":
    data = data_folder()
    portal = {"data": str(data / "portals/gainesville.csv"), "rubric": "mc311", "rules": "mc311", "filter": True}
    corpora = {
        "gainesville": portal | {"columns": {"text": "description", "native": "request_type"}},
        "cfpb": {"adapter": "cfpb", "options": {"path": str(data / "cfpb/complaints-2015-2020.csv")}},
    }
    with TemporaryDirectory() as scratch:
        for name, settings in corpora.items():
            rows = casekit.Study(settings, Path(scratch)).corpus.rows
            for size in (500, len(rows)):
                samples = (rows.sample(size, random_state=seed, ignore_index=True) for seed in range(SEEDS))
                policy, slips = np.mean([marked_policy(s, i, Path(scratch)) for i, s in enumerate(samples)], axis=0)
                print(f"{name}, {size} rows: {policy:.0%} of policy rows and {slips:.0%} of slips are marked policy")
