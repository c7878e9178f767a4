"""The local judges' quality: python -m benchmarks.speed.quality DATA

Scores are kept in benchmarks/speed/out, so a second run is quick.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, f1_score

import casekit
from benchmarks.common import RECORDED, VENDORS, data_folder, honolulu, nlupp, plant, shown, with_interval


def jaccard(first: Any, second: Any) -> np.ndarray:
    return np.array([len({*a} & {*b}) / max(1, len({*a} | {*b})) for a, b in zip(first, second, strict=True)])


def against_vendors(data: Path, folder: Path, judge: str) -> dict[str, tuple[float, float, float]]:
    study = honolulu(data, folder, [judge, *RECORDED])
    run = study.judge(judges=[judge])
    own, panel = study.rows(judges=[judge]), study.rows(judges=VENDORS)
    theirs, verdict = (panel["verdict"] == "unsupported").to_numpy(), own["verdict"].to_numpy()
    support, overlap = own["support"].to_numpy(), jaccard(own["acceptable"], panel["acceptable"])
    measures = {
        "average precision": lambda i: average_precision_score(theirs[i], -support[i]),
        "F1 of unsupported": lambda i: f1_score(theirs[i], verdict[i] == "unsupported"),
        "its unsupported that are theirs": lambda i: theirs[i][verdict[i] == "unsupported"].mean(),
        "their unsupported called supported": lambda i: (verdict[i][theirs[i]] == "supported").mean(),
        "undecided": lambda i: (verdict[i] == "undecided").mean(),
        "Jaccard with their sets": lambda i: overlap[i].mean(),
    }
    found = {name: with_interval(measure, len(own)) for name, measure in measures.items()}
    return found | {"rate": (run.unsupported.rate, run.unsupported.low, run.unsupported.high)}


def mostly_right(data: Path) -> Iterator[tuple[str, pd.DataFrame]]:
    """Corpora whose labels are mostly right, to be judged by their class names alone."""
    files = {
        "banking77": ("banking77/test.csv", ["text", "category"]),
        "cfpb": ("cfpb/complaints-2015-2020.csv", ["Consumer complaint narrative", "Product"]),
    }
    for name, (file, columns) in files.items():
        frame = casekit.read_table(data / file, columns).set_axis(["text", "label"], axis=1)
        yield name, frame[frame["text"] != ""]


def by_names(frame: pd.DataFrame, folder: Path, judge: str) -> dict[str, tuple[float, float, float]]:
    settings = {"classes": sorted(set(frame["label"])), "judges": [judge]}
    study = casekit.from_frame(frame, folder, **settings)
    rate = study.judge().unsupported
    undecided = (study.rows()["verdict"] == "undecided").to_numpy()
    noisy, planted = plant(frame, 0.1)
    caught = (casekit.from_frame(noisy, folder, **settings).rows()["verdict"] == "unsupported").to_numpy()[planted]
    return {
        "rate": (rate.rate, rate.low, rate.high),
        "undecided": with_interval(lambda i: undecided[i].mean(), len(undecided)),
        "planted errors unsupported": with_interval(lambda i: caught[i].mean(), len(caught)),
    }


def against_people(frame: pd.DataFrame, classes: dict[str, str], folder: Path, judge: str) -> dict[str, Any]:
    human = {"name": "human", "column": "human"}
    floors = casekit.from_frame(frame, folder, classes=classes, judges=[judge, human]).judge().floors
    status = next(item.status for item in floors.judges if item.name == judge)
    return {"status": status, "Jaccard with people's sets": round(floors.agreement[0].jaccard, 3)}


if __name__ == "__main__":
    data, out = data_folder(), Path(__file__).parent / "out"
    # The thorough preset is slow, so the two presets are compared on seeded samples of each corpus.
    for judge, rows in [("local", None), ("local", 500), ("local-thorough", 500)]:
        folder = out / str(rows or "all")
        folder.mkdir(parents=True, exist_ok=True)
        for name, value in against_vendors(data, folder, judge).items():
            print(f"{judge}, honolulu, {name}: {shown(value)}", flush=True)
        for corpus, frame in mostly_right(data):
            size = len(frame) if rows is None else 150 if corpus == "cfpb" else rows  # complaints are long
            for name, value in by_names(frame.sample(size, random_state=0), folder, judge).items():
                print(f"{judge}, {corpus}, {size} rows, {name}: {shown(value)}", flush=True)
        frame, classes = nlupp(data)
        found = against_people(frame.sample(rows or len(frame), random_state=0), classes, folder, judge)
        print(f"{judge}, nlupp, {rows or 'all'} rows: {found}", flush=True)
